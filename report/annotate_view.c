// The PTX as it was written, with the pressure beside each line.
#include "report/labels.h"
#include "report/views.h"
#include "support/unicode.h"

#include <inttypes.h>

enum { BAR_WIDTH = 12, TAB_WIDTH = 4, WIDEST_CODE = 48, NAMES_SHOWN = 8 };

typedef struct {
    Terminal *terminal;
    const FunctionReport *function;
    int line_digits;
    size_t code_width;
} Page;

// Leading tabs become spaces; a run of white space within the line becomes one space.
static const char *tidy_line(Arena *arena, const char *line) {
    Buffer out = {.arena = arena};
    for (; *line == ' ' || *line == '\t'; line++)
        buffer_print(&out, "%*s", *line == '\t' ? TAB_WIDTH : 1, "");
    for (Slice rest = slice_trim(slice_of(line)); rest.length; rest = slice_from(rest, 1))
        if (!is_space(rest.data[0]) || !is_space(rest.data[1]))
            buffer_add(&out, (Slice){rest.data, 1});
    return printable(arena, buffer_slice(&out));
}

static void add_changes(Buffer *out, const Listing *listing, IdList ids, const char *sign) {
    add_register_names(out, listing, (IdList){ids.items, MIN(ids.count, NAMES_SHOWN)}, sign);
    if (ids.count > NAMES_SHOWN)
        buffer_print(out, " %s%u more", sign, ids.count - NAMES_SHOWN);
}

static void print_bar(const Page *page, uint32_t registers) {
    static const char full[BAR_WIDTH + 1] = "############";
    int64_t peak = MAX(page->function->peak.registers, 1);
    int length = (int)(((int64_t)registers * BAR_WIDTH + peak - 1) / peak);
    Style style = registers == peak ? RED : (int64_t)registers * 4 >= peak * 3 ? YELLOW : GREEN;
    terminal_print(page->terminal, PLAIN, " %4u ", registers);
    terminal_print(page->terminal, style, "%-*.*s", BAR_WIDTH, length, full);
}

// One line of the text, and the instructions that start on it.
static void print_line(const Page *page, uint32_t number, const char *text, const CodeLine *code,
                       uint32_t count) {
    Terminal *terminal = page->terminal;
    const Listing *listing = page->function->listing;
    Arena scratch = {0};
    Buffer born = {.arena = &scratch}, dying = {.arena = &scratch};
    uint32_t registers = 0;
    for (uint32_t i = 0; i < count; i++) {
        registers = MAX(registers, code[i].registers);
        add_changes(&born, listing, code[i].born, "+");
        add_changes(&dying, listing, code[i].dying, "-");
    }
    text = tidy_line(&scratch, text);
    bool is_peak = count && number == page->function->peak.line;

    terminal_print(terminal, DIM, "%*u", page->line_digits, number);
    if (count)
        print_bar(page, registers);
    else if (*text)
        terminal_print(terminal, PLAIN, "%*s", BAR_WIDTH + 6, "");
    if (*text)
        terminal_print(terminal, is_peak ? BOLD : count ? PLAIN : DIM, " %s", text);
    if (born.length || dying.length || is_peak)
        terminal_print(terminal, PLAIN, "%*s",
                       (int)(page->code_width - MIN(page->code_width, text_width(slice_of(text)))),
                       "");
    terminal_print(terminal, GREEN, "%s", buffer_string(&born));
    terminal_print(terminal, YELLOW, "%s", buffer_string(&dying));
    if (is_peak)
        terminal_print(terminal, RED, " <- peak");
    terminal_newline(terminal);
    arena_free(&scratch);
}

static void print_summary(Terminal *terminal, const FunctionReport *function) {
    Arena *arena = terminal->arena;
    Buffer summary = {.arena = arena};
    buffer_print(&summary, "%" PRId64 " declared, peak %" PRId64 " live", function->declared,
                 function->peak.registers);
    if (function->peak.line != UNKNOWN)
        buffer_print(&summary, " at line %" PRId64, function->peak.line);
    if (function->ptxas.registers != UNKNOWN)
        buffer_print(&summary, ", ptxas uses %" PRId64, function->ptxas.registers);
    terminal_newline(terminal);
    terminal_paragraph(terminal, BOLD, 0, "%s: %s",
                       short_name(arena, function->demangled, terminal->width - 1),
                       buffer_string(&summary));
}

static void print_function(Terminal *terminal, const FunctionReport *function) {
    const Listing *listing = function->listing;
    uint32_t last_line = listing->first_line + listing->lines.count;
    Page page = {terminal, function, MAX(snprintf(NULL, 0, "%u", last_line), 4), 0};
    VEC_EACH (code, &listing->code)
        page.code_width = MIN(MAX(page.code_width, strlen(code->text) + TAB_WIDTH), WIDEST_CODE);

    print_summary(terminal, function);
    terminal_print(terminal, DIM, "%*s live %*s +born -dies", page.line_digits, "line",
                   BAR_WIDTH + 1 + (int)page.code_width, "");
    terminal_newline(terminal);
    uint32_t next = 0;
    for (uint32_t number = listing->first_line; number < last_line; number++) {
        uint32_t first = next;
        while (next < listing->code.count && listing->code.items[next].line == number)
            next++;
        print_line(&page, number, listing->lines.items[number - listing->first_line],
                   next > first ? &listing->code.items[first] : NULL, next - first);
    }
}

void print_annotated(Terminal *terminal, const Report *report) {
    VEC_EACH (module, report) {
        if (module != report->items)
            terminal_newline(terminal);
        print_module_heading(terminal, module);
        print_notes(terminal, module);
        VEC_EACH (function, &module->functions)
            print_function(terminal, function);
    }
}
