// Requires: webs. Provides: what each value may be.
//
// An edge joins two nodes where an instruction may hand a value on as it is. Prospects start at the
// instructions that make them, and spread along the edges.
#include "analysis/leeway.h"

#include "ptx/special.h"
#include "support/map.h"

#include <math.h>

Precision precision_of(const Opcode *opcode) {
    if (opcode->type.kind != TYPE_FLOAT)
        return PRECISION_NONE;
    uint32_t bits = opcode->type.bits >> is_packed(opcode);
    return bits == 64 ? PRECISION_DOUBLE : bits == 32 ? PRECISION_SINGLE : PRECISION_HALF;
}

bool is_packed(const Opcode *opcode) {
    return strstr(opcode->text, "f16x2") || strstr(opcode->text, "f32x2");
}

LeewayKind leeway_kind(const Opcode *opcode) {
    if (opcode->type.kind != TYPE_FLOAT)
        return LEEWAY_NONE;
    // ptxas fuses f32x2 even where both instructions say .rn.
    bool is_loose =
        !(opcode->modifiers & MOD_ROUNDED) || (opcode->type.bits == 64 && is_packed(opcode));
    switch (opcode->op) {
    case OP_ADD:
    case OP_SUB:
        return is_loose ? LEEWAY_SUM : LEEWAY_NONE;
    case OP_MUL:
        return is_loose ? LEEWAY_PRODUCT : LEEWAY_NONE;
    case OP_DIV: // PTX before 1.4 says neither .rn nor .approx.
    case OP_RCP:
    case OP_SQRT:
    case OP_RSQRT:
    case OP_SIN:
    case OP_COS:
    case OP_LG2:
    case OP_EX2:
    case OP_TANH:
        return is_loose ? LEEWAY_APPROXIMATION : LEEWAY_NONE;
    default:
        return LEEWAY_NONE;
    }
}

// An approximate division or reciprocal ends in a multiply, which ptxas fuses like any other.
static bool makes_product(const Opcode *opcode) {
    LeewayKind kind = leeway_kind(opcode);
    return kind == LEEWAY_PRODUCT ||
           (kind == LEEWAY_APPROXIMATION && (opcode->op == OP_DIV || opcode->op == OP_RCP));
}

static uint32_t prospects_of(const Leeway *leeway, uint32_t instruction, const Operand *operand) {
    if (operand->kind == OPERAND_SPECIAL)
        return operand->id == SPECIAL_NTID && block_bound(leeway->facts->function) ? MAY_BE_CONSTANT
                                                                                   : 0;
    if (operand->kind != OPERAND_REGISTER)
        return operand->kind == OPERAND_SYMBOL ? 0 : MAY_BE_CONSTANT;
    uint32_t web = web_read(facts_webs(leeway->facts), instruction, operand);
    return web == NONE ? MAY_BE_CONSTANT : leeway->prospects[web];
}

uint32_t prospects_at(const Leeway *leeway, uint32_t instruction, uint32_t position) {
    const Operand *operand = operand_at(instruction_at(leeway->facts, instruction), position);
    return prospects_of(leeway, instruction, operand);
}

static uint32_t web_at(Facts *facts, uint32_t instruction, uint32_t position) {
    return web_read(facts_webs(facts), instruction,
                    operand_at(instruction_at(facts, instruction), position));
}

// Whether an operand may turn out to be a power of two from 1 / `largest` to `largest`, with
// either sign.
static bool may_be_scale(const Leeway *leeway, uint32_t index, uint32_t position, double largest) {
    Facts *facts = leeway->facts;
    const Instruction *instruction = instruction_at(facts, index);
    if (!(prospects_at(leeway, index, position) & MAY_BE_CONSTANT))
        return false;
    double size;
    if (precision_of(instruction->opcode) == PRECISION_HALF ||
        !is_real_constant(facts_values(facts), index, operand_at(instruction, position), &size))
        return true;
    int exponent;
    size = fabs(size);
    return size <= largest && size * largest >= 1 && frexp(size, &exponent) == 0.5;
}

