#include "tool/timing/timed_kernel.h"

#include "analysis/kernel_fingerprint.h"
#include "ptx/names.h"
#include "ptx/short_names.h"
#include "tool/fingerprint.h"
#include "tool/inputs/assembler.h"
#include "tool/toolchain/tools.h"

#include <inttypes.h>
#include <stdlib.h>

const char *kernel_label(const TimedKernel *kernel) {
    return slice_copy(kernel->session->arena, bare_name(kernel->profiled->demangled));
}

static bool have_assemblers(const TimedKernel *kernel) {
    Session *session = kernel->session;
    const Targets *given = &session->settings.targets;
    VEC_EACH (subject, &kernel->subjects)
        if (!assembler_for(session, session->arena, subject->input,
                           given->count ? given->items[0] : kernel->tour->workload->gpu)
                 .ptxas)
            return tool_require(session->arena, "ptxas", "to assemble the PTX",
                                session->diagnostics);
    return true;
}

static bool choose_subjects(TimedKernel *kernel, const ProfiledKernel *profiled) {
    if (is_selected_kernel(kernel->session, profiled))
        VEC_EACH (subject, &kernel->subjects)
            if (subject_choose(kernel->session->arena, subject, profiled->identity.name) &&
                !kernel->subject)
                kernel->subject = subject;
    return kernel->subject != NULL;
}

static void explain_absence(const TimedKernel *kernel, const ProfiledKernels *launched) {
    enum { SHOWN = 8 };
    Session *session = kernel->session;
    const UserProgram *program = &kernel->tour->workload->program;
    fail(session->diagnostics, STATUS_BAD_INPUT, "the program %s, and never %s",
         program_ending(program), program->has_used_cuda ? "launched that kernel" : "used CUDA");
    uint32_t shown = 0;
    VEC_EACH (other, launched) {
        const char *name = name_in_message(session->arena, (*other)->identity.name);
        if (session->settings.kernels.count && is_selected_kernel(session, *other))
            diagnose(session->diagnostics, SEVERITY_NOTE, NULL,
                     "it launches %s, which the PTX does not have: the parameters do not match, "
                     "or the PTX is from other source",
                     name);
        else if (shown++ < SHOWN)
            diagnose(session->diagnostics, SEVERITY_NOTE, NULL, "it launches %s", name);
    }
}

// How surely the program's kernel is the one that the input was made from, edited or not.
static double kinship(const TimedKernel *kernel, const ProfiledKernel *profiled) {
    enum { SAME_BLOCK = 2, SAME_PTX = 4 };
    const Function *own = kernel->subject->kernel;
    KernelSource source = workload_source(kernel->tour->workload, profiled);
    double score = block_bound(own) == profiled->launches.largest_block ? SAME_BLOCK : 0;
    if (source.obstacle)
        return score;
    Arena scratch = {0};
    Likeness ours = function_likeness(&scratch, own),
             theirs = function_likeness(&scratch, source.kernel);
    arena_free(&scratch);
    double sizes = (double)MIN(ours.size, theirs.size) / MAX(MAX(ours.size, theirs.size), 1);
    return score + (likeness_share(&ours, &theirs) + sizes) / 2 +
           (kernel_fingerprint(own) == kernel_fingerprint(source.kernel) ? SAME_PTX : 0);
}

static const ProfiledKernel *closest_namesake(const TimedKernel *kernel,
                                              const ProfiledKernels *by_time) {
    const ProfiledKernel *best = kernel->profiled;
    double most = -1;
    VEC_EACH (other, by_time) {
        double score = string_is((*other)->identity.name, kernel->profiled->identity.name)
                           ? kinship(kernel, *other)
                           : -1;
        best = score > most ? *other : best;
        most = MAX(most, score);
    }
    return best;
}

// What any input does, the program's own kernel may do.
static const char *obstacle_of(TimedKernel *kernel) {
    VEC_EACH (subject, &kernel->subjects) {
        if (subject->outside_call && !subject->link)
            subject->link = workload_source(kernel->tour->workload, kernel->profiled).link;
        if (subject->obstacle || (subject->outside_call && !subject->link))
            return subject->obstacle ? subject->obstacle : subject->outside_call;
    }
    return NULL;
}

// A static kernel in a header is one PTX in several modules.
static bool may_share_ptx(const TimedKernel *kernel, const ProfiledKernel *namesake) {
    const Function *own = kernel->subject->kernel;
    KernelSource source = workload_source(kernel->tour->workload, namesake);
    return source.obstacle ? span_is_empty(own->directives[REQNTID].span)
                           : kernel_fingerprint(source.kernel) == kernel_fingerprint(own);
}

