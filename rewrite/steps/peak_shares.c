#include "rewrite/steps/peak_shares.h"

static const Function *function_at(const Site *site, uint32_t index) {
    return site->function->module->functions.items[index];
}

static uint32_t peak_of(Site *site, uint32_t index) {
    if (index == site->function->index)
        site->peaks[index] = site->facts->pressure.peak;
    if (site->peaks[index] == NONE) {
        Arena scratch = {0};
        site->peaks[index] = facts_new(&scratch, function_at(site, index))->pressure.peak;
        arena_free(&scratch);
    }
    return site->peaks[index];
}

// The selected kernels that lead here. If only device functions are selected, those.
static IdVec find_tops(const Site *site) {
    const Reach *reach = site->reach;
    bool has_kernel = false;
    for (uint32_t i = 0; i < reach->roots.count && !has_kernel; i++)
        has_kernel = function_at(site, reach->roots.items[i])->is_kernel;
    IdVec callers = caller_tree(site->facts->arena, &reach->graph, site->function->index),
          tops = {0};
    EACH_ID (index, callers)
        if (set_has(&reach->roots, index) && function_at(site, index)->is_kernel == has_kernel)
            VEC_PUSH(site->facts->arena, &tops, index);
    return tops;
}

// A top and what it calls directly, but for the math library's routines, which are tuned already.
static SparseSet tree_below(const Site *site, uint32_t top) {
    SparseSet tree = set_new(site->facts->arena, site->function->module->functions.count);
    set_add(&tree, top);
    EACH_ID (caller, tree)
        EACH_ID (callee, lists_at(site->reach->graph.callees, caller))
            if (set_has(&site->reach->reached, callee) &&
                !slice_starts_with(slice_of(function_at(site, callee)->name), "__internal_"))
                set_add(&tree, callee);
    return tree;
}

uint32_t share_of_count(Site *site) {
    uint32_t own = peak_of(site, site->function->index), count = site->step->count, share = 0;
    IdVec tops = find_tops(site);
    EACH_ID (top, tops) {
        SparseSet tree = tree_below(site, top);
        if (!set_has(&tree, site->function->index))
            continue;
        uint32_t highest = 0;
        EACH_ID (index, tree)
            highest = MAX(highest, peak_of(site, index));
        share = MAX(share, count - MIN(count, highest - own));
    }
    return share;
}

static bool has_register(const Function *function, const char *name) {
    Arena scratch = {0};
    bool found = false;
    for (uint32_t id = 0; id < function->registers.count && !found; id++)
        found = string_is(register_name(&scratch, function, id), name);
    arena_free(&scratch);
    return found;
}

static uint32_t owner_below(Site *site, uint32_t top, const char *name) {
    if (has_register(function_at(site, top), name))
        return top;
    uint32_t owner = NONE;
    SparseSet tree = tree_below(site, top);
    EACH_ID (index, tree)
        if (has_register(function_at(site, index), name) &&
            (owner == NONE || peak_of(site, index) > peak_of(site, owner)))
            owner = index;
    return owner;
}

NameHome home_of_name(Site *site, const char *name) {
    NameHome home = NAMED_ELSEWHERE;
    IdVec tops = find_tops(site);
    EACH_ID (top, tops) {
        uint32_t owner = owner_below(site, top, name);
        if (owner == site->function->index)
            return NAMED_HERE;
        if (owner == NONE && top == site->function->index)
            home = NAMED_NOWHERE;
    }
    return home;
}
