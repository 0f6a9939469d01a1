#include "tool/advice/relief.h"

enum { WORD_BYTES = 4, MOST_COMBINING_ROUNDS = 3 };

// The choices of one level.
typedef struct {
    Relief *relief;
    uint32_t blocks;
    Choices tried;
} LevelTrials;

const Idea *limit_for(const Adviser *adviser, const Combination *others, uint32_t blocks) {
    const Idea *found = NULL;
    VEC_EACH (idea, &adviser->ideas)
        if (idea->aim == AIM_LIMIT && idea->blocks == blocks &&
            (!found || (combination_block(others) && !idea->registers)))
            found = idea;
    return found;
}

static bool reaches(const Choice *choice, uint32_t blocks) {
    return has_figures(choice) && choice->blocks >= blocks;
}

Choice *least_spilling(const Choices *choices, uint32_t blocks) {
    Choice *best = NULL;
    VEC_EACH (choice, choices)
        if (reaches(*choice, blocks) && (!best || spilled_bytes(*choice) < spilled_bytes(best)))
            best = *choice;
    return best;
}

// A value may be stored in several places, and the stack may hold more than spills. ptxas keeps a
// few more in the registers that are freed.
static uint32_t values_to_remove(const Choice *choice) {
    uint32_t words = (uint32_t)MIN(choice->ptxas.stack, stored_bytes(choice)) / WORD_BYTES;
    return words + words / 4 + 2;
}

static bool fits(const Relief *relief, Combination combination, int64_t room) {
    int64_t added = shared_added_by(relief->lab, &combination);
    return added != UNKNOWN && added <= room;
}

// Values are of several widths, so only the step can say how much room it takes. 0 if none fits.
static uint32_t size_that_fits(const Relief *relief, Combination others, const Idea *idea,
                               uint32_t size, uint32_t blocks) {
    const StartingPoint *start = relief->lab->start;
    int64_t room = MAX(shared_for_blocks(start->gpu, blocks) - start->launch.shared, 0);
    size = (uint32_t)MIN(size, room / (WORD_BYTES * start->launch.block));
    if (!size || fits(relief, combined(others, idea, size), room))
        return size;
    if (!fits(relief, combined(others, idea, 1), room))
        return 0;
    return 1 + FIRST_WHERE(i, size - 2, !fits(relief, combined(others, idea, i + 2), room));
}

// CUDA takes a bound or __maxnreg__, so an idea that needs a bound changes the limit's form.
static Combination with_suitable_limit(const Relief *relief, Combination combination,
                                       uint32_t blocks) {
    const Idea *limit = limit_for(relief->adviser, &combination, blocks);
    return limit ? combined(combination, limit, 0) : combination;
}

static bool has_limit(const Combination *combination) {
    VEC_EACH (part, combination)
        if (part->idea->aim == AIM_LIMIT)
            return true;
    return false;
}

static Choice *try_idea(LevelTrials *trials, const Choice *from, const Idea *idea, uint32_t size) {
    Relief *relief = trials->relief;
    size = MIN(size, idea->most);
    if (size && idea->takes_shared)
        size = size_that_fits(relief, from->combination, idea, size, trials->blocks);
    if (idea->most && !size)
        return NULL;
    Combination combination = combined(from->combination, idea, size);
    if (idea->aim == AIM_PRESSURE && idea->block && has_limit(&combination))
        combination = with_suitable_limit(relief, combination, trials->blocks);
    VEC_PUSH(relief->lab->arena, &trials->tried, choice_for(relief->lab, combination));
    return VEC_LAST(&trials->tried);
}

static Choice *measure_best(LevelTrials *trials) {
    measure_waiting(trials->relief->lab);
    return least_spilling(&trials->tried, trials->blocks);
}

static bool *helpfulness(const Relief *relief, const Idea *idea) {
    return &relief->helpful[idea - relief->adviser->ideas.items];
}

