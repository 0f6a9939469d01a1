#include "results/report.h"

const FunctionReport *find_function(const ModuleReport *module, const char *name) {
    VEC_EACH (function, &module->functions)
        if (string_is(function->name, name))
            return function;
    return NULL;
}
