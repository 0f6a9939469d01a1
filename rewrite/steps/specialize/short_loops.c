#include "rewrite/steps/specialize/short_loops.h"

#include <math.h>

enum { FEW_TRIPS = 8, MOST_LINKS = 8 };

static double size_of(Bounds known) {
    return (double)as_signed(known.low, known.bits);
}

// Follows a counter back through its copies and its steps to where it starts.
static bool soon_reaches(const Ranges *ranges, uint32_t web, double bound) {
    Facts *facts = ranges->facts;
    const Webs *webs = facts_webs(facts);
    uint32_t links[MOST_LINKS] = {web}, count = web != NONE;
    double distance = 0, step = 0;
    for (uint32_t next = 0; next < count; next++)
        EACH_ID (writer, lists_at(webs->writers, links[next])) {
            const Instruction *made = instruction_at(facts, writer);
            if (!may_run(ranges, writer))
                continue;
            Bounds result = range_of(ranges, writer, made->operands);
            if (is_known(result)) {
                distance = fmax(distance, fabs(bound - size_of(result)));
                continue;
            }
            if (!is_integer_code(made))
                return false;
            Bounds by = sources_of(ranges, writer).at[2];
            uint32_t source = web_read(webs, writer, operand_at(made, 1));
            bool steps = (made->opcode->op == OP_ADD || made->opcode->op == OP_SUB) && is_known(by);
            if ((!steps && made->opcode->op != OP_MOV) || source == NONE || count == MOST_LINKS)
                return false;
            step = steps ? fmax(step, fabs(size_of(by))) : step;
            if (!list_contains((IdList){links, count}, source))
                links[count++] = source;
        }
    return count && distance <= FEW_TRIPS * step;
}

static bool soon_goes_otherwise(const Ranges *ranges, uint32_t branch) {
    Facts *facts = ranges->facts;
    const Operand *guard = instruction_guard(instruction_at(facts, branch));
    if (!guard || is_known(guard_holds(ranges, branch)))
        return !may_run(ranges, branch);
    uint32_t web = web_read(facts_webs(facts), branch, guard),
             test = web == NONE ? NONE : sole_writer(facts, web);
    if (test == NONE || instruction_at(facts, test)->opcode->op != OP_SETP ||
        !is_integer_code(instruction_at(facts, test)))
        return false;
    Sources sources = sources_of(ranges, test);
    uint32_t bound = is_known(sources.at[2]) ? 2 : 1;
    const Operand *counter = operand_at(instruction_at(facts, test), 3 - bound);
    return is_known(sources.at[bound]) &&
           soon_reaches(ranges, web_read(facts_webs(facts), test, counter),
                        size_of(sources.at[bound]));
}

bool is_short_loop(const Ranges *ranges, uint32_t loop) {
    const Cfg *cfg = &ranges->facts->cfg;
    const Loops *loops = facts_loops(ranges->facts);
    EACH_ID (latch, lists_at(cfg->predecessors, loops->list.items[loop].header))
        if (loop_contains(loops, loop, latch) && ranges->is_reached[latch] &&
            !soon_goes_otherwise(ranges, cfg->blocks[latch].end - 1))
            return false;
    return true;
}
