// A move has an upper and a lower end: where the code is, and where it is to be. It is safe if
//
//   - every path to the lower end passes the upper end;
//   - the code may change places with everything on the paths between them;
//   - on paths from the upper end that miss the lower end, running it or not makes no difference;
//   - if the lower end is in a loop without the upper, running it again makes no difference.
#include "rewrite/legality.h"

static const char *why_dependent(Dependence dependence) {
    static const char *const reasons[] = {
        [DEPENDS_ON_RESULT] = "one reads a register that the other writes",
        [DEPENDS_ON_OLD] = "one overwrites a register that the other still needs",
        [DEPENDS_ON_SAME] = "both write the same register",
        [DEPENDS_ON_CARRY] = "both use the carry flag",
        [DEPENDS_ON_WALL] = "nothing passes a clock, a tensor operation or an unknown instruction",
        [DEPENDS_ON_CALL] = "the call may touch any memory",
        [DEPENDS_ON_FENCE] = "a fence, a barrier or an acquire or release orders them",
        [DEPENDS_ON_ORDER] = "volatile, atomic and asynchronous operations keep their order",
        [DEPENDS_ON_THREADS] = "operations across threads keep their order",
        [DEPENDS_ON_MEMORY] = "they may touch the same memory",
    };
    return reasons[dependence];
}

const char *dependence_objection(Site *site, Dependence dependence, uint32_t mover,
                                 uint32_t other) {
    const Address *addresses = facts_values(site->facts)->addresses;
    Origin a = addresses[mover].origin, b = addresses[other].origin;
    bool parameters_differ = a.symbol != b.symbol && origin_is_certain(a) && origin_is_certain(b) &&
                             a.kind != ORIGIN_VARIABLE && b.kind != ORIGIN_VARIABLE;
    return format_string(site->arena, "%s cannot pass %s: %s%s", quote(site, mover),
                         quote(site, other), why_dependent(dependence),
                         dependence == DEPENDS_ON_MEMORY && parameters_differ
                             ? "; if the pointers never overlap, put `assume no-alias` first"
                             : "");
}

static bool is_within(Span span, uint32_t offset) {
    return offset > span.begin && offset < span.end;
}

static bool is_visible(const Function *function, const Declaration *declaration, uint32_t offset) {
    return declaration->name.end <= offset &&
           is_within(function->scopes.items[declaration->scope].span, offset);
}

// Where the braces open that are around `to` and not around `from`; `to` if there are none.
static uint32_t braces_entered(const Function *function, uint32_t from, uint32_t to) {
    const Scope *scopes = function->scopes.items;
    uint32_t begin = to,
             opened = FIRST_WHERE(i, function->scopes.count, scopes[i].span.begin >= to);
    for (uint32_t scope = opened - 1; scope != NONE; scope = scopes[scope].parent)
        if (is_within(scopes[scope].span, to) && !is_within(scopes[scope].span, from))
            begin = scopes[scope].span.begin;
    return begin;
}

// `own` is NULL for a name from outside the function. Only a declaration that the instruction does
// not see where it is now can hide it.
static bool keeps_meaning(const Function *function, const Instruction *instruction, Slice name,
                          const Declaration *own, uint32_t offset) {
    if (own && !is_visible(function, own, offset))
        return false;
    uint32_t begin = braces_entered(function, instruction->span.begin, offset);
    if (!own || own->scope != instruction->scope)
        begin = MIN(begin, instruction->span.begin);
    const Declaration *declarations = function->declarations.items;
    uint32_t count = function->declarations.count;
    for (uint32_t at = FIRST_WHERE(i, count, declarations[i].name.begin >= begin);
         at < count && declarations[at].name.end <= offset; at++) {
        const Declaration *other = &declarations[at];
        Slice stem = function_text(function, other->name);
        bool covers = other->is_range
                          ? name.length > stem.length && is_digit(name.data[stem.length]) &&
                                memcmp(name.data, stem.data, stem.length) == 0
                          : slice_equals(name, stem);
        if (covers && (!own || other->scope != own->scope) && is_visible(function, other, offset))
            return false;
    }
    return true;
}

// A list of targets, or a prototype, must stand above its use.
static bool is_label_visible(const Function *function, const Label *label, uint32_t offset) {
    return is_within(function->scopes.items[label->scope].span, offset) &&
           (label->kind == LABEL_CODE || label->statement.end <= offset);
}

