// `widen`: a thread's accesses to neighbouring bytes become one.
//
// Where their alignment rests on premises, a copy of the innermost loop or the block has the wide
// accesses, and the original runs if a test fails. All threads take the same way.
#include "analysis/values/strides.h"
#include "rewrite/candidates.h"
#include "rewrite/legality.h"
#include "rewrite/loop_copy.h"
#include "rewrite/steps/memory/wide_code.h"

typedef struct {
    Site *site;
    WidePlan plan;
    Lists by_block;     // the plan's accesses
    bool *is_done;      // by block
    WideCode **code_of; // by instruction
    uint32_t widest;
    LoopCopier copier;
} Widener;

static void take(Widener *w, const WideAccess *access) {
    WideCode *code = ARENA_NEW(w->site->facts->arena, WideCode);
    code->access = access;
    for (uint32_t i = 0; i < access->count; i++)
        w->code_of[access->parts[i].instruction] = code;
    w->widest = MAX(w->widest, access->bytes);
    acted(w->site, "group");
}

static bool needs_test(const Widener *w, IdList blocks) {
    EACH_ID (block, blocks)
        EACH_ID (id, lists_at(w->by_block, block))
            if (w->plan.accesses.items[id].premises.count)
                return true;
    return false;
}

// Takes the accesses of an outline's blocks, as far as one test has room for their premises.
// Returns the label of the original.
static Term open_copy(Widener *w, const LoopOutline *outline) {
    Premises all = {0};
    EACH_ID (block, outline->blocks) {
        w->is_done[block] = true;
        EACH_ID (id, lists_at(w->by_block, block)) {
            const WideAccess *access = &w->plan.accesses.items[id];
            bool has_room = true;
            VEC_EACH (premise, &access->premises)
                has_room = has_room && add_premise(&all, *premise);
            if (has_room)
                take(w, access);
        }
    }
    w->copier = loop_copier(w->site, outline, "$L__wide");
    Term narrow = label_term(format_string(w->site->arena, "%s_not", w->copier.stem));
    Term fails = test_premises(w->copier.out, facts_values(w->site->facts), &all);
    build_branch(guarded(w->copier.out, fails), narrow);
    return narrow;
}

static bool copy_as_wide(void *context, uint32_t instruction, uint32_t iteration) {
    (void)iteration;
    Widener *w = context;
    if (!w->code_of[instruction])
        return false;
    insert_location_of(&w->copier.insertion, instruction);
    write_wide_part(w->copier.out, w->code_of[instruction], instruction);
    return true;
}

static void widen_loop(Widener *w, uint32_t loop) {
    Site *site = w->site;
    LoopOutline outline = outline_loop(site, loop);
    if (!needs_test(w, AS_LIST(outline.blocks)) || !can_copy_loop(site, &outline))
        return;
    bool is_rolled = loop_is_nounroll(site->function, &site->facts->cfg,
                                      &facts_loops(site->facts)->list.items[loop]);
    Term narrow = open_copy(w, &outline), top = label_term(w->copier.stem);
    Builder out = w->copier.out;
    place_label(out, top);
    if (is_rolled)
        build_pragma(out, "nounroll");
    copy_iteration(&w->copier, 0, copy_as_wide, w);
    build_branch(out, top);
    insertion_close(&w->copier.insertion);
    place_label(out, narrow);
    if (is_rolled)
        build_pragma(out, "nounroll");
    finish_copies(&w->copier, narrow.name);
}

// The two ways meet again before the block's branch.
static bool widen_copy_of_block(Widener *w, uint32_t block) {
    enum { ANCHOR_LENGTH = 3 };
    Site *site = w->site;
    LoopOutline outline = outline_block(site, block);
    Block stretch = site->facts->cfg.blocks[block];
    stretch.end -= is_barrier_anchor(site->function, stretch.end - 1)
                       ? ANCHOR_LENGTH
                       : has_traits(instruction_at(site->facts, stretch.end - 1), CONTROL);
    // Braces at its end must not hold the branch as well.
    if (!can_copy_head(site, &outline) || !can_copy_stretch(site, &outline, stretch) ||
        (outermost_braces(site->function, stretch.end - 1) &&
         !can_copy_instruction(site, &outline, site->facts->cfg.blocks[block].end - 1)))
        return false;
    Term narrow = open_copy(w, &outline), done = label_term(w->copier.stem);
    copy_stretch(&w->copier, stretch, 0, copy_as_wide, w);
    build_branch(w->copier.out, done);
    insertion_close(&w->copier.insertion);
    place_label(w->copier.out, narrow);
    place_label(builder_at(&site->editor, point_past(site, stretch.end - 1)), done);
    return true;
}

static void widen_block(Widener *w, uint32_t block) {
    Editor *editor = &w->site->editor;
    if (needs_test(w, (IdList){&block, 1}) && widen_copy_of_block(w, block))
        return;
    EACH_ID (id, lists_at(w->by_block, block))
        if (!w->plan.accesses.items[id].premises.count)
            take(w, &w->plan.accesses.items[id]);
    Block stretch = w->site->facts->cfg.blocks[block];
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        if (w->code_of[i])
            write_wide_part(builder_at(editor, replace_instruction(editor, i)), w->code_of[i], i);
}

static void say_what_stays_apart(Site *site, KeptApart kept) {
    if (kept.access != NONE && kept.edge.other != NONE)
        pass_over(site, kept.edge.other, "%s",
                  dependence_objection(site, kept.edge.kind, kept.access, kept.edge.other));
    else if (kept.access != NONE)
        pass_over(site, kept.access, "no test of the parameters can show that %s is aligned",
                  quote(site, kept.access));
}

