// What `tune` and `bench` find in a whole program.
#include "ptx/short_names.h"
#include "tool/views/table.h"
#include "tool/views/timing_view.h"

#include <inttypes.h>

static Strings names_shown(Arena *arena, const ProgramTuning *tuning) {
    Strings names = {0};
    VEC_EACH (kernel, &tuning->kernels)
        if (!kernel->is_slight)
            VEC_PUSH(arena, &names, kernel->demangled);
    return names;
}

// Enough of a fingerprint to tell configurations apart.
static const char *label_of(Arena *arena, const TunedKernel *kernel, const Strings *names,
                            size_t width) {
    enum { DIGITS = 6, MARK = DIGITS + 3 };
    uint32_t namesakes = 0;
    VEC_EACH (name, names)
        namesakes += string_is(*name, kernel->demangled);
    if (!kernel->fingerprint || namesakes < 2)
        return short_name_among(arena, kernel->demangled, names, width);
    return format_string(
        arena, "%s (%.*s)",
        short_name_among(arena, kernel->demangled, names, MAX(width, 2 * MARK) - MARK), DIGITS,
        kernel->fingerprint);
}

static void add_time(Table *table, Style style, int64_t launches, double microseconds,
                     double total) {
    Arena *arena = table->terminal->arena;
    table_cell(table, style, format_string(arena, "%" PRId64, launches));
    table_cell(table, style, duration_text(arena, microseconds));
    table_cell(table, style, format_string(arena, "%.0f%%", 100 * microseconds / total));
}

static void add_outcome(Table *table, const TunedKernel *kernel) {
    static const char *const words[] = {NULL, "none", "no PTX", "not tuned"};
    if (kernel->outcome == TUNED_FASTER)
        table_cell(table, GREEN,
                   format_string(table->terminal->arena, "%.2fx",
                                 gain_of(kernel->timing->program_run.kernel)));
    else
        table_cell(table, PLAIN, words[kernel->outcome]);
}

static void print_kernels(Terminal *terminal, const ProgramTuning *tuning, const Strings *names) {
    enum { FIGURES_WIDTH = 38 };
    static const char *const headings[] = {"launches", "time", "share", "speed-up"};
    Arena *arena = terminal->arena;
    Table table = {.terminal = terminal};
    table_row(&table, BOLD, "kernel");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_cell(&table, BOLD, headings[i]);
    double total = 0, slight_time = 0;
    int64_t slight_launches = 0;
    VEC_EACH (kernel, &tuning->kernels)
        total += kernel->microseconds;
    VEC_EACH (kernel, &tuning->kernels) {
        if (kernel->is_slight) {
            slight_time += kernel->microseconds;
            slight_launches += kernel->launches;
            continue;
        }
        table_row(&table, PLAIN,
                  label_of(arena, kernel, names,
                           MAX(terminal->width, 2 * FIGURES_WIDTH) - FIGURES_WIDTH));
        add_time(&table, PLAIN, kernel->launches, kernel->microseconds, total);
        add_outcome(&table, kernel);
    }
    uint32_t others = tuning->kernels.count - names->count;
    if (others) {
        table_row(&table, DIM, format_string(arena, "%u other%s", others, plural(others)));
        add_time(&table, DIM, slight_launches, slight_time, total);
        table_cell(&table, DIM, "not tuned");
    }
    table_print(&table);
    if (slight_time > total / 10)
        terminal_paragraph(terminal, DIM, 0, "-k chooses among the others.");
}

static const char *account_of(Arena *arena, const TunedKernel *kernel) {
    const TimingReport *timing = kernel->timing;
    if (kernel->outcome == TUNED_FASTER)
        return variant_of(timing, timing->best)->name;
    if (!timing || timing->program_run.verdict != RUN_NOT_NEEDED || passed_over_text(arena, timing))
        return kernel->reason;
    return format_string(arena, "none of %u timed variants is surely faster%s%s%s",
                         timing->search->timed, kernel->reason ? "; " : "",
                         kernel->reason ? kernel->reason : "",
                         timing->search->ran_out ? "; a larger --budget would try more" : "");
}

static void print_remarks(Terminal *terminal, const TunedKernel *kernel) {
    Arena *arena = terminal->arena;
    bool is_faster = kernel->outcome == TUNED_FASTER;
    const char *passed_over = is_faster ? passed_over_text(arena, kernel->timing) : NULL;
    if (passed_over)
        terminal_paragraph(terminal, PLAIN, 2, "%s.", passed_over);
    if (is_faster)
        print_source_changes(terminal, kernel->timing, 2);
    bool has_option = is_faster && variant_of(kernel->timing, kernel->timing->best)->ptxas_flag;
    if (!has_option && kernel->module_options && kernel->with_options.after > 0)
        terminal_paragraph(terminal, PLAIN, 2,
                           "Its module gets %s for another kernel, and it goes from %s.",
                           kernel->module_options, change_text(arena, kernel->with_options));
}

void print_program_tuning(Terminal *terminal, const ProgramTuning *tuning) {
    Arena *arena = terminal->arena;
    Strings names = names_shown(arena, tuning);
    print_kernels(terminal, tuning, &names);
    terminal_newline(terminal);
    VEC_EACH (kernel, &tuning->kernels)
        if (!kernel->is_slight) {
            terminal_paragraph(terminal, kernel->outcome == TUNED_FASTER ? BOLD : PLAIN, 0,
                               "%s: %s", label_of(arena, kernel, &names, terminal->width / 2),
                               account_of(arena, kernel));
            print_remarks(terminal, kernel);
        }
    terminal_newline(terminal);
    if (tuning->gpu.after > 0)
        terminal_paragraph(terminal, GREEN, 0,
                           "All kernels together: %s, in the program's own run.",
                           change_text(arena, tuning->gpu));
    else if (!tuning->device)
        terminal_paragraph(terminal, BOLD, 0, "No kernel was searched, so there are no steps.");
    else
        terminal_paragraph(terminal, BOLD, 0,
                           "Keep the program as it is: no steps are surely faster with the same "
                           "results.");
    terminal_paragraph(terminal, DIM, 0,
                       "The program was run %u time%s. This holds for its data and this GPU.",
                       tuning->runs, plural(tuning->runs));
}

void print_script_timing(Terminal *terminal, const ScriptTiming *timing) {
    const double slight = 0.01;
    Arena *arena = terminal->arena;
    VEC_EACH (kernel, &timing->kernels)
        if (kernel->is_rewritten || kernel->time.before >= slight * timing->gpu.before)
            terminal_paragraph(terminal, kernel->is_rewritten ? PLAIN : DIM, 0, "%s%s: %s",
                               short_name(arena, kernel->demangled, terminal->width / 2),
                               kernel->is_rewritten ? "" : ", not rewritten",
                               kernel->time.after > 0 ? change_text(arena, kernel->time)
                                                      : "it was not timed both ways");
    terminal_paragraph(terminal, BOLD, 0, "All kernels together: %s.",
                       change_text(arena, timing->gpu));
    terminal_paragraph(terminal, DIM, 0,
                       "The fastest of %u run%s each way. Results were not compared.",
                       timing->turns, plural(timing->turns));
}

Slice program_script(Arena *arena, const ProgramTuning *tuning, int64_t dynamic_shared) {
    Buffer text = {.arena = arena};
    start_tuned_script(&text, tuning->device ? tuning->device : tuning->arch, tuning->gpu.after > 0,
                       dynamic_shared);
    VEC_EACH (kernel, &tuning->kernels)
        if (kernel->outcome == TUNED_FASTER)
            add_tuned_section(&text, kernel->timing);
    return buffer_slice(&text);
}