Slice name_lost_at(const Function *function, uint32_t instruction, uint32_t offset) {
    const Instruction *moved = &function->code.items[instruction];
    OPERANDS_OF (operand, moved) {
        Slice name = function_text(function, operand_name(function->module->source->text, operand));
        const Declaration *own =
            operand->kind == OPERAND_REGISTER ? register_declaration(function, operand->id) : NULL;
        if (operand->kind == OPERAND_SYMBOL &&
            function->module->symbols.items[operand->id].owner != NONE)
            own = &function->declarations
                       .items[function->module->symbols.items[operand->id].declaration];
        if (operand->kind == OPERAND_LABEL
                ? !is_label_visible(function, &function->labels.items[operand->id], offset)
                : (own || operand->kind == OPERAND_SYMBOL) &&
                      !keeps_meaning(function, moved, name, own, offset))
            return name;
    }
    return (Slice){0};
}

typedef struct {
    Site *site;
    Run run;
    bool is_hoist;
    uint32_t upper_block, lower_block;
    uint32_t upper, lower; // what lies between starts at `upper` and ends before `lower`
    SparseSet between;     // whole blocks on the way; with the lower block, if a loop returns to it
    IdVec *crossed;
} Crossing;

static bool run_writes(const Crossing *move, uint32_t value, uint32_t from) {
    for (uint32_t i = from; i <= move->run.last; i++)
        ACCESSES_OF (access, &move->site->facts->accesses, i)
            if (access->kind != ACCESS_READ && access->value == value)
                return true;
    return false;
}

// With `repeats`, these instructions run between two runs of the moved code, and may read its
// results: those are the same each time.
static bool may_pass(Crossing *move, uint32_t first, uint32_t end, bool repeats) {
    Site *site = move->site;
    Block moving = {move->run.first, move->run.last + 1};
    uint32_t held = NONE;
    DependenceEdge nearest = {end, INDEPENDENT};
    for (uint32_t mover = moving.first; mover < moving.end; mover++) {
        DependenceEdge edge = first_edge(site_dependences(site), mover, moving,
                                         (Block){first, nearest.other}, repeats);
        if (edge.other != NONE) {
            nearest = edge;
            held = mover;
        }
    }
    for (uint32_t other = first; !repeats && other < nearest.other; other++)
        if (other < moving.first || other >= moving.end)
            VEC_PUSH(site->arena, move->crossed, other);
    return held == NONE || unsafe(site, nearest.other, "%s",
                                  dependence_objection(site, nearest.kind, held, nearest.other));
}

// The blocks that lead to the lower end without passing the upper one.
static void find_between(Crossing *move) {
    const Cfg *cfg = &move->site->facts->cfg;
    move->between = set_new(move->site->arena, cfg->count);
    EACH_ID (from, lists_at(cfg->predecessors, move->lower_block))
        if (from != move->upper_block)
            set_add(&move->between, from);
    EACH_ID (block, move->between)
        EACH_ID (from, lists_at(cfg->predecessors, block))
            if (from != move->upper_block)
                set_add(&move->between, from);
}

// The blocks that can run after the upper end and before the lower end's first run.
static SparseSet first_passage(const Crossing *move) {
    const Cfg *cfg = &move->site->facts->cfg;
    SparseSet passage = set_new(move->site->arena, cfg->count);
    set_add(&passage, move->upper_block);
    EACH_ID (block, passage)
        EACH_ID (next, lists_at(cfg->successors, block))
            if (next != move->lower_block && set_has(&move->between, next))
                set_add(&passage, next);
    return passage;
}

static bool may_pass_blocks(Crossing *move, const SparseSet *passage) {
    const Block *blocks = move->site->facts->cfg.blocks;
    bool repeats = set_has(&move->between, move->lower_block);
    if (!may_pass(move, move->upper, blocks[move->upper_block].end, false))
        return false;
    EACH_ID (block, move->between)
        if (!may_pass(move, blocks[block].first, blocks[block].end, !set_has(passage, block)) ||
            (repeats && !may_pass(move, blocks[block].first, blocks[block].end, true)))
            return false;
    return may_pass(move, blocks[move->lower_block].first, move->lower, false);
}

// Of the instructions with an effect, only a plain store may go to another block.
static bool may_leave_block(Crossing *move, uint32_t mover) {
    Site *site = move->site;
    const Instruction *instruction = instruction_at(site->facts, mover);
    if (has_traits(instruction, CONVERGENT))
        return unsafe(site, mover,
                      "%s depends on which threads reach it together, so it cannot leave its block",
                      quote(site, mover));
    if (traits_of(instruction) & ~(uint32_t)(LOADS | STORES | ANYWHERE))
        return unsafe(site, mover,
                      "%s is ordered with the code around it, so it cannot leave its block",
                      quote(site, mover));
    return true;
}

