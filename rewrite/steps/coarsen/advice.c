#include "rewrite/steps/coarsen/advice.h"

#include "ptx/coarse.h"
#include "rewrite/script.h"
#include "rewrite/steps/coarsen/leavers.h"
#include "rewrite/steps/coarsen/lockstep_plan.h"

// What coarsening along one axis can do for a kernel.
typedef struct {
    bool is_possible, interleaves;
    uint32_t common_percent; // of its loads, those in loops counting for more
} Outlook;

static uint32_t common_loads(const LockstepPlan *plan) {
    Facts *facts = plan->branches->facts;
    uint64_t all = 0, common = 0;
    EACH_ID (block, facts->cfg.order) {
        uint32_t weight = 1U << 3 * MIN(loop_depth(facts_loops(facts), block), 4);
        for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++) {
            const Opcode *opcode = instruction_at(facts, i)->opcode;
            if (!(opcode->traits & LOADS) || opcode->space == SPACE_PARAM)
                continue;
            all += weight;
            common += plan->is_in_step[block] && !plan->of_instruction[i] ? weight : 0;
        }
    }
    return all ? (uint32_t)(100 * common / all) : 0;
}

static Outlook outlook_of(const Function *kernel, uint32_t axis) {
    Arena scratch = {0};
    CallGraph graph = call_graph_build(&scratch, kernel->module);
    Branches *branches = branches_new(&scratch, &graph, facts_new(&scratch, kernel));
    Outlook outlook = {.is_possible = kernel->code.count && !coarsening_in(kernel).kernel &&
                                      !obstacle_to_turns(branches, axis).why &&
                                      !find_leavers(branches).obstacle.why};
    if (outlook.is_possible) {
        LockstepPlan plan = plan_lockstep(branches, 2, axis);
        outlook.interleaves = !plan.obstacle.why;
        outlook.common_percent = outlook.interleaves ? common_loads(&plan) : 0;
    }
    arena_free(&scratch);
    return outlook;
}

static bool reads_index(const Function *kernel, uint32_t axis) {
    VEC_EACH (instruction, &kernel->code)
        OPERANDS_OF (operand, instruction)
            if (grid_role(kernel, operand, axis) == BLOCK_INDEX)
                return true;
    return false;
}

enum { MANY_COMMON = 25, SHORT_KERNEL = 100 };

void advise_coarsen(Adviser *adviser) {
    bool is_short = !adviser->has_loops && adviser->kernel->code.count <= SHORT_KERNEL;
    if (!reads_index(adviser->kernel, 0))
        return;
    Outlook outlook = outlook_of(adviser->kernel, 0);
    if (outlook.is_possible && (is_short || outlook.common_percent >= MANY_COMMON))
        VEC_PUSH(adviser->arena, &adviser->hunches,
                 (Hunch){"coarsen 4", is_short ? "the grid has many thousands of these short blocks"
                                               : "the grid is large, as its blocks load the same"});
}

// Each multiprocessor must still get a block. The likeliest size comes first.
static void add_sizes(Proposer *proposer, Move move, uint32_t axis, uint32_t likeliest) {
    const uint32_t *grid = proposer->launch.grid;
    uint64_t across = (uint64_t)grid[1 - axis] * grid[2];
    uint32_t first_rank = move.rank;
    while (likeliest > 2 && across * grid[axis] / likeliest < 8 * (uint64_t)proposer->launch.sms)
        likeliest /= 2;
    for (uint32_t factor = 2; factor <= MIN(grid[axis], 16); factor *= 2) {
        move.rank = first_rank + MAX(factor, likeliest) / MIN(factor, likeliest);
        if (across * coarse_blocks(grid[axis], factor) >= proposer->launch.sms)
            add_sized_move(proposer, move, factor);
    }
}

// An H100 starts at most about 1,600 blocks in a microsecond, which is 12 for each SM.
static bool blocks_are_brief(const TunedLaunch *launch) {
    double blocks = (double)launch->grid[0] * launch->grid[1] * launch->grid[2];
    return launch->microseconds > 0 && blocks / launch->microseconds >= 3.0 * launch->sms;
}

void propose_coarsen(Proposer *proposer) {
    static const char *const interleaved[] = {"coarsen %u interleaved",
                                              "coarsen %u interleaved along y"},
                             *const serial[] = {"coarsen %u serial", "coarsen %u serial along y"};
    const TunedLaunch *launch = &proposer->launch;
    if (!proposer->is_for_run || launch->is_cooperative)
        return;
    bool is_brief = blocks_are_brief(launch);
    uint32_t longest = launch->grid[1] > launch->grid[0];
    for (uint32_t axis = 0; axis < 2; axis++) {
        Outlook outlook =
            launch->grid[axis] > 1 ? outlook_of(proposer->kernel, axis) : (Outlook){0};
        bool shares = outlook.common_percent >= MANY_COMMON;
        if (outlook.interleaves)
            add_sizes(proposer,
                      (Move){SLOT_COARSEN, shares ? 0 : 10, .family = interleaved[axis],
                             .needs_block = proposer->registers > 32 || shares,
                             .odds = is_brief || shares ? ODDS_GOOD : ODDS_FAIR},
                      axis, proposer->registers > 40 ? 2 : 4);
        if (outlook.is_possible && axis == longest)
            add_sizes(proposer,
                      (Move){SLOT_COARSEN, 20, .family = serial[axis],
                             .odds = is_brief ? ODDS_GOOD - outlook.interleaves : ODDS_LONG},
                      axis, 4);
    }
}

const char *coarsen_in_source(const SourceQuery *query) {
    uint32_t factor = query->step->count;
    bool is_along_y = step_has(query->step, "y");
    char axis = is_along_y ? 'y' : 'x';
    switch (query->language) {
    case IN_TRITON:
        return format_string(query->arena,
                             "run the body for %u consecutive values of tl.program_id(%d), on a "
                             "grid %u times smaller",
                             factor, is_along_y, factor);
    case IN_WARP:
        return format_string(query->arena, "wp.launch(..., max_blocks=) with 1/%u of the blocks",
                             factor);
    default:
        return format_string(query->arena,
                             "run the body for %u consecutive values of blockIdx.%c%s, on a grid "
                             "%u times smaller",
                             factor, axis,
                             step_has(query->step, "serial") ? "" : ", all loads first", factor);
    }
}
