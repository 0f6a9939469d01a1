#include "tool/timing/bench.h"

#include "ptx/short_names.h"
#include "tool/timing/rounds.h"

#include <inttypes.h>

typedef struct {
    Arena arena;
    Diagnostics diagnostics;
} Worker;

typedef struct {
    const Replayer *replayer;
    Variants variants; // by subject
    Worker *workers;
} BenchBuilds;

static void assemble(void *context, uint32_t index) {
    BenchBuilds *all = context;
    const Replayer *replayer = all->replayer;
    const TimingSubject *subject = &replayer->kernel->subjects.items[index];
    TimedVariant *variant = all->variants.items[index];
    Arena *arena = &all->workers[index].arena;
    all->workers[index].diagnostics.arena = arena;
    if (!subject->kernel)
        variant_refuse(variant, format_string(arena,
                                              "it has no kernel %s; its parameters do not match, "
                                              "or it is from other source",
                                              name_in_message(
                                                  arena, replayer->kernel->subject->kernel->name)));
    else
        variant_assemble(
            variant, arena, subject,
            plain_trial(replayer->session, subject, subject->file, replayer->facts.arch),
            &all->workers[index].diagnostics);
}

static Variants assemble_subjects(const Replayer *replayer) {
    Session *session = replayer->session;
    uint32_t count = replayer->kernel->subjects.count;
    BenchBuilds all = {replayer, .workers = ARENA_ARRAY(session->arena, Worker, count)};
    VEC_EACH (subject, &replayer->kernel->subjects)
        VEC_PUSH(session->arena, &all.variants, variant_new(session->arena, subject->input->name));
    pool_for(&session->pool, count, assemble, &all);
    for (uint32_t i = 0; i < count; i++) {
        diagnostics_merge(session->diagnostics, &all.workers[i].diagnostics);
        arena_adopt(session->arena, &all.workers[i].arena);
    }
    return all.variants;
}

static const Reassembly *compare_first_subject(const Replayer *replayer) {
    Session *session = replayer->session;
    const TimingSubject *subject = replayer->kernel->subject;
    KernelTrial plain = plain_trial(session, subject, subject->file, replayer->facts.arch);
    Baseline baseline;
    trial_baseline(&baseline, session->arena, &plain);
    plain.baseline = &baseline;
    const Reassembly *reassembly = trial_reassembly(session->arena, &plain);
    baseline_free(&baseline);
    return reassembly;
}

static void tell_failures(Session *session, const TimingReport *report) {
    static const char *const verbs[] = {"gives other results than the program's kernel",
                                        "is refused", "faulted", "timed out"};
    Arena *arena = session->arena;
    bool *was_told = ARENA_ARRAY(arena, bool, report->timed.items[0].variants.count);
    VEC_EACH (launch, &report->timed)
        for (uint32_t i = 0; i < launch->variants.count; i++) {
            const VariantReport *variant = &launch->variants.items[i];
            if (is_sound(variant) || was_told[i])
                continue;
            was_told[i] = true;
            diagnose(session->diagnostics, SEVERITY_ERROR, variant->name, "it %s%s: %s",
                     verbs[variant->status],
                     launch == report->timed.items
                         ? ""
                         : format_string(arena, " in launch %" PRId64, launch->number),
                     variant->reason);
        }
}

// A variant that has faulted or hung is not run again.
static void time_at(Replayer *replayer, Variants *variants, TimingReport *report) {
    const double timing_seconds = 2;
    if (!prepare_own_kernel(replayer))
        return;
    if (variants->count) {
        *variants = variants_afresh(replayer->session->arena, variants);
    } else {
        *variants = assemble_subjects(replayer);
        report->reassembly = compare_first_subject(replayer);
    }
    if (!measure_variants(replayer, variants, timing_seconds))
        return;
    add_timing(replayer, variants, report);
    VEC_EACH (variant, variants)
        if ((*variant)->why_not_coarse && variant_is_ok(*variant))
            diagnose(replayer->session->diagnostics, SEVERITY_NOTE, (*variant)->report.name,
                     "launch %u is timed without coarsening, as `run` would make it: %s",
                     replayer->stop->pick.number, (*variant)->why_not_coarse);
}

static bool time_at_all_stops(const TimedKernel *kernel, TimingReport *report) {
    Session *session = kernel->session;
    Variants variants = {0};
    Diagnostics errors = {.arena = session->arena};
    *report = timing_report_for(kernel);
    VEC_EACH (stop, &kernel->stops)
        (*stop)->is_wanted = true;
    for (Stop *stop; (stop = tour_next(kernel->tour));) {
        Replayer replayer;
        if (replayer_begin(&replayer, kernel, stop, &errors))
            time_at(&replayer, &variants, report);
        replayer_finish(&replayer);
    }
    if (report->timed.count)
        diagnostics_merge_as_warnings(session->diagnostics, &errors);
    else
        diagnostics_merge(session->diagnostics, &errors);
    finish_timing_report(kernel, report);
    return report->timed.count;
}

bool bench(Session *session, const TimingJob *job, TimingReport *report) {
    Workload workload;
    Tour tour = {&workload, .peer = -1};
    TimedKernel kernel;
    bool is_timed = workload_open(&workload, session, "bench", &job->program) &&
                    find_kernel_of_inputs(&kernel, job, &tour) &&
                    time_at_all_stops(&kernel, report);
    workload_close(&workload);
    if (is_timed)
        tell_failures(session, report);
    return is_timed;
}
