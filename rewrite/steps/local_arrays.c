#include "rewrite/steps/local_arrays.h"

#include <inttypes.h>

static void resize_array(Site *site, uint32_t symbol, uint64_t bytes) {
    const Function *function = site->function;
    const Declaration *declaration =
        &function->declarations.items[function->module->symbols.items[symbol].declaration];
    uint32_t sharing = 0;
    VEC_EACH (other, &function->declarations)
        sharing += other->statement.begin == declaration->statement.begin;
    Slice name = function_text(function, declaration->name),
          below = function_text(function, (Span){function->span.end, function->module->span.end});
    bool is_in_debug_section = function->module->is_debug && slice_skip_past(&below, ".section") &&
                               slice_contains(below, slice_copy(site->arena, name));
    if (sharing > 1 || declaration->is_range || is_in_debug_section)
        return;
    if (!bytes)
        remove_text(&site->editor, declaration->statement);
    else
        replace_text(&site->editor, (Span){declaration->name.end, declaration->statement.end},
                     format_string(site->arena, "[%" PRIu64 "];", bytes));
}

void drop_array(Site *site, uint32_t symbol) {
    resize_array(site, symbol, 0);
}

static void lower_use(Site *site, const LocalUse *use, uint64_t amount) {
    const Instruction *instruction = instruction_at(site->facts, use->instruction);
    bool is_access = use->kind == USE_ACCESS;
    const Operand *operand = is_access ? address_operand(instruction) : operand_at(instruction, 2);
    Slice base =
        function_text(site->function, operand_name(site->function->module->source->text, operand));
    replace_text(&site->editor, operand->span,
                 format_string(site->arena, "%.*s%s%" PRId64, is_access ? (int)base.length : 0,
                               base.data, is_access ? "+" : "", operand->value - (int64_t)amount));
}

void close_gaps(Site *site, const LocalMemory *memory, uint32_t array, const bool *has_left,
                const bool *is_replaced) {
    const Symbol *symbol = &site->function->module->symbols.items[memory->arrays.items[array]];
    if (site->function->module->is_debug) // The debugger knows where each object is.
        return;
    uint64_t *lowered = ARENA_ARRAY(site->arena, uint64_t, memory->objects.count), size = 0;
    for (uint32_t id = 0; id < memory->objects.count; id++) {
        const LocalObject *object = &memory->objects.items[id];
        if (object->array != array || has_left[id])
            continue;
        lowered[id] = (object->start - size) / symbol->align * symbol->align;
        size = object->start - lowered[id] + object->bytes;
    }
    VEC_EACH (use, &memory->uses)
        if (lowered[use->object] && !is_replaced[use->instruction] &&
            (use->kind == USE_OBJECT || (use->kind == USE_ACCESS && use->is_direct)))
            lower_use(site, use, lowered[use->object]);
    if (size && size < symbol->bytes)
        resize_array(site, memory->arrays.items[array], size);
}

static uint64_t origin_plus(const Operand *operand) {
    return (uint64_t)ARRAY_ORIGIN + (uint64_t)operand->value;
}

// The object's address is a plain number now, so a cvta has nothing to do.
static void replace_by_copy(Site *site, const LocalUse *use) {
    Editor *editor = &site->editor;
    const Instruction *instruction = instruction_at(site->facts, use->instruction);
    const Operand *source = operand_at(instruction, use->kind == USE_OBJECT ? 2 : 1);
    Builder out = builder_at(editor, replace_instruction(editor, use->instruction));
    build(guarded(out, guard_of(editor, use->instruction)), "mov",
          ((Type){TYPE_UNSIGNED, instruction->opcode->type.bits}),
          operand_term(editor, operand_at(instruction, 0)),
          source->kind == OPERAND_REGISTER ? operand_term(editor, source)
                                           : hexadecimal(origin_plus(source)));
}

static void replace_names(Site *site, uint32_t symbol, const bool *is_replaced) {
    for (uint32_t i = 0; i < site->function->code.count; i++)
        OPERANDS_OF (operand, instruction_at(site->facts, i))
            if (!is_replaced[i] && operand->kind == OPERAND_SYMBOL && operand->id == symbol)
                replace_text(&site->editor, operand->span,
                             format_string(site->arena, "%#" PRIx64 " /* stands for %s */",
                                           origin_plus(operand),
                                           operand_term(&site->editor, operand).name));
}

