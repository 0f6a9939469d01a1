// 64-bit index arithmetic on numbers that are known to fit 32 bits. A 64-bit multiply takes three
// or four machine instructions, and a shift or a comparison two.
#pragma once

#include "rewrite/builder.h"
#include "rewrite/steps/specialize/ranges.h"

bool can_narrow(const Ranges *ranges, uint32_t instruction);

// `operands` are by position.
void build_narrowed(Builder out, const Ranges *ranges, uint32_t instruction, const Term *operands);
