#include "parser/parse.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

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

uint32_t test_setting(const char *name, uint32_t usual) {
    int64_t number;
    const char *text = getenv(name);
    return text && slice_to_number(slice_of(text), 0, INT32_MAX, &number) ? (uint32_t)number
                                                                          : usual;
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
