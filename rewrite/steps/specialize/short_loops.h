// Loops that the givens leave with a few iterations. It is a guess, on which no result depends.
#pragma once

#include "rewrite/steps/specialize/ranges.h"

bool is_short_loop(const Ranges *ranges, uint32_t loop);
