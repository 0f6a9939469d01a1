#include "tool/timing/tuning/tune.h"

#include "analysis/kernel_fingerprint.h"
#include "support/files.h"
#include "tool/timing/tuning/kernel_tuner.h"
#include "tool/timing/tuning/last_word.h"

static bool is_programs_own_ptx(const TimedKernel *kernel) {
    KernelSource source = workload_source(kernel->tour->workload, kernel->profiled);
    return !source.obstacle &&
           kernel_fingerprint(source.kernel) == kernel_fingerprint(kernel->subject->kernel);
}

// NULL after an error.
static const char *write_rewritten(const TimedKernel *kernel, const Strings *steps) {
    Session *session = kernel->session;
    Arena *arena = session->arena;
    const TimingSubject *subject = kernel->subject;
    KernelTrial trial =
        plain_trial(session, subject, subject->file, kernel->tour->workload->gpu.number);
    Baseline baseline;
    trial_baseline(&baseline, arena, &trial);
    trial.baseline = &baseline;
    trial.steps = *steps;
    const PtxFile *file = trial_checked(arena, &trial, session->diagnostics);
    baseline_free(&baseline);
    const char *folder =
        file ? workspace_folder(session->workspace, arena, session->diagnostics) : NULL;
    const char *path = folder ? format_string(arena, "%s/tuned.ptx", folder) : NULL;
    return path && file_write(session->workspace, path, file->source.text, session->diagnostics)
               ? path
               : NULL;
}

// The steps go to the program's own PTX where the input is that. Otherwise the input, rewritten,
// takes the place of the program's module.
static bool plan_for_input(void *context, const Script *script, SwapPlan *plan) {
    const KernelTuner *tuner = context;
    const TimedKernel *kernel = &tuner->kernel;
    Arena *arena = kernel->session->arena;
    plan->needs_no_fallback = true;
    if (!script_has_place(&tuner->terms.given, PLACE_LINE) && is_programs_own_ptx(kernel))
        return true;
    const char *path =
        write_rewritten(kernel, &variant_of(&tuner->report, tuner->report.best)->steps);
    VEC_PUSH(arena, &plan->edited_ptx, path);
    Script *options = ARENA_NEW(arena, Script); // which that file cannot carry
    VEC_EACH (step, script)
        if (script_sets_option(script) && (step->spec->sets_option || !step->spec->apply)) {
            VEC_PUSH(arena, options, *step);
            if (step->spec->selects_kernels) // The edit has changed its fingerprint.
                VEC_LAST(options).names.count = 1;
        }
    plan->script = options;
    return path;
}

static bool give_last_word(KernelTuner *tuner) {
    const TimedKernel *kernel = &tuner->kernel;
    Track track = {kernel->tour->workload, plan_for_input, .context = tuner};
    return judge_with_plan(
        &track, (Entrant){kernel->profiled, kernel->subject->kernel->module, &tuner->report});
}

bool tune(Session *session, const TimingJob *job, const Script *given, double budget,
          TimingReport *report) {
    Workload workload;
    Tour tour = {&workload, .peer = -1};
    KernelTuner tuner = {.terms.given = *given,
                         .errors = session->diagnostics,
                         .terms.may_bound = true,
                         .terms.budget = budget};
    bool is_tuned = workload_open(&workload, session, "tune", &job->program) &&
                    find_kernel_of_inputs(&tuner.kernel, job, &tour) && tuner_start(&tuner);
    for (Stop *stop; is_tuned && (stop = tour_next(&tour));)
        tuner_visit(&tuner, stop);
    is_tuned =
        is_tuned && tuner_finish(&tuner) && !session->diagnostics->errors && give_last_word(&tuner);
    *report = tuner.report;
    report->runs = workload.program.runs;
    workload_close(&workload);
    return is_tuned;
}
