// The part of the source that a function was compiled from.
#pragma once

#include "driver/inputs.h"
#include "results/closeup.h"

Excerpt excerpt_source(Arena *arena, const Settings *settings, const Input *input,
                       const Function *function);
