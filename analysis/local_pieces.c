// Requires: local memory. Provides: which of its objects must stay side by side.
//
// As in C, a pointer is taken to stay in the object that it was made from. Only a compiler's own
// way of taking an object's address counts as making one: `add.u64` of the depot's address and a
// constant. Objects stay together, with all that lie between them, where
// - one register may point into either, or pointers into them are compared or subtracted;
// - an access is known to stay in the array, but not in its object;
// - the array's own address is used in any other way, which binds them all.
#include "analysis/local_pieces.h"

#include "analysis/values/operation.h"
#include "support/union_find.h"

typedef struct {
    Facts *facts;
    const Values *values;
    const LocalMemory *memory;
    uint32_t *parent;  // by object, then by array for "anywhere in it", then by definition
    bool *is_anywhere; // by array: some pointer is
} Binder;

static uint32_t anywhere_in(Binder *b, uint32_t array) {
    b->is_anywhere[array] = true;
    return b->memory->objects.count + array;
}

static uint32_t node_of(Binder *b, uint32_t array, uint32_t pointer) {
    return pointer == UNDEFINED || b->values->origins[pointer].is_whole
               ? anywhere_in(b, array)
               : b->memory->objects.count + b->memory->arrays.count + pointer;
}

static uint32_t array_in(const Binder *b, uint32_t definition) {
    return array_behind(b->memory, b->values->origins[definition]);
}

// The object whose address an instruction takes, or NONE.
static uint32_t object_taken(const Binder *b, uint32_t index, uint32_t array) {
    const Instruction *instruction = instruction_at(b->facts, index);
    const Operand *base = operand_at(instruction, 1), *amount = operand_at(instruction, 2);
    Origin origin = origin_read(b->values, index, base);
    if (operation_of(instruction) != COMPUTES_ADD ||
        instruction->opcode->type.kind != TYPE_UNSIGNED || base->kind != OPERAND_REGISTER ||
        origin.kind != ORIGIN_VARIABLE || !origin.is_whole || amount->kind != OPERAND_INTEGER)
        return NONE;
    uint32_t object = object_at(b->memory, array, (uint64_t)amount->value);
    return b->memory->objects.items[object].start == (uint64_t)amount->value ? object : NONE;
}

static void bind_to_sources(Binder *b, uint32_t node, uint32_t index, uint32_t array) {
    OPERANDS_OF (operand, instruction_at(b->facts, index))
        if ((!writes_register(operand) || reads_register(operand)) &&
            array_behind(b->memory, origin_read(b->values, index, operand)) == array)
            union_merge(b->parent, node,
                        node_of(b, array,
                                definition_read(&b->values->definitions, &b->facts->accesses, index,
                                                operand)));
}

static void bind_definition(Binder *b, uint32_t id, uint32_t array) {
    const Definitions *definitions = &b->values->definitions;
    const Definition *definition = &definitions->list.items[id];
    uint32_t node = node_of(b, array, id);
    if (definition->kind == DEFINED_BY_WRITE) {
        uint32_t object = object_taken(b, definition->instruction, array);
        if (object != NONE)
            union_merge(b->parent, object, node);
        else
            bind_to_sources(b, node, definition->instruction, array);
    }
    const IdList joined[] = {lists_at(definitions->entering, id),
                             lists_at(definitions->returning, id)};
    for (size_t i = 0; i < COUNT_OF(joined); i++)
        EACH_ID (operand, joined[i])
            if (array_in(b, operand) == array)
                union_merge(b->parent, node, node_of(b, array, operand));
}

static void bind_related(Binder *b, uint32_t index) {
    const Instruction *instruction = instruction_at(b->facts, index);
    if (instruction->opcode->op != OP_SETP && instruction->opcode->op != OP_SUB)
        return;
    const Operand *second = operand_at(instruction, 2);
    uint32_t array = array_behind(b->memory, origin_read(b->values, index, second));
    if (array != NONE)
        bind_to_sources(
            b,
            node_of(b, array,
                    definition_read(&b->values->definitions, &b->facts->accesses, index, second)),
            index, array);
}

