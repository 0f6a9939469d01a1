#include "ptx/names.h"
#include "rewrite/selection.h"
#include "tool/timing/tuning/kernel_tuner.h"
#include "tool/timing/tuning/last_word.h"
#include "tool/timing/tuning/limits.h"
#include "tool/timing/tuning/tune.h"
#include "tool/toolchain/tools.h"

// A shorter search tries too little to be worth a stop. Those of lesser kernels must also leave
// most of the budget to be shared by time.
static const double LEAST_SECONDS = 1.5, SECONDS_FOR_EACH = 3;
static const double LEAST_SHARE = 0.01; // of the time of the selected kernels

typedef struct {
    KernelTuner tuner;
    Diagnostics errors;
    uint32_t row; // among the results
    bool is_waiting;
} Contender;

typedef struct {
    Session *session;
    const TimingJob *job;
    const Script *given;
    Workload workload;
    Tour tour;
    double budget; // what is left of it
    VEC(Contender *) contenders;
    ProgramTuning *tuning;
    ProfiledKernels profiled; // by row
} ProgramTuner;

static Script steps_for(Arena *arena, const Script *given, const Function *kernel) {
    Script taken = {0};
    bool applies = true;
    VEC_EACH (step, given)
        if (step->spec->selects_kernels)
            applies = step_selects(step, kernel);
        else if (applies)
            VEC_PUSH(arena, &taken, *step);
    return taken;
}

static const char *first_error_with_notes(Arena *arena, const Diagnostics *errors) {
    Buffer text = {.arena = arena};
    VEC_EACH (diagnostic, &errors->list)
        if (diagnostic->severity == SEVERITY_ERROR && text.length)
            break;
        else if (diagnostic->severity == SEVERITY_ERROR || text.length)
            buffer_print(&text, "%s%s", text.length ? "; " : "", diagnostic->message);
    return buffer_string(&text);
}

// One PTX may run as two cubins, and a script can have only one section for it.
static bool has_twin(const ProgramTuner *program, const TimingReport *report) {
    VEC_EACH (other, &program->contenders) {
        const TimingReport *known = &(*other)->tuner.report;
        if (report->fingerprint && known->fingerprint &&
            string_is(known->fingerprint, report->fingerprint))
            return true;
    }
    return false;
}

// Returns why it is not searched, or NULL.
static const char *enter(ProgramTuner *program, const ProfiledKernel *profiled,
                         const KernelSource *source, TunedKernel *row) {
    Arena *arena = program->session->arena;
    if (program->contenders.count &&
        (program->contenders.count + 1) * SECONDS_FOR_EACH > program->budget)
        return "the budget is too small for one more kernel";
    Contender *contender = ARENA_NEW(arena, Contender);
    KernelTuner *tuner = &contender->tuner;
    *contender = (Contender){
        .errors = {.arena = arena}, .row = program->tuning->kernels.count, .is_waiting = true};
    *tuner = (KernelTuner){.terms.given = steps_for(arena, program->given, source->kernel),
                           .errors = &contender->errors,
                           .terms.may_bound = !source->is_launched_by_kernel};
    const char *obstacle =
        take_program_kernel(&tuner->kernel, program->job, &program->tour, profiled, source);
    if (obstacle)
        return obstacle;
    obstacle = tuner_start(tuner) ? NULL : first_error_with_notes(arena, &contender->errors);
    row->fingerprint = tuner->report.fingerprint;
    if (!obstacle && has_twin(program, &tuner->report))
        obstacle = "a kernel that takes more time has the same PTX";
    if (obstacle)
        VEC_EACH (stop, &tuner->kernel.stops)
            **stop = (Stop){(*stop)->pick, .is_over = true};
    else
        VEC_PUSH(arena, &program->contenders, contender);
    return obstacle;
}

static double longest_mean(const ProfiledKernel *kernel) {
    double longest = 0;
    VEC_EACH (group, &kernel->groups)
        longest = MAX(longest, (*group)->microseconds / MAX((*group)->timed, 1));
    return longest;
}

