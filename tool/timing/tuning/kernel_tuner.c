#include "tool/timing/tuning/kernel_tuner.h"

#include "analysis/kernel_fingerprint.h"
#include "ptx/names.h"
#include "tool/guards/checked_rewrite.h"
#include "tool/inputs/metadata.h"
#include "tool/measure/isolate.h"
#include "tool/timing/rounds.h"
#include "tool/timing/tuning/advised.h"
#include "tool/timing/tuning/finalists.h"
#include "tool/timing/tuning/limits.h"
#include "tool/timing/tuning/option_trials.h"

#include <math.h>

static const double ADVICE_SHARE = 0.25; // of the budget, at most

// The search at one launch.
typedef struct {
    Session *session;
    const TimingSubject *subject;
    Replayer *replayer;
    Trials trials;
    Baseline baseline;
    double start, budget;
    Candidates timed;
} Tuner;

static bool fail_tuning(Diagnostics *errors, const char *what, const char *why) {
    return fail(errors, STATUS_BAD_INPUT, "%s: %s", what, why);
}

static bool allows_any_fusion(const Script *script) {
    VEC_EACH (step, script)
        if (step->spec->grants == LICENCE_ANY_FUSION)
            return true;
    return false;
}

// The user's own steps are applied once by themselves, so that a refusal names its line. Likewise a
// missing tool is named here, as it would refuse every variant.
static bool check_given_steps(const KernelTuner *tuner) {
    Session *session = tuner->kernel.session;
    const TimingSubject *subject = tuner->kernel.subject;
    KernelTrial whole =
        plain_trial(session, subject, subject->file, tuner->kernel.tour->workload->gpu.number);
    Baseline baseline;
    trial_baseline(&baseline, session->arena, &whole);
    RewriteOptions options = {.dynamic_shared =
                                  dynamic_shared_of(&session->settings, subject->input)};
    VEC_PUSH(session->arena, &options.kernels, subject->kernel->name);
    bool are_sound =
        rewrite_and_check(session->arena, &baseline, &tuner->given, &options, tuner->errors)
            .rewrite.succeeded;
    if (are_sound && !baseline.nvdisasm && !allows_any_fusion(&tuner->given)) {
        Draft unchanged = draft_of_original(subject->file);
        ArithmeticJob job = {
            .baseline = &baseline, .draft = &unchanged, .changed_kernel = subject->kernel->name};
        ArithmeticResult result = keep_arithmetic(session->arena, &job, tuner->errors);
        are_sound = tell_refusals(&job, &result, "tuning", "-e 'assume any-fusion' allows a change",
                                  tuner->errors);
    }
    baseline_free(&baseline);
    return are_sound;
}

static bool check_given_bounds(const KernelTuner *tuner) {
    Session *session = tuner->kernel.session;
    Arena *arena = session->arena;
    Launches all = tuner->kernel.launches;
    uint32_t bound = given_block(&tuner->given);
    int64_t dynamic = session->settings.dynamic_shared;
    if (bound && bound < all.largest_block)
        return fail_tuning(
            tuner->errors, format_string(arena, "`%s` is refused", block_bound_step(arena, bound)),
            format_string(arena, "the program launches blocks of %u threads", all.largest_block));
    if (dynamic != UNKNOWN && dynamic < all.largest_dynamic_shared)
        return fail_tuning(
            tuner->errors, "the given dynamic shared memory is too little",
            format_string(arena, "the program launches with %u bytes", all.largest_dynamic_shared));
    return true;
}

// Under -rdc the link needs all of the object.
static void choose_file(Tuner *tuner) {
    const TimingSubject *subject = tuner->subject;
    const PtxFile *alone = script_has_place(tuner->trials.given, PLACE_LINE) || subject->link
                               ? NULL
                               : isolate_kernel(tuner->session->arena, subject->file,
                                                &subject->graph, subject->kernel);
    KernelTrial *plain = &tuner->trials.plain;
    *plain = plain_trial(tuner->session, subject, alone ? alone : subject->file,
                         tuner->replayer->facts.arch);
    trial_baseline(&tuner->baseline, tuner->session->arena, plain);
    plain->baseline = &tuner->baseline;
}

static bool try_and_keep(Tuner *tuner, const Candidates *candidates) {
    if (!try_candidates(&tuner->trials, candidates))
        return false;
    VEC_EACH (candidate, candidates)
        if ((*candidate)->outcome == TRIAL_TIMED)
            VEC_PUSH(tuner->session->arena, &tuner->timed, *candidate);
    return true;
}

