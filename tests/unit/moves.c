// Random moves in short programs that reuse a few registers and memory cells, so that most pairs of
// instructions depend on each other. Each move that is accepted is run, before and after.
#include "rewrite/rewriter.h"
#include "rewrite/steps/table.h"
#include "tests/unit/comparison.h"
#include "tests/unit/unit.h"

enum {
    PROGRAMS = 150,
    MOVES = 40,
    INPUTS = 6,
    LENGTH = 16,
    REGISTERS = 6,
    CELLS = 3,
    FIRST_LINE = 9
};

// The two pointers are equal, or near each other.
static const char prologue[] =
    ".entry k(.param .u64 a, .param .u64 input, .param .u64 b, .param .u32 seed) {\n"
    ".reg .pred p, again; .reg .b32 r<6>, trips; .reg .b64 x, y;\n"
    "ld.param.u64 x, [a]; ld.param.u64 y, [b];\n"
    "ld.param.u32 r0, [seed]; mul.lo.u32 r0, r0, 0x9e3779b9; not.b32 r1, r0; mul.lo.u32 r2, r0, "
    "77;\n"
    "mul.lo.u32 r3, r1, r2; mul.lo.u32 r4, r3, r3; mul.lo.u32 r5, r4, r1;\n"
    "mov.u32 trips, 0;\n"
    "setp.lt.s32 p, r0, 0;\n"
    "\n";

static void print_statement(Buffer *out, Random *random) {
    uint32_t a = random_below(random, REGISTERS), b = random_below(random, REGISTERS);
    const char *guard = random_below(random, 6) ? "" : "@p ",
               *base = random_below(random, 3) ? "x" : "y";
    uint32_t kind = random_below(random, 12), offset = 4 * random_below(random, CELLS);
    if (kind < 4)
        buffer_print(out, "%smad.lo.u32 r%u, r%u, %u, r%u;", guard, a, b,
                     2 * random_below(random, 1 << 30) + 1, random_below(random, REGISTERS));
    else if (kind < 5)
        buffer_print(out, "setp.lt.s32 p, r%u, 0;", a);
    else if (kind < 8)
        buffer_print(out, "%sld.global.u32 r%u, [%s+%u];", guard, a, base, offset);
    else if (kind < 10)
        buffer_print(out, "%sst.global.u32 [%s+%u], r%u;", guard, base, offset, a);
    else if (kind < 11)
        buffer_print(out, "add.u64 %s, %s, 4;", base, base);
    else
        buffer_print(out, "atom.global.add.u32 r%u, [%s+%u], r%u;", a, base, offset, b);
}

// Straight-line code with a forward branch and a counted loop, each at a random place.
static const char *random_program(Arena *arena, Random *random) {
    Buffer out = {.arena = arena};
    uint32_t branch = random_below(random, LENGTH), top = random_below(random, LENGTH);
    uint32_t target = branch + 1 + random_below(random, 4),
             bottom = top + 1 + random_below(random, 5);
    buffer_print(&out, "%s", prologue);
    for (uint32_t i = 0; i < LENGTH + 5; i++) {
        buffer_print(&out, "%s%s", i == target ? "SKIP: " : "", i == top ? "TOP: " : "");
        print_statement(&out, random);
        buffer_print(&out, "\n%s", i == branch ? "@p bra SKIP;\n" : "");
        if (i == bottom)
            buffer_print(
                &out, "add.u32 trips, trips, 1;\nsetp.lt.u32 again, trips, 3;\n@again bra TOP;\n");
    }
    buffer_print(
        &out, "st.global.u32 [x+64], r0; st.global.u32 [x+68], r1; st.global.u32 [x+72], r2;\n}\n");
    return buffer_string(&out);
}

static bool behaves_alike(Arena *arena, const PtxFile *before, const PtxFile *after) {
    for (uint32_t input = 0; input < INPUTS; input++)
        if (compare_versions(arena, before, after,
                             &(TestLaunch){{1, 1, 1}, input + 1, input % 3, {1, 1, 1}}))
            return false;
    return true;
}

typedef struct {
    uint32_t accepted, across_blocks, harmful;
} Tally;

static void try_move(Arena *arena, const PtxFile *file, Random *random, bool force, Tally *tally) {
    uint32_t from = FIRST_LINE + random_below(random, LENGTH + 9),
             last = from + !random_below(random, 4);
    uint32_t to = from + random_below(random, 13) - 6;
    const char *step =
        format_string(arena, "move %u..%u %s %u", from, last,
                      random_below(random, 2) ? "before" : "after", MAX(to, FIRST_LINE));
    Diagnostics diagnostics = {.arena = arena};
    Script script = {0};
    assert_true(script_parse(arena, &all_steps, "step", slice_of(step), &script, &diagnostics));
    Rewrite rewrite =
        rewrite_file(arena, file, &script, &(RewriteOptions){.force = force}, &diagnostics);
    arena_adopt(arena, &rewrite.storage);
    if (!rewrite.succeeded)
        return;
    tally->accepted++;
    for (uint32_t line = MIN(from, to) + 1; line < MAX(from, to); line++)
        tally->across_blocks += slice_contains(
            source_slice(&file->source, source_line_span(&file->source, line)), "bra");
    if (behaves_alike(arena, file, rewrite.draft.file))
        return;
    tally->harmful++;
    if (!force)
        fail_msg("`%s` changed the behaviour of\n%s", step, file->source.text.data);
}

static Tally try_many(uint32_t programs, bool force) {
    Tally tally = {0};
    for (uint64_t seed = 1; seed <= programs; seed++) {
        Arena arena = {0};
        Random random = {seed};
        const PtxFile *file = parse_or_fail(&arena, random_program(&arena, &random));
        for (int i = 0; i < MOVES; i++)
            try_move(&arena, file, &random, force, &tally);
        arena_free(&arena);
    }
    return tally;
}

static void accepted_moves_keep_definitions_and_memory_order(void **state) {
    (void)state;
    Tally tally = try_many(PROGRAMS, false);
    assert_true(tally.accepted > 500 && tally.across_blocks > 20);
}

static void the_interpreter_sees_harm_from_forced_moves(void **state) {
    (void)state;
    assert_true(try_many(PROGRAMS / 10, true).harmful > 50);
}

static int test_moves(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepted_moves_keep_definitions_and_memory_order),
        cmocka_unit_test(the_interpreter_sees_harm_from_forced_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

TEST_GROUP(test_moves)