// Whether an instruction's result may be the source at `position`, with no rounding.
static bool passes_on(const Leeway *leeway, uint32_t index, uint32_t position) {
    const Instruction *instruction = instruction_at(leeway->facts, index);
    const Opcode *opcode = instruction->opcode;
    if (has_traits(instruction, LOADS | STORES) || opcode->latency == LATENCY_TENSOR ||
        opcode->op == OP_SETP || opcode->op == OP_SET || opcode->op == OP_TESTP)
        return false;
    if (opcode->op == OP_CVT)
        return opcode->type.bits == opcode->source_type.bits ||
               (type_is_integer(opcode->type) && type_is_integer(opcode->source_type));
    if (opcode->type.kind != TYPE_FLOAT)
        return true;
    if (opcode->op == OP_MUL || opcode->op == OP_DIV)
        return (opcode->op == OP_MUL || position == 1) &&
               may_be_scale(leeway, index, 3 - position, 1);
    double other;
    if (opcode->op == OP_ADD || opcode->op == OP_SUB)
        return is_real_constant(facts_values(leeway->facts), index,
                                operand_at(instruction, 3 - position), &other) &&
               other == 0;
    return !(opcode->modifiers & MOD_ROUNDED) && leeway_kind(opcode) == LEEWAY_NONE;
}

typedef struct {
    Leeway *leeway;
    Facts *facts;
    const Webs *webs;
    uint32_t memory; // the node for local memory
    bool has_locals;
    KeyedIds forward, backward;
} Graph;

static bool has_local_memory(const Function *function) {
    VEC_EACH (declaration, &function->declarations)
        if (declaration->space == SPACE_LOCAL)
            return true;
    return false;
}

// ptxas keeps local memory in registers where it can. It also forwards stores to other spaces, but
// only after it has made its choices.
static bool is_local(const Graph *graph, const Instruction *instruction, Op op) {
    const Opcode *opcode = instruction->opcode;
    return opcode->op == op &&
           (opcode->space == SPACE_LOCAL || (opcode->space == SPACE_GENERIC && graph->has_locals));
}

static bool crosses_call(const Function *function, const Instruction *instruction) {
    return instruction->opcode->op == OP_CALL ||
           (instruction->opcode->op == OP_LD && instruction->opcode->space == SPACE_PARAM &&
            address_operand(instruction)->kind == OPERAND_SYMBOL &&
            !is_kernel_parameter(function, address_operand(instruction)));
}

static bool is_source(const Operand *operand) {
    return operand->flags & IS_READ && !(operand->flags & (IN_ADDRESS | IS_GUARD));
}

static void mark(Graph *graph, uint32_t node, uint32_t prospects, IdVec *newly_marked) {
    if (node == NONE || (graph->leeway->prospects[node] & prospects) == prospects)
        return;
    graph->leeway->prospects[node] |= (uint8_t)prospects;
    if (newly_marked)
        VEC_PUSH(graph->facts->arena, newly_marked, node);
}

static void mark_results(Graph *graph, uint32_t index, uint32_t prospects, IdVec *newly_marked) {
    const Instruction *instruction = instruction_at(graph->facts, index);
    if (is_local(graph, instruction, OP_ST))
        mark(graph, graph->memory, prospects, newly_marked);
    OPERANDS_OF (operand, instruction)
        if (writes_register(operand))
            mark(graph, web_written(graph->webs, index, operand), prospects, newly_marked);
}

// A choice between values is constant if one of them is; anything else, if all its sources are.
static bool makes_constant(const Graph *graph, uint32_t index) {
    const Instruction *instruction = instruction_at(graph->facts, index);
    Op op = instruction->opcode->op;
    if (op == OP_SELP || op == OP_SLCT)
        return (prospects_at(graph->leeway, index, 1) | prospects_at(graph->leeway, index, 2)) &
               MAY_BE_CONSTANT;
    bool any = false, all = true;
    OPERANDS_OF (operand, instruction)
        if (!(operand->flags & (IS_WRITTEN | IN_ADDRESS | IS_GUARD))) {
            bool is_constant = prospects_of(graph->leeway, index, operand) & MAY_BE_CONSTANT;
            any |= is_constant;
            all &= is_constant;
        }
    if (is_local(graph, instruction, OP_ST) || op == OP_MOV)
        return any;
    return all && !has_traits(instruction, ~(uint32_t)(READS_CARRY | WRITES_CARRY));
}

static void find_constants(Graph *graph) {
    const Function *function = graph->facts->function;
    IdVec constant = {0}, local_loads = {0};
    for (uint32_t i = 0; i < graph->facts->accesses.at_entry.count; i++)
        mark(graph, graph->webs->of_entry[i], MAY_BE_CONSTANT | MAY_CROSS_CALL, &constant);
    for (uint32_t i = 0; i < function->code.count; i++) {
        if (is_local(graph, &function->code.items[i], OP_LD))
            VEC_PUSH(graph->facts->arena, &local_loads, i);
        else if (crosses_call(function, &function->code.items[i]))
            mark_results(graph, i, MAY_BE_CONSTANT | MAY_CROSS_CALL, &constant);
        else if (makes_constant(graph, i))
            mark_results(graph, i, MAY_BE_CONSTANT, &constant);
    }
    EACH_ID (node, constant) {
        IdList readers =
            node == graph->memory ? AS_LIST(local_loads) : lists_at(graph->webs->readers, node);
        EACH_ID (reader, readers)
            if (node == graph->memory || makes_constant(graph, reader))
                mark_results(graph, reader, MAY_BE_CONSTANT, &constant);
    }
}

