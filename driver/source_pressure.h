// Measuring inputs, with each function's pressure carried over to its source lines.
#pragma once

#include "driver/measure.h"

// Like measure_inputs(), and gives a source view to each function that has PTX. Saved reports and
// logs give their figures, unless the detail asks for a listing. The caller checks that --kernel
// matched, with the names that are added to `skipped`.
Report measure_with_sources(Session *session, const Inputs *inputs, Detail detail,
                            Strings *skipped);
