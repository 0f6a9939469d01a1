#include "tool/timing/tuning/race.h"

#include "rewrite/steps/table.h"

static const double SURELY_FASTER = 1.01, SURELY_SLOWER = 1.01;

bool is_surely_slower(TimeChange whole) {
    return whole.after > SURELY_SLOWER * whole.before;
}

Entrants entrants_with_steps(Arena *arena, const Entrants *entrants) {
    Entrants chosen = {0};
    VEC_EACH (entrant, entrants)
        if (variant_of(entrant->report, entrant->report->best)->steps.count)
            VEC_PUSH(arena, &chosen, *entrant);
    return chosen;
}

bool run_swapped(Workload *workload, SwapPlan plan, Race *race) {
    Arena *arena = workload->session->arena;
    Swapping swapping;
    Profile profile;
    if (!swapping_open(&swapping, workload->session, plan) ||
        !workload_time(workload, &swapping, &profile))
        return false;
    race->summary = swapping_finish(&swapping);
    VEC_PUSH(arena, &race->swapped, profile);
    if (workload->program.is_overdue || workload->program.exit_code != workload->exit_code)
        race->mishap = format_string(arena, "with the steps, the program %s",
                                     program_ending(&workload->program));
    return true;
}

// Of one kernel, or of all for NULL. Negative if the run has no time for that one.
static double time_in(const Workload *workload, const ProfiledKernel *only, const Profile *run) {
    if (only)
        return time_at_pace_of(only, run);
    double total = 0;
    VEC_EACH (kernel, &workload->profile.kernels) {
        double time = time_at_pace_of(*kernel, run);
        total += time < 0 ? (*kernel)->microseconds : time;
    }
    return total;
}

static double least_time(const Workload *workload, const ProfiledKernel *only, const Profile *runs,
                         uint32_t count) {
    double least = 0;
    for (uint32_t i = 0; i < count; i++) {
        double time = time_in(workload, only, &runs[i]);
        least = time > 0 && (least == 0 || time < least) ? time : least;
    }
    return least;
}

TimeChange change_in(const Track *track, const Race *race, const ProfiledKernel *only) {
    return (TimeChange){
        least_time(track->workload, only, track->plain.items, track->plain.count),
        least_time(track->workload, only, race->swapped.items, race->swapped.count)};
}

static bool is_close(const Track *track, const Race *race, const Entrants *entrants) {
    const double clear = 1.05;
    VEC_EACH (entrant, entrants) {
        TimeChange change = change_in(track, race, entrant->kernel);
        if (change.before < clear * change.after && change.after < clear * change.before)
            return true;
    }
    return is_surely_slower(change_in(track, race, NULL));
}

bool run_plain(Track *track) {
    Profile profile;
    bool has_run = workload_time(track->workload, NULL, &profile);
    VEC_PUSH(track->workload->session->arena, &track->plain, profile);
    return has_run;
}

// A short program is run without the steps once more, as its first run found the GPU idle, and up
// to three times each way if the race is close.
static bool take_turns(Track *track, SwapPlan plan, const Entrants *entrants, Race *race) {
    enum { MOST_TURNS = 3, SECONDS_FOR_MORE = 10 };
    Workload *workload = track->workload;
    if (!track->plain.count)
        VEC_PUSH(workload->session->arena, &track->plain, workload->profile);
    tell_user(workload->session, "timing the program with the steps and without");
    bool has_run = run_swapped(workload, plan, race);
    double end = seconds_now() + SECONDS_FOR_MORE;
    while (has_run && !race->mishap && race->summary.replaced.count &&
           seconds_now() + workload->seconds < end) {
        uint32_t turns = is_close(track, race, entrants) ? MOST_TURNS : 1;
        if (track->plain.count < MIN(race->swapped.count + 1, MOST_TURNS))
            has_run = run_plain(track);
        else if (race->swapped.count < turns)
            has_run = run_swapped(workload, plan, race);
        else
            break;
    }
    return has_run;
}

const Race *hold_race(Track *track, const Entrants *entrants) {
    Session *session = track->workload->session;
    Arena *arena = session->arena;
    Buffer text = {.arena = arena};
    VEC_EACH (entrant, entrants) {
        const TimingReport *report = entrant->report;
        buffer_print(&text, "%s",
                     tuned_section(arena, report, &variant_of(report, report->best)->steps));
    }
    VEC_EACH (earlier, &track->races)
        if (string_is((*earlier)->script, buffer_string(&text)))
            return *earlier;
    Race *race = ARENA_NEW(arena, Race);
    race->script = buffer_string(&text);
    VEC_PUSH(arena, &track->races, race);
    Script *script = ARENA_NEW(arena, Script);
    script_parse(arena, &all_steps, "tune", slice_of(race->script), script, session->diagnostics);
    SwapPlan plan = {.script = script};
    return (!track->make_plan || track->make_plan(track->context, script, &plan)) &&
                   take_turns(track, plan, entrants, race)
               ? race
               : NULL;
}

const char *why_not_replaced(const SwapSummary *summary, const char *name) {
    VEC_EACH (kernel, &summary->replaced)
        if (string_is(kernel->name, name) && !is_bystander(kernel))
            return NULL;
    const SwapMisses *lists[] = {&summary->refused, &summary->unmatched};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (miss, lists[i])
            if (miss->why)
                return miss->why;
    return "its module was not seen as it was loaded";
}

// One lucky run is not enough where there were more.
static bool wins_again(const Track *track, const Race *race, const ProfiledKernel *kernel,
                       double to_beat) {
    uint32_t timed = 0, wins = 0;
    VEC_EACH (run, &race->swapped) {
        double time = time_in(track->workload, kernel, run);
        timed += time > 0;
        wins += time > 0 && time < to_beat;
    }
    return wins >= MIN(timed, 2);
}

ProgramRun verdict_on(const Track *track, const Race *race, Entrant entrant) {
    ProgramRun run = {RUN_DROPPED, variant_of(entrant.report, entrant.report->best)->steps,
                      .reason = why_not_replaced(&race->summary, entrant.report->kernel)};
    TimeChange change = change_in(track, race, entrant.kernel);
    if (run.reason || (!race->mishap && change.after == 0)) {
        run.verdict = RUN_IMPOSSIBLE;
        run.reason = run.reason ? run.reason : "none of its launches was timed in that run";
    } else if (race->mishap) {
        run.reason = race->mishap;
    } else {
        run.kernel = change;
        run.gpu = change_in(track, race, NULL);
        run.verdict = change.before > SURELY_FASTER * change.after &&
                              wins_again(track, race, entrant.kernel, change.before)
                          ? RUN_KEPT
                          : RUN_DROPPED;
        run.reason = run.verdict == RUN_KEPT ? NULL : "it is not faster over all its launches";
    }
    return run;
}
