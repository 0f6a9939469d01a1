// `transpose threads|blocks y|z`: deals out the same coordinates in another order, so that
// neighbouring threads, or blocks, differ in y or z where they differed in x.
#include "ptx/linkage.h"
#include "ptx/special.h"
#include "rewrite/candidates.h"
#include "rewrite/site.h"
#include "rewrite/steps/memory/axis_strides.h"

// The axis of the coordinate that an operand reads; AXIS_COUNT for all at once; else NONE.
static uint32_t axis_read(const Function *function, const Operand *operand, const char *name) {
    if (operand->kind != OPERAND_SPECIAL ||
        !slice_is(function_text(function, operand_name(function->module->source->text, operand)),
                  name))
        return NONE;
    Slice whole = function_text(function, operand->span);
    char part = whole.data[whole.length - 1];
    return operand->flags & HAS_PART && part >= 'x' && part <= 'z' ? (uint32_t)(part - 'x')
                                                                   : AXIS_COUNT;
}

static const char *coordinate_name(bool of_threads) {
    return of_threads ? "%tid" : "%ctaid";
}

static const char *objection_to_special(const Function *function, const Instruction *instruction,
                                        const Operand *operand, bool of_threads) {
    uint32_t axis = axis_read(function, operand, coordinate_name(of_threads));
    if (axis != NONE && !function->is_kernel)
        return "reads a coordinate, which only the kernel's own code can be told";
    if (axis != NONE)
        return axis == AXIS_COUNT || instruction->opcode->source_type.bits != 32
                   ? "does not read one 32-bit coordinate"
                   : NULL;
    Slice name = function_text(function, operand->span);
    return special_kind(operand->id) == SPECIAL_CHANGING || operand->id == SPECIAL_ENVIRONMENT ||
                   slice_contains(name, of_threads ? "lane" : "cluster")
               ? "depends on where it runs"
               : NULL;
}

// Integers that are combined, and not looked at, come to the same in any order.
static bool commutes(const Facts *facts, uint32_t index) {
    const Opcode *opcode = instruction_at(facts, index)->opcode;
    bool is_unread = !lists_at(facts->liveness.born, index).count &&
                     !instruction_guard(instruction_at(facts, index));
    OPERANDS_OF (operand, instruction_at(facts, index))
        is_unread &= !reads_register(operand) ||
                     operand->id != operand_at(instruction_at(facts, index), 0)->id;
    return (opcode->op == OP_RED || (opcode->op == OP_ATOM && is_unread)) &&
           type_is_integer(opcode->type) && !opcode_has(opcode, "exch") &&
           !opcode_has(opcode, "cas") && !(opcode->traits & FENCE);
}

static const char *objection_to_opcode(const Facts *facts, uint32_t index, bool of_threads) {
    const Function *function = facts->function;
    const Instruction *instruction = instruction_at(facts, index);
    const Opcode *opcode = instruction->opcode;
    if (opcode->op == OP_CALL) {
        uint32_t callee = call_target(function, instruction);
        const Symbol *symbol = callee == NONE ? NULL : &function->module->symbols.items[callee];
        return symbol && (symbol->body != NONE || is_supplied_by_driver(symbol->name))
                   ? NULL
                   : "calls code that may read a coordinate";
    }
    if (opcode->op == OP_UNKNOWN || opcode->op == OP_MAPA || opcode->op == OP_GETCTARANK ||
        strstr(opcode->text, "cluster"))
        return "is not known, or is for a launch in clusters";
    if (opcode->traits & ATOMIC)
        return commutes(facts, index) || (!of_threads && opcode->space == SPACE_SHARED)
                   ? NULL
                   : "may show in which order they run";
    if (of_threads)
        return opcode->traits & (CONVERGENT | FENCE | WALL) ? "depends on which threads form a warp"
                                                            : NULL;
    bool orders_memory = opcode->traits & FENCE && opcode->traits & (LOADS | STORES);
    return opcode->op == OP_MEMBAR || opcode->op == OP_FENCE ||
                   (orders_memory && opcode->space != SPACE_SHARED)
               ? "may show in which order they run"
               : NULL;
}

typedef struct {
    const char *why; // NULL if there is none
    InstructionIn at;
} OrderObstacle;

static OrderObstacle find_order_obstacle(const Module *module, IdList functions, bool of_threads) {
    OrderObstacle found = {0};
    for (uint32_t k = 0; k < functions.count && !found.why; k++) {
        Arena scratch = {0};
        const Function *function = module->functions.items[functions.items[k]];
        const Facts *facts = facts_new(&scratch, function);
        for (uint32_t i = 0; i < function->code.count && !found.why; i++) {
            found = (OrderObstacle){objection_to_opcode(facts, i, of_threads), {function, i}};
            OPERANDS_OF (operand, instruction_at(facts, i))
                if (!found.why && operand->kind == OPERAND_SPECIAL)
                    found.why = objection_to_special(function, instruction_at(facts, i), operand,
                                                     of_threads);
        }
        arena_free(&scratch);
    }
    return found;
}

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
    IdVec tree = call_tree(site->arena, &site->reach->graph, kernel->index);
    OrderObstacle obstacle = find_order_obstacle(kernel->module, AS_LIST(tree), of_threads);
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

static void advise_transpose(Adviser *adviser) {
    const Function *kernel = adviser->kernel;
    uint32_t axis = find_better_axes(kernel).of_threads;
    if (axis && !find_order_obstacle(kernel->module, (IdList){&kernel->index, 1}, true).why)
        VEC_PUSH(adviser->arena, &adviser->hunches,
                 (Hunch){transposition(adviser->arena, true, axis),
                         "the time goes to accesses that are far apart along x"});
}

static const char *transposition_to_try(const Proposer *proposer, bool of_threads, uint32_t axis) {
    const uint32_t *sizes = of_threads ? proposer->launch.block : proposer->launch.grid;
    return axis && sizes[0] > 1 && sizes[axis] > 1 &&
                   !find_order_obstacle(proposer->kernel->module, proposer->functions, of_threads)
                        .why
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
