// What stays the same from launch to launch, and from run to run.
#pragma once

#include "rewrite/candidates.h"
#include "tool/timing/launches/picks.h"

// `arguments` are those of the picked launch in a later run than the one that was timed.
Steady steady_at(Arena *arena, const LaunchPick *pick, Slice arguments);

// For a launch that has not been stopped at. What did not stay in `like` may vary between runs.
Steady steady_as_recorded(Arena *arena, const LaunchPick *pick, const Steady *like);
