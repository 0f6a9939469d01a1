// Loads, or stores, of one block that can become one wider access.
#pragma once

#include "analysis/dependence_graph.h"
#include "analysis/values/residues.h"

enum { WIDEST_ACCESS = 16 };

typedef struct {
    uint32_t instruction;
    uint32_t offset; // in the wide access
} WidePart;

// Its parts touch each of its bytes, once.
typedef struct {
    uint32_t bytes;
    uint32_t count;
    WidePart parts[WIDEST_ACCESS]; // by offset
    WidePart leader; // where it is made: the first of the loads, or the last of the stores
    Premises premises;
} WideAccess;

// Why some neighbours stay apart.
typedef struct {
    uint32_t access;     // NONE if none do
    DependenceEdge edge; // without one, their alignment is not known
} KeptApart;

typedef struct {
    VEC(WideAccess) accesses; // by block
    KeptApart kept_apart;
} WidePlan;

// Any of the plan's accesses may be left out. `in_range` is by instruction, or NULL for all.
WidePlan plan_wide_accesses(const DependenceGraph *graph, const bool *in_range);

// Whether an instruction could be a part of one.
bool may_be_widened(Facts *facts, uint32_t index);

// An opcode without its type and its vector size: "ld.global.nc".
const char *untyped_name(Arena *arena, const Opcode *opcode);
