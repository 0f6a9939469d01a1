#include "tool/timing/search/search.h"

#include <math.h>

enum { LEADERS = 3 };

static const double ADVISED_PRIORITY = 0.07;

static uint64_t key_of(Recipe recipe) {
    return hash_slice((Slice){(const char *)recipe.choice, sizeof recipe.choice});
}

static uint32_t add_trial(RecipeSearch *search, Trial trial) {
    *number_map_slot(search->arena, &search->known, key_of(trial.recipe)) = search->trials.count;
    VEC_PUSH(search->arena, &search->trials, trial);
    search->is_current = false;
    return search->trials.count - 1;
}

void search_start(RecipeSearch *search, double speedup) {
    add_trial(
        search,
        (Trial){.base = NONE, .outcome = TRIAL_TIMED, .check = CHECK_PASSED, .speedup = speedup});
}

static bool is_barred(const RecipeSearch *search, Recipe recipe) {
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        if (recipe.choice[slot] && search->forecasts.is_barred[slot])
            return true;
    return false;
}

static bool is_doubted(const RecipeSearch *search, const Trial *trial) {
    for (Slot slot = 0; trial->check != CHECK_PASSED && slot < SLOT_COUNT; slot++)
        if (search->forecasts.of[slot][trial->recipe.choice[slot]].is_doubted)
            return true;
    return is_barred(search, trial->recipe);
}

// 0 if it cannot be built on.
static double worth_of(const RecipeSearch *search, uint32_t index) {
    const Trial *trial = &search->trials.items[index];
    return trial->outcome == TRIAL_TIMED && !is_doubted(search, trial)
               ? trial->speedup * (1 - recipe_cost(trial->recipe))
               : 0;
}

static bool includes(Recipe whole, Recipe part) {
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        if (part.choice[slot] && part.choice[slot] != whole.choice[slot])
            return false;
    return true;
}

// Those with the same machine code have the very same speed-up.
static bool is_like_a_leader(const RecipeSearch *search, const Trial *trial) {
    EACH_ID (index, search->leaders) {
        const Trial *leader = &search->trials.items[index];
        if (includes(trial->recipe, leader->recipe) || trial->speedup == leader->speedup)
            return true;
    }
    return false;
}

static void find_leaders(RecipeSearch *search, const double *worths) {
    const double noise = 1.005;
    for (search->leaders.count = 0; search->leaders.count < LEADERS;) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < search->trials.count; i++)
            if (worths[i] > fmax(worths[best], noise * worths[0]) &&
                !is_like_a_leader(search, &search->trials.items[i]))
                best = i;
        if (!best)
            return;
        VEC_PUSH(search->arena, &search->leaders, best);
    }
}

static void find_family_bests(RecipeSearch *search, const double *worths, bool *is_taken) {
    search->family_bests.count = 0;
    for (Slot slot = 0; slot < SLOT_LIMIT; slot++)
        for (uint32_t move = 1; move < search->moves->slots[slot].count; move++) {
            uint32_t best = NONE;
            for (uint32_t i = 1;
                 search->forecasts.of[slot][move].heads_family && i < search->trials.count; i++)
                if (search->trials.items[i].recipe.choice[slot] == move &&
                    worths[i] > (best == NONE ? 0 : worths[best]))
                    best = i;
            if (best != NONE && !is_taken[best]) {
                is_taken[best] = true;
                VEC_PUSH(search->arena, &search->family_bests, best);
            }
        }
}

static void bring_up_to_date(RecipeSearch *search) {
    if (search->is_current)
        return;
    Arena scratch = {0};
    forecast_moves(&search->forecasts, search->moves, &search->trials);
    double *worths = ARENA_ARRAY(&scratch, double, search->trials.count);
    for (uint32_t i = 0; i < search->trials.count; i++)
        worths[i] = worth_of(search, i);
    find_leaders(search, worths);
    find_family_bests(search, worths, ARENA_ARRAY(&scratch, bool, search->trials.count));
    search->is_current = true;
    arena_free(&scratch);
}

static bool gains_from_constants(Slot slot) {
    return slot == SLOT_LOCAL || slot == SLOT_WIDE || slot == SLOT_LOOPS || slot == SLOT_COARSEN;
}

static double likely_affinity(Slot present, Slot slot, bool is_roomy, bool heads_family) {
    if (slot == SLOT_LIMIT && (present == SLOT_PRESSURE || present == SLOT_LOCAL))
        return 0.05;
    if (slot == SLOT_LIMIT && present >= SLOT_WIDE && present <= SLOT_COARSEN)
        return is_roomy ? 0.035 : 0.005;
    bool is_pair = (present == SLOT_SPECIALIZE && gains_from_constants(slot)) ||
                   (slot == SLOT_SPECIALIZE && gains_from_constants(present));
    return is_pair && heads_family ? 0.05 : 0;
}

