// Conditional constant propagation (Wegman and Zadeck, 1991), over bounds in place of constants.
// Each block has the bounds of its live registers, so that a branch can narrow what it compared.
#include "rewrite/steps/specialize/ranges.h"

#include "rewrite/insertion.h"

enum { MOST_WIDENINGS = 64, MOST_CONDITIONS = 16 };

typedef struct {
    Ranges ranges;
    Facts *facts;
    Givens *givens;
    Bounds *entering; // beside Liveness.live_in
    bool *is_due;     // by block
    uint32_t *widenings;
    uint32_t next_rank;
    // For the block in hand, by register.
    SparseSet held;
    Bounds *current;
    uint32_t *writer; // within the block, or NONE
} RangeSolver;

typedef struct {
    uint32_t reg;
    Bounds bounds;
} Narrowing;

typedef struct {
    Narrowing items[2 * MOST_CONDITIONS];
    uint32_t count;
} Narrowings;

static Bounds unknown(const RangeSolver *solver, uint32_t reg) {
    const Function *function = solver->facts->function;
    Type type = register_declaration(function, reg)->type;
    return is_plain_register(function, reg) && type.kind != TYPE_FLOAT ? bounds_any(type.bits)
                                                                       : (Bounds){0};
}

static Bounds held_by(const RangeSolver *solver, uint32_t reg) {
    return set_has(&solver->held, reg) ? solver->current[reg] : unknown(solver, reg);
}

static void hold(RangeSolver *solver, uint32_t reg, Bounds bounds, uint32_t writer) {
    set_add(&solver->held, reg);
    solver->current[reg] = bounds;
    solver->writer[reg] = writer;
}

static Bounds size_bounds(GivenSize *given, uint32_t largest, bool is_index) {
    given->is_used = given->size;
    uint32_t most = given->size ? given->size : largest;
    return is_index ? bounds_between(32, 0, most - 1)
                    : bounds_between(32, given->size ? given->size : 1, most);
}

// The read of %ntid in a `barrier free` is there to be unknown.
static Bounds special_bounds(const RangeSolver *solver, uint32_t index, const Operand *operand) {
    const Function *function = solver->facts->function;
    Slice axis_name = function_text(function, operand->span), name = {0};
    if (slice_is(axis_name, "%laneid"))
        return bounds_between(32, 0, 31);
    slice_next(&axis_name, '.', &name);
    uint32_t axis = axis_name.length == 1 ? (uint32_t)(axis_name.data[0] - 'x') : NONE;
    if (axis > 2 || (index + 2 < function->code.count && is_barrier_anchor(function, index + 2)))
        return (Bounds){0};
    uint32_t threads = block_bound(function) ? block_bound(function) : 1024;
    if (slice_is(name, "%tid") || slice_is(name, "%ntid"))
        return size_bounds(&solver->givens->block[axis], threads, slice_is(name, "%tid"));
    if (slice_is(name, "%ctaid") || slice_is(name, "%nctaid"))
        return size_bounds(&solver->givens->grid[axis], axis ? 65535 : INT32_MAX,
                           slice_is(name, "%ctaid"));
    return (Bounds){0};
}

static Bounds operand_bounds(const RangeSolver *solver, uint32_t index, const Operand *operand) {
    if (operand->kind == OPERAND_INTEGER)
        return exactly(64, (uint64_t)operand->value);
    if (operand->kind == OPERAND_SPECIAL && !operand->value)
        return special_bounds(solver, index, operand);
    return reads_register(operand) && !(operand->flags & HAS_PART) ? held_by(solver, operand->id)
                                                                   : (Bounds){0};
}

static Bounds as_read(Bounds held, const Operand *operand, uint32_t bits) {
    if (bits == 1 && operand->kind == OPERAND_INTEGER)
        return operand->value >= -1 && operand->value <= 1 ? exactly(1, operand->value != 0)
                                                           : bounds_any(1);
    if (held.bits < bits || (operand->flags & IS_NEGATED && bits > 1) ||
        (operand->kind == OPERAND_REGISTER && operand->value))
        return bounds_any(bits);
    held = bounds_resize(held, bits, false);
    return operand->flags & IS_NEGATED ? bounds_not(held) : held;
}

