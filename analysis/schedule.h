// The pressure that a function would have if ptxas hid all the latency that it could.
#pragma once

#include "analysis/machine.h"

// The peak, over such a schedule, of a weight summed over the live values.
uint32_t scheduled_peak(Arena *arena, Facts *facts, const Machine *machine, const uint8_t *weight,
                        uint32_t unit);
