#include "tool/timing/search/scheduler.h"

#include "tool/timing/search/advised.h"
#include "tool/timing/search/finalists.h"
#include "tool/timing/search/settling.h"

#include <math.h>
#include <stdlib.h>

// Each restart costs the program's whole run up to the launch, and its side effects.
enum { MOST_FAILURES = 3 };

typedef struct {
    Errand errand;
    const CandidateTerms *terms;
    Arena arena;
    uint32_t trial; // NONE if it is to get the advice
    CandidateBuild build;
    Moves moves; // which the advice adds to
} SearchTask;

static void do_task(Errand *errand) {
    SearchTask *task = (SearchTask *)errand;
    if (task->trial == NONE)
        add_advised_recipes(&task->arena, task->terms, task->build.deadline, &task->moves);
    else if (task->build.deadline == 0 || seconds_now() < task->build.deadline)
        build_candidate(&task->arena, task->terms, &task->build);
}

static void give_task(Trials *trials, SearchTask task) {
    task.errand.work = do_task;
    task.terms = &trials->terms;
    workshop_give(&trials->workshop, arena_copy(arena_of(trials), &task, sizeof task));
}

static double seconds_to_check(const Trials *trials, uint32_t index) {
    return trials->builds_in_a_check * trials->candidates.items[index]->build_seconds;
}

// A variant like the leader that is timed after this could no longer be checked.
static double last_call(Trials *trials) {
    IdVec leaders = search_leaders(&trials->search);
    return trials->deadline - fmin(seconds_to_check(trials, leaders.count ? leaders.items[0] : 0),
                                   (trials->deadline - trials->start) / 3);
}

// Now and then ptxas takes very long over one variant.
static void order_build(Trials *trials, uint32_t index) {
    enum { PATIENCE = 12 };
    Arena *arena = arena_of(trials);
    Candidate *candidate = candidate_new(arena, &trials->terms, trials->search.moves,
                                         trials->search.trials.items[index].recipe);
    VEC_PUSH(arena, &trials->candidates, candidate);
    VEC_PUSH(arena, &trials->building, index);
    SearchTask task = {.trial = index,
                       .build = plan_build(arena, &trials->terms, candidate,
                                           search_doubts(&trials->search, index))};
    double patience = fmax(PATIENCE * trials->candidates.items[0]->build_seconds,
                           (trials->deadline - trials->start) / 2);
    task.build.deadline = fmin(last_call(trials), seconds_now() + patience);
    give_task(trials, task);
}

static void order_check(Trials *trials, uint32_t index) {
    Candidate *candidate = trials->candidates.items[index];
    if (candidate->is_being_checked || trials->search.trials.items[index].check != CHECK_NOT_MADE)
        return;
    candidate->is_being_checked = true;
    trials->checks_out++;
    give_task(trials,
              (SearchTask){.errand.is_urgent = true,
                           .trial = index,
                           .build = plan_build(arena_of(trials), &trials->terms, candidate, true)});
}

// Of the fastest that has passed its check.
static double assured_speedup(Trials *trials) {
    const Trial *all = trials->search.trials.items;
    double speedup = all[0].speedup;
    for (uint32_t i = 1; i < trials->search.trials.count; i++)
        if (all[i].outcome == TRIAL_TIMED && all[i].check == CHECK_PASSED &&
            !search_doubts(&trials->search, i))
            speedup = fmax(speedup, all[i].speedup);
    return speedup;
}

static double gain_from_checking(Trials *trials, uint32_t index) {
    return trials->search.trials.items[index].speedup / assured_speedup(trials) - 1;
}

static bool has_time_to_check(const Trials *trials, uint32_t index) {
    return seconds_now() + seconds_to_check(trials, index) <
           trials->deadline + (trials->deadline - trials->start) / 20;
}

// The first trial whose results came to differ by a move in a slot that the leader uses. Its check
// tells whether that was rounding or harm. NONE if there is none, or it has been checked.
static uint32_t first_suspect(const Trials *trials, uint32_t leader) {
    const Trial *all = trials->search.trials.items;
    for (uint32_t i = 1; i < trials->search.trials.count; i++)
        if (all[i].differs && all[i].base != NONE && !all[all[i].base].differs &&
            !is_flag(all[i].slot) && all[leader].recipe.choice[all[i].slot])
            return all[i].check == CHECK_NOT_MADE ? i : NONE;
    return NONE;
}

