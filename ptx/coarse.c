#include "ptx/coarse.h"

#define SUFFIX "$coarse"
#define PARAMETER_STEM "$blocks_"

const char *coarse_name(Arena *arena, const char *kernel) {
    return format_string(arena, "%s" SUFFIX, kernel);
}

const char *coarse_parameter_name(Arena *arena, uint32_t factor, uint32_t axis) {
    return format_string(arena, PARAMETER_STEM "%c_by_%u", axis ? 'y' : 'x', factor);
}

Slice name_before_coarsening(const char *name) {
    Slice whole = slice_of(name);
    whole.length -= slice_ends_with(whole, SUFFIX) ? strlen(SUFFIX) : 0;
    return whole;
}

Coarsening coarsening_in(const Function *function) {
    if (!function->is_kernel || !function->parameter_count ||
        !slice_ends_with(slice_of(function->name), SUFFIX))
        return (Coarsening){0};
    const Declaration *last = &function->declarations.items[header_count(function) - 1];
    Slice name = function_text(function, last->name);
    bool is_along_y = slice_starts_with(name, PARAMETER_STEM "y_by_");
    if (last->bytes != sizeof(uint32_t) ||
        !(is_along_y || slice_starts_with(name, PARAMETER_STEM "x_by_")))
        return (Coarsening){0};
    Slice rest = slice_from(name, strlen(PARAMETER_STEM "x_by_"));
    int64_t factor;
    if (!slice_take_number(&rest, &factor) || rest.length || factor < 1 || factor > INT32_MAX)
        return (Coarsening){0};
    return (Coarsening){function, (uint32_t)factor, is_along_y};
}

Coarsening coarsening_of(const Module *module, const char *kernel) {
    Arena scratch = {0};
    bool may_have_one = any_starts_with(&module->outer_names, coarse_name(&scratch, kernel));
    arena_free(&scratch);
    if (!may_have_one)
        return (Coarsening){0};
    VEC_EACH (function, &module->functions) {
        Coarsening found = coarsening_in(*function);
        if (found.kernel && slice_is(name_before_coarsening((*function)->name), kernel))
            return found;
    }
    return (Coarsening){0};
}

const Function *original_of_coarse(const Function *function) {
    if (!coarsening_in(function).kernel)
        return NULL;
    Slice name = name_before_coarsening(function->name);
    VEC_EACH (other, &function->module->functions)
        if ((*other)->is_kernel && slice_is(name, (*other)->name))
            return *other;
    return NULL;
}
