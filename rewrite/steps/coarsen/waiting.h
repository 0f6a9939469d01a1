// Loops that may spin until another block or thread has done something.
#pragma once

#include "analysis/facts.h"
#include "analysis/flow/calls.h"

// An instruction in a loop that watches global or shared memory, and on whose result a branch of
// that loop depends. NONE if there is none.
uint32_t find_wait(const CallGraph *graph, Facts *facts, Space watched);
