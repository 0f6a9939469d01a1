// What `specialize` writes, against C's own arithmetic and against the original.
#include "rewrite/rewriter.h"
#include "rewrite/steps/specialize/evaluate.h"
#include "rewrite/steps/specialize/proposals.h"
#include "rewrite/steps/table.h"
#include "tests/interpreter/interpreter.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

enum { THREADS = 256 };

static bool access_numbers(void *context, uint64_t address, void *data, uint32_t bytes,
                           bool is_store) {
    char *place = (char *)context + (uint32_t)address;
    memcpy(is_store ? place : data, is_store ? data : place, bytes);
    return true;
}

// Each thread reads %x from its number, and puts %y in its place.
static const char *kernel_around(Arena *arena, uint32_t bits, const char *code) {
    return format_string(
        arena,
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".entry k(.param .u64 data, .param .u%u given) {\n"
        ".reg .b64 %%at; .reg .b32 %%t, %%c; .reg .b%u %%x, %%y, %%d; .reg .pred %%p, %%q;\n"
        "mov.u32 %%t, %%tid.x; ld.param.u64 %%at, [data];\n"
        "mad.wide.u32 %%at, %%t, 8, %%at; ld.global.u%u %%x, [%%at];\n"
        "ld.param.u%u %%d, [given];\n%s\nst.global.u%u [%%at], %%y; ret; }\n",
        bits, bits, bits, bits, code, bits);
}

static const Function *specialised(Arena *arena, const PtxFile *file, uint64_t given) {
    Diagnostics diagnostics = {.arena = arena};
    Script script = {0};
    assert_true(script_parse(arena, &all_steps, "steps",
                             slice_of(format_string(arena, "specialize 2=%" PRIu64, given)),
                             &script, &diagnostics));
    Rewrite rewrite = rewrite_file(arena, file, &script, &(RewriteOptions){0}, &diagnostics);
    arena_adopt(arena, &rewrite.storage);
    diagnostics_flush(&diagnostics, stderr, false);
    assert_true(rewrite.succeeded);
    return last_function(rewrite.draft.file);
}

static void run_on(const Function *kernel, uint64_t given, uint64_t *numbers) {
    Arena scratch = {0};
    const char *fault =
        interpret(&scratch, &(KernelCall){.kernel = kernel,
                                          .block = {THREADS, 1, 1},
                                          .arguments = (uint64_t[]){UINT64_C(1) << 32, given},
                                          .most_steps = 10000,
                                          .access = access_numbers,
                                          .context = numbers});
    if (fault)
        fail_msg("%s", fault);
    arena_free(&scratch);
}

// Of any size, and often near a power of two or its negative.
static uint64_t edgy(Random *random, uint32_t bits) {
    uint64_t bits_drawn = hash_mix(random->state, 1), any = bits_drawn >> random_below(random, 64),
             near = (UINT64_C(1) << random_below(random, bits)) + random_below(random, 5) - 2,
             number = random_below(random, 3) ? any : near;
    return (random_below(random, 4) ? number : -number) & low_mask(bits);
}

static uint32_t divisions_in(const Function *kernel) {
    uint32_t count = 0;
    VEC_EACH (instruction, &kernel->code)
        count += instruction->opcode->op == OP_DIV || instruction->opcode->op == OP_REM;
    return count;
}

// A multiplier errs first at the last multiples of the divisor, and just below them.
static void check_division(Random *random, Type type, bool is_remainder, uint64_t divisor,
                           uint32_t shift) {
    Arena arena = {0};
    uint32_t bits = type.bits;
    bool is_signed = type.kind == TYPE_SIGNED;
    const char *suffix = format_string(&arena, "%c%u", is_signed ? 's' : 'u', bits);
    const char *code = format_string(&arena, "shr.%s %%x, %%x, %u; %s.%s %%y, %%x, %%d;", suffix,
                                     shift, is_remainder ? "rem" : "div", suffix);
    const Function *kernel =
        specialised(&arena, parse_or_fail(&arena, kernel_around(&arena, bits, code)), divisor);
    __int128 by = is_signed ? (__int128)as_signed(divisor, bits) : divisor,
             most = low_mask(bits - shift - is_signed), dividends[THREADS];
    assert_int_equal(divisions_in(kernel), 1 + (by == -1 && !shift));
    uint64_t numbers[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        __int128 x = i < 16 ? most : edgy(random, bits) & most;
        x = i % 8 < 6 ? x / by * by - i % 8 / 2 + 1 : x + i % 8 / 7;
        x = is_signed && i & 8 ? -x : x;
        dividends[i] = MIN(MAX(x, is_signed ? -most - 1 : 0), most);
        numbers[i] = (uint64_t)dividends[i] << shift & low_mask(bits);
    }
    run_on(kernel, divisor, numbers);
    for (uint32_t i = 0; i < THREADS; i++)
        if (numbers[i] !=
            ((uint64_t)(is_remainder ? dividends[i] % by : dividends[i] / by) & low_mask(bits)))
            fail_msg("%s gives %" PRIu64 " for %" PRId64 " and %" PRIu64, code, numbers[i],
                     (int64_t)dividends[i], divisor);
    arena_free(&arena);
}

