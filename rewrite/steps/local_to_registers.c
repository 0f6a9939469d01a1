// `local to registers`: keeps each word of a local array in a register. An access at a place that
// is not constant compares it with every place that it could be, and selects.
#include "rewrite/candidates.h"
#include "rewrite/steps/local_arrays.h"
#include "rewrite/steps/local_choice.h"

// More could never stay in registers.
enum { MOST_WORDS = 255, WIDEST_ACCESS = 16 };

typedef struct {
    const LocalAccess *access;
    Term array;          // the range of registers that holds it
    uint32_t first, end; // its words, counted from the start of the declaration
    uint32_t span;       // words in the access
    Bounds offset;       // of the access, from there too
    Term shift;          // for less than a word: its first bit within the word
} Selector;

static Term array_word(const Selector *s, uint32_t word) {
    return range_member(s->access->out.editor, s->array, word - s->first);
}

// Brings the pointer down to its word, and notes where in the word the access is.
static void find_place(Selector *s) {
    const LocalAccess *access = s->access;
    Builder out = access->out;
    s->shift = immediate(MAX(access->offset, 0) % 4 * 8);
    if (access->offset != UNKNOWN)
        return;
    build(out, "add", S32, access->pointer, access->pointer,
          immediate((int32_t)((uint32_t)access->displacement - ARRAY_ORIGIN)));
    if (access->bytes >= 4)
        return;
    s->shift = temporary(out.editor, 32);
    build(out, "shl", B32, s->shift, access->pointer, immediate(3));
    build(out, "and", B32, s->shift, s->shift, immediate(24));
    build(out, "and", B32, access->pointer, access->pointer, immediate(-4));
}

// A predicate: whether the access starts at this word, and the guard holds.
static Term starts_at(const Selector *s, uint32_t word, Term guard) {
    Builder out = s->access->out;
    Term is_here = temporary(out.editor, 1), offset = immediate((int64_t)word * 4);
    if (is_present(guard))
        build(out, "setp.eq.and", U32, is_here, s->access->pointer, offset, guard);
    else
        build(out, "setp.eq", U32, is_here, s->access->pointer, offset);
    return is_here;
}

// The first word from this one on where the access could start, or `end`. It is aligned to its own
// size, and part of its offset may be known.
static uint32_t next_place(const Selector *s, uint32_t from) {
    for (uint32_t word = (uint32_t)round_up(from, s->span); word + s->span <= s->end;
         word += s->span)
        for (uint32_t byte = 0; byte < 4; byte++)
            if (bounds_allow(s->offset, (uint64_t)word * 4 + byte))
                return word;
    return s->end;
}

static void read_words(const Selector *s, Term *words) {
    const LocalAccess *access = s->access;
    uint32_t first = next_place(s, s->first);
    for (uint32_t i = 0; i < s->span; i++) {
        words[i] = temporary(access->out.editor, 32);
        build_move(access->out, words[i], array_word(s, first + i));
    }
    for (uint32_t word = next_place(s, first + 1); word < s->end; word = next_place(s, word + 1)) {
        Term is_here = starts_at(s, word, NO_TERM);
        for (uint32_t i = 0; i < s->span; i++)
            build(access->out, "selp", B32, words[i], array_word(s, word + i), words[i], is_here);
    }
}

static void write_words(const Selector *s, const Term *words) {
    const LocalAccess *access = s->access;
    for (uint32_t i = 0; access->offset != UNKNOWN && i < s->span; i++)
        build_move(guarded(access->out, access->guard),
                   array_word(s, (uint32_t)access->offset / 4 + i), words[i]);
    for (uint32_t word = next_place(s, s->first); access->offset == UNKNOWN && word < s->end;
         word = next_place(s, word + 1)) {
        Term is_here = starts_at(s, word, access->guard);
        for (uint32_t i = 0; i < s->span; i++) {
            Term home = array_word(s, word + i);
            build(access->out, "selp", B32, home, words[i], home, is_here);
        }
    }
}

