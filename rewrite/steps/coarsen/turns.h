// The serial form: a loop round the kernel's own body, with a turn for each of the original blocks.
#pragma once

#include "rewrite/site.h"
#include "rewrite/steps/coarsen/leavers.h"

typedef struct {
    uint32_t factor, axis;
    Term index, count; // stand for %ctaid and %nctaid; `index` starts at the first turn's
    Term end;          // after the last turn's index
    Term top;          // the loop's label
    bool has_shared;
} Turns;

// Sets the registers at the kernel's entry. Code that is put there next runs before the loop.
Turns begin_turns(Site *site, uint32_t axis);

void loop_over_turns(Site *site, const Branches *branches, const Turns *turns,
                     const Leavers *leavers);
