// Wording syntax errors, and finding a place to go on from so that one mistake gives one message.
#include "parser/builder.h"

void parse_error(Parser *p, Span span, const char *format, ...) {
    if (++p->errors > ERROR_LIMIT) {
        if (p->errors == ERROR_LIMIT + 1)
            diagnose(p->diagnostics, SEVERITY_NOTE, p->file->source.name,
                     "too many errors; the rest are not shown");
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = format_string_v(&p->scratch, format, arguments);
    va_end(arguments);
    diagnose_at(p->diagnostics, SEVERITY_ERROR, &p->file->source, span, "%s", message);
}

Token first_token(const Parser *p) {
    return scanner_next(&(Scanner){p->file->code, p->statement_start});
}

static bool newline_between(const Parser *p, uint32_t begin, uint32_t end) {
    return begin < end && slice_contains(text_at(p, (Span){begin, end}), "\n");
}

static bool starts_line(const Parser *p) {
    return newline_between(p, p->previous.span.end, p->token.span.begin);
}

// Whether the statement starts with a lone name that is no instruction, such as "LOOP".
static bool is_label_without_colon(Parser *p) {
    Scanner scanner = {p->file->code, p->statement_start};
    Token first = scanner_next(&scanner), second = scanner_next(&scanner);
    return p->function && first.kind == TOKEN_NAME &&
           newline_between(p, first.span.end, second.span.begin) &&
           opcode_decode(slice_copy(&p->scratch, text_at(p, first.span))).op == OP_UNKNOWN;
}

static bool is_body_in_body(const Parser *p) {
    return p->function && p->token.kind == '{' && p->header.begin == first_token(p).span.begin;
}

static bool report_bad_token(Parser *p) {
    Span span = p->token.span;
    Slice text = text_at(p, span);
    if (p->token.kind == TOKEN_OPEN_COMMENT)
        parse_error(p, span, "this comment is never closed with '*/'");
    else if (p->token.kind == TOKEN_OPEN_STRING)
        parse_error(p, span, "this string is never closed");
    else if (p->token.kind == TOKEN_STRAY_CHARACTER && slice_is(text, "#"))
        parse_error(p, span, "PTX has no preprocessor; run the file through cpp first");
    else if (p->token.kind == TOKEN_STRAY_CHARACTER && slice_is(text, "\033"))
        parse_error(p, span, "this is a terminal's colour code; save the PTX without colours");
    else if (p->token.kind == TOKEN_STRAY_CHARACTER)
        parse_error(p, span, "stray character '%.*s' (byte 0x%02x)", SLICE_ARG(text),
                    (unsigned char)text.data[0]);
    else if (p->token.kind == TOKEN_END && p->function)
        parse_error(p, p->previous.span, "the file ends before the '}' of '%s'", p->function->name);
    else if (is_body_in_body(p))
        parse_error(p, first_token(p).span, "'%s' needs its '}' before this function",
                    p->function->name);
    else if (!p->function && p->module && p->token.kind == TOKEN_NAME &&
             first_token(p).span.begin == span.begin)
        parse_error(p, span,
                    "'%.*s' is outside any function; is a '{' missing, or a '}' too early?",
                    SLICE_ARG(text));
    else if (p->previous.kind == TOKEN_STRING &&
             newline_between(p, p->previous.span.begin, p->previous.span.end))
        parse_error(p, p->previous.span, "this string is not closed on its line");
    else if (p->token.kind == '-' && p->previous.kind == TOKEN_NAME)
        parse_error(p, span, "a negative offset is written '+-', as in [%.*s+-4]",
                    SLICE_ARG(text_at(p, p->previous.span)));
    else
        return false;
    return true;
}

// Of the tokens that could come next, the few worth naming; NULL if there are none.
static const char *describe_expected(Parser *p, const char *const *expected, int count) {
    static const char *const closers[] = {"';'", "']'", "'}'", "')'", "'>'"};
    Buffer text = {.arena = &p->scratch};
    for (int i = 0; count <= 2 && i < count; i++)
        buffer_print(&text, "%s%s", i ? " or " : "", expected[i]);
    for (size_t closer = 0; !text.length && closer < COUNT_OF(closers); closer++)
        for (int i = 0; i < count; i++)
            if (string_is(expected[i], closers[closer]))
                buffer_print(&text, "%s", closers[closer]);
    return text.length ? buffer_string(&text) : NULL;
}

void report_syntax_error(Parser *p, const char *const *expected, int count) {
    if (p->has_given_up || report_bad_token(p))
        return;
    Span first = first_token(p).span, previous = p->previous.span;
    Slice found = p->token.kind == TOKEN_END ? slice_of("the end") : text_at(p, p->token.span);
    const char *wanted = describe_expected(p, expected, count);
    if (first.begin == p->token.span.begin)
        parse_error(p, first, "expected %s, not '%.*s'%s",
                    p->function ? "an instruction, a label or a declaration"
                                : "a directive such as .version or .entry",
                    SLICE_ARG(found),
                    p->function || p->module ? "" : "; is this PTX? `nvcc -ptx` makes it");
    else if (is_label_without_colon(p))
        parse_error(p, first, "expected ':' after the label '%.*s'", SLICE_ARG(text_at(p, first)));
    else if (wanted && (starts_line(p) || p->token.kind == TOKEN_END))
        parse_error(p, (Span){previous.end, previous.end}, "expected %s after '%.*s'",
                    strstr(wanted, "';'") ? "';'" : wanted, SLICE_ARG(text_at(p, previous)));
    else if (wanted)
        parse_error(p, p->token.span, "expected %s before '%.*s'", wanted, SLICE_ARG(found));
    else
        parse_error(p, p->token.span, "unexpected '%.*s' after '%.*s'", SLICE_ARG(found),
                    SLICE_ARG(text_at(p, previous)));
}

// Goes on at `offset`. What the skipped text would have declared is not reported as missing.
static bool resume_at(Parser *p, uint32_t offset) {
    Scanner scanner = {p->file->code, p->statement_start};
    Token token = scanner_next(&scanner);
    bool is_declaration = !p->function || (token.kind != TOKEN_NAME && token.kind != '@');
    for (bool is_first = true; token.span.begin < offset && token.kind != TOKEN_END;
         is_first = false) {
        Token next = scanner_next(&scanner);
        if (token.kind == TOKEN_NAME && (is_declaration || is_first || next.kind == ':'))
            *name_map_slot(&p->scratch, &p->forgiven, text_at(p, token.span)) = 0;
        token = next;
    }
    p->scanner.offset = p->statement_start = offset;
    p->token = (Token){{offset, offset}, ';'};
    p->operands.count = p->position = 0;
    p->header.is_open = false;
    return p->errors <= ERROR_LIMIT;
}

static bool is_hopeless(Token token) {
    return token.kind == TOKEN_END || token.kind == TOKEN_OPEN_COMMENT ||
           token.kind == TOKEN_OPEN_STRING;
}

bool skip_statement(Parser *p) {
    if (is_hopeless(p->token) || p->previous.kind == TOKEN_STRING || is_body_in_body(p))
        return false;
    Span first = first_token(p).span;
    if (is_label_without_colon(p))
        return resume_at(p, first.end);
    // Most likely only the semicolon is missing, and the next line is sound.
    if (starts_line(p) && first.begin != p->token.span.begin)
        return resume_at(p, p->token.span.begin);
    Token token = p->token;
    while (token.kind != ';') {
        Token next = scanner_next(&p->scanner);
        if (is_hopeless(next) ||
            (token.kind != ',' && newline_between(p, token.span.end, next.span.begin)))
            break;
        token = next;
    }
    return resume_at(p, token.span.end);
}

// Skips to the end of a declaration, or of a function's body.
bool skip_top_level(Parser *p) {
    if (!p->module)
        return false; // Probably not PTX at all, so more messages would not help.
    int depth = 0;
    for (Token token = p->token; !is_hopeless(token); token = scanner_next(&p->scanner)) {
        depth += (token.kind == '{') - (token.kind == '}');
        if (depth <= 0 && (token.kind == ';' || token.kind == '}'))
            return resume_at(p, token.span.end);
    }
    return false;
}
