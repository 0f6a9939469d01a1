// A callee that others use too is copied before it is edited.
#pragma once

#include "analysis/flow/calls.h"
#include "rewrite/editor.h"

typedef struct {
    IdList roots;        // the selected functions
    bool is_relocatable; // the module will be linked with others
    bool is_for_roots;   // the edits would be wrong for a caller that the module does not show
} ReachRules;

// Which functions of a module a step may touch.
typedef struct {
    CallGraph graph;
    SparseSet roots;
    SparseSet reached; // the roots and their callees, as far as they or their copies can be edited
    IdVec left_out;    // with `is_for_roots`: the rest of those
    bool *is_shared;   // others can reach it too
} Reach;

Reach reach_of(Arena *arena, const Module *module, ReachRules rules);

typedef struct {
    const Function *function; // NULL if there is none
    const char *why;
} Uncopyable;

// Copies the shared functions that are to be edited, and the shared ones on the way to them, and
// points the selected kernels' calls at the copies. If any has variables that outlast a call, it
// only moves those out to the module, where both will see them, and is to be called again.
Uncopyable clone_shared(Arena *arena, const Reach *reach, const bool *to_edit, Edits *edits);

// Moves the variables that outlast a launch out of a kernel, so that a copy of it sees them too.
Uncopyable share_lasting_variables(Editor *editor);
