// The results of the search for advice: a table of the choices, and then how to make each.
#include "tool/views/explain/explain_parts.h"
#include "tool/views/table.h"
#include "tool/views/views.h"

#include <inttypes.h>

enum { CHOICES_SHOWN = 5, VALUES_SHOWN = 4, DETAIL_INDENT = 5 };

typedef VEC(const Advice *) ShownAdvice;

static const char *what_bounds_ask(Arena *arena, const BoundEffect *effect) {
    if (effect->blocks == UNKNOWN)
        return "ptxas takes it as an aim, not only as a cap";
    return format_string(arena, "it asks for only %" PRId64 " block%s on a multiprocessor",
                         effect->blocks, plural((uint32_t)effect->blocks));
}

void print_bound_effect(Terminal *terminal, const BoundEffect *effect) {
    if (!effect)
        return;
    const Resources *with = &effect->with, *without = &effect->without;
    if (without->registers < with->registers)
        terminal_paragraph(terminal, YELLOW, 0,
                           "The bound %s is why it has %" PRId64 " registers: %s. Without that, "
                           "ptxas takes %" PRId64 ".",
                           effect->in_source, with->registers,
                           what_bounds_ask(terminal->arena, effect), without->registers);
    else
        terminal_paragraph(terminal, YELLOW, 0,
                           "The bound %s is why it spills: it leaves %" PRId64 " registers. "
                           "Without that, ptxas takes %" PRId64 " and spills nothing.",
                           effect->in_source, with->registers, without->registers);
    terminal_newline(terminal);
}

static Style style_of_change(double gain) {
    return gain > 0 ? GREEN : gain < 0 ? YELLOW : PLAIN;
}

static void add_bytes(Table *table, int64_t bytes, int64_t before) {
    table_cell(table, before == UNKNOWN ? PLAIN : style_of_change((double)(before - bytes)),
               bytes_text(table->terminal->arena, bytes));
}

// Which columns have something to show.
typedef struct {
    bool spills, stack, shared;
    const char *failure; // in place of an occupancy of 0
} AdviceColumns;

static AdviceColumns columns_for(const ShownAdvice *shown) {
    AdviceColumns columns = {0};
    VEC_EACH (each, shown) {
        const Resources *before = &(*each)->before, *after = &(*each)->ptxas;
        columns.spills |= before->spill_stores > 0 || after->spill_stores > 0;
        columns.stack |= before->stack > 0 || after->stack > 0;
        columns.shared |= MAX(before->shared, 0) != after->shared;
    }
    return columns;
}

static void add_figures(Table *table, AdviceColumns columns, const Advice *advice) {
    Arena *arena = table->terminal->arena;
    const Resources *before = &advice->before, *after = &advice->ptxas;
    table_cell(table, PLAIN, figure_text(arena, after->registers));
    table_cell(table, style_of_change(advice->occupancy - advice->occupancy_before),
               advice->occupancy > 0 ? format_string(arena, "%d%%", (int)advice->occupancy)
                                     : columns.failure);
    if (columns.spills)
        add_bytes(table, after->spill_stores, before->spill_stores);
    if (columns.stack)
        add_bytes(table, after->stack, before->stack);
    if (columns.shared)
        add_bytes(table, after->shared, before->shared);
}

static void print_choices(Terminal *terminal, const ShownAdvice *shown, bool hangs) {
    Table table = {.terminal = terminal, .indent = 2};
    AdviceColumns columns = columns_for(shown);
    columns.failure = hangs ? "hangs" : "no launch";
    const char *headings[] = {"registers", "occupancy", columns.spills ? "spills" : NULL,
                              columns.stack ? "stack" : NULL, columns.shared ? "shared" : NULL};
    table_row(&table, DIM, "");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (headings[i])
            table_cell(&table, DIM, headings[i]);
    Advice now = *shown->items[0];
    now.ptxas = now.before;
    now.occupancy = now.occupancy_before;
    table_row(&table, PLAIN,
              now.ptxas.registers == UNKNOWN ? "   now it does not assemble" : "   now");
    if (now.ptxas.registers != UNKNOWN)
        add_figures(&table, columns, &now);
    for (uint32_t i = 0; i < shown->count; i++) {
        Buffer name = {.arena = terminal->arena};
        VEC_EACH (step, &shown->items[i]->steps)
            buffer_print(&name, "%s%s", name.length ? "; " : "", *step);
        table_row(&table, PLAIN,
                  format_string(terminal->arena, "%u  %s", i + 1, buffer_string(&name)));
        add_figures(&table, columns, shown->items[i]);
    }
    table_print(&table);
}

// "32 values of a, made at k.cu:8"
static const char *values_text(Arena *arena, const AdvisedValues *values) {
    const char *count = format_string(arena, "%u value%s", values->count, plural(values->count));
    const char *what = !values->name ? count
                       : values->count == 1
                           ? format_string(arena, "%s,", values->name)
                           : format_string(arena, "%s of %s,", count, values->name);
    return format_string(arena, "%s made at %s", what, whence_text(arena, &values->made));
}

