#include "tool/advice/advice.h"

#include "analysis/footprint.h"
#include "analysis/roles/role_hangs.h"
#include "support/tool_watch.h"
#include "tool/advice/command.h"
#include "tool/advice/exploration.h"
#include "tool/advice/front.h"
#include "tool/advice/source_changes.h"
#include "tool/measure/isolate.h"
#include "tool/measure/outlook.h"
#include "tool/results/findings.h"

#include <inttypes.h>

enum {
    KERNEL_SECONDS = 60,  // without --budget
    NOTABLE_REGISTERS = 8 // that bounds must cost or save to be worth saying
};

typedef struct {
    Arena *arena, scratch;
    const Measured *measured;
    const Function *kernel;
    const FunctionReport *report;
    Explanation *explanation;
    StartingPoint start;
    SourceLanguage language;
} Consultation;

static bool lacks_registers(const FunctionReport *report) {
    return !report->has_ptxas && find_finding(report, FINDING_TOO_FEW_REGISTERS);
}

// A gain counts from what this ptxas makes of the unchanged PTX, whatever else ships. Returns why
// no trial can be judged, or NULL.
static const char *measure_start(Consultation *work) {
    StartingPoint *start = &work->start;
    const FunctionReport *report = work->report;
    start->ptxas = trial_original_figures(&start->plain);
    if (start->ptxas.registers == UNKNOWN)
        return lacks_registers(report) ? NULL : "this ptxas does not assemble its PTX for that GPU";
    start->launch.registers = start->ptxas.registers;
    start->launch.shared += start->ptxas.shared - MAX(report->ptxas.shared, 0);
    bool linking_counts = trial_original(&start->plain)->is_relocatable && !report->awaits_link &&
                          (start->ptxas.registers != report->ptxas.registers ||
                           start->ptxas.stack != report->ptxas.stack);
    return linking_counts ? "its figures come from linking, and trials are not linked" : NULL;
}

// A kernel that ptxas rejected has no occupancy to take this from.
static Launch launch_of(const Consultation *work) {
    const Settings *settings = &work->measured->session->settings;
    if (work->report->occupancy)
        return work->report->occupancy->figures.launch;
    int64_t block = block_threads(settings) ? block_threads(settings) : block_bound(work->kernel);
    return (Launch){UNKNOWN, block ? block : ASSUMED_BLOCK,
                    MAX(dynamic_shared_of(settings, work->measured->input), 0),
                    footprint_of(work->measured->graph, work->kernel).barriers};
}

// Other budgets can cure that.
static bool hangs_alone(const Consultation *work) {
    const Launch *launch = &work->start.launch;
    return hangs_at(work->report->hanging_blocks, launch->block) && hangs(&work->start) &&
           launch->block == block_bound(work->kernel) && blocks_per_sm(work->start.gpu, *launch);
}

// As when the block is past the kernel's bound, or has too much shared memory.
static bool registers_cannot_help(const Consultation *work) {
    const OccupancyReport *occupancy = work->report->occupancy;
    uint32_t bound = block_bound(work->kernel);
    return (bound && work->start.launch.block > bound) ||
           (occupancy && occupancy->cannot_run && !hangs_alone(work) &&
            (limit_binds(&occupancy->figures, LIMIT_WARPS) ||
             limit_binds(&occupancy->figures, LIMIT_SHARED)));
}

static const char *conditions_of(Consultation *work, const Choice *choice, const Choice *before) {
    Strings conditions = combination_conditions(&work->scratch, &choice->combination);
    const OccupancyReport *occupancy = work->report->occupancy;
    const Gpu *gpu = work->start.gpu;
    int64_t largest = largest_block(gpu, choice->ptxas.registers, block_bound(work->kernel));
    if (!combination_block(&choice->combination) && has_figures(before) &&
        largest < largest_block(gpu, before->ptxas.registers, block_bound(work->kernel)))
        VEC_PUSH(&work->scratch, &conditions,
                 format_string(&work->scratch, "a block has at most %" PRId64 " threads", largest));
    if (occupancy && occupancy->lacks_dynamic_shared && choice->occupancy > before->occupancy)
        VEC_PUSH(&work->scratch, &conditions,
                 format_string(&work->scratch,
                               "a block has at most %" PRId64 " B of dynamic shared memory",
                               shared_for_blocks(gpu, choice->blocks) - choice->launch.shared));
    Buffer text = {.arena = work->arena};
    VEC_EACH (condition, &conditions)
        buffer_print(&text, "%s%s", text.length ? ", and " : "", *condition);
    return conditions.count ? buffer_string(&text) : NULL;
}

