#include "tool/timing/rounds.h"

#include <inttypes.h>
#include <math.h>

static const char *difference_text(Arena *arena, const RunResult *result) {
    const Difference *difference = &result->difference;
    const char *size =
        difference->relative < UNLIKE
            ? format_string(arena, ", by up to %.2g of their value", difference->relative)
            : "";
    return format_string(arena, "%" PRIu64 " byte%s%s, from %s", difference->bytes,
                         difference->bytes == 1 ? " differs" : "s differ", size, result->place);
}

// Timed runs only see that memory differs. Under a tolerance that is expected, and says nothing.
static void note_difference(Replayer *replayer, TimedVariant *variant, const RunResult *result,
                            bool is_measured) {
    VariantReport *report = &variant->report;
    double tolerance = replayer->job->tolerance;
    if (!result->differs)
        return;
    if (is_measured && (report->is_identical || result->difference.relative > report->difference)) {
        report->difference = result->difference.relative;
        report->reason = difference_text(replayer->session->arena, result);
    } else if (report->is_identical) {
        report->difference = -1;
        report->reason = "results differ in some runs";
    }
    report->is_identical = false;
    // A variant that varies, unmeasured, where the program's kernel never does, has a race.
    bool is_excused = report->difference >= 0 || !replayer->own->report.is_identical;
    report->matches =
        tolerance >= UNLIKE || (tolerance >= 0 && is_excused && report->difference <= tolerance);
}

static bool run_and_compare(Replayer *replayer, TimedVariant *variant, bool is_thorough,
                            double *microseconds) {
    RunResult result = {0};
    if (!replayer_run(replayer, variant, is_thorough ? RUN_MEASURED : RUN_TIMED, microseconds,
                      &result))
        return false;
    note_difference(replayer, variant, &result, is_thorough);
    return true;
}

bool check_variant(Replayer *replayer, TimedVariant *variant, double *microseconds) {
    return run_and_compare(replayer, variant, true, microseconds) && variant->report.matches;
}

// The next power of ten above ten times the difference, since more runs will find a larger one.
static double likely_tolerance(double difference) {
    return difference > 0 ? fmin(pow(10, ceil(log10(difference)) + 1), UNLIKE) : 1e-5;
}

static bool own_kernel_repeats(Replayer *replayer) {
    const VariantReport *own = &replayer->own->report;
    if (replayer->has_failed || own->matches)
        return !replayer->has_failed;
    Diagnostics *diagnostics = replayer->errors;
    replayer->has_failed = true;
    fail(diagnostics, STATUS_BAD_INPUT, "the program's own kernel differs from itself%s: %s",
         replayer->job->tolerance < 0 ? "" : " by more than the tolerance", own->reason);
    if (own->difference >= UNLIKE)
        diagnose(diagnostics, SEVERITY_NOTE, NULL,
                 "that is no rounding; if the order of its output may vary, --tolerance 2 lets any "
                 "result pass");
    else
        diagnose(diagnostics, SEVERITY_NOTE, NULL,
                 "floating-point atomics do that; say what may pass, as in --tolerance %g",
                 likely_tolerance(own->difference));
    return false;
}

static bool check_own_kernel(Replayer *replayer) {
    enum { FEWEST = 2, MOST = 8 };
    const double enough_seconds = 0.5;
    double start = seconds_now(), microseconds;
    for (int run = 0; run < MOST && (run < FEWEST || seconds_now() < start + enough_seconds); run++)
        run_and_compare(replayer, replayer->own, true, &microseconds);
    return own_kernel_repeats(replayer);
}

// Clocks fall while the GPU waits for ptxas. A long kernel brings them up by itself.
static void warm_up(Replayer *replayer) {
    const double seconds = 0.05;
    double start = seconds_now(), microseconds;
    while (seconds_now() + replayer->facts.microseconds / 1e6 < start + seconds &&
           run_and_compare(replayer, replayer->own, false, &microseconds))
        continue;
}

// Less what the timer adds, as the program's own times do not have that.
static double own_time(Replayer *replayer, bool is_cold) {
    enum { RUNS = 5 };
    Samples times = {0};
    double microseconds;
    replayer->is_cold = is_cold;
    for (int run = 0; run < RUNS && run_and_compare(replayer, replayer->own, false, &microseconds);
         run++)
        VEC_PUSH(replayer->session->arena, &times, microseconds);
    return median_interval(&times).median - replayer->facts.idle_microseconds;
}

