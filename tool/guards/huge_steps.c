#include "tool/guards/huge_steps.h"

#include "rewrite/steps/specialize/long_loops.h"
#include "tool/arithmetic/version.h"

// In the user's text. `specialize` sees to the steps that it makes constant.
static uint32_t find_huge_step(Arena *scratch, const Draft *draft, const Function *function) {
    Facts *facts = NULL;
    for (uint32_t i = 0; i < function->code.count; i++) {
        if (!adds_huge_literal(&function->code.items[i]))
            continue;
        facts = facts ? facts : facts_new(scratch, function);
        uint32_t offset = draft_original_offset(draft, &function->code.items[i]);
        if (offset != NONE && steps_unrollable_loop(facts, i))
            return offset;
    }
    return NONE;
}

StepCheck check_huge_steps(const PtxFile *original, const Draft *draft) {
    Arena scratch = {0};
    uint32_t offset = NONE;
    for (uint32_t module = 0; module < original->modules.count && offset == NONE; module++) {
        ModuleVersion *before = version_new(
                          &scratch, (Lineage){.draft = draft_of_original(original)}, module),
                      *after = version_new(&scratch, (Lineage){.draft = *draft}, module);
        const bool *is_changed = changed_functions(before, after);
        for (uint32_t i = 0; i < after->module->functions.count && offset == NONE; i++)
            if (is_changed[i])
                offset = find_huge_step(&scratch, draft, after->module->functions.items[i]);
    }
    arena_free(&scratch);
    if (offset == NONE)
        return (StepCheck){0};
    return (StepCheck){"ptxas miscounts a loop with so large a step if it unrolls it, which any "
                       "change may cause; put `nounroll` first",
                       {offset, offset + 1}};
}