// A step picks its values from what the steps before it have left.
static void add_values(Consultation *work, const Combination *combination, Advice *advice) {
    VEC_EACH (part, combination) {
        if (!part->idea->value_action)
            continue;
        Arena scratch = {0};
        const char *step = step_of_part(&scratch, part);
        KernelTrial trial = work->start.plain;
        trial.steps = advice->steps;
        while (!string_is(VEC_LAST(&trial.steps), step))
            trial.steps.count--;
        ValueMakers makers = trial_chosen_values(&scratch, &trial);
        VEC_EACH (maker, &makers)
            VEC_PUSH(work->arena, &advice->values,
                     (AdvisedValues){part->idea->value_action,
                                     string_copy(work->arena, maker->function->name),
                                     maker->instruction, 1, NULL, NOWHERE});
        arena_free(&scratch);
    }
}

static Advice advice_for(Consultation *work, const Choice *choice, const Choice *before) {
    Advice advice = {.steps = combination_steps(work->arena, &choice->combination),
                     .ptxas = choice->ptxas,
                     .occupancy = choice->occupancy,
                     .before = before->ptxas,
                     .occupancy_before = has_figures(before) ? before->occupancy : UNKNOWN,
                     .in_source =
                         choice_in_source(work->arena, work->kernel, work->language, choice),
                     .condition = conditions_of(work, choice, before)};
    for (FindingCode code = 0; code < FINDING_CODE_COUNT; code++)
        if ((before->findings & ~choice->findings) >> code & 1)
            VEC_PUSH(work->arena, &advice.cures, finding_code_name(code));
    add_values(work, &choice->combination, &advice);
    advice.command = rewrite_command_for(work->arena, work->measured, work->kernel, &advice.steps);
    return advice;
}

// Bounds either invite ptxas to take more registers than it would, or make it spill.
static const BoundEffect *if_notable(Arena *arena, BoundEffect effect) {
    const Resources *with = &effect.with, *without = &effect.without;
    bool invites = with->registers - without->registers >= NOTABLE_REGISTERS &&
                   without->spill_stores <= with->spill_stores;
    bool spills = with->spill_stores > 0 && !without->spill_stores;
    return without->registers != UNKNOWN && (invites || spills)
               ? arena_copy(arena, &effect, sizeof effect)
               : NULL;
}

// A kernel's own directives override -maxrregcount.
static const BoundEffect *effect_of_cap(const Consultation *work, Resources with) {
    if (!with.spill_stores || block_bound(work->kernel) ||
        !span_is_empty(work->kernel->directives[MAXNREG].span))
        return NULL;
    int64_t cap;
    Resources without = trial_uncapped_figures(&work->start.plain, &cap);
    return if_notable(work->arena,
                      (BoundEffect){format_string(work->arena, "-maxrregcount=%" PRId64, cap),
                                    UNKNOWN, with, without});
}

static const BoundEffect *effect_of_bounds(const Consultation *work, const ChoiceLab *lab) {
    const Choice *with = unchanged_choice(lab);
    const Directive *directives = work->kernel->directives;
    if (!has_figures(with))
        return NULL;
    VEC_EACH (each, &lab->all) {
        const Choice *without = *each;
        if (without->combination.count == 1 && without->combination.items[0].idea->lifts_bounds &&
            has_figures(without))
            return if_notable(
                work->arena,
                (BoundEffect){bounds_in_source(work->arena, work->kernel, work->language),
                              span_is_empty(directives[MAXNREG].span)
                                  ? (int64_t)directives[MINNCTAPERSM].values[0]
                                  : UNKNOWN,
                              with->ptxas, without->ptxas});
    }
    return effect_of_cap(work, with->ptxas);
}

// A refusal is worth telling only if it left nothing to advise.
static const char *first_refusal(Arena *arena, const ChoiceLab *lab) {
    VEC_EACH (choice, &lab->all)
        if ((*choice)->refusal)
            return string_copy(arena, (*choice)->refusal);
    return NULL;
}

// Time is kept back for checking what was found, which takes ptxas and nvdisasm several runs.
static void search(Consultation *work, double assembly_seconds, bool is_unhurried) {
    Explanation *explanation = work->explanation;
    double deadline = work->start.plain.deadline;
    double reserve = MIN((deadline - seconds_now()) / 2, 6 * assembly_seconds + 3);
    Adviser adviser = gather_ideas(&work->scratch, &work->start);
    ChoiceLab lab = {&work->scratch, &work->start,
                     .most_runs = is_unhurried ? NONE : usual_runs_for(work->kernel),
                     .deadline = deadline - reserve};
    lab_open(&lab);
    explore_choices(&lab, &adviser);
    work->language = adviser.language;
    explanation->source_language = language_name(adviser.language);
    explanation->bound_effect = effect_of_bounds(work, &lab);
    Front front = checked_front(&lab);
    for (uint32_t i = 1; i < lab.all.count; i++)
        explanation->rewrites_tried += lab.all.items[i]->state != CHOICE_WAITING;
    explanation->search_end = lab.ran_out_of_time ? SEARCH_OUT_OF_TIME
                              : lab.used_all_runs ? SEARCH_OUT_OF_RUNS
                                                  : SEARCH_COMPLETE;
    explanation->refusal = front.best.count ? NULL : first_refusal(work->arena, &lab);
    VEC_EACH (choice, &front.best)
        VEC_PUSH(work->arena, &explanation->advice,
                 advice_for(work, *choice, unchanged_choice(&lab)));
    if (front.bounds_only) {
        Advice advice = advice_for(work, front.bounds_only, unchanged_choice(&lab));
        explanation->bounds_only = arena_copy(work->arena, &advice, sizeof advice);
    }
}

