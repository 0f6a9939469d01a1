#include "tool/timing/tuning/whole_module.h"

#include "tool/timing/variant.h"

bool passes_for_module(const TimedKernel *kernel, VariantReport *variant) {
    Session *session = kernel->session;
    Arena scratch = {0};
    Diagnostics errors = {.arena = &scratch};
    const TimingSubject *subject = kernel->subject;
    KernelTrial trial =
        plain_trial(session, subject, subject->file, kernel->tour->workload->gpu.number);
    Baseline baseline;
    bool was_held = false;
    uint32_t pins = 0;
    tell_user(session, "checking %s on the whole module of %s", variant->ptxas_flag,
              kernel_label(kernel));
    trial_baseline(&baseline, &scratch, &trial);
    trial.baseline = &baseline;
    trial.steps = variant->steps;
    trial.was_held = &was_held;
    trial.pins = &pins;
    if (!trial_checked(&scratch, &trial, &errors))
        variant->passed_over = format_string(session->arena, "in its whole module, %s",
                                             first_error(&errors, "it could not be built"));
    variant->has_guards = was_held || pins;
    baseline_free(&baseline);
    arena_free(&scratch);
    return !variant->passed_over;
}