static void division_by_a_constant_is_exact(void **state) {
    (void)state;
    Random random = {1};
    for (uint32_t round = 0; round < 50 * test_setting("REWRITES", 12); round++) {
        Type type = {random_below(&random, 2) ? TYPE_SIGNED : TYPE_UNSIGNED,
                     (uint8_t)(16 << round % 3)};
        uint64_t divisor = round < 150 ? round / 3 : edgy(&random, type.bits);
        if (divisor)
            check_division(&random, type, random_below(&random, 2), divisor,
                           random_below(&random, 2) * random_below(&random, type.bits - 1U));
    }
}

static const char *random_source(Arena *arena, Random *random, uint32_t bits) {
    static const char *const registers[] = {"%x", "%y", "%d", "%d"};
    return random_below(random, 4)
               ? RANDOM_ITEM(random, registers)
               : format_string(arena, "%" PRId64, as_signed(edgy(random, bits), bits));
}

static void add_statement(Buffer *code, Random *random, uint32_t bits, uint32_t number) {
    static const char *const
        sums[] = {"add", "sub", "mul.lo", "mul.hi", "min", "max", "div", "rem"},
        *const logic[] = {"and", "or", "xor"}, *const results[] = {"%x", "%y", "%d"},
        *const orders[] = {"lt", "le", "gt", "ge", "eq", "ne"}, *const guards[] = {"",     "",
                                                                                   "",     "",
                                                                                   "@%p ", "@!%q "};
    Arena *arena = code->arena;
    const char *type = format_string(arena, "%c%u", random_below(random, 2) ? 's' : 'u', bits),
               *d = RANDOM_ITEM(random, results), *a = random_source(arena, random, bits),
               *b = random_source(arena, random, bits), *order = RANDOM_ITEM(random, orders);
    buffer_print(code, "%s", RANDOM_ITEM(random, guards));
    switch (random_below(random, 12)) {
    case 0:
        return buffer_print(code, "%s.b%u %s, %s, %s;\n", RANDOM_ITEM(random, logic), bits, d, a,
                            b);
    case 1:
        return buffer_print(code, "shr.%s %s, %s, %u;\n", type, d, a,
                            random_below(random, bits + 2));
    case 2:
        return buffer_print(code, "shl.b%u %s, %s, %u;\n", bits, d, a,
                            random_below(random, bits + 2));
    case 3:
        return buffer_print(code, "selp.%s %s, %s, %s, %%p;\n", type, d, a, b);
    case 4:
        return buffer_print(code, "%s.s%u %s, %s;\n", random_below(random, 2) ? "abs" : "neg", bits,
                            d, a);
    case 5:
        return buffer_print(code, "cvt.%s.%c%u %s, %%x;\n", type, "su"[random_below(random, 2)],
                            bits >> (1 + random_below(random, 1 + (bits > 16))), d);
    case 6:
        return buffer_print(code, "setp.%s.%s %%q, %s, %s;\n", order, type, a, b);
    case 7:
        return buffer_print(
            code, "setp.%s.%s %%p, %s, %s; %s.pred %%p, %%p, %%q; @%s%%p bra L%u;\n", order, type,
            a, b, RANDOM_ITEM(random, logic), random_below(random, 2) ? "!" : "",
            number + 1 + random_below(random, 4));
    case 8:
        return buffer_print(code, "setp.%s.%s %%p, %s, %s; @%%p bra L%u;\n", order, type, a, b,
                            number + 1 + random_below(random, 4));
    case 9:
        return buffer_print(code,
                            "add.u32 %%c, %%c, 1; setp.lt.and.u32 %%p, %%c, 5, %%q; add.u32 %%c, "
                            "%%c, 1; @%%p bra L%u;\n",
                            random_below(random, number + 1));
    default:
        return buffer_print(code, "%s.%s %s, %s, %s;\n", RANDOM_ITEM(random, sums), type, d, a, b);
    }
}

