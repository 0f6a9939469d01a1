// Requires: value numbers. Provides: remainders and exact differences, under premises.
#include "analysis/values/residues.h"
#include "analysis/values/leaves.h"

// These bound the depth of the search, its work, and how unlikely a premise may be.
enum { DEEPEST_VALUE = 32, MOST_VISITS = 400, MOST_CLEAR_BITS = 8 };

// What is taken to hold of a loop's join, while what comes round to it is checked.
typedef struct Hypothesis {
    uint32_t value, bits;
    uint64_t residue;
    const struct Hypothesis *outer;
} Hypothesis;

typedef struct {
    const Values *values;
    const ValueTable *table;
    Premises *premises;
    const Hypothesis *hypotheses;
    uint32_t depth, visits;
} ResidueSearch;

bool add_premise(Premises *premises, Premise premise) {
    VEC_EACH (known, premises)
        if (known->value == premise.value) {
            known->bits = MAX(known->bits, premise.bits);
            return true;
        }
    if (premises->count == MOST_PREMISES)
        return false;
    premises->items[premises->count++] = premise;
    return true;
}

const Symbol *premise_symbol(const Values *values, Premise premise, int64_t *offset) {
    const ValueTable *table = &values->numbering.table;
    const Value *leaf = table_at(table, premise.value);
    AffineForm place =
        form_of(table, leaf->shape == SHAPE_PARAMETER ? leaf->terms[0].value : premise.value);
    if (place.count != 1 || table_at(table, place.terms[0].value)->shape != SHAPE_SYMBOL)
        return NULL;
    *offset = (int64_t)place.constant;
    return &values->flow.function->module->symbols
                .items[table_at(table, place.terms[0].value)->constant];
}

// A test may stand anywhere in the body, so the name must be known everywhere.
static bool may_test(const Values *values, Premise premise) {
    const Function *function = values->flow.function;
    const Value *leaf = table_at(&values->numbering.table, premise.value);
    int64_t offset;
    const Symbol *symbol = premise_symbol(values, premise, &offset);
    if (!symbol)
        return launch_size_name(leaf);
    if (leaf->shape == SHAPE_SYMBOL &&
        (symbol->is_function || (symbol->space != SPACE_GLOBAL && symbol->space != SPACE_SHARED)))
        return false;
    uint32_t namesakes = 0;
    VEC_EACH (declaration, &function->declarations)
        namesakes += slice_equals(function_text(function, declaration->name), symbol->name);
    if (symbol->owner == NONE)
        return !namesakes;
    const Declaration *own = &function->declarations.items[symbol->declaration];
    return namesakes == 1 && own->name.end <= function->code.items[0].span.begin && !own->scope;
}

// NOLINTBEGIN(misc-no-recursion): DEEPEST_VALUE bounds it
static bool residue_of(ResidueSearch *s, uint32_t value, uint32_t bits, uint64_t *residue);

static bool has_residue(ResidueSearch *s, uint32_t value, uint32_t bits, uint64_t wanted) {
    Premises before = *s->premises;
    uint64_t residue;
    if (residue_of(s, value, bits, &residue) && residue == wanted)
        return true;
    *s->premises = before;
    return false;
}

static bool residue_of_sum(ResidueSearch *s, const Value *sum, uint32_t bits, uint64_t *residue) {
    *residue = sum->constant;
    for (const ValueTerm *term = sum->terms; term < sum->terms + sum->count; term++) {
        uint64_t part;
        if (!residue_of(s, term->value, bits - MIN(bits, (uint32_t)__builtin_ctzll(term->factor)),
                        &part))
            return false;
        *residue += part * term->factor;
    }
    return true;
}

// A product or a mask is a multiple of whatever one of its operands is.
static bool has_clear_operand(ResidueSearch *s, const Value *value, uint32_t bits) {
    for (uint32_t side = 0; side < 2; side++) {
        uint32_t given = value->shape == SHAPE_PRODUCT
                             ? clear_low_bits(table_at(s->table, value->terms[!side].value)->bounds)
                             : 0;
        if (has_residue(s, value->terms[side].value, bits - MIN(bits, given), 0))
            return true;
    }
    return false;
}

static bool all_have_residue(ResidueSearch *s, IdList definitions, uint32_t bits, uint64_t wanted) {
    EACH_ID (id, definitions)
        if (!has_residue(s, s->values->numbering.number[id], bits, wanted))
            return false;
    return true;
}

static bool residue_of_join(ResidueSearch *s, uint32_t value, uint32_t bits, uint64_t *residue) {
    for (const Hypothesis *held = s->hypotheses; held; held = held->outer)
        if (held->value == value) {
            *residue = held->residue;
            return bits <= held->bits;
        }
    const Definitions *definitions = &s->values->definitions;
    uint32_t id = (uint32_t)table_at(s->table, value)->constant;
    IdList entering = lists_at(definitions->entering, id);
    if (definitions->list.items[id].kind != DEFINED_BY_JOIN || !entering.count ||
        !residue_of(s, s->values->numbering.number[entering.items[0]], bits, residue))
        return false;
    Hypothesis hypothesis = {value, bits, *residue, s->hypotheses};
    s->hypotheses = &hypothesis;
    bool holds =
        all_have_residue(s, (IdList){entering.items + 1, entering.count - 1}, bits, *residue) &&
        all_have_residue(s, lists_at(definitions->returning, id), bits, *residue);
    s->hypotheses = hypothesis.outer;
    return holds;
}

