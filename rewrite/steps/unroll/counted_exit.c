#include "rewrite/steps/unroll/counted_exit.h"

#include "analysis/values/algebra.h"
#include "analysis/values/operation.h"
#include "analysis/values/strides.h"

enum { LONGEST_SLICE = 32 };

static const CountedExit no_exit = {.branch = NONE};

static uint32_t definition_of(Facts *facts, uint32_t index, const Operand *operand) {
    return definition_read(&facts_values(facts)->definitions, &facts->accesses, index, operand);
}

// Whether a copy with other registers can run at the loop's head.
static bool may_run_ahead(Facts *facts, uint32_t index) {
    const Instruction *instruction = instruction_at(facts, index);
    OPERANDS_OF (operand, instruction)
        if (operand->kind == OPERAND_REGISTER &&
            (operand->flags & HAS_PART || !is_plain_register(facts->function, operand->id)))
            return false;
    return is_pure(facts->function, instruction) && operation_of(instruction) != COMPUTES_UNKNOWN &&
           !instruction_guard(instruction) && !outermost_braces(facts->function, index);
}

// Adds the instruction that makes a definition, unless the register holds it at the loop's head.
// For a stride that is not constant, the slice must also lead to the next iteration.
static bool add_maker(Facts *facts, const LoopOutline *outline, CountedExit *exit, uint32_t id) {
    const Definitions *definitions = &facts_values(facts)->definitions;
    const Definition *made = &definitions->list.items[id];
    if (made->kind == DEFINED_BY_JOIN && made->block == outline->header &&
        lists_at(definitions->returning, id).count) {
        if (exit->stride)
            return true;
        made = &definitions->list.items[lists_at(definitions->returning, id).items[0]];
    } else if (id != UNDEFINED &&
               (made->kind == DEFINED_BY_CALLER ||
                !loop_contains(facts_loops(facts), outline->loop, made->block))) {
        return true;
    }
    if (made->kind != DEFINED_BY_WRITE)
        return false;
    if (!list_contains(AS_LIST(exit->slice), made->instruction))
        VEC_PUSH(facts->arena, &exit->slice, made->instruction);
    return exit->slice.count <= LONGEST_SLICE;
}

// Each member runs once in every iteration, so the order of the blocks is theirs.
static bool find_slice(Facts *facts, const LoopOutline *outline, CountedExit *exit) {
    VEC_PUSH(facts->arena, &exit->slice, exit->comparison);
    EACH_ID (member, exit->slice) {
        if (!may_run_ahead(facts, member) || loop_around(facts, member) != outline->loop)
            return false;
        OPERANDS_OF (operand, instruction_at(facts, member))
            if (reads_register(operand) &&
                !add_maker(facts, outline, exit, definition_of(facts, member, operand)))
                return false;
    }
    IdVec ordered = {0};
    sort_ids(exit->slice.items, exit->slice.count);
    EACH_ID (block, outline->blocks) {
        Block extent = facts->cfg.blocks[block];
        IdList part = list_between(AS_LIST(exit->slice), extent.first, extent.end);
        EACH_ID (member, part)
            VEC_PUSH(facts->arena, &ordered, member);
    }
    exit->slice = ordered;
    return true;
}

static void find_gap(Values *values, uint32_t loop, CountedExit *exit, uint32_t counter,
                     uint32_t limit) {
    ValueTable *table = &values->numbering.table;
    uint32_t start = value_at_start(values, counter, loop);
    if (start == NONE)
        return;
    uint32_t low = exit->counts_down ? limit : start, high = exit->counts_down ? start : limit;
    uint32_t gap = value_sum(table, value_offset(table, high, exit->is_inclusive), UINT64_MAX, low);
    uint32_t is_past = value_less(table, high, low, exit->type.kind == TYPE_SIGNED);
    Bounds past = exit->is_ordered ? table_at(table, is_past)->bounds : bounds_between(1, 0, 0);
    exit->has_known_gap = !past.span && is_constant_value(table_at(table, gap));
    exit->gap = past.low ? 0 : table_at(table, gap)->constant;
}

