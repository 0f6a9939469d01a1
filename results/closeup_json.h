// A close-up as JSON, for the page. report/page/data.js describes the fields.
#pragma once

#include "results/closeup.h"
#include "results/json.h"

json_t *closeup_to_json(const Closeup *closeup);
