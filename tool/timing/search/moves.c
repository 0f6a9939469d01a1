#include "tool/timing/search/moves.h"

#include "analysis/facts.h"
#include "rewrite/steps/table.h"
#include "tool/toolchain/ptxas_options.h"

#include <stdlib.h>

// An innermost loop that waits on memory.
typedef struct {
    Slice label; // empty if a step cannot name it
    uint32_t depth, loaded_slots;
} LoadingLoop;

typedef VEC(LoadingLoop) LoadingLoops;

static bool is_slow_load(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    return opcode->latency == LATENCY_TEXTURE ||
           (has_traits(instruction, LOADS) && !has_traits(instruction, STORES) &&
            (opcode->space == SPACE_GLOBAL || opcode->space == SPACE_GENERIC));
}

static Slice label_before(const Function *function, uint32_t instruction) {
    VEC_EACH (label, &function->labels)
        if (label->kind == LABEL_CODE && label->instruction == instruction && label->scope == 0)
            return function_text(function, label->name);
    return slice_of("");
}

static void survey_function(Proposer *proposer, const Function *function, LoadingLoops *loading) {
    Arena scratch = {0};
    Facts *facts = facts_new(&scratch, function);
    const Loops *loops = facts_loops(facts);
    uint32_t *block_loads = ARENA_ARRAY(&scratch, uint32_t, facts->cfg.count);
    uint32_t *loop_slots = ARENA_ARRAY(&scratch, uint32_t, loops->list.count);
    for (uint32_t i = 0; i < function->code.count; i++) {
        uint32_t block = facts->cfg.block_of[i], loop = loops->innermost[block];
        if (!is_slow_load(&function->code.items[i]))
            continue;
        block_loads[block]++;
        proposer->most_loads = MAX(proposer->most_loads, block_loads[block]);
        OPERANDS_OF (operand, &function->code.items[i])
            if (loop != NONE && writes_register(operand))
                loop_slots[loop] += register_slots(function, operand->id);
    }
    for (uint32_t i = 0; i < loops->list.count; i++) {
        const Loop *loop = &loops->list.items[i];
        Slice label = label_before(function, facts->cfg.blocks[loop->header].first);
        if (!loop->is_innermost || !loop_slots[i])
            continue;
        VEC_PUSH(proposer->arena, loading, (LoadingLoop){label, loop->depth, loop_slots[i]});
        proposer->lightest_loop = MIN(proposer->lightest_loop, loop_slots[i]);
    }
    VEC_EACH (declaration, &function->declarations)
        proposer->has_local_arrays |= declaration->space == SPACE_LOCAL;
    proposer->has_loops |= loops->list.count > 0;
    proposer->peak = MAX(proposer->peak, facts->pressure.peak);
    arena_free(&scratch);
}

// The deepest and busiest first.
static int compare_loops(const void *a, const void *b) {
    const LoadingLoop *first = a, *second = b;
    return first->depth != second->depth ? ORDER(second->depth, first->depth)
                                         : ORDER(second->loaded_slots, first->loaded_slots);
}

// Where several loops wait on memory, a move may pay in one alone.
static void add_places(Proposer *proposer, LoadingLoops *loops) {
    enum { MOST_PLACES = 4 };
    uint32_t places = 0;
    VEC_SORT(loops, compare_loops);
    VEC_EACH (loop, loops)
        if (loops->count > 1 && loop->label.length && places++ < MOST_PLACES)
            add_move(proposer, (Move){.slot = SLOT_PLACE,
                                      .step = format_string(proposer->arena, "at %.*s",
                                                            SLICE_ARG(loop->label)),
                                      .family = "at",
                                      .odds = ODDS_LONG});
}

static void survey(Proposer *proposer) {
    const Gpu *gpu = proposer->gpu;
    int64_t most_blocks = blocks_per_sm(gpu, (Launch){FEWEST_REGISTERS, proposer->block, 0, 1});
    proposer->most_blocks = (uint32_t)most_blocks;
    proposer->lightest_loop = NONE;
    LoadingLoops loops = {0};
    EACH_ID (index, proposer->functions)
        survey_function(proposer, proposer->kernel->module->functions.items[index], &loops);
    proposer->lacks_registers =
        MAX(proposer->registers, proposer->peak) >
        (most_blocks > 0 ? registers_for_blocks(gpu, proposer->block, most_blocks) : 0);
    add_places(proposer, &loops);
}

static bool is_overruled(const Move *move, const Script *given) {
    VEC_EACH (step, given)
        if (move->slot > SLOT_LIMIT && step->spec->sets_option &&
            option_of_that_kind(&step->names, strchr(move->step, '-')))
            return true;
    return false;
}

Moves moves_for(Proposer proposer, const Script *given, bool may_bound) {
    Arena *arena = proposer.arena;
    survey(&proposer);
    VEC_EACH (spec, &all_steps)
        if ((*spec)->for_tune)
            (*spec)->for_tune(&proposer);

    Moves moves = {0};
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        VEC_PUSH(arena, &moves.slots[slot], (Move){.slot = slot, .step = "", .family = ""});
    VEC_EACH (move, &proposer.moves) {
        if ((may_bound || !move->needs_block) && !is_overruled(move, given) &&
            moves.slots[move->slot].count < MOST_MOVES)
            VEC_PUSH(arena, &moves.slots[move->slot], *move);
        moves.roomy |= move->slot == SLOT_LIMIT && *move->step;
    }
    return moves;
}

bool add_recipe_steps(Arena *arena, const Moves *moves, Recipe recipe, Strings *steps) {
    bool needs_block = false;
    for (Slot slot = 0; slot < SLOT_COUNT; slot++) {
        const Move *move = &moves->slots[slot].items[recipe.choice[slot]];
        needs_block |= move->needs_block;
        Slice rest = slice_of(move->step), step;
        while (rest.length && slice_next(&rest, '\n', &step))
            if (slot == SLOT_PLACE)
                VEC_LAST(steps) = format_string(arena, "%s %s", VEC_LAST(steps), move->step);
            else
                VEC_PUSH(arena, steps, slice_copy(arena, step));
    }
    return needs_block;
}

// A label counts too, since an edit of the source renames it. An option reaches other kernels, and
// a hint may move cost to the next one.
double recipe_cost(Recipe recipe) {
    static const double extras[SLOT_COUNT] = {[SLOT_PLACE] = -0.001,
                                              [SLOT_CACHE] = 0.012,
                                              [SLOT_STORES] = 0.012,
                                              [SLOT_LEVEL] = 0.005,
                                              [SLOT_USAGE] = 0.005};
    const double each = 0.003;
    double cost = 0;
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        cost += recipe.choice[slot] ? each + extras[slot] : 0;
    return cost;
}