static void detach_from(Site *site, const LocalMemory *memory, uint32_t array, const bool *has_left,
                        bool *is_replaced) {
    bool is_empty = true;
    for (uint32_t id = 0; id < memory->objects.count; id++)
        is_empty &= memory->objects.items[id].array != array || has_left[id];
    VEC_EACH (use, &memory->uses) {
        if (use->array != array || !has_left[use->object])
            continue;
        bool becomes_copy = use->kind == USE_CONVERT ? is_empty || !use->is_direct
                                                     : use->kind == USE_OBJECT && !is_empty;
        is_replaced[use->instruction] |= becomes_copy || use->kind == USE_ACCESS;
        if (becomes_copy)
            replace_by_copy(site, use);
    }
    if (is_empty) {
        replace_names(site, memory->arrays.items[array], is_replaced);
        drop_array(site, memory->arrays.items[array]);
    } else {
        close_gaps(site, memory, array, has_left, is_replaced);
    }
}

void detach_pieces(Site *site, const LocalMemory *memory, const LocalPieces *all,
                   const LocalPieces *moved) {
    Arena *arena = site->facts->arena;
    bool *has_left = ARENA_ARRAY(arena, bool, memory->objects.count),
         *shrinks = ARENA_ARRAY(arena, bool, memory->arrays.count),
         *is_replaced = ARENA_ARRAY(arena, bool, site->function->code.count);
    VEC_EACH (piece, all)
        if (!piece->accesses.count && piece->obstacle == NONE) // Nothing needs it.
            memset(&has_left[piece->first_object], true, piece->object_count);
    VEC_EACH (piece, moved) {
        memset(&has_left[piece->first_object], true, piece->object_count);
        shrinks[piece->array] = true;
        acted(site, "array");
    }
    for (uint32_t array = 0; array < memory->arrays.count; array++)
        if (shrinks[array])
            detach_from(site, memory, array, has_left, is_replaced);
    if (moved->count)
        expect(site, (Effect){0});
}

LocalAccess open_access(Site *site, const LocalUse *use) {
    Editor *editor = &site->editor;
    const Instruction *instruction = instruction_at(site->facts, use->instruction);
    const Opcode *opcode = instruction->opcode;
    const Operand *address = address_operand(instruction);
    LocalAccess access = {.site = site,
                          .out = builder_at(editor, replace_instruction(editor, use->instruction)),
                          .guard = guard_of(editor, use->instruction),
                          .is_store = opcode->op == OP_ST,
                          .type = opcode->type,
                          .lanes = opcode->lanes,
                          .bytes = opcode_bytes(opcode),
                          .values = operand_at(instruction, opcode->op == OP_ST),
                          .offset = use->offset,
                          .displacement = address->value};
    if (use->offset != UNKNOWN)
        return access;
    access.pointer = temporary(editor, 32);
    if (address->kind != OPERAND_REGISTER)
        build(access.out, "mov", U32, access.pointer, hexadecimal(ARRAY_ORIGIN));
    else if (register_slots(site->function, address->id) == 2)
        build_conversion(access.out, U32, U64, access.pointer, register_term(editor, address->id));
    else
        build_move(access.out, access.pointer, register_term(editor, address->id));
    return access;
}

static uint32_t register_bits(const LocalAccess *access, uint32_t lane) {
    const Operand *value = &access->values[lane];
    return value->kind == OPERAND_REGISTER
               ? register_declaration(access->site->function, value->id)->type.bits
               : MAX(access->type.bits, 32U);
}

void lane_to_words(const LocalAccess *access, uint32_t lane, Term words[2]) {
    Editor *editor = &access->site->editor;
    Term value = operand_term(editor, &access->values[lane]);
    uint32_t bits = register_bits(access, lane);
    if (access->values[lane].kind != OPERAND_REGISTER) {
        Term constant = temporary(editor, bits);
        Type type = {access->type.kind == TYPE_FLOAT ? TYPE_FLOAT : TYPE_BITS, (uint8_t)bits};
        build(access->out, "mov", type, constant, value);
        value = constant;
    }
    words[0] = bits == 32 ? value : temporary(editor, 32);
    words[1] = bits == 64 ? temporary(editor, 32) : NO_TERM;
    if (bits == 16)
        build_move(access->out, words[0], pair_term(value, value));
    if (bits == 64)
        build_move(access->out, pair_term(words[0], words[1]), value);
}

void words_to_lane(const LocalAccess *access, uint32_t lane, const Term words[2]) {
    Editor *editor = &access->site->editor;
    if (access->values[lane].kind != OPERAND_REGISTER)
        return;
    uint8_t bits = (uint8_t)register_bits(access, lane), loaded = access->type.bits;
    uint8_t sign = access->type.kind == TYPE_SIGNED ? TYPE_SIGNED : TYPE_UNSIGNED;
    Term value = loaded == 64 ? pair_term(words[0], words[1]) : words[0];
    if (loaded != 64 &&
        (loaded != 32 || bits != 32)) { // A load widens to its register, by its own sign.
        value = temporary(editor, bits);
        build_conversion(access->out, (Type){sign, bits}, (Type){sign, loaded}, value, words[0]);
    }
    build(guarded(access->out, access->guard), "mov", type_of_width(bits),
          operand_term(editor, &access->values[lane]), value);
}
