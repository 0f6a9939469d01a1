// A set of small integers with constant-time add, remove, test and clear.
// Briggs and Torczon, "An efficient representation for sparse sets", 1993.
#pragma once

#include "support/lists.h"

typedef struct {
    uint32_t *items; // the members, in no order
    uint32_t count;
    uint32_t *position; // where a member stands in `items`
} SparseSet;

static inline SparseSet set_new(Arena *arena, uint32_t universe) {
    return (SparseSet){.items = ARENA_ARRAY(arena, uint32_t, universe),
                       .position = ARENA_ARRAY(arena, uint32_t, universe)};
}

static inline bool set_has(const SparseSet *set, uint32_t id) {
    return set->position[id] < set->count && set->items[set->position[id]] == id;
}

// Returns whether the set changed.
static inline bool set_add(SparseSet *set, uint32_t id) {
    if (set_has(set, id))
        return false;
    set->position[id] = set->count;
    set->items[set->count++] = id;
    return true;
}

// Returns whether the set changed.
static inline bool set_remove(SparseSet *set, uint32_t id) {
    if (!set_has(set, id))
        return false;
    uint32_t last = set->items[--set->count];
    set->items[set->position[id]] = last;
    set->position[last] = set->position[id];
    return true;
}

static inline void set_clear(SparseSet *set) {
    set->count = 0;
}

// The members must be distinct.
static inline void set_assign(SparseSet *set, IdList members) {
    uint32_t *items = set->items, *position = set->position;
    for (uint32_t i = 0; i < members.count; i++) {
        items[i] = members.items[i];
        position[members.items[i]] = i;
    }
    set->count = members.count;
}