// First each at the size of the need, and if spills remain, as large as it goes. Shared memory
// helps with many spills, even if it did not with the few of the last level.
static Choice *try_each_alone(LevelTrials *trials, Choice *bare) {
    Relief *relief = trials->relief;
    bool knows_nothing = !relief->helpful;
    if (knows_nothing)
        relief->helpful = ARENA_ARRAY(relief->lab->arena, bool, relief->adviser->ideas.count);
    const uint32_t sizes[] = {values_to_remove(bare), UINT32_MAX};
    Choice *best = bare;
    for (size_t i = 0; i < COUNT_OF(sizes) && spilled_bytes(best); i++) {
        VEC_EACH (idea, &relief->adviser->ideas)
            if (idea->aim == AIM_PRESSURE &&
                (knows_nothing || idea->takes_shared || *helpfulness(relief, idea)))
                try_idea(trials, bare, idea, sizes[i]);
        best = measure_best(trials);
    }
    VEC_EACH (choice, &trials->tried)
        VEC_EACH (part, &(*choice)->combination)
            if (reaches(*choice, trials->blocks) && spilled_bytes(*choice) < spilled_bytes(bare))
                *helpfulness(relief, part->idea) = true;
    return best;
}

// ptxas aims at a limit differently under each directive, so the other form is a neighbour too.
static void try_neighbours(LevelTrials *trials, const Choice *from) {
    VEC_EACH (idea, &trials->relief->adviser->ideas) {
        const CombinedIdea *part = part_for(&from->combination, idea);
        if (idea->aim == AIM_PRESSURE && *helpfulness(trials->relief, idea)) {
            try_idea(trials, from, idea, (part ? part->size : 0) + values_to_remove(from));
            try_idea(trials, from, idea, UINT32_MAX);
        } else if (idea->aim == AIM_LIMIT && idea->blocks == trials->blocks &&
                   has_limit(&from->combination)) {
            try_idea(trials, from, idea, 0);
        }
    }
}

static bool takes_shared(const Combination *combination) {
    VEC_EACH (part, combination)
        if (part->idea->aim == AIM_PRESSURE && part->idea->takes_shared)
            return true;
    return false;
}

// The ideas that take shared memory vie for it, and the best of them alone need not be the best
// after those that take none.
static void try_each_sharer(LevelTrials *trials) {
    Choices thrifty = {0};
    VEC_EACH (choice, &trials->tried)
        if (!takes_shared(&(*choice)->combination))
            VEC_PUSH(trials->relief->lab->arena, &thrifty, *choice);
    const Choice *from = least_spilling(&thrifty, trials->blocks);
    VEC_EACH (idea, &trials->relief->adviser->ideas)
        if (from && idea->aim == AIM_PRESSURE && idea->takes_shared &&
            *helpfulness(trials->relief, idea))
            try_idea(trials, from, idea, UINT32_MAX);
}

Choice *relieve(Relief *relief, Choice *bare, Choice *carried, uint32_t blocks) {
    LevelTrials trials = {relief, blocks, {0}};
    if (bare)
        VEC_PUSH(relief->lab->arena, &trials.tried, bare);
    if (carried)
        VEC_PUSH(relief->lab->arena, &trials.tried, carried);
    Choice *best = measure_best(&trials), *expanded = NULL;
    if (!bare || !spilled_bytes(best))
        return best;
    best = try_each_alone(&trials, bare);
    for (uint32_t round = 0;
         round < MOST_COMBINING_ROUNDS && spilled_bytes(best) && best != expanded; round++) {
        expanded = best;
        if (!round)
            try_each_sharer(&trials);
        try_neighbours(&trials, best);
        best = measure_best(&trials);
    }
    return best;
}

Choice *carry_over(Relief *relief, const Choice *choice, uint32_t blocks) {
    Combination combination = with_suitable_limit(relief, choice->combination, blocks);
    VEC_EACH (part, &choice->combination) {
        const Idea *idea = part->idea;
        uint32_t size = idea->most && idea->takes_shared
                            ? size_that_fits(relief, combination, idea, idea->most, blocks)
                            : part->size;
        if (idea->most && !size)
            return NULL;
        if (idea->most)
            combination = combined(combination, idea, size);
    }
    return choice_for(relief->lab, combination);
}
