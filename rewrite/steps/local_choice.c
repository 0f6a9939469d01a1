#include "rewrite/steps/local_choice.h"

#include "analysis/local_causes.h"
#include "rewrite/steps/chosen_values.h"

#include <inttypes.h>
#include <stdlib.h>

static const Symbol *symbol_of(const Facts *facts, const LocalMemory *memory,
                               const LocalPiece *piece) {
    return &facts->function->module->symbols.items[memory->arrays.items[piece->array]];
}

static bool is_supported(const Facts *facts, const LocalUse *use, const LocalPiece *piece) {
    const Instruction *instruction = instruction_at(facts, use->instruction);
    const Opcode *opcode = instruction->opcode;
    uint32_t values = 0, position = opcode->op == OP_ST;
    OPERANDS_OF (operand, instruction) {
        if (operand->position != position)
            continue;
        values++;
        if (operand->kind == OPERAND_REGISTER
                ? !is_plain_register(facts->function, operand->id) ||
                      register_declaration(facts->function, operand->id)->type.bits <
                          opcode->type.bits ||
                      operand->value
                : operand->kind == OPERAND_SYMBOL || operand->kind == OPERAND_SPECIAL ||
                      (operand->kind == OPERAND_NONE && position))
            return false;
    }
    uint64_t start = round_up(use->offset == UNKNOWN ? piece->start : (uint64_t)use->offset,
                              MAX(opcode_bytes(opcode), 1));
    return values == opcode->lanes && opcode->type.bits >= 8 && opcode->type.bits <= 64 &&
           !(opcode->traits & FENCE) &&
           (opcode->space == SPACE_LOCAL || opcode->space == SPACE_GENERIC) &&
           (use->offset == UNKNOWN || start == (uint64_t)use->offset) &&
           start + opcode_bytes(opcode) <= piece->end;
}

static uint32_t unsupported_access(const Facts *facts, const LocalMemory *memory,
                                   const LocalPiece *piece) {
    EACH_ID (use, piece->accesses)
        if (!is_supported(facts, &memory->uses.items[use], piece))
            return memory->uses.items[use].instruction;
    return NONE;
}

static bool is_movable(const Facts *facts, const LocalMemory *memory, const LocalPiece *piece) {
    return symbol_of(facts, memory, piece)->owner != NONE && piece->obstacle == NONE &&
           piece->accesses.count && unsupported_access(facts, memory, piece) == NONE;
}

static bool is_all(const LocalMemory *memory, const LocalPiece *piece, Cause cause) {
    for (uint32_t i = 0; i < piece->object_count; i++)
        if (memory->objects.items[piece->first_object + i].cause != cause)
            return false;
    return true;
}

// Only very large angles take the slow path of sin and cos.
static bool is_cold(const Facts *facts, const LocalMemory *memory, const LocalPiece *piece) {
    return is_all(memory, piece, CAUSE_TRIG_SLOW_PATH) || is_trig_reduction(facts->function);
}

static const char *piece_name(Site *site, const LocalMemory *memory, const LocalPiece *piece) {
    const Symbol *symbol = symbol_of(site->facts, memory, piece);
    if (piece->end - piece->start == symbol->bytes)
        return slice_copy(site->arena, symbol->name);
    return format_string(site->arena, "the %" PRIu64 " B at %.*s+%" PRIu64,
                         piece->end - piece->start, SLICE_ARG(symbol->name), piece->start);
}

static void say_why_it_stays(Site *site, const LocalMemory *memory, const LocalPiece *piece) {
    const char *name = piece_name(site, memory, piece);
    uint32_t access = unsupported_access(site->facts, memory, piece);
    if (symbol_of(site->facts, memory, piece)->owner == NONE)
        pass_over(site, NONE, "%s is declared outside the function, so others may use it", name);
    else if (piece->obstacle != NONE)
        pass_over(site, piece->obstacle,
                  "the address of %s%s escapes, or is mixed with another, at %s", name,
                  is_all(memory, piece, CAUSE_PRINTF) ? ", printf's arguments," : "",
                  quote(site, piece->obstacle));
    else if (access != NONE)
        pass_over(site, access, "%s is of a form that cannot be moved", quote(site, access));
}

