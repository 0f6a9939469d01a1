// Results as one HTML file: the command's JSON document, and the script in page/ that draws it.
#pragma once

#include "results/closeup.h"
#include "results/diff.h"
#include "results/json.h"

// `document` is the report's, with whatever its command adds. It is released.
Slice report_page(Arena *arena, json_t *document, const Report *report, const Closeups *closeups);

Slice diff_page(Arena *arena, const Diff *diff, const Closeups *closeups);
