// Requires: webs. Provides: dead code, by mark and sweep. An instruction is useful if it has an
// effect, or feeds one that is useful.
#include "analysis/dead_code.h"

#include "analysis/dependence.h"

typedef struct {
    Facts *facts;
    SparseSet useful; // instructions
    SparseSet read;   // webs
} Marks;

struct LoopSweeper {
    Marks before, after;
    uint32_t *reading_loop; // by web: the loop that holds all its readers; else NONE
    bool *dead;
};

static Marks marks_new(Facts *facts) {
    return (Marks){facts, set_new(facts->arena, facts->function->code.count),
                   set_new(facts->arena, facts_webs(facts)->count)};
}

static void mark_read(Marks *marks, IdList webs) {
    EACH_ID (web, webs)
        if (web != NONE)
            set_add(&marks->read, web);
}

// Adds what is useful within a stretch of code, given the webs that are marked already.
static void mark_useful(Marks *marks, Block stretch, const bool *silenced) {
    Facts *facts = marks->facts;
    const Webs *webs = facts_webs(facts);
    SparseSet *useful = &marks->useful, *read = &marks->read;
    mark_read(marks, (IdList){webs->of_return, facts->accesses.at_return.count});
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        if (!is_pure(facts->function, instruction_at(facts, i)) &&
            !is_plain_load(instruction_at(facts, i)))
            set_add(useful, i);

    for (uint32_t next_useful = 0, next_read = 0;
         next_useful < useful->count || next_read < read->count;) {
        for (; next_read < read->count; next_read++) {
            IdList writers = list_between(lists_at(webs->writers, read->items[next_read]),
                                          stretch.first, stretch.end);
            EACH_ID (writer, writers)
                set_add(useful, writer);
        }
        for (; next_useful < useful->count; next_useful++)
            ACCESSES_OF (access, &facts->accesses, useful->items[next_useful])
                if (access->kind == ACCESS_READ && web_of(webs, access) != NONE &&
                    !(silenced && silenced[useful->items[next_useful]]))
                    set_add(read, web_of(webs, access));
    }
}

static Marks mark_function(Facts *facts) {
    Marks marks = marks_new(facts);
    mark_useful(&marks, (Block){0, facts->function->code.count}, NULL);
    return marks;
}

// A load that was dead before stays, so it must keep its address.
static void mark_idle_loads(Marks *after, const Marks *before, Block stretch) {
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        if (!set_has(&before->useful, i) &&
            !is_pure(after->facts->function, instruction_at(after->facts, i)))
            set_add(&after->useful, i);
}

bool *newly_dead(Facts *facts, const bool *silenced, const IdVec *kept) {
    Marks before = mark_function(facts), after = marks_new(facts);
    Block all = {0, facts->function->code.count};
    mark_read(&after, AS_LIST(*kept));
    mark_idle_loads(&after, &before, all);
    mark_useful(&after, all, silenced);
    bool *dead = ARENA_ARRAY(facts->arena, bool, facts->function->code.count);
    EACH_ID (index, before.useful)
        dead[index] = !set_has(&after.useful, index);
    return dead;
}

static uint32_t loop_around_all(Facts *facts, IdList instructions) {
    uint32_t loop = instructions.count ? loop_around(facts, instructions.items[0]) : NONE;
    EACH_ID (index, instructions)
        if (loop_around(facts, index) != loop)
            return NONE;
    return loop;
}

LoopSweeper *loop_sweeper_new(Facts *facts) {
    const Webs *webs = facts_webs(facts);
    LoopSweeper *sweeper = ARENA_NEW(facts->arena, LoopSweeper);
    *sweeper = (LoopSweeper){mark_function(facts), marks_new(facts),
                             ARENA_ARRAY(facts->arena, uint32_t, webs->count),
                             ARENA_ARRAY(facts->arena, bool, facts->function->code.count)};
    for (uint32_t web = 0; web < webs->count; web++)
        sweeper->reading_loop[web] = loop_around_all(facts, lists_at(webs->readers, web));
    return sweeper;
}

const bool *newly_dead_in_loop(LoopSweeper *sweeper, uint32_t loop, const bool *silenced,
                               const IdVec *kept) {
    Marks *after = &sweeper->after;
    Facts *facts = after->facts;
    const Webs *webs = facts_webs(facts);
    Block extent = facts_loops(facts)->list.items[loop].extent;
    set_clear(&after->useful);
    set_clear(&after->read);
    mark_read(after, AS_LIST(*kept));
    for (uint32_t i = extent.first; i < extent.end; i++)
        ACCESSES_OF (access, &facts->accesses, i) {
            uint32_t web = web_of(webs, access);
            if (web != NONE && lists_at(webs->readers, web).count &&
                sweeper->reading_loop[web] != loop)
                set_add(&after->read, web);
        }
    mark_idle_loads(after, &sweeper->before, extent);
    mark_useful(after, extent, silenced);
    for (uint32_t i = extent.first; i < extent.end; i++)
        sweeper->dead[i] = set_has(&sweeper->before.useful, i) && !set_has(&after->useful, i);
    return sweeper->dead;
}
