// `local to shared`: moves local arrays into shared memory, a column for each thread.
#include "rewrite/candidates.h"
#include "rewrite/steps/local_arrays.h"
#include "rewrite/steps/local_choice.h"
#include "rewrite/steps/shared_space.h"

enum { LARGEST_FOLDED = 4096 };

// Byte b of the array is in row b / 4, so it is at (b & ~3) * threads + (b & 3) in the column.
static Term locate(const LocalAccess *access, const SharedSpace *space, int64_t first_word) {
    Builder out = access->out;
    int64_t threads = space->threads, start = first_word * 4 * threads;
    if (access->offset != UNKNOWN)
        return address_term(space->column,
                            start + access->offset / 4 * 4 * threads + access->offset % 4);

    Term pointer = access->pointer, base = space->column;
    // Neighbouring words then share one address computation.
    bool folds = access->bytes >= 4 && access->displacement % 4 == 0 &&
                 access->displacement > -LARGEST_FOLDED && access->displacement < LARGEST_FOLDED;
    if (folds)
        start += access->displacement * threads;
    else if (access->displacement)
        build(out, "add", S32, pointer, pointer, immediate((int32_t)access->displacement));
    if (access->bytes < 4) {
        base = temporary(out.editor, 32);
        build(out, "and", B32, base, pointer, immediate(3));
        build(out, "sub", S32, pointer, pointer, base);
        build(out, "add", S32, base, base, space->column);
    }
    build(out, "mad.lo", S32, pointer, pointer, immediate(threads), base);
    return address_term(pointer, start);
}

static void transfer(const LocalAccess *access, Term address, Type type, Term value) {
    Builder out = guarded(access->out, access->guard);
    // ptxas lets a vector access mix floats with integers, but not a scalar one.
    if (value.kind == TERM_REGISTER && value.type.kind != TYPE_BITS && type.kind != TYPE_BITS &&
        (value.type.kind == TYPE_FLOAT) != (type.kind == TYPE_FLOAT))
        type.kind = TYPE_BITS;
    if (access->is_store)
        build(out, "st.shared", type, address, value);
    else
        build(out, "ld.shared", type, value, address);
}

// Neighbouring words are a row apart, so each lane, and each half of a wide one, goes by itself.
static void rewrite_access(const LocalAccess *access, const SharedSpace *space,
                           int64_t first_word) {
    Editor *editor = &access->site->editor;
    Term start = locate(access, space, first_word);
    int64_t row = (int64_t)space->threads * 4;
    for (uint32_t lane = 0; lane < access->lanes; lane++) {
        uint32_t at = lane * access->type.bits / 8;
        Term place = address_term(start, start.value + at / 4 * row + at % 4);
        if (access->values[lane].kind == OPERAND_NONE)
            continue;
        if (access->type.bits < 64) {
            transfer(access, place, access->type, operand_term(editor, &access->values[lane]));
            continue;
        }
        Term words[2];
        if (access->is_store)
            lane_to_words(access, lane, words);
        for (int half = 0; half < 2; half++) {
            words[half] = access->is_store ? words[half] : temporary(editor, 32);
            transfer(access, address_term(place, place.value + half * row), B32, words[half]);
        }
        if (!access->is_store)
            words_to_lane(access, lane, words);
    }
}

// Its arrays stay, and those of the other functions still move.
static bool is_left_for_recursion(Site *site) {
    return is_recursive(site, site->function) &&
           !pass_over(site, NONE, "%s is recursive, and its calls would share one copy",
                      site->function->name);
}

static void apply_local_to_shared(Site *site) {
    LocalChoice choice = movable_pieces(site);
    SharedRoom room;
    if (!choice.moved.count || is_left_for_recursion(site) || !find_shared_room(site, &room))
        return;
    uint64_t words = keep_fitting(site, &choice, room.words, room.limit);
    SharedSpace space;
    if (!words || !reserve_shared(site, "was_local", words, &space))
        return;

    detach_pieces(site, &choice.memory, &choice.all, &choice.moved);
    int64_t first_word = 0;
    VEC_EACH (piece, &choice.moved) {
        EACH_ID (use, piece->accesses) {
            LocalAccess access = open_access(site, &choice.memory.uses.items[use]);
            rewrite_access(&access, &space, first_word - (int64_t)piece->start / 4);
        }
        first_word += (int64_t)piece_words(piece);
    }
}

static void advise_shared_arrays(Adviser *adviser) {
    if (arrays_cost_stack(adviser))
        add_idea(adviser,
                 (Idea){AIM_STACK, 30, "local to shared", .block = bound_for_shared(adviser),
                        .takes_shared = true, .is_rough = true});
}

static void propose_shared_arrays(Proposer *proposer) {
    propose_local_moves(
        proposer, (Move){SLOT_LOCAL, 10, "local to shared", .needs_block = true, .odds = ODDS_GOOD},
        STATIC_SHARED_LIMIT / 4 / round_up(MAX(proposer->block, 1), WARP_THREADS));
}

const StepSpec step_local_to_shared = {
    .form = "local to shared [N]",
    .largest = 1024,
    .apply = apply_local_to_shared,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no local array",
    .effect = EFFECT_NO_LOCAL,
    .sizes_by_block = true,
    .source_words = {[IN_CUDA] = "make the local array a __shared__ one with a column per thread"},
    .for_explain = advise_shared_arrays,
    .for_tune = propose_shared_arrays,
};