Sources sources_of(const Ranges *ranges, uint32_t instruction) {
    const Instruction *code = instruction_at(ranges->facts, instruction);
    Sources sources = {0};
    OPERANDS_OF (operand, code)
        if (operand->position && operand->position < COUNT_OF(sources.at))
            sources.at[operand->position] = as_read(range_of(ranges, instruction, operand), operand,
                                                    source_bits(code->opcode, operand->position));
    return sources;
}

Bounds guard_holds(const Ranges *ranges, uint32_t instruction) {
    const Operand *guard = instruction_guard(instruction_at(ranges->facts, instruction));
    return guard ? as_read(range_of(ranges, instruction, guard), guard, 1) : exactly(1, 1);
}

bool may_run(const Ranges *ranges, uint32_t instruction) {
    return ranges->is_reached[ranges->facts->cfg.block_of[instruction]] &&
           bounds_allow(guard_holds(ranges, instruction), 1);
}

const Operand *only_target(const Ranges *ranges, uint32_t instruction) {
    const Function *function = ranges->facts->function;
    const Instruction *jump = &function->code.items[instruction];
    if (jump->opcode->op != OP_BRX || is_barrier_anchor(function, instruction))
        return NULL;
    const Label *table = &function->labels.items[operand_at(jump, 1)->id];
    Bounds index = as_read(range_of(ranges, instruction, jump->operands), jump->operands, 32);
    return is_known(index) && index.low < table->target_count ? &table->targets[index.low] : NULL;
}

// A register that is wider than the type gets the result extended.
static Bounds result_bounds(RangeSolver *solver, uint32_t index, const Operand *result) {
    const Instruction *instruction = instruction_at(solver->facts, index);
    Bounds any = unknown(solver, result->id), computed = {0};
    ParameterPart member = member_loaded(solver->facts, index, result);
    uint64_t value;
    if (any.bits && given_value(solver->givens, member, &value)) {
        computed = exactly(member.bits, value);
    } else if (instruction->opcode->op == OP_LD && type_is_integer(instruction->opcode->type) &&
               instruction->opcode->type.bits < any.bits) {
        computed = bounds_any(instruction->opcode->type.bits);
    } else if (is_integer_code(instruction)) {
        Sources sources = sources_of(&solver->ranges, index);
        computed = evaluate(instruction->opcode, &sources);
    }
    return computed.bits && computed.bits <= any.bits
               ? bounds_resize(computed, any.bits, instruction->opcode->type.kind == TYPE_SIGNED)
               : any;
}

static void run_instruction(RangeSolver *solver, uint32_t index) {
    const Instruction *instruction = instruction_at(solver->facts, index);
    Bounds *operands = solver->ranges.operands[index];
    OPERANDS_OF (operand, instruction)
        operands[operand - instruction->operands] = operand_bounds(solver, index, operand);
    Bounds runs = guard_holds(&solver->ranges, index);
    OPERANDS_OF (operand, instruction) {
        if (!writes_register(operand) || !bounds_allow(runs, 1))
            continue;
        Bounds result = result_bounds(solver, index, operand);
        operands[operand - instruction->operands] = result;
        bool is_rewritten =
            set_has(&solver->held, operand->id) && solver->writer[operand->id] == index;
        if (result.bits && (!is_known(runs) || is_rewritten))
            result = bounds_either(result, held_by(solver, operand->id));
        hold(solver, operand->id, result, index);
    }
}

// Whether a register has not been written since an instruction of this block read it.
static bool is_unchanged_since(const RangeSolver *solver, const Operand *operand, uint32_t index) {
    return reads_register(operand) && !operand->value && set_has(&solver->held, operand->id) &&
           (solver->writer[operand->id] == NONE || solver->writer[operand->id] < index);
}