// A paragraph for each action.
static void print_values(Terminal *terminal, const Advice *advice) {
    Arena *arena = terminal->arena;
    if (!advice->values.count)
        return;
    const AdvisedValues *end = advice->values.items + advice->values.count;
    for (const AdvisedValues *first = advice->values.items, *each = first; first != end;
         first = each) {
        Buffer text = {.arena = arena};
        uint32_t more = 0;
        for (; each != end && string_is(each->action, first->action); each++)
            if (each - first >= VALUES_SHOWN)
                more += each->count;
            else
                buffer_print(&text, "%s%s", each == first ? "" : "; ", values_text(arena, each));
        terminal_paragraph(terminal, PLAIN, DETAIL_INDENT, "%s %s%s", first->action,
                           buffer_string(&text),
                           more ? format_string(arena, "; %u more, in --json", more) : "");
    }
}

static void print_how(Terminal *terminal, const Explanation *explanation, const Advice *advice,
                      uint32_t number) {
    // The command stays on one line, whatever its length, so that it can be copied.
    terminal_print(terminal, PLAIN, "  %u  ", number);
    terminal_print(terminal, GREEN, "%s", advice->command);
    terminal_newline(terminal);
    if (advice == explanation->bounds_only)
        terminal_paragraph(terminal, PLAIN, DETAIL_INDENT, "the best with other bounds alone");
    VEC_EACH (code, &advice->cures)
        terminal_paragraph(terminal, GREEN, DETAIL_INDENT, "this ends %s", *code);
    if (advice->condition)
        terminal_paragraph(terminal, YELLOW, DETAIL_INDENT, "only if %s", advice->condition);
    if (advice->in_source)
        terminal_paragraph(terminal, PLAIN, DETAIL_INDENT, "in %s: %s",
                           explanation->source_language, advice->in_source);
    print_values(terminal, advice);
}

static void print_front(Terminal *terminal, const Explanation *explanation) {
    ShownAdvice shown = {0};
    for (uint32_t i = 0; i < MIN(explanation->advice.count, CHOICES_SHOWN); i++)
        VEC_PUSH(terminal->arena, &shown, &explanation->advice.items[i]);
    if (explanation->bounds_only)
        VEC_PUSH(terminal->arena, &shown, explanation->bounds_only);
    terminal_paragraph(terminal, BOLD, 0,
                       "Worth trying (the figures are ptxas's; only timing shows speed)");
    print_choices(terminal, &shown, explanation->roles.exceed_pool);
    if (explanation->advice.count > CHOICES_SHOWN)
        terminal_paragraph(terminal, DIM, DETAIL_INDENT, "and %u more, in --json",
                           explanation->advice.count - CHOICES_SHOWN);
    terminal_newline(terminal);
    for (uint32_t i = 0; i < shown.count; i++)
        print_how(terminal, explanation, shown.items[i], i + 1);
}

static void print_untimed(Terminal *terminal, const Explanation *explanation) {
    terminal_newline(terminal);
    terminal_paragraph(terminal, BOLD, 0, "For `tune` to time (these were not tried)");
    VEC_EACH (item, &explanation->worth_timing) {
        terminal_paragraph(terminal, PLAIN, 2, "`%s`, if %s", item->step, item->when);
        if (item->in_source)
            terminal_paragraph(terminal, PLAIN, DETAIL_INDENT, "in %s: %s",
                               explanation->source_language, item->in_source);
    }
}

void print_advice(Terminal *terminal, const Explanation *explanation) {
    uint32_t tried = explanation->rewrites_tried;
    terminal_newline(terminal);
    if (explanation->not_tried)
        terminal_paragraph(terminal, PLAIN, 0, "No rewrite was tried: %s.", explanation->not_tried);
    else if (explanation->advice.count)
        print_front(terminal, explanation);
    else if (explanation->refusal)
        terminal_paragraph(terminal, YELLOW, 0, "A gain was found, but `rewrite` would fail: %s",
                           explanation->refusal);
    else if (explanation->search_end == SEARCH_COMPLETE && !tried)
        terminal_paragraph(terminal, PLAIN, 0, "No rewrite would save registers or stack here.");
    else if (explanation->search_end != SEARCH_OUT_OF_TIME)
        terminal_paragraph(terminal, PLAIN, 0, "Tried %u rewrite%s, with no gain worth having.",
                           tried, plural(tried));
    if (explanation->search_end == SEARCH_OUT_OF_TIME)
        terminal_paragraph(terminal, YELLOW, 0,
                           "The search was cut short by its budget, after %u rewrite%s; a larger "
                           "--budget lets it go on.",
                           tried, plural(tried));
    else if (explanation->search_end == SEARCH_OUT_OF_RUNS)
        terminal_paragraph(terminal, DIM, 0,
                           "The search stopped at %u rewrites; with -k and --budget it goes on.",
                           tried);
    if (explanation->reassembly && explanation->reassembly->reason)
        print_reassembly(terminal, "The PTX, as it is assembled here,", explanation->reassembly);
    if (explanation->worth_timing.count)
        print_untimed(terminal, explanation);
}
