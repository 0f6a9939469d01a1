// Requires: webs. Provides: where a fusable product is on its way to an add.
//
// Webs are the nodes of a graph whose edges are copies. A web that a product can reach, and that
// can reach an add, is at risk, and liveness of just those webs says where.
#include "analysis/fusion.h"

#include <math.h>

static bool is_unrounded_float(const Opcode *opcode) {
    return opcode->type.kind == TYPE_FLOAT && !(opcode->modifiers & MOD_ROUNDED);
}

// Approximate division and reciprocal end in a multiply, which ptxas fuses like any other.
static bool makes_product(const Opcode *opcode) {
    return is_unrounded_float(opcode) &&
           (opcode->op == OP_MUL || opcode->op == OP_DIV || opcode->op == OP_RCP);
}

static bool takes_product(const Opcode *opcode) {
    return is_unrounded_float(opcode) && (opcode->op == OP_ADD || opcode->op == OP_SUB);
}

// An operand, or what a mov has put in it.
static const Operand *through_mov(Facts *facts, uint32_t index, uint32_t position) {
    const Operand *operand = operand_at(instruction_at(facts, index), position);
    uint32_t web = web_read(facts_webs(facts), index, operand);
    if (web == NONE)
        return operand;
    IdList writers = lists_at(facts_webs(facts)->writers, web);
    const Instruction *writer = writers.count == 1 ? instruction_at(facts, writers.items[0]) : NULL;
    return writer && writer->opcode->op == OP_MOV ? operand_at(writer, 1) : operand;
}

// Whether either source is a constant of this size, whatever its sign.
static bool has_constant(Facts *facts, uint32_t index, int size) {
    for (uint32_t position = 1; position <= 2; position++) {
        const Operand *operand = through_mov(facts, index, position);
        if (operand->kind == OPERAND_FLOAT
                ? fabs(operand_real(operand)) == size
                : operand->kind == OPERAND_INTEGER &&
                      ((int32_t)operand->value == size || (int32_t)operand->value == -size))
            return true;
    }
    return false;
}

static bool has_same_sources(const Instruction *instruction) {
    const Operand *a = operand_at(instruction, 1), *b = operand_at(instruction, 2);
    return a->kind == OPERAND_REGISTER && b->kind == OPERAND_REGISTER && a->id == b->id;
}

// Whether ptxas might see through the instruction to one of its sources.
static bool passes_product_on(Facts *facts, uint32_t index) {
    const Instruction *instruction = instruction_at(facts, index);
    const Opcode *opcode = instruction->opcode;
    switch (opcode->op) {
    case OP_MOV:
    case OP_NEG:
    case OP_ABS:
    case OP_SELP:
    case OP_SLCT:
    case OP_PRMT:
        return true;
    case OP_CVT:
        return opcode->type.bits == opcode->source_type.bits &&
               type_is_integer(opcode->type) == type_is_integer(opcode->source_type);
    case OP_MUL:
        return has_constant(facts, index, 1);
    case OP_ADD:
    case OP_SUB:
    case OP_XOR:
    case OP_SHL:
    case OP_SHR:
        return has_constant(facts, index, 0);
    case OP_OR:
        return has_constant(facts, index, 0) || has_same_sources(instruction);
    case OP_AND:
        return has_constant(facts, index, 1) || has_same_sources(instruction);
    case OP_MIN:
    case OP_MAX:
        return has_same_sources(instruction);
    default:
        return false;
    }
}

static bool has_local_memory(const Function *function) {
    VEC_EACH (declaration, &function->declarations)
        if (declaration->space == SPACE_LOCAL)
            return true;
    return false;
}

static bool may_be_local(const Opcode *opcode, Op op, bool generic_counts) {
    return opcode->op == op &&
           (opcode->space == SPACE_LOCAL || (opcode->space == SPACE_GENERIC && generic_counts));
}

typedef struct {
    Fusion *fusion;
    const Webs *webs;
    uint32_t memory; // the node for local memory
    bool has_locals;
    KeyedIds forward, backward;
} Graph;

static void add_edge(Graph *graph, uint32_t from, uint32_t to) {
    Arena *arena = graph->fusion->facts->arena;
    if (from == NONE || to == NONE)
        return;
    VEC_PUSH(arena, &graph->forward, (KeyedId){from, to});
    VEC_PUSH(arena, &graph->backward, (KeyedId){to, from});
}

static void add_instruction(Graph *graph, uint32_t index) {
    Fusion *fusion = graph->fusion;
    const Instruction *instruction = instruction_at(fusion->facts, index);
    const Opcode *opcode = instruction->opcode;
    bool is_copy = passes_product_on(fusion->facts, index);
    OPERANDS_OF (operand, instruction) {
        if (operand->flags & (IN_ADDRESS | IS_GUARD))
            continue;
        uint32_t read = operand->flags & IS_READ ? web_read(graph->webs, index, operand) : NONE;
        uint32_t written =
            operand->flags & IS_WRITTEN ? web_written(graph->webs, index, operand) : NONE;
        if (written != NONE && makes_product(opcode))
            fusion->multiply[written] = index;
        if (read != NONE && takes_product(opcode))
            fusion->add[read] = index;
        if (may_be_local(opcode, OP_ST, graph->has_locals))
            add_edge(graph, read, graph->memory);
        if (may_be_local(opcode, OP_LD, graph->has_locals))
            add_edge(graph, graph->memory, written);
        if (is_copy)
            OPERANDS_OF (result, instruction)
                if (result->flags & IS_WRITTEN)
                    add_edge(graph, read, web_written(graph->webs, index, result));
    }
}

