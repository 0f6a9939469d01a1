// The interpreter is what other tests trust, so its answers and its complaints are pinned here.
#include "tests/interpreter/interpreter.h"

#include "tests/unit/unit.h"

static bool keep_store(void *context, uint64_t address, void *data, uint32_t bytes, bool is_store) {
    if (is_store)
        memcpy(context, data, bytes);
    return is_store && !address;
}

// Runs four threads. The result is the last one's `r`.
static const char *run_body(Arena *arena, const char *body, uint64_t *result) {
    const char *text =
        format_string(arena,
                      ".func (.param .b32 out) twice(.reg .b32 in) { add.u32 in, in, in; "
                      "st.param.b32 [out], in; }\n"
                      ".entry k(.param .u32 seven) { .reg .b32 r, t; .reg .b64 w; .reg .pred p;\n"
                      ".shared .align 4 .b8 s[16]; .local .align 4 .b8 l[8]; mov.u32 t, %%tid.x;\n"
                      "%s st.global.u32 [0], r; }",
                      body);
    return interpret(arena, &(KernelCall){.kernel = last_function(parse_or_fail(arena, text)),
                                          .block = {4, 1, 1},
                                          .arguments = (uint64_t[]){7},
                                          .most_steps = 100,
                                          .access = keep_store,
                                          .context = result});
}

static void it_gives_known_answers(void **state) {
    (void)state;
    static const struct {
        const char *body;
        uint32_t answer;
    } cases[] = {
        {"ld.param.u32 r, [seven]; mad.lo.s32 r, r, -2, t;", (uint32_t)-11},
        {"mul.wide.s32 w, t, -1; mov.b64 {_, r}, w;", UINT32_MAX},
        {"mul.hi.u32 r, t, 0x80000000;", 1},
        {"add.cc.u32 r, t, -1; addc.u32 r, 10, 0;", 11},
        {"shr.s32 r, 0x80000000, 40;", UINT32_MAX},
        {"bfi.b32 r, t, 0xf00, 4, 8;", 0x30},
        {"setp.lt.s32 p, -1, t; selp.b32 r, 5, 6, p;", 5},
        {"setp.lt.u32 p, -1, t; selp.b32 r, 5, 6, p;", 6},
        {"mul.f32 r, 0f3F800001, 0f3F800001; sub.f32 r, r, 0f3F800002;", 0},
        {"fma.rn.f32 r, 0f3F800001, 0f3F800001, 0fBF800002;", 0x28800000},
        {"st.local.u32 [l], 0x8000; cvta.local.u64 w, l; ld.s8 r, [w+1];", (uint32_t)-128},
        {"{ .param .b32 back; call (back), twice, (t); ld.param.b32 r, [back]; }", 6},
        {"shfl.sync.bfly.b32 r, t, 2, 31, -1;", 1},
        {"setp.ne.u32 p, t, 1; vote.sync.ballot.b32 r, p, -1;", 13},
        {"setp.eq.u32 p, t, 1; @p exit; vote.sync.ballot.b32 r, !p, -1;", 13},
        {"setp.ne.u32 p, t, 1; bar.red.and.pred p, 0, p; selp.b32 r, 5, 6, p;", 6},
        {"mov.u32 r, s; mad.lo.u32 r, t, 4, r; st.shared.u32 [r], t; bar.sync 0;"
         "ld.shared.u32 r, [s+8];",
         2},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t result = 0;
        const char *fault = run_body(&arena, cases[i].body, &result);
        if (fault || result != cases[i].answer)
            fail_msg("`%s` gives %#x; %s", cases[i].body, (unsigned)result, fault ? fault : "");
    }
    arena_free(&arena);
}

static void it_finds_faults(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"st.shared.u32 [s+16], t;", "out of bounds"},
        {"st.local.u32 [l+-4], t;", "out of bounds"},
        {"mov.u64 w, l; st.shared.u32 [w], t;", "out of bounds"},
        {"st.global.u32 [8], t;", "out of bounds"},
        {"st.local.u32 [l+2], t;", "misaligned"},
        {"ld.shared.u32 r, [s];", "never written"},
        {"st.local.u16 [l], t; ld.local.u32 r, [l];", "never written"},
        {"st.shared.u32 [s], t;", "race"},
        {"setp.eq.u32 p, t, 0; @p st.shared.u32 [s], t; ld.shared.u32 r, [s];", "race"},
        {"setp.eq.u32 p, t, 3; @p st.shared.u32 [s], t; bar.sync 0; ld.shared.u32 r, [s];"
         "@p st.shared.u32 [s], t;",
         "race"},
        {"setp.eq.u32 p, t, 0; @p bar.sync 0; bar.sync 0;", "wait elsewhere"},
        {"setp.eq.u32 p, t, 0; @!p shfl.sync.bfly.b32 r, t, 0, 31, -1; bar.sync 0;",
         "wait elsewhere"},
        {"again: bra again;", "does not end"},
        {"trap;", "not known"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *fault = run_body(&arena, cases[i][0], &(uint64_t){0});
        if (!fault || !strstr(fault, cases[i][1]))
            fail_msg("`%s` gives: %s", cases[i][0], fault ? fault : "no fault");
    }
    arena_free(&arena);
}

static int test_interpreter(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_known_answers),
        cmocka_unit_test(it_finds_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

TEST_GROUP(test_interpreter)
