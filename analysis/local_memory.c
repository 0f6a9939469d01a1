// Requires: webs. Provides: the objects in local memory and their uses.
//
// Pointers are followed forwards from each .local array, through copies and additions. Then each
// instruction that reads one is sorted: it derives another, goes through it, compares it, or lets
// it escape.
#include "analysis/local_memory.h"

#include "analysis/local_causes.h"

#include <stdlib.h>

typedef struct {
    bool is_pointer;
    bool is_base; // the array's own address, from which objects are picked
    uint32_t array;
    int64_t start;  // of its object
    int64_t offset; // into the array, or UNKNOWN
} Pointer;

typedef struct {
    Facts *facts;
    const Webs *webs;
    LocalMemory memory;
    Pointer *pointers; // by web
} Tracker;

static const Symbol *symbol_of(const Tracker *t, uint32_t array) {
    return &t->facts->function->module->symbols.items[t->memory.arrays.items[array].symbol];
}

static int64_t moved(int64_t offset, int64_t by) {
    return offset == UNKNOWN || by > INT32_MAX || by < -offset ? UNKNOWN : offset + by;
}

static Pointer pointer_in(const Tracker *t, uint32_t index, const Operand *operand) {
    Pointer pointer = {0};
    uint32_t web = operand->flags & IS_READ ? web_read(t->webs, index, operand) : NONE;
    if (web != NONE)
        pointer = t->pointers[web];
    for (uint32_t i = 0; operand->kind == OPERAND_SYMBOL && i < t->memory.arrays.count; i++)
        if (t->memory.arrays.items[i].symbol == operand->id)
            pointer = (Pointer){true, true, i, 0, operand->flags & IS_INDEXED ? UNKNOWN : 0};
    pointer.offset = moved(pointer.offset, operand->value);
    pointer.is_base &= operand->value == 0 || operand->flags & IN_ADDRESS;
    return pointer;
}

static Pointer source(const Tracker *t, uint32_t index, uint32_t position) {
    const Operand *operand = operand_at(instruction_at(t->facts, index), position);
    return operand->flags & (IN_VECTOR | HAS_PART) ? (Pointer){0} : pointer_in(t, index, operand);
}

static void block_array(Tracker *t, uint32_t array, uint32_t index) {
    LocalArray *blocked = &t->memory.arrays.items[array];
    blocked->obstacle = MIN(blocked->obstacle, index);
}

static Pointer either(Tracker *t, Pointer a, Pointer b, uint32_t index) {
    if (!a.is_pointer || !b.is_pointer)
        return a.is_pointer ? a : b;
    if (a.array != b.array) {
        block_array(t, a.array, index);
        block_array(t, b.array, index);
    }
    a.is_base &= b.is_base;
    a.offset = a.offset == b.offset ? a.offset : UNKNOWN;
    return a;
}

static bool picks_object(const Tracker *t, uint32_t index) {
    const Instruction *instruction = instruction_at(t->facts, index);
    Pointer base = source(t, index, 1);
    const Operand *amount = operand_at(instruction, 2);
    return instruction->opcode->op == OP_ADD && base.is_base && amount->kind == OPERAND_INTEGER &&
           (uint64_t)amount->value < symbol_of(t, base.array)->bytes &&
           slice_starts_with(symbol_of(t, base.array)->name, "__local_depot");
}

static Pointer displaced(const Tracker *t, uint32_t index, Pointer pointer, const Operand *amount,
                         int sign) {
    bool is_constant = amount->kind == OPERAND_INTEGER && amount->value > INT64_MIN && sign;
    if (picks_object(t, index))
        pointer.start = amount->value;
    pointer.is_base = false;
    pointer.offset = is_constant ? moved(pointer.offset, sign * amount->value) : UNKNOWN;
    return pointer;
}

