// Requires: values. Provides: the objects in local memory and their uses.
//
// Each instruction that reads a pointer into a .local array is sorted: it derives another in a way
// that would hold wherever the array was, goes through it, compares it, or lets it escape.
#include "analysis/local_memory.h"

#include "analysis/values/operation.h"

#include <stdlib.h>

const char *cause_name(Cause cause) {
    static const char *const names[CAUSE_COUNT] = {
        "indexed-array", "address-taken", "trig-slow-path", "printf", "parameter-copy",
        "recursion",     "alloca",        "call",           "spill"};
    return names[cause];
}

typedef struct {
    Facts *facts;
    const Values *values;
    LocalMemory memory;
} Tracker;

static const Symbol *symbol_of(const Tracker *t, uint32_t array) {
    return &t->facts->function->module->symbols.items[t->memory.arrays.items[array]];
}

static uint32_t array_at(const Tracker *t, uint32_t index, uint32_t position) {
    const Operand *operand = operand_at(instruction_at(t->facts, index), position);
    return operand->flags & (IN_VECTOR | HAS_PART)
               ? NONE
               : array_behind(&t->memory, origin_read(t->values, index, operand));
}

static uint32_t pointer_read(const Tracker *t, uint32_t index, const Operand *operand) {
    return definition_read(&t->values->definitions, &t->facts->accesses, index, operand);
}

static void add_obstacle(Tracker *t, uint32_t index, uint32_t array, uint32_t pointer) {
    if (array != NONE)
        VEC_PUSH(t->facts->arena, &t->memory.obstacles,
                 (LocalObstacle){MIN(index, t->facts->function->code.count - 1), array, pointer});
}

static void block_pointer(Tracker *t, uint32_t index, uint32_t pointer) {
    add_obstacle(t, index, array_behind(&t->memory, t->values->origins[pointer]), pointer);
}

static bool starts_object(const Tracker *t, uint32_t array, int64_t offset) {
    return (uint64_t)offset < symbol_of(t, array)->bytes &&
           slice_starts_with(symbol_of(t, array)->name, "__local_depot");
}

// Whether an instruction makes a pointer into an array that needs no change if the array moves.
static bool derives_pointer(const Tracker *t, uint32_t index) {
    const Instruction *instruction = instruction_at(t->facts, index);
    uint32_t first = array_at(t, index, 1), second = array_at(t, index, 2);
    const Operand *amount = operand_at(instruction, 2);
    if (instruction->opcode->traits != PURE || operand_at(instruction, 0)->flags & HAS_PART)
        return false;
    switch (operation_of(instruction)) {
    case COMPUTES_COPY:
        return first != NONE;
    case COMPUTES_CVTA:
        return first != NONE && instruction->opcode->space == SPACE_LOCAL;
    case COMPUTES_SELECT:
        return first != NONE || second != NONE;
    case COMPUTES_ADD:
        return (first == NONE) != (second == NONE);
    case COMPUTES_SUBTRACT:
        return first != NONE && second == NONE;
    case COMPUTES_OR: // Compilers use it to add to an aligned address.
        return first != NONE && amount->kind == OPERAND_INTEGER &&
               (uint64_t)amount->value < symbol_of(t, first)->align;
    case COMPUTES_MULTIPLY_ADD:
        return first == NONE && second == NONE && array_at(t, index, 3) != NONE;
    default:
        return false;
    }
}

static int compare_objects(const void *first, const void *second) {
    const LocalObject *a = first, *b = second;
    return a->array != b->array ? ORDER(a->array, b->array) : ORDER(a->start, b->start);
}

static void list_objects(Tracker *t) {
    Arena *arena = t->facts->arena;
    VEC(LocalObject) starts = {0};
    for (uint32_t array = 0; array < t->memory.arrays.count; array++)
        VEC_PUSH(arena, &starts, (LocalObject){.array = array});
    for (uint32_t id = 0; id < t->values->definitions.list.count; id++) {
        Origin origin = t->values->origins[id];
        uint32_t array = array_behind(&t->memory, origin);
        if (array != NONE && origin.member && starts_object(t, array, origin.member))
            VEC_PUSH(arena, &starts,
                     (LocalObject){.array = array, .start = (uint64_t)origin.member});
    }
    VEC_SORT(&starts, compare_objects);
    VEC_EACH (start, &starts) {
        const LocalObject *next = start + 1;
        bool has_next = next != starts.items + starts.count && next->array == start->array;
        if (has_next && next->start == start->start)
            continue;
        start->bytes = (has_next ? next->start : symbol_of(t, start->array)->bytes) - start->start;
        start->witness = NONE;
        VEC_PUSH(arena, &t->memory.objects, *start);
    }
}

uint32_t object_at(const LocalMemory *memory, uint32_t array, uint64_t offset) {
    uint32_t low = 0, high = memory->objects.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        bool is_past = compare_objects(&memory->objects.items[middle],
                                       &(LocalObject){.array = array, .start = offset}) > 0;
        *(is_past ? &high : &low) = middle;
    }
    return low;
}

// `offset` is that of an access through the pointer, or UNKNOWN.
static uint32_t object_of(const Tracker *t, Origin pointer, int64_t offset) {
    uint32_t array = array_behind(&t->memory, pointer);
    int64_t at = pointer.is_whole                          ? MAX(offset, 0)
                 : starts_object(t, array, pointer.member) ? pointer.member
                                                           : 0;
    return object_at(&t->memory, array, (uint64_t)at);
}

