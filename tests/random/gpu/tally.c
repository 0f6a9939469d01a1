#include "tests/random/gpu/tally.h"

#include "rewrite/steps/table.h"

RunTally tally_new(Arena *arena) {
    return (RunTally){.by_step = ARENA_ARRAY(arena, RewriteCounts, all_steps.count)};
}

static void count_finding(RewriteCounts *counts, const RewriteFinding *finding) {
    counts->applied += finding->edits_code && !finding->verdict.is_refused;
    counts->pinned += finding->verdict.is_pinned;
    counts->held += finding->verdict.is_held;
    counts->refused += finding->verdict.is_refused;
    counts->with_other_code += finding->changes_machine_code;
    counts->applied_unchecked += finding->edits_code && !finding->is_refused_unchecked;
    counts->harms[finding->harm.kind]++;
    counts->unchecked_harms[finding->unchecked_harm.kind]++;
}

void tally_add(RunTally *tally, const Experiment *experiment, const RewriteFinding *finding) {
    count_finding(&tally->all, finding);
    for (uint32_t i = 0; i < all_steps.count; i++)
        if (has_step(&experiment->steps, all_steps.items[i]))
            count_finding(&tally->by_step[i], finding);
}

static void print_row(const char *title, const RewriteCounts *counts, bool has_run,
                      bool has_run_unchecked) {
    printf("%-28.28s %8u %7u %5u %8u %7u", title, counts->applied, counts->pinned, counts->held,
           counts->refused, counts->harms[HARM_BROKEN]);
    if (has_run)
        printf(" %10u %8u", counts->harms[HARM_LOST_LAUNCH], counts->harms[HARM_CHANGED_BITS]);
    if (has_run && has_run_unchecked)
        printf(" %18u", counts->unchecked_harms[HARM_CHANGED_BITS]);
    printf("\n");
}

void tally_print(const RunTally *tally, bool has_run, bool has_run_unchecked) {
    printf("%-28s  applied  pinned  held  refused  broken%s%s\n", "scripts with",
           has_run ? "  no launch  changed" : "",
           has_run && has_run_unchecked ? "  changed unchecked" : "");
    for (uint32_t i = 0; i < all_steps.count; i++)
        if (tally->by_step[i].applied || tally->by_step[i].refused)
            print_row(all_steps.items[i]->form, &tally->by_step[i], has_run, has_run_unchecked);
    print_row("all", &tally->all, has_run, has_run_unchecked);
    const RewriteCounts *all = &tally->all;
    printf(
        "\n%u kernels, %u of them in CUDA. %u of the applied rewrites changed the machine code.\n",
        tally->kernels, tally->cuda_kernels, all->with_other_code);
    if (has_run)
        printf("%u originals failed or varied.\n"
               "With the check of the arithmetic, %u of %u rewrites changed bits.\n",
               tally->flawed_kernels, all->harms[HARM_CHANGED_BITS], all->applied);
    else
        printf("None was run.\n");
    if (has_run && has_run_unchecked)
        printf("Without it, %u of %u did.\n", all->unchecked_harms[HARM_CHANGED_BITS],
               all->applied_unchecked);
}