// The first bit of a narrow lane within its word.
static Term lane_shift(const Selector *s, uint32_t lane) {
    uint32_t bit = lane * s->access->type.bits % 32;
    if (!bit)
        return s->shift;
    Term shift = temporary(s->access->out.editor, 32);
    build(s->access->out, "add", U32, shift, s->shift, immediate(bit));
    return shift;
}

static void load(const Selector *s) {
    const LocalAccess *access = s->access;
    Term words[WIDEST_ACCESS + 1] = {0};
    read_words(s, words);
    for (uint32_t lane = 0; lane < access->lanes; lane++) {
        uint32_t word = lane * access->type.bits / 32;
        Term parts[] = {words[word], words[word + 1]};
        if (access->type.bits < 32) {
            parts[0] = temporary(access->out.editor, 32);
            build(access->out, "shr", U32, parts[0], words[word], lane_shift(s, lane));
        }
        words_to_lane(access, lane, parts);
    }
}

static void store(const Selector *s) {
    const LocalAccess *access = s->access;
    Term words[WIDEST_ACCESS] = {0};
    if (access->bytes < 4) // The rest of the word stays.
        read_words(s, words);
    for (uint32_t lane = 0; lane < access->lanes; lane++) {
        uint32_t word = lane * access->type.bits / 32;
        Term parts[2];
        lane_to_words(access, lane, parts);
        if (access->type.bits >= 32) {
            memcpy(&words[word], parts, access->type.bits / 32U * sizeof *parts);
            continue;
        }
        Term merged = temporary(access->out.editor, 32);
        build(access->out, "bfi", B32, merged, parts[0],
              is_present(words[word]) ? words[word] : immediate(0), lane_shift(s, lane),
              immediate(access->type.bits));
        words[word] = merged;
    }
    write_words(s, words);
}

static void move_piece(Site *site, const LocalMemory *memory, const LocalPiece *piece) {
    Editor *editor = &site->editor;
    Selector selector = {.first = (uint32_t)(piece->start / 4)};
    selector.end = selector.first + (uint32_t)piece_words(piece);
    selector.array =
        declare_range(editor, fresh_name(editor, "%word"), B32, (uint32_t)piece_words(piece));
    EACH_ID (use, piece->accesses) {
        LocalAccess access = open_access(site, &memory->uses.items[use]);
        selector.access = &access;
        selector.span = (access.bytes + 3) / 4;
        selector.offset =
            bounds_in_variable(facts_values(site->facts), memory->uses.items[use].instruction);
        if (next_place(&selector, selector.first) == selector.end) // Then it never runs.
            selector.offset = bounds_any(32);
        find_place(&selector);
        (access.is_store ? store : load)(&selector);
    }
}

static void apply_local_to_registers(Site *site) {
    LocalChoice choice = movable_pieces(site);
    keep_fitting(site, &choice, MOST_WORDS, "a thread has 255 registers");
    detach_pieces(site, &choice.memory, &choice.all, &choice.moved);
    VEC_EACH (piece, &choice.moved)
        move_piece(site, &choice.memory, piece);
}

static void advise_register_arrays(Adviser *adviser) {
    if (arrays_cost_stack(adviser))
        add_idea(adviser, (Idea){AIM_STACK, 20, "local to registers", .is_rough = true});
}

static void propose_register_arrays(Proposer *proposer) {
    propose_local_moves(proposer,
                        (Move){SLOT_LOCAL, 20, .step = "local to registers", .odds = ODDS_GOOD},
                        MOST_WORDS);
}

const StepSpec step_local_to_registers = {
    .form = "local to registers [N]",
    .largest = 1024,
    .apply = apply_local_to_registers,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no local array",
    .effect = EFFECT_NO_LOCAL,
    .source_words = {[IN_CUDA] =
                         "index the array only with constants, as in a loop under #pragma unroll",
                     [IN_WARP] = "index vectors and matrices only with constants, as in a loop "
                                 "over a short, fixed range"},
    .for_explain = advise_register_arrays,
    .for_tune = propose_register_arrays,
};
