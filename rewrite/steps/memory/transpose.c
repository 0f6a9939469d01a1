// `transpose threads|blocks y|z`: deals out the same coordinates in another order, so that
// neighbouring threads, or blocks, differ in y or z where they differed in x.
#include "rewrite/candidates.h"
#include "rewrite/site.h"
#include "rewrite/steps/memory/order_obstacles.h"

static Term read_special(Builder out, const char *stem, uint32_t axis) {
    Term value = temporary(out.editor, 32);
    build(out, "mov", U32, value,
          symbol_term(format_string(out.editor->arena, "%s.%c", stem, "xyz"[axis])));
    return value;
}

// A grid with more blocks than 32 bits can count keeps its order.
static Term is_too_large(Builder out, const Term *sizes, uint32_t last) {
    Term others = temporary(out.editor, 32), is_large = temporary(out.editor, 1);
    build(out, "mul.lo", U32, others, sizes[1], last == 2 ? sizes[2] : immediate(1));
    build(out, "mul.hi", U32, others, others, sizes[0]);
    build(out, "setp.ne", U32, is_large, others, immediate(0));
    return is_large;
}

// Numbers them with x as the lowest digit, and reads that number with `last` as the lowest.
static void deal_coordinates(Builder out, bool of_threads, uint32_t last, Term *coordinates) {
    Term sizes[AXIS_COUNT], rank = temporary(out.editor, 32), digit = temporary(out.editor, 32);
    build_move(out, rank, immediate(0));
    for (uint32_t axis = last + 1; axis--;) {
        sizes[axis] = read_special(out, of_threads ? "%ntid" : "%nctaid", axis);
        coordinates[axis] = read_special(out, coordinate_name(of_threads), axis);
        build(out, "mad.lo", U32, rank, rank, sizes[axis], coordinates[axis]);
    }
    Builder dealing = of_threads ? out : guarded(out, negated(is_too_large(out, sizes, last)));
    for (uint32_t axis = last; axis > 0; axis--) {
        build(out, "rem", U32, digit, rank, sizes[axis]);
        build(out, "div", U32, rank, rank, sizes[axis]);
        build_move(dealing, coordinates[axis], digit);
    }
    build_move(dealing, coordinates[0], rank);
}

static void apply_transpose(Site *site) {
    const Function *kernel = site->function;
    bool of_threads = step_has(site->step, "threads");
    uint32_t last = step_has(site->step, "y") ? 1 : 2;
    OrderObstacle obstacle = find_order_obstacle(&site->reach->graph, kernel, of_threads);
    if (obstacle.why && obstacle.at.function == kernel) {
        refuse(site, obstacle.at.instruction, "%s %s", quote(site, obstacle.at.instruction),
               obstacle.why);
        return;
    }
    if (obstacle.why) {
        refuse(site, NONE, "`%s` in %s %s",
               instruction_text(site->arena, obstacle.at.function, obstacle.at.instruction),
               obstacle.at.function->name, obstacle.why);
        return;
    }
    Term coordinates[AXIS_COUNT] = {0};
    VEC_EACH (instruction, &kernel->code)
        OPERANDS_OF (operand, instruction) {
            uint32_t axis = axis_read(kernel, operand, coordinate_name(of_threads));
            if (axis > last)
                continue;
            if (!is_present(coordinates[0]))
                deal_coordinates(builder_at(&site->editor, point_at_entry(&site->editor)),
                                 of_threads, last, coordinates);
            replace_text(&site->editor, operand->span, coordinates[axis].name);
        }
    if (is_present(coordinates[0])) {
        acted(site, NULL);
        expect(site, (Effect){0});
    }
}

static const char *transpose_in_source(const SourceQuery *query) {
    bool of_threads = step_has(query->step, "threads"), is_y = step_has(query->step, "y");
    if (query->language == IN_TRITON && !of_threads)
        return format_string(query->arena, "swap tl.program_id(0) and (%d), and the grid's sizes",
                             is_y ? 1 : 2);
    if (query->language != IN_CUDA)
        return NULL;
    return format_string(query->arena, "swap %s.x and .%c, and their sizes in the launch",
                         of_threads ? "threadIdx" : "blockIdx", is_y ? 'y' : 'z');
}

static const char *transposition(Arena *arena, bool of_threads, uint32_t axis) {
    return format_string(arena, "transpose %s %c", of_threads ? "threads" : "blocks", "xyz"[axis]);
}

static bool may_transpose(const Function *kernel, bool of_threads) {
    Arena scratch = {0};
    CallGraph graph = call_graph_build(&scratch, kernel->module);
    bool may = !find_order_obstacle(&graph, kernel, of_threads).why;
    arena_free(&scratch);
    return may;
}

static void advise_transpose(Adviser *adviser) {
    const Function *kernel = adviser->kernel;
    uint32_t axis = find_better_axes(kernel).of_threads;
    if (axis && may_transpose(kernel, true))
        VEC_PUSH(adviser->arena, &adviser->hunches,
                 (Hunch){transposition(adviser->arena, true, axis),
                         "the time goes to accesses that are far apart along x"});
}

static const char *transposition_to_try(const Proposer *proposer, bool of_threads, uint32_t axis) {
    const uint32_t *sizes = of_threads ? proposer->launch.block : proposer->launch.grid;
    return axis && sizes[0] > 1 && sizes[axis] > 1 && may_transpose(proposer->kernel, of_threads)
               ? transposition(proposer->arena, of_threads, axis)
               : NULL;
}

static void propose_transpose(Proposer *proposer) {
    BetterAxes better = find_better_axes(proposer->kernel);
    const char *threads = transposition_to_try(proposer, true, better.of_threads),
               *blocks = transposition_to_try(proposer, false, better.of_blocks);
    if (threads)
        add_move(proposer, (Move){SLOT_ORDER, 10, threads, .odds = ODDS_GOOD});
    if (blocks)
        add_move(proposer, (Move){SLOT_ORDER, 30, .step = blocks});
    if (threads && blocks)
        add_move(proposer,
                 (Move){SLOT_ORDER, 20, format_string(proposer->arena, "%s\n%s", threads, blocks),
                        .odds = ODDS_GOOD});
}

const StepSpec step_transpose = {
    .form = "transpose threads|blocks y|z",
    .apply = apply_transpose,
    .extent = ON_KERNELS,
    .nothing_found = "no kernel reads those coordinates",
    .effect = EFFECT_OWN_CODE,
    .in_source = transpose_in_source,
    .for_explain = advise_transpose,
    .for_tune = propose_transpose,
};
