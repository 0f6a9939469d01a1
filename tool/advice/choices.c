#include "tool/advice/choices.h"

#include "analysis/footprint.h"
#include "support/tool_watch.h"
#include "tool/results/findings.h"

// One choice on its way through a batch.
typedef struct {
    Arena arena;
    Choice *choice;
    KernelTrial trial;
    const PtxFile *file;
    const Choice *twin;     // an earlier one with the same text
    bool is_due;            // for a run of ptxas
    bool was_stopped;       // by the deadline
    Diagnostics objections; // of the check
} ChoiceBuild;

typedef struct {
    ChoiceLab *lab;
    VEC(ChoiceBuild) builds;
} ChoiceBatch;

static void take_figures(const ChoiceLab *lab, Choice *choice, Resources ptxas) {
    const StartingPoint *start = lab->start;
    uint32_t bound = combination_block(&choice->combination);
    choice->ptxas = ptxas;
    choice->launch = start->launch;
    choice->launch.registers = ptxas.registers;
    choice->launch.shared += ptxas.shared - MAX(start->ptxas.shared, 0);
    choice->launch.block = bound ? bound : start->launch.block;
    if (ptxas.registers == UNKNOWN)
        return;
    Occupancy occupancy = occupancy_of(start->gpu, choice->launch);
    choice->blocks = occupancy.blocks_per_sm;
    choice->occupancy = occupancy.percent;
}

static void add_callee_spills(Choice *choice, const Function *kernel, const Assembly *assembly) {
    Arena scratch = {0};
    CallGraph graph = call_graph_build(&scratch, kernel->module);
    IdVec tree = call_tree(&scratch, &graph, kernel->index);
    choice->callee_stores = choice->callee_loads = 0;
    EACH_ID (index, tree) {
        const LogEntry *entry = ptxas_log_find(
            &assembly->log, kernel->module->functions.items[index]->name, assembly->target);
        if (!entry || index == kernel->index)
            continue;
        choice->callee_stores += MAX(entry->resources.spill_stores, 0);
        choice->callee_loads += MAX(entry->resources.spill_loads, 0);
    }
    arena_free(&scratch);
}

static uint32_t findings_in(const PtxasLog *log) {
    uint32_t codes = 0;
    VEC_EACH (message, &log->messages)
        codes |= 1U << code_of_message(message);
    return codes & ~(1U << FINDING_PTXAS_MESSAGE);
}

static uint64_t hash_of(const PtxFile *file) {
    return hash_slice(file->code);
}

// ptxas takes a second or two for every ten thousand instructions.
uint32_t usual_runs_for(const Function *kernel) {
    enum { INSTRUCTIONS_IN_ALL = 50000, FEWEST_RUNS = 12, MOST_RUNS = 60 };
    return MIN(MAX(INSTRUCTIONS_IN_ALL / MAX(kernel->code.count, 1), FEWEST_RUNS), MOST_RUNS);
}

void lab_open(ChoiceLab *lab) {
    const ObjectCode *original = trial_original(&lab->start->plain);
    Choice *unchanged = choice_for(lab, (Combination){0});
    take_figures(lab, unchanged, lab->start->ptxas);
    if (original)
        add_callee_spills(unchanged, lab->start->plain.kernel, &original->assembly);
    unchanged->state = original ? CHOICE_CHECKED : CHOICE_REFUSED;
    if (hangs(lab->start)) {
        unchanged->blocks = 0;
        unchanged->occupancy = 0;
    }
    unchanged->findings = original ? findings_in(&original->assembly.log) : 0;
    *number_map_slot(lab->arena, &lab->by_text, hash_of(lab->start->plain.file)) = 0;
}

