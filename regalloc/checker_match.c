// The checker's first half: the two functions must have the same instructions and control flow.
#include "regalloc/checker.h"
#include "support/map.h"

#include <stdlib.h>

enum { SWAP_LENGTH = 3 };

typedef struct {
    Arena *arena;
    const Claim *claim;
    Match *match;
    bool *is_labelled; // by instruction
    NumberMap cells;   // (offset, bytes) to storage
} Matcher;

// A register's slot is the number that its name ends in.
static Storage storage_of_register(Arena *arena, const Function *function, uint32_t reg) {
    uint32_t declaration = function->registers.items[reg].declaration;
    if (declaration < header_count(function))
        return (Storage){IN_HEADER, declaration, declaration + 1};
    const char *name = register_name(arena, function, reg), *digits = name + strlen(name);
    while (is_digit(digits[-1]))
        digits--;
    uint32_t slot = (uint32_t)strtoul(digits, NULL, 10), width = register_slots(function, reg);
    return (Storage){width ? IN_SLOTS : IN_PREDICATES, slot, slot + MAX(width, 1)};
}

static uint32_t register_bits(const Function *function, uint32_t reg) {
    const Declaration *declaration = register_declaration(function, reg);
    return (uint32_t)declaration->type.bits * declaration->lanes;
}

static bool is_whole_register(const Function *function, const Instruction *move,
                              const Operand *operand) {
    return operand->kind == OPERAND_REGISTER && !operand->value &&
           !(operand->flags & ~(IS_READ | IS_WRITTEN)) &&
           register_bits(function, operand->id) ==
               (uint32_t)move->opcode->type.bits * move->opcode->lanes;
}

static uint32_t storage_in_memory(Matcher *m, const Instruction *access, const Operand *address) {
    const Function *function = m->claim->allocated;
    if (address->kind != OPERAND_SYMBOL || address->flags & IS_INDEXED || !m->claim->spill_area)
        return NONE;
    const Symbol *area = &function->module->symbols.items[address->id];
    uint32_t bytes = opcode_bytes(access->opcode), offset = (uint32_t)address->value;
    if (!slice_is(area->name, m->claim->spill_area) || area->space != SPACE_LOCAL ||
        access->opcode->space != SPACE_LOCAL || address->value < 0 || !bytes ||
        (uint64_t)address->value + bytes > area->bytes || offset % bytes || area->align < bytes)
        return NONE;
    uint32_t *cell = number_map_slot(m->arena, &m->cells, pair_key(offset, bytes));
    if (*cell == NONE) {
        *cell = m->match->storage.count;
        VEC_PUSH(m->arena, &m->match->storage, (Storage){IN_MEMORY, offset, offset + bytes});
    }
    return *cell;
}

static uint32_t storage_moved(Matcher *m, const Instruction *move, const Operand *operand) {
    if (operand->flags & IN_ADDRESS)
        return storage_in_memory(m, move, operand);
    return is_whole_register(m->claim->allocated, move, operand) ? operand->id : NONE;
}

static bool read_added(Matcher *m, const Instruction *added, Counterpart *counterpart) {
    Op op = added->opcode->op;
    if (instruction_guard(added))
        return false;
    if (op == OP_BRA)
        return true;
    if (added->operand_count != 2 || (op != OP_MOV && op != OP_LD && op != OP_ST &&
                                      !string_is(added->opcode->text, "cvt.u8.u8")))
        return false;
    counterpart->to = storage_moved(m, added, &added->operands[0]);
    counterpart->from = storage_moved(m, added, &added->operands[1]);
    return counterpart->to != NONE &&
           (counterpart->from != NONE || added->operands[1].kind == OPERAND_INTEGER);
}

static bool is_added(const Claim *claim, uint32_t at) {
    return draft_history(claim->draft, instruction_line(claim->allocated, at)).author;
}

// a ^= b; b ^= a; a ^= b, with no way in but at the top.
static bool read_swap(Matcher *m, uint32_t at) {
    const Function *function = m->claim->allocated;
    uint32_t a = operand_at(&function->code.items[at], 1)->id,
             b = operand_at(&function->code.items[at], 2)->id;
    for (uint32_t k = 0; k < SWAP_LENGTH; k++) {
        if (at + k == function->code.count || !is_added(m->claim, at + k) ||
            (k && m->is_labelled[at + k]))
            return false;
        const Instruction *step = &function->code.items[at + k];
        const uint32_t expected[] = {k == 1 ? b : a, a, b};
        if (step->opcode->op != OP_XOR || step->operand_count != COUNT_OF(expected))
            return false;
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            if (!is_whole_register(function, step, &step->operands[i]) ||
                step->operands[i].id != expected[i])
                return false;
        m->match->code[at + k] = (Counterpart){NONE, k ? NONE : a, k ? NONE : b, !k};
    }
    const Storage *storage = m->match->storage.items;
    return storage[a].space == storage[b].space && storage[a].begin != storage[b].begin;
}

