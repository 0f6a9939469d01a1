#include "parser/parse.h"
#include "tests/unit/unit.h"

const PtxFile *parse_or_fail(Arena *arena, const char *text) {
    Diagnostics diagnostics = {.arena = arena};
    const PtxFile *file = ptx_parse(arena, "test.ptx", slice_of(text), &diagnostics);
    diagnostics_flush(&diagnostics, stderr, false);
    assert_non_null(file);
    return file;
}

const Function *last_function(const PtxFile *file) {
    return VEC_LAST(&file->modules.items[0]->functions);
}

// Knuth's 64-bit linear congruential generator; its high bits are the good ones.
uint32_t random_below(Random *random, uint32_t bound) {
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random->state >> 33) * bound >> 31);
}

static TestGroup *groups;

void add_test_group(TestGroup *group) {
    group->next = groups;
    groups = group;
}

int main(void) {
    int failed = 0;
    for (const TestGroup *group = groups; group; group = group->next)
        failed += group->run();
    return failed != 0 || !groups;
}