// Bits above those asked for may be left in the result.
static bool residue_by_shape(ResidueSearch *s, uint32_t id, uint32_t bits, uint64_t *residue) {
    const Value *value = table_at(s->table, id);
    *residue = 0;
    switch (value->shape) {
    case SHAPE_PARAMETER:
    case SHAPE_SPECIAL:
    case SHAPE_SYMBOL:
        return bits <= MOST_CLEAR_BITS && may_test(s->values, (Premise){id, bits}) &&
               add_premise(s->premises, (Premise){id, bits});
    case SHAPE_OPAQUE:
        return residue_of_join(s, id, bits, residue);
    case SHAPE_SUM:
        return residue_of_sum(s, value, bits, residue);
    case SHAPE_PRODUCT:
    case SHAPE_AND:
        return has_clear_operand(s, value, bits);
    case SHAPE_EXTEND:
    case SHAPE_TRUNCATE:
        return residue_of(s, value->terms[0].value, bits, residue);
    case SHAPE_SHIFT_RIGHT:
        return has_residue(s, value->terms[0].value, bits + (uint32_t)value->constant, 0);
    case SHAPE_OR:
    case SHAPE_XOR:
        return has_residue(s, value->terms[0].value, bits, 0) &&
               residue_of(s, value->terms[1].value, bits, residue);
    case SHAPE_SELECT:
        return residue_of(s, value->terms[0].value, bits, residue) &&
               has_residue(s, value->terms[1].value, bits, *residue);
    default:
        return false;
    }
}

static bool residue_of(ResidueSearch *s, uint32_t value, uint32_t bits, uint64_t *residue) {
    if (value == NONE || s->depth == DEEPEST_VALUE || ++s->visits > MOST_VISITS)
        return false;
    Bounds bounds = table_at(s->table, value)->bounds;
    *residue = bounds.ones;
    s->depth++;
    bool is_found = bits <= bounds.bits &&
                    (known_low_bits(bounds) >= bits || residue_by_shape(s, value, bits, residue));
    s->depth--;
    *residue &= low_mask(bits);
    return is_found;
}
// NOLINTEND(misc-no-recursion)

bool find_residue(const Values *values, uint32_t value, uint32_t bits, Premises *premises,
                  uint64_t *residue) {
    Premises more = *premises;
    ResidueSearch search = {values, &values->numbering.table, .premises = &more};
    if (!residue_of(&search, value, bits, residue))
        return false;
    *premises = more;
    return true;
}

// Whether adding so much to an index, before it is extended, is the same as adding it after.
static bool stays_unwrapped(const Values *values, const Value *extended, uint64_t amount,
                            Premises *premises) {
    uint32_t index = extended->terms[0].value;
    Bounds bounds = table_at(&values->numbering.table, index)->bounds;
    if (amount <= low_mask(bounds.bits) -
                      bounds_most(extended->is_signed ? bounds_flip_sign(bounds) : bounds))
        return true;
    uint32_t bits = 64 - (uint32_t)__builtin_clzll(amount);
    uint64_t residue;
    return bits < bounds.bits && find_residue(values, index, bits, premises, &residue) &&
           residue + amount <= low_mask(bits);
}

static AffineForm form_between(const ValueTable *table, uint32_t from, uint32_t to) {
    AffineForm apart = form_of(table, to), start = form_of(table, from);
    apart.constant -= start.constant;
    for (uint32_t i = 0; i < start.count; i++)
        form_add_term(&apart, start.terms[i].value, 0 - start.terms[i].factor);
    return apart;
}

// Takes the first term out of a difference, with another that is the same index but for a constant.
static bool cancel_extensions(const Values *values, AffineForm *apart, Premises *premises) {
    const ValueTable *table = &values->numbering.table;
    ValueTerm first = apart->terms[0];
    const Value *to = table_at(table, first.value);
    for (uint32_t i = 1; to->shape == SHAPE_EXTEND && i < apart->count; i++) {
        ValueTerm other = apart->terms[i];
        const Value *from = table_at(table, other.value);
        if (from->shape != SHAPE_EXTEND || from->is_signed != to->is_signed ||
            (first.factor + other.factor) & low_mask(apart->bits))
            continue;
        AffineForm inner = form_between(table, from->terms[0].value, to->terms[0].value);
        int64_t gain = as_signed(inner.constant, inner.bits);
        if (inner.count || inner.bits != table_at(table, from->terms[0].value)->bounds.bits ||
            !stays_unwrapped(values, gain < 0 ? to : from, (uint64_t)(gain < 0 ? -gain : gain),
                             premises))
            continue;
        apart->constant += first.factor * (uint64_t)gain;
        form_add_term(apart, first.value, 0 - first.factor);
        form_add_term(apart, other.value, 0 - other.factor);
        return true;
    }
    return false;
}

bool find_difference(const Values *values, uint32_t from, uint32_t to, Premises *premises,
                     int64_t *difference) {
    Premises more = *premises;
    AffineForm apart = form_between(&values->numbering.table, from, to);
    while (apart.count)
        if (!cancel_extensions(values, &apart, &more))
            return false;
    *premises = more;
    *difference = as_signed(apart.constant, apart.bits);
    return true;
}
