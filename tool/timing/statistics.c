#include "tool/timing/statistics.h"

#include "support/map.h"

#include <math.h>
#include <stdlib.h>

static const double doubt = 0.01;

// The same machine code at another address can differ by this much, round after round.
static const double least_change = 0.01, least_microseconds = 0.25;

static int compare_samples(const void *a, const void *b) {
    return ORDER(*(const double *)a, *(const double *)b);
}

void sort_samples(double *samples, uint32_t count) {
    qsort(samples, count, sizeof *samples, compare_samples);
}

// Each sample falls below the true median like a coin falls heads. This is the most that can be
// dropped from either end before the chance of missing the median passes `doubt`.
static uint32_t droppable(uint32_t count) {
    double log_ways = 0, tail = 0;
    uint32_t below = 0;
    for (; below < count; below++) {
        tail += exp(log_ways - count * M_LN2);
        if (2 * tail > doubt)
            break;
        log_ways += log((double)(count - below) / (below + 1));
    }
    return below ? below - 1 : 0;
}

Interval median_interval(const Samples *samples) {
    uint32_t count = samples->count;
    if (!count)
        return (Interval){0};
    Arena arena = {0};
    double *sorted = arena_copy(&arena, samples->items, count * sizeof *sorted);
    sort_samples(sorted, count);
    uint32_t dropped = droppable(count);
    Interval interval = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[dropped],
                         sorted[count - 1 - dropped]};
    arena_free(&arena);
    return interval;
}

static double ratio(double original, double variant) {
    const double shortest = 1e-3;
    return fmax(original, shortest) / fmax(variant, shortest);
}

Interval speedup_between(const Samples *original, const Samples *variant) {
    Arena arena = {0};
    Samples ratios = {0};
    for (uint32_t i = 0; i < MIN(original->count, variant->count); i++)
        VEC_PUSH(&arena, &ratios, ratio(original->items[i], variant->items[i]));
    Interval paired = median_interval(&ratios);
    arena_free(&arena);
    double speedup = ratio(median_interval(original).median, median_interval(variant).median);
    return (Interval){speedup, fmin(paired.low, speedup), fmax(paired.high, speedup)};
}

Pace pace_of(Interval speedup, double original_microseconds) {
    double margin = 1 + fmax(least_change, least_microseconds / fmax(original_microseconds, 1));
    if (speedup.low > 1 && speedup.median > margin)
        return PACE_FASTER;
    return speedup.high < 1 && speedup.median < 1 / margin ? PACE_SLOWER : PACE_SAME;
}

void shuffle(uint32_t *items, uint32_t count, uint64_t *seed) {
    for (uint32_t i = count; i > 1; i--) {
        *seed += 0x9e3779b97f4a7c15U;
        uint32_t other = (uint32_t)(hash_mix(hash_mix(*seed, 1), 2) % i), last = items[i - 1];
        items[i - 1] = items[other];
        items[other] = last;
    }
}
