#include "rewrite/steps/coarsen/obstacles.h"

#include "analysis/footprint.h"
#include "ptx/coarse.h"
#include "ptx/linkage.h"
#include "ptx/special.h"
#include "rewrite/steps/coarsen/waiting.h"

static Slice special_name(const Function *function, const Operand *operand) {
    return function_text(function, operand_name(function->module->source->text, operand));
}

// Without a selector it is all axes at once.
GridRole grid_role(const Function *function, const Operand *operand, uint32_t axis) {
    if (operand->kind != OPERAND_SPECIAL)
        return NOT_OF_GRID;
    Slice name = special_name(function, operand), whole = function_text(function, operand->span);
    char part = whole.data[whole.length - 1];
    if (operand->flags & HAS_PART && part != "xy"[axis] && part != "rg"[axis])
        return NOT_OF_GRID;
    return slice_is(name, "%ctaid")    ? BLOCK_INDEX
           : slice_is(name, "%nctaid") ? BLOCK_COUNT
                                       : NOT_OF_GRID;
}

static const char *objection_to_operand(const Function *function, const Instruction *instruction,
                                        const Operand *operand, uint32_t axis) {
    if (operand->kind != OPERAND_SPECIAL)
        return NULL;
    Slice name = special_name(function, operand);
    if (grid_role(function, operand, axis)) {
        if (!function->is_kernel)
            return "reads the grid, which only the kernel's own code can be told";
        return operand->flags & HAS_PART && instruction->opcode->source_type.bits == 32
                   ? NULL
                   : "does not read one 32-bit coordinate";
    }
    if (slice_contains(name, "cluster"))
        return "is for a launch in clusters";
    if (slice_starts_with(name, "%reserved_smem"))
        return "has state that lasts until its block ends";
    return special_kind(operand->id) == SPECIAL_BLOCK && !slice_is(name, "%ctaid")
               ? "reads what each block is given anew"
               : NULL;
}

static const char *objection_to_barrier(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    bool reduces = opcode->op == OP_BAR_RED || opcode->op == OP_BARRIER_RED;
    if (opcode_has(opcode, "cluster"))
        return "is for a launch in clusters";
    return !opcode_has(opcode, "warp") && operand_at(instruction, reduces ? 3 : 1)->kind
               ? "is a barrier for part of the block, whose warps may not end a turn together"
               : NULL;
}

static const char *objection_to_opcode(const Function *function, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    static const char *const lasting[] = {"mbarrier", "tcgen05",   "setmaxnreg", "bulk",
                                          "st.async", "red.async", "alloca",     "fabric"};
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (strstr(opcode->text, lasting[i]))
            return "has state that lasts until its block ends";
    switch (opcode->op) {
    case OP_BAR:
    case OP_BAR_RED:
    case OP_BARRIER:
    case OP_BARRIER_RED:
        return objection_to_barrier(instruction);
    case OP_MAPA:
    case OP_GETCTARANK:
    case OP_CLUSTER_TRY_CANCEL:
        return "is for a launch in clusters";
    case OP_GRIDDEPCONTROL:
        return "counts blocks for another launch";
    case OP_EXIT:
        return function->is_kernel ? NULL : "would end the later turns too";
    case OP_UNKNOWN:
        return "is not known";
    default:
        return reads_grid_barrier(instruction) ? "is for a cooperative launch" : NULL;
    }
}

static const char *objection_to(const Function *function, const Instruction *instruction,
                                uint32_t axis) {
    const char *why = objection_to_opcode(function, instruction);
    uint32_t callee =
        instruction->opcode->op == OP_CALL ? call_target(function, instruction) : NONE;
    if (callee != NONE && function->module->symbols.items[callee].is_extern &&
        function->module->symbols.items[callee].body == NONE &&
        !is_supplied_by_driver(function->module->symbols.items[callee].name))
        return "calls another module, which may read the grid";
    OPERANDS_OF (operand, instruction)
        why = why ? why : objection_to_operand(function, instruction, operand, axis);
    return why;
}

// A thread that returns from it may be on its way to exit.
static Obstacle parting_in_callee(Branches *callee) {
    EACH_ID (block, callee->facts->cfg.order) {
        uint32_t meeting = callee->is_divergent[block]
                               ? first_deed(callee, block, MEETS_BLOCK | MEETS_LANES)
                               : NONE;
        if (meeting != NONE)
            return obstacle_at(callee->facts, meeting,
                               "may wait for threads that have finished their turn");
    }
    return (Obstacle){0};
}

static Obstacle obstacle_in(const Branches *kernel, const Function *function, uint32_t axis) {
    for (uint32_t i = 0; i < function->code.count; i++) {
        const char *why = objection_to(function, &function->code.items[i], axis);
        if (why)
            return (Obstacle){why, {function, i}, false};
    }
    // ptxas takes the warp to be whole after it, and may keep the turn in a uniform register.
    uint32_t again = recursive_call(kernel->graph, function);
    if (again != NONE)
        return (Obstacle){
            "is recursive, so a warp may not end a turn together", {function, again}, false};
    Arena scratch = {0};
    Facts *facts = function->is_kernel ? kernel->facts : facts_new(&scratch, function);
    Obstacle found = function->is_kernel
                         ? (Obstacle){0}
                         : parting_in_callee(branches_new(&scratch, kernel->graph, facts));
    uint32_t poll = found.why ? NONE : find_wait(kernel->graph, facts, ANOTHER_BLOCK);
    if (poll != NONE)
        found = (Obstacle){"may wait for another block, whose turn would never come",
                           {function, poll},
                           .is_suspicion = true};
    arena_free(&scratch);
    return found;
}

static bool has_room_for_count(const Function *kernel) {
    uint64_t most = kernel->module->version >= 81 ? 32764 : 4352, end = 0;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Declaration *parameter = &kernel->declarations.items[i];
        end = round_up(end, MAX(parameter->align, 1)) + parameter->bytes;
    }
    return end + sizeof(uint32_t) <= most;
}

Obstacle obstacle_to_turns(const Branches *kernel, uint32_t axis) {
    static const char *const directives[] = {".reqnctapercluster", ".explicitcluster",
                                             ".maxclusterrank", ".blocksareclusters"};
    const Function *function = kernel->facts->function;
    Slice header = function_text(
        function, (Span){function->name_span.end, function->scopes.items[0].span.begin});
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        if (slice_contains(header, directives[i]))
            return (Obstacle){.why =
                                  format_string(kernel->arena, "%s makes it a launch in clusters",
                                                directives[i])};
    if (!coarsening_in(function).kernel && !has_room_for_count(function))
        return (Obstacle){.why = "its parameters leave no room for the count of blocks"};
    Obstacle suspicion = {0};
    IdVec tree = call_tree(kernel->arena, kernel->graph, function->index);
    EACH_ID (index, tree) {
        Obstacle found = obstacle_in(kernel, function->module->functions.items[index], axis);
        if (found.why && !found.is_suspicion)
            return found;
        suspicion = suspicion.why ? suspicion : found;
    }
    return suspicion;
}
