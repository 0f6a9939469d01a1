// The order in which `tune` tries recipes, on invented landscapes.
#include "tool/timing/search/search.h"
#include "tests/unit/unit.h"

#include <math.h>

enum { FAMILY_SIZE = 6 };

// Families of six, with sizes that double.
static Moves invented_moves(Arena *arena) {
    static const uint32_t counts[SLOT_COUNT] = {
        [SLOT_SPECIALIZE] = 1, [SLOT_LOCAL] = 2,   [SLOT_LOOPS] = 24,
        [SLOT_PLACE] = 2,      [SLOT_LOADS] = 9,   [SLOT_CACHE] = 2,
        [SLOT_PRESSURE] = 11,  [SLOT_COARSEN] = 6, [SLOT_LIMIT] = 23};
    Moves moves = {.roomy = 1};
    for (Slot slot = 0; slot < SLOT_COUNT; slot++) {
        VEC_PUSH(arena, &moves.slots[slot], (Move){slot, .step = "", .family = ""});
        for (uint32_t i = 0; i < counts[slot]; i++)
            VEC_PUSH(arena, &moves.slots[slot],
                     (Move){slot, .step = "", .size = 2U << i % FAMILY_SIZE,
                            .family = format_string(arena, "family %u", i / FAMILY_SIZE),
                            .odds = i < FAMILY_SIZE ? ODDS_FAIR : ODDS_LONG});
    }
    return moves;
}

// A recipe's speed-up; 0 if it is refused.
typedef double Landscape(Recipe recipe, Recipe goal);

// With so many under way at once, and no more than so many in all.
static void explore(RecipeSearch *search, Landscape *landscape, Recipe goal, uint32_t at_once,
                    uint32_t most) {
    Random random = {2};
    search_start(search, 1);
    for (uint32_t next = 1; next < most; next++) {
        while (search->trials.count < next + at_once && search_propose(search, -INFINITY) != NONE)
            continue;
        if (next == search->trials.count)
            break;
        Trial *trial = search_edit(search, next);
        trial->speedup = landscape(trial->recipe, goal) * (1 + random_below(&random, 300) / 1e5);
        trial->outcome = trial->speedup > 0 ? TRIAL_TIMED : TRIAL_REFUSED;
    }
}

static void assert_leader(RecipeSearch *search, Recipe goal) {
    IdVec leaders = search_leaders(search);
    assert_true(leaders.count);
    assert_memory_equal(&search->trials.items[leaders.items[0]].recipe, &goal, sizeof goal);
}

// The loop move pays only under one limit, and is merely the least bad of its family without. Two
// more moves pay only on top of that. All else costs.
static double needle(Recipe recipe, Recipe goal) {
    bool is_right[SLOT_COUNT];
    double speedup = !recipe.choice[SLOT_LOCAL];
    for (Slot slot = 0; slot < SLOT_COUNT; slot++) {
        is_right[slot] = recipe.choice[slot] == goal.choice[slot];
        speedup *= !recipe.choice[slot] ? 1 : is_right[slot] ? 0.97 : 0.9;
    }
    if (is_right[SLOT_LOOPS] && is_right[SLOT_LIMIT])
        speedup *= 1.5 * (is_right[SLOT_PLACE] ? 1.1 : 1) * (is_right[SLOT_PRESSURE] ? 1.1 : 1);
    return speedup;
}

static void a_long_search_finds_moves_that_pay_only_together(void **state) {
    static const Slot slots[] = {SLOT_LOOPS, SLOT_PLACE, SLOT_PRESSURE, SLOT_LIMIT};
    (void)state;
    Random random = {2};
    for (int i = 0; i < 4; i++) {
        Arena arena = {0};
        Moves moves = invented_moves(&arena);
        Recipe goal = {{0}};
        for (size_t j = 0; j < COUNT_OF(slots); j++)
            goal.choice[slots[j]] =
                (uint8_t)(1 + random_below(&random, moves.slots[slots[j]].count - 1));
        RecipeSearch search = {&arena, .moves = &moves};
        explore(&search, needle, goal, 1 + 5 * (uint32_t)i, NONE);
        assert_leader(&search, goal);
        assert_false(search_has_more(&search));
        assert_in_range(search.trials.count, 100, 1500); // of 27 million
        assert_int_equal(search.trials.count, search.known.count);
        arena_free(&arena);
    }
}

// Each size up to the goal's gains a tenth more, and each beyond it loses as much. A hint adds to
// that. Constants pay only in a loop that has the first of its moves, and all else does nothing.
static double hill(Recipe recipe, Recipe goal) {
    int size = recipe.choice[SLOT_COARSEN], best = goal.choice[SLOT_COARSEN];
    return pow(1.1, size > best ? 2 * best - size : size) *
           (recipe.choice[SLOT_CACHE] == 1 ? 1.05 : 1) *
           (recipe.choice[SLOT_SPECIALIZE] && recipe.choice[SLOT_LOOPS] == 1 ? 1.2 : 1);
}

