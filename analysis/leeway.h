// Where PTX leaves ptxas a choice that can change a result's last bits.
//
// This says only what is worth reading in the machine code, and errs towards too much. What ptxas
// really chose is never predicted.
#pragma once

#include "analysis/facts.h"

typedef enum {
    LEEWAY_NONE,
    LEEWAY_SUM,           // an add or sub with no rounding modifier: it may absorb a product
    LEEWAY_PRODUCT,       // such a mul: it may be absorbed, or absorb a later power of two
    LEEWAY_APPROXIMATION, // the hardware and ptxas's own arithmetic give different bits for it
} LeewayKind;

// By the spelling alone.
LeewayKind leeway_kind(const Opcode *opcode);

typedef enum { PRECISION_NONE, PRECISION_HALF, PRECISION_SINGLE, PRECISION_DOUBLE } Precision;

Precision precision_of(const Opcode *opcode);

// Whether it works on two numbers at once, as f16x2 does.
bool is_packed(const Opcode *opcode);

// What a value may be, once ptxas has unrolled loops and seen through copies.
typedef enum {
    MAY_BE_CONSTANT = 1 << 0,
    MAY_BE_PRODUCT = 1 << 1,
    MAY_BE_LAYERED = 1 << 2, // either of two products, as a * b * c is where c turns out to be 1
    MAY_BE_APPROXIMATE = 1 << 3,
    MAY_CROSS_CALL = 1 << 4, // it comes from a caller or a callee
    MAY_REACH_SUM = 1 << 5,
    MAY_BE_INTEGER_FACTOR = 1 << 6, // its bits, as they are
} Prospect;

// The nodes are the webs, and then local memory.
typedef struct {
    Facts *facts;
    uint8_t *prospects; // Prospect bits
    Lists passed_from;  // the nodes whose values may become a node's with no rounding
} Leeway;

// Takes time linear in the function.
Leeway *leeway_analyse(Facts *facts);

// The Prospect bits of an instruction's operand.
uint32_t prospects_at(const Leeway *leeway, uint32_t instruction, uint32_t position);

// Whether ptxas has a choice to make here, within the function.
bool leaves_a_choice(const Leeway *leeway, uint32_t instruction);

// Whether it makes a product whose bits go into a multiply of integers. ptxas 13.0 may then regroup
// the factors of the two as if they were of one type, which gives a wrong result.
bool may_be_regrouped(const Leeway *leeway, uint32_t instruction);

// Whether a web may hold a product on its way to a sum. Such a value is best left in a register.
bool may_be_fused(const Leeway *leeway, uint32_t web);

// Whether an operand may hold, unrounded since, what `writer` computed.
bool may_come_from(const Leeway *leeway, uint32_t instruction, uint32_t position, uint32_t writer);

// The one instruction whose latest result an operand always holds, through moves and negations.
typedef struct {
    uint32_t instruction; // NONE if there is no such one
    bool is_negated;
} DirectSource;

DirectSource direct_source(Facts *facts, uint32_t instruction, uint32_t position);
