#include "rewrite/builder.h"

#include <inttypes.h>

Term register_term(const Editor *editor, uint32_t id) {
    const Declaration *declaration = register_declaration(editor->function, id);
    return (Term){TERM_REGISTER, declaration->type, declaration->lanes,
                  .name = register_name(editor->arena, editor->function, id)};
}

Term operand_term(const Editor *editor, const Operand *operand) {
    Term term =
        symbol_term(slice_copy(editor->arena, function_text(editor->function, operand->span)));
    term.is_negated = operand->flags & IS_NEGATED;
    if (operand->kind == OPERAND_LABEL)
        term.kind = TERM_LABEL;
    if (operand->kind == OPERAND_REGISTER && !(operand->flags & HAS_PART)) {
        term.kind = TERM_REGISTER;
        term.type = register_declaration(editor->function, operand->id)->type;
        term.lanes = register_declaration(editor->function, operand->id)->lanes;
    }
    return term;
}

Term guard_of(const Editor *editor, uint32_t instruction) {
    const Operand *guard = instruction_guard(&editor->function->code.items[instruction]);
    return guard ? operand_term(editor, guard) : NO_TERM;
}

void print_type(Buffer *text, Type type, uint32_t lanes) {
    static const char letters[] = {
        [TYPE_BITS] = 'b', [TYPE_UNSIGNED] = 'u', [TYPE_SIGNED] = 's', [TYPE_FLOAT] = 'f'};
    if (lanes > 1)
        buffer_print(text, ".v%u", lanes);
    if (type.kind == TYPE_PREDICATE)
        buffer_print(text, ".pred");
    else if (type.kind != TYPE_NONE)
        buffer_print(text, ".%c%u", letters[type.kind], type.bits);
}

void print_term(Buffer *text, Term term) {
    if (term.kind == TERM_IMMEDIATE)
        buffer_print(text, "%" PRId64, term.value);
    else if (term.kind == TERM_HEXADECIMAL)
        buffer_print(text, "%#" PRIx64, (uint64_t)term.value);
    else if (term.kind == TERM_ADDRESS)
        buffer_print(text, "[%s+%" PRId64 "]", term.name, term.value);
    else if (term.kind == TERM_PAIR)
        buffer_print(text, "{%s, %s}", term.name, term.second);
    else
        buffer_print(text, "%s%s", term.is_negated ? "!" : "", term.name);
}

void print_guard(Buffer *text, Term guard) {
    if (is_present(guard))
        buffer_print(text, "@%s%s ", guard.is_negated ? "!" : "", guard.name);
}

static void print_terms(Buffer *text, const Term *terms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_add(text, slice_of(i ? ", " : ""));
        print_term(text, terms[i]);
    }
}

Term declare_register(Editor *editor, const char *name, Type type) {
    Buffer suffix = {.arena = editor->arena};
    print_type(&suffix, type, 1);
    emit_declaration(editor, ".reg %s \t%s;", buffer_string(&suffix), name);
    return named_register(name, type);
}

Term declare_range(Editor *editor, const char *stem, Type type, uint32_t count) {
    declare_register(editor, format_string(editor->arena, "%s<%u>", stem, count), type);
    return named_register(stem, type);
}

Term range_member(const Editor *editor, Term range, uint32_t number) {
    range.name = format_string(editor->arena, "%s%u", range.name, number);
    return range;
}

static const struct {
    const char *stem;
    uint32_t bits;
} temporary_kinds[] = {{"%tp", 1}, {"%th", 16}, {"%tw", 32}, {"%td", 64}};

Term temporary(Editor *editor, uint32_t bits) {
    uint32_t kind = bits == 64 ? 3 : bits / 16;
    if (!editor->temporaries[kind].stem)
        editor->temporaries[kind].stem = fresh_name(editor, temporary_kinds[kind].stem);
    return range_member(editor, named_register(editor->temporaries[kind].stem, type_of_width(bits)),
                        editor->temporaries[kind].count++);
}

void declare_temporaries(Editor *editor) {
    for (size_t kind = 0; kind < COUNT_OF(temporary_kinds); kind++)
        if (editor->temporaries[kind].count)
            declare_range(editor, editor->temporaries[kind].stem,
                          type_of_width(temporary_kinds[kind].bits),
                          editor->temporaries[kind].count);
}

void build_terms(Builder out, const char *name, Type type, const Term *terms, size_t count) {
    Buffer text = {.arena = out.editor->arena};
    uint32_t lanes = 1;
    for (size_t i = 0; i < count; i++)
        lanes = MAX(lanes, terms[i].lanes);
    print_guard(&text, out.guard);
    buffer_add(&text, slice_of(name));
    print_type(&text, type, lanes);
    buffer_add(&text, slice_of(!count ? "" : out.is_compact ? " " : " \t"));
    print_terms(&text, terms, count);
    buffer_print(&text, out.comment ? "; // %s" : ";", out.comment);
    emit_line(out.editor, out.point, buffer_slice(&text), NONE);
}

void build_move(Builder out, Term to, Term from) {
    build(out, "mov", type_of_width(to.type.bits * (to.kind == TERM_PAIR ? 2U : 1U)), to, from);
}

void build_conversion(Builder out, Type to_type, Type from_type, Term to, Term from) {
    Buffer name = {.arena = out.editor->arena};
    buffer_print(&name, "cvt");
    print_type(&name, to_type, 1);
    build(out, buffer_string(&name), from_type, to, from);
}

void build_branch(Builder out, Term label) {
    build(out, "bra", UNTYPED, label);
}

void place_label(Builder out, Term label) {
    emit(out.editor, out.point, "%s:", label.name);
}

void build_jump_table(Builder out, Term label, const Term *targets, size_t count) {
    Buffer list = {.arena = out.editor->arena};
    print_terms(&list, targets, count);
    emit(out.editor, out.point, "%s: .branchtargets %s;", label.name, buffer_string(&list));
}

void build_pragma(Builder out, const char *text) {
    emit(out.editor, out.point, ".pragma \"%s\";", text);
}
