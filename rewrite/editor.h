// The few edits that all steps are built from. They keep the layout of the code around them.
#pragma once

#include "rewrite/draft.h"
#include "support/map.h"

typedef struct {
    Arena *arena;
    const Function *function;
    Edits *edits;
    SortedNames own_names; // the function's, once a fresh one is needed
    NameMap last_attempts; // by the stems and names that fresh_name() has seen
    struct {
        const char *stem;
        uint32_t count;
    } temporaries[4]; // predicates, then 16, 32 and 64 bits
} Editor;

// A place between statements where lines can be inserted.
typedef struct {
    uint32_t offset;
    Slice indent;
    uint32_t stands_for; // the offset of the instruction that these lines replace; else 0
} Point;

// Before an instruction is after its labels. After it is before the next one's.
Point point_before(const Editor *editor, uint32_t instruction);
Point point_after(const Editor *editor, uint32_t instruction);
Point point_before_text(const Editor *editor, Span statement);
Point point_after_text(const Editor *editor, Span statement);

// After the opening declarations, and before any label or instruction: it runs exactly once.
Point point_at_entry(const Editor *editor);

// Text on a line of its own. A label is not indented. Its lines count as those from the offset
// `origin` on, or with NONE as new ones.
void emit_line(Editor *editor, Point point, Slice text, uint32_t origin);

// A comment or a directive. Instructions come from builder.h.
void emit(Editor *editor, Point point, const char *format, ...) PRINTF_LIKE(3);

// A declaration beside the function's first ones.
void emit_declaration(Editor *editor, const char *format, ...) PRINTF_LIKE(2);

// Text put together from parts of the function's own and new ones. Start with {.text.arena = ...}.
typedef struct {
    Buffer text;
    Borrowings borrowings;
} Patchwork;

// Adds some of the function's text. The instructions that end in it count as copies.
void patchwork_borrow(Patchwork *patchwork, const Function *function, Span span);

// Like emit_line().
void emit_patchwork(Editor *editor, Point point, Patchwork *patchwork, uint32_t origin);

// The same, for one span as it is.
void emit_copy(Editor *editor, Point point, Span span, uint32_t origin);

void replace_text(Editor *editor, Span span, const char *text);

// To 74 for 7.4, say. Returns whether the module's .version was lower.
bool raise_version(Editor *editor, uint32_t version);

// Sets or replaces one of a kernel's tuning directives.
void set_directive(Editor *editor, DirectiveKind kind, const char *text);

// With its line, if that holds nothing else. The kernel need not have it.
void drop_directive(Editor *editor, DirectiveKind kind);

// `stem`, changed if need be so that no name visible in the function starts with it.
const char *fresh_name(Editor *editor, const char *stem);