// The pointer that an instruction makes, if it makes one in a way that is followed.
static Pointer derive(Tracker *t, uint32_t index) {
    const Instruction *instruction = instruction_at(t->facts, index);
    const Opcode *opcode = instruction->opcode;
    Pointer none = {0}, first = source(t, index, 1), second = source(t, index, 2);
    const Operand *amount = operand_at(instruction, 2);
    if (opcode->traits != PURE || operand_at(instruction, 0)->flags & (IN_VECTOR | HAS_PART))
        return none;
    switch (opcode->op) {
    case OP_MOV:
        return first;
    case OP_CVTA:
        return opcode->space == SPACE_LOCAL ? first : none;
    case OP_SELP:
        return either(t, first, second, index);
    case OP_ADD:
        if (first.is_pointer == second.is_pointer)
            return none;
        return first.is_pointer ? displaced(t, index, first, amount, 1)
                                : displaced(t, index, second, operand_at(instruction, 1), 1);
    case OP_SUB:
        return second.is_pointer ? none : displaced(t, index, first, amount, -1);
    case OP_OR: // Compilers use it to add to an aligned address.
        if (!first.is_pointer || amount->kind != OPERAND_INTEGER ||
            (uint64_t)amount->value >= symbol_of(t, first.array)->align)
            return none;
        return displaced(t, index, first, amount, !(first.offset & amount->value));
    case OP_MAD:
        return first.is_pointer || second.is_pointer
                   ? none
                   : displaced(t, index, source(t, index, 3), amount, 0);
    default:
        return none;
    }
}

