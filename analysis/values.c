// Copy propagation, address folding and uniformity, in one pass over the code.
// Requires: the CFG. Provides: for each value, where it comes from and what kind it is.
//
// Compilers write PTX that is close to SSA form: a register with one writer holds one value, and
// in reverse postorder that writer comes before its readers. Only such registers are simplified.
#include "analysis/values.h"

#include "ptx/special.h"

enum {
    CHEAP_STEPS = 2, // operations that ptxas would sooner repeat than keep the result of
};

// What a register's readers do with it.
typedef enum {
    USE_OTHER = 1 << 0,
    USE_ADDEND = 1 << 1,
} Use;

typedef struct {
    const Function *function;
    Values values;
    uint8_t *uses;  // by register: Use bits. A use as an address sets none.
    uint8_t *steps; // by register: how far a cheap value is from the thread's index
} Finder;

static bool is_integer_add(const Opcode *opcode) {
    return (opcode->op == OP_ADD || opcode->op == OP_SUB) && type_is_integer(opcode->type) &&
           opcode->traits == PURE;
}

static bool is_register(const Operand *operand) {
    return operand->kind == OPERAND_REGISTER;
}

// "add d, a, 16", which costs nothing if d is only ever an address.
static bool adds_offset(const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    return is_integer_add(instruction->opcode) && instruction->operand_count == 3 &&
           is_register(&operands[0]) && is_register(&operands[1]) &&
           operands[2].kind == OPERAND_INTEGER;
}

// Backwards, so that a chain of offsets that ends in an address counts as an address.
static void survey(Finder *f) {
    uint8_t *writers = f->values.writers;
    for (uint32_t i = f->function->code.count; i-- > 0;) {
        const Instruction *instruction = &f->function->code.items[i];
        Use use = is_integer_add(instruction->opcode) ? USE_ADDEND : USE_OTHER;
        if (adds_offset(instruction) && !f->uses[instruction->operands[0].id])
            use = 0;
        OPERANDS_OF (operand, instruction) {
            if (reads_register(operand) && !(operand->flags & IN_ADDRESS))
                f->uses[operand->id] |= (uint8_t)use;
            if (writes_register(operand)) {
                bool is_only =
                    !writers[operand->id] && write_is_total(f->function, instruction, operand);
                writers[operand->id] = is_only ? 1 : 2;
            }
        }
    }
    EACH_ID (id, f->function->entry_registers)
        writers[id] = 2;
    EACH_ID (id, f->function->result_registers)
        writers[id] = 2;
}

static ValueKind operand_kind(const Finder *f, const Operand *operand) {
    static const ValueKind of_special[] = {[SPECIAL_LAUNCH] = VALUE_PARAMETER,
                                           [SPECIAL_BLOCK] = VALUE_UNIFORM,
                                           [SPECIAL_THREAD] = VALUE_CHEAP,
                                           [SPECIAL_CHANGING] = VALUE_VARYING};
    if (operand->kind == OPERAND_SPECIAL)
        return of_special[special_kind(operand->id)];
    if (!is_register(operand))
        return VALUE_LITERAL;
    const uint8_t *kind = &f->values.kind[low_half(operand->id)];
    return f->values.halves[operand->id] == 2 ? MAX(kind[0], kind[1]) : kind[0];
}

static bool loads_constant(const Finder *f, const Opcode *opcode) {
    return opcode->op == OP_LD && (opcode->space == SPACE_CONST ||
                                   (opcode->space == SPACE_PARAM && f->function->is_kernel));
}

static bool reads_call_result(const Finder *f, const Instruction *instruction) {
    const Operand *address = address_operand(instruction);
    if (instruction->opcode->space != SPACE_PARAM || address->kind != OPERAND_SYMBOL)
        return false;
    const Symbol *symbol = &f->function->module->symbols.items[address->id];
    return symbol->declaration >= f->function->parameter_count;
}

// The uniform datapath has the simple integer operations only.
static bool is_simple_integer(const Opcode *opcode) {
    return opcode->traits == PURE && opcode->latency == LATENCY_ALU &&
           opcode->type.kind != TYPE_FLOAT && opcode->source_type.kind != TYPE_FLOAT;
}

static ValueKind result_kind(const Finder *f, const Instruction *instruction, uint8_t *steps) {
    const Opcode *opcode = instruction->opcode;
    bool is_load = loads_constant(f, opcode) && !reads_call_result(f, instruction);
    bool is_move = opcode->op == OP_MOV || opcode->op == OP_CVTA;
    if (!is_load && !is_move && !is_simple_integer(opcode))
        return VALUE_VARYING;

    ValueKind kind = VALUE_LITERAL;
    OPERANDS_OF (operand, instruction)
        if (operand->flags & IS_READ) {
            ValueKind its_kind = operand_kind(f, operand);
            kind = MAX(kind, its_kind);
            if (its_kind == VALUE_CHEAP && is_register(operand))
                *steps = MAX(*steps, f->steps[operand->id]);
        }
    if (is_load)
        return kind == VALUE_LITERAL   ? VALUE_PARAMETER
               : kind <= VALUE_UNIFORM ? VALUE_UNIFORM
                                       : VALUE_VARYING;
    if (is_move || kind == VALUE_LITERAL)
        return kind;
    if (kind == VALUE_CHEAP && ++*steps > CHEAP_STEPS)
        return VALUE_VARYING;
    return MAX(kind, VALUE_UNIFORM);
}

