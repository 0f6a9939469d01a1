#include "rewrite/steps/chosen_values.h"

#include "rewrite/steps/peak_shares.h"

#include <math.h>
#include <stdlib.h>

const ArgumentKind register_argument = {"REG...", "a register or a count", is_ptx_name};

static void add_named(Site *site, const char *name, ChosenValues *values, bool *listed) {
    const Webs *webs = facts_webs(site->facts);
    const Function *function = site->function;
    bool *is_named = ARENA_ARRAY(site->facts->arena, bool, function->registers.count),
         found = false;
    for (uint32_t id = 0; id < function->registers.count; id++)
        is_named[id] = string_is(register_name(site->facts->arena, function, id), name);
    VEC_EACH (access, &site->facts->accesses.list) {
        uint32_t web = web_of(webs, access);
        if (!is_named[access->value] || web == NONE || access->kind != ACCESS_READ)
            continue;
        if (!listed[web])
            VEC_PUSH(site->arena, values, (ChosenValue){web, access->value, 0});
        found = listed[web] = true;
    }
    if (!found)
        pass_over(site, NONE, "%s reads no register %s", function->name, name);
}

static void add_live_at_peak(Site *site, ChosenValues *values) {
    Facts *facts = site->facts;
    LiveValues live = values_live_before(facts, facts->pressure.peak_at);
    VEC_EACH (value, &live)
        if (value->web != NONE && register_slots(site->function, value->reg))
            VEC_PUSH(site->arena, values, (ChosenValue){value->web, value->reg, 0});
}

ChosenValues candidate_values(Site *site) {
    ChosenValues values = {0};
    bool *listed = ARENA_ARRAY(site->facts->arena, bool, facts_webs(site->facts)->count);
    VEC_EACH (name, &site->step->names)
        if (home_of_name(site, *name) != NAMED_ELSEWHERE)
            add_named(site, *name, &values, listed);
    if (!site->step->names.count && site->facts->pressure.peak_at != NONE && share_of_count(site))
        add_live_at_peak(site, &values);
    return values;
}

bool value_is_usable(Site *site, ChosenValue value, const char *obstacle) {
    IdList writers = lists_at(facts_webs(site->facts)->writers, value.web);
    if (site->step->names.count)
        return !obstacle || refuse(site, writers.count ? writers.items[0] : NONE, "%s", obstacle);
    return !obstacle && !holds_loose_product(site, value.web);
}

static int compare_costs(const void *first, const void *second) {
    const ChosenValue *a = first, *b = second;
    return a->cost != b->cost ? ORDER(a->cost, b->cost) : ORDER(a->web, b->web);
}

// Of several writes, the last above the peak. What an earlier step wrote is not the user's.
static void record_maker(Site *site, ChosenValue value) {
    uint32_t made = NONE;
    EACH_ID (writer, lists_at(facts_webs(site->facts)->writers, value.web)) {
        uint32_t offset = draft_original_offset(site->draft, instruction_at(site->facts, writer));
        if (offset != NONE && (made == NONE || writer < site->facts->pressure.peak_at))
            made = offset;
    }
    if (made != NONE)
        VEC_PUSH(site->arena, &site->outcome->chosen, made);
}

void keep_best(Site *site, ChosenValues *values) {
    enum { NAMES_SHOWN = 8 };
    if (!site->step->count || !values->count)
        return;
    VEC_SORT(values, compare_costs);
    values->count = MIN(values->count, share_of_count(site));
    VEC_EACH (value, values)
        record_maker(site, *value);
    Buffer names = {.arena = site->arena};
    for (uint32_t i = 0; i < MIN(values->count, NAMES_SHOWN); i++)
        buffer_print(&names, "%s%s", i ? " " : "",
                     register_name(site->arena, site->function, values->items[i].reg));
    if (values->count > NAMES_SHOWN)
        buffer_print(&names, " ...");
    if (!site->function->is_kernel)
        buffer_print(&names, " in %s", site->function->name);
    site->outcome->detail = site->outcome->acted_on ? NULL : buffer_string(&names);
}

double run_weight(Facts *facts, uint32_t instruction) {
    enum { ASSUMED_TRIPS = 8, DEEPEST = 8 };
    return pow(ASSUMED_TRIPS,
               MIN(loop_depth(facts_loops(facts), facts->cfg.block_of[instruction]), DEEPEST));
}

bool is_close(const Site *site, uint32_t previous, uint32_t next) {
    enum { NEARBY = 8 };
    const Facts *facts = site->facts;
    return previous < next && next - previous <= NEARBY &&
           facts->cfg.block_of[previous] == facts->cfg.block_of[next] &&
           !(previous < facts->pressure.peak_at && facts->pressure.peak_at < next);
}

bool is_free_value(Site *site, uint32_t web) {
    uint32_t writer = web == NONE ? NONE : sole_writer(site->facts, web);
    return writer != NONE && hands_on_given(facts_values(site->facts), writer);
}

const char *why_untouchable(Site *site, ChosenValue value) {
    const Webs *webs = facts_webs(site->facts);
    const char *name = register_name(site->facts->arena, site->function, value.reg);
    if (!is_plain_register(site->function, value.reg))
        return format_string(site->arena, "%s is not a 16, 32 or 64-bit register", name);
    if (list_contains(AS_LIST(site->function->entry_registers), value.reg) ||
        list_contains(AS_LIST(site->function->result_registers), value.reg))
        return format_string(site->arena, "the caller passes or reads %s", name);
    const IdList users[] = {lists_at(webs->writers, value.web), lists_at(webs->readers, value.web)};
    for (size_t i = 0; i < COUNT_OF(users); i++)
        EACH_ID (user, users[i])
            if (has_traits(instruction_at(site->facts, user), WALL))
                return format_string(site->arena, "%s may go on using %s after it is issued",
                                     quote(site, user), name);
    return NULL;
}
