// What failed, as small cases and the commands that show them again.
#include "support/files.h"
#include "tests/random/gpu/campaign.h"
#include "tests/random/shrink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    Campaign *campaign;
    Arena *arena;
    TestRig rig;
    Harm harm; // that of the smallest case so far
} Inquest;

static uint32_t find_same_harm(void *context, const Experiment *experiments, uint32_t count) {
    Inquest *inquest = context;
    Arena arena = {0};
    Specimens specimens = {0};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(&arena, &specimens, experiments[i].specimen);
    KernelBatch batch;
    uint32_t found = NONE;
    if (batch_open(&arena, &batch, inquest->rig, specimens, &(Diagnostics){.arena = &arena})) {
        const RewriteFinding *findings = batch_try(&arena, &batch, experiments);
        for (uint32_t i = 0; found == NONE && i < count; i++) {
            Harm harm = campaign_harm(inquest->campaign, &findings[i]);
            if (harm.kind == inquest->harm.kind) {
                inquest->harm = harm;
                inquest->harm.message = string_copy(inquest->arena, harm.message);
                found = i;
            }
        }
        batch_close(&batch);
    }
    arena_free(&arena);
    return found;
}

static void show_case(Inquest *inquest, const Casualty *casualty, const Experiment *small,
                      Diagnostics *diagnostics) {
    Arena *arena = inquest->arena;
    const CampaignOptions *options = &inquest->campaign->options;
    Workspace *workspace = inquest->campaign->session->workspace;
    Leniency leniency = inquest->harm.is_unchecked ? ALLOW_ANY_FUSION : OBJECT_TO_ALL;
    const char *stem = format_string(arena, "%s/seed%" PRId64 "-kernel%u-script%u", options->folder,
                                     options->seed, casualty->number, casualty->script);
    mkdir(options->folder, 0777);
    file_write(workspace, format_string(arena, "%s.ptx", stem), small->specimen.file->source.text,
               diagnostics);
    file_write(workspace, format_string(arena, "%s.steps", stem),
               slice_of(script_text(arena, small, leniency)), diagnostics);
    printf("\n== Kernel %u with its script %u, shrunk: %s\n\n%s\n"
           "To rewrite it: ptxlive rewrite %s.ptx -f %s.steps --arch %s -o -\n"
           "To run it again: %s --seed %" PRId64 " --only %u --scripts %u%s%s%s%s\n",
           casualty->number, casualty->script, inquest->harm.message,
           describe_experiment(arena, small, leniency), stem, stem,
           target_name(arena, inquest->rig.target), options->program, options->seed,
           casualty->number, casualty->script + 1, options->fails_unchecked ? " --unchecked" : "",
           options->no_gpu ? " --no-gpu" : "", options->with ? " --with " : "",
           options->with ? options->with : "");
}

static uint32_t count_to_shrink(const Campaign *campaign) {
    return MIN(campaign->casualties.count, (uint32_t)campaign->options.shrunk);
}

// They are taken evenly from the sorted list, so that they are of different kinds.
static void shrink_casualty(void *context, uint32_t index) {
    Campaign *campaign = context;
    const Casualty *casualty =
        &campaign->casualties
             .items[(uint64_t)index * campaign->casualties.count / count_to_shrink(campaign)];
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Inquest inquest = {campaign, &arena, campaign_rig(campaign, index), casualty->harm};
    Specimen specimen = specimen_generate(&arena, &campaign->generator, casualty->number);
    if (specimens_compile(&arena, &campaign->generator, &(Specimens){&specimen, 1, 1},
                          &diagnostics)) {
        Experiment small =
            shrink(&arena, &campaign->generator,
                   campaign_experiment(&arena, campaign, &specimen, casualty->script),
                   find_same_harm, &inquest);
        show_case(&inquest, casualty, &small, &diagnostics);
    }
    diagnostics_flush(&diagnostics, stderr, false);
    arena_free(&arena);
}

static int compare_casualties(const void *first, const void *second) {
    const Casualty *a = first, *b = second;
    if (a->harm.kind != b->harm.kind)
        return ORDER(a->harm.kind, b->harm.kind);
    return a->script != b->script ? ORDER(a->script, b->script) : ORDER(a->number, b->number);
}

void report_casualties(Campaign *campaign) {
    enum { MOST_LISTED = 200 };
    uint32_t count = campaign->casualties.count;
    VEC_SORT(&campaign->casualties, compare_casualties);
    for (uint32_t i = 0; i < MIN(count, MOST_LISTED); i++) {
        const Casualty *casualty = &campaign->casualties.items[i];
        printf("%sKernel %u, script %u: %s\n", i ? "" : "\n", casualty->number, casualty->script,
               casualty->harm.message);
    }
    pool_for(&campaign->session->pool, count_to_shrink(campaign), shrink_casualty, campaign);
}