Choice *choice_for(ChoiceLab *lab, Combination combination) {
    Strings steps = combination_steps(lab->arena, &combination);
    Buffer key = {.arena = lab->arena};
    buffer_print(&key, "steps");
    VEC_EACH (step, &steps)
        buffer_print(&key, ";%s", *step);
    uint32_t *index = name_map_slot(lab->arena, &lab->by_steps, buffer_slice(&key));
    if (*index == NONE) {
        *index = lab->all.count;
        VEC_PUSH(lab->arena, &lab->all, ARENA_NEW(lab->arena, Choice));
        *VEC_LAST(&lab->all) = (Choice){combination, .number = *index};
    }
    return lab->all.items[*index];
}

static KernelTrial trial_of(Arena *arena, const ChoiceLab *lab, const Combination *combination) {
    KernelTrial trial = lab->start->plain;
    trial.steps = combination_steps(arena, combination);
    return trial;
}

static void add_build(Arena *arena, ChoiceBatch *batch, Choice *choice) {
    VEC_PUSH(arena, &batch->builds,
             (ChoiceBuild){.choice = choice,
                           .trial = trial_of(arena, batch->lab, &choice->combination)});
}

static bool is_late(ChoiceBuild *build) {
    return build->was_stopped = seconds_now() > build->trial.deadline;
}

// Under enable_smem_spilling, ptxas may report 4 B of spills for a frame with 96 B of them.
static void find_hidden_spills(const StartingPoint *start, Choice *choice) {
    enum { FRAME_ALIGNMENT = 8 };
    Resources *ptxas = &choice->ptxas;
    bool moves_spills = false, has_objects = !start->ptxas.spill_stores;
    VEC_EACH (part, &choice->combination)
        moves_spills |= part->idea->moves_spills;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        has_objects |= cause != CAUSE_SPILL && start->costs_stack[cause];
    int64_t frame = ptxas->stack - (has_objects ? start->ptxas.stack : 0);
    choice->hides_spills = moves_spills && (MIN(ptxas->spill_stores, ptxas->spill_loads) < 0 ||
                                            frame >= ptxas->spill_stores + FRAME_ALIGNMENT);
    if (choice->hides_spills)
        ptxas->spill_stores = ptxas->spill_loads = MAX(frame, FRAME_ALIGNMENT);
}

// Fewer spills are no gain if ptxas pays for them by serialising wgmma, or the like.
static bool assemble_choice(const ChoiceLab *lab, ChoiceBuild *build) {
    Assembly assembly = trial_assemble(&build->arena, &build->trial, build->file,
                                       &(Diagnostics){.arena = &build->arena});
    const LogEntry *entry =
        assembly.succeeded && !(findings_in(&assembly.log) & ~unchanged_choice(lab)->findings)
            ? ptxas_log_find(&assembly.log, build->trial.kernel->name, assembly.target)
            : NULL;
    if (entry) {
        take_figures(lab, build->choice, entry->resources);
        add_callee_spills(build->choice, find_kernel(build->file, build->trial.kernel->name),
                          &assembly);
        build->choice->findings = findings_in(&assembly.log);
        find_hidden_spills(lab->start, build->choice);
    }
    assembly_discard(&assembly);
    return entry;
}

static void rewrite_one(void *context, uint32_t index) {
    ChoiceBuild *build = &((ChoiceBatch *)context)->builds.items[index];
    if (is_late(build))
        return;
    build->file = trial_unchecked(&build->arena, &build->trial);
    if (build->file)
        build->choice->text_hash = hash_of(build->file);
    else
        build->choice->state = CHOICE_REFUSED;
}

static void measure_one(void *context, uint32_t index) {
    ChoiceBatch *batch = context;
    ChoiceBuild *build = &batch->builds.items[index];
    if (!build->is_due || is_late(build))
        return;
    if (assemble_choice(batch->lab, build))
        build->choice->state = CHOICE_MEASURED;
    else if (!is_late(build))
        build->choice->state = CHOICE_REFUSED;
    build->trial.session->searches.rewrites_tried += !build->was_stopped;
}