// A new leader is checked at once, or the search might build on a move that cannot be had. Where
// the check fails, that of the base tells which move is at fault.
static void order_checks(Trials *trials) {
    uint32_t most = MAX(trials->workshop.workers / 4, 1);
    IdVec leaders = search_leaders(&trials->search);
    if (leaders.count && trials->checks_out < most &&
        gain_from_checking(trials, leaders.items[0]) > NOISE)
        order_check(trials, leaders.items[0]);
    uint32_t suspect = leaders.count ? first_suspect(trials, leaders.items[0]) : NONE;
    if (suspect != NONE && has_time_to_check(trials, suspect))
        order_check(trials, suspect);
    VEC_EACH (trial, &trials->search.trials)
        if (trial->check == CHECK_FAILED && trial->base != NONE && trials->checks_out < most &&
            has_time_to_check(trials, trial->base))
            order_check(trials, trial->base);
}

// Spills make a variant slow far more often than fast, and a slow one is dear to time.
static double priority_when_built(Trials *trials, uint32_t index) {
    enum { FEW_BYTES = 64 };
    const TimedVariant *variant = trials->candidates.items[index]->variant;
    int64_t spilled =
        variant ? variant->report.stack - trials->candidates.items[0]->variant->report.stack : 0;
    return search_priority(&trials->search, index) -
           (spilled > FEW_BYTES ? 0.03 * log2((double)spilled / FEW_BYTES) : 0);
}

// Its place in the list; NONE if that is empty.
static uint32_t most_urgent(Trials *trials, const IdVec *list, double *priority) {
    uint32_t best = NONE;
    *priority = -INFINITY;
    for (uint32_t i = 0; i < list->count; i++) {
        double here = priority_when_built(trials, list->items[i]);
        if (here > *priority) {
            best = i;
            *priority = here;
        }
    }
    return best;
}

static int compare_priorities(const void *a, const void *b) {
    return ORDER(*(const double *)b, *(const double *)a);
}

// A variant is not worth building while the GPU has plenty of better ones to time.
static double least_worth_building(Trials *trials) {
    uint32_t plenty = trials->workshop.workers + 1;
    if (trials->ready.count < plenty)
        return -INFINITY;
    Arena scratch = {0};
    double *priorities = ARENA_ARRAY(&scratch, double, trials->ready.count);
    for (uint32_t i = 0; i < trials->ready.count; i++)
        priorities[i] = priority_when_built(trials, trials->ready.items[i]);
    qsort(priorities, trials->ready.count, sizeof *priorities, compare_priorities);
    double least = priorities[plenty - 1];
    arena_free(&scratch);
    return least;
}

// A few more than there are workers, who would be idle while this thread waits for the GPU.
static void order_builds(Trials *trials) {
    Workshop *workshop = &trials->workshop;
    if (seconds_now() + trials->build_seconds > last_call(trials))
        return;
    double least = least_worth_building(trials);
    for (uint32_t index; workshop->out <= workshop->workers + workshop->workers / 4 &&
                         (index = search_propose(&trials->search, least)) != NONE;)
        order_build(trials, index);
}

static void take_result(Trials *trials, SearchTask *task) {
    if (task->trial == NONE) {
        trials->search.moves = &task->moves;
        trials->search.is_current = false;
    } else if (trials->candidates.items[task->trial]->is_being_checked) {
        trials->checks_out--;
        settle_check(trials, task->trial, &task->build);
    } else {
        drop_id(&trials->building, task->trial);
        bool was_cut_off = !variant_is_ok(task->build.variant) && seconds_now() > last_call(trials);
        if (task->build.seconds > 0 && !was_cut_off)
            settle_build(trials, task->trial, &task->build);
    }
    arena_adopt(arena_of(trials), &task->arena);
}

