#include "tool/views/timing_view.h"

#include "tool/views/labels.h"
#include "tool/views/table.h"
#include "tool/views/views.h"

#include <inttypes.h>

static const char *time_text(Arena *arena, double microseconds) {
    return format_string(arena, "%.*f",
                         microseconds < 100    ? 2
                         : microseconds < 1000 ? 1
                                               : 0,
                         microseconds);
}

static void add_change(Table *table, const VariantReport *variant, bool is_own) {
    Arena *arena = table->terminal->arena;
    if (is_own)
        table_cell(table, PLAIN, "");
    else if (variant->pace == PACE_SAME)
        table_cell(table, PLAIN, "none");
    else
        table_cell(table, variant->pace == PACE_FASTER ? GREEN : YELLOW,
                   format_string(arena, "%.2fx", variant->speedup.median));
}

static void add_results(Table *table, const VariantReport *variant, bool is_own) {
    if (!variant->matches)
        table_cell(table, RED, "DIFFER");
    else if (variant->is_identical)
        table_cell(table, PLAIN, is_own ? "" : "identical");
    else if (variant->difference < 0)
        table_cell(table, YELLOW, "vary");
    else
        table_cell(table, YELLOW,
                   format_string(table->terminal->arena, "within %.1e", variant->difference));
}

static void print_variants(Terminal *terminal, const LaunchTiming *launch) {
    const char *const headings[] = {"us", launch->rounds < FEWEST_ROUNDS ? "range" : "99% interval",
                                    "speed-up", "registers", "results"};
    Arena *arena = terminal->arena;
    Table table = {.terminal = terminal, .left_aligned = 1 << 5};
    table_row(&table, BOLD, "variant");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_cell(&table, BOLD, headings[i]);
    VEC_EACH (variant, &launch->variants) {
        bool is_own = variant == launch->variants.items;
        const Interval *time = &variant->microseconds;
        table_row(&table, PLAIN, variant->name);
        if (variant->status != VARIANT_OK) {
            for (size_t i = 1; i < COUNT_OF(headings); i++)
                table_cell(&table, PLAIN, "-");
            table_cell(&table, RED, variant_status_name(variant->status));
            continue;
        }
        table_cell(&table, PLAIN, time_text(arena, time->median));
        table_cell(&table, DIM,
                   format_string(arena, "%s-%s", time_text(arena, time->low),
                                 time_text(arena, time->high)));
        add_change(&table, variant, is_own);
        table_cell(&table, PLAIN, figure_text(arena, variant->registers));
        add_results(&table, variant, is_own);
    }
    table_print(&table);
}

static void print_search(Terminal *terminal, const TimingReport *report) {
    const SearchSummary *search = report->search;
    Buffer text = {.arena = terminal->arena};
    buffer_print(&text,
                 "Tried %u variants in %.0f s: %u timed, %u with the same machine code as "
                 "another, %u refused",
                 search->tried, search->seconds, search->timed, search->duplicates,
                 search->refused);
    if (search->differing)
        buffer_print(&text, ", %u with other results", search->differing);
    if (search->failed)
        buffer_print(&text, ", %u faulted or hung", search->failed);
    terminal_paragraph(terminal, PLAIN, 0, "%s.%s", buffer_string(&text),
                       search->ran_out ? " A larger --budget would try more." : "");
    if (report->best_of_flags != NONE) {
        if (is_faster_overall(report, report->best_of_flags))
            terminal_paragraph(terminal, PLAIN, 0, "Flags alone give %.2fx (%s).",
                               overall_speedup(report, report->best_of_flags),
                               variant_of(report, report->best_of_flags)->name);
        else
            terminal_paragraph(terminal, PLAIN, 0, "Flags alone gain nothing.");
    }
}

static void print_program_run(Terminal *terminal, const ProgramRun *run) {
    Arena *arena = terminal->arena;
    Buffer steps = {.arena = arena};
    VEC_EACH (step, &run->steps)
        buffer_print(&steps, "%s%s", steps.length ? "; " : "", *step);
    if (run->kernel.after > 0)
        terminal_paragraph(terminal, PLAIN, 0,
                           "In the program's own run, all its launches go from %s, and all kernels "
                           "together from %s.",
                           change_text(arena, run->kernel), change_text(arena, run->gpu));
    if (run->verdict == RUN_DROPPED)
        terminal_paragraph(terminal, YELLOW, 0, "`%s` is dropped: %s.", buffer_string(&steps),
                           run->reason);
    if (run->verdict == RUN_IMPOSSIBLE)
        terminal_paragraph(terminal, YELLOW, 0,
                           "Only replays speak for the steps, as the program could not be timed "
                           "with them: %s.",
                           run->reason);
}

static double tuned_speedup(const TimingReport *report) {
    return report->program_run.verdict == RUN_KEPT ? gain_of(report->program_run.kernel)
                                                   : overall_speedup(report, report->best);
}

