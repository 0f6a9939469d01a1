#include "rewrite/steps/specialize/long_loops.h"

// An instruction that adds a known amount to a register.
typedef struct {
    uint32_t before, after; // the webs that it reads and writes
    int64_t amount;
    bool is_literal;
} Stepping;

static bool find_stepping(const Ranges *ranges, uint32_t index, Stepping *step) {
    const Instruction *instruction = instruction_at(ranges->facts, index);
    Op op = instruction->opcode->op;
    if ((op != OP_ADD && op != OP_SUB && op != OP_MAD) || !is_integer_code(instruction))
        return false;
    Sources sources = sources_of(ranges, index);
    uint32_t position = op == OP_MAD ? 3 : op == OP_ADD && is_known(sources.at[1]) ? 2 : 1;
    sources.at[position] = exactly(sources.at[position].bits, 0);
    Bounds amount = evaluate(instruction->opcode, &sources);
    const Webs *webs = facts_webs(ranges->facts);
    const Operand *counter = operand_at(instruction, position);
    if (!is_known(amount) || !reads_register(counter))
        return false;
    *step =
        (Stepping){web_read(webs, index, counter), web_written(webs, index, instruction->operands),
                   as_signed(amount.low, amount.bits), .is_literal = true};
    OPERANDS_OF (operand, instruction)
        step->is_literal &= operand == counter || !reads_register(operand);
    return step->before != NONE;
}

// What a web holds on the way into the loop. It has no bits unless the loop also writes it.
static Bounds start_of(const Ranges *ranges, uint32_t loop, uint32_t web) {
    Facts *facts = ranges->facts;
    Bounds start = {0};
    bool is_rewritten = false;
    EACH_ID (writer, lists_at(facts_webs(facts)->writers, web)) {
        bool is_inside = loop_contains(facts_loops(facts), loop, facts->cfg.block_of[writer]);
        is_rewritten |= is_inside;
        OPERANDS_OF (result, instruction_at(facts, writer)) {
            if (is_inside || !may_run(ranges, writer) || !writes_register(result) ||
                web_written(facts_webs(facts), writer, result) != web)
                continue;
            Bounds own = range_of(ranges, writer, result);
            start = start.bits ? bounds_either(start, own) : own;
        }
    }
    return is_rewritten ? start : (Bounds){0};
}

static bool may_overflow(const Opcode *setp, Bounds start, int64_t amount, Bounds limit) {
    int64_t largest = (int64_t)low_mask(limit.bits - 1);
    if (amount > largest / MOST_COPIES || amount < -largest / MOST_COPIES)
        return true;
    return setp->type.kind == TYPE_SIGNED && !opcode_has(setp, "eq") && !opcode_has(setp, "ne") &&
           ((__int128)signed_most(limit) - signed_least(start) > largest ||
            (__int128)signed_most(start) - signed_least(limit) > largest);
}

bool decides_exit(Facts *facts, uint32_t loop, uint32_t setp) {
    const Webs *webs = facts_webs(facts);
    uint32_t web = web_written(webs, setp, instruction_at(facts, setp)->operands);
    if (web == NONE)
        return false;
    EACH_ID (reader, lists_at(webs->readers, web))
        EACH_ID (next, lists_at(facts->cfg.successors, facts->cfg.block_of[reader]))
            if (has_traits(instruction_at(facts, reader), CONTROL) &&
                !loop_contains(facts_loops(facts), loop, next))
                return true;
    return false;
}

static bool is_tested_unsafely(const Ranges *ranges, uint32_t loop, Stepping step, uint32_t web) {
    Facts *facts = ranges->facts;
    Bounds start = start_of(ranges, loop, step.before);
    if (!start.bits || web == NONE)
        return false;
    EACH_ID (reader, lists_at(facts_webs(facts)->readers, web)) {
        const Instruction *setp = instruction_at(facts, reader);
        if (setp->opcode->op != OP_SETP || !is_integer_code(setp) || !may_run(ranges, reader) ||
            loop_around(facts, reader) != loop || !decides_exit(facts, loop, reader))
            continue;
        bool is_first = web_read(facts_webs(facts), reader, operand_at(setp, 1)) == web;
        if (may_overflow(setp->opcode, start, step.amount,
                         sources_of(ranges, reader).at[is_first ? 2 : 1]))
            return true;
    }
    return false;
}

static bool has_unsafe_step(const Ranges *ranges, uint32_t loop, bool counts_literals) {
    Block extent = facts_loops(ranges->facts)->list.items[loop].extent;
    Stepping step;
    for (uint32_t i = extent.first; i < extent.end; i++)
        if (loop_around(ranges->facts, i) == loop && may_run(ranges, i) &&
            find_stepping(ranges, i, &step) && (counts_literals || !step.is_literal) &&
            (is_tested_unsafely(ranges, loop, step, step.before) ||
             is_tested_unsafely(ranges, loop, step, step.after)))
            return true;
    return false;
}

bool may_be_miscounted(const Ranges *ranges, uint32_t loop) {
    return has_unsafe_step(ranges, loop, true);
}

bool *find_loops_to_keep_rolled(const Ranges *ranges) {
    Facts *facts = ranges->facts;
    const Loops *loops = facts_loops(facts);
    bool *opens = ARENA_ARRAY(facts->arena, bool, facts->function->code.count);
    for (uint32_t id = 0; id < loops->list.count; id++) {
        const Loop *loop = &loops->list.items[id];
        opens[facts->cfg.blocks[loop->header].first] |=
            has_unsafe_step(ranges, id, false) &&
            !loop_is_nounroll(facts->function, &facts->cfg, loop);
    }
    return opens;
}
