#include "tool/timing/search/screening.h"

#include <math.h>

// A first run also pays for loading, which only a kernel this long can hide.
static const double LONG_MICROSECONDS = 5000;

// A kernel this short is timed in turns with each variant, as the clocks drift.
static const double SHORT_MICROSECONDS = 500;

// Of the latest few. Noise adds time, so of two in the middle it is the lower.
static double typical_time(const Samples *times, uint32_t latest) {
    enum { MOST = 16 };
    double sorted[MOST];
    uint32_t count = MIN(MIN(times->count, latest), MOST);
    memcpy(sorted, times->items + times->count - count, count * sizeof *sorted);
    sort_samples(sorted, count);
    return sorted[(count - 1) / 2];
}

static double speedup_over_own(const Screener *screener, double microseconds) {
    enum { LATEST_OF_SHORT = 9, LATEST = 3 };
    bool is_short = screener->replayer->facts.microseconds <= SHORT_MICROSECONDS;
    double own = typical_time(&screener->own, is_short ? LATEST_OF_SHORT : LATEST);
    double timer = fmin(screener->replayer->facts.idle_microseconds, 0.7 * fmin(own, microseconds));
    return fmax(own - timer, 1e-3) / fmax(microseconds - timer, 1e-3);
}

static bool time_own(Screener *screener) {
    enum { RUNS_BETWEEN = 10 };
    Replayer *replayer = screener->replayer;
    double microseconds = replayer->facts.microseconds;
    if (screener->own.count && microseconds > SHORT_MICROSECONDS &&
        seconds_now() < screener->own_timed_at + RUNS_BETWEEN * microseconds / 1e6)
        return true;
    if (!replayer_run(replayer, replayer->own, RUN_TIMED, &microseconds, &(RunResult){0}))
        return false;
    VEC_PUSH(replayer->session->arena, &screener->own, microseconds);
    screener->own_timed_at = seconds_now();
    return true;
}

static bool deserves_more(const Screener *screener, const Samples *times, double par,
                          double seconds_spent) {
    enum { FOR_LEADER = 15, FOR_OTHERS = 5, LEADERS_SHARE = 3 };
    const double near = 0.98, behind = 0.95;
    double fastest = INFINITY, total = 0;
    VEC_EACH (time, times) {
        fastest = fmin(fastest, *time);
        total += *time;
    }
    double at_best = speedup_over_own(screener, fastest),
           next = fmax(seconds_spent, total / 1e6) + fastest / 1e6;
    if (at_best > near * screener->lead)
        return times->count < FOR_LEADER &&
               next < screener->allowance * (at_best > screener->lead ? LEADERS_SHARE : 1);
    return times->count < (at_best > behind * par ? FOR_OTHERS : 2) && next < screener->allowance;
}

// Until a run has shown that it writes only what it should, all memory is looked at and restored.
static Screening screen(Screener *screener, TimedVariant *variant, double par) {
    enum { HOPELESS_SLOWDOWN = 3 };
    Replayer *replayer = screener->replayer;
    Screening screening = {0};
    Samples *times = &variant->times;
    double start = seconds_now(), microseconds;
    times->count = 0;
    do {
        RunResult result = {0};
        bool is_first = !screening.runs++;
        if (!time_own(screener) ||
            !replayer_run(replayer, variant,
                          is_first || screening.differs ? RUN_WATCHED : RUN_TIMED, &microseconds,
                          &result))
            return (Screening){.runs = screening.runs};
        screening.differs |= result.differs && replayer->job->tolerance < 0;
        bool is_hopeless = microseconds > LONG_MICROSECONDS &&
                           speedup_over_own(screener, microseconds) * HOPELESS_SLOWDOWN < 1;
        if (!is_first || is_hopeless || replayer->facts.microseconds > LONG_MICROSECONDS)
            VEC_PUSH(replayer->session->arena, times, microseconds);
    } while (!times->count || deserves_more(screener, times, par, seconds_now() - start));
    screening.speedup = speedup_over_own(screener, typical_time(times, times->count));
    return screening;
}

Screening screen_variant(Screener *screener, TimedVariant *variant, double par) {
    double start = seconds_now();
    Screening screening = screen(screener, variant, par);
    replayer_unload(screener->replayer, variant);
    screener->seconds += seconds_now() - start;
    return screening;
}
