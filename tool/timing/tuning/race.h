// Runs of the program with steps, against runs without.
#pragma once

#include "tool/timing/launches/workload.h"

typedef struct {
    const ProfiledKernel *kernel;
    const Module *module; // that its PTX is in
    TimingReport *report; // whose best variant is what runs
} Entrant;

typedef VEC(Entrant) Entrants;

// What stands for the entrants' steps, whose sections are `script`. False after an error.
typedef bool PlanMaker(void *context, const Script *script, SwapPlan *plan);

typedef struct {
    const char *script;
    VEC(Profile) swapped;
    SwapSummary summary;
    const char *mishap; // how a run with the steps ended, if the untouched one ended otherwise
} Race;

// The runs without steps serve every race, and no race is held twice.
typedef struct {
    Workload *workload;
    PlanMaker *make_plan; // NULL: the script is the plan
    void *context;
    VEC(Profile) plain;
    VEC(Race *) races;
} Track;

// Those whose best variant has steps.
Entrants entrants_with_steps(Arena *arena, const Entrants *entrants);

// One more run of each kind. False after an error.
bool run_plain(Track *track);
bool run_swapped(Workload *workload, SwapPlan plan, Race *race);

// NULL if it was.
const char *why_not_replaced(const SwapSummary *summary, const char *name);

// Each must have steps. NULL after an error.
const Race *hold_race(Track *track, const Entrants *entrants);

// Of one kernel, or of all for NULL. Noise only adds time, so the fastest run of each kind counts.
// `after` is 0 if no run with the steps has a time for it.
TimeChange change_in(const Track *track, const Race *race, const ProfiledKernel *only);

// What a race says of one of its entrants.
ProgramRun verdict_on(const Track *track, const Race *race, Entrant entrant);

// Whether all kernels together surely take longer.
bool is_surely_slower(TimeChange whole);
