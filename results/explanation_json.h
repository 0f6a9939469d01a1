// The document of `explain`: the report, with each function's explanation added.
#pragma once

#include "results/json.h"

json_t *explanations_to_json(const Report *report);
