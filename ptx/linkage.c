#include "ptx/linkage.h"

static Slice first_declaration(const Module *module, const Symbol *symbol) {
    return source_slice(module->source, symbol->statement);
}

// A prototype may give it, where the definition does not.
static bool has_linkage(const Function *function, const char *linkage) {
    const Symbol *symbol = &function->module->symbols.items[function->symbol];
    return slice_starts_with(function_text(function, function->span), linkage) ||
           slice_starts_with(first_declaration(function->module, symbol), linkage);
}

bool is_weak(const Function *function) {
    return has_linkage(function, ".weak");
}

bool is_exposed(const Function *function) {
    return !function->is_kernel &&
           (has_linkage(function, ".visible") || is_weak(function) ||
            function->module->symbols.items[function->symbol].address_taken);
}

bool is_supplied_by_driver(Slice name) {
    static const char *const names[] = {
        "vprintf",      "vfprintf",  "malloc",          "free",
        "__assertfail", "__profile", "cudaGraphLaunch", "cudaGraphSetConditional"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_is(name, names[i]))
            return true;
    return slice_starts_with(name, "cnp") || slice_starts_with(name, "__cuda_syscall");
}

static bool is_unresolved(const Symbol *symbol) {
    return symbol->is_function && symbol->is_extern && !is_supplied_by_driver(symbol->name);
}

const Symbol *symbol_to_link(const Module *module) {
    VEC_EACH (symbol, &module->symbols)
        if ((symbol->address_taken && is_unresolved(symbol)) ||
            slice_contains(first_declaration(module, symbol), ".unified"))
            return symbol;
    VEC_EACH (each, &module->functions) {
        const Function *function = *each;
        Span header = {function->span.begin, function->name_span.begin};
        if (slice_contains(function_text(function, header), ".unified"))
            return &module->symbols.items[function->symbol];
        EACH_ID (id, function->symbols)
            if (is_unresolved(&module->symbols.items[id]))
                return &module->symbols.items[id];
    }
    return NULL;
}

NameMap map_of_outer_names(Arena *arena, const Module *module) {
    NameMap names = {0};
    VEC_EACH (name, &module->outer_names)
        *name_map_slot(arena, &names, *name) = 0;
    return names;
}