typedef struct {
    const LocalPiece *piece;
    double uses;
} RankedPiece;

static int compare_uses(const void *first, const void *second) {
    const RankedPiece *a = first, *b = second;
    return a->uses != b->uses ? ORDER(b->uses, a->uses) : ORDER(a->piece, b->piece);
}

static LocalChoice rank_pieces(Facts *facts) {
    LocalChoice choice = {.memory = local_memory_explain(facts)};
    choice.all = local_pieces_find(facts, &choice.memory);
    VEC(RankedPiece) ranked = {0};
    VEC_EACH (piece, &choice.all) {
        if (!is_movable(facts, &choice.memory, piece))
            continue;
        double uses = 0;
        EACH_ID (use, piece->accesses)
            uses += run_weight(facts, choice.memory.uses.items[use].instruction);
        VEC_PUSH(facts->arena, &ranked,
                 (RankedPiece){piece, is_cold(facts, &choice.memory, piece) ? 0 : uses});
    }
    VEC_SORT(&ranked, compare_uses);
    VEC_EACH (each, &ranked)
        VEC_PUSH(facts->arena, &choice.moved, *each->piece);
    return choice;
}

static void drop_cold(const Facts *facts, LocalChoice *choice) {
    while (choice->moved.count && is_cold(facts, &choice->memory, &VEC_LAST(&choice->moved)))
        choice->moved.count--;
}

LocalChoice movable_pieces(Site *site) {
    LocalChoice choice = rank_pieces(site->facts);
    // Only one reason is shown, and that printf's arguments stay is the least news.
    for (int printed = 0; printed < 2; printed++)
        VEC_EACH (piece, &choice.all)
            if (is_all(&choice.memory, piece, CAUSE_PRINTF) == printed)
                say_why_it_stays(site, &choice.memory, piece);
    if (site->step->count)
        drop_cold(site->facts, &choice);
    return choice;
}

uint64_t keep_fitting(Site *site, LocalChoice *choice, uint64_t words, const char *limit) {
    uint64_t taken = 0;
    uint32_t kept = 0, most = site->step->count ? site->step->count : NONE;
    bool has_told = false;
    VEC_EACH (piece, &choice->moved) {
        if (kept == most)
            break;
        if (piece_words(piece) <= words - taken) {
            taken += piece_words(piece);
            choice->moved.items[kept++] = *piece;
        } else if (!has_told) {
            site->outcome->passed_over = (Remark){0}; // This is the reason that can be helped.
            has_told = !pass_over(site, NONE, "there is no room for %s%s: %s",
                                  piece_name(site, &choice->memory, piece),
                                  taken ? " beside those that are used more" : "", limit);
        }
    }
    choice->moved.count = kept;
    return taken;
}

void propose_local_moves(Proposer *proposer, Move move, uint64_t words) {
    uint32_t most_warm = 0;
    bool has_cold = false;
    EACH_ID (index, proposer->functions) {
        if (!proposer->has_local_arrays)
            break;
        Arena scratch = {0};
        Facts *facts = facts_new(&scratch, proposer->kernel->module->functions.items[index]);
        LocalChoice choice = rank_pieces(facts);
        uint32_t movable = choice.moved.count, warm = 0;
        drop_cold(facts, &choice);
        has_cold |= choice.moved.count < movable;
        uint64_t left = words;
        VEC_EACH (piece, &choice.moved)
            if (piece_words(piece) <= left) {
                left -= piece_words(piece);
                warm++;
            }
        most_warm = MAX(most_warm, warm);
        arena_free(&scratch);
    }
    if (!most_warm)
        return;
    const char *all = move.step;
    move.family = format_string(proposer->arena, "%s %%u", all);
    move.size = most_warm;
    if (has_cold)
        add_sized_move(proposer, move, most_warm);
    else
        add_move(proposer, move);
    for (uint32_t count = most_warm / 2; count; count /= 2) {
        move.rank++;
        add_sized_move(proposer, move, count);
    }
}