static void follow_pointers(Tracker *t) {
    SparseSet pending = set_new(t->facts->arena, t->facts->function->code.count);
    for (uint32_t i = t->facts->function->code.count; i-- > 0;)
        set_add(&pending, i);
    while (pending.count) {
        uint32_t index = VEC_POP(&pending);
        Pointer made = derive(t, index);
        uint32_t web = web_written(t->webs, index, operand_at(instruction_at(t->facts, index), 0));
        if (!made.is_pointer || web == NONE)
            continue;
        Pointer old = t->pointers[web], new = either(t, old, made, index);
        t->pointers[web] = new;
        if (!old.is_pointer || old.is_base != new.is_base || old.offset != new.offset)
            EACH_ID (reader, lists_at(t->webs->readers, web))
                set_add(&pending, reader);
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
    for (uint32_t web = 0; web < t->webs->count; web++)
        if (t->pointers[web].is_pointer && t->pointers[web].start)
            VEC_PUSH(arena, &starts,
                     (LocalObject){.array = t->pointers[web].array,
                                   .start = (uint64_t)t->pointers[web].start});
    VEC_SORT(&starts, compare_objects);
    VEC_EACH (start, &starts) {
        LocalObject *last = t->memory.objects.count ? &VEC_LAST(&t->memory.objects) : NULL;
        if (last && compare_objects(last, start) == 0)
            continue;
        if (last && last->array == start->array)
            last->bytes = start->start - last->start;
        start->bytes = symbol_of(t, start->array)->bytes - start->start;
        start->witness = NONE;
        VEC_PUSH(arena, &t->memory.objects, *start);
    }
}

static uint32_t object_of(const Tracker *t, Pointer pointer) {
    uint64_t at = (uint64_t)(pointer.is_base ? MAX(pointer.offset, 0) : pointer.start);
    uint32_t found = 0;
    for (uint32_t i = 0; i < t->memory.objects.count; i++)
        if (t->memory.objects.items[i].array == pointer.array &&
            t->memory.objects.items[i].start <= at)
            found = i;
    return found;
}

static void add_use(Tracker *t, LocalUseKind kind, uint32_t index, Pointer pointer) {
    VEC_PUSH(t->facts->arena, &t->memory.uses,
             (LocalUse){kind, index, pointer.array, object_of(t, pointer), pointer.offset,
                        pointer.is_base});
}

// Comparing or subtracting two addresses in one array gives the same wherever the array is.
static bool relates_two(const Tracker *t, uint32_t index) {
    Op op = instruction_at(t->facts, index)->opcode->op;
    Pointer first = source(t, index, 1), second = source(t, index, 2);
    return (op == OP_SETP || op == OP_SUB) && first.is_pointer && second.is_pointer &&
           first.array == second.array;
}

static void sort_operand(Tracker *t, uint32_t index, const Operand *operand, Pointer made,
                         KeyedIds *escapes) {
    const Opcode *opcode = instruction_at(t->facts, index)->opcode;
    Pointer pointer = pointer_in(t, index, operand);
    if (!pointer.is_pointer || relates_two(t, index))
        return;
    bool is_access = operand->flags & IN_ADDRESS && (opcode->op == OP_LD || opcode->op == OP_ST);
    if (is_access)
        add_use(t, USE_ACCESS, index, pointer);
    else if (!made.is_pointer && opcode->op != OP_SETP)
        VEC_PUSH(t->facts->arena, escapes, (KeyedId){object_of(t, pointer), index});
    else if (opcode->op == OP_CVTA)
        add_use(t, USE_CONVERT, index, pointer);
    else if (operand->kind == OPERAND_SYMBOL)
        add_use(t, USE_ADDRESS, index, pointer);
    else if (picks_object(t, index))
        add_use(t, USE_OBJECT, index, made);
    if ((!is_access && !made.is_pointer) || operand->flags & IS_INDEXED)
        block_array(t, pointer.array, index);
}

// A register that is sometimes this pointer and sometimes something else cannot be followed.
static void check_results(Tracker *t, uint32_t index, Pointer made) {
    bool selects = instruction_at(t->facts, index)->opcode->op == OP_SELP;
    bool is_sound = made.is_pointer &&
                    (!selects || source(t, index, 1).is_pointer == source(t, index, 2).is_pointer);
    ACCESSES_OF (access, &t->facts->accesses, index)
        if (access->kind != ACCESS_READ && t->pointers[web_of(t->webs, access)].is_pointer &&
            !is_sound)
            block_array(t, t->pointers[web_of(t->webs, access)].array, index);
}

static void sort_uses(Tracker *t, KeyedIds *escapes) {
    for (uint32_t i = 0; i < t->facts->function->code.count; i++) {
        const Instruction *instruction = instruction_at(t->facts, i);
        Pointer made = derive(t, i);
        OPERANDS_OF (operand, instruction)
            sort_operand(t, i, operand, made, escapes);
        if (is_reachable(t->facts, i))
            check_results(t, i, made);
        // An absolute address could lie in any array.
        if (instruction->opcode->space == SPACE_LOCAL &&
            address_operand(instruction)->kind == OPERAND_INTEGER)
            for (uint32_t array = 0; array < t->memory.arrays.count; array++)
                block_array(t, array, i);
    }
    // So could a pointer that the caller passes in a register, or gets back in one.
    const Accesses *accesses = &t->facts->accesses;
    for (uint32_t i = 0; i < accesses->at_entry.count + accesses->at_return.count; i++) {
        uint32_t web = i < accesses->at_entry.count
                           ? t->webs->of_entry[i]
                           : t->webs->of_return[i - accesses->at_entry.count];
        if (web != NONE && t->pointers[web].is_pointer)
            block_array(t, t->pointers[web].array, lists_at(t->webs->writers, web).items[0]);
    }
}

LocalMemory local_memory_find(Facts *facts, const Address *addresses) {
    const Function *function = facts->function;
    Tracker t = {.facts = facts};
    EACH_ID (symbol, function->symbols)
        if (function->module->symbols.items[symbol].space == SPACE_LOCAL)
            VEC_PUSH(facts->arena, &t.memory.arrays, (LocalArray){symbol, NONE});
    if (!t.memory.arrays.count)
        return t.memory;
    t.webs = facts_webs(facts);
    t.pointers = ARENA_ARRAY(facts->arena, Pointer, t.webs->count);
    KeyedIds escapes = {0};
    follow_pointers(&t);
    list_objects(&t);
    sort_uses(&t, &escapes);
    assign_causes(facts, addresses, &escapes, &t.memory);
    return t.memory;
}
