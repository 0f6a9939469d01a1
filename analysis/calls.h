// Who calls whom within a module.
#pragma once

#include "ptx/model.h"
#include "support/sparse_set.h"

// Functions are named by their index in the module.
typedef struct {
    const Module *module;
    Lists callees;         // called directly, each listed once
    bool *calls_pointers;  // has an indirect call
    IdVec pointer_targets; // functions whose address is taken
} CallGraph;

CallGraph call_graph_build(Arena *arena, const Module *module);

// Adds to `functions` all that its members may call, at any depth.
void add_callees(const CallGraph *graph, SparseSet *functions);

// A function, then all that it may call.
IdVec call_tree(Arena *arena, const CallGraph *graph, uint32_t root);
