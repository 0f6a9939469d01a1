#include "rewrite/steps/specialize/folded_body.h"

#include "rewrite/steps/specialize/long_loops.h"
#include "rewrite/steps/specialize/narrowing.h"
#include "rewrite/steps/specialize/short_loops.h"

#include <stdlib.h>

#define BODY_LABEL "$specialized"

typedef struct {
    Editor *editor;
    const Draft *draft;
    const Function *function;
    const FoldPlan *plan;
    const char *register_stem, *label_stem; // NULL where names stay as they are
} BodyWriter;

bool can_copy_body(Site *site) {
    const Function *function = site->function;
    NameMap outer = {0};
    EACH_ID (id, function->symbols)
        if (function->module->symbols.items[id].owner == NONE)
            *name_map_slot(site->arena, &outer, function->module->symbols.items[id].name) = id;
    VEC_EACH (declaration, &function->declarations) {
        Slice name = function_text(function, declaration->name);
        uint32_t next = instruction_from(function, declaration->name.begin);
        next = next < function->code.count ? next : NONE;
        if (declaration->scope && declaration->space != SPACE_REG &&
            declaration->space != SPACE_PARAM)
            return refuse(site, next,
                          "%.*s is declared inside { }, so a second body would double it",
                          SLICE_ARG(name));
        if (!declaration->scope && !declaration->is_range && name_map_get(&outer, name) != NONE)
            return refuse(site, next, "%.*s names two things in this kernel", SLICE_ARG(name));
    }
    return true;
}

// A name keeps its own after the stem, so that a step can still be told of a label.
static const char *renamed(const BodyWriter *writer, Span span) {
    Slice name = function_text(writer->function, span);
    bool has_percent = name.data[0] == '%';
    const char *stem = has_percent ? writer->register_stem : writer->label_stem;
    return format_string(writer->editor->arena, "%s%.*s", stem ? stem : "",
                         SLICE_ARG(slice_from(name, stem && has_percent)));
}

// NULL if the operand's name stays.
static const char *new_name(const BodyWriter *writer, const Operand *operand) {
    const Function *function = writer->function;
    bool is_own =
        operand->kind == OPERAND_LABEL ||
        (operand->kind == OPERAND_REGISTER && !register_declaration(function, operand->id)->scope);
    return is_own ? renamed(writer, operand_name(function->module->source->text, operand)) : NULL;
}

static Term literal_of(Bounds known) {
    return immediate(known.bits == 1 ? (int64_t)known.low : as_signed(known.low, known.bits));
}

static Term term_of(const BodyWriter *writer, uint32_t index, const Operand *operand) {
    if (becomes_literal(writer->plan, index, operand))
        return literal_of(range_of(&writer->plan->ranges, index, operand));
    Term term = operand_term(writer->editor, operand);
    const char *name = new_name(writer, operand);
    uint32_t name_end = operand_name(writer->function->module->source->text, operand).end;
    if (name)
        term.name = format_string(
            writer->editor->arena, "%s%.*s", name,
            SLICE_ARG(function_text(writer->function, (Span){name_end, operand->span.end})));
    return term;
}

static Term guard_left(const BodyWriter *writer, uint32_t index) {
    return is_known(guard_holds(&writer->plan->ranges, index))
               ? NO_TERM
               : term_of(writer, index, instruction_guard(&writer->function->code.items[index]));
}

// It counts as a copy of the original, whose rounding the check of the arithmetic can then compare.
static void copy_instruction(const BodyWriter *writer, uint32_t index, Point point) {
    const Function *function = writer->function;
    const Instruction *original = &function->code.items[index];
    const Operand *guard = instruction_guard(original);
    uint32_t at = guard ? guard->span.end : original->span.begin;
    while (is_space(function->module->source->text.data[at]))
        at++;
    Patchwork copy = {.text.arena = writer->editor->arena};
    print_guard(&copy.text, guard_left(writer, index));
    OPERANDS_OF (operand, original) {
        if (operand == guard ||
            (!new_name(writer, operand) && !becomes_literal(writer->plan, index, operand)))
            continue;
        Term term = term_of(writer, index, operand);
        term.is_negated = false;
        buffer_add(&copy.text, function_text(function, (Span){at, operand->span.begin}));
        print_term(&copy.text, term);
        at = operand->span.end;
    }
    patchwork_borrow(&copy, function, (Span){at, original->span.end});
    const Pragma *pragma = pragma_on(function, index);
    if (pragma)
        emit_copy(writer->editor, point, pragma->span, pragma->span.begin);
    emit_patchwork(writer->editor, point, &copy, original->span.begin);
}

