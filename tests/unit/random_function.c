#include "tests/unit/random_function.h"

enum { MOST_BLOCKS = 8, LONGEST_BLOCK = 9 };

// In a pattern, a capital letter stands for a random register of a kind, and L for a label.
static const struct {
    char letter;
    uint32_t count;
    const char *stem, *type;
} kinds[] = {{'R', 8, "%r", "b32"},  {'D', 4, "%rd", "b64"},   {'H', 2, "%rs", "b16"},
             {'P', 3, "%p", "pred"}, {'V', 1, "%v", "v4.b32"}, {'Y', 1, "%y", "b8"}};

static const char *const statements[] = {
    "add.u32 R, R, R;",
    "add.u32 R, R, R;",
    "mad.lo.u32 R, R, R, R;",
    "mov.u32 R, 7;",
    "mov.u32 R, R;",
    "mov.u32 R, R;",
    "mov.u64 D, D;",
    "mov.pred P, P;",
    "add.u64 D, D, D;",
    "mul.wide.u32 D, R, R;",
    "mov.b64 {R, R}, D;",
    "cvt.u16.u32 H, R;",
    "mul.wide.u16 R, H, H;",
    "ld.global.u8 Y, [D];",
    "st.global.u8 [D], Y;",
    "ld.global.v4.u32 {R, R, R, R}, [D+16];",
    "ld.global.v2.u64 {D, D}, [D];",
    "st.global.v2.u32 [D], {R, R};",
    "ld.global.v4.u32 V, [D];",
    "mov.u32 V.y, R;",
    "add.u32 R, V.x, R;",
    "setp.lt.u32 P|P, R, R;",
    "selp.u32 R, R, R, P;",
    "{ .reg .b32 %r1; mov.u32 %r1, R; add.u32 R, %r1, R; }",
    "add.u32 %result, %result, R;",
    "add.u32 R, %first, R;",
    "add.u64 %second, %second, D;",
};

static const char *const endings[] = {
    "",
    "",
    "@P bra L;",
    "@P bra L;",
    "@!P bra L;",
    "bra L;",
    "@P ret;",
    "ret;",
    "T: .branchtargets L, L, L; brx.idx R, T;",
    "T: .branchtargets L, L; @P brx.idx R, T;",
};

typedef struct {
    Buffer out;
    Random random;
    uint32_t blocks, block;
} Writer;

static void write_pattern(Writer *w, const char *pattern) {
    for (const char *at = pattern; *at; at++) {
        size_t kind = 0;
        while (kind < COUNT_OF(kinds) && kinds[kind].letter != *at)
            kind++;
        if (kind < COUNT_OF(kinds))
            buffer_print(&w->out, "%s%u", kinds[kind].stem,
                         random_below(&w->random, kinds[kind].count));
        else if (*at == 'L')
            buffer_print(&w->out, "B%u", random_below(&w->random, w->blocks + 1));
        else if (*at == 'T')
            buffer_print(&w->out, "T%u", w->block);
        else
            buffer_print(&w->out, "%c", *at);
    }
    buffer_print(&w->out, random_below(&w->random, 6) ? "\n" : " ");
}

const char *random_function(Arena *arena, uint64_t seed) {
    Writer w = {.out.arena = arena, .random = {seed}};
    w.blocks = 1 + random_below(&w.random, MOST_BLOCKS);
    buffer_print(&w.out, ".func (.reg .b32 %%result) f(.reg .b32 %%first, .reg .b64 %%second) {\n");
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        buffer_print(&w.out, ".reg .%s %s<%u>;\n", kinds[kind].type, kinds[kind].stem,
                     kinds[kind].count);
    for (size_t kind = 0; seed % 2 && kind < COUNT_OF(kinds); kind++)
        for (uint32_t number = 0; number < kinds[kind].count; number++)
            buffer_print(&w.out, "mov.%s %s%u, 1;\n", kinds[kind].type, kinds[kind].stem, number);
    buffer_print(&w.out, seed % 2 ? "mov.b32 %%result, 0;\n" : "\n");
    for (; w.block < w.blocks; w.block++) {
        buffer_print(&w.out, "B%u: ", w.block);
        for (uint32_t left = random_below(&w.random, LONGEST_BLOCK + 1); left; left--) {
            const char *statement = statements[random_below(&w.random, COUNT_OF(statements))];
            bool is_guarded = *statement != '{' && !random_below(&w.random, 5);
            write_pattern(&w, format_string(arena, "%s%s", is_guarded ? "@P " : "", statement));
        }
        write_pattern(&w, endings[random_below(&w.random, COUNT_OF(endings))]);
    }
    buffer_print(&w.out, "B%u: }\n", w.blocks);
    return buffer_string(&w.out);
}

const char *random_simple_kernel(Arena *arena, uint64_t seed) {
    Random random = {seed};
    Buffer out = {.arena = arena};
    uint32_t count = 4 + random_below(&random, 20);
    bool *is_read = ARENA_ARRAY(arena, bool, count);
    buffer_print(&out, ".entry k() {\n.reg .u32 %%r<%u>;\n.reg .pred %%p;\n", count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t kind = i ? random_below(&random, 6) : 0, a = random_below(&random, MAX(i, 1)),
                 b = random_below(&random, MAX(i, 1));
        if (kind == 5)
            buffer_print(&out, "setp.ge.u32 %%p, %%r%u, 9;\n@%%p bra END;\n", a);
        if (kind < 2)
            buffer_print(&out, "mov.u32 %%r%u, %%tid.x;\n", i);
        else if (kind == 2)
            buffer_print(&out, "mov.u32 %%r%u, %%r%u;\n", i, a);
        else
            buffer_print(&out, "add.u32 %%r%u, %%r%u, %%r%u;\n", i, a, b);
        is_read[a] |= kind >= 2;
        is_read[b] |= kind > 2;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!is_read[i])
            buffer_print(&out, "st.global.u32 [4], %%r%u;\n", i);
    buffer_print(&out, "END: exit;\n}\n");
    return buffer_string(&out);
}
