#include "driver/explain_peak.h"

#include <stdlib.h>

static void add_wide_reads(Facts *facts, uint32_t index, uint16_t flags, SparseSet *webs) {
    OPERANDS_OF (operand, instruction_at(facts, index)) {
        if (!reads_register(operand) || (operand->flags & flags) != flags ||
            register_slots(facts->function, operand->id) != 2)
            continue;
        uint32_t web = web_read(facts_webs(facts), index, operand);
        if (web != NONE)
            set_add(webs, web);
    }
}

// The 64-bit webs that are used as addresses, and those that such an address is a sum of.
static SparseSet find_address_webs(Facts *facts) {
    const Webs *webs = facts_webs(facts);
    SparseSet found = set_new(facts->arena, webs->count);
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        if (instruction_at(facts, i)->opcode->space != SPACE_TEX &&
            instruction_at(facts, i)->opcode->latency != LATENCY_TEXTURE)
            add_wide_reads(facts, i, IN_ADDRESS, &found);
    EACH_ID (web, found)
        EACH_ID (writer, lists_at(webs->writers, web)) {
            Op op = instruction_at(facts, writer)->opcode->op;
            if (op == OP_ADD || op == OP_SUB || op == OP_MAD || op == OP_MOV || op == OP_CVTA ||
                op == OP_SELP)
                add_wide_reads(facts, writer, 0, &found);
        }
    return found;
}

static bool any_in_loop(Facts *facts, IdList instructions, uint32_t loop) {
    EACH_ID (instruction, instructions)
        if (loop_contains(facts_loops(facts), loop, facts->cfg.block_of[instruction]))
            return true;
    return false;
}

// The last write above the peak; else the first, which reaches it round a loop.
static uint32_t nearest_writer(IdList writers, uint32_t peak) {
    uint32_t nearest = writers.count ? writers.items[0] : NONE;
    EACH_ID (writer, writers)
        nearest = writer < peak ? writer : nearest;
    return nearest;
}

// A result that only the caller reads has no next use to take its web from.
static uint32_t web_of_value(Facts *facts, const LiveValue *live) {
    const Accesses *accesses = &facts->accesses;
    for (uint32_t i = 0; live->web == NONE && i < accesses->at_return.count; i++)
        if (accesses->at_return.items[i] == live->reg)
            return facts_webs(facts)->of_return[i];
    return live->web;
}

static PeakValue describe_value(Locator *locator, Facts *facts, const LiveValue *live,
                                const SparseSet *addresses, uint32_t loop) {
    const Function *function = facts->function;
    const Webs *webs = facts_webs(facts);
    PeakValue value = {.name = register_name(locator->arena, function, live->reg),
                       .registers = register_slots(function, live->reg),
                       .defined = NOWHERE,
                       .next_use = locate_instruction(locator, 0, live->next_use)};
    uint32_t web = web_of_value(facts, live);
    if (web == NONE)
        return value;
    IdList writers = lists_at(webs->writers, web);
    uint32_t writer = nearest_writer(writers, facts->pressure.peak_at);
    if (writer != NONE) {
        value.defined = locate_instruction(locator, 0, writer);
        value.opcode =
            slice_copy(locator->arena, slice_of(instruction_at(facts, writer)->opcode->text));
    }
    value.is_address = set_has(addresses, web);
    value.idle_in_loop = loop != NONE && !any_in_loop(facts, writers, loop) &&
                         !any_in_loop(facts, lists_at(webs->readers, web), loop);
    return value;
}

static int compare_values(const void *first, const void *second) {
    const PeakValue *a = first, *b = second;
    return a->defined.line != b->defined.line ? ORDER(a->defined.line, b->defined.line)
                                              : strverscmp(a->name, b->name);
}

void explain_peak(Locator *locator, Facts *facts, Explanation *explanation) {
    uint32_t peak = facts->pressure.peak_at;
    explanation->peak = locate_instruction(locator, 0, peak);
    explanation->loop = NOWHERE;
    if (peak == NONE)
        return;
    const Loops *loops = facts_loops(facts);
    uint32_t loop = loops->innermost[facts->cfg.block_of[peak]];
    if (loop != NONE)
        explanation->loop =
            locate_instruction(locator, 0, facts->cfg.blocks[loops->list.items[loop].header].first);

    SparseSet addresses = find_address_webs(facts);
    LiveValues values = values_live_before(facts, peak);
    VEC_EACH (live, &values)
        if (live->reg < facts->function->registers.count &&
            register_slots(facts->function, live->reg))
            VEC_PUSH(locator->arena, &explanation->values,
                     describe_value(locator, facts, live, &addresses, loop));
    VEC_SORT(&explanation->values, compare_values);
}
