#include "rewrite/steps/coarsen/turns.h"

#include "analysis/footprint.h"
#include "ptx/coarse.h"

Turns begin_turns(Site *site, uint32_t axis) {
    Editor *editor = &site->editor;
    Footprint footprint = footprint_of(&site->reach->graph, site->function);
    Turns turns = {site->step->count,
                   axis,
                   declare_register(editor, fresh_name(editor, "%block_index"), B32),
                   declare_register(editor, fresh_name(editor, "%block_count"), B32),
                   declare_register(editor, fresh_name(editor, "%block_end"), B32),
                   label_term(fresh_name(editor, "$L__turn")),
                   footprint.static_shared || footprint.has_dynamic_shared};
    Builder out = builder_at(editor, point_at_entry(editor));
    Term parameter = symbol_term(coarse_parameter_name(site->arena, turns.factor, axis));
    build(out, "ld.param", U32, turns.count, address_term(parameter, 0));
    build(out, "mov", U32, turns.index, symbol_term(axis ? "%ctaid.y" : "%ctaid.x"));
    build(out, "mul.lo", U32, turns.index, turns.index, immediate(turns.factor));
    build(out, "add", U32, turns.end, turns.index, immediate(turns.factor));
    return turns;
}

static void replace_grid(Site *site, const Turns *turns, const Instruction *instruction) {
    OPERANDS_OF (operand, instruction) {
        GridRole role = grid_role(site->function, operand, turns->axis);
        if (role)
            replace_text(&site->editor, operand->span,
                         (role == BLOCK_INDEX ? turns->index : turns->count).name);
    }
}

static Builder replacing(Site *site, uint32_t instruction) {
    Editor *editor = &site->editor;
    return guarded(builder_at(editor, replace_instruction(editor, instruction)),
                   guard_of(editor, instruction));
}

static void leave_lanes_out(Site *site, const Branches *branches, const Leavers *leavers,
                            Term lanes) {
    Editor *editor = &site->editor;
    EACH_ID (branch, leavers->partings) {
        uint32_t last = last_of(branches, branch);
        Term taken = guard_of(editor, last);
        bool leaves = side_without(branches, branch, MEETS_LANES) == block_taken(branches, branch);
        build(commented(builder_at(editor, point_before(editor, last)), "the lanes that go on"),
              "vote.sync.ballot", B32, lanes, leaves ? negated(taken) : taken, lanes);
    }
    EACH_ID (index, leavers->masked) {
        const Instruction *instruction = instruction_at(site->facts, index);
        const Operand *mask =
            &instruction
                 ->operands[instruction->operand_count - 1 - !!instruction_guard(instruction)];
        Term remaining = temporary(editor, 32);
        build(builder_at(editor, point_before(editor, index)), "and", B32, remaining, lanes,
              operand_term(editor, mask));
        replace_text(editor, mask->span, remaining.name);
    }
}

static bool copies_asynchronously(const Instruction *instruction) {
    return instruction->opcode->op == OP_CP_ASYNC;
}

// The next turn must find the block as a new one is: nothing in flight, and its warps whole.
static void end_turn(Site *site, Builder out, const Branches *branches, const Turns *turns) {
    Editor *editor = &site->editor;
    Term is_last = temporary(editor, 1);
    build(out, "add", U32, turns->index, turns->index, immediate(1));
    build(out, "setp.ge", U32, is_last, turns->index, turns->end);
    build_terms(guarded(out, is_last), "ret", UNTYPED, NULL, 0);
    if (find_in_tree(branches->graph, site->function, copies_asynchronously).function)
        build_terms(out, "cp.async.wait_all", UNTYPED, NULL, 0);
    if (turns->has_shared)
        build(out, "bar.sync", UNTYPED, immediate(0));
    if (branches->deeds_ahead[0] & (MEETS_LANES | NEEDS_WARP) &&
        site->function->module->version >= 60)
        build(out, "bar.warp.sync", UNTYPED, immediate(-1));
    build_branch(out, turns->top);
}

void loop_over_turns(Site *site, const Branches *branches, const Turns *turns,
                     const Leavers *leavers) {
    Editor *editor = &site->editor;
    Builder out = builder_at(editor, point_at_entry(editor));
    Term next = label_term(fresh_name(editor, "$L__next_turn")), is_idle = temporary(editor, 1),
         lanes = temporary(editor, 32);
    build(out, "min", U32, turns->end, turns->end, turns->count);
    build(out, "setp.ge", U32, is_idle, turns->index, turns->end);
    build_terms(guarded(out, is_idle), "ret", UNTYPED, NULL, 0);
    place_label(out, turns->top);
    build_pragma(out, "nounroll");
    if (leavers->partings.count)
        build_move(out, lanes, immediate(-1));
    leave_lanes_out(site, branches, leavers, lanes);

    for (uint32_t i = 0; i < site->function->code.count; i++) {
        const Instruction *instruction = instruction_at(site->facts, i);
        Op op = instruction->opcode->op;
        if (op == OP_RET || op == OP_EXIT)
            build_branch(replacing(site, i), next);
        else
            replace_grid(site, turns, instruction);
    }
    uint32_t brace = site->function->scopes.items[0].span.end - 1;
    out.point = point_before_text(editor, (Span){brace, brace + 1});
    place_label(out, next);
    end_turn(site, out, branches, turns);
}
