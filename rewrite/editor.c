#include "rewrite/editor.h"

static const Source *source_of(const Editor *editor) {
    return editor->function->module->source;
}

static Span line_around(const Editor *editor, uint32_t offset) {
    return source_line_span(source_of(editor), source_line(source_of(editor), offset));
}

static Slice indent_at(const Editor *editor, uint32_t offset) {
    Slice line = source_slice(source_of(editor), line_around(editor, offset));
    return (Slice){line.data, (size_t)(slice_trim(line).data - line.data)};
}

// The indentation of the code near an offset. Labels often have none, so they are no guide.
static Slice code_indent(const Editor *editor, uint32_t offset) {
    const Function *function = editor->function;
    if (!function->code.count)
        return slice_of("\t");
    uint32_t next = MIN(instruction_from(function, offset), function->code.count - 1);
    Slice indent = indent_at(editor, function->code.items[next].span.begin);
    return indent.length ? indent : indent_at(editor, function->code.items[0].span.begin);
}

Point point_before_text(const Editor *editor, Span statement) {
    Span lead = {line_around(editor, statement.begin).begin, statement.begin};
    bool starts_line = !slice_trim(source_slice(source_of(editor), lead)).length;
    return (Point){.offset = starts_line ? lead.begin : statement.begin,
                   .indent = code_indent(editor, statement.begin)};
}

Point point_after_text(const Editor *editor, Span statement) {
    const Source *source = source_of(editor);
    uint32_t line = source_line(source, statement.end - 1);
    Span trail = {statement.end, MAX(statement.end, source_line_span(source, line).end)};
    Slice rest = slice_trim(source_slice(source, trail));
    bool ends_line = !rest.length || slice_starts_with(rest, "//");
    return (Point){.offset = ends_line ? source_line_span(source, line + 1).begin : statement.end,
                   .indent = code_indent(editor, statement.begin)};
}

Point point_before(const Editor *editor, uint32_t instruction) {
    const Pragma *pragma = pragma_on(editor->function, instruction);
    return point_before_text(editor, pragma ? pragma->span
                                            : editor->function->code.items[instruction].span);
}

Point point_after(const Editor *editor, uint32_t instruction) {
    return point_after_text(editor, editor->function->code.items[instruction].span);
}

static uint32_t first_statement(const Function *function) {
    uint32_t first = function->scopes.items[0].span.end - 1;
    if (function->code.count)
        first = MIN(first, function->code.items[0].span.begin);
    if (function->labels.count)
        first = MIN(first, function->labels.items[0].statement.begin);
    if (function->scopes.count > 1)
        first = MIN(first, function->scopes.items[1].span.begin);
    return first;
}

Point point_at_entry(const Editor *editor) {
    uint32_t first = first_statement(editor->function);
    return point_before_text(editor, (Span){first, first});
}

static void add_edit(Editor *editor, Edit edit) {
    edit.sequence = editor->edits->count;
    VEC_PUSH(editor->arena, editor->edits, edit);
}

void emit_line(Editor *editor, Point point, Slice text, uint32_t origin) {
    Buffer line = {.arena = editor->arena};
    if (!slice_ends_with(text, ":") || slice_starts_with(text, "//"))
        buffer_add(&line, point.indent);
    buffer_add(&line, text);
    add_edit(editor,
             (Edit){.span = {point.offset, point.offset},
                    .text = buffer_slice(&line),
                    .origin = origin == NONE && point.stands_for ? point.stands_for : origin,
                    .is_written = origin == NONE,
                    .is_line = true});
}

void patchwork_borrow(Patchwork *patchwork, const Function *function, Span span) {
    uint32_t at = (uint32_t)patchwork->text.length;
    VEC_PUSH(patchwork->text.arena, &patchwork->borrowings,
             (Borrowing){{at, at + span.end - span.begin}, .from = span.begin});
    buffer_add(&patchwork->text, function_text(function, span));
}

void emit_patchwork(Editor *editor, Point point, Patchwork *patchwork, uint32_t origin) {
    emit_line(editor, point, buffer_slice(&patchwork->text), origin);
    Edit *edit = &VEC_LAST(editor->edits);
    Borrowings *borrowings = ARENA_NEW(editor->arena, Borrowings);
    uint32_t indent = (uint32_t)(edit->text.length - patchwork->text.length);
    VEC_EACH (part, &patchwork->borrowings)
        VEC_PUSH(
            editor->arena, borrowings,
            (Borrowing){{part->span.begin + indent, part->span.end + indent}, .from = part->from});
    edit->borrowings = borrowings;
}