static void a_short_search_climbs_combines_and_prunes(void **state) {
    (void)state;
    for (uint32_t at_once = 1; at_once <= 4; at_once += 3) {
        Arena arena = {0};
        Moves moves = invented_moves(&arena);
        Recipe goal = {
            {[SLOT_SPECIALIZE] = 1, [SLOT_LOOPS] = 1, [SLOT_COARSEN] = 4, [SLOT_CACHE] = 1}};
        RecipeSearch search = {&arena, .moves = &moves};
        explore(&search, hill, goal, at_once, 60);
        assert_leader(&search, goal);
        arena_free(&arena);
    }
}

static void good_odds_come_first_and_advice_before_long_ones(void **state) {
    (void)state;
    Arena arena = {0};
    Moves moves = invented_moves(&arena);
    moves.slots[SLOT_COARSEN].items[2].odds = ODDS_GOOD;
    Recipe advised = {{[SLOT_PRESSURE] = (uint8_t)moves.slots[SLOT_PRESSURE].count}};
    VEC_PUSH(
        &arena, &moves.slots[SLOT_PRESSURE],
        (Move){SLOT_PRESSURE, .step = "remat 9\ndemote 3", .family = "advised", .odds = ODDS_LONG});
    VEC_PUSH(&arena, &moves.advised, advised);
    RecipeSearch search = {&arena, .moves = &moves};
    search_start(&search, 1);
    uint32_t index = search_propose(&search, -INFINITY);
    assert_int_equal(search.trials.items[index].recipe.choice[SLOT_COARSEN], 2);
    assert_int_equal(search_propose(&search, search_priority(&search, index)), NONE);
    do {
        index = search_propose(&search, -INFINITY);
        assert_in_range(search.trials.items[index].recipe.choice[SLOT_LOOPS], 0, FAMILY_SIZE);
    } while (memcmp(&search.trials.items[index].recipe, &advised, sizeof advised) != 0);

    Strings steps = {0};
    add_recipe_steps(&arena, &moves, advised, &steps);
    assert_int_equal(steps.count, 2);
    assert_string_equal(steps.items[0], "remat 9");
    assert_string_equal(steps.items[1], "demote 3");
    arena_free(&arena);
}

static void what_the_check_refuses_is_not_built_on(void **state) {
    (void)state;
    Arena arena = {0};
    Moves moves = invented_moves(&arena);
    Recipe goal = {{[SLOT_COARSEN] = 4}};
    RecipeSearch search = {&arena, .moves = &moves};
    explore(&search, hill, goal, 1, 150);
    for (uint32_t i = 1; i < search.trials.count; i++) {
        Trial *trial = search_edit(&search, i);
        if (trial->slot == SLOT_COARSEN && trial->recipe.choice[SLOT_COARSEN] == 1) {
            trial->outcome = TRIAL_REFUSED;
            trial->check = CHECK_FAILED;
            search_edit(&search, trial->base)->check = CHECK_PASSED;
            break;
        }
    }
    IdVec leaders = search_leaders(&search);
    assert_true(leaders.count);
    EACH_ID (leader, leaders)
        assert_int_equal(search.trials.items[leader].recipe.choice[SLOT_COARSEN], 0);
    arena_free(&arena);
}

static void one_move_that_does_harm_bars_its_like(void **state) {
    (void)state;
    Arena arena = {0};
    Moves moves = invented_moves(&arena);
    RecipeSearch search = {&arena, .moves = &moves};
    explore(&search, hill, (Recipe){{[SLOT_COARSEN] = 4}}, 1, 150);
    uint32_t harmful = NONE;
    for (uint32_t i = 1; i < search.trials.count; i++) {
        Trial *trial = search_edit(&search, i);
        trial->check = CHECK_PASSED;
        harmful = trial->slot == SLOT_COARSEN && trial->recipe.choice[SLOT_COARSEN] ? i : harmful;
    }
    uint32_t leader = search_leaders(&search).items[0];
    assert_int_equal(search.trials.items[leader].recipe.choice[SLOT_COARSEN], 4);
    search_edit(&search, harmful)->is_harmful = true;
    assert_true(search_doubts(&search, leader));
    for (uint32_t next; (next = search_propose(&search, -INFINITY)) != NONE;)
        assert_int_equal(search.trials.items[next].recipe.choice[SLOT_COARSEN], 0);
    arena_free(&arena);
}

static int test_search(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_search_finds_moves_that_pay_only_together),
        cmocka_unit_test(a_short_search_climbs_combines_and_prunes),
        cmocka_unit_test(good_odds_come_first_and_advice_before_long_ones),
        cmocka_unit_test(what_the_check_refuses_is_not_built_on),
        cmocka_unit_test(one_move_that_does_harm_bars_its_like),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

TEST_GROUP(test_search)
