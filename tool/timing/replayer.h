// Running variants at a launch where the program waits. When a variant ruins the program, it is
// started again and brought back to the same launch.
#pragma once

#include "tool/timing/timed_kernel.h"
#include "tool/timing/variant.h"

typedef struct {
    Session *session;
    const TimingJob *job;
    const TimedKernel *kernel;
    Tour *tour;
    Stop *stop;
    Diagnostics *errors; // for what keeps this launch from being timed
    TimedVariant *own;

    bool is_held;
    uint32_t arrival; // tells this visit from an earlier one, whose variants are gone
    Shape shape;
    StopFacts facts;
    bool is_cold;    // each run starts with an empty cache
    bool has_failed; // an error has been given, and nothing more can be run
    uint64_t seed;
} Replayer;

// At the stop that the tour has just given. False after an error. Finish it in either case.
bool replayer_begin(Replayer *replayer, const TimedKernel *kernel, Stop *stop, Diagnostics *errors);

// Makes sure that the program is held at the launch. False after an error.
bool replayer_hold(Replayer *replayer);

typedef enum {
    RUN_TIMED,    // only what the program's kernel writes is compared and restored
    RUN_WATCHED,  // all memory is
    RUN_MEASURED, // and differences are measured, which can take long
} RunCare;

// Runs a variant once, from the saved memory. False if it is no longer ok.
bool replayer_run(Replayer *replayer, TimedVariant *variant, RunCare care, double *microseconds,
                  RunResult *result);

void replayer_unload(Replayer *replayer, TimedVariant *variant);

// Restores the program's memory, and lets it go on.
void replayer_finish(Replayer *replayer);

// Adds this launch, with the program's own kernel and these variants.
void add_timing(const Replayer *replayer, const Variants *variants, TimingReport *report);
