// `demote`: parks values in shared memory. Each is stored after it is written and loaded before it
// is read, so its register is free in between.
#include "rewrite/candidates.h"
#include "rewrite/steps/chosen_values.h"
#include "rewrite/steps/peak_shares.h"
#include "rewrite/steps/shared_space.h"

// Few accesses and a long life make a good candidate.
static double cost_of(Site *site, ChosenValue value) {
    const Webs *webs = facts_webs(site->facts);
    IdList writers = lists_at(webs->writers, value.web),
           readers = lists_at(webs->readers, value.web);
    double accesses = 0;
    EACH_ID (writer, writers)
        accesses += run_weight(site->facts, writer);
    uint32_t previous = writers.items[0];
    EACH_ID (reader, readers) {
        accesses += is_close(site, previous, reader) ? 0 : run_weight(site->facts, reader);
        previous = reader;
    }
    double life =
        ((double)readers.items[readers.count - 1] - writers.items[0]) / site->function->code.count;
    return accesses - life / 2;
}

static ChosenValues choose(Site *site) {
    ChosenValues candidates = candidate_values(site), chosen = {0};
    VEC_EACH (value, &candidates) {
        if (!site->step->names.count && is_free_value(site, value->web))
            continue;
        const char *obstacle = register_slots(site->function, value->reg)
                                   ? why_untouchable(site, *value)
                                   : "a predicate cannot be stored";
        if (!value_is_usable(site, *value, obstacle))
            continue;
        value->cost = cost_of(site, *value);
        VEC_PUSH(site->arena, &chosen, *value);
    }
    keep_best(site, &chosen);
    return chosen;
}

typedef struct {
    Site *site;
    SharedSpace space;
    uint32_t *word_of; // by web; NONE if it is not parked
    uint32_t *last_at; // by web: where its register last held it
} Parking;

static void transfer(Parking *parking, Point point, uint32_t reg, uint32_t web, bool store) {
    Site *site = parking->site;
    Editor *editor = &site->editor;
    Builder out = builder_at(editor, point);
    Term whole = register_term(editor, reg), parts[] = {whole, NO_TERM};
    bool is_wide = register_slots(site->function, reg) == 2;
    if (is_wide) {
        parts[0] = temporary(editor, 32);
        parts[1] = temporary(editor, 32);
    }
    if (is_wide && store)
        build_move(out, pair_term(parts[0], parts[1]), whole);
    for (uint32_t i = 0; i < 1U + is_wide; i++) {
        Term home = address_term(parking->space.column,
                                 (int64_t)(parking->word_of[web] + i) * parking->space.threads * 4);
        Type type = type_of_width(parts[i].type.bits);
        if (store)
            build(out, "st.shared", type, home, parts[i]);
        else
            build(out, "ld.shared", type, parts[i], home);
    }
    if (is_wide && !store)
        build_move(out, whole, pair_term(parts[0], parts[1]));
}

// A guarded write may leave the old value, so that is loaded first, like an operand.
static void park_around(Parking *parking, uint32_t index) {
    Site *site = parking->site;
    const Webs *webs = facts_webs(site->facts);
    ACCESSES_OF (access, &site->facts->accesses, index) {
        uint32_t web = web_of(webs, access);
        if (web == NONE || parking->word_of[web] == NONE)
            continue;
        uint32_t *last = &parking->last_at[web];
        bool needs_old =
            access->kind == ACCESS_READ ||
            (access->kind == ACCESS_MAY_WRITE &&
             !list_contains(lists_at(site->facts->liveness.born, index), access->value));
        if (needs_old && *last != index && !is_close(site, *last, index))
            transfer(parking, point_before(&site->editor, index), access->value, web, false);
        if (access->kind != ACCESS_READ)
            transfer(parking, point_after(&site->editor, index), access->value, web, true);
        *last = index;
    }
}

// A callee below the highest peak is no reason to refuse the step.
static bool is_let_off(Site *site) {
    const Function *function = site->function;
    if (function->is_kernel || !site->step->count)
        return false;
    uint32_t share = share_of_count(site);
    return share && share < site->step->count && is_recursive(site, function) &&
           !pass_over(site, NONE, "%s is recursive", function->name);
}

static void apply_demote(Site *site) {
    if (is_let_off(site))
        return;
    ChosenValues values = choose(site);
    uint32_t webs = facts_webs(site->facts)->count, words = 0;
    Parking parking = {.site = site,
                       .word_of = none_array(site->facts->arena, webs),
                       .last_at = none_array(site->facts->arena, webs)};
    VEC_EACH (value, &values) {
        parking.word_of[value->web] = words;
        words += register_slots(site->function, value->reg);
    }
    if (!words || !reserve_shared(site, "parked", words, &parking.space))
        return;
    for (uint32_t i = 0; i < site->function->code.count; i++)
        park_around(&parking, i);
    VEC_EACH (value, &values)
        acted(site, "value");
    expect(site, (Effect){0});
}

static void advise_demote(Adviser *adviser) {
    add_idea(adviser, (Idea){AIM_PRESSURE, 60, "demote %u", .most = adviser->peak,
                             .block = bound_for_shared(adviser), .takes_shared = true,
                             .is_rough = true, .value_action = "park"});
}

static void propose_demotions(Proposer *proposer) {
    static const uint32_t counts[] = {16, 32, 8, 24, 48, 4, 64};
    Move move = {SLOT_PRESSURE, 10, .family = "demote %u", .needs_block = true};
    for (size_t i = 0; proposer->lacks_registers && i < COUNT_OF(counts); i++)
        if (counts[i] < proposer->peak)
            add_sized_move(proposer, move, counts[i]);
}

const StepSpec step_demote_best = {
    .form = "demote N",
    .largest = 1024,
    .apply = apply_demote,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "nothing that is live at the peak is worth parking",
    .effect = EFFECT_OWN_SHARED_LOADS,
    .source_words = {[IN_CUDA] =
                         "keep long-lived values in a __shared__ array with a column per thread"},
    .sizes_by_block = true,
    .for_explain = advise_demote,
    .for_tune = propose_demotions,
};

const StepSpec step_demote = {
    .form = "demote REG...",
    .arguments = {&register_argument},
    .apply = apply_demote,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such register",
    .effect = EFFECT_OWN_SHARED_LOADS,
    .sizes_by_block = true,
};
