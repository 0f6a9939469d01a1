#include "tool/timing/tuning/launch_search.h"

#include "tool/advice/source_changes.h"
#include "tool/measure/isolate.h"
#include "tool/timing/launches/steady.h"
#include "tool/timing/rounds.h"
#include "tool/timing/search/scheduler.h"
#include "tool/timing/search/settling.h"
#include "tool/timing/tuning/limits.h"

#include <math.h>

// Under -rdc the link needs all of the object.
static KernelTrial kernel_alone(const SearchTerms *asked, const Replayer *replayer) {
    Session *session = replayer->kernel->session;
    const TimingSubject *subject = replayer->kernel->subject;
    const PtxFile *alone =
        script_has_place(&asked->given, PLACE_LINE) || subject->link
            ? NULL
            : isolate_kernel(session->arena, subject->file, &subject->graph, subject->kernel);
    return plain_trial(session, subject, alone ? alone : subject->file, replayer->facts.arch);
}

// A kernel whose address is taken may be launched from the GPU, where no one sees its blocks. A
// cooperative launch needs all its blocks resident, and its grid was sized for the original.
static CandidateTerms terms_for(const SearchTerms *asked, const Replayer *replayer) {
    const Function *kernel = replayer->kernel->subject->kernel;
    CandidateTerms terms = {replayer->kernel->subject,
                            &asked->given,
                            kernel_alone(asked, replayer),
                            gpu_find(replayer->facts.arch),
                            replayer->kernel->launches,
                            .may_bound =
                                asked->may_bound &&
                                !kernel->module->symbols.items[kernel->symbol].address_taken,
                            .own_registers = replayer->own->report.registers};
    terms.least_blocks =
        replayer->facts.is_cooperative ? resident_blocks(&terms, replayer->own) : 1;
    return terms;
}

// If the PTX with only the given steps is not right, nothing that is made from it can be.
static bool can_start_from(const Trials *trials, const VariantReport *report) {
    const Replayer *replayer = trials->replayer;
    return !replayer->has_failed &&
           (is_sound(report) ||
            fail(replayer->errors, STATUS_BAD_INPUT, "%s%s %s: %s",
                 replayer->job->inputs.count ? trials->terms.subject->input->name : "its PTX",
                 trials->terms.given->count ? " with the given steps" : "",
                 report->status == VARIANT_OK ? "gives other results than the program's kernel"
                                              : "cannot stand in for the program's kernel",
                 report->reason));
}

static TunedLaunch tuned_launch(const Replayer *replayer, const LaunchPick *pick,
                                const Shape *shape, Steady steady) {
    TunedLaunch launch = {.microseconds = pick->microseconds,
                          .sms = replayer->facts.sms,
                          .is_cooperative = replayer->facts.is_cooperative,
                          .steady = steady};
    memcpy(launch.grid, shape->grid, sizeof launch.grid);
    memcpy(launch.block, shape->block, sizeof launch.block);
    return launch;
}

static Proposer proposer_for(const Trials *trials, const VariantReport *start) {
    const Replayer *replayer = trials->replayer;
    const CandidateTerms *terms = &trials->terms;
    Arena *arena = replayer->session->arena;
    const Stop *here = replayer->stop;
    Steady steady = steady_at(arena, &here->pick, here->arguments);
    Proposer proposer = {.arena = arena,
                         .kernel = terms->subject->kernel,
                         .functions = AS_LIST(terms->subject->functions),
                         .gpu = terms->gpu,
                         .launch = tuned_launch(replayer, &here->pick, &replayer->shape, steady),
                         .is_for_run = !replayer->job->inputs.count,
                         .registers = (uint32_t)start->registers,
                         .block = terms->launches.largest_block};
    VEC_EACH (stop, &replayer->kernel->stops)
        if (*stop != here)
            VEC_PUSH(arena, &proposer.other_launches,
                     tuned_launch(replayer, &(*stop)->pick, &(*stop)->pick.group->shape,
                                  steady_as_recorded(arena, &(*stop)->pick, &steady)));
    return proposer;
}

// `explain` has advice only where registers or the stack cost something.
static bool needs_advice(const CandidateTerms *terms, const TimedVariant *start) {
    TimedVariant leanest = *start;
    leanest.report.registers = FEWEST_REGISTERS;
    return start->report.stack > 0 ||
           resident_blocks(terms, &leanest) > resident_blocks(terms, start);
}

static void add_source_changes(Arena *arena, const CandidateTerms *terms, const Variants *variants,
                               TimingReport *report) {
    SourceLanguage language = language_of(arena, &terms->plain);
    report->source_language = language_name(language);
    VEC_EACH (variant, variants)
        (*variant)->report.in_source =
            steps_in_source(arena, terms->subject->kernel, language, &(*variant)->report.steps,
                            (uint32_t)resident_blocks(terms, *variant));
}

// A short kernel soon has all the rounds that are of use.
static double seconds_for_finalists(double budget, double run_seconds) {
    enum { PLENTY_OF_RUNS = 800, FEW_RUNS = 40 };
    double usual = fmin(fmin(3, budget / 10), PLENTY_OF_RUNS * run_seconds);
    return fmax(usual, fmin(FEW_RUNS * run_seconds, budget / 5));
}

typedef struct {
    Trials *trials;
    const Candidate *start;
} Opening;

// Both take a run of ptxas, which for a large kernel is much of a small budget.
static void assemble_start_or_original(void *context, uint32_t index) {
    Opening *opening = context;
    if (index)
        trial_original(&opening->trials->terms.plain);
    else
        opening->start = try_starting_point(opening->trials);
}

Candidates search_at_launch(const SearchTerms *asked, Replayer *replayer, TimingReport *report) {
    const double share_at_limit = 0.5;
    Arena *arena = replayer->session->arena;
    Candidates chosen = {0};
    Trials trials = {replayer, .start = seconds_now()};
    PlainLimit limit = plain_limit(arena, replayer);
    double budget =
        asked->budget * (limit.leaves_little && asked->shares_budget ? share_at_limit : 1);
    double run_seconds = seconds_per_run(replayer);
    double final_seconds = seconds_for_finalists(budget, run_seconds);
    uint32_t finalists = finalists_within(final_seconds, run_seconds);
    trials.deadline = trials.start + budget - final_seconds;
    report->limit = limit.text;

    Baseline baseline;
    trials.terms = terms_for(asked, replayer);
    trial_baseline(&baseline, arena, &trials.terms.plain);
    trials.terms.plain.baseline = &baseline;
    Opening opening = {.trials = &trials};
    pool_for(&replayer->session->pool, 2, assemble_start_or_original, &opening);
    report->reassembly = trial_reassembly(arena, &trials.terms.plain);
    const TimedVariant *start = opening.start->variant;
    if (can_start_from(&trials, &start->report)) {
        Moves moves =
            moves_for(proposer_for(&trials, &start->report), &asked->given, trials.terms.may_bound);
        run_trials(&trials, &moves, needs_advice(&trials.terms, start), finalists);
        if (time_finalists(&trials, finalists, final_seconds, &chosen)) {
            Variants variants = variants_of(arena, &chosen);
            add_source_changes(arena, &trials.terms, &variants, report);
            add_timing(replayer, &variants, report);
        }
    }
    baseline_free(&baseline);
    report->search = sum_up_trials(&trials);
    return chosen;
}
