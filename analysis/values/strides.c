// Requires: affine forms, induction variables. Provides: a value's start and stride in a loop.
#include "analysis/values/strides.h"

// The definition of the loop's induction variable that a value is, or is the low bits of; or NONE.
static uint32_t counter_in(const Values *values, uint32_t value, uint32_t loop) {
    const Value *leaf = untruncated(&values->numbering.table, value);
    return leaf->shape == SHAPE_OPAQUE && values->inductions[leaf->constant].loop == loop
               ? (uint32_t)leaf->constant
               : NONE;
}

static uint32_t start_of(const Values *values, uint32_t counter) {
    IdList entering = lists_at(values->definitions.entering, counter);
    uint32_t start = entering.count ? values->numbering.number[entering.items[0]] : NONE;
    EACH_ID (definition, entering)
        if (values->numbering.number[definition] != start)
            return NONE;
    return start;
}

// Puts each induction variable's start, or its step, in its place. Only a start keeps the rest.
static uint32_t substituted(Values *values, uint32_t value, uint32_t loop, bool is_start) {
    ValueTable *table = &values->numbering.table;
    AffineForm form = form_of(table, value);
    uint32_t sum = value_constant(table, form.bits, is_start ? form.constant : 0);
    for (const ValueTerm *term = form.terms; term < form.terms + form.count; term++) {
        if (is_invariant(&values->numbering, term->value, loop)) {
            sum = is_start ? value_sum(table, sum, term->factor, term->value) : sum;
            continue;
        }
        uint32_t counter = counter_in(values, term->value, loop);
        if (counter == NONE)
            return NONE;
        uint32_t part = is_start ? start_of(values, counter) : values->inductions[counter].step;
        if (part == NONE)
            return NONE;
        sum = value_sum(table, sum, term->factor, value_resized(table, part, form.bits, false));
    }
    return sum;
}

uint32_t value_stride(Values *values, uint32_t value, uint32_t loop) {
    return substituted(values, value, loop, false);
}

uint32_t value_at_start(Values *values, uint32_t value, uint32_t loop) {
    return substituted(values, value, loop, true);
}
