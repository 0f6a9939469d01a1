#include "rewrite/steps/memory/order_obstacles.h"

#include "analysis/dependence.h"
#include "ptx/special.h"
#include "rewrite/steps/coarsen/waiting.h"

uint32_t axis_read(const Function *function, const Operand *operand, const char *name) {
    if (operand->kind != OPERAND_SPECIAL ||
        !slice_is(function_text(function, operand_name(function->module->source->text, operand)),
                  name))
        return NONE;
    Slice whole = function_text(function, operand->span);
    char part = whole.data[whole.length - 1];
    return operand->flags & HAS_PART && part >= 'x' && part <= 'z' ? (uint32_t)(part - 'x')
                                                                   : AXIS_COUNT;
}

static const char *objection_to_special(const Function *function, const Instruction *instruction,
                                        const Operand *operand, bool of_threads) {
    uint32_t axis = axis_read(function, operand, coordinate_name(of_threads));
    if (axis != NONE && !function->is_kernel)
        return "reads a coordinate, which only the kernel's own code can be told";
    if (axis != NONE)
        return axis == AXIS_COUNT || instruction->opcode->source_type.bits != 32
                   ? "does not read one 32-bit coordinate"
                   : NULL;
    Slice name = function_text(function, operand->span);
    return special_kind(operand->id) == SPECIAL_CHANGING || operand->id == SPECIAL_ENVIRONMENT ||
                   slice_contains(name, of_threads ? "lane" : "cluster")
               ? "depends on where it runs"
               : NULL;
}

// Integers that are combined, and not looked at, come to the same in any order.
static bool commutes(const Facts *facts, uint32_t index) {
    const Opcode *opcode = instruction_at(facts, index)->opcode;
    bool is_unread = !lists_at(facts->liveness.born, index).count &&
                     !instruction_guard(instruction_at(facts, index));
    OPERANDS_OF (operand, instruction_at(facts, index))
        is_unread &= !reads_register(operand) ||
                     operand->id != operand_at(instruction_at(facts, index), 0)->id;
    return (opcode->op == OP_RED || (opcode->op == OP_ATOM && is_unread)) &&
           type_is_integer(opcode->type) && !opcode_has(opcode, "exch") &&
           !opcode_has(opcode, "cas") && !opcode_has(opcode, "inc") && !opcode_has(opcode, "dec") &&
           !(opcode->traits & FENCE);
}

static const char *objection_to_opcode(const Facts *facts, uint32_t index, bool of_threads) {
    const Function *function = facts->function;
    const Instruction *instruction = instruction_at(facts, index);
    const Opcode *opcode = instruction->opcode;
    if (opcode->op == OP_CALL) {
        uint32_t callee = call_target(function, instruction);
        const Symbol *symbol = callee == NONE ? NULL : &function->module->symbols.items[callee];
        return symbol && (symbol->body != NONE || slice_is(symbol->name, "__assertfail"))
                   ? NULL
                   : "calls code that may read a coordinate, or show the order";
    }
    if (opcode->op == OP_UNKNOWN || opcode->op == OP_MAPA || opcode->op == OP_GETCTARANK ||
        strstr(opcode->text, "cluster"))
        return "is not known, or is for a launch in clusters";
    if (opcode->traits & ATOMIC)
        return commutes(facts, index) || (!of_threads && opcode->space == SPACE_SHARED)
                   ? NULL
                   : "may show in which order they run";
    if (of_threads)
        return opcode->traits & (CONVERGENT | FENCE | WALL) ? "depends on which threads form a warp"
                                                            : NULL;
    bool orders_memory = opcode->traits & FENCE && opcode->traits & (LOADS | STORES);
    return opcode->op == OP_MEMBAR || opcode->op == OP_FENCE ||
                   (orders_memory && opcode->space != SPACE_SHARED)
               ? "may show in which order they run"
               : NULL;
}

// The accesses of one function that others of the threads, or blocks, could see.
typedef struct {
    Facts *facts;
    const Values *values;
    const Slope *slopes;
    uint32_t first_axis; // of the three in a Slope that are dealt out
    bool is_read[AXIS_COUNT];
    IdVec accesses;
} Exposure;

static const Slope *address_slope(const Exposure *e, uint32_t access) {
    return &e->slopes[e->values->addresses[access].low];
}

// Whether the address moves steadily with each coordinate, and with no two alike.
static bool is_own_place(const Exposure *e, uint32_t store) {
    const Slope *slope = address_slope(e, store);
    const double *moves = slope->per_unit + e->first_axis;
    for (uint32_t axis = 0; axis < AXIS_COUNT; axis++)
        if (slope->tangled >> (e->first_axis + axis) & 1 ||
            (e->is_read[axis] &&
             (!ORDER(moves[axis], 0) || !ORDER(moves[axis], moves[(axis + 1) % AXIS_COUNT]))))
            return false;
    return true;
}

