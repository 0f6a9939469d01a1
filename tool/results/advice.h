// What the search for advice finds.
#pragma once

#include "tool/logs/ptxas_log.h"
#include "tool/results/whence.h"

// Values that a step picks for itself, and that have their line and name in common.
typedef struct {
    const char *action;   // "recompute" or "park"
    const char *function; // the kernel, or a callee
    uint32_t instruction; // that made the first
    uint32_t count;
    const char *name; // in the source; NULL unless the line plainly shows it
    Whence made;
} AdvisedValues;

// A rewrite that was assembled and checked, and gained something.
typedef struct {
    Strings steps;
    const char *command; // ready for a shell
    Resources ptxas;
    double occupancy; // in percent, for the same launch
    // The same of the unchanged PTX, from the same ptxas. The code that ships may differ. All are
    // UNKNOWN if it does not assemble.
    Resources before;
    double occupancy_before;
    const char *in_source;     // the same change there, or NULL
    Strings cures;             // the codes of the findings that it ends
    const char *condition;     // what must hold for it to be right, or NULL
    VEC(AdvisedValues) values; // by action, the largest groups first
} Advice;

// A step that was neither applied nor timed.
typedef struct {
    const char *step;
    const char *when;      // it pays; completes "if ..."
    const char *in_source; // or NULL
} UntimedStep;

// A kernel's .minnctapersm, .maxnreg or -maxrregcount, and ptxas's figures with and without it.
typedef struct {
    const char *in_source; // "__launch_bounds__(128, 1)"
    int64_t blocks;        // that it asks for; UNKNOWN if it gives the registers
    Resources with, without;
} BoundEffect;

typedef enum { SEARCH_COMPLETE, SEARCH_OUT_OF_RUNS, SEARCH_OUT_OF_TIME } SearchEnd;