static void ranges_decide_only_what_always_holds(void **state) {
    (void)state;
    enum { STATEMENTS = 10 };
    Random random = {2};
    for (uint32_t round = 0; round < 50 * test_setting("REWRITES", 12); round++) {
        Arena arena = {0};
        uint32_t bits = 16U << round % 3;
        Buffer code = {.arena = &arena};
        buffer_print(&code,
                     "shr.%c%u %%x, %%x, %u; mov.b%u %%y, %%d; mov.u32 %%c, 0;\n"
                     "setp.lt.u32 %%p, %%t, 99; setp.ne.b%u %%q, %%d, 0;\n",
                     "su"[random_below(&random, 2)], bits, random_below(&random, bits), bits, bits);
        for (uint32_t i = 0; i < STATEMENTS + 4; i++) {
            buffer_print(&code, "L%u:\n", i);
            if (i < STATEMENTS)
                add_statement(&code, &random, bits, i);
        }
        buffer_print(&code,
                     "mad.lo.u%u %%y, %%y, 3, %%x; xor.b%u %%y, %%y, %%d; @%%q not.b%u %%y, %%y;",
                     bits, bits, bits);
        const PtxFile *file =
            parse_or_fail(&arena, kernel_around(&arena, bits, buffer_string(&code)));
        uint64_t given = edgy(&random, bits), before[THREADS], after[THREADS];
        const Function *kernel = specialised(&arena, file, given);
        for (uint32_t i = 0; i < THREADS; i++)
            before[i] = after[i] = edgy(&random, bits);
        run_on(last_function(file), given, before);
        run_on(kernel, given, after);
        if (memcmp(before, after, sizeof before) != 0)
            fail_msg("the results differ:\n%s", kernel->module->source->text.data);
        arena_free(&arena);
    }
}

// Each parameter is 8 bytes, and holds its own number.
static const char *proposal_for(Arena *arena, const char *code) {
    const uint64_t arguments[] = {1, 2, 3};
    bool stay[sizeof arguments];
    memset(stay, true, sizeof stay);
    const char *text = format_string(
        arena,
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".entry k(.param .u64 a, .param .u64 b, .param .align 4 .b8 c[8]) {\n"
        ".reg .b64 %%a, %%b, %%i; .reg .b32 %%c, %%t, %%u; .reg .f32 %%f; .reg .pred %%p;\n"
        "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; ld.param.b32 %%c, [c];\n"
        "ld.global.u32 %%t, [%%a];\n%s\nst.global.u32 [%%a], %%t;\nOUT: ret; }\n",
        code);
    Proposer proposer = {
        .arena = arena,
        .kernel = last_function(parse_or_fail(arena, text)),
        .launch = {.grid = {9, 1, 1},
                   .block = {32, 1, 1},
                   .steady = {{(const char *)arguments, sizeof arguments}, stay, true, true}}};
    propose_specialize(&proposer);
    return proposer.moves.count ? proposer.moves.items[0].step : "";
}

static void only_sizes_that_matter_are_proposed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"add.u32 %u, %c, 4; div.u32 %t, %t, %u;", "specialize 3+0=3"},
        {"cvt.u64.u32 %i, %t; mul.lo.u64 %i, %i, %b; add.u64 %a, %a, %i;", "specialize 2=2"},
        {"L: mul.lo.u32 %t, %t, %t; sub.u32 %c, %c, 1; setp.ne.u32 %p, %c, 0; @%p bra L;",
         "specialize 3+0=3"},
        {"mov.u32 %u, %ctaid.x; setp.ge.u32 %p, %u, 9; @%p bra OUT;", "specialize grid 9,1,1"},
        // A seed, a float, and a pointer that is compared.
        {"mad.lo.u32 %u, %c, 747796405, 1; xor.b32 %t, %t, %u; add.u32 %t, %t, %c; rem.u32 %t, %t, "
         "%t;",
         ""},
        {"setp.gt.f32 %p, %c, 0f00000000; @%p bra OUT; mul.f32 %t, %t, %c;", ""},
        {"setp.eq.u64 %p, %b, 0; @%p bra OUT; add.u64 %i, %b, 4; ld.u32 %t, [%i];", ""}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(proposal_for(&arena, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

static int test_specialize(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(division_by_a_constant_is_exact),
        cmocka_unit_test(ranges_decide_only_what_always_holds),
        cmocka_unit_test(only_sizes_that_matter_are_proposed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

TEST_GROUP(test_specialize)
