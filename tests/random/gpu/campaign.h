// A whole run: batches on all cores until there are enough rewrites, then the failures, shrunk.
#pragma once

#include "tests/random/gpu/tally.h"
#include "tool/timing/program/program.h"

enum { RUNNER_COUNT = 4 };

typedef struct {
    int64_t seed, rewrites, seconds;
    int64_t kernels, scripts; // for each batch, and for each kernel
    int64_t only;             // one kernel's number, or UNKNOWN
    int64_t shrunk;           // how many failures to shrink
    const char *with;         // the first words of steps, with commas; each script has one. Or NULL
    bool no_gpu, fails_unchecked, skips_unchecked;
    const char *program, *folder; // the small cases are written there
} CampaignOptions;

typedef struct {
    uint32_t number, script;
    Harm harm;
} Casualty;

typedef struct {
    CampaignOptions options;
    Session *session;
    Generator generator;
    GpuRunner runners[RUNNER_COUNT];
    double start;

    pthread_mutex_t lock; // for all below, and the session's arena and diagnostics
    uint32_t batches_begun;
    RunTally tally;
    VEC(Casualty) casualties;
} Campaign;

// The steps that `with` names, once for each time that it does. None if it names an unknown one.
typedef VEC(const StepSpec *) StepSpecs;
StepSpecs steps_named(Arena *arena, const char *with);

TestRig campaign_rig(Campaign *campaign, uint32_t worker);

// The harm that counts as a failure in this run.
Harm campaign_harm(const Campaign *campaign, const RewriteFinding *finding);

// A kernel's nth script, which depends on nothing else but the seed.
Experiment campaign_experiment(Arena *arena, const Campaign *campaign, const Specimen *specimen,
                               uint32_t script);

void campaign_run(Campaign *campaign);

// Lists the casualties, and shrinks and saves the first few.
void report_casualties(Campaign *campaign);
