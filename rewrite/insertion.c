#include "rewrite/insertion.h"

static uint32_t location_at(const Function *function, uint32_t offset) {
    uint32_t next = instruction_from(function, offset);
    uint32_t found = next ? function->code.items[next - 1].location : NONE;
    for (uint32_t i = found + 1;
         i < function->locations.count && function->locations.items[i].span.end <= offset; i++)
        if (!span_is_empty(function->locations.items[i].span))
            found = i;
    return found;
}

Insertion insertion_open(Editor *editor, Point point) {
    uint32_t location = location_at(editor->function, point.offset);
    return (Insertion){editor, point, location, location};
}

// An inlined location refers to its call site, so the chain is written from the outside in.
static void insert_location(Insertion *insertion, uint32_t location) {
    const Function *function = insertion->editor->function;
    if (location == NONE || location == insertion->current)
        return;
    IdVec chain = {0};
    for (uint32_t at = location; at != NONE; at = function->locations.items[at].inlined_at)
        VEC_PUSH(insertion->editor->arena, &chain, at);
    while (chain.count) {
        Span span = function->locations.items[VEC_POP(&chain)].span;
        if (!span_is_empty(span))
            emit_copy(insertion->editor, insertion->point, span, NONE);
    }
    insertion->current = location;
}

void insertion_close(Insertion *insertion) {
    insert_location(insertion, insertion->surrounding);
}

void insert_location_of(Insertion *insertion, uint32_t instruction) {
    insert_location(insertion, insertion->editor->function->code.items[instruction].location);
}

static void insert_preamble(Insertion *insertion, uint32_t instruction) {
    const Function *function = insertion->editor->function;
    insert_location_of(insertion, instruction);
    const Pragma *pragma = pragma_on(function, instruction);
    if (pragma)
        emit_copy(insertion->editor, insertion->point, pragma->span, NONE);
}

// The statement's whole lines if it has them to itself, comment included; else just the statement.
static Span own_lines(const Editor *editor, Span statement) {
    Span lines = {point_before_text(editor, statement).offset,
                  point_after_text(editor, statement).offset};
    const char *text = editor->function->module->source->text.data;
    bool is_alone =
        (lines.begin == 0 || text[lines.begin - 1] == '\n') && text[lines.end - 1] == '\n';
    return is_alone ? lines : statement;
}

void remove_text(Editor *editor, Span statement) {
    replace_text(editor, own_lines(editor, statement), "");
}

void remove_instruction(Editor *editor, uint32_t instruction) {
    const Pragma *pragma = pragma_on(editor->function, instruction);
    if (pragma)
        remove_text(editor, pragma->span);
    remove_text(editor, editor->function->code.items[instruction].span);
}

Point replace_instruction(Editor *editor, uint32_t instruction) {
    remove_instruction(editor, instruction);
    Point point = point_before(editor, instruction);
    point.stands_for = editor->function->code.items[instruction].span.begin;
    return point;
}

void insert_moved(Insertion *insertion, uint32_t instruction) {
    Editor *editor = insertion->editor;
    Span span = editor->function->code.items[instruction].span;
    insert_preamble(insertion, instruction);
    Slice text = slice_trim(function_text(editor->function, own_lines(editor, span)));
    emit_copy(editor, insertion->point, (Span){span.begin, span.begin + (uint32_t)text.length},
              span.begin);
    remove_instruction(editor, instruction);
}

void insert_copy(Insertion *insertion, uint32_t instruction, Term guard, const Term *renamed) {
    const Function *function = insertion->editor->function;
    const Instruction *original = &function->code.items[instruction];
    const Operand *old_guard = instruction_guard(original);
    uint32_t at = old_guard ? old_guard->span.end : original->span.begin;
    while (is_space(function->module->source->text.data[at]))
        at++;

    Patchwork copy = {.text.arena = insertion->editor->arena};
    print_guard(&copy.text, guard);
    OPERANDS_OF (operand, original) {
        if (!renamed || !is_present(renamed[operand - original->operands]) || operand == old_guard)
            continue;
        Span name = operand_name(function->module->source->text, operand);
        buffer_add(&copy.text, function_text(function, (Span){at, name.begin}));
        buffer_add(&copy.text, slice_of(renamed[operand - original->operands].name));
        at = operand->kind == OPERAND_SPECIAL ? operand->span.end : name.end;
    }
    patchwork_borrow(&copy, function, (Span){at, original->span.end});
    insert_preamble(insertion, instruction);
    emit_patchwork(insertion->editor, insertion->point, &copy, NONE);
}

bool is_plain_register(const Function *function, uint32_t id) {
    const Declaration *declaration = register_declaration(function, id);
    uint32_t bits = declaration->lanes == 1 ? declaration->type.bits : 0;
    return bits == 1 || bits == 16 || bits == 32 || bits == 64;
}