static bool same_operand(const Claim *claim, bool is_branch, const Operand *a, const Operand *b) {
    if (a->kind != b->kind || a->flags != b->flags || a->position != b->position ||
        a->value != b->value)
        return false;
    Slice old = function_text(claim->original, a->span),
          new = function_text(claim->allocated, b->span);
    if (a->kind != OPERAND_REGISTER)
        return (a->kind == OPERAND_LABEL && is_branch) || slice_equals(old, new);
    // What follows the name, such as ".x", must be the same too.
    Span old_name = operand_name(claim->original->module->source->text, a),
         new_name = operand_name(claim->allocated->module->source->text, b);
    return register_bits(claim->original, a->id) == register_bits(claim->allocated, b->id) &&
           slice_equals(slice_from(old, old_name.end - old_name.begin),
                        slice_from(new, new_name.end - new_name.begin));
}

static bool same_instruction(const Claim *claim, const Instruction *a, const Instruction *b) {
    if (!string_is(a->opcode->text, b->opcode->text) || a->operand_count != b->operand_count)
        return false;
    for (uint32_t k = 0; k < a->operand_count; k++)
        if (!same_operand(claim, has_traits(a, CONTROL), &a->operands[k], &b->operands[k]))
            return false;
    return true;
}

// The original instruction that runs next from this place; NONE if added jumps go round in circles.
static uint32_t lands_on(const Matcher *m, uint32_t at) {
    const Function *function = m->claim->allocated;
    for (uint32_t steps = 0; steps <= function->code.count; steps++) {
        if (at == function->code.count)
            return m->claim->original->code.count;
        if (m->match->code[at].origin != NONE)
            return m->match->code[at].origin;
        const Instruction *added = &function->code.items[at];
        at = added->opcode->op == OP_BRA ? label_target(function, operand_at(added, 0)) : at + 1;
    }
    return NONE;
}

static bool same_successors(const Matcher *m, uint32_t at, uint32_t origin) {
    const Function *original = m->claim->original, *allocated = m->claim->allocated;
    const Instruction *a = &original->code.items[origin], *b = &allocated->code.items[at];
    if (may_fall_through(a) && lands_on(m, at + 1) != origin + 1)
        return false;
    if (a->opcode->op == OP_BRA)
        return lands_on(m, label_target(allocated, operand_at(b, 0))) ==
               label_target(original, operand_at(a, 0));
    if (a->opcode->op != OP_BRX)
        return true;
    const Label *old = &original->labels.items[operand_at(a, 1)->id],
                *new = &allocated->labels.items[operand_at(b, 1)->id];
    if (old->target_count != new->target_count)
        return false;
    for (uint32_t t = 0; t < old->target_count; t++)
        if (lands_on(m, label_target(allocated, &new->targets[t])) !=
            label_target(original, &old->targets[t]))
            return false;
    return true;
}

Fault match_functions(Arena *arena, const Claim *claim, Match *match) {
    const Function *original = claim->original, *allocated = claim->allocated;
    Matcher m = {.arena = arena, .claim = claim, .match = match};
    *match = (Match){.code = ARENA_ARRAY(arena, Counterpart, allocated->code.count)};
    for (uint32_t reg = 0; reg < allocated->registers.count; reg++)
        VEC_PUSH(arena, &match->storage, storage_of_register(arena, allocated, reg));

    m.is_labelled = ARENA_ARRAY(arena, bool, allocated->code.count + 1);
    VEC_EACH (label, &allocated->labels)
        if (label->kind == LABEL_CODE)
            m.is_labelled[label->instruction] = true;

    uint32_t next = 0;
    for (uint32_t at = 0; at < allocated->code.count; at++) {
        const Instruction *instruction = &allocated->code.items[at];
        match->code[at] = (Counterpart){NONE, NONE, NONE, false};
        if (is_added(claim, at) && instruction->opcode->op == OP_XOR) {
            if (!read_swap(&m, at))
                return (Fault){"an added xor is not a part of a swap", next};
            at += SWAP_LENGTH - 1;
        } else if (is_added(claim, at)) {
            if (!read_added(&m, instruction, &match->code[at]))
                return (Fault){"an added instruction is not a plain move, spill or reload", next};
        } else if (next < original->code.count &&
                   same_instruction(claim, &original->code.items[next], instruction)) {
            match->code[at].origin = next++;
        } else {
            return (Fault){"more than the registers of this instruction has changed", next};
        }
    }
    if (next < original->code.count || lands_on(&m, 0) != 0)
        return (Fault){"an instruction is missing", next};
    for (uint32_t at = 0; at < allocated->code.count; at++)
        if (match->code[at].origin != NONE && !same_successors(&m, at, match->code[at].origin))
            return (Fault){"control goes elsewhere after this instruction", match->code[at].origin};
    return (Fault){0};
}
