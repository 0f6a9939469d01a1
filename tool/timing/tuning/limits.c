#include "tool/timing/tuning/limits.h"

#include "analysis/facts.h"

#include <inttypes.h>

const char *launch_limit(Arena *arena, double microseconds) {
    const double least = 2.5;
    return microseconds >= 0 && microseconds < least
               ? format_string(arena, "a launch takes only %s, so merging launches would gain more",
                               duration_text(arena, microseconds))
               : NULL;
}

// The bytes that it moves for each that it stores, if all its accesses run equally often; else 0.
static double traffic_per_stored_byte(const TimingSubject *subject) {
    const Function *kernel = subject->kernel;
    Arena scratch = {0};
    Facts *facts = facts_new(&scratch, kernel);
    const Loops *loops = facts_loops(facts);
    uint32_t moved = 0, stored = 0, depth = NONE;
    bool is_even = subject->functions.count == 1;
    for (uint32_t i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        if (instruction->opcode->space != SPACE_GLOBAL ||
            !(has_traits(instruction, LOADS) || has_traits(instruction, STORES)))
            continue;
        uint32_t loop = loops->innermost[facts->cfg.block_of[i]];
        uint32_t here = loop == NONE ? 0 : loops->list.items[loop].depth;
        is_even &= (depth == NONE || here == depth) && !has_traits(instruction, ANYWHERE);
        depth = here;
        moved += opcode_bytes(instruction->opcode);
        stored += has_traits(instruction, STORES) ? opcode_bytes(instruction->opcode) : 0;
    }
    arena_free(&scratch);
    return is_even && stored ? (double)moved / stored : 0;
}

// Loads that the caches serve count too, so a rate above the peak says nothing.
static const char *bandwidth_limit(Arena *arena, const Replayer *replayer, double microseconds) {
    const double near = 0.75;
    const StopFacts *facts = &replayer->facts;
    double bytes =
        (double)facts->bytes_changed * traffic_per_stored_byte(replayer->kernel->subject);
    double rate = microseconds > 0 ? bytes / microseconds * 1e6 : 0;
    if (rate <= near * facts->bytes_per_second || rate > facts->bytes_per_second)
        return NULL;
    return format_string(arena,
                         "it is already near the memory's bandwidth, at an estimated %.0f of %.0f "
                         "GB/s",
                         rate / 1e9, facts->bytes_per_second / 1e9);
}

static const char *outside_limit(Arena *arena, const Replayer *replayer, double microseconds) {
    enum { TIMES = 4 };
    return microseconds > TIMES * replayer->facts.microseconds
               ? format_string(arena,
                               "it takes %s in the program but %s in a replay, as when managed "
                               "memory has to move or other work shares the GPU",
                               duration_text(arena, microseconds),
                               duration_text(arena, replayer->facts.microseconds))
               : NULL;
}

PlainLimit plain_limit(Arena *arena, const Replayer *replayer) {
    double microseconds = replayer->stop->pick.microseconds;
    const char *text = launch_limit(arena, microseconds);
    text = text ? text : outside_limit(arena, replayer, microseconds);
    text = text ? text : bandwidth_limit(arena, replayer, microseconds);
    const uint32_t *grid = replayer->shape.grid;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    if (text || 2 * blocks > replayer->facts.sms)
        return (PlainLimit){text, text != NULL};
    return (PlainLimit){
        format_string(arena, "its %" PRIu64 " block%s most of the GPU's %u SMs idle", blocks,
                      blocks == 1 ? " leaves" : "s leave", replayer->facts.sms),
        false};
}