// It costs no run of ptxas to see that a kernel has all that it can.
static bool is_at_its_best(const Consultation *work) {
    const FunctionReport *report = work->report;
    const Directive *directives = work->kernel->directives;
    Launch leanest = work->start.launch;
    leanest.registers = 1;
    bool has_limit =
        !span_is_empty(directives[MAXNREG].span) || !span_is_empty(directives[MINNCTAPERSM].span);
    bool has_trouble = hangs(&work->start) || find_finding(report, FINDING_WGMMA_SERIALISED) ||
                       find_finding(report, FINDING_SETMAXNREG_IGNORED);
    return report->occupancy && !has_trouble && !report->ptxas.stack &&
           !report->ptxas.spill_stores &&
           report->occupancy->figures.blocks_per_sm == blocks_per_sm(work->start.gpu, leanest) &&
           (!has_limit || report->ptxas.registers < FEWEST_REGISTERS + NOTABLE_REGISTERS);
}

static void start_and_search(Consultation *work, bool is_alone) {
    const Measured *measured = work->measured;
    Explanation *explanation = work->explanation;
    double began = seconds_now(), given = measured->session->advice_deadline;
    measured->session->searches.running++;
    const PtxFile *alone =
        isolate_kernel(&work->scratch, measured->file, measured->graph, work->kernel);
    KernelTrial *plain = &work->start.plain;
    *plain = (KernelTrial){.session = measured->session,
                           .input = measured->input,
                           .file = alone ? alone : measured->file,
                           .kernel = alone ? find_kernel(alone, work->kernel->name) : work->kernel,
                           .target = measured->target,
                           .deadline = given > 0 ? given : began + KERNEL_SECONDS};
    plain->baseline = ARENA_NEW(&work->scratch, Baseline);
    trial_baseline(plain->baseline, &work->scratch, plain);
    const char *obstacle = measure_start(work);
    explanation->reassembly = trial_reassembly(work->arena, plain);
    if (seconds_now() > plain->deadline)
        explanation->search_end = SEARCH_OUT_OF_TIME;
    else if (obstacle)
        explanation->not_tried = obstacle;
    else
        search(work, seconds_now() - began, given > 0 && is_alone);
    baseline_free(plain->baseline);
    measured->session->searches.running--;
}

// These need no run of ptxas.
static void add_hunches(Consultation *work) {
    Arena *arena = work->arena;
    StartingPoint start = work->start;
    start.plain = (KernelTrial){.input = work->measured->input, .kernel = work->kernel};
    start.ptxas = work->report->ptxas;
    Adviser adviser = gather_ideas(&work->scratch, &start);
    VEC_EACH (hunch, &adviser.hunches) {
        work->explanation->source_language = language_name(adviser.language);
        VEC_PUSH(arena, &work->explanation->worth_timing,
                 (UntimedStep){string_copy(arena, hunch->step), string_copy(arena, hunch->when),
                               step_in_source(arena, work->kernel, adviser.language, hunch->step)});
    }
}

bool can_advise(const FunctionReport *report) {
    return report->is_kernel &&
           ((report->has_ptxas && report->occupancy) || lacks_registers(report));
}

void advise(Arena *arena, const Measured *measured, const Function *kernel,
            const FunctionReport *report, bool is_alone, Explanation *explanation) {
    Consultation work = {arena, .measured = measured, .kernel = kernel, .report = report,
                         .explanation = explanation};
    work.start = (StartingPoint){.gpu = gpu_find(measured->target.number),
                                 .ptxas = NO_RESOURCES,
                                 .launch = launch_of(&work),
                                 .roles = &explanation->roles};
    VEC_EACH (entry, &explanation->stack)
        work.start.costs_stack[entry->cause] |= entry->placement != PLACED_IN_REGISTERS;
    double deadline = measured->session->advice_deadline;
    if (!work.start.gpu)
        explanation->not_tried = "ptxlive does not know that GPU";
    else if (registers_cannot_help(&work))
        explanation->not_tried =
            hangs_at(report->hanging_blocks, work.start.launch.block) && !hangs(&work.start)
                ? "its budgets are for another size of block"
                : "it is not registers that keep this block from launching";
    else if (is_at_its_best(&work))
        explanation->search_end = SEARCH_COMPLETE;
    else if (deadline > 0 && seconds_now() > deadline)
        explanation->search_end = SEARCH_OUT_OF_TIME;
    else
        start_and_search(&work, is_alone);
    if (!explanation->not_tried && report->has_ptxas && !report->occupancy->cannot_run)
        add_hunches(&work);
    arena_free(&work.scratch);
}
