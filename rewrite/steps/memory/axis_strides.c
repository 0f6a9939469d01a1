#include "rewrite/steps/memory/axis_strides.h"

#include "analysis/facts.h"

#include <math.h>

enum { USUAL_SIZE = 256, USUAL_BLOCK_SIDE = 16, USUAL_TRIPS = 8, CACHE_LINE = 128 };
enum { ALL_AXES = (1 << 2 * AXIS_COUNT) - 1 };

static Slope slope_of_special(const Value *value) {
    static const char *const names[] = {"%tid.x",   "%tid.y",   "%tid.z",
                                        "%ctaid.x", "%ctaid.y", "%ctaid.z"};
    Slope slope = {.size = USUAL_BLOCK_SIDE};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        slope.per_unit[i] = value->constant == hash_slice(slice_of(names[i]));
    return slope;
}

static uint32_t axes_in(const Slope *slope) {
    uint32_t axes = slope->tangled;
    for (size_t k = 0; k < COUNT_OF(slope->per_unit); k++)
        axes |= (uint32_t)(slope->per_unit[k] > 0) << k;
    return axes;
}

// A join is like what enters it, if all that is alike and a loop only adds to it.
static Slope slope_of_opaque(const Values *values, const Slope *slopes, uint32_t id) {
    uint32_t made = (uint32_t)table_at(&values->numbering.table, id)->constant;
    IdList entering = lists_at(values->definitions.entering, made);
    uint32_t first = entering.count ? values->numbering.number[entering.items[0]] : NONE;
    if (first >= id)
        return (Slope){USUAL_SIZE, .tangled = ALL_AXES};
    Slope slope = slopes[first];
    EACH_ID (other, entering) {
        uint32_t value = values->numbering.number[other];
        slope.tangled |=
            value < id ? slopes[value].tangled | (axes_in(&slopes[value]) ^ axes_in(&slopes[first]))
                       : ALL_AXES;
    }
    if (lists_at(values->definitions.returning, made).count &&
        values->inductions[made].loop == NONE)
        slope.tangled = ALL_AXES;
    return slope;
}

static bool is_linear(ValueShape shape) {
    return shape == SHAPE_SUM || shape == SHAPE_PRODUCT || shape == SHAPE_EXTEND ||
           shape == SHAPE_TRUNCATE;
}

// The terms of a value have lower numbers than it has.
static Slope slope_of(const Values *values, const Slope *slopes, uint32_t id) {
    const Value *value = table_at(&values->numbering.table, id);
    Slope slope = {.size = is_constant_value(value) ? (double)value->constant : USUAL_SIZE};
    if (value->shape == SHAPE_SPECIAL)
        return slope_of_special(value);
    if (value->shape == SHAPE_OPAQUE)
        return slope_of_opaque(values, slopes, id);
    for (uint32_t i = 0; i < value->count; i++)
        slope.tangled |= is_linear(value->shape) ? slopes[value->terms[i].value].tangled
                                                 : axes_in(&slopes[value->terms[i].value]);
    for (uint32_t i = 0; i < (value->shape == SHAPE_SELECT ? 2 : value->count); i++) {
        double factor = value->shape == SHAPE_SUM
                            ? fabs((double)as_signed(value->terms[i].factor, value->bounds.bits))
                        : value->shape == SHAPE_PRODUCT     ? slopes[value->terms[!i].value].size
                        : value->shape == SHAPE_SHIFT_RIGHT ? ldexp(1, -(int)value->constant)
                                                            : 1;
        for (size_t k = 0; k < COUNT_OF(slope.per_unit); k++)
            slope.per_unit[k] =
                fmax(slope.per_unit[k], factor * slopes[value->terms[i].value].per_unit[k]);
    }
    return slope;
}

const Slope *find_slopes(Arena *arena, const Values *values) {
    Slope *slopes = ARENA_ARRAY(arena, Slope, values->numbering.table.list.count);
    for (uint32_t id = 0; id < values->numbering.table.list.count; id++)
        slopes[id] = slope_of(values, slopes, id);
    return slopes;
}

typedef struct {
    double lines[AXIS_COUNT]; // that a warp touches, if it lies along that axis
    double votes[AXIS_COUNT]; // for an axis along which blocks are nearer than along x, less others
} AxisTally;

static void add_access(AxisTally *tally, const Slope *address, double weight) {
    const double *of_blocks = address->per_unit + AXIS_COUNT;
    for (uint32_t axis = 0; axis < AXIS_COUNT; axis++) {
        tally->lines[axis] += weight * fmin(fmax(32 * address->per_unit[axis] / CACHE_LINE, 1), 32);
        if (of_blocks[0] > 0 && of_blocks[axis] > 0)
            tally->votes[axis] += weight * ORDER(of_blocks[0], of_blocks[axis]);
    }
}

BetterAxes find_better_axes(const Function *kernel) {
    Arena scratch = {0};
    Facts *facts = facts_new(&scratch, kernel);
    const Values *values = facts_values(facts);
    const Slope *slopes = find_slopes(&scratch, values);
    AxisTally tally = {0};
    bool is_used[AXIS_COUNT] = {0};
    for (uint32_t i = 0; i < kernel->code.count; i++) {
        if (values->addresses[i].low == NONE || space_touched(values, i) != SPACE_GLOBAL)
            continue;
        const Slope *address = &slopes[values->addresses[i].low];
        add_access(&tally, address,
                   pow(USUAL_TRIPS, loop_depth(facts_loops(facts), facts->cfg.block_of[i])));
        for (uint32_t axis = 0; axis < AXIS_COUNT; axis++)
            is_used[axis] |= address->per_unit[axis] > 0;
    }
    BetterAxes better = {0};
    for (uint32_t axis = 1; axis < AXIS_COUNT; axis++) {
        if (is_used[axis] && tally.lines[axis] < 0.75 * tally.lines[better.of_threads])
            better.of_threads = axis;
        if (tally.votes[axis] > 0 && tally.votes[axis] >= tally.votes[better.of_blocks])
            better.of_blocks = axis;
    }
    arena_free(&scratch);
    return better;
}
