#include "rewrite/steps/memory/neighbours.h"

#include "rewrite/insertion.h"

#include <stdlib.h>

// These bound the time on huge blocks.
enum { FARTHEST_PART = 1024, MOST_CHOICES = 128 };

// Those that agree in `base` and `kind` are a constant apart in their low 32 bits.
typedef struct {
    uint32_t base, kind;
    int32_t offset;
    uint32_t instruction, bytes, address;
    bool is_taken;
} NarrowAccess;

typedef struct {
    const DependenceGraph *graph;
    Facts *facts;
    Block block;
    VEC(NarrowAccess) narrow;
    NameMap kinds;
    uint32_t *issued_at; // by instruction: for a part of a wide load, its leader; else NONE
    WidePlan plan;
} NeighbourSearch;

const char *untyped_name(Arena *arena, const Opcode *opcode) {
    Buffer name = {.arena = arena};
    Slice rest = slice_of(opcode->text);
    for (Slice part; slice_next(&rest, '.', &part);)
        if (type_named(part).kind == TYPE_NONE && !lanes_named(part))
            buffer_print(&name, "%s%.*s", name.length ? "." : "", SLICE_ARG(part));
    return buffer_string(&name);
}

static bool is_simple_datum(const Function *function, const Opcode *opcode, const Operand *datum) {
    if (datum->kind != OPERAND_REGISTER)
        return datum->kind == (opcode->type.kind == TYPE_FLOAT ? OPERAND_FLOAT : OPERAND_INTEGER);
    Type type = register_declaration(function, datum->id)->type;
    return is_plain_register(function, datum->id) && !(datum->flags & HAS_PART) && !datum->value &&
           ((type.bits == opcode->type.bits && type.bits >= 32) ||
            (type_is_integer(type) && type_is_integer(opcode->type)));
}

bool may_be_widened(Facts *facts, uint32_t index) {
    const Function *function = facts->function;
    const Instruction *access = instruction_at(facts, index);
    const Opcode *opcode = access->opcode;
    const Operand *address = address_operand(access);
    if ((opcode->op != OP_LD && opcode->op != OP_ST) || traits_of(access) & ~(LOADS | STORES) ||
        !opcode_bytes(opcode) || opcode_bytes(opcode) >= WIDEST_ACCESS ||
        access->operand_count != opcode->lanes + 1U + (instruction_guard(access) != NULL) ||
        (address->kind != OPERAND_REGISTER && address->kind != OPERAND_SYMBOL) ||
        address->flags & (IS_INDEXED | HAS_PART) || pragma_on(function, index) ||
        outermost_braces(function, index))
        return false;
    OPERANDS_OF (operand, access)
        if (!(operand->flags & (IN_ADDRESS | IS_GUARD)) &&
            !is_simple_datum(function, opcode, operand))
            return false;
    Space space = space_touched(facts_values(facts), index);
    return space == SPACE_GLOBAL || space == SPACE_SHARED || space == SPACE_GENERIC;
}

// Accesses of one kind have the same modifiers, guard and size of address.
static uint32_t kind_of(NeighbourSearch *s, uint32_t index, uint32_t address_bits) {
    Arena *arena = s->facts->arena;
    const Instruction *access = instruction_at(s->facts, index);
    const Operand *guard = instruction_guard(access);
    const char *key =
        format_string(arena, "%s %u %u", untyped_name(arena, access->opcode), address_bits,
                      guard ? operand_value(&s->facts->values->numbering, index, guard, 1) : NONE);
    uint32_t *kind = name_map_slot(arena, &s->kinds, slice_of(key));
    return *kind = MIN(*kind, index);
}

static NarrowAccess narrow_access(NeighbourSearch *s, uint32_t index) {
    Numbering *numbering = &s->facts->values->numbering;
    const Instruction *access = instruction_at(s->facts, index);
    const Operand *address = address_operand(access);
    uint32_t bits = address->kind == OPERAND_REGISTER
                        ? register_declaration(s->facts->function, address->id)->type.bits
                        : 64,
             low = s->facts->values->addresses[index].low;
    uint64_t offset = form_of(&numbering->table, low).constant;
    return (NarrowAccess){.base = value_offset(&numbering->table, low, 0 - offset),
                          .kind = kind_of(s, index, bits),
                          .offset = (int32_t)offset,
                          .instruction = index,
                          .bytes = opcode_bytes(access->opcode),
                          .address = operand_value(numbering, index, address, bits)};
}

static int compare_narrow(const void *a, const void *b) {
    const NarrowAccess *first = a, *second = b;
    return first->base != second->base       ? ORDER(first->base, second->base)
           : first->kind != second->kind     ? ORDER(first->kind, second->kind)
           : first->offset != second->offset ? ORDER(first->offset, second->offset)
                                             : ORDER(first->instruction, second->instruction);
}

static uint32_t lines_apart(const NarrowAccess *a, const NarrowAccess *b) {
    return MAX(a->instruction, b->instruction) - MIN(a->instruction, b->instruction);
}

// Of the accesses that start so far past `start` and fit, the nearest to it in the code.
static NarrowAccess *part_at(NeighbourSearch *s, NarrowAccess *start, uint32_t offset,
                             uint32_t bytes) {
    const NarrowAccess *end = s->narrow.items + s->narrow.count;
    NarrowAccess *best = NULL;
    for (NarrowAccess *next = start; next < end && next - start < MOST_CHOICES &&
                                     next->base == start->base && next->kind == start->kind;
         next++)
        if (!next->is_taken && (int64_t)next->offset - start->offset == offset &&
            !(offset & (next->bytes - 1)) && next->bytes < bytes &&
            lines_apart(next, start) < (best ? lines_apart(best, start) : FARTHEST_PART))
            best = next;
    return best;
}

