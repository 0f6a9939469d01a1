// How a generated kernel is launched, with the parameters (output, input, overlap, n).
//
// Each thread owns 64 words of the output. `overlap` points a few words into the output, at a
// distance that the kernel cannot know. The input is only read.
#pragma once

#include "support/map.h"

enum { WORDS_PER_THREAD = 64, INPUT_WORDS = 8192, LARGEST_BLOCK = 1024 };

typedef struct {
    uint32_t block[3]; // a multiple of four threads, as they exchange values in fours
    uint32_t trips;    // n, at most 21
    uint32_t distance; // in words, at most 3
    uint32_t grid[3];  // at most 64 blocks
} TestLaunch;

typedef struct {
    const TestLaunch *items;
    uint32_t count;
} TestLaunches;

// With partial warps, several dimensions, and each size that a script's `block` may allow.
static inline TestLaunches gpu_launches(void) {
    static const TestLaunch shapes[] = {
        {{4, 5, 3}, 13, 1, {5, 3, 1}},  {{16, 4, 1}, 0, 0, {7, 1, 2}},
        {{36, 1, 1}, 1, 2, {9, 4, 1}},  {{128, 1, 1}, 6, 0, {6, 2, 1}},
        {{32, 2, 4}, 21, 3, {2, 3, 1}}, {{LARGEST_BLOCK, 1, 1}, 3, 1, {3, 1, 1}}};
    return (TestLaunches){shapes, COUNT_OF(shapes)};
}

// The last is as large as the smallest bound, so that it fills the shared memory.
static inline TestLaunches interpreted_launches(void) {
    static const TestLaunch shapes[] = {{{2, 2, 2}, 5, 1, {5, 1, 1}},
                                        {{4, 1, 1}, 0, 0, {1, 5, 1}},
                                        {{2, 2, 1}, 1, 2, {4, 3, 1}},
                                        {{4, 1, 1}, 9, 0, {2, 2, 2}},
                                        {{16, 2, 2}, 2, 3, {3, 1, 1}}};
    return (TestLaunches){shapes, COUNT_OF(shapes)};
}

static inline uint32_t test_threads(const TestLaunch *shape) {
    return shape->block[0] * shape->block[1] * shape->block[2];
}

static inline uint32_t output_words(const TestLaunch *shape) {
    return shape->grid[0] * shape->grid[1] * shape->grid[2] * test_threads(shape) *
           WORDS_PER_THREAD;
}

// What the input and the output hold at first: floats of either sign between 1/2 and 2.
static inline uint32_t first_word(uint32_t index) {
    return 0x3f000000 | ((uint32_t)hash_mix(hash_mix(1, index), 0) & 0x80ffffff);
}
