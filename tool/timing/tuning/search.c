#include "tool/timing/tuning/search.h"

enum { LEADERS = 3 };

static void propose(RecipeSearch *search, Recipe recipe) {
    if (!recipe.choice[SLOT_LOOPS])
        recipe.choice[SLOT_PLACE] = 0;
    uint64_t key = hash_slice((Slice){(const char *)recipe.choice, sizeof recipe.choice});
    uint32_t *index = number_map_slot(search->arena, &search->known, key);
    if (*index != NONE)
        return;
    *index = search->trials.count;
    VEC_PUSH(search->arena, &search->trials, (Trial){.recipe = recipe});
}

static Recipe with_move(Recipe recipe, Slot slot, uint32_t move) {
    recipe.choice[slot] = (uint8_t)move;
    return recipe;
}

static uint32_t move_count(const RecipeSearch *search, Slot slot) {
    return search->moves->slots[slot].count;
}

// The slots take turns, so that a wave which the budget cuts short has tried some of each.
static void propose_neighbours(RecipeSearch *search, Recipe recipe, bool also_with_room) {
    for (uint32_t move = 0; move <= UINT8_MAX; move++)
        for (Slot slot = 0; slot < SLOT_COUNT; slot++) {
            if (move >= move_count(search, slot))
                continue;
            Recipe neighbour = with_move(recipe, slot, move);
            if (also_with_room && move && (slot == SLOT_LOOPS || slot == SLOT_LOADS))
                propose(search, with_move(neighbour, SLOT_LIMIT, search->moves->roomy));
            propose(search, neighbour);
        }
}

static double merit(const Trial *trial) {
    // The same code as another's may still part from it under a limit.
    return trial->outcome == TRIAL_TIMED       ? trial->speedup
           : trial->outcome == TRIAL_DUPLICATE ? 0
                                               : -1;
}

// NONE if all were refused.
static uint32_t best_of_family(const RecipeSearch *search, Slot slot, const char *family,
                               uint32_t count) {
    uint32_t best = NONE;
    for (uint32_t i = 0; i < count; i++) {
        const Trial *trial = &search->trials.items[i];
        const Move *move = &search->moves->slots[slot].items[trial->recipe.choice[slot]];
        if (string_is(move->family, family) && merit(trial) >= 0 &&
            (best == NONE || merit(trial) > merit(&search->trials.items[best])))
            best = i;
    }
    return best;
}

static void propose_limits_for_families(RecipeSearch *search) {
    uint32_t count = search->trials.count;
    for (Slot slot = 0; slot < SLOT_LIMIT; slot++)
        for (uint32_t move = 1; move < move_count(search, slot); move++) {
            uint32_t best =
                best_of_family(search, slot, search->moves->slots[slot].items[move].family, count);
            for (uint32_t limit = 0; best != NONE && limit < move_count(search, SLOT_LIMIT);
                 limit++)
                propose(search, with_move(search->trials.items[best].recipe, SLOT_LIMIT, limit));
        }
}

// The fastest of the leaders whose neighbours have not been tried; NONE if there is none. To lead
// in place of an expanded trial takes a gain above the noise, or the search would chase that.
static uint32_t next_leader(const RecipeSearch *search) {
    const double noise = 1.005;
    uint32_t best = NONE, ahead = 0;
    for (uint32_t i = 0; i < search->trials.count; i++) {
        const Trial *trial = &search->trials.items[i];
        if (trial->outcome == TRIAL_TIMED && !trial->is_expanded &&
            (best == NONE || trial->speedup > search->trials.items[best].speedup))
            best = i;
    }
    VEC_EACH (trial, &search->trials)
        ahead += best != NONE && trial->is_expanded &&
                 trial->speedup * noise >= search->trials.items[best].speedup;
    return ahead < LEADERS ? best : NONE;
}

bool search_advance(RecipeSearch *search) {
    uint32_t count = search->trials.count;
    if (search->waves == 0) {
        propose(search, (Recipe){{0}});
        VEC_EACH (recipe, &search->moves->advised)
            propose(search, *recipe);
        propose_neighbours(search, (Recipe){{0}}, true);
        search->trials.items[0].is_expanded = true;
    }
    if (search->waves == 1)
        propose_limits_for_families(search);
    search->waves++;
    for (uint32_t leader;
         search->trials.count == count && (leader = next_leader(search)) != NONE;) {
        search->trials.items[leader].is_expanded = true;
        propose_neighbours(search, search->trials.items[leader].recipe, false);
    }
    return search->trials.count > count;
}
