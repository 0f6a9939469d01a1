// Random scripts of every step on random kernels, which run before and after on the interpreter.
// SEED and REWRITES, for each step, make a longer run. STEP is the first word of those to try.
#include "rewrite/steps/table.h"
#include "support/map.h"
#include "tests/random/shrink.h"
#include "tests/unit/comparison.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

typedef struct {
    Arena arena;
    Generator generator;
    Leniency leniency;
    uint32_t kernels_made;
} Fuzzer;

static void fuzzer_init(Fuzzer *fuzzer, Leniency leniency) {
    *fuzzer = (Fuzzer){.leniency = leniency};
    fuzzer->generator = generator_new(&fuzzer->arena, test_setting("SEED", 1), (Target){90, 0});
}

// The next PTX kernel, with a script that has this step, or with no script if it does not apply.
static Experiment next_experiment(Arena *arena, Fuzzer *fuzzer, const StepSpec *spec) {
    // Each is alone in its module, so more of them than usual can call through pointers.
    uint32_t turn = fuzzer->kernels_made++,
             number = turn % 8 ? 2 * turn : turn * DIALECT_PERIOD * SPECIMENS_PER_MODULE;
    Specimen specimen = specimen_generate(arena, &fuzzer->generator, number);
    Diagnostics diagnostics = {.arena = arena};
    specimens_compile(arena, &fuzzer->generator, &(Specimens){&specimen, 1, 1}, &diagnostics);
    diagnostics_flush(&diagnostics, stderr, false);
    assert_non_null(specimen.file);
    Random random = {hash_mix(fuzzer->generator.seed, specimen.number)};
    return (Experiment){specimen, draw_steps(arena, &specimen, interpreted_launches(), spec,
                                             fuzzer->leniency, &random)};
}

// NULL if it does none.
static const char *harm_of(Arena *arena, const Experiment *experiment, Leniency leniency) {
    TestLaunches shapes = interpreted_launches();
    Application application = apply_steps(arena, experiment, leniency);
    const char *harm = application.fault;
    // One kernel in 16 gets the largest block.
    size_t count = shapes.count - (experiment->specimen.derivation.lines.count % 16 != 0);
    for (size_t i = 0; !harm && application.edits_code && i < count; i++)
        harm = compare_versions(arena, experiment->specimen.file, application.draft.file,
                                &shapes.items[i]);
    return harm;
}

static uint32_t find_harm(void *context, const Experiment *experiments, uint32_t count) {
    Fuzzer *fuzzer = context;
    for (uint32_t i = 0; i < count; i++)
        if (harm_of(&fuzzer->arena, &experiments[i], fuzzer->leniency))
            return i;
    return NONE;
}

static void fail_with_small_case(Fuzzer *fuzzer, Experiment failing) {
    Arena *arena = &fuzzer->arena;
    Experiment small = shrink(arena, &fuzzer->generator, failing, find_harm, fuzzer);
    fputs(describe_experiment(arena, &small, fuzzer->leniency), stderr);
    fail_msg("%s", harm_of(arena, &small, fuzzer->leniency));
}

static void try_step(Fuzzer *fuzzer, const StepSpec *spec, uint32_t wanted) {
    enum { MOST_KERNELS_FOR_EACH = 40 };
    for (uint32_t applied = 0, tried = 0; applied < wanted; tried++) {
        if (tried == wanted * MOST_KERNELS_FOR_EACH)
            fail_msg("`%s` was applied to only %u of %u kernels", spec->form, applied, tried);
        Arena arena = {0};
        Experiment experiment = next_experiment(&arena, fuzzer, spec);
        if (experiment.steps.count && harm_of(&arena, &experiment, fuzzer->leniency))
            fail_with_small_case(fuzzer, experiment);
        applied += has_step(&experiment.steps, spec);
        arena_free(&arena);
    }
}

// No grammar makes a kernel with setmaxnreg. roles.c has its own.
static bool needs_warpgroups(const StepSpec *spec) {
    return string_is(spec->form, "roles N...");
}

// The interpreter fuses nothing, so objections on that ground are lifted.
static void every_step_keeps_what_a_kernel_does(void **state) {
    (void)state;
    Fuzzer fuzzer;
    fuzzer_init(&fuzzer, ALLOW_ANY_FUSION);
    const char *only = getenv("STEP");
    for (uint32_t i = 0; i < all_steps.count; i++)
        if (all_steps.items[i]->apply && !all_steps.items[i]->sets_option &&
            !needs_warpgroups(all_steps.items[i]) &&
            (!only || slice_starts_with(slice_of(all_steps.items[i]->form), only)))
            try_step(&fuzzer, all_steps.items[i], test_setting("REWRITES", 12));
    arena_free(&fuzzer.arena);
}

static uint32_t count_lines(const char *text) {
    uint32_t lines = 0;
    for (; (text = strchr(text, '\n')); text++)
        lines++;
    return lines;
}

static void forced_steps_do_harm_that_is_found_and_shrunk(void **state) {
    (void)state;
    enum { WANTED = 6, MOST_KERNELS = 600 };
    Fuzzer fuzzer;
    fuzzer_init(&fuzzer, FORCE_STEPS);
    Arena *arena = &fuzzer.arena;
    uint32_t lines_before = 0, lines_after = 0;
    for (uint32_t found = 0; found < WANTED;) {
        assert_true(fuzzer.kernels_made < MOST_KERNELS);
        Experiment experiment = next_experiment(arena, &fuzzer, NULL);
        if (!harm_of(arena, &experiment, FORCE_STEPS))
            continue;
        Experiment small = shrink(arena, &fuzzer.generator, experiment, find_harm, &fuzzer);
        assert_non_null(harm_of(arena, &small, FORCE_STEPS));
        assert_null(harm_of(arena, &small, ALLOW_ANY_FUSION));
        lines_before += count_lines(describe_experiment(arena, &experiment, FORCE_STEPS));
        lines_after += count_lines(describe_experiment(arena, &small, FORCE_STEPS));
        found++;
    }
    assert_true(lines_after < lines_before * 3 / 4);
    arena_free(arena);
}

static int test_random_rewrites(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_keeps_what_a_kernel_does),
        cmocka_unit_test(forced_steps_do_harm_that_is_found_and_shrunk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

TEST_GROUP(test_random_rewrites)
