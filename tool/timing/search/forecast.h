// What the trials so far say of each move. Gains are logarithms of speed-ups, so they add up.
#pragma once

#include "tool/timing/search/moves.h"

static const double NOISE = 0.01; // a lesser gain is none

typedef enum { TRIAL_WAITING, TRIAL_REFUSED, TRIAL_TIMED } TrialOutcome;

typedef enum { CHECK_NOT_MADE, CHECK_PASSED, CHECK_FAILED } CheckState;

typedef struct {
    Recipe recipe;
    uint32_t base; // the trial from which it differs in one slot; NONE if there is none
    Slot slot;
    TrialOutcome outcome;
    CheckState check; // of its arithmetic and its launches
    double speedup;   // if it was timed
    bool differs;     // in its results, which before the check may come of ptxas's rounding
    bool is_harmful;  // it differs even so, or it faulted or hung
} Trial;

typedef VEC(Trial) TrialList;

typedef struct {
    uint32_t timed, refused, waiting; // trials that added it
    uint32_t idle;                    // of those timed, the ones with their base's machine code
    double gain;                      // their mean; a guess if none was timed
    double hope;                      // how much better than that it may well do
    bool heads_family;                // it is the best so far, or the one to try first
    bool is_doubted;                  // the check has refused a trial for adding its like
} Forecast;

typedef struct {
    Forecast of[SLOT_COUNT][MOST_MOVES];
    // A move of this slot has done harm, so the others may be right by luck alone.
    bool is_barred[SLOT_COUNT];
} Forecasts;

void forecast_moves(Forecasts *forecasts, const Moves *moves, const TrialList *trials);
