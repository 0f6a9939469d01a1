#include "tool/advice/front.h"

#include <stdlib.h>

// Where the check refuses one rewrite of a kernel, it may well refuse all.
enum { MOST_CHECK_ROUNDS = 4 };

static bool is_no_worse(const Choice *a, const Choice *b) {
    return a->occupancy >= b->occupancy && spilled_bytes(a) <= spilled_bytes(b) &&
           a->ptxas.stack <= b->ptxas.stack && !(a->findings & ~b->findings);
}

// Any edit moves a few spills about.
static bool gains_notably(const Choice *choice, const Choice *unchanged) {
    enum { NOTABLE_PART = 10 };
    return choice->occupancy > unchanged->occupancy || choice->findings != unchanged->findings ||
           choice->ptxas.stack < unchanged->ptxas.stack ||
           NOTABLE_PART * (spilled_bytes(unchanged) - spilled_bytes(choice)) >
               spilled_bytes(unchanged);
}

bool is_gain(const Choice *choice, const Choice *unchanged) {
    if (!has_figures(choice) || !choice->blocks)
        return false;
    return !unchanged->blocks ||
           (choice->occupancy * 2 >= unchanged->occupancy &&
            stored_bytes(choice) <= stored_bytes(unchanged) + TOLERATED_SPILLS &&
            gains_notably(choice, unchanged));
}

// No choice comes after one that it beats.
static int compare_choices(const void *first, const void *second) {
    const Choice *a = *(Choice *const *)first, *b = *(Choice *const *)second;
    const int orders[] = {ORDER(spilled_bytes(a), spilled_bytes(b)),
                          ORDER(b->occupancy, a->occupancy), ORDER(a->ptxas.stack, b->ptxas.stack),
                          ORDER(a->findings, b->findings),
                          compare_effort(&a->combination, &b->combination)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return ORDER(a->number, b->number);
}

// An array in registers and one in shared memory have the same figures, and not the same speed.
static bool clears_stack_otherwise(const Choice *a, const Choice *b) {
    bool is_other = false;
    VEC_EACH (part, &a->combination) {
        if (part->idea->aim == AIM_STACK && part_for(&b->combination, part->idea))
            return false;
        is_other |= part->idea->aim == AIM_STACK;
    }
    return is_other && a->combination.count == b->combination.count;
}

static bool is_matched(const Choices *best, const Choice *choice) {
    VEC_EACH (other, best)
        if (is_no_worse(*other, choice) &&
            !(is_no_worse(choice, *other) && clears_stack_otherwise(choice, *other)))
            return true;
    return false;
}

Front front_of(const ChoiceLab *lab, ChoiceState least) {
    Choices gains = {0};
    VEC_EACH (choice, &lab->all)
        if ((*choice)->state >= least && !(*choice)->hides_spills &&
            is_gain(*choice, unchanged_choice(lab)))
            VEC_PUSH(lab->arena, &gains, *choice);
    VEC_SORT(&gains, compare_choices);
    Front front = {0};
    bool has_plain = false;
    VEC_EACH (choice, &gains) {
        bool is_plain = only_changes_bounds(&(*choice)->combination);
        // Launching excuses the spills that it takes, and not those of a higher occupancy.
        bool spills_too_much =
            !unchanged_choice(lab)->blocks &&
            stored_bytes(*choice) > stored_bytes(gains.items[0]) + TOLERATED_SPILLS;
        if (!spills_too_much && !is_matched(&front.best, *choice))
            VEC_PUSH(lab->arena, &front.best, *choice);
        else if (is_plain && !has_plain)
            front.bounds_only = *choice;
        has_plain |= is_plain;
    }
    return front;
}

Choices all_of_front(Arena *arena, Front front) {
    if (front.bounds_only)
        VEC_PUSH(arena, &front.best, front.bounds_only);
    return front.best;
}

Front checked_front(ChoiceLab *lab) {
    for (uint32_t round = 0; round < MOST_CHECK_ROUNDS; round++) {
        Choices front = all_of_front(lab->arena, front_of(lab, CHOICE_MEASURED)), due = {0};
        VEC_EACH (choice, &front)
            if ((*choice)->state != CHOICE_CHECKED)
                VEC_PUSH(lab->arena, &due, *choice);
        check_choices(lab, &due);
    }
    return front_of(lab, CHOICE_CHECKED);
}