void emit_copy(Editor *editor, Point point, Span span, uint32_t origin) {
    Patchwork copy = {.text.arena = editor->arena};
    patchwork_borrow(&copy, editor->function, span);
    emit_patchwork(editor, point, &copy, origin);
}

void emit(Editor *editor, Point point, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_line(editor, point, slice_of(format_string_v(editor->arena, format, arguments)), NONE);
    va_end(arguments);
}

static Span last_opening_declaration(const Function *function) {
    const Declaration *declarations = function->declarations.items;
    uint32_t brace = function->scopes.items[0].span.begin, first = first_statement(function);
    uint32_t end =
        FIRST_WHERE(i, function->declarations.count, declarations[i].statement.end > first);
    return end > header_count(function) ? declarations[end - 1].statement
                                        : (Span){brace, brace + 1};
}

void emit_declaration(Editor *editor, const char *format, ...) {
    Span last = last_opening_declaration(editor->function);
    va_list arguments;
    va_start(arguments, format);
    Slice text = slice_of(format_string_v(editor->arena, format, arguments));
    va_end(arguments);
    emit_line(editor, point_after_text(editor, last), text, NONE);
    // Code may have been inserted at the same place already, and the declaration must precede it.
    VEC_LAST(editor->edits).is_declaration = true;
}

void replace_text(Editor *editor, Span span, const char *text) {
    add_edit(editor, (Edit){.span = span, .text = slice_of(text), .origin = span.begin});
}

bool raise_version(Editor *editor, uint32_t version) {
    const Module *module = editor->function->module;
    if (!module->version || module->version >= version)
        return false;
    VEC_EACH (edit, editor->edits)
        if (edit->span.begin == module->version_span.begin)
            return true; // for another of its functions
    replace_text(editor, module->version_span,
                 format_string(editor->arena, "%u.%u", version / 10, version % 10));
    return true;
}

void set_directive(Editor *editor, DirectiveKind kind, const char *text) {
    Span old = editor->function->directives[kind].span,
         body = editor->function->scopes.items[0].span;
    if (span_is_empty(old))
        emit(editor,
             (Point){.offset = point_before_text(editor, body).offset,
                     .indent = indent_at(editor, body.begin)},
             "%s", text);
    else
        replace_text(editor, old, text);
}

void drop_directive(Editor *editor, DirectiveKind kind) {
    const Source *source = source_of(editor);
    Span span = editor->function->directives[kind].span;
    if (span_is_empty(span))
        return;
    uint32_t line = source_line(source, span.begin);
    Span whole = source_line_span(source, line);
    if (slice_equals(slice_trim(source_slice(source, whole)), source_slice(source, span)))
        span = (Span){whole.begin, source_line_span(source, line + 1).begin};
    replace_text(editor, span, "");
}

static void list_own_names(Editor *editor) {
    const Function *function = editor->function;
    VEC_EACH (declaration, &function->declarations)
        VEC_PUSH(editor->arena, &editor->own_names, function_text(function, declaration->name));
    VEC_EACH (label, &function->labels)
        VEC_PUSH(editor->arena, &editor->own_names, function_text(function, label->name));
    sort_names(&editor->own_names);
}

static bool is_taken(const Editor *editor, const char *stem) {
    return name_map_get(&editor->last_attempts, slice_of(stem)) != NONE ||
           any_starts_with(&editor->own_names, stem) ||
           any_starts_with(&editor->function->module->outer_names, stem);
}

const char *fresh_name(Editor *editor, const char *stem) {
    if (!editor->last_attempts.count)
        list_own_names(editor);
    const char *name = stem;
    uint32_t attempt = name_map_get(&editor->last_attempts, slice_of(stem));
    // The final underscore keeps the stem's own number apart from those that follow it.
    for (attempt = attempt == NONE ? 1 : attempt; is_taken(editor, name);)
        name = format_string(editor->arena, "%s%u_", stem, ++attempt);
    *name_map_slot(editor->arena, &editor->last_attempts, slice_of(name)) = 1;
    *name_map_slot(editor->arena, &editor->last_attempts, slice_of(stem)) = attempt;
    return name;
}
