#include "tool/timing/swap/image/copies.h"

#include "parser/parse.h"
#include "ptx/linkage.h"
#include "ptx/short_names.h"
#include "tool/timing/swap/image/copy_text.h"

// An old function that one of the kernels runs.
typedef struct {
    uint32_t module;
    const Function *function;
    IdVec callers;
    bool is_copied;
} Reached;

typedef struct {
    Arena *arena;
    ModuleVersions *modules;
    uint32_t count;
    NameMap *old_names, *new_names; // by module
    VEC(Reached) reached;
    NumberMap index; // by a function's address
} CalleeWalk;

static const Function *named(const PtxFile *file, const NameMap *names, Slice name) {
    uint32_t index = file ? name_map_get(names, name) : NONE;
    return index == NONE ? NULL : file->modules.items[0]->functions.items[index];
}

static NameMap names_of(Arena *arena, const PtxFile *file) {
    NameMap names = {0};
    if (file)
        VEC_EACH (function, &file->modules.items[0]->functions)
            *name_map_slot(arena, &names, slice_of((*function)->name)) = (*function)->index;
    return names;
}

static uint32_t reach(CalleeWalk *walk, uint32_t module, const Function *function) {
    uint32_t *index = number_map_slot(walk->arena, &walk->index, (uintptr_t)function);
    if (*index == NONE) {
        *index = walk->reached.count;
        VEC_PUSH(walk->arena, &walk->reached, (Reached){module, .function = function});
    }
    return *index;
}

// NONE if no module has PTX of it.
static uint32_t reach_by_name(CalleeWalk *walk, Slice name, bool is_kernel) {
    for (uint32_t i = 0; i < walk->count; i++) {
        const Function *function = named(walk->modules[i].old, &walk->old_names[i], name);
        if (function && (is_kernel || is_exposed(function)))
            return reach(walk, i, function);
    }
    return NONE;
}

static uint32_t reach_callee(CalleeWalk *walk, const Reached *caller, uint32_t call) {
    const Module *module = caller->function->module;
    uint32_t target = call_target(caller->function, &caller->function->code.items[call]);
    const Symbol *symbol = target == NONE ? NULL : &module->symbols.items[target];
    if (!symbol)
        return NONE;
    return symbol->body == NONE
               ? reach_by_name(walk, symbol->name, false)
               : reach(walk, caller->module, module->functions.items[symbol->body]);
}

// The linker may take any module's definition of a weak function.
static bool has_changed(const CalleeWalk *walk, const Reached *reached) {
    Slice name = slice_of(reached->function->name);
    const PtxFile *own = walk->modules[reached->module].new;
    EACH_ID (symbol, reached->function->symbols)
        if (own && needs_own_copy(&reached->function->module->symbols.items[symbol],
                                  reached->function->module, own->modules.items[0]))
            return true;
    for (uint32_t i = 0; i < walk->count; i++) {
        const ModuleVersions *module = &walk->modules[i];
        const Function *old = named(module->old, &walk->old_names[i], name),
                       *new = named(module->new, &walk->new_names[i], name);
        if (module->new && (old || new) && (i == reached->module || is_weak(reached->function)) &&
            (!old || !new ||
             !slice_equals(function_text(old, old->span), function_text(new, new->span))))
            return true;
    }
    return false;
}

static void mark_copies(CalleeWalk *walk) {
    IdVec marked = {0};
    for (uint32_t i = 0; i < walk->reached.count; i++) {
        Reached caller = walk->reached.items[i];
        EACH_ID (call, caller.function->calls) {
            uint32_t callee = reach_callee(walk, &caller, call);
            if (callee != NONE)
                VEC_PUSH(walk->arena, &walk->reached.items[callee].callers, i);
        }
        if (has_changed(walk, &caller))
            VEC_PUSH(walk->arena, &marked, i);
    }
    while (marked.count) {
        Reached *reached = &walk->reached.items[VEC_POP(&marked)];
        if (reached->is_copied)
            continue;
        reached->is_copied = true;
        EACH_ID (caller, reached->callers)
            VEC_PUSH(walk->arena, &marked, caller);
    }
}

static bool write_module(CalleeWalk *walk, uint32_t index, Diagnostics *diagnostics) {
    Arena *arena = walk->arena;
    ModuleVersions *module = &walk->modules[index];
    const PtxFile *new = module->new ? module->new : module->old;
    const NameMap *new_names = module->new ? &walk->new_names[index] : &walk->old_names[index];
    CopyOrder order = {0};
    VEC_EACH (reached, &walk->reached) {
        if (reached->module != index || !reached->is_copied)
            continue;
        const Function *function = reached->function;
        VEC_PUSH(arena, &module->copied, function->name);
        VEC_PUSH(arena, &order.functions,
                 (FunctionToCopy){function, named(new, new_names, slice_of(function->name))});
        *number_map_slot(arena, &order.redirected, function->symbol) = 0;
        EACH_ID (call, function->calls) {
            uint32_t callee = reach_callee(walk, reached, call);
            if (callee != NONE && walk->reached.items[callee].is_copied)
                *number_map_slot(arena, &order.redirected,
                                 call_target(function, &function->code.items[call])) = 0;
        }
    }
    if (!order.functions.count)
        return true;
    module->with_copies =
        ptx_parse(arena, new->source.name, text_with_copies(arena, new->modules.items[0], &order),
                  diagnostics);
    return module->with_copies;
}

bool copy_originals(Arena *arena, ModuleVersions *modules, uint32_t count, const Strings *kernels,
                    Diagnostics *diagnostics) {
    CalleeWalk walk = {arena, modules, count, ARENA_ARRAY(arena, NameMap, count),
                       .new_names = ARENA_ARRAY(arena, NameMap, count)};
    for (uint32_t i = 0; i < count; i++) {
        walk.old_names[i] = names_of(arena, modules[i].old);
        walk.new_names[i] = names_of(arena, modules[i].new);
    }
    VEC_EACH (kernel, kernels)
        if (reach_by_name(&walk, slice_of(*kernel), true) == NONE)
            return fail(diagnostics, STATUS_BAD_INPUT, "there is no PTX of the original %s",
                        name_in_message(arena, *kernel));
    mark_copies(&walk);
    for (uint32_t i = 0; i < count; i++)
        if (!write_module(&walk, i, diagnostics))
            return false;
    return true;
}
