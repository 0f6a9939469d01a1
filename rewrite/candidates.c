#include "rewrite/candidates.h"

const char *block_bound_step(Arena *arena, uint32_t threads) {
    return format_string(arena, "block %u", threads);
}

void add_idea(Adviser *adviser, Idea idea) {
    VEC_PUSH(adviser->arena, &adviser->ideas, idea);
    Idea *place = &VEC_LAST(&adviser->ideas);
    for (; place != adviser->ideas.items && place[-1].rank > idea.rank; place--)
        *place = place[-1];
    *place = idea;
}

uint32_t bound_for_shared(const Adviser *adviser) {
    return block_bound(adviser->kernel) ? 0 : (uint32_t)adviser->launch.block;
}

void add_move(Proposer *proposer, Move move) {
    move.family = move.family ? move.family : move.step;
    VEC_PUSH(proposer->arena, &proposer->moves, move);
    Move *place = &VEC_LAST(&proposer->moves);
    for (; place != proposer->moves.items && place[-1].rank > move.rank; place--)
        *place = place[-1];
    *place = move;
}

void add_sized_move(Proposer *proposer, Move move, uint32_t size) {
    move.step = format_string(proposer->arena, move.family, size);
    move.size = size;
    add_move(proposer, move);
}