// Whether a load stays short of where any other thread has that store.
static bool reads_own_place(const Exposure *e, uint32_t load, uint32_t store) {
    Bounds apart = address_distance(e->values, store, load, NO_LAG, 32);
    int64_t distance = as_signed(apart.low, 32),
            reach = distance < 0 ? opcode_bytes(instruction_at(e->facts, store)->opcode) - distance
                                 : opcode_bytes(instruction_at(e->facts, load)->opcode) + distance;
    const Slope *slope = address_slope(e, store);
    for (size_t k = 0; k < COUNT_OF(slope->per_unit); k++)
        if (slope->per_unit[k] > 0 && slope->per_unit[k] < (double)reach)
            return false;
    return !apart.span;
}

static const char *objection_to_pair(const Exposure *e, uint32_t store, uint32_t other) {
    Origin a = e->values->addresses[store].origin, b = e->values->addresses[other].origin;
    const Opcode *writing = instruction_at(e->facts, store)->opcode,
                 *opcode = instruction_at(e->facts, other)->opcode;
    if (origin_is_certain(a) && origin_is_certain(b) && a.symbol != b.symbol)
        return NULL;
    if (writing->traits & ATOMIC)
        return string_is(writing->text, opcode->text) ? NULL
                                                      : "changes what is also used in another way";
    return opcode->traits & STORES || reads_own_place(e, other, store)
               ? NULL
               : "may write what another thread reads";
}

static const char *objection_to_store(const Exposure *e, uint32_t store) {
    const Instruction *instruction = instruction_at(e->facts, store);
    if (!e->facts->function->is_kernel || has_traits(instruction, ANYWHERE) ||
        e->values->addresses[store].low == NONE ||
        space_touched(e->values, store) == SPACE_SHARED ||
        (!has_traits(instruction, ATOMIC) && !is_own_place(e, store)))
        return "may write where another thread does, or reads";
    const char *why = NULL;
    EACH_ID (other, e->accesses)
        why = why ? why : objection_to_pair(e, store, other);
    return why;
}

static bool is_exposed(const Values *values, uint32_t index, bool of_threads) {
    const Opcode *opcode = values->flow.function->code.items[index].opcode;
    Space space = space_touched(values, index);
    bool is_read_only = !(opcode->traits & STORES) &&
                        (opcode->modifiers & MOD_NC || opcode->latency == LATENCY_TEXTURE);
    return opcode->traits & (LOADS | STORES) && opcode->op != OP_CALL && !is_read_only &&
           (space == SPACE_GLOBAL || space == SPACE_GENERIC ||
            (of_threads && space == SPACE_SHARED));
}

static OrderObstacle find_race(Facts *facts, bool of_threads) {
    const Function *function = facts->function;
    const Values *values = facts_values(facts);
    Exposure e = {facts, values, find_slopes(facts->arena, values),
                  .first_axis = of_threads ? 0 : AXIS_COUNT};
    for (uint32_t i = 0; i < function->code.count; i++) {
        if (is_reachable(facts, i) && is_exposed(values, i, of_threads))
            VEC_PUSH(facts->arena, &e.accesses, i);
        OPERANDS_OF (operand, instruction_at(facts, i)) {
            uint32_t axis = axis_read(function, operand, coordinate_name(of_threads));
            if (axis < AXIS_COUNT)
                e.is_read[axis] = true;
        }
    }
    EACH_ID (access, e.accesses) {
        const char *why = has_traits(instruction_at(facts, access), STORES)
                              ? objection_to_store(&e, access)
                          : function->is_kernel ? NULL
                                                : "may read what another thread writes";
        if (why)
            return (OrderObstacle){why, {function, access}};
    }
    return (OrderObstacle){0};
}

static OrderObstacle obstacle_in(const CallGraph *graph, Facts *facts, bool of_threads) {
    const Function *function = facts->function;
    for (uint32_t i = 0; i < function->code.count; i++) {
        const char *why = objection_to_opcode(facts, i, of_threads);
        OPERANDS_OF (operand, instruction_at(facts, i))
            if (!why && operand->kind == OPERAND_SPECIAL)
                why = objection_to_special(function, instruction_at(facts, i), operand, of_threads);
        if (why)
            return (OrderObstacle){why, {function, i}};
    }
    uint32_t poll = find_wait(graph, facts, ANOTHER_BLOCK);
    return poll == NONE ? find_race(facts, of_threads)
                        : (OrderObstacle){"may wait for one that runs later", {function, poll}};
}

OrderObstacle find_order_obstacle(const CallGraph *graph, const Function *kernel, bool of_threads) {
    Arena scratch = {0};
    OrderObstacle found = {0};
    IdVec tree = call_tree(&scratch, graph, kernel->index);
    EACH_ID (index, tree)
        if (!found.why)
            found = obstacle_in(graph, facts_new(&scratch, kernel->module->functions.items[index]),
                                of_threads);
    arena_free(&scratch);
    return found;
}
