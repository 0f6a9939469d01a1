#include "tests/random/gpu/campaign.h"

#include "rewrite/steps/table.h"
#include "support/map.h"

StepSpecs steps_named(Arena *arena, const char *with) {
    StepSpecs specs = {0};
    for (Slice rest = slice_of(with), name; slice_next(&rest, ',', &name);) {
        uint32_t count_before = specs.count;
        for (uint32_t i = 0; i < all_steps.count; i++) {
            const StepSpec *spec = all_steps.items[i];
            if (spec->apply && !spec->sets_option &&
                slice_equals(name, (Slice){spec->form, strcspn(spec->form, " ")}))
                VEC_PUSH(arena, &specs, spec);
        }
        if (specs.count == count_before)
            return (StepSpecs){0};
    }
    return specs;
}

TestRig campaign_rig(Campaign *campaign, uint32_t worker) {
    return (TestRig){campaign->session, campaign->generator.target,
                     campaign->options.no_gpu ? NULL : &campaign->runners[worker % RUNNER_COUNT],
                     campaign->options.skips_unchecked};
}

Harm campaign_harm(const Campaign *campaign, const RewriteFinding *finding) {
    Harm unchecked = finding->unchecked_harm;
    unchecked.is_unchecked = true;
    bool is_allowed = unchecked.kind == HARM_CHANGED_BITS && !campaign->options.fails_unchecked;
    return finding->harm.kind || is_allowed ? finding->harm : unchecked;
}

Experiment campaign_experiment(Arena *arena, const Campaign *campaign, const Specimen *specimen,
                               uint32_t script) {
    Random random = {
        hash_mix(hash_mix(2, campaign->generator.seed), pair_key(specimen->number, script))};
    if (!campaign->options.with)
        return (Experiment){*specimen, draw_steps(arena, specimen, gpu_launches(), NULL,
                                                  ALLOW_ANY_FUSION, &random)};
    Experiment experiment = {*specimen, {0}};
    StepSpecs untried = steps_named(arena, campaign->options.with);
    while (untried.count && !experiment.steps.count) {
        const StepSpec **spec = &untried.items[random_below(&random, untried.count)];
        experiment.steps =
            draw_steps(arena, specimen, gpu_launches(), *spec, ALLOW_ANY_FUSION, &random);
        *spec = VEC_POP(&untried);
    }
    return experiment;
}

static bool wants_more(Campaign *campaign) {
    const CampaignOptions *options = &campaign->options;
    pthread_mutex_lock(&campaign->lock);
    bool wanted = campaign->tally.all.applied < options->rewrites &&
                  seconds_now() - campaign->start < (double)options->seconds &&
                  !campaign->session->diagnostics->errors;
    pthread_mutex_unlock(&campaign->lock);
    return wanted;
}

// The kernels of a batch are of one dialect.
static Specimens generate_batch(Arena *arena, const Campaign *campaign, uint32_t batch) {
    const CampaignOptions *options = &campaign->options;
    Specimens specimens = {0};
    for (uint32_t i = 0; i < (options->only == UNKNOWN ? options->kernels : 1); i++) {
        uint32_t turn = batch / DIALECT_PERIOD * (uint32_t)options->kernels + i,
                 number = options->only == UNKNOWN ? turn * DIALECT_PERIOD + batch % DIALECT_PERIOD
                                                   : (uint32_t)options->only;
        VEC_PUSH(arena, &specimens, specimen_generate(arena, &campaign->generator, number));
    }
    return specimens;
}

static void record_originals(Campaign *campaign, const KernelBatch *batch) {
    pthread_mutex_lock(&campaign->lock);
    for (uint32_t i = 0; i < batch->specimens.count; i++) {
        campaign->tally.kernels++;
        campaign->tally.cuda_kernels += batch->specimens.items[i].dialect != WRITTEN_IN_PTX;
        campaign->tally.flawed_kernels += batch->flaws[i] != NULL;
        if (batch->flaws[i])
            printf("Before any rewrite, %s\n", batch->flaws[i]);
    }
    pthread_mutex_unlock(&campaign->lock);
}

static void record_findings(Campaign *campaign, const Experiment *experiments,
                            const RewriteFinding *findings, uint32_t count, uint32_t script) {
    Arena *arena = campaign->session->arena;
    pthread_mutex_lock(&campaign->lock);
    for (uint32_t i = 0; i < count; i++) {
        tally_add(&campaign->tally, &experiments[i], &findings[i]);
        Harm harm = campaign_harm(campaign, &findings[i]);
        if (!harm.kind)
            continue;
        harm.message = string_copy(arena, harm.message);
        VEC_PUSH(arena, &campaign->casualties,
                 (Casualty){experiments[i].specimen.number, script, harm});
    }
    printf("%4.0f s: %u rewrites, %u failures\n", seconds_now() - campaign->start,
           campaign->tally.all.applied, campaign->casualties.count);
    pthread_mutex_unlock(&campaign->lock);
}

// A rewrite counts once, whichever scripts lead to it.
static bool is_repeat(Arena *arena, NumberMap *seen, const Experiment *experiment) {
    Arena scratch = {0};
    Application application = apply_steps(&scratch, experiment, ALLOW_ANY_FUSION);
    uint32_t *times = number_map_slot(arena, seen, hash_slice(application.draft.file->code));
    bool was_seen = *times != NONE && !application.fault;
    *times = 1;
    arena_free(&scratch);
    return was_seen;
}

static void try_scripts(Arena *arena, Campaign *campaign, KernelBatch *batch) {
    NumberMap seen = {0};
    uint32_t count = batch->specimens.count;
    for (uint32_t script = 0; script < campaign->options.scripts && wants_more(campaign);
         script++) {
        Arena scratch = {0};
        Experiment *experiments = ARENA_ARRAY(&scratch, Experiment, count);
        for (uint32_t i = 0; i < count; i++) {
            experiments[i] =
                campaign_experiment(&scratch, campaign, &batch->specimens.items[i], script);
            if (is_repeat(arena, &seen, &experiments[i]))
                experiments[i].steps.count = 0;
        }
        record_findings(campaign, experiments, batch_try(&scratch, batch, experiments), count,
                        script);
        arena_free(&scratch);
    }
}

static void run_batch(Campaign *campaign, uint32_t worker, uint32_t number) {
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Specimens specimens = generate_batch(&arena, campaign, number);
    KernelBatch batch;
    if (specimens_compile(&arena, &campaign->generator, &specimens, &diagnostics) &&
        batch_open(&arena, &batch, campaign_rig(campaign, worker), specimens, &diagnostics)) {
        record_originals(campaign, &batch);
        try_scripts(&arena, campaign, &batch);
        batch_close(&batch);
    } else {
        pthread_mutex_lock(&campaign->lock);
        diagnostics_merge(campaign->session->diagnostics, &diagnostics);
        pthread_mutex_unlock(&campaign->lock);
    }
    arena_free(&arena);
}

static void work(void *context, uint32_t worker) {
    Campaign *campaign = context;
    while (wants_more(campaign)) {
        pthread_mutex_lock(&campaign->lock);
        uint32_t number = campaign->batches_begun++;
        pthread_mutex_unlock(&campaign->lock);
        run_batch(campaign, worker, number);
    }
}

void campaign_run(Campaign *campaign) {
    Pool *pool = &campaign->session->pool;
    if (campaign->options.only == UNKNOWN)
        pool_for(pool, (uint32_t)pool->threads, work, campaign);
    else
        run_batch(campaign, 0, 0);
}
