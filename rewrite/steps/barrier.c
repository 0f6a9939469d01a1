// `barrier`: points that ptxas schedules nothing across. docs/ptxas.md has what does not work.
//
// The plain form is `pmevent.mask 0`, which signals no event and costs one instruction. The free
// form is a label that a never-taken indirect branch, the anchor, lists: ptxas must treat it as the
// start of a block, and it costs nothing there.
//
// ptxas takes the anchor's edges as real, and one that led into an `if` or a loop from outside
// would move the point where a warp reconverges. So each block has its own anchor, whose edges stay
// in it. It branches on %ntid.x == 0, which ptxas cannot decide even with .reqntid.
//
// Both forms hold on sm_75, sm_86, sm_90 and sm_120, though common subexpressions still merge
// across them. A never-taken bar.sync or nanosleep only keeps a plain global load from rising.
#include "rewrite/steps/barrier.h"

#include "ptx/target.h"
#include "rewrite/candidates.h"
#include "rewrite/places.h"

// Before or after an instruction, as the step says.
typedef struct {
    uint32_t instruction;
    uint32_t limit; // a free one may slide as far as this instruction
} Spot;

typedef VEC(Term) Labels;

typedef struct {
    Site *site;
    VEC(Spot) spots; // those of the block in hand
    const char *label_stem;
    Term threads, never; // the anchors' registers
    uint32_t labels, anchors, plain;
} Barriers;

bool barrier_is_available(Site *site) {
    bool is_free = step_has(site->step, "free");
    uint32_t needed = is_free ? 60 : 30, version = site->function->module->version;
    uint32_t target = module_target(site->function->module).number;
    if ((version && version < needed) || (target && target < (is_free ? 30U : 20U)))
        return refuse(site, NONE, "this barrier needs at least .version %u.0 and .target sm_%u",
                      needed / 10, is_free ? 30 : 20);
    return true;
}

static Point point_of(Site *site, uint32_t instruction) {
    return step_has(site->step, "after") ? point_after(&site->editor, instruction)
                                         : point_before(&site->editor, instruction);
}

// Whether control runs straight through the { } around an instruction.
static bool are_straight(const Site *site, const Scope *braces, Block block) {
    const Function *function = site->function;
    const Label *labels = function->labels.items;
    uint32_t label =
        FIRST_WHERE(i, function->labels.count, labels[i].name.begin > braces->span.begin);
    return instruction_from(function, braces->span.begin) >= block.first &&
           instruction_from(function, braces->span.end) <= block.end &&
           (label == function->labels.count || labels[label].name.begin > braces->span.end);
}

// The anchor cannot name a label inside { }, so that goes at their edge. False if there is no place
// for it within the block, with code between the anchor and it.
static bool find_label_point(Site *site, Block block, Spot spot, Point *point) {
    const Function *function = site->function;
    const Scope *braces = outermost_braces(function, spot.instruction);
    bool after = step_has(site->step, "after");
    *point = !braces ? point_of(site, spot.instruction)
             : after ? point_after_text(&site->editor, braces->span)
                     : point_before_text(&site->editor, braces->span);
    uint32_t next = instruction_from(function, point->offset);
    return (!braces || are_straight(site, braces, block)) &&
           (after ? next <= spot.limit + 1 : next >= spot.limit) && next > block.first &&
           !has_traits(instruction_at(site->facts, next - 1), CONTROL);
}

static bool find_anchor_point(Site *site, Block block, Point *point) {
    const Scope *braces = outermost_braces(site->function, block.first);
    *point = braces ? point_before_text(&site->editor, braces->span)
                    : point_before(&site->editor, block.first);
    return !braces || are_straight(site, braces, block);
}

static Term new_label(Barriers *barriers) {
    Editor *editor = &barriers->site->editor;
    if (!barriers->label_stem) {
        barriers->label_stem = fresh_name(editor, "$L__barrier");
        barriers->threads = declare_register(editor, fresh_name(editor, "%threads"), B32);
        barriers->never = declare_register(editor, fresh_name(editor, "%never"), PRED);
    }
    return label_term(
        format_string(editor->arena, "%s%u", barriers->label_stem, barriers->labels++));
}

// is_barrier_anchor() recognises these three instructions.
static void add_anchor(Barriers *barriers, Point point, Labels labels) {
    Editor *editor = &barriers->site->editor;
    Term table = label_term(
        format_string(editor->arena, "%ss%u", barriers->label_stem, barriers->anchors++));
    Builder out = builder_at(editor, point);
    emit(editor, point,
         "// Never taken, but ptxas cannot tell: it moves nothing past these labels.");
    // With one target it would be a plain branch, which ptxas may turn into guards.
    Term onward = labels.count == 1 ? new_label(barriers) : NO_TERM;
    if (is_present(onward))
        VEC_PUSH(editor->arena, &labels, onward);
    build_jump_table(out, table, labels.items, labels.count);
    build(out, "mov", U32, barriers->threads, symbol_term("%ntid.x"));
    build(out, "setp.eq", U32, barriers->never, barriers->threads, immediate(0));
    build(guarded(out, barriers->never), "brx.idx.uni", UNTYPED, barriers->threads, table);
    if (is_present(onward))
        place_label(out, onward);
}