static void consider(ProgramTuner *program, const ProfiledKernel *profiled, TunedKernel *row) {
    KernelSource source = workload_source(&program->workload, profiled);
    const char *too_short = launch_limit(program->session->arena, longest_mean(profiled));
    if (source.obstacle) {
        row->outcome = source.has_no_ptx ? TUNED_NO_PTX : TUNED_NOT;
        row->reason = source.obstacle;
    } else if (too_short && program->contenders.count) {
        row->outcome = TUNED_NO_GAIN;
        row->reason = too_short;
    } else {
        row->reason = enter(program, profiled, &source, row);
    }
}

static bool explain_idleness(const ProgramTuner *program, const ProfiledKernels *kernels) {
    Session *session = program->session;
    const UserProgram *user = &program->workload.program;
    Strings names = {0};
    VEC_EACH (kernel, kernels) {
        VEC_PUSH(session->arena, &names, (*kernel)->demangled);
        if (is_selected_kernel(session, *kernel))
            return fail(session->diagnostics, STATUS_BAD_INPUT,
                        "CUPTI gave no times for the program's kernels, as when it runs a "
                        "profiler or ends abruptly");
    }
    if (!names.count)
        return fail(session->diagnostics, STATUS_BAD_INPUT,
                    "there is nothing to tune: the program %s, and %s", program_ending(user),
                    user->has_used_cuda ? "launched no kernel" : "never used CUDA");
    report_no_match(session->diagnostics, session->settings.kernels.items[0], &names);
    return false;
}

// Where the time is spread thin, the first few are taken all the same.
static bool is_slight(double share, double share_before, uint32_t rank) {
    enum { FEW = 5 };
    const double nearly_all = 0.9;
    return share < LEAST_SHARE && (rank >= FEW || share_before >= nearly_all);
}

static bool list_kernels_by_time(ProgramTuner *program) {
    Session *session = program->session;
    ProfiledKernels kernels = kernels_by_time(session->arena, &program->workload.profile);
    program->profiled = kernels;
    double selected = 0;
    VEC_EACH (kernel, &kernels)
        selected += is_selected_kernel(session, *kernel) ? (*kernel)->microseconds : 0;
    if (selected == 0)
        return explain_idleness(program, &kernels);
    double share_before = 0;
    uint32_t rank = 0;
    VEC_EACH (each, &kernels) {
        const ProfiledKernel *kernel = *each;
        TunedKernel row = {kernel->identity.name, kernel->demangled,
                           .launches = kernel->launches.count, .microseconds = kernel->microseconds,
                           .outcome = TUNED_NOT};
        if (!is_selected_kernel(session, kernel)) {
            row.reason = "--kernel does not select it";
            row.is_slight = true;
        } else if (is_slight(kernel->microseconds / selected, share_before, rank++)) {
            row.reason = "it takes under 1% of the time";
            row.is_slight = true;
        } else {
            consider(program, kernel, &row);
            share_before += kernel->microseconds / selected;
        }
        VEC_PUSH(session->arena, &program->tuning->kernels, row);
    }
    return true;
}

// Each gets the least that is of use, and of the rest as much as its share of the time. What one
// leaves goes to those after it.
static double budget_for(const ProgramTuner *program, const Contender *contender) {
    double spare = program->budget, waiting = 0;
    VEC_EACH (other, &program->contenders)
        if ((*other)->is_waiting) {
            spare -= LEAST_SECONDS;
            waiting += (*other)->tuner.kernel.profiled->microseconds;
        }
    if (program->contenders.count == 1)
        return program->budget;
    return LEAST_SECONDS + MAX(spare, 0) * contender->tuner.kernel.profiled->microseconds / waiting;
}

static void visit(ProgramTuner *program, Stop *stop) {
    Contender *contender = stop->owner; // Its tuner comes first in it.
    KernelTuner *tuner = &contender->tuner;
    bool is_search = contender->is_waiting;
    tuner->terms.shares_budget = contender != program->contenders.items[0];
    if (is_search)
        tuner->terms.budget = budget_for(program, contender);
    tuner_visit(tuner, stop);
    contender->is_waiting = false;
    if (is_search && tuner->report.search)
        program->budget -= tuner->report.search->seconds;
}

