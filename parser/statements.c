// Builders for instructions, their operands, labels and line information.
#include "parser/builder.h"

// An operand that is a name keeps this kind until its statement is whole.
enum { OPERAND_UNBOUND = OPERAND_FLOAT + 1 };

uint32_t small_integer(Parser *p, Span literal) {
    uint64_t value = constant_integer(text_at(p, literal)).integer;
    return (uint32_t)MIN(value, UINT32_MAX);
}

Constant cast_constant(Parser *p, Span type, Constant value) {
    value.kind = slice_is(text_at(p, type), ".u64") ? CONSTANT_UNSIGNED : CONSTANT_SIGNED;
    return value;
}

Constant fold(Parser *p, Span where, int op, Constant left, Constant right) {
    Constant result;
    if (!constant_binary(op, left, right, &result))
        parse_error(p, where, "division by zero");
    return result;
}

static uint32_t push(Parser *p, int kind, Span span, uint64_t value) {
    VEC_PUSH(&p->scratch, &p->operands,
             (Operand){.kind = (uint8_t)kind,
                       .span = span,
                       .value = (int64_t)value,
                       .id = NONE,
                       .position = p->position});
    return p->operands.count - 1;
}

uint32_t push_name(Parser *p, Span span) {
    return push(p, OPERAND_UNBOUND, span, 0);
}

uint32_t push_offset_name(Parser *p, Span span, Constant offset) {
    return push(p, OPERAND_UNBOUND, span, offset.integer);
}

uint32_t push_constant(Parser *p, Span span, Constant constant) {
    return push(p, constant.kind == CONSTANT_FLOAT ? OPERAND_FLOAT : OPERAND_INTEGER, span,
                constant.integer);
}

uint32_t push_sink(Parser *p, Span span) {
    return push(p, OPERAND_NONE, span, 0);
}

// array[index]: the index has been pushed already, and belongs second.
void push_element(Parser *p, Span array, uint32_t index) {
    uint32_t name = push_name(p, array);
    Operand first = p->operands.items[name];
    p->operands.items[name] = p->operands.items[index];
    p->operands.items[index] = first;
    mark_operands(p, index, IN_ADDRESS | IS_INDEXED);
}

// "L<3>" in a list of targets is L0, L1 and L2. Each keeps its number as its id until it is bound.
void push_name_range(Parser *p, Span stem, uint32_t count) {
    if (p->operands.count + (uint64_t)count > p->file->code.length) {
        parse_error(p, stem, "this range names more labels than the file holds");
        return;
    }
    check_range_name(p, stem);
    if (p->operands.count + (uint64_t)count > JUMP_TARGET_LIMIT)
        stop_at_limit(p, stem, "this list", JUMP_TARGET_LIMIT, "jump targets");
    for (uint32_t number = 0; number < count && !p->has_given_up; number++) {
        uint32_t pushed = push_name(p, stem);
        p->operands.items[pushed].id = number;
    }
}

uint32_t mark_operands(Parser *p, uint32_t first, uint16_t flags) {
    for (uint32_t i = first; i < p->operands.count; i++)
        p->operands.items[i].flags |= flags;
    return first;
}

void end_operand(Parser *p, Span operand) {
    if (p->position == GUARD_POSITION - 1)
        stop_at_limit(p, operand, "this instruction", GUARD_POSITION - 1,
                      "operands outside brackets");
    else
        p->position++;
}

// Moves the pushed operands into the model.
static Operand *take_operands(Parser *p, uint32_t *count) {
    *count = p->operands.count;
    p->operands.count = p->position = 0;
    return arena_copy(p->arena, p->operands.items, *count * sizeof(Operand));
}

static void bind_operand(Parser *p, Operand *operand, bool must_be_label) {
    if (operand->kind != OPERAND_UNBOUND)
        return;
    Slice name = text_at(p, operand_name(p->file->code, operand));
    if (operand->id != NONE)
        name = slice_of(format_string(&p->scratch, "%.*s%u", SLICE_ARG(name), operand->id));
    resolve_name(p, operand, name, must_be_label);
}

static void warn_unknown(Parser *p, const Opcode *opcode, Span span) {
    Slice mnemonic = {opcode->text, strcspn(opcode->text, ".")};
    uint32_t *seen = name_map_slot(&p->scratch, &p->unknown_mnemonics, mnemonic);
    if (*seen == NONE && p->unknown_mnemonics.count <= ERROR_LIMIT)
        diagnose_at(p->diagnostics, SEVERITY_WARNING, &p->file->source, span,
                    "unknown instruction '%s': taken to read all its operands, and nothing will "
                    "be moved across it",
                    opcode->text);
    *seen = 0;
}

static const Opcode *opcode_at(Parser *p, Span span) {
    uint32_t *index = name_map_slot(&p->scratch, &p->opcode_index, text_at(p, span));
    if (*index != NONE)
        return p->opcodes.items[*index];

    Buffer text = {.arena = p->arena};
    for (Scanner scanner = {p->file->code, span.begin}; scanner.offset < span.end;)
        buffer_add(&text, text_at(p, scanner_next(&scanner).span));
    Opcode *opcode = ARENA_NEW(p->arena, Opcode);
    *opcode = opcode_decode(buffer_string(&text));
    if (opcode->op == OP_UNKNOWN)
        warn_unknown(p, opcode, span);
    *index = p->opcodes.count;
    VEC_PUSH(&p->scratch, &p->opcodes, opcode);
    return opcode;
}