// Returns a node for the place of the access.
static uint32_t bind_access(Binder *b, const LocalUse *use) {
    const LocalMemory *memory = b->memory;
    uint64_t size =
        b->facts->function->module->symbols.items[memory->arrays.items[use->array]].bytes;
    Bounds offset = bounds_in_variable(b->values, use->instruction);
    uint64_t end = bounds_most(offset) +
                   MAX(opcode_bytes(instruction_at(b->facts, use->instruction)->opcode), 1);
    uint32_t node = use->is_direct && use->offset != UNKNOWN ? use->object
                                                             : node_of(b, use->array, use->pointer);
    if (end <= size || use->offset != UNKNOWN) {
        union_merge(b->parent, node, object_at(memory, use->array, bounds_least(offset)));
        union_merge(b->parent, node, object_at(memory, use->array, end - 1));
    }
    return node;
}

// Fills in the piece of each set of nodes that has an object in it.
static LocalPieces gather(Binder *b, uint32_t *piece_of) {
    const LocalMemory *memory = b->memory;
    uint32_t count = memory->objects.count, *last = piece_of, reach = 0;
    for (uint32_t id = 0; id < count; id++)
        if (b->is_anywhere[memory->objects.items[id].array])
            union_merge(b->parent, id, anywhere_in(b, memory->objects.items[id].array));
    for (uint32_t id = 0; id < count; id++)
        last[union_find(b->parent, id)] = id;
    LocalPieces pieces = {0};
    for (uint32_t id = 0; id < count; id++) {
        const LocalObject *object = &memory->objects.items[id];
        if (!id || id > reach)
            VEC_PUSH(b->facts->arena, &pieces,
                     (LocalPiece){object->array, id, .start = object->start, .obstacle = NONE});
        reach = MAX(reach, last[union_find(b->parent, id)]);
        VEC_LAST(&pieces).object_count++;
        VEC_LAST(&pieces).end = object->start + object->bytes;
    }
    for (uint32_t piece = 0; piece < pieces.count; piece++)
        for (uint32_t i = 0; i < pieces.items[piece].object_count; i++)
            piece_of[union_find(b->parent, pieces.items[piece].first_object + i)] = piece;
    return pieces;
}

LocalPieces local_pieces_find(Facts *facts, const LocalMemory *memory) {
    if (!memory->arrays.count)
        return (LocalPieces){0};
    const Values *values = facts_values(facts);
    uint32_t definitions = values->definitions.list.count,
             nodes = memory->objects.count + memory->arrays.count + definitions;
    Binder b = {facts, values, memory, none_array(facts->arena, nodes),
                ARENA_ARRAY(facts->arena, bool, memory->arrays.count)};
    for (uint32_t id = 0; id < definitions; id++)
        if (array_in(&b, id) != NONE && !values->origins[id].is_whole)
            bind_definition(&b, id, array_in(&b, id));
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        bind_related(&b, i);
    KeyedIds accesses = {0}, obstacles = {0};
    for (uint32_t i = 0; i < memory->uses.count; i++) {
        const LocalUse *use = &memory->uses.items[i];
        if (!use->is_direct && use->kind != USE_OBJECT) // So the use's object tells its piece.
            union_merge(b.parent, use->object, node_of(&b, use->array, use->pointer));
        if (use->kind == USE_ACCESS)
            VEC_PUSH(facts->arena, &accesses, (KeyedId){bind_access(&b, use), i});
        else if (use->kind == USE_OBJECT && object_taken(&b, use->instruction, use->array) == NONE)
            anywhere_in(&b, use->array);
    }
    VEC_EACH (obstacle, &memory->obstacles)
        VEC_PUSH(facts->arena, &obstacles,
                 (KeyedId){node_of(&b, obstacle->array, obstacle->pointer), obstacle->instruction});

    uint32_t *piece_of = none_array(facts->arena, nodes);
    LocalPieces pieces = gather(&b, piece_of);
    VEC_EACH (access, &accesses)
        VEC_PUSH(facts->arena, &pieces.items[piece_of[union_find(b.parent, access->key)]].accesses,
                 access->id);
    VEC_EACH (obstacle, &obstacles) {
        LocalPiece *piece = &pieces.items[piece_of[union_find(b.parent, obstacle->key)]];
        piece->obstacle = MIN(piece->obstacle, obstacle->id);
    }
    return pieces;
}
