#include "tool/timing/search/forecast.h"

#include <math.h>

static void observe(Forecast *forecast, double gain) {
    forecast->gain += (gain - forecast->gain) / ++forecast->timed;
}

static bool are_kin(const Move *a, const Move *b) {
    return string_is(a->family, b->family);
}

// A base that the check has refused, or has yet to see, may be at fault itself.
static void doubt_family(Forecasts *forecasts, const Moves *moves, const Trial *trial) {
    const Move *first = moves->slots[trial->slot].items;
    uint32_t choice = trial->recipe.choice[trial->slot];
    for (uint32_t i = 1; choice && i < moves->slots[trial->slot].count; i++)
        forecasts->of[trial->slot][i].is_doubted |= are_kin(&first[i], &first[choice]);
}

static void learn_from(Forecasts *forecasts, const Moves *moves, const Trial *trial,
                       const Trial *base) {
    uint32_t choice = trial->recipe.choice[trial->slot];
    Forecast *added = &forecasts->of[trial->slot][choice],
             *replaced = &forecasts->of[trial->slot][base->recipe.choice[trial->slot]];
    if (trial->check == CHECK_FAILED && base->check == CHECK_PASSED)
        doubt_family(forecasts, moves, trial);
    forecasts->is_barred[trial->slot] |=
        trial->is_harmful && !base->differs && choice && !is_flag(trial->slot);
    added->waiting += trial->outcome == TRIAL_WAITING;
    added->refused += trial->outcome == TRIAL_REFUSED;
    if (trial->outcome != TRIAL_TIMED || base->speedup <= 0)
        return;
    added->idle += trial->speedup == base->speedup;
    double gain = log(trial->speedup / base->speedup);
    if (choice)
        observe(added, gain + replaced->gain);
    else
        observe(replaced, -gain);
}

static double hope_by_odds(Odds odds) {
    return odds == ODDS_GOOD ? 0.25 : odds == ODDS_FAIR ? 0.08 : 0.025;
}

// The moves of one family.
typedef struct {
    const Move *moves;
    Forecast *forecasts;
    uint8_t members[MOST_MOVES];
    uint32_t count;
    uint32_t letdowns; // moves of its slot that were timed and gained nothing
} MoveFamily;

static uint32_t head_of(const MoveFamily *family) {
    uint32_t head = family->members[0];
    for (uint32_t i = 1; i < family->count; i++) {
        uint32_t member = family->members[i];
        const Forecast *it = &family->forecasts[member], *best = &family->forecasts[head];
        if (it->timed ? !best->timed || it->gain > best->gain
                      : !best->timed && family->moves[member].odds > family->moves[head].odds)
            head = member;
    }
    return head;
}

// The members whose sizes lie between two, and that have not been refused.
static uint32_t sizes_between(const MoveFamily *family, uint32_t a, uint32_t b) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < family->count; i++) {
        uint32_t size = family->moves[family->members[i]].size;
        const Forecast *it = &family->forecasts[family->members[i]];
        count += size > MIN(a, b) && size < MAX(a, b) && (it->timed || !it->refused);
    }
    return count;
}

// A size next to one that gains is well worth a try. Where the best loses, only less of it may pay.
static void guess_from_head(const MoveFamily *family, uint32_t member, uint32_t head) {
    const Move *move = &family->moves[member];
    Forecast *it = &family->forecasts[member];
    double gain = family->forecasts[head].gain;
    uint32_t size = family->moves[head].size;
    bool is_smaller = move->size < size;
    it->gain = gain > NOISE ? gain : is_smaller ? gain / 16 : gain / 2;
    it->hope = gain > NOISE ? 0.05 + gain / 2 : hope_by_odds(move->odds) / (is_smaller ? 3 : 4);
    it->hope /= 1 + 4 * sizes_between(family, move->size, size);
}

static void forecast_family(const MoveFamily *family) {
    uint32_t head = head_of(family), refusals = 0;
    family->forecasts[head].heads_family = true;
    for (uint32_t i = 0; i < family->count; i++)
        refusals += family->forecasts[family->members[i]].refused;
    for (uint32_t i = 0; i < family->count; i++) {
        uint32_t member = family->members[i];
        const Move *move = &family->moves[member];
        Forecast *it = &family->forecasts[member];
        if (it->timed)
            it->hope = 0.02 / it->timed;
        else if (family->forecasts[head].timed)
            guess_from_head(family, member, head);
        else
            it->hope = hope_by_odds(move->odds) / (member == head ? 1 : 3 + i) /
                       (1 + refusals + MIN(family->letdowns, 4) / 4.0);
        // What ptxas makes of one flag says little of the next.
        if (!it->timed && is_flag(move->slot) && it->hope < hope_by_odds(move->odds) / 2) {
            it->gain = fmax(it->gain, 0);
            it->hope = hope_by_odds(move->odds) / 2;
        }
        it->hope /= (1 + 2 * it->refused) * (it->is_doubted ? 4 : 1);
    }
}

static void forecast_slot(Forecast *forecasts, const Move *moves, uint32_t count) {
    bool is_placed[MOST_MOVES] = {0};
    uint32_t letdowns = 0;
    for (uint32_t i = 1; i < count; i++)
        letdowns += forecasts[i].timed > forecasts[i].idle && forecasts[i].gain < NOISE;
    for (uint32_t first = 1; first < count; first++) {
        if (is_placed[first])
            continue;
        MoveFamily family = {moves, forecasts, .letdowns = letdowns};
        for (uint32_t i = first; i < count; i++)
            if (are_kin(&moves[i], &moves[first])) {
                family.members[family.count++] = (uint8_t)i;
                is_placed[i] = true;
            }
        forecast_family(&family);
    }
}

void forecast_moves(Forecasts *forecasts, const Moves *moves, const TrialList *trials) {
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        memset(forecasts->of[slot], 0, moves->slots[slot].count * sizeof(Forecast));
    memset(forecasts->is_barred, 0, sizeof forecasts->is_barred);
    VEC_EACH (trial, trials)
        if (trial->base != NONE)
            learn_from(forecasts, moves, trial, &trials->items[trial->base]);
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        forecast_slot(forecasts->of[slot], moves->slots[slot].items, moves->slots[slot].count);
}
