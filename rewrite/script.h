// The step language: one step to a line, as docs/steps.md describes it.
#pragma once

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

typedef enum {
    STEP_KERNEL,
    STEP_BLOCK,
    STEP_BARRIER,
    STEP_BARRIER_EVERY,
    STEP_MOVE,
    STEP_BATCH,
    STEP_PREFETCH,
    STEP_REMAT_BEST,
    STEP_REMAT,
    STEP_DEMOTE_BEST,
    STEP_DEMOTE,
    STEP_LOCAL_TO_SHARED,
    STEP_LOCAL_TO_REGISTERS,
    STEP_LIMIT_REGISTERS,
    STEP_LIMIT_BLOCKS,
    STEP_NOUNROLL,
    STEP_SPILL_TO_SHARED,
    STEP_ASSUME_SMALL_ANGLES,
    STEP_ASSUME_NO_ALIAS,
    STEP_ASSUME_ANY_FUSION,
    STEP_KIND_COUNT,
} StepKind;

typedef struct {
    StepKind kind;
    const char *text; // as written, without its comment
    uint32_t count;   // its N
    Strings names;    // its glob, or its registers
    Range range;
    Place place;
    bool is_free, is_after, is_grouped, has_barrier;
} Step;

typedef VEC(Step) Script;

// Appends the steps in `text`. A malformed one is an error of the kind STATUS_BAD_CALL.
bool script_parse(Arena *arena, const char *name, Slice text, Script *script,
                  Diagnostics *diagnostics);

bool step_has_place(const Step *step, PlaceKind kind);
bool script_has_place(const Script *script, PlaceKind kind);

// Each form of step, one to a line.
const char *script_forms(Arena *arena);