// Waits so long for the first.
static void take_results(Trials *trials, double seconds) {
    double start = seconds_now();
    Errand *errand = workshop_take(&trials->workshop, seconds);
    trials->summary.waiting_seconds += seconds_now() - start;
    for (; errand; errand = workshop_take(&trials->workshop, 0))
        take_result(trials, (SearchTask *)errand);
}

static bool may_go_on(const Trials *trials) {
    return !trials->replayer->has_failed && trials->failures < MOST_FAILURES;
}

// A run of a long kernel is better spent on a likelier variant that is about to be ready.
static void time_next(Trials *trials, double *idle_since) {
    const double much = 0.02;
    double ready, coming, run_seconds = trials->replayer->facts.microseconds / 1e6;
    uint32_t place = most_urgent(trials, &trials->ready, &ready);
    most_urgent(trials, &trials->building, &coming);
    double patience = *idle_since + run_seconds / 2 - seconds_now();
    if (place == NONE || (coming > ready + much && patience > 0)) {
        take_results(trials, place == NONE ? last_call(trials) - seconds_now() : patience);
        return;
    }
    settle_timing(trials, trials->ready.items[place]);
    *idle_since = seconds_now();
    take_results(trials, 0);
}

static void tell_progress(const Trials *trials) {
    tell_user(trials->replayer->session,
              "%s, %.0f s: %u variants tried, %u timed; the best so far is %.2fx",
              kernel_label(trials->replayer->kernel), seconds_now() - trials->start,
              trials->summary.tried, trials->summary.timed, trials->screener.lead);
}

static void search_until_last_call(Trials *trials) {
    double idle_since = seconds_now(), next_word = seconds_now() + 1;
    while (may_go_on(trials) && seconds_now() < last_call(trials)) {
        order_checks(trials);
        order_builds(trials);
        if (!trials->workshop.out && !trials->ready.count)
            break;
        time_next(trials, &idle_since);
        if (seconds_now() > next_word) {
            tell_progress(trials);
            next_word += next_word - trials->start;
        }
    }
    tell_progress(trials);
}

// Where one is refused or turns out slower, the next in line needs the check. Only a clear gain is
// worth going over the budget for.
static void check_finalists(Trials *trials, uint32_t most) {
    enum { MOST_ROUNDS = 3 };
    const double clear = 0.03;
    for (int round = 0; round < MOST_ROUNDS && !trials->replayer->has_failed; round++) {
        IdVec finalists = choose_finalists(arena_of(trials), trials, most, false);
        if (gain_from_checking(trials, finalists.items[0]) > clear)
            order_check(trials, finalists.items[0]);
        EACH_ID (index, finalists)
            if (trials->checks_out < trials->workshop.workers && has_time_to_check(trials, index))
                order_check(trials, index);
        while (trials->checks_out)
            take_results(trials, INFINITY);
    }
}

typedef struct {
    Trials *trials;
    bool takes_advice;
    uint32_t finalists;
} SearchOrder;

static void lead_search(void *context) {
    const double share_of_advice = 0.3;
    const SearchOrder *order = context;
    Trials *trials = order->trials;
    double left = last_call(trials) - seconds_now();
    if (order->takes_advice && left > 0)
        give_task(trials, (SearchTask){.trial = NONE,
                                       .build.deadline = seconds_now() + share_of_advice * left,
                                       .moves = *trials->search.moves});
    search_until_last_call(trials);
    trials->summary.ran_out = may_go_on(trials) && (trials->building.count || trials->ready.count ||
                                                    search_has_more(&trials->search));
    check_finalists(trials, order->finalists);
    while (trials->workshop.out)
        take_results(trials, INFINITY);
}

// The program and this thread need a core too, or the times would be noisy.
void run_trials(Trials *trials, const Moves *moves, bool takes_advice, uint32_t finalists) {
    enum { MANY_CORES = 8 };
    uint32_t cores = (uint32_t)trials->replayer->session->pool.threads;
    trials->search.moves = moves;
    workshop_run(&trials->workshop, cores - (cores >= MANY_CORES), lead_search,
                 &(SearchOrder){trials, takes_advice, finalists});
}
