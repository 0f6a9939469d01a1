// `batch N`: issues a block's loads N at a time.
//
// Each batch is the loads' address arithmetic, the loads, and a barrier. Their uses follow, and
// another barrier keeps the next batch from rising into those. Instructions only ever move up.
#include "rewrite/candidates.h"
#include "rewrite/legality.h"
#include "rewrite/steps/barrier.h"

// How far ahead to look for a batch's members and uses. It bounds the time on huge blocks.
enum { MOST_REJECTED = 64, USE_WINDOW = 2048, FEED_WINDOW = 512 };

// The new order of one block is a list of these.
typedef struct {
    uint32_t instruction; // NONE for a barrier
    uint32_t anchor;      // it goes before this instruction; NONE if it stays where it is
} Entry;

// The search upwards from one instruction for the nearest that holds it back.
typedef struct {
    uint32_t searched; // instructions so far
    bool is_found;     // and the last of those is the one
} Hold;

typedef struct {
    Site *site;
    const DependenceGraph *graph;
    Block block;
    const bool *is_member; // by instruction: a load to be batched
    Hold *holds;           // by instruction
    bool *placed, *fed;    // by instruction; `fed` is a placed load or a value that comes from one
    uint32_t front;        // the first instruction that is not placed
    VEC(Entry) order;
    uint32_t obstacle, held_back; // the first load that something other than a load held back
    uint32_t largest;
} Schedule;

static bool may_rise(const Schedule *s, uint32_t index) {
    const Instruction *instruction = instruction_at(s->site->facts, index);
    return is_pure(s->site->function, instruction) ||
           (is_plain_load(instruction) && instruction->opcode->space != SPACE_PARAM);
}

// What holds an instruction back other than through a register, looking up as far as `first`; else
// NONE. Those that cannot rise are placed in order, so only the nearest of them matters.
static uint32_t holder_of(const Schedule *s, uint32_t index, uint32_t first) {
    Hold *hold = &s->holds[index];
    while (!hold->is_found && index - hold->searched > first && may_rise(s, index)) {
        DependenceEdge edge =
            last_order_edge(s->graph, index, (Block){first, index - hold->searched});
        hold->searched = index - (edge.other == NONE ? first : edge.other);
        if (edge.kind == DEPENDS_ON_MEMORY && s->site->force)
            unsafe(s->site, edge.other, "%s",
                   dependence_objection(s->site, edge.kind, index, edge.other));
        else
            hold->is_found = edge.other != NONE;
    }
    return hold->is_found ? index - hold->searched : NONE;
}

// Whether it must follow something that a placed load feeds.
static bool follows_a_load(const Schedule *s, uint32_t index) {
    EACH_ID (needed, register_edges(s->graph, index))
        if (s->fed[needed])
            return true;
    uint32_t holder = holder_of(s, index, index - MIN(index - s->block.first, FEED_WINDOW));
    return holder != NONE && s->fed[holder];
}

// Adds to a slice what one of its members must follow. False if that cannot rise.
static bool take_along(Schedule *s, uint32_t member, uint32_t needed, const IdVec *batch,
                       SparseSet *slice) {
    if (needed == NONE)
        return true;
    if (list_contains(AS_LIST(*batch), needed) || (!s->placed[needed] && s->is_member[needed]))
        return false; // It waits for another load, and belongs to a later batch.
    if (s->placed[needed])
        return true;
    if (may_rise(s, needed)) {
        set_add(slice, needed);
        return true;
    }
    if (s->is_member[slice->items[0]] && s->obstacle == NONE) {
        s->obstacle = needed;
        s->held_back = member;
    }
    return false;
}

// Collects what must rise to the front for `goal` to. False if something cannot.
static bool gather(Schedule *s, uint32_t goal, const IdVec *batch, SparseSet *slice) {
    Site *site = s->site;
    uint32_t offset = point_before(&site->editor, s->front).offset;
    set_clear(slice);
    set_add(slice, goal);
    EACH_ID (member, *slice) {
        if (name_lost_at(site->function, member, offset).length)
            return false;
        EACH_ID (needed, register_edges(s->graph, member))
            if (!take_along(s, member, needed, batch, slice))
                return false;
        if (!take_along(s, member, holder_of(s, member, s->front), batch, slice))
            return false;
    }
    return true;
}

static void place(Schedule *s, uint32_t index) {
    VEC_PUSH(s->site->arena, &s->order, (Entry){index, index == s->front ? NONE : s->front});
    s->placed[index] = true;
    s->fed[index] = s->is_member[index] || follows_a_load(s, index);
    while (s->front < s->block.end && s->placed[s->front])
        s->front++;
}

static void place_slice(Schedule *s, SparseSet *slice, uint32_t except) {
    sort_ids(slice->items, slice->count);
    EACH_ID (member, *slice)
        if (member != except)
            place(s, member);
}

static void place_barrier(Schedule *s) {
    if (s->front < s->block.end && s->order.count && VEC_LAST(&s->order).instruction != NONE)
        VEC_PUSH(s->site->arena, &s->order, (Entry){NONE, s->front});
}

// A compiler may have put every load ahead of every use. Then the uses come up between the batches.
static void place_ready_uses(Schedule *s, SparseSet *slice) {
    Site *site = s->site;
    for (uint32_t i = s->front, end = MIN(s->block.end, i + USE_WINDOW); i < end; i++) {
        if (!s->placed[i] && is_pure(site->function, instruction_at(site->facts, i)) &&
            follows_a_load(s, i) && !handles_loose_product(site, i) &&
            gather(s, i, &(IdVec){0}, slice))
            place_slice(s, slice, NONE);
    }
}