// Given the comparison that is true to stay, or false with `is_negated`.
static bool find_counter(Facts *facts, uint32_t loop, CountedExit *exit, Value test,
                         bool is_negated) {
    Values *values = facts->values;
    ValueTable *table = &values->numbering.table;
    const Instruction *setp = instruction_at(facts, exit->comparison);
    bool is_left = !is_invariant(&values->numbering, test.terms[0].value, loop);
    uint32_t counter = test.terms[!is_left].value, limit = test.terms[is_left].value,
             stride = value_stride(values, counter, loop), bits = setp->opcode->type.bits;
    if (stride == NONE || !is_invariant(&values->numbering, limit, loop) ||
        is_invariant(&values->numbering, counter, loop))
        return false;
    bool is_first =
        operand_value(&values->numbering, exit->comparison, operand_at(setp, 1), bits) == counter;
    exit->counter = operand_at(setp, is_first ? 1 : 2);
    exit->limit = operand_at(setp, is_first ? 2 : 1);
    exit->type = (Type){test.is_signed ? TYPE_SIGNED : TYPE_UNSIGNED, (uint8_t)bits};
    exit->is_ordered = test.shape == SHAPE_LESS;
    exit->is_inclusive = exit->is_ordered && is_negated;
    int64_t gain = is_constant_value(table_at(table, stride))
                       ? as_signed(table_at(table, stride)->constant, bits)
                       : 0;
    exit->counts_down = exit->is_ordered ? is_left == is_negated : gain < 0;
    exit->stride = (exit->counts_down ? 0 - (uint64_t)gain : (uint64_t)gain) & low_mask(bits);
    find_gap(values, loop, exit, counter, limit);
    return exit->counter->kind == OPERAND_REGISTER &&
           (exit->limit->kind == OPERAND_REGISTER || exit->limit->kind == OPERAND_INTEGER);
}

static CountedExit exit_from(Site *site, const LoopOutline *outline, uint32_t block) {
    Facts *facts = site->facts;
    const Loops *loops = facts_loops(facts);
    uint32_t branch = facts->cfg.blocks[block].end - 1, taken = jump_target(site, branch);
    const Operand *guard = instruction_guard(instruction_at(facts, branch));
    if (taken == NONE || !guard || loops->innermost[block] != outline->loop ||
        loop_contains(loops, outline->loop, taken) ==
            loop_contains(loops, outline->loop, block + 1) ||
        !dominates(facts_dominators(facts), block, outline->latch))
        return no_exit;
    const Definition *made =
        &facts_values(facts)->definitions.list.items[definition_of(facts, branch, guard)];
    if (made->kind != DEFINED_BY_WRITE ||
        operation_of(instruction_at(facts, made->instruction)) != COMPUTES_COMPARE)
        return no_exit;
    Numbering *numbering = &facts->values->numbering;
    bool is_negated;
    uint32_t comparison =
        value_unnegated(&numbering->table, operand_value(numbering, branch, guard, 1), &is_negated);
    Value test = *table_at(&numbering->table, comparison);
    is_negated ^= !loop_contains(loops, outline->loop, taken);
    CountedExit exit = {branch, made->instruction, .is_last = block == outline->latch};
    return (test.shape == SHAPE_LESS || (test.shape == SHAPE_EQUAL && is_negated)) &&
                   find_counter(facts, outline->loop, &exit, test, is_negated) &&
                   find_slice(facts, outline, &exit)
               ? exit
               : no_exit;
}

CountedExit find_counted_exit(Site *site, const LoopOutline *outline) {
    CountedExit exit = no_exit;
    for (uint32_t k = outline->blocks.count; outline->latch != NONE && exit.branch == NONE && k--;)
        exit = exit_from(site, outline, outline->blocks.items[k]);
    return exit;
}