static uint16_t role_of(const Instruction *instruction, const Operand *operand) {
    if (operand->flags & (IN_ADDRESS | IS_GUARD))
        return IS_READ;
    bool is_first = operand->position == 0;
    switch (instruction->opcode->results) {
    case WRITES_FIRST:
        return is_first ? IS_WRITTEN : IS_READ;
    case WRITES_FIRST_TWO:
        return operand->position < 2 ? IS_WRITTEN : IS_READ;
    case WRITES_BEFORE_ADDRESS:
        return operand->position < address_operand(instruction)->position ? IS_WRITTEN : IS_READ;
    case WRITES_CALL_RESULTS:
        return is_first && operand->flags & IN_LIST ? IS_WRITTEN : IS_READ;
    case WRITES_ACCUMULATOR:
    case WRITES_UNSURE:
        return is_first ? IS_READ | IS_WRITTEN : IS_READ;
    default:
        return IS_READ;
    }
}

static void check_operand(Parser *p, const Instruction *instruction, const Operand *operand,
                          bool must_be_label) {
    Slice text = text_at(p, operand->span);
    bool is_register = operand->kind == OPERAND_REGISTER;
    if (operand->flags & IS_GUARD && is_register && register_slots(p->function, operand->id))
        parse_error(p, operand->span, "guard '%.*s' is not a predicate", SLICE_ARG(text));
    else if (must_be_label && operand->kind != OPERAND_NONE)
        parse_error(p, operand->span, "'%.*s' is not a label", SLICE_ARG(text));
    else if (operand->kind == OPERAND_SYMBOL &&
             operand->id != call_target(p->function, instruction))
        p->module->symbols.items[operand->id].address_taken = true;
}

void build_instruction(Parser *p, Span span, Span mnemonic, Span guard, bool negated) {
    check_instruction_size(p, span);
    if (p->has_given_up)
        return;
    if (!span_is_empty(guard)) {
        p->position = GUARD_POSITION;
        mark_operands(p, push_name(p, guard), negated ? IS_GUARD | IS_NEGATED : IS_GUARD);
    }
    Instruction instruction = {
        .opcode = opcode_at(p, mnemonic), .span = span, .scope = p->scope, .location = p->location};
    instruction.operands = take_operands(p, &instruction.operand_count);

    Op op = instruction.opcode->op;
    int label_position = op == OP_BRA ? 0 : op == OP_BRX ? 1 : -1;
    bool has_label = false;
    for (uint32_t i = 0; i < instruction.operand_count; i++) {
        Operand *operand = &instruction.operands[i];
        bool must_be_label = operand->position == label_position;
        has_label |= must_be_label && operand->kind != OPERAND_NONE;
        operand->flags |= role_of(&instruction, operand);
        bind_operand(p, operand, must_be_label);
        check_operand(p, &instruction, operand, must_be_label);
    }
    if (label_position >= 0 && !has_label)
        parse_error(p, mnemonic, "'%s' needs a label to go to", instruction.opcode->text);
    if (op == OP_CALL)
        VEC_PUSH(p->arena, &p->function->calls, p->function->code.count);
    VEC_PUSH(&p->names.local.arena, &p->function->code, instruction);
}

void build_label(Parser *p, Span statement, Span name, LabelKind kind) {
    Function *function = p->function;
    Label label = {.name = name,
                   .statement = statement,
                   .kind = kind,
                   .scope = p->scope,
                   .instruction = function->code.count};
    p->names.local.has_jump_table |= label.kind != LABEL_CODE;
    label.targets = take_operands(p, &label.target_count);
    for (uint32_t i = 0; i < label.target_count && !p->has_given_up; i++) {
        Operand *target = &label.targets[i];
        check_model_size(p, statement);
        bind_operand(p, target, kind == LABEL_BRANCH_TARGETS);
        if (target->kind == OPERAND_SYMBOL)
            p->module->symbols.items[target->id].address_taken = true;
    }
    VEC_PUSH(&p->names.local.arena, &function->labels, label);
    bind_label(p, function->labels.count - 1);
}

// Where the latest location with these coordinates is recorded.
static uint32_t *latest_location(Parser *p, uint32_t file, uint32_t line, uint32_t column) {
    FunctionNames *local = &p->names.local;
    return number_map_slot(&local->arena, &local->locations, pair_key(line, file << 16 ^ column));
}

static uint32_t add_location(Parser *p, Location location) {
    VEC_PUSH(&p->names.local.arena, &p->function->locations, location);
    return *latest_location(p, location.file, location.line, location.column) =
               p->function->locations.count - 1;
}

// "inlined_at" names an earlier .loc, which may itself be inlined: that makes the chain.
void build_call_site(Parser *p, Span callee, uint32_t file, uint32_t line, uint32_t column) {
    if (!p->function)
        return;
    p->inlined_name = callee;
    p->inlined_at = *latest_location(p, file, line, column);
    if (p->inlined_at == NONE)
        p->inlined_at = add_location(p, (Location){NO_SPAN, file, line, column, NONE, NO_SPAN});
}

void build_location(Parser *p, Span span, uint32_t file, uint32_t line, uint32_t column) {
    Span name = p->inlined_at == NONE ? NO_SPAN : p->inlined_name;
    if (p->function)
        p->location = add_location(p, (Location){span, file, line, column, p->inlined_at, name});
}
