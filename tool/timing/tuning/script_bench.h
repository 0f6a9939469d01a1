// Timing a program with a script and without, as `tune` does for its last word.
#pragma once

#include "tool/timing/launches/workload.h"

// False if nothing was timed. A step that is refused or never matches is an error beside the
// report.
bool bench_script(Session *session, const Strings *program, const Script *script,
                  ScriptTiming *timing);
