// The host code that nvcc compiles beside the PTX names each kernel and variable, and lays out each
// kernel's parameters. Edited PTX must agree with the fresh PTX in all of that.
#include "tool/apply/replacement.h"

#include "ptx/coarse.h"
#include "ptx/names.h"
#include "ptx/short_names.h"
#include "support/map.h"

#include <inttypes.h>

static NameMap index_symbols(Arena *arena, const Module *module) {
    NameMap symbols = {0};
    for (uint32_t i = 0; i < module->symbols.count; i++)
        if (module->symbols.items[i].owner == NONE)
            *name_map_slot(arena, &symbols, module->symbols.items[i].name) = i;
    return symbols;
}

static const Symbol *symbol_named(const Module *module, const NameMap *symbols, Slice name) {
    uint32_t index = name_map_get(symbols, name);
    return index == NONE ? NULL : &module->symbols.items[index];
}

static const Function *function_named(const Module *module, const NameMap *symbols,
                                      const char *name) {
    const Symbol *symbol = symbol_named(module, symbols, slice_of(name));
    return symbol && symbol->is_function && symbol->body != NONE
               ? module->functions.items[symbol->body]
               : NULL;
}

// A module is known by its kernels, or if it has none by its device functions.
static bool is_related(Arena *arena, const Module *edited, const Module *fresh) {
    NameMap symbols = index_symbols(arena, edited);
    bool by_kernels = has_kernels(edited) || has_kernels(fresh);
    VEC_EACH (function, &fresh->functions)
        if ((*function)->is_kernel == by_kernels &&
            function_named(edited, &symbols, (*function)->name))
            return true;
    return false;
}

// Signedness makes no difference to a caller, and bits can stand for anything.
static bool kinds_agree(Type a, Type b) {
    return a.kind == TYPE_BITS || b.kind == TYPE_BITS ||
           (a.kind == TYPE_FLOAT) == (b.kind == TYPE_FLOAT);
}

static bool same_parameters(const Function *a, const Function *b) {
    if (a->result_count != b->result_count || a->parameter_count != b->parameter_count)
        return false;
    for (uint32_t i = 0; i < header_count(a); i++) {
        const Declaration *x = &a->declarations.items[i], *y = &b->declarations.items[i];
        if (x->bytes != y->bytes || x->align != y->align || !kinds_agree(x->type, y->type))
            return false;
    }
    return true;
}

static const char *function_mismatch(Arena *arena, const Module *edited, const Module *fresh) {
    NameMap in_edited = index_symbols(arena, edited), in_fresh = index_symbols(arena, fresh);
    VEC_EACH (function, &fresh->functions) {
        const Function *other = function_named(edited, &in_edited, (*function)->name);
        if ((*function)->is_kernel && (!other || !other->is_kernel))
            return format_string(arena, "it lacks the kernel %s",
                                 name_in_message(arena, (*function)->name));
        bool is_public = (*function)->is_kernel ||
                         slice_starts_with(function_text(*function, (*function)->span), ".visible");
        if (other && is_public && !same_parameters(*function, other))
            return format_string(arena, "%s has other parameters now",
                                 name_in_message(arena, (*function)->name));
    }
    VEC_EACH (function, &edited->functions)
        if ((*function)->is_kernel && !coarsening_in(*function).kernel &&
            !function_named(fresh, &in_fresh, (*function)->name))
            return format_string(arena, "the source no longer has the kernel %s",
                                 name_in_message(arena, (*function)->name));
    return NULL;
}

static const char *variable_mismatch(Arena *arena, const Module *edited, const Module *fresh) {
    NameMap in_edited = index_symbols(arena, edited);
    VEC_EACH (symbol, &fresh->symbols) {
        // The compiler's own constants and tables are not known to the host.
        if (symbol->is_function || symbol->is_extern || symbol->owner != NONE ||
            (symbol->space != SPACE_GLOBAL && symbol->space != SPACE_CONST) ||
            slice_starts_with(symbol->name, "$") || slice_starts_with(symbol->name, "__"))
            continue;
        const Symbol *other = symbol_named(edited, &in_edited, symbol->name);
        if (!other || other->bytes != symbol->bytes || other->space != symbol->space)
            return format_string(arena, "it lacks the variable %s of %" PRIu64 " bytes",
                                 name_in_message(arena, slice_copy(arena, symbol->name)),
                                 symbol->bytes);
    }
    return NULL;
}

const char *why_stale(Arena *arena, const Module *edited, const Module *fresh) {
    const char *why = function_mismatch(arena, edited, fresh);
    return why ? why : variable_mismatch(arena, edited, fresh);
}

// NULL if there is none.
static const Function *added_coarse_kernel(Arena *arena, const Module *edited,
                                           const Module *fresh) {
    NameMap in_fresh = index_symbols(arena, fresh);
    VEC_EACH (function, &edited->functions)
        if (coarsening_in(*function).kernel && !function_named(fresh, &in_fresh, (*function)->name))
            return *function;
    return NULL;
}

Replacement *find_replacement(Arena *scratch, const Replacements *replacements, const Module *fresh,
                              const char *source, Diagnostics *diagnostics) {
    Replacement *fitting = NULL, *stale = NULL, *elsewhere = NULL;
    const char *target = target_name(scratch, module_target(fresh));
    VEC_EACH (replacement, replacements) {
        if (!is_related(scratch, replacement->module, fresh))
            continue;
        if (!target_equals(module_target(replacement->module), module_target(fresh))) {
            elsewhere = replacement;
        } else if (why_stale(scratch, replacement->module, fresh)) {
            stale = replacement;
        } else if (fitting) {
            fail(diagnostics, STATUS_BAD_INPUT, "both %s and %s would replace the %s PTX of %s",
                 fitting->file->source.name, replacement->file->source.name, target, source);
            return NULL;
        } else {
            fitting = replacement;
        }
    }
    const Function *coarse = fitting ? added_coarse_kernel(scratch, fitting->module, fresh) : NULL;
    if (coarse) {
        diagnose(diagnostics, SEVERITY_ERROR, fitting->file->source.name,
                 "%s needs a smaller grid, which only `ptxlive run` can give it", coarse->name);
        return NULL;
    }
    if (!fitting && stale)
        diagnose(diagnostics, SEVERITY_ERROR, stale->file->source.name,
                 "it is stale and no longer fits %s: %s; edit fresh PTX, or give steps with -f",
                 source, why_stale(scratch, stale->module, fresh));
    else if (!fitting && elsewhere)
        diagnose(diagnostics, SEVERITY_ERROR, source,
                 "there is no edited PTX for its target %s, as %s is for another; give one --ptx "
                 "for each target, or steps with -f, which apply to all",
                 target, elsewhere->file->source.name);
    return fitting;
}

const char *list_kernels(Arena *arena, const Module *module) {
    enum { SHOWN = 4 };
    Buffer list = {.arena = arena};
    bool by_kernels = has_kernels(module);
    uint32_t count = 0;
    VEC_EACH (function, &module->functions)
        if ((*function)->is_kernel == by_kernels && count++ < SHOWN)
            buffer_print(&list, "%s%.*s", list.length ? ", " : "",
                         SLICE_ARG(bare_name(name_in_message(arena, (*function)->name))));
    if (count > SHOWN)
        buffer_print(&list, " and %u more", count - SHOWN);
    return count ? buffer_string(&list) : "no functions";
}
