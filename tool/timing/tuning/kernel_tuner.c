#include "tool/timing/tuning/kernel_tuner.h"

#include "analysis/kernel_fingerprint.h"
#include "ptx/names.h"
#include "tool/guards/checked_rewrite.h"
#include "tool/inputs/metadata.h"
#include "tool/timing/rounds.h"
#include "tool/timing/tuning/whole_module.h"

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
        rewrite_and_check(session->arena, &baseline, &tuner->terms.given, &options, tuner->errors)
            .rewrite.succeeded;
    if (are_sound && !baseline.nvdisasm && !allows_any_fusion(&tuner->terms.given)) {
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
    uint32_t bound = given_block(&tuner->terms.given);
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

static void search_here(KernelTuner *tuner, Replayer *replayer) {
    tuner->finalists = search_at_launch(&tuner->terms, replayer, &tuner->report);
}

static void time_finalists_here(KernelTuner *tuner, Replayer *replayer) {
    const double seconds = 1;
    Arena *arena = tuner->kernel.session->arena;
    Variants searched = variants_of(arena, &tuner->finalists);
    Variants variants = variants_afresh(arena, &searched);
    if (measure_within(replayer, &variants, seconds))
        add_timing(replayer, &variants, &tuner->report);
}

// Other specialisations of a Triton kernel have its name, even if this run had none. Numba's names
// change from run to run, but for their start.
static void name_for_script(const TimedKernel *kernel, TimingReport *report) {
    Arena *arena = kernel->session->arena;
    bool is_numbas = has_numba_counter(report->kernel);
    bool is_ambiguous =
        is_numbas || (!kernel->job->inputs.count && triton_version(arena, kernel->subject->input));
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
        VariantReport *unhinted = &report->timed.items[0].variants.items[report->best_unhinted];
        if ((!best->ptxas_flag || passes_for_module(&tuner->kernel, best)) &&
            (!best->has_hint || !unhinted->ptxas_flag ||
             passes_for_module(&tuner->kernel, unhinted)))
            return true;
    }
}
