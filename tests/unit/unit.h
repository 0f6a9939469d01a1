// Shared by the unit and property tests.
#pragma once

#include "ptx/model.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

// Each file runs its tests, and returns how many failed.
int test_liveness(void);
int test_moves(void);
int test_occupancy(void);
int test_support(void);

// Fails the test if the text is not valid PTX.
const PtxFile *parse_or_fail(Arena *arena, const char *text);

// The last function of the first module.
const Function *last_function(const PtxFile *file);

// A seeded generator, so that a failure can be run again.
typedef struct {
    uint64_t state;
} Random;

uint32_t random_below(Random *random, uint32_t bound);