static void add_edge(Graph *graph, uint32_t from, uint32_t to) {
    if (from == NONE || to == NONE)
        return;
    VEC_PUSH(graph->facts->arena, &graph->forward, (KeyedId){from, to});
    VEC_PUSH(graph->facts->arena, &graph->backward, (KeyedId){to, from});
}

static void add_edges_to_results(Graph *graph, uint32_t from, uint32_t index) {
    OPERANDS_OF (result, instruction_at(graph->facts, index))
        if (writes_register(result))
            add_edge(graph, from, web_written(graph->webs, index, result));
}

static void add_instruction(Graph *graph, uint32_t index) {
    const Instruction *instruction = instruction_at(graph->facts, index);
    LeewayKind kind = leeway_kind(instruction->opcode);
    if (makes_product(instruction->opcode))
        mark_results(graph, index, MAY_BE_PRODUCT, NULL);
    if (kind == LEEWAY_APPROXIMATION)
        mark_results(graph, index, MAY_BE_APPROXIMATE, NULL);
    if (is_local(graph, instruction, OP_LD))
        add_edges_to_results(graph, graph->memory, index);
    OPERANDS_OF (operand, instruction) {
        if (!reads_register(operand) || !is_source(operand))
            continue;
        uint32_t read = web_read(graph->webs, index, operand);
        if (kind == LEEWAY_SUM)
            mark(graph, read, MAY_REACH_SUM, NULL);
        if (is_local(graph, instruction, OP_ST))
            add_edge(graph, read, graph->memory);
        else if (passes_on(graph->leeway, index, operand->position))
            add_edges_to_results(graph, read, index);
    }
}

static void spread(Graph *graph, Lists next, uint32_t prospects) {
    IdVec marked = {0};
    for (uint32_t node = 0; node <= graph->memory; node++)
        if (graph->leeway->prospects[node] & prospects)
            VEC_PUSH(graph->facts->arena, &marked, node);
    EACH_ID (node, marked)
        EACH_ID (neighbour, lists_at(next, node))
            mark(graph, neighbour, graph->leeway->prospects[node] & prospects, &marked);
}

static void find_layers(Graph *graph) {
    for (uint32_t i = 0; i < graph->facts->function->code.count; i++)
        for (uint32_t position = 1; position <= 2; position++)
            if (makes_product(instruction_at(graph->facts, i)->opcode) &&
                prospects_at(graph->leeway, i, position) & MAY_BE_PRODUCT &&
                passes_on(graph->leeway, i, position))
                mark_results(graph, i, MAY_BE_LAYERED, NULL);
}

// A copy, or an operation on integers that a zero may turn into one.
static bool may_copy_bits(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    bool has_zero = false;
    OPERANDS_OF (operand, instruction)
        has_zero |= operand->kind == OPERAND_INTEGER && !operand->value;
    return opcode->op == OP_MOV || opcode->op == OP_SELP ||
           (has_zero && opcode->traits == PURE && type_is_integer(opcode->source_type));
}

static void mark_sources(Graph *graph, uint32_t index, uint32_t last_position, IdVec *marked) {
    OPERANDS_OF (operand, instruction_at(graph->facts, index))
        if (reads_register(operand) && operand->position <= last_position)
            mark(graph, web_read(graph->webs, index, operand), MAY_BE_INTEGER_FACTOR, marked);
}

static void find_integer_factors(Graph *graph) {
    IdVec marked = {0};
    for (uint32_t i = 0; i < graph->facts->function->code.count; i++) {
        const Opcode *opcode = instruction_at(graph->facts, i)->opcode;
        if ((opcode->op == OP_MUL || opcode->op == OP_MAD) && type_is_integer(opcode->type))
            mark_sources(graph, i, 2, &marked);
    }
    EACH_ID (web, marked)
        EACH_ID (writer, lists_at(graph->webs->writers, web))
            if (may_copy_bits(instruction_at(graph->facts, writer)))
                mark_sources(graph, writer, 3, &marked);
}