static bool may_repeat(Crossing *move) {
    Site *site = move->site;
    for (uint32_t mover = move->run.first; mover <= move->run.last; mover++) {
        bool differs = has_traits(instruction_at(site->facts, mover), STORES);
        ACCESSES_OF (access, &site->facts->accesses, mover)
            differs |= access->kind == ACCESS_READ && run_writes(move, access->value, mover);
        if (differs)
            return unsafe(site, mover, "%s would run %s, and running it again makes a difference",
                          quote(site, mover),
                          move->is_hoist ? "once and not on each iteration"
                                         : "on each iteration of a loop");
    }
    return true;
}

// Control leaves from `block` to `next` (NONE for an exit) and so misses the lower end.
static bool may_be_missed(Crossing *move, uint32_t block, uint32_t next) {
    Site *site = move->site;
    uint32_t branch = site->facts->cfg.blocks[block].end - 1;
    for (uint32_t mover = move->run.first; mover <= move->run.last; mover++) {
        const Instruction *instruction = instruction_at(site->facts, mover);
        if (has_traits(instruction, STORES) ||
            (move->is_hoist && !is_pure(site->function, instruction)))
            return unsafe(site, branch, "%s cannot pass %s: it would %s", quote(site, mover),
                          quote(site, branch),
                          move->is_hoist ? "run, and might fault, where it now does not"
                                         : "no longer always run");
    }
    if (next != NONE)
        EACH_ID (value, lists_at(site->facts->liveness.live_in, next))
            if (run_writes(move, value, move->run.first))
                return unsafe(site, branch, "%s cannot pass %s: %s is needed on the other path too",
                              quote(site, move->run.first), quote(site, branch),
                              register_name(site->arena, site->function, value));
    return true;
}

static bool may_change_paths(Crossing *move, const SparseSet *passage) {
    const Facts *facts = move->site->facts;
    EACH_ID (block, *passage) {
        Op last = instruction_at(facts, facts->cfg.blocks[block].end - 1)->opcode->op;
        if ((last == OP_EXIT || last == OP_TRAP) && !may_be_missed(move, block, NONE))
            return false;
        EACH_ID (next, lists_at(facts->cfg.successors, block))
            if (next != move->lower_block && !set_has(&move->between, next) &&
                !may_be_missed(move, block, next))
                return false;
    }
    return true;
}

static bool may_cross_blocks(Crossing *move) {
    for (uint32_t mover = move->run.first; mover <= move->run.last; mover++)
        if (!may_leave_block(move, mover))
            return false;
    find_between(move);
    SparseSet passage = first_passage(move);
    return may_pass_blocks(move, &passage) && may_change_paths(move, &passage) &&
           (!set_has(&move->between, move->lower_block) || may_repeat(move));
}

static bool may_be_moved(Site *site, Run run, Landing landing) {
    const uint32_t *block_of = site->facts->cfg.block_of;
    for (uint32_t mover = run.first; mover <= run.last; mover++) {
        Slice lost = name_lost_at(site->function, mover, landing.point.offset);
        if (has_traits(instruction_at(site->facts, mover), CONTROL) ||
            block_of[mover] != block_of[run.first])
            return refuse(
                site, mover, "only straight-line code can move, and %s %s", quote(site, mover),
                block_of[mover] == block_of[run.first] ? "is a branch" : "starts another block");
        if (lost.length)
            return unsafe(site, mover, "'%.*s' in %s would name something else there, or nothing",
                          SLICE_ARG(lost), quote(site, mover));
    }
    return true;
}

bool lands_above(Site *site, Run run, Landing landing) {
    uint32_t home = site->facts->cfg.block_of[run.first];
    return home == landing.block ? landing.instruction <= run.first
                                 : dominates(facts_dominators(site->facts), landing.block, home);
}

bool move_is_allowed(Site *site, Run run, Landing landing, IdVec *crossed) {
    if (!may_be_moved(site, run, landing))
        return false;
    const Dominators *dominators = facts_dominators(site->facts);
    uint32_t home = site->facts->cfg.block_of[run.first];
    bool is_hoist = lands_above(site, run, landing);
    Crossing move = {.site = site,
                     .run = run,
                     .is_hoist = is_hoist,
                     .upper_block = is_hoist ? landing.block : home,
                     .lower_block = is_hoist ? home : landing.block,
                     .upper = is_hoist ? landing.instruction : run.last + 1,
                     .lower = is_hoist ? run.first : landing.instruction,
                     .crossed = crossed};
    if (home == landing.block)
        return may_pass(&move, move.upper, move.lower, false);
    if (!dominates(dominators, move.upper_block, move.lower_block))
        return unsafe(
            site, run.first,
            "%s and that place are on different paths: either can be reached without the other",
            quote(site, run.first));
    return may_cross_blocks(&move);
}
