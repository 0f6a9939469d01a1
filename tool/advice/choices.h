// Combinations that are rewritten and assembled, a batch at a time on all cores, within a budget.
//
// Checking a rewrite's arithmetic costs several times what assembling it does. So every choice is
// measured, and only those that would be advised are checked.
#pragma once

#include "tool/advice/combination.h"
#include "tool/advice/ideas.h"

typedef enum {
    CHOICE_WAITING, // it stays so if the budget runs out
    CHOICE_REFUSED, // by a step, by ptxas or by the check
    CHOICE_MEASURED,
    CHOICE_CHECKED, // so `rewrite` takes it, and gives these figures
} ChoiceState;

typedef struct {
    Combination combination;
    ChoiceState state;
    Resources ptxas;
    int64_t callee_stores, callee_loads; // the spills that ptxas counts apart from the kernel's
    Launch launch;
    int64_t blocks;      // on a multiprocessor
    double occupancy;    // in percent
    bool hides_spills;   // from ptxas's count, so they are guessed, and it only guides the search
    uint32_t findings;   // a bit for each code that ptxas gives it
    const char *refusal; // by the check; else NULL
    uint64_t text_hash;
    uint32_t number; // in the lab
} Choice;

typedef VEC(Choice *) Choices;

typedef struct {
    Arena *arena;
    const StartingPoint *start;
    uint32_t most_runs; // of ptxas, to measure choices
    double deadline;    // for those, by seconds_now(); the checks have the trial's own

    Choices all; // the first changes nothing
    NameMap by_steps;
    NumberMap by_text;
    uint32_t runs;
    bool used_all_runs, ran_out_of_time;
} ChoiceLab;

// Enough for most kernels, and some seconds of work on a large one.
uint32_t usual_runs_for(const Function *kernel);

// For a lab whose first four fields are set.
void lab_open(ChoiceLab *lab);

static inline const Choice *unchanged_choice(const ChoiceLab *lab) {
    return lab->all.items[0];
}

static inline bool has_figures(const Choice *choice) {
    return choice->state >= CHOICE_MEASURED;
}

static inline int64_t stored_bytes(const Choice *choice) {
    return choice->ptxas.spill_stores + choice->callee_stores;
}

static inline int64_t spilled_bytes(const Choice *choice) {
    return stored_bytes(choice) + choice->ptxas.spill_loads + choice->callee_loads;
}

// The same combination always gives the same choice. A new one waits.
Choice *choice_for(ChoiceLab *lab, Combination combination);

// In the order in which they were asked for, as far as the budget goes.
void measure_waiting(ChoiceLab *lab);

// The check may pin instructions or hold registers down, which changes the figures.
void check_choices(ChoiceLab *lab, const Choices *choices);

// The static shared memory that the steps add, without ptxas; UNKNOWN if they are refused.
int64_t shared_added_by(const ChoiceLab *lab, const Combination *combination);
