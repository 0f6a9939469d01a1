// Refusing PTX that is past the limits, before it has cost much.
#include "parser/builder.h"

// One error says it, and the parser is then led to the end of the text in silence.
void stop_at_limit(Parser *p, Span span, const char *what, int limit, const char *unit) {
    parse_error(p, span, "%s is past the limit of %d %s", what, limit, unit);
    p->errors = MAX(p->errors, ERROR_LIMIT + 1);
    p->scanner.offset = (uint32_t)p->scanner.text.length;
    p->has_given_up = true;
}

void check_model_size(Parser *p, Span span) {
    size_t size = p->arena->size - p->size_before + p->scratch.size + p->names.local.arena.size;
    if (size > MODEL_SIZE_LIMIT)
        stop_at_limit(p, span, "this file", MODEL_SIZE_LIMIT / MEBIBYTE, "MiB of memory; split it");
}

void check_long_token(Parser *p, Token token) {
    if (token.kind == TOKEN_NAME || token.kind == TOKEN_DOT_WORD)
        stop_at_limit(p, token.span, "this name", NAME_LENGTH_LIMIT, "characters");
}

void check_range_name(Parser *p, Span name) {
    if (name.end - name.begin > RANGE_NAME_LIMIT)
        stop_at_limit(p, name, "the name of this range", RANGE_NAME_LIMIT, "characters");
}

void check_instruction_size(Parser *p, Span span) {
    FunctionNames *local = &p->names.local;
    local->operand_count += p->operands.count;
    local->scope_searches += (uint64_t)p->operands.count * local->first_reference.count;
    if (p->operands.count > OPERAND_LIMIT)
        stop_at_limit(p, span, "this instruction", OPERAND_LIMIT, "operands");
    else if (local->operand_count > FUNCTION_OPERAND_LIMIT)
        stop_at_limit(p, span, "this function", FUNCTION_OPERAND_LIMIT, "operands");
    else if (local->scope_searches > SCOPE_SEARCH_LIMIT)
        stop_at_limit(p, span, "this function", SCOPE_SEARCH_LIMIT, "operands times open braces");
    else if (p->function->code.count >= INSTRUCTION_LIMIT)
        stop_at_limit(p, span, "this function", INSTRUCTION_LIMIT, "instructions");
}

// Each use of a table makes an edge for each of its targets.
void check_jump_tables(Parser *p) {
    const Function *function = p->function;
    uint64_t targets = 0;
    if (p->errors || !p->names.local.has_jump_table)
        return;
    VEC_EACH (instruction, &function->code) {
        if (instruction->opcode->op == OP_BRX)
            targets += function->labels.items[operand_at(instruction, 1)->id].target_count;
        if (targets > JUMP_TARGET_LIMIT) {
            stop_at_limit(p, instruction->span, "this function", JUMP_TARGET_LIMIT, "jump targets");
            return;
        }
    }
}
