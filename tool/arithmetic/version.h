// One module as the original or a rewrite has it, with the analyses that the check needs.
#pragma once

#include "analysis/flow/calls.h"
#include "analysis/leeway.h"
#include "rewrite/draft.h"
#include "support/map.h"

// A draft, and the pinned original that it was made from, if it was not made from the user's.
typedef struct {
    Draft draft;
    const Draft *pinned_original;
} Lineage;

typedef struct Survey Survey;

typedef struct {
    Arena *arena;
    Lineage lineage;
    const Module *module;
    Strings options; // that steps give ptxas for it
    CallGraph graph;
    NameMap functions;
    SparseSet tree;
    Survey *surveys; // by function; made on first use, as the next are
    Leeway **leeways;
} ModuleVersion;

ModuleVersion *version_new(Arena *arena, Lineage lineage, uint32_t module);

// NULL if there is none of that name. In a version that lacks a coarsened kernel, the kernel that
// it is made from stands for it.
const Function *version_function(const ModuleVersion *version, const char *name);

// A function, then all that it may call.
IdVec version_tree(ModuleVersion *version, const Function *root);

// By function of `rewritten`: whether it is new, its text differs, or ptxas gets another option.
bool *changed_functions(const ModuleVersion *original, const ModuleVersion *rewritten);

// Whether a function, or one that it may call, is among those marked.
bool runs_any(ModuleVersion *version, const Function *root, const bool *is_marked);

const Leeway *version_leeway(ModuleVersion *version, uint32_t function);

// The first instruction, in a function or in one that it may call, that leaves ptxas a choice.
InstructionIn first_choice(ModuleVersion *version, const Function *root);

// An instruction's identity in all versions: where it begins in the user's text. NONE if a step
// wrote it.
uint32_t version_origin(const ModuleVersion *version, const Instruction *instruction);