void print_source_changes(Terminal *terminal, const TimingReport *report, int indent) {
    const VariantReport *best = variant_of(report, report->best);
    Strings shown = {0};
    for (uint32_t i = 0; i < best->in_source.count; i++) {
        const char *words = best->in_source.items[i];
        strings_add_once(terminal->arena, &shown,
                         words ? words
                               : format_string(terminal->arena, "`%s` has no form in the source",
                                               best->steps.items[i]));
    }
    if (shown.count)
        terminal_paragraph(terminal, PLAIN, indent,
                           "The like in %s, which was not timed:", report->source_language);
    VEC_EACH (words, &shown)
        terminal_paragraph(terminal, PLAIN, indent + 2, "%s", *words);
    if (best->has_guards)
        terminal_paragraph(terminal, PLAIN, indent,
                           "Only as a step is %s sure to keep the module's last bits and launches.",
                           best->ptxas_flag);
}

static void print_verdict(Terminal *terminal, const TimingReport *report) {
    const VariantReport *best = variant_of(report, report->best);
    const char *passed_over = passed_over_text(terminal->arena, report);
    if (passed_over)
        terminal_paragraph(terminal, YELLOW, 0, "%s.", passed_over);
    terminal_newline(terminal);
    if (!report->best)
        terminal_paragraph(terminal, BOLD, 0,
                           "Keep the original: no steps are surely faster with the same results.");
    else if (!best->steps.count)
        terminal_paragraph(terminal, BOLD, 0,
                           "The PTX is %.2fx as fast with no steps, so the program's kernel was "
                           "built otherwise.",
                           tuned_speedup(report));
    else
        terminal_paragraph(terminal, GREEN, 0, "%.2fx as fast with:", tuned_speedup(report));
    VEC_EACH (step, &best->steps)
        terminal_paragraph(terminal, BOLD, 2, "%s", *step);
    print_source_changes(terminal, report, 0);
    if (!report->best && report->limit)
        terminal_paragraph(terminal, PLAIN, 0, "What limits it: %s.", report->limit);
}

static void print_launch(Terminal *terminal, const TimingReport *report,
                         const LaunchTiming *launch) {
    Arena *arena = terminal->arena;
    terminal_paragraph(terminal, PLAIN, 0, "launch %" PRId64 " of %" PRId64 ", %s%s, on %s",
                       launch->number, report->launches, shape_text(arena, &launch->shape),
                       launch->in_graph ? ", in a graph" : "", report->device);
    const char *cache = launch->is_cold ? "; it is timed with the cache emptied" : "";
    if (launch->share >= 0 && report->launches > 1)
        terminal_paragraph(terminal, DIM, 0,
                           "launches like it take %s each in the program, and %.0f%% of the "
                           "kernel's time%s",
                           duration_text(arena, launch->in_program), 100 * launch->share, cache);
    else if (launch->in_program >= 0)
        terminal_paragraph(terminal, DIM, 0, "it takes %s in the program%s",
                           duration_text(arena, launch->in_program), cache);
    terminal_newline(terminal);
    print_variants(terminal, launch);
    terminal_newline(terminal);
}

static void print_overall(Terminal *terminal, const TimingReport *report) {
    for (uint32_t i = 1; i < report->timed.items[0].variants.count; i++)
        if (overall_speedup(report, i) > 0)
            terminal_paragraph(terminal, PLAIN, 0,
                               "%s: %.2fx over these launches, each by its share",
                               variant_of(report, i)->name, overall_speedup(report, i));
    terminal_newline(terminal);
}

void print_timing(Terminal *terminal, const TimingReport *report) {
    Arena *arena = terminal->arena;
    terminal_paragraph(terminal, BOLD, 0, "%s",
                       short_name(arena, report->demangled, terminal->width));
    VEC_EACH (launch, &report->timed)
        print_launch(terminal, report, launch);
    if (report->search) {
        print_search(terminal, report);
        print_program_run(terminal, &report->program_run);
        print_verdict(terminal, report);
        terminal_newline(terminal);
    } else if (report->timed.count > 1) {
        print_overall(terminal, report);
    }
    if (report->reassembly && report->reassembly->reason)
        print_reassembly(terminal, "The unchanged PTX, as it is assembled here,",
                         report->reassembly);
    terminal_paragraph(terminal, DIM, 0,
                       "Medians of %u shuffled rounds; the program was run %u times. They hold for "
                       "its data and this GPU.",
                       report->timed.items[0].rounds, report->runs);
}

void start_tuned_script(Buffer *text, const char *device, bool has_steps, int64_t dynamic_shared) {
    buffer_print(text, "# From ptxlive tune, on %.*s. Other data or another GPU may differ.\n",
                 (int)strcspn(device, "\r\n"), device);
    if (!has_steps)
        buffer_print(text, "# No steps were surely faster, so there are none.\n");
    else if (dynamic_shared != UNKNOWN)
        buffer_print(text, "# Apply it with --dynamic-shared %" PRId64 ".\n", dynamic_shared);
}

void add_tuned_section(Buffer *text, const TimingReport *report) {
    buffer_print(text, "# %.2fx as fast%s. The program's blocks had at most %u threads.\n%s",
                 tuned_speedup(report),
                 report->program_run.verdict == RUN_KEPT ? "" : " in replays",
                 report->largest_block,
                 tuned_section(text->arena, report, &variant_of(report, report->best)->steps));
}

Slice tuned_script(Arena *arena, const TimingReport *report, int64_t dynamic_shared) {
    Buffer text = {.arena = arena};
    bool has_steps = variant_of(report, report->best)->steps.count;
    start_tuned_script(&text, report->device, has_steps, dynamic_shared);
    if (has_steps)
        add_tuned_section(&text, report);
    return buffer_slice(&text);
}
