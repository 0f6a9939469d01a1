// Loops that may spin until another block or thread has done something.
#pragma once

#include "analysis/facts.h"
#include "analysis/flow/calls.h"

typedef enum { ANOTHER_BLOCK, ANY_THREAD } Awaited;

// An instruction in a loop that watches memory which those can write, and on whose result a branch
// of that loop depends. NONE if there is none.
uint32_t find_wait(const CallGraph *graph, Facts *facts, Awaited awaited);
