#include "tool/timing/tuning/last_word.h"

#include "tool/timing/tuning/option_contest.h"

static bool has_other_kernels(const Track *track, Entrant entrant) {
    const double nearly_all = 0.99;
    return entrant.kernel->microseconds < nearly_all * track->workload->profile.microseconds;
}

// Only an option that its module has been granted can stay.
static uint32_t stand_in_for_hint(const TimingReport *report) {
    const char *granted = variant_of(report, report->best)->ptxas_flag,
               *wanted = variant_of(report, report->best_unhinted)->ptxas_flag;
    return !wanted || (granted && string_is(granted, wanted)) ? report->best_unhinted : 0;
}

// A replay cannot show what a hint does to the next launch. Where it may have done harm, the
// program is also run without, and the faster as a whole stays. False after an error.
static bool weigh_hints(Track *track, const Entrants *entrants) {
    Arena *arena = track->workload->session->arena;
    Entrants running = entrants_with_steps(arena, entrants);
    bool has_hint = false;
    VEC_EACH (entrant, &running)
        has_hint |= variant_of(entrant->report, entrant->report->best)->has_hint;
    const Race *with = has_hint ? hold_race(track, &running) : NULL;
    if (!with)
        return !has_hint;

    uint32_t *favourites = ARENA_ARRAY(arena, uint32_t, running.count);
    bool is_in_doubt = false;
    VEC_EACH (entrant, &running) {
        TimingReport *report = entrant->report;
        ProgramRun run = verdict_on(track, with, *entrant);
        favourites[entrant - running.items] = report->best;
        if (!variant_of(report, report->best)->has_hint || run.verdict == RUN_IMPOSSIBLE)
            continue;
        report->best = stand_in_for_hint(report);
        is_in_doubt |=
            has_other_kernels(track, *entrant) || run.verdict != RUN_KEPT ||
            (report->best && gain_of(run.kernel) < overall_speedup(report, report->best));
    }
    Entrants others = entrants_with_steps(arena, &running);
    const Race *without = is_in_doubt && others.count ? hold_race(track, &others) : with;
    if (!without)
        return false;
    TimeChange hinted = change_in(track, with, NULL);
    double rival = others.count ? change_in(track, without, NULL).after : hinted.before;
    bool hints_lose = is_in_doubt && (with->mishap || (!without->mishap && rival < hinted.after));
    VEC_EACH (entrant, &running) {
        TimingReport *report = entrant->report;
        uint32_t favourite = favourites[entrant - running.items];
        if (!hints_lose)
            report->best = favourite;
        else if (report->best != favourite)
            report->timed.items[0].variants.items[favourite].passed_over =
                "the program's kernels together are faster with no cache hint";
    }
    return true;
}

// A kernel may gain at its neighbours' cost, as through the cache.
static void weigh_whole(const Entrants *kept) {
    VEC_EACH (entrant, kept) {
        ProgramRun *run = &entrant->report->program_run;
        if (is_surely_slower(run->gpu)) {
            run->verdict = RUN_DROPPED;
            run->reason = "the GPU's time as a whole grows";
            entrant->report->best = 0;
        }
    }
}

bool judge_with_plan(Track *track, Entrant entrant) {
    Entrants entrants = {&entrant, 1, 1};
    if (!settle_options(track, &entrants, true) || !weigh_hints(track, &entrants))
        return false;
    if (!variant_of(entrant.report, entrant.report->best)->steps.count)
        return true;
    const Race *race = hold_race(track, &entrants);
    if (!race)
        return false;
    entrant.report->program_run = verdict_on(track, race, entrant);
    if (entrant.report->program_run.verdict == RUN_DROPPED)
        entrant.report->best = 0;
    else
        weigh_whole(&entrants);
    return true;
}

static void list_neighbours(const Track *track, const Race *race, const Entrants *kept,
                            Neighbours *neighbours) {
    VEC_EACH (kernel, &track->workload->profile.kernels)
        VEC_EACH (entrant, kept) {
            const char *options = variant_of(entrant->report, entrant->report->best)->ptxas_flag;
            if (options && shares_module(*entrant, *kernel)) {
                VEC_PUSH(track->workload->session->arena, neighbours,
                         (Neighbour){*kernel, options, change_in(track, race, *kernel)});
                break;
            }
        }
}

bool judge_for_run(Workload *workload, const Entrants *entrants, Neighbours *neighbours) {
    Arena *arena = workload->session->arena;
    Track track = {.workload = workload};
    if (!settle_options(&track, entrants, false) || !weigh_hints(&track, entrants))
        return false;
    for (Entrants left = entrants_with_steps(arena, entrants); left.count;) {
        const Race *race = hold_race(&track, &left);
        if (!race)
            return false;
        VEC_EACH (entrant, &left) {
            entrant->report->program_run = verdict_on(&track, race, *entrant);
            if (entrant->report->program_run.verdict != RUN_KEPT)
                entrant->report->best = 0;
        }
        Entrants kept = entrants_with_steps(arena, &left);
        if (kept.count == left.count) {
            weigh_whole(&kept);
            list_neighbours(&track, race, &kept, neighbours);
            break;
        }
        left = kept;
    }
    return true;
}