// In any block but the first, which is most often the only one, an anchor must pay for itself.
static bool wants_anchor(const Barriers *barriers, Block block) {
    enum { ANCHOR_INSTRUCTIONS = 3 };
    return step_has(barriers->site->step, "free") &&
           (block.first == 0 || barriers->spots.count > ANCHOR_INSTRUCTIONS);
}

static void write_block(Barriers *barriers) {
    Site *site = barriers->site;
    if (!barriers->spots.count)
        return;
    const Cfg *cfg = &site->facts->cfg;
    Block block = cfg->blocks[cfg->block_of[barriers->spots.items[0].instruction]];
    Point anchor = {0}, point;
    bool is_free = wants_anchor(barriers, block) && find_anchor_point(site, block, &anchor);
    Labels labels = {0};
    VEC_EACH (spot, &barriers->spots) {
        if (is_free && find_label_point(site, block, *spot, &point)) {
            VEC_PUSH(site->arena, &labels, new_label(barriers));
            place_label(builder_at(&site->editor, point), VEC_LAST(&labels));
        } else {
            emit_barrier(&site->editor, point_of(site, spot->instruction));
            barriers->plain++;
        }
        acted(site, "barrier");
    }
    if (labels.count)
        add_anchor(barriers, anchor, labels);
    barriers->spots.count = 0;
}

// They come in the order of the text.
static void add_barrier(Barriers *barriers, Spot spot) {
    Site *site = barriers->site;
    const uint32_t *block_of = site->facts->cfg.block_of;
    if (barriers->spots.count &&
        block_of[VEC_LAST(&barriers->spots).instruction] != block_of[spot.instruction])
        write_block(barriers);
    if (barrier_is_available(site))
        VEC_PUSH(site->arena, &barriers->spots, spot);
}

static void finish_barriers(Barriers *barriers) {
    Site *site = barriers->site;
    write_block(barriers);
    if (barriers->plain && step_has(site->step, "free"))
        site->outcome->detail = "plain where the free form would cost more or cannot stand";
    if (barriers->plain)
        expect(site, (Effect){.mnemonic = "PMTRIG", .if_missing = "ptxas removed the barriers"});
    if (barriers->anchors)
        expect(site, (Effect){.mnemonic = "BRX", .if_missing = "ptxas removed the barriers"});
}

static void apply_barrier(Site *site) {
    Barriers barriers = {.site = site};
    bool after = step_has(site->step, "after");
    Runs runs = find_place(site, site->step->place);
    VEC_EACH (run, &runs) {
        uint32_t at = after ? run->last : run->first;
        const Instruction *instruction = instruction_at(site->facts, at);
        if (after && !may_fall_through(instruction))
            pass_over(site, at, "nothing runs just after %s", quote(site, at));
        else
            add_barrier(&barriers, (Spot){at, at});
    }
    finish_barriers(&barriers);
}

static void apply_barrier_every(Site *site) {
    Barriers barriers = {.site = site};
    const Cfg *cfg = &site->facts->cfg;
    const bool *in_range = instructions_in_range(site);
    for (uint32_t block = 0; block < cfg->count; block++) {
        uint32_t loads = 0, after_previous = cfg->blocks[block].first;
        for (uint32_t i = cfg->blocks[block].first; i < cfg->blocks[block].end; i++) {
            if (!in_range[i] || !is_long_load(site, i))
                continue;
            if (loads > 0 && loads % site->step->count == 0)
                add_barrier(&barriers, (Spot){i, after_previous});
            loads++;
            after_previous = i + 1;
        }
    }
    finish_barriers(&barriers);
}

void emit_barrier(Editor *editor, Point point) {
    build(commented(builder_at(editor, point), "scheduling barrier"), "pmevent.mask", UNTYPED,
          immediate(0));
}

static void propose_barriers(Proposer *proposer) {
    static const uint32_t sizes[] = {8, 4, 16, 2, 32};
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i] < proposer->most_loads)
            add_sized_move(proposer,
                           (Move){SLOT_LOADS, 10 * i + 5, .family = "barrier free every %u loads",
                                  .odds = ODDS_LONG},
                           sizes[i]);
}

static const char *barriers_in_source(const SourceQuery *query) {
    return query->language == IN_CUDA
               ? format_string(query->arena,
                               "asm volatile(\"pmevent.mask 0;\"); after every %u loads",
                               query->step->count)
               : NULL;
}

const StepSpec step_barrier = {
    .form = "barrier [free] before|after PLACE",
    .apply = apply_barrier,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no instruction at that place",
    .effect = EFFECT_INSTRUCTION,
};

const StepSpec step_barrier_every = {
    .form = "barrier [free] every N loads [in RANGE]",
    .largest = INT32_MAX,
    .apply = apply_barrier_every,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "no block has more global or texture loads than that",
    .effect = EFFECT_INSTRUCTION,
    .in_source = barriers_in_source,
    .for_tune = propose_barriers,
};
