// The step language: one step to a line, as docs/steps.md describes it.
#pragma once

#include "rewrite/step.h"
#include "support/diagnostics.h"

typedef enum { PLACE_NONE, PLACE_LINE, PLACE_LABEL, PLACE_SOURCE } PlaceKind;

typedef struct {
    PlaceKind kind;
    const char *name; // a label, or a source file
    uint32_t line;
} Place;

// A single place has no `to`.
typedef struct {
    Place from, to;
} Range;

struct Step {
    const StepSpec *spec;
    const char *text; // as written, without its comment
    Strings keywords; // see step_has()
    uint32_t count;   // its N
    Strings names;    // its own arguments, such as a glob or registers
    Range range;
    Place place;
};

typedef VEC(Step) Script;

// Appends the steps in `text`. A malformed one is an error of the kind STATUS_BAD_CALL.
bool script_parse(Arena *arena, const StepTable *table, const char *name, Slice text,
                  Script *script, Diagnostics *diagnostics);

// Of steps that are known to be well-formed.
Script script_of_steps(Arena *arena, const StepTable *table, const Strings *steps);

// Whether it was written with this keyword of its form.
bool step_has(const Step *step, const char *keyword);

bool step_has_place(const Step *step, PlaceKind kind);
bool script_has_place(const Script *script, PlaceKind kind);
bool script_sets_option(const Script *script);

// Each form of step, one to a line.
const char *script_forms(Arena *arena, const StepTable *table);

// Whether a word could name a register or a label.
bool is_ptx_name(const char *word);