static Entrants finish_searches(ProgramTuner *program) {
    Arena *arena = program->session->arena;
    Entrants entrants = {0};
    VEC_EACH (each, &program->contenders) {
        KernelTuner *tuner = &(*each)->tuner;
        TunedKernel *row = &program->tuning->kernels.items[(*each)->row];
        if (!tuner_finish(tuner)) {
            row->reason = first_error_with_notes(arena, &(*each)->errors);
            continue;
        }
        row->timing = &tuner->report;
        program->tuning->device = tuner->report.device;
        if (variant_of(&tuner->report, tuner->report.best)->steps.count)
            VEC_PUSH(arena, &entrants,
                     (Entrant){tuner->kernel.profiled, tuner->kernel.subject->kernel->module,
                               &tuner->report});
    }
    return entrants;
}

// A script with no steps would hide that.
static bool has_run_soundly(const ProgramTuner *program) {
    const Workload *workload = &program->workload;
    return program->tuning->device || workload->program.exit_code == workload->exit_code ||
           fail(program->session->diagnostics, STATUS_BAD_INPUT,
                "no kernel was searched, as the program %s when it was run again",
                program_ending(&workload->program));
}

static void settle(Arena *arena, ProgramTuning *tuning, TunedKernel *row) {
    const ProgramRun *run = &row->timing->program_run;
    const char *limit = row->timing->limit;
    row->outcome = run->verdict == RUN_KEPT         ? TUNED_FASTER
                   : run->verdict == RUN_IMPOSSIBLE ? TUNED_NOT
                                                    : TUNED_NO_GAIN;
    if (run->verdict == RUN_KEPT)
        tuning->gpu = run->gpu;
    else if (run->verdict == RUN_NOT_NEEDED)
        row->reason =
            passed_over_text(arena, row->timing) ? passed_over_text(arena, row->timing) : limit;
    else
        row->reason =
            format_string(arena, "the best steps of the replay are dropped, as %s%s%s%s",
                          run->verdict == RUN_DROPPED ? "" : "they could not be run: ", run->reason,
                          limit ? "; " : "", limit ? limit : "");
}

static void note_neighbours(const ProgramTuner *program, const Neighbours *neighbours) {
    VEC_EACH (row, &program->tuning->kernels)
        VEC_EACH (neighbour, neighbours)
            if (neighbour->kernel ==
                program->profiled.items[row - program->tuning->kernels.items]) {
                row->module_options = neighbour->options;
                row->with_options = neighbour->change;
            }
}

bool tune_program(Session *session, const TimingJob *job, const Script *given, double budget,
                  ProgramTuning *tuning) {
    ProgramTuner program = {session, job, given, .budget = budget, .tuning = tuning};
    Workload *workload = &program.workload;
    program.tour = (Tour){workload, .peer = -1};
    *tuning = (ProgramTuning){0};
    bool is_tuned =
        workload_open(workload, session, "tune", &job->program) &&
        (session->ptxas_path ||
         tool_require(session->arena, "ptxas", "to assemble the PTX", session->diagnostics));
    workload->program.watches_compilers = true;
    is_tuned = is_tuned && workload_survey(workload) && list_kernels_by_time(&program);
    for (Stop *stop; is_tuned && (stop = tour_next(&program.tour));)
        visit(&program, stop);
    Entrants entrants = finish_searches(&program);
    Neighbours neighbours = {0};
    is_tuned = is_tuned && !session->diagnostics->errors && has_run_soundly(&program) &&
               judge_for_run(workload, &entrants, &neighbours);
    note_neighbours(&program, &neighbours);
    tuning->arch = target_name(session->arena, workload->gpu);
    tuning->gpu.before = workload->profile.microseconds;
    tuning->runs = workload->program.runs;
    VEC_EACH (contender, &program.contenders)
        (*contender)->tuner.report.runs = tuning->runs;
    VEC_EACH (row, &tuning->kernels)
        if (row->timing)
            settle(session->arena, tuning, row);
    workload_close(workload);
    return is_tuned;
}
