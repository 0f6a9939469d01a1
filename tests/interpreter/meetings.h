// Barriers and warp operations, at which threads wait for each other.
#pragma once

#include "tests/interpreter/state.h"

// Lets go the threads that have all they wait for. False if no thread is waiting, or after a fault.
bool let_threads_meet(RunningBlock *state);