static void add_use(Tracker *t, LocalUseKind kind, uint32_t index, const Operand *operand,
                    Origin pointer) {
    int64_t offset = kind == USE_ACCESS ? offset_in_variable(t->values, index) : UNKNOWN;
    VEC_PUSH(t->facts->arena, &t->memory.uses,
             (LocalUse){kind, index, array_behind(&t->memory, pointer),
                        object_of(t, pointer, offset), offset, pointer_read(t, index, operand),
                        pointer.is_whole});
}

// Comparing or subtracting two addresses in one array gives the same wherever the array is.
static bool relates_two(const Tracker *t, uint32_t index) {
    Op op = instruction_at(t->facts, index)->opcode->op;
    return (op == OP_SETP || op == OP_SUB) && array_at(t, index, 1) != NONE &&
           array_at(t, index, 1) == array_at(t, index, 2);
}

static void sort_operand(Tracker *t, uint32_t index, const Operand *operand) {
    const Instruction *instruction = instruction_at(t->facts, index);
    const Opcode *opcode = instruction->opcode;
    Origin pointer = origin_read(t->values, index, operand);
    uint32_t array = array_behind(&t->memory, pointer);
    if (array == NONE || relates_two(t, index))
        return;
    const Operand *amount = operand_at(instruction, 2);
    bool is_access = operand->flags & IN_ADDRESS && (opcode->op == OP_LD || opcode->op == OP_ST),
         is_followed = derives_pointer(t, index);
    if (is_access)
        add_use(t, USE_ACCESS, index, operand, pointer);
    else if (!is_followed && opcode->op != OP_SETP)
        VEC_PUSH(t->facts->arena, &t->memory.escapes,
                 (KeyedId){object_of(t, pointer, UNKNOWN), index});
    else if (opcode->op == OP_CVTA)
        add_use(t, USE_CONVERT, index, operand, pointer);
    else if (operand->kind == OPERAND_SYMBOL)
        add_use(t, USE_ADDRESS, index, operand, pointer);
    else if (opcode->op == OP_ADD && pointer.is_whole && amount->kind == OPERAND_INTEGER &&
             starts_object(t, array, amount->value))
        add_use(t, USE_OBJECT, index, operand,
                (Origin){.symbol = pointer.symbol, .member = amount->value});
    if ((!is_access && !is_followed) || operand->flags & IS_INDEXED)
        add_obstacle(t, index, array, pointer_read(t, index, operand));
}

static void sort_instruction(Tracker *t, uint32_t index) {
    const Instruction *instruction = instruction_at(t->facts, index);
    OPERANDS_OF (operand, instruction)
        if (!writes_register(operand) || reads_register(operand))
            sort_operand(t, index, operand);
    if (instruction->opcode->op == OP_SELP && array_at(t, index, 1) != array_at(t, index, 2))
        for (uint32_t position = 1; position <= 2; position++)
            add_obstacle(t, index, array_at(t, index, position),
                         pointer_read(t, index, operand_at(instruction, position)));
    // An absolute address could lie in any array.
    if (instruction->opcode->space == SPACE_LOCAL &&
        address_operand(instruction)->kind == OPERAND_INTEGER)
        for (uint32_t array = 0; array < t->memory.arrays.count; array++)
            add_obstacle(t, index, array, UNDEFINED);
}

// A register that is sometimes this pointer and sometimes something else cannot be followed.
static void check_join(Tracker *t, uint32_t join, IdList operands) {
    const Definition *definitions = t->values->definitions.list.items;
    uint32_t array = array_behind(&t->memory, t->values->origins[join]);
    EACH_ID (operand, operands) {
        uint32_t other = array_behind(&t->memory, t->values->origins[operand]),
                 at = definitions[operand].instruction;
        if (operand == UNDEFINED || other == array)
            continue;
        at = at == NONE ? definitions[join].instruction : at;
        block_pointer(t, at, join);
        block_pointer(t, at, operand);
    }
}

static void check_definitions(Tracker *t) {
    const Definitions *definitions = &t->values->definitions;
    for (uint32_t id = 0; id < definitions->list.count; id++)
        if (definitions->list.items[id].kind == DEFINED_BY_JOIN) {
            check_join(t, id, lists_at(definitions->entering, id));
            check_join(t, id, lists_at(definitions->returning, id));
        }
    EACH_ID (result, definitions->at_return)
        block_pointer(t, definitions->list.items[result].instruction, result);
}

LocalMemory local_memory_find(Facts *facts) {
    const Function *function = facts->function;
    Tracker t = {.facts = facts};
    EACH_ID (symbol, function->symbols)
        if (function->module->symbols.items[symbol].space == SPACE_LOCAL) {
            *number_map_slot(facts->arena, &t.memory.array_of, symbol) = t.memory.arrays.count;
            VEC_PUSH(facts->arena, &t.memory.arrays, symbol);
        }
    if (!t.memory.arrays.count)
        return t.memory;
    t.values = facts_values(facts);
    list_objects(&t);
    for (uint32_t i = 0; i < function->code.count; i++)
        sort_instruction(&t, i);
    check_definitions(&t);
    return t.memory;
}
