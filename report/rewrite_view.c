// The steps of a rewrite, and each function's figures before and after them.
#include "report/labels.h"
#include "report/table.h"
#include "report/views.h"

static void print_steps(Terminal *terminal, const RewriteReport *rewrite) {
    VEC_EACH (step, &rewrite->steps)
        terminal_paragraph(terminal, step->applied ? PLAIN : RED, 0, "%s: %s%s%s", step->text,
                           step->applied ? "applied" : "not applied", step->reason ? "; " : "",
                           step->reason ? step->reason : "");
}

typedef const char *Formatter(Arena *arena, int64_t figure);

// Less is better for every figure here.
static void add_figure(Table *table, const char *name, int64_t before, int64_t after,
                       Formatter *format) {
    Arena *arena = table->terminal->arena;
    if (before == UNKNOWN && after == UNKNOWN)
        return;
    bool comparable = before != UNKNOWN && after != UNKNOWN && before != after;
    table_row(table, PLAIN, name);
    table_cell(table, PLAIN, format(arena, before));
    table_cell(table, !comparable ? PLAIN : after < before ? GREEN : RED, format(arena, after));
}

static void print_function(Terminal *terminal, const FunctionReport *before,
                           const FunctionReport *after) {
    const Resources *old = &before->ptxas, *new = &after->ptxas;
    Table table = {.terminal = terminal};
    table_row(&table, BOLD, short_name(terminal->arena, before->demangled, terminal->width));
    table_cell(&table, DIM, "before");
    table_cell(&table, DIM, "after");
    add_figure(&table, "  live", before->peak.registers, after->peak.registers, figure_text);
    add_figure(&table, "  ptxas registers", old->registers, new->registers, figure_text);
    add_figure(&table, "  spills", old->spill_stores, new->spill_stores, bytes_text);
    add_figure(&table, "  stack", old->stack, new->stack, bytes_text);
    add_figure(&table, "  shared", old->shared, new->shared, bytes_text);
    terminal_newline(terminal);
    table_print(&table);
}

// The selected kernels, and anything else whose figures moved.
static bool is_of_interest(const RewriteReport *rewrite, const FunctionReport *before,
                           const FunctionReport *after) {
    VEC_EACH (name, &rewrite->kernels_selected)
        if (string_is(*name, before->name))
            return true;
    return (before->is_kernel && !rewrite->kernels_selected.count) ||
           before->instructions != after->instructions ||
           memcmp(&before->ptxas, &after->ptxas, sizeof before->ptxas) != 0;
}

void print_rewrite(Terminal *terminal, const RewriteReport *rewrite) {
    print_steps(terminal, rewrite);
    for (uint32_t i = 0; i < MIN(rewrite->before.count, rewrite->after.count); i++) {
        const ModuleReport *before = &rewrite->before.items[i], *after = &rewrite->after.items[i];
        if (i || rewrite->steps.count)
            terminal_newline(terminal);
        print_module_heading(terminal, after);
        print_notes(terminal, after);
        VEC_EACH (function, &before->functions) {
            const FunctionReport *changed = find_function(after, function->name);
            if (changed && is_of_interest(rewrite, function, changed))
                print_function(terminal, function, changed);
        }
    }
}