// Hands each node's mark on to the unmarked nodes that it leads to.
static void spread(Arena *arena, uint32_t *mark, const KeyedIds *edges, uint32_t nodes) {
    Lists next = lists_group(arena, edges, nodes);
    IdVec marked = {0};
    for (uint32_t node = 0; node < nodes; node++)
        if (mark[node] != NONE)
            VEC_PUSH(arena, &marked, node);
    EACH_ID (node, marked)
        EACH_ID (neighbour, lists_at(next, node))
            if (mark[neighbour] == NONE) {
                mark[neighbour] = mark[node];
                VEC_PUSH(arena, &marked, neighbour);
            }
}

static Accesses product_accesses(const Graph *graph) {
    const Fusion *fusion = graph->fusion;
    Facts *facts = fusion->facts;
    Accesses accesses = {.value_count = graph->memory + 1};
    bool in_memory = fusion_through_local_memory(fusion).multiply != NONE;
    for (uint32_t i = 0; i < facts->function->code.count; i++) {
        const Opcode *opcode = instruction_at(facts, i)->opcode;
        if (in_memory && may_be_local(opcode, OP_LD, graph->has_locals))
            accesses_add(facts->arena, &accesses, graph->memory, ACCESS_READ);
        ACCESSES_OF (access, &facts->accesses, i)
            if (fusion_through(fusion, web_of(graph->webs, access)).multiply != NONE)
                accesses_add(facts->arena, &accesses, web_of(graph->webs, access), access->kind);
        if (in_memory && may_be_local(opcode, OP_ST, graph->has_locals))
            accesses_add(facts->arena, &accesses, graph->memory, ACCESS_MAY_WRITE);
        accesses_end_instruction(facts->arena, &accesses);
    }
    return accesses;
}

Fusion *fusion_analyse(Facts *facts) {
    Arena *arena = facts->arena;
    const Webs *webs = facts_webs(facts);
    uint32_t nodes = webs->count + 1;
    Fusion *fusion = ARENA_NEW(arena, Fusion);
    *fusion = (Fusion){.facts = facts,
                       .multiply = none_array(arena, nodes),
                       .add = none_array(arena, nodes),
                       .live = set_new(arena, nodes)};
    Graph graph = {.fusion = fusion,
                   .webs = webs,
                   .memory = webs->count,
                   .has_locals = has_local_memory(facts->function)};
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        add_instruction(&graph, i);
    spread(arena, fusion->multiply, &graph.forward, nodes);
    spread(arena, fusion->add, &graph.backward, nodes);

    Accesses accesses = product_accesses(&graph);
    fusion->products = liveness_solve(arena, &facts->cfg, &accesses);
    return fusion;
}

FusionPair fusion_through(const Fusion *fusion, uint32_t web) {
    if (web == NONE || fusion->add[web] == NONE || fusion->multiply[web] == NONE)
        return NO_PAIR;
    return (FusionPair){fusion->multiply[web], fusion->add[web]};
}

FusionPair fusion_through_local_memory(const Fusion *fusion) {
    return fusion_through(fusion, facts_webs(fusion->facts)->count);
}

FusionPair fusion_at(const Fusion *fusion, uint32_t instruction) {
    Facts *facts = fusion->facts;
    ACCESSES_OF (access, &facts->accesses, instruction) {
        FusionPair pair = fusion_through(fusion, web_of(facts_webs(facts), access));
        if (pair.multiply != NONE)
            return pair;
    }
    return NO_PAIR;
}

static FusionPair first_pair(const Fusion *fusion, IdList webs) {
    return webs.count ? fusion_through(fusion, webs.items[0]) : NO_PAIR;
}

FusionPair fusion_across(Fusion *fusion, uint32_t instruction, bool after) {
    const Cfg *cfg = &fusion->facts->cfg;
    if (!fusion->products.born.starts[fusion->facts->function->code.count])
        return NO_PAIR;
    live_before(cfg, &fusion->products, instruction, &fusion->live);
    if (after)
        liveness_step(&fusion->products, instruction, &fusion->live);
    return first_pair(fusion, AS_LIST(fusion->live));
}

// Unrolling joins the end of one iteration to the start of the next, and, when it is complete, to
// the code before and after the loop.
FusionPair fusion_by_unrolling(const Fusion *fusion, uint32_t loop) {
    const Cfg *cfg = &fusion->facts->cfg;
    const Loops *loops = facts_loops(fusion->facts);
    FusionPair pair =
        first_pair(fusion, lists_at(fusion->products.live_in, loops->list.items[loop].header));
    for (uint32_t block = 0; block < cfg->count && pair.multiply == NONE; block++)
        if (loop_contains(loops, loop, block))
            EACH_ID (successor, lists_at(cfg->successors, block))
                if (pair.multiply == NONE && !loop_contains(loops, loop, successor))
                    pair = first_pair(fusion, lists_at(fusion->products.live_in, successor));
    return pair;
}