static bool keep_apart(NeighbourSearch *s, uint32_t access, DependenceEdge edge) {
    KeptApart *kept = &s->plan.kept_apart;
    if (kept->access == NONE || (kept->edge.other == NONE && edge.other != NONE))
        *kept = (KeptApart){access, edge};
    return false;
}

static bool is_aligned_run(NeighbourSearch *s, WideAccess *wide, const uint32_t *addresses) {
    const Values *values = s->facts->values;
    const DependenceEdge no_edge = {NONE, INDEPENDENT};
    uint64_t residue;
    if (!find_residue(values, addresses[0], (uint32_t)__builtin_ctz(wide->bytes), &wide->premises,
                      &residue))
        return keep_apart(s, wide->parts[0].instruction, no_edge);
    for (uint32_t i = 1; !residue && i < wide->count; i++) {
        int64_t apart;
        if (!find_difference(values, addresses[0], addresses[i], &wide->premises, &apart) ||
            apart != wide->parts[i].offset)
            return keep_apart(s, wide->parts[i].instruction, no_edge);
    }
    return !residue;
}

// A store also passes the loads from further down that have risen above its new place.
static DependenceEdge edge_below(const NeighbourSearch *s, uint32_t store, uint32_t leader) {
    for (uint32_t other = store + 1; other < MIN(s->block.end, leader + 2 * FARTHEST_PART);
         other++) {
        Dependence kind = MIN(other, s->issued_at[other]) <= leader
                              ? dependence_beyond_registers(&s->graph->rules, store, other, NO_LAG)
                              : INDEPENDENT;
        if (kind != INDEPENDENT)
            return (DependenceEdge){other, kind};
    }
    return (DependenceEdge){NONE, INDEPENDENT};
}

// Registers are no obstacle: each part's are read or written where it stands.
static bool parts_may_meet(NeighbourSearch *s, const WideAccess *wide, bool is_load) {
    uint32_t leader = wide->leader.instruction;
    for (const WidePart *part = wide->parts; part < wide->parts + wide->count; part++) {
        DependenceEdge edge = is_load ? last_order_edge(s->graph, part->instruction,
                                                        (Block){leader, part->instruction})
                                      : edge_below(s, part->instruction, leader);
        if (edge.other != NONE)
            return keep_apart(s, part->instruction, edge);
    }
    return true;
}

// ptxas lays out static shared memory, and merges those that depend on nothing else.
static bool is_left_to_ptxas(const Values *values, const Premises *premises) {
    int64_t offset;
    const Symbol *symbol =
        premises->count == 1 ? premise_symbol(values, premises->items[0], &offset) : NULL;
    return symbol && symbol->space == SPACE_SHARED && !symbol->is_extern;
}

static void try_run(NeighbourSearch *s, NarrowAccess *start, uint32_t bytes, bool is_load) {
    NarrowAccess *parts[WIDEST_ACCESS] = {start};
    uint32_t addresses[WIDEST_ACCESS] = {start->address};
    WideAccess wide = {bytes, 1, {{start->instruction, 0}}, .leader = {start->instruction, 0}};
    for (uint32_t offset = start->bytes; offset < bytes; offset += parts[wide.count++]->bytes) {
        if (!(parts[wide.count] = part_at(s, start, offset, bytes)))
            return;
        addresses[wide.count] = parts[wide.count]->address;
        wide.parts[wide.count] = (WidePart){parts[wide.count]->instruction, offset};
        if ((parts[wide.count]->instruction < wide.leader.instruction) == is_load)
            wide.leader = wide.parts[wide.count];
    }
    if (!is_aligned_run(s, &wide, addresses) ||
        is_left_to_ptxas(s->facts->values, &wide.premises) || !parts_may_meet(s, &wide, is_load))
        return;
    for (uint32_t i = 0; i < wide.count; i++) {
        parts[i]->is_taken = true;
        s->issued_at[parts[i]->instruction] = is_load ? wide.leader.instruction : NONE;
    }
    VEC_PUSH(s->facts->arena, &s->plan.accesses, wide);
}

static void plan_block(NeighbourSearch *s, const bool *in_range, Op op) {
    s->narrow.count = 0;
    for (uint32_t i = s->block.first; i < s->block.end; i++)
        if ((!in_range || in_range[i]) && instruction_at(s->facts, i)->opcode->op == op &&
            may_be_widened(s->facts, i))
            VEC_PUSH(s->facts->arena, &s->narrow, narrow_access(s, i));
    VEC_SORT(&s->narrow, compare_narrow);
    for (uint32_t bytes = WIDEST_ACCESS; bytes > 1; bytes /= 2)
        VEC_EACH (start, &s->narrow)
            if (!start->is_taken && start->bytes < bytes)
                try_run(s, start, bytes, op == OP_LD);
}

WidePlan plan_wide_accesses(const DependenceGraph *graph, const bool *in_range) {
    Facts *facts = graph->rules.facts;
    NeighbourSearch search = {graph, facts,
                              .issued_at = none_array(facts->arena, facts->function->code.count),
                              .plan.kept_apart.access = NONE};
    for (uint32_t block = 0; block < facts->cfg.count; block++) {
        if (!cfg_reaches(&facts->cfg, block))
            continue;
        search.block = facts->cfg.blocks[block];
        plan_block(&search, in_range, OP_LD);
        plan_block(&search, in_range, OP_ST);
    }
    return search.plan;
}