Leeway *leeway_analyse(Facts *facts) {
    Arena *arena = facts->arena;
    const Webs *webs = facts_webs(facts);
    uint32_t nodes = webs->count + 1;
    Leeway *leeway = ARENA_NEW(arena, Leeway);
    *leeway = (Leeway){.facts = facts, .prospects = ARENA_ARRAY(arena, uint8_t, nodes)};
    Graph graph = {.leeway = leeway,
                   .facts = facts,
                   .webs = webs,
                   .memory = webs->count,
                   .has_locals = has_local_memory(facts->function)};
    find_constants(&graph);
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        add_instruction(&graph, i);
    Lists passed_to = lists_group(arena, &graph.forward, nodes);
    leeway->passed_from = lists_group(arena, &graph.backward, nodes);
    spread(&graph, passed_to, MAY_BE_PRODUCT | MAY_BE_APPROXIMATE | MAY_CROSS_CALL);
    spread(&graph, leeway->passed_from, MAY_REACH_SUM);
    find_integer_factors(&graph);
    find_layers(&graph);
    spread(&graph, passed_to, MAY_BE_LAYERED);
    return leeway;
}

bool may_be_regrouped(const Leeway *leeway, uint32_t instruction) {
    const Instruction *product = instruction_at(leeway->facts, instruction);
    uint32_t web = makes_product(product->opcode)
                       ? web_written(facts_webs(leeway->facts), instruction, operand_at(product, 0))
                       : NONE;
    return web != NONE && leeway->prospects[web] & MAY_BE_INTEGER_FACTOR;
}

bool leaves_a_choice(const Leeway *leeway, uint32_t instruction) {
    enum { LARGEST_SCALE = 8 }; // FMUL.M8 and FMUL.D8
    const Opcode *opcode = instruction_at(leeway->facts, instruction)->opcode;
    LeewayKind kind = leeway_kind(opcode);
    // The second multiply is merged whatever its own rounding.
    bool may_scale = opcode->op == OP_MUL && precision_of(opcode) == PRECISION_SINGLE;
    if ((kind == LEEWAY_NONE && !may_scale) || !is_reachable(leeway->facts, instruction))
        return false;
    for (uint32_t position = 1; position <= 2; position++)
        if (prospects_at(leeway, instruction, position) & MAY_BE_PRODUCT &&
            (kind == LEEWAY_SUM ||
             (may_scale && may_be_scale(leeway, instruction, 3 - position, LARGEST_SCALE))))
            return true;
    return kind == LEEWAY_APPROXIMATION || may_be_regrouped(leeway, instruction);
}

bool may_be_fused(const Leeway *leeway, uint32_t web) {
    return web != NONE && leeway->prospects[web] & MAY_BE_PRODUCT &&
           leeway->prospects[web] & MAY_REACH_SUM;
}

bool may_come_from(const Leeway *leeway, uint32_t instruction, uint32_t position, uint32_t writer) {
    const Webs *webs = facts_webs(leeway->facts);
    Arena scratch = {0};
    NumberMap seen = {0};
    IdVec nodes = {0};
    VEC_PUSH(&scratch, &nodes, web_at(leeway->facts, instruction, position));
    bool found = false;
    EACH_ID (node, nodes) {
        if (found || node == NONE || number_map_get(&seen, node) != NONE)
            continue;
        *number_map_slot(&scratch, &seen, node) = 0;
        found = node < webs->count && list_contains(lists_at(webs->writers, node), writer);
        EACH_ID (source, lists_at(leeway->passed_from, node))
            VEC_PUSH(&scratch, &nodes, source);
    }
    arena_free(&scratch);
    return found;
}

// Each link of the chain comes before the next on every path, so none can run again and leave a
// later one with an older value.
DirectSource direct_source(Facts *facts, uint32_t instruction, uint32_t position) {
    for (bool is_negated = false;; position = 1) {
        const Operand *operand = operand_at(instruction_at(facts, instruction), position);
        uint32_t web = operand->flags == IS_READ ? web_at(facts, instruction, position) : NONE;
        uint32_t writer = web == NONE ? NONE : sole_writer(facts, web);
        if (writer == NONE || !always_precedes(facts, writer, instruction))
            return (DirectSource){NONE, false};
        const Instruction *link = instruction_at(facts, writer);
        bool is_negation = link->opcode->op == OP_NEG && link->opcode->type.kind == TYPE_FLOAT;
        if (link->operand_count != 2 || (link->opcode->op != OP_MOV && !is_negation))
            return (DirectSource){writer, is_negated};
        is_negated ^= is_negation;
        instruction = writer;
    }
}
