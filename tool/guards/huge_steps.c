#include "tool/guards/huge_steps.h"

#include "rewrite/steps/specialize/long_loops.h"
#include "tool/arithmetic/version.h"

// Several of it together may overflow 32 bits.
static bool adds_huge_literal(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    if ((opcode->op != OP_ADD && opcode->op != OP_SUB) || !is_integer_code(instruction))
        return false;
    int64_t largest = opcode->type.bits == 64 ? INT32_MAX : INT32_MAX / MOST_COPIES;
    OPERANDS_OF (operand, instruction) {
        int64_t amount =
            operand->kind == OPERAND_INTEGER ? as_signed(operand->value, opcode->type.bits) : 0;
        if (amount > largest || amount < -largest)
            return true;
    }
    return false;
}

static bool is_tested_for_exit(Facts *facts, uint32_t loop, uint32_t web) {
    EACH_ID (reader, lists_at(facts_webs(facts)->readers, web))
        if (instruction_at(facts, reader)->opcode->op == OP_SETP &&
            loop_around(facts, reader) == loop && decides_exit(facts, loop, reader))
            return true;
    return false;
}

static bool is_written_in(Facts *facts, uint32_t loop, uint32_t web) {
    EACH_ID (writer, lists_at(facts_webs(facts)->writers, web))
        if (loop_around(facts, writer) == loop)
            return true;
    return false;
}

// A counter comes into the loop from outside, and is written again in it.
static bool is_counter(Facts *facts, uint32_t loop, uint32_t web) {
    EACH_ID (writer, lists_at(facts_webs(facts)->writers, web))
        if (!loop_contains(facts_loops(facts), loop, facts->cfg.block_of[writer]))
            return is_written_in(facts, loop, web);
    return false;
}

// Its counter decides when a loop ends that has no `nounroll` pragma.
static bool steps_unrollable_loop(Facts *facts, uint32_t index) {
    const Instruction *step = instruction_at(facts, index);
    const Webs *webs = facts_webs(facts);
    uint32_t loop = loop_around(facts, index), after = web_written(webs, index, step->operands);
    if (loop == NONE || after == NONE ||
        loop_is_nounroll(facts->function, &facts->cfg, &facts_loops(facts)->list.items[loop]))
        return false;
    OPERANDS_OF (operand, step) {
        uint32_t before = reads_register(operand) ? web_read(webs, index, operand) : NONE;
        if (before != NONE && is_counter(facts, loop, before) &&
            (is_tested_for_exit(facts, loop, before) || is_tested_for_exit(facts, loop, after)))
            return true;
    }
    return false;
}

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
