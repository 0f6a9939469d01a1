// What each command prints with --json. docs/schema.json describes the fields.
#pragma once

#include "tool/json/report.h"
#include "tool/results/allocation.h"
#include "tool/results/capture.h"
#include "tool/results/check.h"
#include "tool/results/closeup.h"
#include "tool/results/rewrite.h"

// allocation.c
json_t *allocations_to_json(const Report *report);

// annotation.c: the report. Functions with a source view add `source_lines`, and all add `sass` if
// asked.
json_t *annotation_to_json(const Report *report, bool with_sass);

// capture.c
json_t *capture_to_json(const CaptureReport *report);
json_t *captured_module_to_json(const CapturedModule *module);

// check.c
json_t *check_to_json(const Check *check);

// closeup.c: for the page, whose data.js describes the fields.
json_t *closeup_to_json(const Closeup *closeup);

// comparison.c
json_t *diff_to_json(const Diff *diff);

// explanation.c: the report, with each function's explanation added to its object.
json_t *explanations_to_json(const Report *report);
void add_explanation_json(json_t *function, const Explanation *explanation);

// rewrite.c
json_t *rewrite_to_json(const RewriteReport *rewrite);

// timing.c
json_t *timing_to_json(const TimingReport *report);
json_t *script_timing_to_json(const ScriptTiming *timing);
json_t *program_tuning_to_json(const ProgramTuning *tuning);

// Adds "grid", "block" and "dynamic_shared" to an object, and returns it.
json_t *add_shape_to_json(json_t *object, const Shape *shape);
