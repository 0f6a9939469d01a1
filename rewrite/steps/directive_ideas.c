#include "rewrite/steps/directive_ideas.h"

enum { WARP_GROUP_THREADS = 4 * WARP_THREADS };

// Limits apply last, but for one that `roles` needs. Among equal results, the lower rank is shown.
enum { RANK_BEFORE_ROLES = 34, RANK_NO_LIMIT = 80, RANK_USUAL_LIMIT, RANK_OTHER_LIMIT, RANK_BOUND };

static bool has_directive(const Adviser *adviser, DirectiveKind kind) {
    return !span_is_empty(adviser->kernel->directives[kind].span);
}

// A kernel that ptxas has too few registers for gets more with each warp group less.
void advise_block(Adviser *adviser) {
    uint32_t block = (uint32_t)adviser->launch.block, bound = block_bound(adviser->kernel);
    bool is_news = !bound || block < bound;
    if (is_news)
        add_idea(adviser,
                 (Idea){adviser->launches ? AIM_BOUNDS : AIM_LAUNCH, RANK_BOUND, .block = block});
    while (adviser->launch.registers == UNKNOWN && !is_news && block > WARP_GROUP_THREADS) {
        block = (block - 1) / WARP_GROUP_THREADS * WARP_GROUP_THREADS;
        add_idea(adviser, (Idea){AIM_LAUNCH, RANK_BOUND, .block = block});
    }
}

void advise_no_limit(Adviser *adviser) {
    if (has_directive(adviser, MAXNREG) || has_directive(adviser, MINNCTAPERSM))
        add_idea(adviser, (Idea){adviser->launches ? AIM_BOUNDS : AIM_LAUNCH, RANK_NO_LIMIT,
                                 "limit none", .lifts_bounds = true});
}

// CUDA takes __maxnreg__ or __launch_bounds__, but not both.
static bool limit_suits_bounds(const Adviser *adviser) {
    return block_bound(adviser->kernel) == adviser->launch.block &&
           adviser->language != IN_TRITON && !has_directive(adviser, MAXNREG);
}

// More registers than the bound's own block can have are refused.
void advise_register_limit(Adviser *adviser) {
    Arena *arena = adviser->arena;
    uint32_t bound = block_bound(adviser->kernel);
    VEC_EACH (level, &adviser->levels) {
        uint32_t registers = level->registers;
        if (bound && registers > registers_for_blocks(adviser->gpu, bound, 1))
            continue;
        add_idea(adviser, (Idea){AIM_LIMIT,
                                 limit_suits_bounds(adviser) ? RANK_OTHER_LIMIT : RANK_USUAL_LIMIT,
                                 format_string(arena, "limit registers %u", registers),
                                 .blocks = level->blocks, .registers = registers});
    }
}

// .maxnreg overrides it.
void advise_block_limit(Adviser *adviser) {
    Arena *arena = adviser->arena;
    uint32_t block = (uint32_t)adviser->launch.block;
    if (adviser->language == IN_TRITON || has_directive(adviser, MAXNREG))
        return;
    if (adviser->ignores_roles && limit_suits_bounds(adviser))
        add_idea(adviser, (Idea){AIM_ROLES, RANK_BEFORE_ROLES, "limit blocks 1", .blocks = 1});
    VEC_EACH (level, &adviser->levels)
        add_idea(adviser,
                 (Idea){AIM_LIMIT,
                        limit_suits_bounds(adviser) ? RANK_USUAL_LIMIT : RANK_OTHER_LIMIT,
                        format_string(arena, "limit blocks %u", level->blocks),
                        .blocks = level->blocks, .block = limit_suits_bounds(adviser) ? 0 : block});
}

// A bound alone changes how many registers ptxas aims at.
void propose_block(Proposer *proposer) {
    add_move(proposer,
             (Move){SLOT_LIMIT, NONE, "", "block", .needs_block = true, .odds = ODDS_LONG});
}

// Only the most registers at each occupancy step can be best, and most often it is the roomiest
// or one of the next two above the kernel's own. ptxas aims at a limit differently under each of
// the two directives, so both are tried.
void propose_limits(Proposer *proposer) {
    for (uint32_t blocks = 1, previous = 0, above = 0; blocks <= proposer->most_blocks; blocks++) {
        uint32_t registers = (uint32_t)registers_for_blocks(proposer->gpu, proposer->block, blocks);
        if (registers == previous)
            continue;
        previous = registers;
        bool is_likely = blocks == 1 || (registers < proposer->registers && above++ < 2);
        add_sized_move(proposer,
                       (Move){SLOT_LIMIT, 10, .family = "limit blocks %u", .needs_block = true,
                              .odds = is_likely ? ODDS_FAIR : ODDS_LONG},
                       blocks);
        add_sized_move(proposer,
                       (Move){SLOT_LIMIT, 10, .family = "limit registers %u", .odds = ODDS_LONG},
                       registers);
    }
}