static void write_instruction(const BodyWriter *writer, uint32_t index, Point point) {
    const Ranges *ranges = &writer->plan->ranges;
    const Instruction *instruction = &writer->function->code.items[index];
    Fold fold = writer->plan->folds[index];
    if (fold.kind == FOLD_DROP)
        return;
    if (fold.kind == FOLD_KEEP || fold.kind == FOLD_LITERALS) {
        copy_instruction(writer, index, point);
        return;
    }
    point.stands_for = instruction->span.begin;
    Builder out = guarded(builder_at(writer->editor, point), guard_left(writer, index));
    Term at[4] = {0};
    OPERANDS_OF (operand, instruction)
        if (operand->position < COUNT_OF(at))
            at[operand->position] = term_of(writer, index, operand);
    if (fold.kind == FOLD_CONSTANT)
        build_move(out, at[0], literal_of(range_of(ranges, index, instruction->operands)));
    else if (fold.kind == FOLD_COPY)
        build_move(out, at[0], at[fold.position]);
    else if (fold.kind == FOLD_JUMP)
        build_branch(out, label_term(new_name(writer, only_target(ranges, index))));
    else if (fold.kind == FOLD_NARROW)
        build_narrowed(out, ranges, index, at);
    else
        build_division(out, division_at(ranges, index), at[0], at[1], at[2]);
}

void fold_in_place(Site *site, const FoldPlan *plan) {
    BodyWriter writer = {&site->editor, site->draft, site->function, plan, NULL, NULL};
    const bool *stays_rolled = find_loops_to_keep_rolled(&plan->ranges);
    for (uint32_t i = 0; i < site->function->code.count; i++) {
        if (stays_rolled[i])
            build_pragma(builder_at(&site->editor, point_before(&site->editor, i)), "nounroll");
        const Instruction *instruction = instruction_at(site->facts, i);
        bool changes = plan->folds[i].kind != FOLD_KEEP && plan->folds[i].kind != FOLD_LITERALS;
        OPERANDS_OF (operand, instruction)
            changes |= operand->flags & IS_GUARD ? is_known(guard_holds(&plan->ranges, i))
                                                 : becomes_literal(plan, i, operand);
        if (changes)
            write_instruction(&writer, i, replace_instruction(&site->editor, i));
    }
}

typedef enum { PIECE_TEXT, PIECE_LABEL, PIECE_NOUNROLL, PIECE_INSTRUCTION } PieceKind;

typedef struct {
    Span span;
    PieceKind kind;
    uint32_t index;
} Piece;

typedef VEC(Piece) Pieces;

static int compare_pieces(const void *first, const void *second) {
    const Piece *a = first, *b = second;
    return a->span.begin != b->span.begin ? ORDER(a->span.begin, b->span.begin)
                                          : ORDER(a->kind, b->kind);
}

static void use_scope(const Function *function, bool *is_used, uint32_t scope) {
    for (; scope && !is_used[scope]; scope = function->scopes.items[scope].parent)
        is_used[scope] = true;
}

static SparseSet labels_used(const BodyWriter *writer) {
    const Function *function = writer->function;
    SparseSet used = set_new(writer->editor->arena, function->labels.count);
    for (uint32_t i = 0; i < function->code.count; i++)
        if (writer->plan->folds[i].kind == FOLD_JUMP)
            set_add(&used, only_target(&writer->plan->ranges, i)->id);
        else if (writer->plan->folds[i].kind != FOLD_DROP)
            OPERANDS_OF (operand, &function->code.items[i])
                if (operand->kind == OPERAND_LABEL)
                    set_add(&used, operand->id);
    EACH_ID (id, used)
        for (uint32_t t = 0; t < function->labels.items[id].target_count; t++)
            if (function->labels.items[id].targets[t].kind == OPERAND_LABEL)
                set_add(&used, function->labels.items[id].targets[t].id);
    return used;
}

// nvcc forbids unrolling the loop that takes the remainder of another, as it does not know how
// short that is. Here it may be all that is left.
static bool keeps_pragma(const BodyWriter *writer, const Pragma *pragma) {
    const Ranges *ranges = &writer->plan->ranges;
    uint32_t next = pragma->instruction;
    return next < writer->function->code.count && slice_contains(pragma->text, "unroll") &&
           ranges->is_reached[ranges->facts->cfg.block_of[next]] &&
           loop_around(ranges->facts, next) != NONE &&
           (!draft_origin(writer->draft, pragma->span.begin) ||
            !is_short_loop(ranges, loop_around(ranges->facts, next)) ||
            may_be_miscounted(ranges, loop_around(ranges->facts, next)));
}

