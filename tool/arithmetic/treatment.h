// What ptxas did with each instruction that left it a choice.
#pragma once

#include "tool/arithmetic/choice.h"
#include "tool/arithmetic/object_code.h"
#include "tool/arithmetic/version.h"

// For one instruction of the original, over all its copies in PTX and in machine code. A launch
// runs just one of the bodies of a specialised kernel, so each of those has its own.
typedef struct {
    uint32_t origin; // see version_origin()
    InstructionIn first_copy;
    PtxasChoice choice;
    uint64_t detail;      // as in an Observation
    bool may_hide_copies; // some may have been treated in another way, and left no trace
    bool is_unreadable;   // the machine code does not show what was done, so it must be pinned
    PtxasChoice guess;    // a choice that might be true of all copies; else CHOSE_VARIOUSLY
    uint64_t layout;      // of the copies: their order, their choices and the loops around them
    uint64_t strays;      // of packed arithmetic in its precision that names no line of its own
} Treatment;

typedef struct {
    VEC(Treatment) list;
    NumberMap by_origin;
} Treatments;

// For a kernel and its callees. `object` may be NULL if they leave ptxas no choice.
Treatments read_treatments(Arena *arena, ModuleVersion *version, const ObjectCode *object,
                           const char *kernel);

// NULL if there is none.
const Treatment *treatment_of(const Treatments *treatments, uint32_t origin);

// Whether the choice is known to hold each time that the instruction runs.
bool is_certain(const Treatment *treatment);

// Whether two treatments of an instruction give the same bits each time that it runs.
bool treatments_agree(const Treatment *original, const Treatment *rewritten);
