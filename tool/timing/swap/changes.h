// One module's PTX with the edit and the steps in it, and the functions that these touch.
#pragma once

#include "rewrite/draft.h"
#include "tool/timing/swap/matching.h"

// Of all the modules of an image.
typedef struct {
    NameMap touched; // functions that are changed or call one that is, into `what`
    Strings what;    // for the user: the file, the steps or both
    NameMap owners;  // for each of those, the unit whose copy counts
    NameMap spared;  // see same_bits.h
    Strings notes;
} Changes;

// Its file is NULL after an error.
Draft change_unit(const PartedPlan *plan, Makeup *makeup, const UnitWork *work, const bool *enabled,
                  Changes *changes, Diagnostics *diagnostics);

// The unit's own PTX, with what it needs to keep its bits under the options that the steps give
// ptxas. Its file is NULL after an error.
Draft with_options_alone(const PartedPlan *plan, Makeup *makeup, const UnitWork *work,
                         const bool *enabled, Diagnostics *diagnostics);