// The statements and braces that the copy keeps, in the order of the text.
static Pieces pieces_of(const BodyWriter *writer) {
    Arena *arena = writer->editor->arena;
    const Function *function = writer->function;
    bool *has_code = ARENA_ARRAY(arena, bool, function->scopes.count);
    Pieces pieces = {0};
    for (uint32_t i = 0; i < function->code.count; i++)
        if (writer->plan->folds[i].kind != FOLD_DROP) {
            VEC_PUSH(arena, &pieces, (Piece){function->code.items[i].span, PIECE_INSTRUCTION, i});
            use_scope(function, has_code, function->code.items[i].scope);
        }
    SparseSet labels = labels_used(writer);
    EACH_ID (id, labels) {
        VEC_PUSH(arena, &pieces, (Piece){function->labels.items[id].statement, PIECE_LABEL, id});
        use_scope(function, has_code, function->labels.items[id].scope);
    }
    for (uint32_t scope = 1; scope < function->scopes.count; scope++) {
        Span span = function->scopes.items[scope].span;
        if (!has_code[scope])
            continue;
        VEC_PUSH(arena, &pieces, (Piece){.span = {span.begin, span.begin + 1}});
        VEC_PUSH(arena, &pieces, (Piece){.span = {span.end - 1, span.end}});
    }
    VEC_EACH (declaration, &function->declarations)
        if (has_code[declaration->scope] &&
            VEC_LAST(&pieces).span.begin != declaration->statement.begin)
            VEC_PUSH(arena, &pieces, (Piece){.span = declaration->statement});
    VEC_EACH (pragma, &function->pragmas)
        if (keeps_pragma(writer, pragma))
            VEC_PUSH(arena, &pieces, (Piece){.span = pragma->span});
    const bool *stays_rolled = find_loops_to_keep_rolled(&writer->plan->ranges);
    for (uint32_t i = 0; i < function->code.count; i++)
        if (stays_rolled[i])
            VEC_PUSH(arena, &pieces, (Piece){function->code.items[i].span, PIECE_NOUNROLL, i});
    VEC_SORT(&pieces, compare_pieces);
    return pieces;
}

static void write_label(const BodyWriter *writer, const Label *label, Point point) {
    Buffer text = {.arena = writer->editor->arena};
    buffer_add(&text, slice_of(renamed(writer, label->name)));
    uint32_t at = label->name.end;
    for (const Operand *target = label->targets; target < label->targets + label->target_count;
         target++)
        if (target->kind == OPERAND_LABEL) {
            buffer_add(&text, function_text(writer->function, (Span){at, target->span.begin}));
            buffer_add(&text, slice_of(new_name(writer, target)));
            at = target->span.end;
        }
    buffer_add(&text, function_text(writer->function, (Span){at, label->statement.end}));
    emit_line(writer->editor, point, buffer_slice(&text), label->name.begin);
}

static void declare_registers(const BodyWriter *writer) {
    const Function *function = writer->function;
    Span type = {0};
    VEC_EACH (declaration, &function->declarations) {
        if (declaration->scope || declaration->space != SPACE_REG)
            continue;
        if (type.begin != declaration->statement.begin)
            type = (Span){declaration->statement.begin, declaration->name.begin};
        const char *count = declaration->is_range
                                ? format_string(writer->editor->arena, "<%u>", declaration->count)
                                : "";
        emit_declaration(writer->editor, "%.*s%s%s;", SLICE_ARG(function_text(function, type)),
                         renamed(writer, declaration->name), count);
    }
}

static bool runs_off_the_end(const Function *function) {
    return may_fall_through(&VEC_LAST(&function->code)) ||
           labels_before(function, function->code.count).count;
}

Term append_folded_body(Site *site, const FoldPlan *plan) {
    Editor *editor = &site->editor;
    const Function *function = site->function;
    BodyWriter writer = {
        editor, site->draft, function, plan, fresh_name(editor, "%S_"), fresh_name(editor, "$S_")};
    uint32_t brace = function->scopes.items[0].span.end - 1;
    Point end = point_before_text(editor, (Span){brace, brace});
    Term start = label_term(fresh_name(editor, BODY_LABEL));
    declare_registers(&writer);
    if (runs_off_the_end(function))
        emit(editor, end, "ret;");
    place_label(builder_at(editor, end), start);
    Insertion insertion = insertion_open(editor, end);
    Pieces pieces = pieces_of(&writer);
    VEC_EACH (piece, &pieces)
        if (piece->kind == PIECE_TEXT) {
            emit_copy(editor, end, piece->span, piece->span.begin);
        } else if (piece->kind == PIECE_LABEL) {
            write_label(&writer, &function->labels.items[piece->index], end);
        } else if (piece->kind == PIECE_NOUNROLL) {
            build_pragma(builder_at(editor, end), "nounroll");
        } else {
            insert_location_of(&insertion, piece->index);
            write_instruction(&writer, piece->index, end);
        }
    if (!pieces.count || VEC_LAST(&pieces).kind != PIECE_INSTRUCTION)
        emit(editor, end, "ret;");
    return start;
}

IdVec added_bodies(Arena *arena, const Draft *draft, const Function *kernel) {
    IdVec starts = {0};
    VEC_EACH (label, &kernel->labels)
        if (slice_contains(function_text(kernel, label->name), BODY_LABEL) &&
            !draft_origin(draft, label->name.begin))
            VEC_PUSH(arena, &starts, label->instruction);
    return starts;
}
