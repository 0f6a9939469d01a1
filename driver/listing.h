// A function's liveness, instruction by instruction, as a result.
#pragma once

#include "analysis/facts.h"
#include "results/report.h"

Listing *listing_build(Arena *arena, Facts *facts, const Pressure *predicates);