static void narrow_compared(const RangeSolver *solver, uint32_t setp, bool outcome,
                            Narrowings *found) {
    const Instruction *instruction = instruction_at(solver->facts, setp);
    Sources sources = sources_of(&solver->ranges, setp);
    for (uint32_t position = 1; position <= 2 && !sources.at[3].bits; position++) {
        const Operand *side = operand_at(instruction, position);
        if (is_unchanged_since(solver, side, setp) && side->flags == IS_READ &&
            held_by(solver, side->id).bits == sources.at[position].bits)
            found->items[found->count++] = (Narrowing){
                side->id, compared_source(instruction->opcode, &sources, position, outcome)};
    }
}

// What follows from the outcome of a branch's guard, by the code of its own block.
static Narrowings narrowings_of(const RangeSolver *solver, uint32_t branch, bool is_taken) {
    struct {
        const Operand *predicate;
        uint32_t reader;
        bool holds;
    } pending[MOST_CONDITIONS] = {
        {instruction_guard(instruction_at(solver->facts, branch)), branch, is_taken}};
    Narrowings found = {0};
    for (uint32_t next = 0, count = pending[0].predicate != NULL; next < count; next++) {
        const Operand *predicate = pending[next].predicate;
        if (!is_unchanged_since(solver, predicate, pending[next].reader))
            continue;
        bool outcome = pending[next].holds != !!(predicate->flags & IS_NEGATED);
        uint32_t writer = solver->writer[predicate->id];
        const Instruction *made = writer == NONE ? NULL : instruction_at(solver->facts, writer);
        if (!made || instruction_guard(made) || !is_integer_code(made))
            continue;
        Op op = made->opcode->op;
        if (op == OP_SETP)
            narrow_compared(solver, writer, outcome, &found);
        Sources sources = sources_of(&solver->ranges, writer);
        for (uint32_t position = 1; position <= 2 && count < MOST_CONDITIONS; position++)
            if (op == OP_NOT || op == (outcome ? OP_AND : OP_OR) ||
                source_passed_on(made->opcode, &sources) == position) {
                pending[count].predicate = operand_at(made, position);
                pending[count].reader = writer;
                pending[count++].holds = outcome != (op == OP_NOT);
            }
    }
    return found;
}

// A bound that moves round a loop jumps to the next of a few sizes, so that it soon stops.
static Bounds widen(Bounds old, Bounds grown) {
    static const uint32_t widths[] = {6, 12, 16, 20, 24, 27, 30, 31, 40, 60, 63};
    int64_t least = signed_least(grown), most = signed_most(grown);
    int64_t largest = (int64_t)low_mask(grown.bits - 1);
    if (least < signed_least(old))
        least = least >= 0 ? 0 : -largest - 1;
    size_t level = 0;
    while (most > (int64_t)low_mask(widths[level]))
        level++;
    if (most > signed_most(old))
        most = MIN((int64_t)low_mask(widths[level]), largest);
    return bounds_both(bounds_between(grown.bits, (uint64_t)least, (uint64_t)most),
                       bounds_ending_in(grown.bits, known_low_bits(grown), grown.ones));
}

static bool are_equal(Bounds a, Bounds b) {
    return a.zeros == b.zeros && a.ones == b.ones && a.low == b.low && a.span == b.span;
}

