// Doing several copies as if at once, which is what the phis of a block mean.
//
// A copy can go first if no other still has to read what it overwrites. When none can, the rest
// form cycles, such as a swap. One value then steps out of its cycle: to a spare register if there
// is one, and to memory if not. See Rideau, Serpette and Leroy, "Tilting at Windmills with Coq",
// 2008.
#include "regalloc/ssa.h"

uint32_t placed_value(Placements *placements, uint32_t value, uint32_t slot) {
    Program *program = placements->program;
    uint32_t *placed = number_map_slot(program->arena, &placements->values,
                                       pair_key(value_at(program, value)->variable, slot));
    if (*placed == NONE) {
        *placed = value_split(program, value);
        value_at(program, *placed)->slot = slot;
    }
    return *placed;
}

typedef struct {
    Placements *placements;
    Program *program;
    Transfers *transfers; // one that is done has from == to, and one in memory has from == NONE
    uint32_t instruction;
    Actions *out;
} Copier;

static bool is_pending(const Transfer *transfer) {
    return transfer->from != transfer->to;
}

static bool is_blocked(const Copier *c, const Transfer *transfer) {
    VEC_EACH (other, c->transfers)
        if (is_pending(other) && other->from != NONE &&
            values_overlap(c->program, other->from, transfer->to))
            return true;
    return false;
}

static void add_copy(Copier *c, uint32_t from, uint32_t to, const char *purpose) {
    Program *program = c->program;
    VEC_PUSH(program->arena, c->out,
             action_new(program, from == NONE ? DO_RELOAD : DO_COPY, c->instruction, from, to));
    const Value *value = value_at(program, to);
    NARRATE(program, DECISION_COPY, ABOUT(to, value->slot, c->instruction),
            "At line %u, copy %s from %s to %s, %s.", line_at(program, c->instruction), value->name,
            from == NONE ? "memory"
                         : slot_text(program, value_at(program, from)->slot, value->width),
            slot_text(program, value->slot, value->width), purpose);
}

static bool is_spare(const Copier *c, uint32_t slot, uint32_t width) {
    VEC_EACH (transfer, c->transfers) {
        const Value *to = value_at(c->program, transfer->to);
        if (slots_overlap(slot, width, to->slot, to->width) ||
            (transfer->from != NONE &&
             slots_overlap(slot, width, value_at(c->program, transfer->from)->slot, to->width)))
            return false;
    }
    return true;
}

// It picks a value that is in another's way, so each call unblocks something for good.
static void break_cycle(Copier *c) {
    Program *program = c->program;
    Transfer *chosen = NULL;
    VEC_EACH (transfer, c->transfers)
        VEC_EACH (other, c->transfers)
            if (!chosen && is_pending(transfer) && transfer->from != NONE && is_pending(other) &&
                values_overlap(program, transfer->from, other->to))
                chosen = transfer;
    if (!chosen)
        return;
    uint32_t from = chosen->from, width = width_of(program, from);
    for (uint32_t slot = 0; slot + width <= program->limit; slot += width)
        if (is_spare(c, slot, width)) {
            chosen->from = placed_value(c->placements, from, slot);
            add_copy(c, from, chosen->from, "to break a cycle of copies");
            return;
        }
    note_spill(program, from, c->instruction,
               "the copies at line %u form a cycle, and no register is spare",
               line_at(program, c->instruction));
    VEC_PUSH(program->arena, c->out, action_new(program, DO_STORE, c->instruction, from, NONE));
    chosen->from = NONE;
}

void copy_in_parallel(Placements *placements, Transfers *transfers, uint32_t instruction,
                      const char *purpose, Actions *out) {
    Copier c = {placements, placements->program, transfers, instruction, out};
    for (bool any_left = true; any_left;) {
        bool any_done = any_left = false;
        VEC_EACH (transfer, transfers) {
            if (!is_pending(transfer))
                continue;
            if (is_blocked(&c, transfer)) {
                any_left = true;
                continue;
            }
            add_copy(&c, transfer->from, transfer->to, purpose);
            transfer->from = transfer->to;
            any_done = true;
        }
        if (any_left && !any_done)
            break_cycle(&c);
    }
}