// The PTX with only the given steps is tried whatever the budget. If it is not right, nothing that
// is made from it can be.
static const Candidate *try_starting_point(Tuner *tuner) {
    Trials *trials = &tuner->trials;
    Arena *arena = tuner->session->arena;
    Candidates candidates = {0};
    Candidate *plain = candidate_new(trials, (Strings){0}, false);
    trials->start = plain;
    plain->is_flags_only = !trials->given->count;
    VEC_PUSH(arena, &candidates, plain);
    trials->deadline = INFINITY;
    if (!try_and_keep(tuner, &candidates))
        return NULL;
    const VariantReport *report = &plain->variant->report;
    if (plain->outcome == TRIAL_TIMED)
        return plain;
    fail_tuning(
        tuner->replayer->errors,
        format_string(arena, "%s%s %s",
                      tuner->replayer->job->inputs.count ? tuner->subject->input->name : "its PTX",
                      trials->given->count ? " with the given steps" : "",
                      report->status == VARIANT_OK && !report->matches
                          ? "gives other results than the program's kernel"
                          : "cannot stand in for the program's kernel"),
        report->reason ? report->reason : "it does not fit the program's launches");
    return NULL;
}

static bool try_options(Tuner *tuner, bool is_over) {
    Candidates candidates = {0};
    add_lone_options(&tuner->trials, &candidates);
    add_options_to_leaders(&tuner->trials, &tuner->timed, is_over, &candidates);
    return try_and_keep(tuner, &candidates);
}

static bool try_wave(Tuner *tuner, RecipeSearch *search, uint32_t first) {
    Arena *arena = tuner->session->arena;
    Trials *trials = &tuner->trials;
    enum { AHEAD_OF_OPTIONS = 8 }; // so that a short search tries those too
    Candidates recipes = {0}, candidates = {0};
    for (uint32_t i = first; i < search->trials.count; i++) {
        Recipe recipe = search->trials.items[i].recipe;
        Strings moves = {0};
        bool needs_block = add_recipe_steps(arena, search->moves, recipe, &moves);
        Candidate *candidate = candidate_new(trials, moves, needs_block);
        recipe.choice[SLOT_LIMIT] = 0;
        candidate->is_flags_only =
            !trials->given->count && memcmp(&recipe, &(Recipe){{0}}, sizeof recipe) == 0;
        VEC_PUSH(arena, &recipes, candidate);
        VEC_PUSH(arena, &candidates, candidate);
        if (recipes.count == AHEAD_OF_OPTIONS)
            add_lone_options(trials, &candidates);
    }
    if (!try_and_keep(tuner, &candidates) || !try_options(tuner, false))
        return false;
    for (uint32_t i = first; i < search->trials.count; i++) {
        search->trials.items[i].outcome = recipes.items[i - first]->outcome;
        search->trials.items[i].speedup = recipes.items[i - first]->speedup;
    }
    tell_user(tuner->session, "%s, %.0f s: %u variants tried, %u timed; the best so far is %.2fx",
              kernel_label(tuner->replayer->kernel), seconds_now() - tuner->start,
              trials->summary.tried, trials->summary.timed, trials->best_speedup);
    return true;
}

static double final_seconds(const Tuner *tuner) {
    return fmin(3, tuner->budget / 10);
}

static Proposer proposer_for(const Tuner *tuner) {
    const Replayer *replayer = tuner->replayer;
    TunedLaunch launch = {.microseconds = replayer->stop->pick.microseconds,
                          .sms = replayer->facts.sms,
                          .is_cooperative = replayer->facts.is_cooperative};
    memcpy(launch.grid, replayer->shape.grid, sizeof launch.grid);
    memcpy(launch.block, replayer->shape.block, sizeof launch.block);
    return (Proposer){.arena = tuner->session->arena,
                      .kernel = tuner->subject->kernel,
                      .functions = AS_LIST(tuner->subject->functions),
                      .gpu = gpu_find(replayer->facts.arch),
                      .launch = launch,
                      .is_for_run = !replayer->job->inputs.count,
                      .registers = (uint32_t)tuner->trials.start->variant->report.registers,
                      .block = tuner->trials.launches.largest_block};
}

static bool search_steps(Tuner *tuner) {
    enum { FINAL_RUNS = (MOST_FINALISTS + 1) * (FEWEST_ROUNDS + 3) };
    const Replayer *replayer = tuner->replayer;
    const TimingSubject *subject = tuner->subject;
    Trials *trials = &tuner->trials;
    const Candidate *plain = try_starting_point(tuner);
    if (!plain)
        return false;
    double run_seconds = replayer->own->report.microseconds.median / 1e6;
    trials->deadline =
        tuner->start + tuner->budget - 1.5 * fmax(final_seconds(tuner), FINAL_RUNS * run_seconds);

    // A kernel whose address is taken may be launched from the GPU, where no one sees its blocks.
    trials->may_bound &=
        !subject->kernel->module->symbols.items[subject->kernel->symbol].address_taken;
    Moves moves = moves_for(proposer_for(tuner), trials->may_bound);
    add_advised_recipes(tuner->session->arena, trials,
                        seconds_now() + (trials->deadline - seconds_now()) * ADVICE_SHARE, &moves);
    RecipeSearch search = {.arena = tuner->session->arena, .moves = &moves};
    trials->is_cut_short = trials->summary.ran_out = false;
    for (uint32_t first = 1; !trials->is_cut_short && search_advance(&search);
         first = search.trials.count) {
        search.trials.items[0].outcome = plain->outcome;
        search.trials.items[0].speedup = plain->speedup;
        if (!try_wave(tuner, &search, first))
            return false;
    }
    return try_options(tuner, true);
}