// The slice, as it runs on registers of its own.
typedef struct {
    LoopCopier *copier;
    NumberMap slots; // by register: its place in `latest`
    Term *latest;
    Term counter, limit;
} Rehearsal;

static Term term_now(const Rehearsal *rehearsal, const Operand *operand) {
    uint32_t at =
        operand->kind == OPERAND_REGISTER ? number_map_get(&rehearsal->slots, operand->id) : NONE;
    return at == NONE ? operand_term(rehearsal->copier->out.editor, operand)
                      : rehearsal->latest[at];
}

static void rehearse_instruction(Rehearsal *rehearsal, uint32_t index) {
    Site *site = rehearsal->copier->site;
    const Instruction *instruction = instruction_at(site->facts, index);
    Term *renamed = ARENA_ARRAY(site->arena, Term, instruction->operand_count);
    OPERANDS_OF (operand, instruction)
        if (reads_register(operand) && number_map_get(&rehearsal->slots, operand->id) != NONE)
            renamed[operand - instruction->operands] = term_now(rehearsal, operand);
    OPERANDS_OF (operand, instruction) {
        if (!writes_register(operand))
            continue;
        Term own =
            temporary(&site->editor, register_declaration(site->function, operand->id)->type.bits);
        renamed[operand - instruction->operands] = own;
        uint32_t count = rehearsal->slots.count,
                 *slot = number_map_slot(site->arena, &rehearsal->slots, operand->id);
        *slot = MIN(*slot, count);
        rehearsal->latest[*slot] = own;
    }
    insert_copy(&rehearsal->copier->insertion, index, NO_TERM, renamed);
}

// One iteration. What follows the comparison is only needed for another.
static void rehearse(Rehearsal *rehearsal, const CountedExit *exit, bool goes_on) {
    EACH_ID (member, exit->slice) {
        if (member == exit->comparison) {
            rehearsal->counter = term_now(rehearsal, exit->counter);
            rehearsal->limit = term_now(rehearsal, exit->limit);
            if (!goes_on)
                return;
        }
        rehearse_instruction(rehearsal, member);
    }
}

Countdown start_countdown(LoopCopier *copier, const CountedExit *exit) {
    Builder out = copier->out;
    Type plain = {TYPE_UNSIGNED, exit->type.bits};
    Countdown countdown = {temporary(out.editor, plain.bits), hexadecimal(exit->stride)};
    if (exit->has_known_gap && exit->stride) {
        build_move(out, countdown.gap, hexadecimal(exit->gap));
        return countdown;
    }
    uint32_t operands = 0;
    EACH_ID (member, exit->slice)
        operands += instruction_at(copier->site->facts, member)->operand_count;
    Rehearsal rehearsal = {copier, .latest = ARENA_ARRAY(copier->site->arena, Term, operands)};
    rehearse(&rehearsal, exit, !exit->stride);
    Term first = rehearsal.counter, low = exit->counts_down ? rehearsal.limit : first,
         high = exit->counts_down ? first : rehearsal.limit;
    build(out, "sub", plain, countdown.gap, high, low);
    if (exit->is_inclusive)
        build(out, "add", plain, countdown.gap, countdown.gap, immediate(1));
    if (exit->is_ordered) {
        Term is_past = temporary(out.editor, 1);
        build(out, "setp.lt", exit->type, is_past, high, low);
        build(out, "selp", plain, countdown.gap, immediate(0), countdown.gap, is_past);
    }
    if (!exit->stride) {
        rehearse(&rehearsal, exit, false);
        countdown.stride = temporary(out.editor, plain.bits);
        build(out, "sub", plain, countdown.stride, exit->counts_down ? first : rehearsal.counter,
              exit->counts_down ? rehearsal.counter : first);
    }
    return countdown;
}
