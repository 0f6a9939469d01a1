#include "tool/timing/tuning/script_bench.h"

#include "tool/timing/tuning/race.h"

// As often each way, or the fastest runs would not compare.
static bool take_equal_turns(Track *track, SwapPlan plan, Race *race) {
    enum { MOST_TURNS = 3, SECONDS = 10 };
    Workload *workload = track->workload;
    double end = seconds_now() + SECONDS;
    VEC_PUSH(workload->session->arena, &track->plain, workload->profile);
    bool has_run = run_swapped(workload, plan, race);
    while (has_run && !race->mishap && race->swapped.count < MOST_TURNS &&
           seconds_now() + 2 * workload->seconds < end)
        has_run = run_plain(track) && run_swapped(workload, plan, race);
    return has_run;
}

static void fail_for_misses(Diagnostics *diagnostics, const SwapSummary *summary) {
    const SwapMisses *lists[] = {&summary->refused, &summary->unmatched};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (miss, lists[i])
            fail(diagnostics, STATUS_BAD_INPUT, "%s %s%s%s", miss->what,
                 i ? "never matched" : "was refused", miss->why ? ": " : "",
                 miss->why ? miss->why : "");
}

bool bench_script(Session *session, const Strings *program, const Script *script,
                  ScriptTiming *timing) {
    Workload workload;
    Track track = {.workload = &workload};
    Race race = {0};
    bool is_timed =
        workload_open(&workload, session, "bench", program) && workload_survey(&workload) &&
        (workload.profile.microseconds > 0 ||
         fail(session->diagnostics, STATUS_BAD_INPUT, "the program %s, and no launch was timed",
              program_ending(&workload.program))) &&
        take_equal_turns(&track, (SwapPlan){.script = script}, &race) &&
        (!race.mishap || fail(session->diagnostics, STATUS_BAD_INPUT, "%s", race.mishap));
    if (is_timed) {
        *timing = (ScriptTiming){change_in(&track, &race, NULL), .turns = race.swapped.count};
        ProfiledKernels kernels = kernels_by_time(session->arena, &workload.profile);
        VEC_EACH (each, &kernels)
            VEC_PUSH(session->arena, &timing->kernels,
                     (ScriptedKernel){(*each)->identity.name, (*each)->demangled,
                                      (*each)->launches.count, change_in(&track, &race, *each),
                                      !why_not_replaced(&race.summary, (*each)->identity.name)});
        fail_for_misses(session->diagnostics, &race.summary);
    }
    workload_close(&workload);
    return is_timed;
}