static void follow_edge(RangeSolver *solver, uint32_t from, uint32_t to,
                        const Narrowings *narrowings) {
    const Cfg *cfg = &solver->facts->cfg;
    Lists live_in = solver->facts->liveness.live_in;
    bool is_first = !solver->ranges.is_reached[to], changed = is_first;
    bool comes_round = cfg->rank[to] <= cfg->rank[from];
    EACH_ID (reg, lists_at(live_in, to)) {
        Bounds *slot = &solver->entering[live_in.starts[to] + reg_at], new = held_by(solver, reg);
        for (uint32_t i = 0; i < narrowings->count; i++)
            if (narrowings->items[i].reg == reg)
                new = bounds_both(narrowings->items[i].bounds, new);
        if (!new.bits)
            continue;
        if (!is_first)
            new = bounds_either(*slot, new);
        if (are_equal(new, *slot) && !is_first)
            continue;
        if (comes_round && !is_first)
            new = solver->widenings[to] < MOST_WIDENINGS ? widen(*slot, new) : bounds_any(new.bits);
        changed |= !are_equal(new, *slot);
        *slot = new;
    }
    solver->ranges.is_reached[to] = true;
    solver->is_due[to] |= changed;
    solver->widenings[to] += changed && comes_round;
    if (changed)
        solver->next_rank = MIN(solver->next_rank, cfg->rank[to]);
}

static void run_block(RangeSolver *solver, uint32_t block) {
    const Function *function = solver->facts->function;
    const Cfg *cfg = &solver->facts->cfg;
    Lists live_in = solver->facts->liveness.live_in;
    set_clear(&solver->held);
    EACH_ID (reg, lists_at(live_in, block))
        hold(solver, reg, solver->entering[live_in.starts[block] + reg_at], NONE);
    for (uint32_t i = cfg->blocks[block].first; i < cfg->blocks[block].end; i++)
        run_instruction(solver, i);

    uint32_t last = cfg->blocks[block].end - 1;
    const Instruction *ending = &function->code.items[last];
    if (!has_traits(ending, CONTROL) || is_barrier_anchor(function, last)) {
        follow_edge(solver, block, block + 1, &(Narrowings){0});
        return;
    }
    Bounds is_taken = guard_holds(&solver->ranges, last);
    if (bounds_allow(is_taken, 0)) {
        Narrowings narrowings = narrowings_of(solver, last, false);
        follow_edge(solver, block, block + 1, &narrowings);
    }
    if (!bounds_allow(is_taken, 1))
        return;
    Narrowings narrowings = narrowings_of(solver, last, true);
    const Operand *only =
        ending->opcode->op == OP_BRA ? ending->operands : only_target(&solver->ranges, last);
    EACH_ID (successor, lists_at(cfg->successors, block))
        if (only ? cfg->blocks[successor].first == label_target(function, only)
                 : ending->opcode->op == OP_BRX)
            follow_edge(solver, block, successor, &narrowings);
}

Ranges ranges_solve(Facts *facts, Givens *givens) {
    Arena *arena = facts->arena;
    const Function *function = facts->function;
    const Cfg *cfg = &facts->cfg;
    uint32_t registers = function->registers.count;
    RangeSolver solver = {
        .ranges = {facts, ARENA_ARRAY(arena, bool, cfg->count),
                   ARENA_ARRAY(arena, Bounds *, function->code.count)},
        .facts = facts,
        .givens = givens,
        .entering = ARENA_ARRAY(arena, Bounds, facts->liveness.live_in.starts[cfg->count]),
        .is_due = ARENA_ARRAY(arena, bool, cfg->count),
        .widenings = ARENA_ARRAY(arena, uint32_t, cfg->count),
        .held = set_new(arena, registers),
        .current = ARENA_ARRAY(arena, Bounds, registers),
        .writer = ARENA_ARRAY(arena, uint32_t, registers)};
    for (uint32_t i = 0; i < function->code.count; i++)
        solver.ranges.operands[i] =
            ARENA_ARRAY(arena, Bounds, function->code.items[i].operand_count);
    follow_edge(&solver, 0, 0, &(Narrowings){0});
    while (solver.next_rank < cfg->order.count) {
        uint32_t block = cfg->order.items[solver.next_rank++];
        bool is_due = solver.is_due[block] && block != cfg_return_block(cfg);
        solver.is_due[block] = false;
        if (is_due)
            run_block(&solver, block);
    }
    return solver.ranges;
}
