// What a step expects to see in the machine code if ptxas has honoured it.
#pragma once

#include "support/text.h"

typedef enum {
    EFFECT_NONE,
    EFFECT_ORDER,            // `earlier` come before `later`
    EFFECT_INSTRUCTION,      // one whose mnemonic starts with `mnemonic`, with `modifier` if given
    EFFECT_BATCH,            // a run of at least `amount` loads
    EFFECT_OWN_SHARED_LOADS, // some of the shared loads that the step wrote
    EFFECT_OWN_CODE,         // some of the instructions that the step wrote
    EFFECT_OWN_ACCESS,       // one that the step wrote, of `amount` bytes
    EFFECT_NO_LOCAL,         // less use of local memory, or none
    EFFECT_REGISTERS,        // at most `amount`
    EFFECT_BLOCKS,           // few enough registers for `amount` blocks
    EFFECT_NOT_UNROLLED,     // at most `amount` copies of each of `earlier`
    EFFECT_SHARED_SPILLS,    // more shared memory, which holds the spills
} EffectKind;

typedef struct {
    EffectKind kind;
    const char *function;
    uint32_t amount;
    IdVec earlier, later;                         // the user's lines
    const char *cure;                             // the step that would hold an order
    const char *mnemonic, *modifier, *if_missing; // constants
} Effect;

typedef VEC(Effect) Effects;