// Returns whether the batch is worth its barriers.
static bool place_batch(Schedule *s, SparseSet *slice, uint32_t loads_in_block) {
    Site *site = s->site;
    IdVec batch = {0};
    VEC_PUSH(site->arena, &batch, s->front);
    bool passes_a_use = false, use_seen = false;
    for (uint32_t i = s->front + 1, rejected = 0;
         i < s->block.end && batch.count < site->step->count && rejected < MOST_REJECTED; i++) {
        if (s->placed[i])
            continue;
        if (s->is_member[i] && gather(s, i, &batch, slice)) {
            place_slice(s, slice, i);
            VEC_PUSH(site->arena, &batch, i);
            passes_a_use |= use_seen;
            continue;
        }
        rejected += s->is_member[i];
        EACH_ID (needed, register_edges(s->graph, i))
            use_seen |= s->is_member[needed];
    }
    EACH_ID (load, batch)
        place(s, load);
    place_barrier(s);
    s->largest = MAX(s->largest, batch.count);
    return passes_a_use || batch.count == MIN(site->step->count, loads_in_block);
}

static bool plan(Schedule *s, SparseSet *slice, uint32_t loads) {
    bool worthwhile = false;
    for (bool is_first = true; s->front < s->block.end;) {
        if (!s->is_member[s->front]) {
            place(s, s->front);
            continue;
        }
        if (!is_first) {
            place_ready_uses(s, slice);
            place_barrier(s);
        }
        worthwhile |= place_batch(s, slice, loads);
        is_first = false;
    }
    return worthwhile;
}

static bool names_survive(Schedule *s) {
    Site *site = s->site;
    VEC_EACH (entry, &s->order)
        if (entry->instruction != NONE && entry->anchor != NONE &&
            name_lost_at(site->function, entry->instruction,
                         point_before(&site->editor, entry->anchor).offset)
                .length)
            return pass_over(site, entry->instruction,
                             "the names in %s would mean something else further up",
                             quote(site, entry->instruction));
    return true;
}

static void write_order(Schedule *s) {
    Editor *editor = &s->site->editor;
    for (uint32_t i = 0; i < s->order.count;) {
        uint32_t anchor = s->order.items[i].anchor;
        if (anchor == NONE) {
            i++;
            continue;
        }
        Insertion insertion = insertion_open(editor, point_before(editor, anchor));
        for (; i < s->order.count && s->order.items[i].anchor == anchor; i++)
            if (s->order.items[i].instruction == NONE)
                emit_barrier(editor, insertion.point);
            else
                insert_moved(&insertion, s->order.items[i].instruction);
        insertion_close(&insertion);
    }
}

static void batch_block(Schedule *s, SparseSet *slice) {
    Site *site = s->site;
    uint32_t loads = 0;
    for (uint32_t i = s->block.first; i < s->block.end; i++)
        loads += s->is_member[i];
    if (loads < 2)
        return;
    s->graph = site_dependences(site);
    // A forced step warns of all that it may disregard, in the order of the text.
    for (uint32_t i = s->block.first; site->force && i < s->block.end; i++)
        holder_of(s, i, s->block.first);
    bool worthwhile = plan(s, slice, loads);
    const char *objection = NULL;
    if (s->obstacle != NONE)
        objection = dependence_objection(site,
                                         first_edge(s->graph, s->held_back, (Block){0},
                                                    (Block){s->obstacle, s->obstacle + 1}, false)
                                             .kind,
                                         s->held_back, s->obstacle);
    if (!worthwhile) {
        pass_over(site, objection ? s->obstacle : s->block.first, "%s",
                  objection ? objection : "each load there waits for the one before it");
    } else if (names_survive(s) && barrier_is_available(site)) {
        write_order(s);
        acted(site, "block");
        expect(site, (Effect){.amount = s->largest});
        if (objection)
            pass_over(site, s->obstacle, "%s", objection);
    }
}

static void apply_batch(Site *site) {
    Arena *arena = site->facts->arena;
    uint32_t count = site->function->code.count;
    bool *is_member = instructions_in_range(site);
    for (uint32_t i = 0; i < count; i++)
        is_member[i] &= is_long_load(site, i) && is_plain_load(instruction_at(site->facts, i));
    bool *placed = ARENA_ARRAY(arena, bool, count), *fed = ARENA_ARRAY(arena, bool, count);
    Hold *holds = ARENA_ARRAY(arena, Hold, count);
    SparseSet slice = set_new(arena, count);
    EACH_ID (id, site->facts->cfg.order) {
        Block block = site->facts->cfg.blocks[id];
        Schedule schedule = {.site = site,
                             .block = block,
                             .is_member = is_member,
                             .holds = holds,
                             .placed = placed,
                             .fed = fed,
                             .front = block.first,
                             .obstacle = NONE};
        batch_block(&schedule, &slice);
    }
}

static void propose_batches(Proposer *proposer) {
    static const uint32_t sizes[] = {8, 4, 16, 2, 32};
    for (uint32_t i = 0; proposer->most_loads > 1 && i < COUNT_OF(sizes); i++)
        if (sizes[i] < 2 * proposer->most_loads)
            add_sized_move(proposer, (Move){SLOT_LOADS, 10 * i, .family = "batch %u"}, sizes[i]);
}

static const char *batch_in_source(const SourceQuery *query) {
    return format_string(
        query->arena,
        "write up to %u loads one after another, before anything that uses them or stores",
        query->step->count);
}

const StepSpec step_batch = {
    .form = "batch N [in RANGE]",
    .largest = 1024,
    .apply = apply_batch,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "no block has two global or texture loads",
    .effect = EFFECT_BATCH,
    .in_source = batch_in_source,
    .for_tune = propose_batches,
};
