// `prefetch N`: issues a loop's loads N iterations at a time.
//
// A scout runs ahead of the loop. It is a copy of the loop's slice on registers of its own, and it
// carries a predicate that says whether its iteration will really run, so no load is speculative.
// The body is written out N times, and takes its values from what the scout has loaded.
//
//     grouped                          overlapped
//                                           scout x N -> next
//     top:  scout x N -> loaded        top: loaded = next
//           body x N                        scout x N -> next
//           bra top                         body x N
//                                           bra top
#include "rewrite/steps/prefetch/prefetch.h"

#include "rewrite/candidates.h"
#include "rewrite/places.h"
#include "rewrite/steps/barrier.h"

static void rewrite_loop(Prefetcher *p) {
    declare_scout_registers(p);
    start_scout(p);
    insertion_close(&p->copier.insertion);
    place_label(p->copier.out, label_term(p->copier.stem));
    build_pragma(p->copier.out, "nounroll");
    for (uint32_t iteration = 0; iteration < p->depth; iteration++) {
        if (iteration % p->wave == 0)
            emit_wave(p, iteration, MIN(iteration + p->wave, p->depth));
        if (iteration + 1 < p->depth)
            emit_body(p, iteration);
    }
    insertion_close(&p->copier.insertion);
    edit_original(p);
}

static NumberMap live_on_leaving(Facts *facts, const LoopOutline *outline) {
    NumberMap live = {0};
    EACH_ID (block, outline->blocks)
        EACH_ID (next, lists_at(facts->cfg.successors, block))
            if (facts_loops(facts)->innermost[next] != outline->loop)
                EACH_ID (reg, lists_at(facts->liveness.live_in, next))
                    *number_map_slot(facts->arena, &live, reg) = reg;
    return live;
}

// The body no longer needs the loads' addresses. It still needs their guards, and whatever a later
// run of the loop may start its scout from.
static const bool *find_dead(const Prefetcher *p) {
    Facts *facts = p->site->facts;
    const PrefetchPlan *plan = p->plan;
    bool runs_again = loop_depth(facts_loops(facts), plan->outline.header) > 1;
    NumberMap carried = runs_again ? live_on_leaving(facts, &plan->outline) : (NumberMap){0};
    IdVec kept = {0};
    EACH_ID (index, plan->slice)
        OPERANDS_OF (operand, instruction_at(facts, index))
            if (reads_register(operand) &&
                ((plan->is_prefetched[index] && operand->flags & IS_GUARD) ||
                 number_map_get(&carried, operand->id) != NONE))
                VEC_PUSH(facts->arena, &kept, web_read(facts_webs(facts), index, operand));
    return newly_dead_in_loop(p->sweeper, plan->outline.loop, plan->is_prefetched, &kept);
}

// Overlapping holds two sets of values. Where those would crowd the register file, the second set
// is issued in waves, each just before the uses of the values that it replaces.
static uint32_t wave_size(const Site *site, const PrefetchPlan *plan) {
    enum { MOST_HELD = 192, WAVE_SLOTS = 32 };
    uint32_t slots = 0, depth = site->step->count;
    EACH_ID (load, plan->slice)
        OPERANDS_OF (operand, instruction_at(site->facts, load))
            if (plan->is_prefetched[load] && writes_register(operand))
                slots += register_slots(site->function, operand->id);
    return step_has(site->step, "grouped") || 2 * depth * slots <= MOST_HELD
               ? depth
               : MAX(WAVE_SLOTS / slots, 1);
}

// Its arrays serve one loop after another.
static Prefetcher prefetcher_new(Site *site, const PrefetchPlan *plan) {
    Facts *facts = site->facts;
    Arena *arena = facts->arena;
    uint32_t count = site->function->code.count;
    return (Prefetcher){.site = site,
                        .plan = plan,
                        .depth = site->step->count,
                        .sweeper = loop_sweeper_new(facts),
                        .scout = ARENA_ARRAY(arena, Term, site->function->registers.count),
                        .feeds_slice = set_new(arena, facts_webs(facts)->count),
                        .loaded = ARENA_ARRAY(arena, Term *, count),
                        .next = ARENA_ARRAY(arena, Term *, count)};
}

static void prefetch_loop(Prefetcher *p) {
    Site *site = p->site;
    p->wave = wave_size(site, p->plan);
    p->copier = loop_copier(site, &p->plan->outline, "$L__prefetch");
    p->dead = find_dead(p);
    rewrite_loop(p);
    forget_scout_registers(p);
    acted(site, "loop");
    expect(site, (Effect){.amount = p->wave});
}

static void apply_prefetch(Site *site) {
    const Loops *loops = facts_loops(site->facts);
    const bool *picked = loops_at_place(site);
    PrefetchPlan plan = prefetch_plan_new(site);
    Prefetcher prefetcher = prefetcher_new(site, &plan);
    for (uint32_t loop = 0; loop < loops->list.count; loop++) {
        uint32_t first = site->facts->cfg.blocks[loops->list.items[loop].header].first;
        if (picked[loop] && !loops->list.items[loop].is_innermost &&
            site->step->place.kind != PLACE_NONE)
            pass_over(site, first, "the loop at %s holds another loop", quote(site, first));
        if (picked[loop] && loops->list.items[loop].is_innermost &&
            plan_prefetch(site, loop, &plan) &&
            (!step_has(site->step, "barrier") || barrier_is_available(site)))
            prefetch_loop(&prefetcher);
    }
}

// Loads that wait can be issued early, as far as registers can hold their results.
static void propose_prefetches(Proposer *proposer) {
    enum { MOST_HELD = 200 };
    static const uint32_t depths[] = {4, 1, 16, 2, 8, 32};
    static const char *const forms[] = {"prefetch %u overlapped", "prefetch %u grouped barrier",
                                        "prefetch %u grouped", "prefetch %u overlapped barrier"};
    for (size_t form = 0; proposer->lightest_loop != NONE && form < COUNT_OF(forms); form++)
        for (size_t i = 0; i < COUNT_OF(depths); i++)
            if (depths[i] * proposer->lightest_loop <= MOST_HELD)
                add_sized_move(proposer,
                               (Move){SLOT_LOOPS, 10, .family = forms[form],
                                      .odds = form ? ODDS_LONG : ODDS_FAIR},
                               depths[i]);
}

static const char *prefetch_in_source(const SourceQuery *query) {
    uint32_t depth = query->step->count;
    if (query->language == IN_TRITON)
        return format_string(query->arena, "loop over tl.range(..., num_stages=%u)", depth + 1);
    return format_string(
        query->arena,
        step_has(query->step, "grouped")
            ? "load the values of %u iteration%s into variables, and only then use them"
            : "load each value %u iteration%s before the one that uses it, into variables",
        depth, plural(depth));
}

const StepSpec step_prefetch = {
    .form = "prefetch N [grouped|overlapped] [barrier] [at PLACE]",
    .largest = 64,
    .apply = apply_prefetch,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such loop with a global or texture load",
    .effect = EFFECT_BATCH,
    .multiplies_code = true,
    .in_source = prefetch_in_source,
    .for_tune = propose_prefetches,
};