// Steps often come to the same text, as when a size is more than there are values.
static void plan_run(ChoiceLab *lab, ChoiceBuild *build) {
    uint32_t twin = number_map_get(&lab->by_text, build->choice->text_hash);
    if (twin != NONE) {
        build->twin = lab->all.items[twin];
    } else if (lab->runs == lab->most_runs) {
        lab->used_all_runs = true;
    } else {
        *number_map_slot(lab->arena, &lab->by_text, build->choice->text_hash) =
            build->choice->number;
        build->is_due = true;
        lab->runs++;
    }
}

static void close_batch(ChoiceBatch *batch) {
    VEC_EACH (build, &batch->builds) {
        batch->lab->ran_out_of_time |= build->was_stopped;
        arena_free(&build->arena);
    }
}

void measure_waiting(ChoiceLab *lab) {
    Pool *pool = &lab->start->plain.session->pool;
    Arena scratch = {0};
    ChoiceBatch batch = {.lab = lab};
    VEC_EACH (choice, &lab->all)
        if ((*choice)->state == CHOICE_WAITING && !lab->used_all_runs && !lab->ran_out_of_time) {
            add_build(&scratch, &batch, *choice);
            VEC_LAST(&batch.builds).trial.deadline = lab->deadline;
        }
    pool_for(pool, batch.builds.count, rewrite_one, &batch);
    VEC_EACH (build, &batch.builds)
        if (build->file)
            plan_run(lab, build);
    pool_for(pool, batch.builds.count, measure_one, &batch);
    VEC_EACH (build, &batch.builds)
        if (build->twin) {
            build->choice->state = MIN(build->twin->state, CHOICE_MEASURED);
            build->choice->callee_stores = build->twin->callee_stores;
            build->choice->callee_loads = build->twin->callee_loads;
            build->choice->hides_spills = build->twin->hides_spills;
            build->choice->findings = build->twin->findings;
            take_figures(lab, build->choice, build->twin->ptxas);
        }
    close_batch(&batch);
    arena_free(&scratch);
}

static void check_one(void *context, uint32_t index) {
    ChoiceBatch *batch = context;
    ChoiceBuild *build = &batch->builds.items[index];
    build->objections = (Diagnostics){.arena = &build->arena};
    build->file =
        is_late(build) ? NULL : trial_checked(&build->arena, &build->trial, &build->objections);
    bool is_sound = build->file && (hash_of(build->file) == build->choice->text_hash ||
                                    assemble_choice(batch->lab, build));
    // A check that the deadline stopped may have passed over what it could not read.
    build->choice->state = !is_late(build) && is_sound ? CHOICE_CHECKED : CHOICE_REFUSED;
}

void check_choices(ChoiceLab *lab, const Choices *choices) {
    Arena scratch = {0};
    ChoiceBatch batch = {.lab = lab};
    VEC_EACH (choice, choices)
        add_build(&scratch, &batch, *choice);
    pool_for(&lab->start->plain.session->pool, batch.builds.count, check_one, &batch);
    VEC_EACH (build, &batch.builds)
        VEC_EACH (objection, &build->objections.list)
            if (objection->severity == SEVERITY_ERROR && !build->was_stopped &&
                !build->choice->refusal)
                build->choice->refusal = string_copy(lab->arena, objection->message);
    close_batch(&batch);
    arena_free(&scratch);
}

static int64_t static_shared_of(Arena *arena, const Function *kernel) {
    CallGraph graph = call_graph_build(arena, kernel->module);
    return footprint_of(&graph, kernel).static_shared;
}

int64_t shared_added_by(const ChoiceLab *lab, const Combination *combination) {
    Arena scratch = {0};
    KernelTrial trial = trial_of(&scratch, lab, combination);
    const PtxFile *file = trial_unchecked(&scratch, &trial);
    int64_t added = file ? static_shared_of(&scratch, find_kernel(file, trial.kernel->name)) -
                               static_shared_of(&scratch, trial.kernel)
                         : UNKNOWN;
    arena_free(&scratch);
    return added;
}
