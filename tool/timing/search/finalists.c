#include "tool/timing/search/finalists.h"

#include "tool/timing/rounds.h"

#include <math.h>
#include <stdlib.h>

uint32_t finalists_within(double seconds, double run_seconds) {
    enum { MOST = 7, RUNS_EACH = 6 };
    return (uint32_t)fmax(1, fmin(MOST, seconds / run_seconds / RUNS_EACH - 1));
}

typedef struct {
    uint32_t index;
    double worth;
    const Candidate *candidate;
} RankedTrial;

typedef VEC(RankedTrial) RankedTrials;

static int compare_ranked(const void *a, const void *b) {
    const RankedTrial *first = a, *second = b;
    return first->worth != second->worth ? ORDER(second->worth, first->worth)
                                         : ORDER(first->index, second->index);
}

static double worth_of(const Candidate *candidate, double speedup) {
    const double cost_of_bound = 0.002;
    return speedup * (1 - recipe_cost(candidate->recipe) - cost_of_bound * candidate->needs_block);
}

// The first trial, which does nothing, is always among them.
static RankedTrials rank_trials(Arena *arena, Trials *trials, bool must_be_checked) {
    const Trial *all = trials->search.trials.items;
    RankedTrials ranking = {0};
    VEC_PUSH(arena, &ranking, (RankedTrial){0, all[0].speedup, trials->candidates.items[0]});
    for (uint32_t i = 1; i < trials->candidates.count; i++)
        if (all[i].outcome == TRIAL_TIMED && !search_doubts(&trials->search, i) &&
            (all[i].check == CHECK_PASSED || !must_be_checked))
            VEC_PUSH(arena, &ranking,
                     (RankedTrial){i, worth_of(trials->candidates.items[i], all[i].speedup),
                                   trials->candidates.items[i]});
    VEC_SORT(&ranking, compare_ranked);
    return ranking;
}

static bool has_no_option(const Candidate *candidate) {
    return !candidate->recipe.choice[SLOT_LEVEL] && !candidate->recipe.choice[SLOT_USAGE];
}

static bool has_no_hint(const Candidate *candidate) {
    return !candidate->recipe.choice[SLOT_CACHE] && !candidate->recipe.choice[SLOT_STORES];
}

static bool has_flags_only(const Candidate *candidate) {
    return candidate->is_flags_only;
}

static const RankedTrial *first_that(const RankedTrials *ranking,
                                     bool (*holds)(const Candidate *)) {
    VEC_EACH (each, ranking)
        if (holds(each->candidate))
            return each;
    return NULL;
}

// Noise may have put it behind.
static const RankedTrial *simplest_near_lead(const RankedTrials *ranking) {
    const double nearly = 0.97;
    const RankedTrial *simplest = ranking->items;
    VEC_EACH (each, ranking)
        if (each->worth >= nearly * ranking->items[0].worth &&
            each->candidate->moves.count < simplest->candidate->moves.count)
            simplest = each;
    return simplest;
}

// One with the machine code of another adds nothing, unless it can stand in where that cannot.
static void add_if_new(Arena *arena, RankedTrials *chosen, const RankedTrial *ranked,
                       bool stands_in) {
    VEC_EACH (each, chosen)
        if (each->index == ranked->index ||
            (!stands_in &&
             each->candidate->variant->fingerprint == ranked->candidate->variant->fingerprint))
            return;
    VEC_PUSH(arena, chosen, *ranked);
}

// An option may yet fail for the module, and a hint may cost the next kernel more than it gains.
IdVec choose_finalists(Arena *arena, Trials *trials, uint32_t most, bool must_be_checked) {
    static bool (*const stand_ins[])(const Candidate *) = {has_no_option, has_no_hint,
                                                           has_flags_only};
    const double gain = 1.01, nearly = 0.95;
    RankedTrials ranking = rank_trials(arena, trials, must_be_checked), chosen = {0};
    add_if_new(arena, &chosen, ranking.items, true);
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        const RankedTrial *best = first_that(&ranking, stand_ins[i]);
        if (best && (best->worth > gain || chosen.count < most))
            add_if_new(arena, &chosen, best, true);
    }
    if (chosen.count < most)
        add_if_new(arena, &chosen, simplest_near_lead(&ranking), false);
    VEC_EACH (each, &ranking)
        if (chosen.count < most && each->worth > fmax(1, nearly * ranking.items[0].worth))
            add_if_new(arena, &chosen, each, false);
    IdVec indexes = {0};
    VEC_EACH (each, &chosen)
        VEC_PUSH(arena, &indexes, each->index);
    return indexes;
}

static double final_speedup(const Candidate *candidate) {
    const VariantReport *report = &candidate->variant->report;
    return is_sound(report) ? report->speedup.median : 0;
}

static int compare_finalists(const void *a, const void *b) {
    return ORDER(final_speedup(*(Candidate *const *)b), final_speedup(*(Candidate *const *)a));
}

bool time_finalists(Trials *trials, uint32_t most, double seconds, Candidates *finalists) {
    Arena *arena = trials->replayer->session->arena;
    double start = seconds_now();
    IdVec chosen = choose_finalists(arena, trials, most, true);
    EACH_ID (index, chosen)
        VEC_PUSH(arena, finalists, trials->candidates.items[index]);
    Variants variants = variants_of(arena, finalists);
    bool is_timed = measure_within(trials->replayer, &variants, seconds);
    VEC_SORT(finalists, compare_finalists);
    trials->summary.final_seconds = seconds_now() - start;
    return is_timed;
}

static double final_worth(const Candidates *finalists, const TimingReport *report, uint32_t index) {
    return worth_of(finalists->items[index - 1], overall_speedup(report, index));
}

void choose_best(const Candidates *finalists, TimingReport *report) {
    report->best = report->best_plain = report->best_unhinted = 0;
    for (uint32_t index = 1; index <= finalists->count; index++) {
        double merit = final_worth(finalists, report, index);
        if (merit > 0 && finalists->items[index - 1]->is_flags_only &&
            (report->best_of_flags == NONE ||
             merit > final_worth(finalists, report, report->best_of_flags)))
            report->best_of_flags = index;
        VariantReport *variant = &report->timed.items[0].variants.items[index];
        variant->has_hint = !has_no_hint(finalists->items[index - 1]);
        if (!is_faster_overall(report, index) || variant->passed_over)
            continue;
        if (!report->best || merit > final_worth(finalists, report, report->best))
            report->best = index;
        if (!variant->ptxas_flag &&
            (!report->best_plain || merit > final_worth(finalists, report, report->best_plain)))
            report->best_plain = index;
        if (!variant->has_hint && (!report->best_unhinted ||
                                   merit > final_worth(finalists, report, report->best_unhinted)))
            report->best_unhinted = index;
    }
}
