// The table of `report`.
#include "ptx/names.h"
#include "report/labels.h"
#include "report/table.h"
#include "report/views.h"

#include <inttypes.h>

static bool has_ptxas_figures(const ModuleReport *module) {
    VEC_EACH (function, &module->functions)
        if (function->has_ptxas)
            return true;
    return false;
}

static void add_ptxas_cells(Table *table, const FunctionReport *function) {
    Arena *arena = table->terminal->arena;
    const Resources *r = &function->ptxas;
    bool has_own = function->has_ptxas && function->is_kernel;
    table_cell(table, BOLD, has_own ? figure_text(arena, r->registers) : "");
    table_cell(table, r->spill_stores > 0 ? RED : PLAIN,
               function->has_ptxas ? bytes_text(arena, r->spill_stores) : "");
    table_cell(table, r->stack > 0 ? YELLOW : PLAIN,
               function->has_ptxas ? bytes_text(arena, r->stack) : "");
    table_cell(table, PLAIN, has_own ? bytes_text(arena, r->shared) : "");
}

static void add_heading(Table *table, bool with_ptxas) {
    static const char *const ptxas_columns[] = {"ptxas", "spills", "stack", "shared"};
    table_row(table, DIM, "kernel");
    table_cell(table, DIM, "declared");
    table_cell(table, DIM, "live");
    for (size_t i = 0; with_ptxas && i < COUNT_OF(ptxas_columns); i++)
        table_cell(table, DIM, ptxas_columns[i]);
}

// Names go beside their figures if all of them can, and otherwise on lines of their own.
static size_t name_width(const Table *table, const ModuleReport *module) {
    size_t room = table_name_room(table);
    VEC_EACH (function, &module->functions)
        if (qualified_name(function->demangled).length + (function->is_kernel ? 0 : 2) > room)
            return table->terminal->width;
    return room;
}

static const char *row_name(Arena *arena, const FunctionReport *function, size_t width) {
    return function->is_kernel
               ? short_name(arena, function->demangled, width)
               : format_string(arena, "+ %s", short_name(arena, function->demangled, width - 2));
}

// Shortened names that came out the same are told apart by their lines.
static void fill_names(Table *table, const ModuleReport *module) {
    Arena *arena = table->terminal->arena;
    size_t width = name_width(table, module);
    NameMap uses = {0};
    VEC_EACH (function, &module->functions) {
        uint32_t *repeats = name_map_slot(arena, &uses, slice_of(row_name(arena, function, width)));
        *repeats = *repeats != NONE;
    }
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const FunctionReport *function = &module->functions.items[i];
        const char *name = row_name(arena, function, width);
        if (name_map_get(&uses, slice_of(name))) {
            const char *where = format_string(arena, " (line %" PRId64 ")", function->line);
            name = format_string(arena, "%s%s",
                                 row_name(arena, function, table->terminal->width - strlen(where)),
                                 where);
        }
        table->rows.items[i + 1].items[0].text = name;
    }
}

static void print_module(Terminal *terminal, const ModuleReport *module) {
    Arena *arena = terminal->arena;
    print_module_heading(terminal, module);
    print_notes(terminal, module);
    if (!module->functions.count) {
        terminal_paragraph(terminal, DIM, 0, "no function has a body");
        return;
    }

    bool with_ptxas = has_ptxas_figures(module), has_device_functions = false;
    Table table = {.terminal = terminal};
    add_heading(&table, with_ptxas);
    VEC_EACH (function, &module->functions) {
        has_device_functions |= !function->is_kernel;
        table_row(&table, PLAIN, "");
        table_cell(&table, PLAIN, figure_text(arena, function->declared));
        table_cell(&table, PLAIN, figure_text(arena, function->peak.registers));
        if (with_ptxas)
            add_ptxas_cells(&table, function);
    }
    fill_names(&table, module);
    terminal_newline(terminal);
    table_print(&table);
    if (has_device_functions) {
        terminal_newline(terminal);
        terminal_paragraph(terminal, DIM, 0,
                           "+ a device function; ptxas counts its registers with its callers'");
    }
}

void print_report(Terminal *terminal, const Report *report) {
    VEC_EACH (module, report) {
        if (module != report->items)
            terminal_newline(terminal);
        Arena scratch = {0};
        Terminal local = *terminal;
        local.arena = &scratch;
        print_module(&local, module);
        arena_free(&scratch);
    }
}