static void apply_widen(Site *site) {
    Facts *facts = site->facts;
    Widener w = {site, plan_wide_accesses(site_dependences(site), instructions_in_range(site)),
                 .is_done = ARENA_ARRAY(facts->arena, bool, facts->cfg.count),
                 .code_of = ARENA_ARRAY(facts->arena, WideCode *, site->function->code.count)};
    KeyedIds homes = {0};
    for (uint32_t id = 0; id < w.plan.accesses.count; id++)
        VEC_PUSH(facts->arena, &homes,
                 (KeyedId){facts->cfg.block_of[w.plan.accesses.items[id].leader.instruction], id});
    w.by_block = lists_group(facts->arena, &homes, facts->cfg.count);
    // Loops go first, as the label of an exit must precede what is put into the block after it.
    for (uint32_t loop = 0; loop < facts_loops(facts)->list.count; loop++)
        if (facts_loops(facts)->list.items[loop].is_innermost)
            widen_loop(&w, loop);
    for (uint32_t block = 0; block < facts->cfg.count; block++)
        if (!w.is_done[block])
            widen_block(&w, block);
    say_what_stays_apart(site, w.plan.kept_apart);
    if (w.widest)
        expect(site, (Effect){.amount = w.widest});
}

static const char *widen_in_source(const SourceQuery *query) {
    static const char *const changes[LANGUAGE_COUNT] = {
        [IN_CUDA] = "access neighbouring elements as one float4, int4 or uchar4, or give their "
                    "struct __align__(16)",
        [IN_TRITON] = "tl.multiple_of and tl.max_contiguous on the offsets"};
    return changes[query->language];
}

typedef struct {
    bool has_neighbours; // that ptxas cannot merge itself
    bool are_global;
    uint32_t unrolling; // that would give a loop more of them; else 0
} WideProspects;

// The bytes that an access moves on in each iteration, if that is few and its start can be aligned.
static uint32_t short_stride(Facts *facts, uint32_t index, uint32_t loop) {
    Values *values = facts->values;
    uint32_t low = values->addresses[index].low, stride = value_stride(values, low, loop);
    if (stride == NONE || !is_constant_value(table_at(&values->numbering.table, stride)))
        return 0;
    uint64_t bytes = table_at(&values->numbering.table, stride)->constant, residue;
    return bytes % WIDEST_ACCESS && bytes < 2 * (uint64_t)WIDEST_ACCESS &&
                   find_residue(values, value_at_start(values, low, loop),
                                (uint32_t)__builtin_ctz(WIDEST_ACCESS), &(Premises){0}, &residue)
               ? (uint32_t)bytes
               : 0;
}

static void add_prospects(const Function *function, WideProspects *prospects) {
    Arena scratch = {0};
    Facts *facts = facts_new(&scratch, function);
    WidePlan plan = plan_wide_accesses(dependence_graph_build((Dependences){.facts = facts}), NULL);
    VEC_EACH (access, &plan.accesses) {
        prospects->has_neighbours |= access->premises.count > 0;
        prospects->are_global |=
            space_touched(facts_values(facts), access->leader.instruction) == SPACE_GLOBAL;
    }
    for (uint32_t i = 0; i < function->code.count; i++) {
        uint32_t id = loop_around(facts, i);
        const Loop *loop = id == NONE ? NULL : &facts_loops(facts)->list.items[id];
        // nvcc marks the remainder of a loop that it has unrolled.
        if (!loop || !loop->is_innermost || !may_be_widened(facts, i) ||
            space_touched(facts_values(facts), i) == SPACE_SHARED ||
            (plan.accesses.count && loop_is_nounroll(function, &facts->cfg, loop)))
            continue;
        uint32_t stride = short_stride(facts, i, id);
        prospects->unrolling = MAX(prospects->unrolling,
                                   stride ? (uint32_t)WIDEST_ACCESS >> __builtin_ctz(stride) : 0);
    }
    arena_free(&scratch);
}

static void advise_widen(Adviser *adviser) {
    WideProspects prospects = {0};
    add_prospects(adviser->kernel, &prospects);
    if (prospects.has_neighbours && prospects.are_global)
        VEC_PUSH(adviser->arena, &adviser->hunches,
                 (Hunch){"widen", "the time goes to accesses that a warp does not coalesce"});
}

static void propose_widen(Proposer *proposer) {
    WideProspects prospects = {0};
    EACH_ID (index, proposer->functions)
        add_prospects(proposer->kernel->module->functions.items[index], &prospects);
    if (prospects.has_neighbours)
        add_move(proposer, (Move){SLOT_WIDE, 10, "widen",
                                  .odds = prospects.are_global ? ODDS_GOOD : ODDS_FAIR});
    if (prospects.unrolling)
        add_move(proposer,
                 (Move){SLOT_WIDE, 20,
                        format_string(proposer->arena, "unroll %u\nwiden", prospects.unrolling),
                        .odds = ODDS_GOOD});
}

const StepSpec step_widen = {
    .form = "widen [in RANGE]",
    .apply = apply_widen,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "no block has accesses to neighbouring bytes that ptxas leaves apart",
    .effect = EFFECT_OWN_ACCESS,
    .in_source = widen_in_source,
    .for_explain = advise_widen,
    .for_tune = propose_widen,
};