static void gather_launches(TimedKernel *kernel) {
    Launches *all = &kernel->launches;
    *all = kernel->profiled->launches;
    VEC_EACH (each, &kernel->tour->workload->profile.kernels) {
        const ProfiledKernel *other = *each;
        if (other == kernel->profiled ||
            !string_is(other->identity.name, kernel->profiled->identity.name) ||
            !may_share_ptx(kernel, other))
            continue;
        all->largest_block = MAX(all->largest_block, other->launches.largest_block);
        all->largest_dynamic_shared =
            MAX(all->largest_dynamic_shared, other->launches.largest_dynamic_shared);
    }
}

static const char *add_stops(TimedKernel *kernel, const LaunchPicks *picks) {
    gather_launches(kernel);
    const char *obstacle = picks->count ? obstacle_of(kernel) : LAUNCHED_UNSEEN;
    if (!obstacle)
        VEC_EACH (pick, picks)
            VEC_PUSH(kernel->session->arena, &kernel->stops, tour_add(kernel->tour, *pick, kernel));
    return obstacle;
}

static bool choose_launches(TimedKernel *kernel, const ProfiledKernels *by_time) {
    Session *session = kernel->session;
    const Workload *workload = kernel->tour->workload;
    const char *name = kernel->profiled->identity.name;
    int64_t number = kernel->job->launch;
    uint32_t count = launches_named(&workload->profile, name);
    if (count && number > count)
        return fail(session->diagnostics, STATUS_BAD_INPUT,
                    "there is no launch %" PRId64 ": the program launched %s %u time%s, and %s",
                    number, kernel_label(kernel), count, plural(count),
                    program_ending(&workload->program));
    if (!number && has_namesake(&workload->profile, kernel->profiled))
        kernel->profiled = closest_namesake(kernel, by_time);
    LaunchPicks picks =
        number ? pick_by_number(session->arena, &workload->profile, name, (uint32_t)number)
               : pick_launches(session->arena, kernel->profiled);
    if (picks.count)
        kernel->profiled = picks.items[0].kernel;
    const char *obstacle = add_stops(kernel, &picks);
    return !obstacle || fail(session->diagnostics, STATUS_BAD_INPUT, "%s cannot be replayed: %s",
                             kernel_label(kernel), obstacle);
}

bool find_kernel_of_inputs(TimedKernel *kernel, const TimingJob *job, Tour *tour) {
    Workload *workload = tour->workload;
    Session *session = workload->session;
    *kernel = (TimedKernel){session, job, .tour = tour};
    if (!subjects_load(session, &job->inputs, workload->gpu, &kernel->subjects) ||
        !have_assemblers(kernel) || !workload_survey(workload))
        return false;
    // Of several that --kernel matches, --launch counts for the first to be launched.
    ProfiledKernels by_time = kernels_by_time(session->arena, &workload->profile);
    VEC_EACH (profiled, job->launch ? &workload->profile.kernels : &by_time)
        if (!kernel->profiled && choose_subjects(kernel, *profiled))
            kernel->profiled = *profiled;
    if (!kernel->profiled)
        explain_absence(kernel, &by_time);
    return kernel->profiled && choose_launches(kernel, &by_time);
}

const char *take_program_kernel(TimedKernel *kernel, const TimingJob *job, Tour *tour,
                                const ProfiledKernel *profiled, const KernelSource *source) {
    Arena *arena = tour->workload->session->arena;
    *kernel = (TimedKernel){tour->workload->session, job, tour, .profiled = profiled};
    VEC_PUSH(arena, &kernel->subjects, (TimingSubject){source->input, .file = source->file});
    TimingSubject *subject = kernel->subjects.items;
    subject_choose(arena, subject, profiled->identity.name);
    subject->link = source->link;
    subject->target = source->target;
    kernel->subject = subject;
    LaunchPicks picks = pick_launches(arena, profiled);
    return add_stops(kernel, &picks);
}

TimingReport timing_report_for(const TimedKernel *kernel) {
    const ProfiledKernel *profiled = kernel->profiled;
    return (TimingReport){
        .kernel = profiled->identity.name,
        .demangled = profiled->demangled,
        .launches = launches_named(&kernel->tour->workload->profile, profiled->identity.name),
        .largest_block = kernel->launches.largest_block,
        .tolerance = kernel->job->tolerance,
        .best_of_flags = NONE};
}

static int compare_timings(const void *a, const void *b) {
    const LaunchTiming *first = a, *second = b;
    return first->share != second->share ? ORDER(second->share, first->share)
                                         : ORDER(first->number, second->number);
}

void finish_timing_report(const TimedKernel *kernel, TimingReport *report) {
    VEC_SORT(&report->timed, compare_timings);
    report->restarts = kernel->tour->restarts;
    report->runs = kernel->tour->workload->program.runs;
}