static bool is_long_shot(const RecipeSearch *search, Slot slot, uint32_t move) {
    return search->moves->slots[slot].items[move].odds == ODDS_LONG &&
           search->forecasts.of[slot][move].gain < NOISE;
}

// The hope that a move adds to what a recipe has in other slots, beyond what it does alone. A limit
// that has twice left the code as it was is too loose to matter.
static double affinity(const RecipeSearch *search, Recipe base, Slot slot, uint32_t move) {
    const Forecast *forecast = &search->forecasts.of[slot][move];
    bool is_roomy = slot == SLOT_LIMIT && move == search->moves->roomy;
    if (!move || (!is_roomy && forecast->idle > 1 && forecast->idle == forecast->timed))
        return 0;
    double best = 0;
    for (Slot present = 0; present < SLOT_LIMIT; present++)
        if (present != slot && base.choice[present])
            best = fmax(best, likely_affinity(present, slot, is_roomy, forecast->heads_family) /
                                  (is_long_shot(search, present, base.choice[present]) ? 4 : 1));
    return best / (is_long_shot(search, slot, move) ? 5 : 1);
}

// What lags behind the leader may yet overtake it, with the leader's moves or without.
static double handicap(double shortfall) {
    return fmin(shortfall, 0.03 + 0.15 * shortfall);
}

static double priority_of(const RecipeSearch *search, const Trial *trial, bool is_new) {
    const double pruning = 0.04;
    if (trial->base == NONE)
        return ADVISED_PRIORITY;
    const Trial *trials = search->trials.items, *base = &trials[trial->base];
    uint32_t move = trial->recipe.choice[trial->slot];
    const Forecast *added = &search->forecasts.of[trial->slot][move],
                   *replaced = &search->forecasts.of[trial->slot][base->recipe.choice[trial->slot]];
    double lead = trials[search->leaders.count ? search->leaders.items[0] : 0].speedup;
    double shortfall = log(lead / base->speedup) - added->gain + replaced->gain;
    double hope = !move ? pruning : added->hope;
    hope += affinity(search, base->recipe, trial->slot, move);
    if (is_new && !added->timed) // One trial will tell what several would.
        hope /= 1 + added->waiting;
    return hope - handicap(shortfall) - (worth_of(search, trial->base) > 0 ? 0 : 0.1);
}

typedef struct {
    Trial trial;
    double priority;
    bool is_found;
} Proposal;

static void consider(const RecipeSearch *search, Proposal *best, Trial trial) {
    if (!trial.recipe.choice[SLOT_LOOPS])
        trial.recipe.choice[SLOT_PLACE] = 0;
    double priority = priority_of(search, &trial, true);
    if (priority > best->priority && !is_barred(search, trial.recipe) &&
        number_map_get(&search->known, key_of(trial.recipe)) == NONE)
        *best = (Proposal){trial, priority, true};
}

static void consider_neighbours(const RecipeSearch *search, Proposal *best, uint32_t base,
                                bool takes_any) {
    Recipe recipe = search->trials.items[base].recipe;
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        for (uint32_t move = 0; move < search->moves->slots[slot].count; move++) {
            Trial trial = {recipe, base, .slot = slot};
            trial.recipe.choice[slot] = (uint8_t)move;
            if (takes_any || affinity(search, recipe, slot, move) > 0)
                consider(search, best, trial);
        }
}

static Proposal best_proposal(RecipeSearch *search, double least_priority) {
    Proposal best = {.priority = least_priority};
    bring_up_to_date(search);
    VEC_EACH (recipe, &search->moves->advised)
        consider(search, &best, (Trial){*recipe, .base = NONE});
    EACH_ID (leader, search->leaders)
        consider_neighbours(search, &best, leader, true);
    consider_neighbours(search, &best, 0, true);
    EACH_ID (base, search->family_bests)
        consider_neighbours(search, &best, base, false);
    return best;
}

uint32_t search_propose(RecipeSearch *search, double least_priority) {
    Proposal best = best_proposal(search, least_priority);
    return best.is_found ? add_trial(search, best.trial) : NONE;
}

bool search_has_more(RecipeSearch *search) {
    return best_proposal(search, -INFINITY).is_found;
}

double search_priority(RecipeSearch *search, uint32_t trial) {
    bring_up_to_date(search);
    return priority_of(search, &search->trials.items[trial], false);
}

Trial *search_edit(RecipeSearch *search, uint32_t trial) {
    search->is_current = false;
    return &search->trials.items[trial];
}

IdVec search_leaders(RecipeSearch *search) {
    bring_up_to_date(search);
    return search->leaders;
}

bool search_doubts(RecipeSearch *search, uint32_t trial) {
    bring_up_to_date(search);
    return is_doubted(search, &search->trials.items[trial]);
}
