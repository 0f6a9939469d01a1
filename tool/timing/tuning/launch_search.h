// The search for a kernel's steps, at its weightiest launch.
#pragma once

#include "tool/timing/tuning/finalists.h"
#include "tool/timing/tuning/kernel_tuner.h"

// Gives the tuner its finalists, and its report their times at this launch. Nothing after an error.
void search_at_launch(KernelTuner *tuner, Replayer *replayer);
