#include "rewrite/steps/memory/wide_code.h"

#include "analysis/values/leaves.h"

static uint32_t word_count(const WideAccess *access) {
    return (access->bytes + 3) / 4;
}

static void build_resize(Builder out, Term to, Term from, bool is_signed) {
    uint8_t kind = is_signed ? TYPE_SIGNED : TYPE_UNSIGNED;
    if (from.kind != TERM_REGISTER || from.type.bits == to.type.bits)
        build_move(out, to, from);
    else
        build_conversion(out, (Type){kind, to.type.bits}, (Type){kind, from.type.bits}, to, from);
}

static void extract_lane(Builder out, const WideCode *code, Type type, Term to, uint32_t offset) {
    const Term *word = &code->words[offset / 4];
    if (to.type.bits == 16 && type.bits == 16) { // Arithmetic on halves can then read it in place.
        Term other = temporary(out.editor, 16);
        build_move(out, offset % 4 ? pair_term(other, to) : pair_term(to, other), *word);
        return;
    }
    bool is_signed = type.kind == TYPE_SIGNED;
    Term value = type.bits < 32 ? temporary(out.editor, 32) : *word;
    if (type.bits < 32)
        build(out, "bfe", is_signed ? S32 : U32, value, *word, immediate(offset % 4 * INT64_C(8)),
              immediate(type.bits));
    if (type.bits == 64)
        build_move(out, to, pair_term(word[0], word[1]));
    else
        build_resize(out, to, value, is_signed);
}

static void stage_lane(Builder out, WideCode *code, Type type, Term from, uint32_t offset) {
    const Term *word = &code->words[offset / 4];
    Term value = type.bits == 32 ? *word : temporary(out.editor, MAX(type.bits, 32));
    if (from.kind != TERM_REGISTER && type.kind == TYPE_FLOAT)
        build(out, "mov", type, value, from);
    else
        build_resize(out, value, from, false);
    if (type.bits == 64)
        build_move(out, pair_term(word[0], word[1]), value);
    else if (type.bits < 32)
        code->staged[offset] = value;
}

// Each piece fills its word from its own place up, and the next overwrites what is not its own.
static void pack_words(Builder out, const WideCode *code) {
    for (uint32_t offset = 0; offset < code->access->bytes; offset++) {
        Term word = code->words[offset / 4], piece = code->staged[offset];
        int64_t place = offset % 4 * INT64_C(8);
        if (is_present(piece) && place)
            build(out, "bfi", B32, word, piece, word, immediate(place), immediate(32 - place));
        else if (is_present(piece))
            build_move(out, word, piece);
    }
}

static void build_access(Builder out, const WideCode *code) {
    const Function *function = out.editor->function;
    Arena *arena = out.editor->arena;
    const WideAccess *access = code->access;
    const Instruction *leader = &function->code.items[access->leader.instruction];
    const Operand *operand = address_operand(leader);
    Slice base = function_text(function, operand_name(function->module->source->text, operand));
    Term address = address_term(symbol_term(slice_copy(arena, base)),
                                operand->value - access->leader.offset),
         data = code->words[0];
    if (word_count(access) > 1) {
        Buffer list = {.arena = arena};
        for (uint32_t i = 0; i < word_count(access); i++)
            buffer_print(&list, "%s%s", i ? ", " : "{", code->words[i].name);
        buffer_print(&list, "}");
        data = symbol_term(buffer_string(&list));
        data.lanes = (uint8_t)word_count(access);
    }
    bool is_load = leader->opcode->op == OP_LD;
    build(out, untyped_name(arena, leader->opcode), type_of_width(access->bytes == 2 ? 16 : 32),
          is_load ? data : address, is_load ? address : data);
}

void write_wide_part(Builder out, WideCode *code, uint32_t instruction) {
    const Instruction *narrow = &out.editor->function->code.items[instruction];
    const WidePart *part = code->access->parts;
    while (part->instruction != instruction)
        part++;
    for (uint32_t i = 0; i < word_count(code->access); i++)
        if (!is_present(code->words[i]))
            code->words[i] = temporary(out.editor, 32);
    out = guarded(out, guard_of(out.editor, instruction));
    Type type = narrow->opcode->type;
    bool is_load = narrow->opcode->op == OP_LD,
         is_leader = instruction == code->access->leader.instruction;
    if (is_load && is_leader)
        build_access(out, code);
    for (uint32_t lane = 0; lane < narrow->opcode->lanes; lane++) {
        Term datum = operand_term(out.editor, operand_at(narrow, !is_load) + lane);
        uint32_t offset = part->offset + lane * type.bits / 8;
        if (is_load)
            extract_lane(out, code, type, datum, offset);
        else
            stage_lane(out, code, type, datum, offset);
    }
    if (!is_load && is_leader) {
        pack_words(out, code);
        build_access(out, code);
    }
}

static Term read_premise(Builder out, const Values *values, Premise premise) {
    const Value *leaf = table_at(&values->numbering.table, premise.value);
    int64_t offset;
    const Symbol *symbol = premise_symbol(values, premise, &offset);
    Term value = temporary(out.editor, symbol ? MAX(leaf->bounds.bits, 32) : 32),
         name = symbol_term(symbol ? slice_copy(out.editor->arena, symbol->name)
                                   : launch_size_name(leaf));
    if (symbol && leaf->shape == SHAPE_PARAMETER)
        build(out, symbol->space == SPACE_CONST ? "ld.const" : "ld.param",
              type_of_width(leaf->bounds.bits), value, address_term(name, offset));
    else
        build(out, "mov", value.type.bits == 64 ? U64 : U32, value, name);
    return value;
}

Term test_premises(Builder out, const Values *values, const Premises *premises) {
    Term stray = temporary(out.editor, 32), fails = temporary(out.editor, 1);
    build_move(out, stray, immediate(0));
    VEC_EACH (premise, premises) {
        Term low = temporary(out.editor, 32);
        build_resize(out, low, read_premise(out, values, *premise), false);
        build(out, "and", B32, low, low, immediate((int64_t)low_mask(premise->bits)));
        build(out, "or", B32, stray, stray, low);
    }
    build(out, "setp.ne", U32, fails, stray, immediate(0));
    return fails;
}
