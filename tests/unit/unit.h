// Shared by the unit and property tests.
#pragma once

#include "ptx/model.h"
#include "support/diagnostics.h" // before cmocka.h makes a macro of fail()
#include "tests/random/random.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

// A file's tests. Each file ends with a TEST_GROUP, which main() finds by itself.
typedef struct TestGroup {
    int (*run)(void); // returns how many failed
    struct TestGroup *next;
} TestGroup;

void add_test_group(TestGroup *group);

#define TEST_GROUP(function)                                                                       \
    __attribute__((constructor)) static void add_##function(void) {                                \
        static TestGroup group = {function, NULL};                                                 \
        add_test_group(&group);                                                                    \
    }

// Fails the test if the text is not valid PTX.
const PtxFile *parse_or_fail(Arena *arena, const char *text);

// The last function of the first module.
const Function *last_function(const PtxFile *file);

// A number from the environment, such as SEED or REWRITES.
uint32_t test_setting(const char *name, uint32_t usual);
