// What stays the same from launch to launch, and from run to run.
#pragma once

#include "rewrite/candidates.h"
#include "tool/timing/launches/picks.h"

// `arguments` are those of the picked launch in a later run than the one that was timed.
Steady steady_at(Arena *arena, const LaunchPick *pick, Slice arguments);