static void alias(Finder *f, uint32_t value, uint32_t original) {
    f->values.source[value] = f->values.source[original];
    f->values.kind[value] = f->values.kind[original];
}

// Makes one register stand for another. What the other lacks is taken to be zeros.
static bool alias_register(Finder *f, uint32_t id, uint32_t original) {
    alias(f, low_half(id), low_half(original));
    if (f->values.halves[original] == 2)
        alias(f, high_half(id), high_half(original));
    else
        f->values.kind[high_half(id)] = VALUE_LITERAL;
    f->steps[id] = f->steps[original];
    return true;
}

static bool is_stable(const Finder *f, const Operand *operand) {
    return is_register(operand) && f->values.writers[operand->id] == 1;
}

// "mov d, {a, b}" and "mov {a, b}, s" only give new names to a pair's halves.
static bool fold_pair(Finder *f, const Operand *operands) {
    if (!is_stable(f, &operands[0]) || !is_stable(f, &operands[1]) || !is_stable(f, &operands[2]))
        return false;
    uint32_t a = operands[0].id, b = operands[1].id, c = operands[2].id;
    if (operands[1].flags & IS_WRITTEN) {
        alias(f, low_half(a), low_half(c));
        alias(f, low_half(b), f->values.halves[c] == 2 ? high_half(c) : low_half(c));
        return true;
    }
    if (f->values.halves[a] != 2)
        return false;
    alias(f, low_half(a), low_half(b));
    alias(f, high_half(a), low_half(c));
    return true;
}

static bool is_copy(const Opcode *opcode) {
    if (opcode->op == OP_CVT)
        return type_is_integer(opcode->type) && type_is_integer(opcode->source_type) &&
               !(opcode->modifiers & MOD_SAT);
    return opcode->op == OP_MOV || opcode->op == OP_CVTA;
}

// An index times a constant, which one instruction can scale and add to a base.
static bool scales_index(const Finder *f, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    return ((opcode->op == OP_MUL && opcode->modifiers & MOD_WIDE) || opcode->op == OP_SHL) &&
           instruction->operands[2].kind == OPERAND_INTEGER &&
           f->uses[instruction->operands[0].id] == USE_ADDEND;
}

static bool fold(Finder *f, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    if (count < 2 || count > 3 || !is_stable(f, &operands[0]) || !is_register(&operands[1]))
        return false;
    uint32_t result = operands[0].id, operand = operands[1].id;
    if (count == 2)
        return is_copy(instruction->opcode) && is_stable(f, &operands[1]) &&
               alias_register(f, result, operand);
    if (instruction->opcode->op == OP_MOV)
        return fold_pair(f, operands);
    if (adds_offset(instruction) && !f->uses[result])
        return alias_register(f, result, operand);
    return scales_index(f, instruction) && is_stable(f, &operands[1]) &&
           alias_register(f, result, operand);
}

static void classify(Finder *f, const Instruction *instruction) {
    uint8_t steps = 0;
    ValueKind kind = result_kind(f, instruction, &steps);
    OPERANDS_OF (operand, instruction)
        if (writes_register(operand) && f->values.writers[operand->id] == 1) {
            f->values.kind[low_half(operand->id)] = (uint8_t)kind;
            f->values.kind[high_half(operand->id)] = (uint8_t)kind;
            f->steps[operand->id] = steps;
        }
}

Values values_find(Arena *arena, const Facts *facts) {
    const Function *function = facts->function;
    uint32_t registers = function->registers.count;
    Finder f = {.function = function,
                .values = {.source = ARENA_ARRAY(arena, uint32_t, 2 * registers),
                           .kind = ARENA_ARRAY(arena, uint8_t, 2 * registers),
                           .halves = ARENA_ARRAY(arena, uint8_t, registers),
                           .writers = ARENA_ARRAY(arena, uint8_t, registers),
                           .is_folded = ARENA_ARRAY(arena, bool, function->code.count)},
                .uses = ARENA_ARRAY(arena, uint8_t, registers),
                .steps = ARENA_ARRAY(arena, uint8_t, registers)};
    for (uint32_t id = 0; id < registers; id++)
        f.values.halves[id] = register_slots(function, id) == 2 ? 2 : 1;
    for (uint32_t value = 0; value < 2 * registers; value++) {
        f.values.source[value] = value;
        f.values.kind[value] = VALUE_VARYING;
    }
    survey(&f);
    EACH_ID (block, facts->cfg.order)
        for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++) {
            f.values.is_folded[i] = fold(&f, &function->code.items[i]);
            if (!f.values.is_folded[i])
                classify(&f, &function->code.items[i]);
        }
    return f.values;
}
