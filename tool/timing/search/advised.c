#include "tool/timing/search/advised.h"

#include "tool/advice/exploration.h"
#include "tool/advice/front.h"

static Slot slot_for(const Idea *idea) {
    return idea->aim == AIM_STACK      ? SLOT_LOCAL
           : idea->aim == AIM_PRESSURE ? SLOT_PRESSURE
                                       : SLOT_LIMIT;
}

// NONE if the slot is full.
static uint32_t find_or_add_move(Arena *arena, Moves *moves, Move move) {
    uint32_t index = 0, count = moves->slots[move.slot].count;
    while (index < count && !string_is(moves->slots[move.slot].items[index].step, move.step))
        index++;
    if (index == MOST_MOVES)
        return NONE;
    if (index == count)
        VEC_PUSH(arena, &moves->slots[move.slot], move);
    return index;
}

static void add_recipe(Arena *arena, Moves *moves, const Combination *combination) {
    Recipe recipe = {{0}};
    for (Slot slot = 0; slot < SLOT_COUNT; slot++) {
        Move move = {slot, .family = "advised", .odds = ODDS_LONG};
        Buffer steps = {.arena = arena};
        VEC_EACH (part, combination)
            if (part->idea->step && slot_for(part->idea) == slot) {
                buffer_print(&steps, "%s%s", steps.length ? "\n" : "", step_of_part(arena, part));
                move.needs_block |= part->idea->block != 0;
            }
        move.step = buffer_string(&steps);
        uint32_t index = find_or_add_move(arena, moves, move);
        if (index == NONE)
            return;
        recipe.choice[slot] = (uint8_t)index;
    }
    VEC_PUSH(arena, &moves->advised, recipe);
}

// The steps find out for themselves whether an array is on the stack. No assumption is made for
// the user, so the slow path of sin is left.
void add_advised_recipes(Arena *arena, const CandidateTerms *terms, double deadline, Moves *moves) {
    StartingPoint start = {terms->plain, terms->gpu,
                           .ptxas = trial_original_figures(&terms->plain)};
    if (start.ptxas.registers == UNKNOWN)
        return;
    start.plain.deadline = deadline;
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        VEC_SEAL(arena, &moves->slots[slot]);
    start.launch = (Launch){start.ptxas.registers, terms->launches.largest_block,
                            start.ptxas.shared + terms->launches.largest_dynamic_shared,
                            MAX(start.ptxas.barriers, 1)};
    start.costs_stack[CAUSE_INDEXED_ARRAY] = start.ptxas.stack > 0;

    Arena scratch = {0};
    Adviser adviser = gather_ideas(&scratch, &start);
    ChoiceLab lab = {&scratch, &start, usual_runs_for(start.plain.kernel), .deadline = deadline};
    lab_open(&lab);
    explore_choices(&lab, &adviser);
    Choices front = all_of_front(&scratch, front_of(&lab, CHOICE_MEASURED));
    VEC_EACH (choice, &front)
        if (terms->may_bound || !combination_block(&(*choice)->combination))
            add_recipe(arena, moves, &(*choice)->combination);
    arena_free(&scratch);
}
