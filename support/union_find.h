// Disjoint sets of ids, with path halving.
#pragma once

#include "support/vec.h"

// parent[id] is NONE for a set's representative, so none_array() makes singletons.
static inline uint32_t union_find(uint32_t *parent, uint32_t id) {
    while (parent[id] != NONE) {
        if (parent[parent[id]] != NONE)
            parent[id] = parent[parent[id]];
        id = parent[id];
    }
    return id;
}

// The representative of `keep` stays.
static inline void union_merge(uint32_t *parent, uint32_t keep, uint32_t other) {
    keep = union_find(parent, keep);
    other = union_find(parent, other);
    if (keep != other)
        parent[other] = keep;
}
