// The statistics and the comparison of results, which need no GPU.
#include "tests/unit/unit.h"
#include "tool/timing/inject/host_room.h"
#include "tool/timing/inject/replay/difference.h"
#include "tool/timing/statistics.h"

#include <math.h>

static double uniform(Random *random) {
    return random_below(random, 1 << 24) / (double)(1 << 24);
}

// Its median is `median`, and one run in twenty is three times as long.
static Samples noisy_times(Arena *arena, Random *random, uint32_t count, double median,
                           double noise) {
    Samples samples = {0};
    for (uint32_t i = 0; i < count; i++) {
        double rank = uniform(random);
        VEC_PUSH(arena, &samples, median * (rank > 0.95 ? 3 : 1 + noise * (2 * rank - 1)));
    }
    return samples;
}

static void intervals_match_the_sign_test_table(void **state) {
    (void)state;
    // At 99%, the sign test's critical values for these counts are 0, 1, 4 and 36.
    static const uint32_t cases[][2] = {{9, 0}, {12, 1}, {21, 4}, {100, 36}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Samples samples = {0};
        for (uint32_t value = cases[i][0]; value--;)
            VEC_PUSH(&arena, &samples, value);
        Interval interval = median_interval(&samples);
        assert_true(interval.median == (cases[i][0] - 1) / 2.0);
        assert_true(interval.low == cases[i][1]);
        assert_true(interval.high == cases[i][0] - 1 - cases[i][1]);
        arena_free(&arena);
    }
}

static uint32_t times_called(Pace pace, double true_speedup, double noise, double microseconds) {
    Random random = {1};
    uint32_t count = 0;
    for (int trial = 0; trial < 500; trial++) {
        Arena arena = {0};
        Samples original = noisy_times(&arena, &random, 41, microseconds, noise);
        Samples variant = noisy_times(&arena, &random, 41, microseconds / true_speedup, noise);
        count += pace_of(speedup_between(&original, &variant), microseconds) == pace;
        arena_free(&arena);
    }
    return count;
}

static void noise_is_called_no_difference(void **state) {
    (void)state;
    assert_in_range(times_called(PACE_SAME, 1, 0.2, 100), 490, 500);
    assert_int_equal(times_called(PACE_SAME, 1.005, 0.001, 100), 500);
    assert_int_equal(times_called(PACE_SAME, 1.03, 0.001, 4), 500);
    assert_in_range(times_called(PACE_FASTER, 1.03, 0.01, 100), 495, 500);
    assert_in_range(times_called(PACE_SLOWER, 0.7, 0.2, 100), 495, 500);
}

static void shuffling_favours_no_place(void **state) {
    (void)state;
    uint32_t counts[3][3] = {{0}};
    uint64_t seed = 0;
    for (int round = 0; round < 9000; round++) {
        uint32_t items[] = {0, 1, 2};
        shuffle(items, 3, &seed);
        for (int place = 0; place < 3; place++)
            counts[place][items[place]]++;
    }
    for (int i = 0; i < 9; i++)
        assert_in_range(counts[i / 3][i % 3], 2800, 3200);
}

static void differences_are_measured_in_the_type_that_fits(void **state) {
    (void)state;
    enum { COUNT = 64, ANY = FLOATS_F16 | FLOATS_F32 | FLOATS_F64 };
    Random random = {3};
    float floats[2][COUNT];
    double doubles[2][COUNT];
    int integers[2][COUNT];
    for (int i = 0; i < COUNT; i++) {
        floats[0][i] = (float)(1 + uniform(&random));
        floats[1][i] = floats[0][i] * 1.000001F;
        doubles[0][i] = sqrt(1 + uniform(&random));
        doubles[1][i] = doubles[0][i] * (1 + 1e-14);
        integers[0][i] = integers[1][i] = 1000000 + i;
    }
    assert_int_equal(difference_between(floats[0], floats[0], sizeof *floats, ANY).bytes, 0);
    double found = difference_between(floats[0], floats[1], sizeof *floats, ANY).relative;
    assert_true(found > 5e-7 && found < 2e-6);
    found = difference_between(doubles[0], doubles[1], sizeof *doubles, ANY).relative;
    assert_true(found > 5e-15 && found < 2e-14);

    floats[1][2] *= 2; // Read as doubles, this would be lost in the low half of one.
    assert_true(difference_between(floats[0], floats[1], sizeof *floats, ANY).relative > 0.49);
    floats[1][2] = NAN;
    assert_true(difference_between(floats[0], floats[1], sizeof *floats, ANY).relative == UNLIKE);
    integers[1][5]++;
    Difference difference =
        difference_between(integers[0], integers[1], sizeof *integers, FLOATS_F32);
    assert_true(difference.bytes == 1 && difference.relative == UNLIKE);
    int small[2][2] = {{1000, -1}, {1001, -1}}, negative[2][2] = {{-1, 3}, {-5000, 3}};
    assert_true(difference_between(small[0], small[1], sizeof *small, ANY).relative == UNLIKE);
    assert_true(
        difference_between(negative[0], negative[1], sizeof *negative, FLOATS_F32).relative ==
        UNLIKE);
    assert_true(difference_between(doubles[0], doubles[1], sizeof *doubles, 0).relative == UNLIKE);
}

// Each folder stands for a machine of 64 GB with 36 available.
static void the_host_keeps_a_sixteenth_of_each_limit(void **state) {
    const uint64_t gb = (uint64_t)1 << 30;
    (void)state;
    assert_int_equal(host_room("tests/cases/replay/hosts/bare"), (36 - 4) * gb);
    // The limit of 16 is its group's parent's; 9 are used, 2 of them by files that can be dropped.
    assert_int_equal(host_room("tests/cases/replay/hosts/cgroup2"), (16 - 1 - 7) * gb);
    // A container sees its own group at the top: 32, with 10 used.
    assert_int_equal(host_room("tests/cases/replay/hosts/cgroup1"), (32 - 2 - 10) * gb);
    assert_int_equal(host_room("tests/cases/replay/hosts/missing"), 0);
}

static int test_timing(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_match_the_sign_test_table),
        cmocka_unit_test(noise_is_called_no_difference),
        cmocka_unit_test(shuffling_favours_no_place),
        cmocka_unit_test(differences_are_measured_in_the_type_that_fits),
        cmocka_unit_test(the_host_keeps_a_sixteenth_of_each_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

TEST_GROUP(test_timing)