static void search_here(KernelTuner *owner, Replayer *replayer) {
    const double share_at_limit = 0.25;
    const TimedKernel *kernel = &owner->kernel;
    Arena *arena = kernel->session->arena;
    TimingReport *report = &owner->report;
    Tuner tuner = {kernel->session, kernel->subject, replayer, .start = seconds_now(),
                   .budget = owner->budget};
    tuner.trials = (Trials){replayer, &owner->given, .launches = kernel->launches,
                            .may_bound = owner->may_bound};
    PlainLimit limit = plain_limit(arena, replayer);
    report->limit = limit.text;
    report->was_unbounded = !owner->may_bound;
    if (limit.leaves_little && owner->shares_budget)
        tuner.budget *= share_at_limit;
    choose_file(&tuner);
    report->reassembly = trial_reassembly(arena, &tuner.trials.plain);
    if (search_steps(&tuner) &&
        time_finalists(replayer, &tuner.timed, final_seconds(&tuner), &owner->finalists)) {
        Variants variants = variants_of(arena, &owner->finalists);
        add_timing(replayer, &variants, report);
    }
    baseline_free(&tuner.baseline);
    tuner.trials.summary.seconds = seconds_now() - tuner.start;
    report->search = arena_copy(arena, &tuner.trials.summary, sizeof(SearchSummary));
}

static void time_finalists_here(KernelTuner *tuner, Replayer *replayer) {
    const double seconds = 1;
    Arena *arena = tuner->kernel.session->arena;
    Variants searched = variants_of(arena, &tuner->finalists);
    Variants variants = variants_afresh(arena, &searched);
    if (measure_variants(replayer, &variants, seconds))
        add_timing(replayer, &variants, &tuner->report);
}

// Other specialisations of a Triton kernel have its name, even if this run had none. Numba's names
// change from run to run, but for their start.
static void name_for_script(const TimedKernel *kernel, TimingReport *report) {
    Arena *arena = kernel->session->arena;
    bool is_numbas = has_numba_counter(report->kernel);
    bool is_ambiguous = is_numbas || (!kernel->job->inputs.count && report->is_tritons);
    report->glob = is_numbas ? kernel_label(kernel) : glob_for_any_path(arena, report->kernel);
    VEC_EACH (other, &kernel->tour->workload->profile.kernels)
        is_ambiguous |=
            *other != kernel->profiled &&
            name_matches(arena, report->glob, (*other)->identity.name, (*other)->demangled);
    if (is_ambiguous)
        report->fingerprint = fingerprint_text(arena, kernel_fingerprint(kernel->subject->kernel));
}

bool tuner_start(KernelTuner *tuner) {
    const TimedKernel *kernel = &tuner->kernel;
    tuner->report = timing_report_for(kernel);
    tuner->report.is_tritons = triton_version(kernel->session->arena, kernel->subject->input);
    name_for_script(kernel, &tuner->report);
    if (!check_given_bounds(tuner) || !check_given_steps(tuner))
        return false;
    VEC_EACH (stop, &kernel->stops)
        (*stop)->owner = tuner;
    return kernel->stops.items[0]->is_wanted = true;
}

static bool is_any_faster(const TimingReport *report) {
    for (uint32_t i = 1; report->timed.count && i < report->timed.items[0].variants.count; i++)
        if (is_faster_overall(report, i))
            return true;
    return false;
}

static bool is_known_gpu(const Replayer *replayer) {
    return gpu_find(replayer->facts.arch) ||
           fail(replayer->session->diagnostics, STATUS_TOOL_FAILED, "ptxlive does not know sm_%u",
                replayer->facts.arch);
}

void tuner_visit(KernelTuner *tuner, Stop *stop) {
    const TimedKernel *kernel = &tuner->kernel;
    Session *session = kernel->session;
    bool is_first = stop == kernel->stops.items[0];
    Diagnostics lesser = {.arena = session->arena};
    Replayer replayer;
    if (replayer_begin(&replayer, kernel, stop, is_first ? tuner->errors : &lesser) &&
        is_known_gpu(&replayer) && prepare_own_kernel(&replayer))
        is_first ? search_here(tuner, &replayer) : time_finalists_here(tuner, &replayer);
    diagnostics_merge_as_warnings(session->diagnostics, &lesser);
    replayer_finish(&replayer);
    for (uint32_t i = 1; is_first && i < kernel->stops.count; i++) {
        Stop *other = kernel->stops.items[i];
        other->is_wanted = is_any_faster(&tuner->report);
        other->is_over = !other->is_wanted;
    }
}

bool tuner_finish(KernelTuner *tuner) {
    finish_timing_report(&tuner->kernel, &tuner->report);
    TimingReport *report = &tuner->report;
    if (!report->timed.count)
        return false;
    for (;;) {
        choose_best(&tuner->finalists, report);
        VariantReport *best = &report->timed.items[0].variants.items[report->best];
        if (!best->ptxas_flag || passes_for_module(&tuner->kernel, best))
            return true;
    }
}