// A replay leaves the kernel's input in the cache, where the program may not. Of a warm cache and
// an empty one, that is taken in which the kernel's time is nearer to its time in the program.
static void match_cache(Replayer *replayer) {
    const double too_long_to_matter = 20000, noise = 1.02;
    double in_program = replayer->stop->pick.microseconds;
    if (!replayer->facts.can_empty_cache || in_program < 0 || in_program > too_long_to_matter)
        return;
    warm_up(replayer);
    double warm = own_time(replayer, false), cold = own_time(replayer, true);
    replayer->is_cold = cold > noise * warm && fabs(cold - in_program) < fabs(warm - in_program);
}

bool prepare_own_kernel(Replayer *replayer) {
    if (check_own_kernel(replayer))
        match_cache(replayer);
    return !replayer->has_failed;
}

// False if the program had to be ended; times from two of its runs are not to be compared.
static bool run_rounds(Replayer *replayer, const Variants *all, uint32_t rounds) {
    Arena *arena = replayer->session->arena;
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, all->count);
    double microseconds;
    for (uint32_t i = 0; i < all->count; i++) {
        TimedVariant *variant = all->items[i];
        order[i] = i;
        variant->times.count = 0;
        if (replayer_hold(replayer) && variant->loaded_in != replayer->arrival)
            run_and_compare(replayer, variant, true, &microseconds);
        if (!replayer->is_held)
            return false;
    }
    warm_up(replayer);
    for (uint32_t round = 0; round < rounds && replayer->is_held; round++) {
        shuffle(order, all->count, &replayer->seed);
        for (uint32_t i = 0; i < all->count && replayer->is_held; i++)
            if (run_and_compare(replayer, all->items[order[i]], false, &microseconds))
                VEC_PUSH(arena, &all->items[order[i]]->times, microseconds);
    }
    return replayer->is_held;
}

// Tries to see again, and measure, a difference that only a timed run has shown.
static void measure_rare_difference(Replayer *replayer, TimedVariant *variant) {
    enum { TRIES = 8 };
    double microseconds;
    for (int i = 0; i < TRIES && variant->report.difference < 0 && replayer->is_held; i++)
        run_and_compare(replayer, variant, true, &microseconds);
}

bool time_variants(Replayer *replayer, const Variants *variants, uint32_t rounds) {
    Variants all = {0};
    VEC_PUSH(replayer->session->arena, &all, replayer->own);
    VEC_EACH (variant, variants)
        VEC_PUSH(replayer->session->arena, &all, *variant);
    while (!replayer->has_failed && !run_rounds(replayer, &all, rounds))
        continue; // The variant at fault is no longer ok, so this ends.
    VEC_EACH (variant, &all) {
        measure_rare_difference(replayer, *variant);
        VariantReport *report = &(*variant)->report;
        report->microseconds = median_interval(&(*variant)->times);
        report->speedup = speedup_between(&replayer->own->times, &(*variant)->times);
        report->pace = pace_of(report->speedup, replayer->own->report.microseconds.median);
    }
    return own_kernel_repeats(replayer);
}

// Rounds that take about so many seconds; enough for an interval at least.
static uint32_t rounds_within(double seconds, double round_seconds) {
    enum { MOST_ROUNDS = 201 };
    return (uint32_t)fmax(FEWEST_ROUNDS, fmin(MOST_ROUNDS, seconds / round_seconds));
}

bool measure_variants(Replayer *replayer, const Variants *variants, double seconds) {
    double microseconds;
    VEC_EACH (variant, variants)
        check_variant(replayer, *variant, &microseconds);
    if (!time_variants(replayer, variants, 0))
        return false;
    double start = seconds_now();
    run_and_compare(replayer, replayer->own, false, &microseconds);
    VEC_EACH (variant, variants)
        run_and_compare(replayer, *variant, false, &microseconds);
    return time_variants(replayer, variants, rounds_within(seconds, seconds_now() - start));
}

double seconds_per_run(Replayer *replayer) {
    const double long_seconds = 0.02;
    double start = seconds_now(), seconds = replayer->facts.microseconds / 1e6, microseconds;
    if (seconds < long_seconds && run_and_compare(replayer, replayer->own, false, &microseconds))
        return seconds_now() - start;
    return seconds;
}

bool measure_within(Replayer *replayer, const Variants *variants, double seconds) {
    enum { LEAST_ROUNDS = 2 };
    const double always_spare = 0.5;
    double round_seconds = seconds_per_run(replayer) * (variants->count + 1);
    // The first run of each is not timed.
    double affordable = fmax(seconds, always_spare) / round_seconds - 1;
    return time_variants(replayer, variants,
                         affordable >= FEWEST_ROUNDS ? rounds_within(seconds, round_seconds)
                                                     : (uint32_t)fmax(affordable, LEAST_ROUNDS));
}
