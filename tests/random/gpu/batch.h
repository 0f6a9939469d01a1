// Tries a script on each of many kernels at once, with the check of the arithmetic and without.
#pragma once

#include "tests/random/gpu/guards.h"
#include "tests/random/gpu/runner.h"
#include "tests/random/scripts.h"

typedef enum { HARM_NONE, HARM_CHANGED_BITS, HARM_LOST_LAUNCH, HARM_BROKEN, HARM_COUNT } HarmKind;

typedef struct {
    HarmKind kind;
    const char *message;
    bool is_unchecked; // it needs `assume any-fusion`
} Harm;

typedef struct {
    bool edits_code; // nothing below holds without it, but for harm
    GuardVerdict verdict;
    bool is_refused_unchecked, changes_machine_code;
    Harm harm, unchecked_harm;
} RewriteFinding;

typedef struct {
    Session *session;
    Target target;
    GpuRunner *runner;    // NULL: assemble only
    bool skips_unchecked; // rewrites are not tried without the check of the arithmetic
} TestRig;

typedef VEC(LaunchRecord) LaunchRecords; // one for each kernel of a specimen

typedef struct {
    TestRig rig;
    Specimens specimens;
    const PtxFile *file; // all of them
    Baseline baseline;
    FunctionHashes machine_code;
    LaunchRecords *originals; // by specimen
    const char **flaws;       // why an original is no use: it fails, or its bits vary; else NULL
} KernelBatch;

// Assembles and runs the originals. False after an error.
bool batch_open(Arena *arena, KernelBatch *batch, TestRig rig, Specimens specimens,
                Diagnostics *diagnostics);
void batch_close(KernelBatch *batch);

// The experiments and the findings are by specimen. An experiment may have no steps.
RewriteFinding *batch_try(Arena *arena, KernelBatch *batch, const Experiment *experiments);
