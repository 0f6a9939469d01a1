// ptxas works out floating-point code on constants itself, and not always as the hardware would.
// So a number that reaches such code is still computed as before, and only its other uses fold.
#include "rewrite/steps/specialize/fold_plan.h"

#include "analysis/dependence.h"
#include "rewrite/steps/specialize/narrowing.h"

static bool takes_literals(Op op) {
    static const Op ops[] = {OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_DIV, OP_REM,  OP_MIN, OP_MAX,
                             OP_AND, OP_OR,  OP_XOR, OP_SHL, OP_SHR, OP_SETP, OP_SELP};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (op == ops[i])
            return true;
    return false;
}

Division division_at(const Ranges *ranges, uint32_t instruction) {
    const Opcode *opcode = instruction_at(ranges->facts, instruction)->opcode;
    Sources sources = sources_of(ranges, instruction);
    return (Division){opcode->type, opcode->op == OP_REM, sources.at[1], sources.at[2]};
}

static bool has_one_result(const Instruction *instruction) {
    return instruction->operand_count > 1 && instruction->operands[0].flags == IS_WRITTEN &&
           instruction->operands[0].kind == OPERAND_REGISTER && instruction->operands[1].position;
}

static bool is_plain_source(const Operand *operand) {
    return operand->kind == OPERAND_REGISTER && operand->flags == IS_READ && !operand->value;
}

static Fold best_fold(const Ranges *ranges, uint32_t index) {
    const Instruction *instruction = instruction_at(ranges->facts, index);
    const Opcode *opcode = instruction->opcode;
    if (!may_run(ranges, index))
        return (Fold){.kind = FOLD_DROP};
    if (only_target(ranges, index))
        return (Fold){.kind = FOLD_JUMP};
    if (!has_one_result(instruction))
        return (Fold){.kind = FOLD_KEEP};
    bool moves_literal = opcode->op == OP_MOV && instruction->operands[1].kind == OPERAND_INTEGER;
    if (is_known(range_of(ranges, index, instruction->operands)))
        return (Fold){.kind = moves_literal ? FOLD_KEEP : FOLD_CONSTANT};
    if (!is_integer_code(instruction) && opcode->op != OP_SELP)
        return (Fold){.kind = FOLD_KEEP};
    Sources sources = sources_of(ranges, index);
    uint32_t passed = source_passed_on(opcode, &sources);
    // A compiler adds a literal 0 only to take a local object's address, which must stay plain.
    bool adds_literal = opcode->op == OP_ADD && operand_at(instruction, 2)->kind == OPERAND_INTEGER;
    if (passed && !adds_literal && is_plain_source(operand_at(instruction, passed)))
        return (Fold){FOLD_COPY, passed};
    if (!is_integer_code(instruction))
        return (Fold){.kind = FOLD_KEEP};
    if (opcode->op == OP_DIV || opcode->op == OP_REM)
        return (Fold){.kind = division_can_be_cheaper(division_at(ranges, index)) ? FOLD_DIVISION
                                                                                  : FOLD_KEEP};
    if (can_narrow(ranges, index))
        return (Fold){.kind = FOLD_NARROW};
    return (Fold){.kind = takes_literals(opcode->op) ? FOLD_LITERALS : FOLD_KEEP};
}

bool becomes_literal(const FoldPlan *plan, uint32_t instruction, const Operand *operand) {
    FoldKind kind = plan->folds[instruction].kind;
    Bounds bounds = range_of(&plan->ranges, instruction, operand);
    return (kind == FOLD_LITERALS || kind == FOLD_DIVISION || kind == FOLD_NARROW) &&
           is_plain_source(operand) && is_known(bounds) && bounds.bits > 1;
}

static bool is_still_read(const FoldPlan *plan, uint32_t index, const Operand *operand) {
    Fold fold = plan->folds[index];
    if (!reads_register(operand) || fold.kind == FOLD_DROP)
        return false;
    if (operand->flags & IS_GUARD)
        return !is_known(guard_holds(&plan->ranges, index));
    if (fold.kind == FOLD_COPY)
        return operand->position == fold.position;
    return fold.kind != FOLD_CONSTANT && fold.kind != FOLD_JUMP &&
           !becomes_literal(plan, index, operand);
}

static void add_webs_read(const FoldPlan *plan, uint32_t index, SparseSet *webs,
                          bool sources_only) {
    Facts *facts = plan->ranges.facts;
    OPERANDS_OF (operand, instruction_at(facts, index)) {
        uint32_t web = web_read(facts_webs(facts), index, operand);
        if (web != NONE && is_still_read(plan, index, operand) &&
            !(sources_only && operand->flags & (IS_GUARD | IN_ADDRESS)))
            set_add(webs, web);
    }
}

// A division that is kept may be one by 0, which ptxas would also work out in its own way.
static bool needs_unknown_sources(const FoldPlan *plan, uint32_t index) {
    const Function *function = plan->ranges.facts->function;
    const Instruction *instruction = &function->code.items[index];
    const Opcode *opcode = instruction->opcode;
    if (plan->folds[index].kind == FOLD_COPY)
        return opcode->type.kind == TYPE_FLOAT;
    OPERANDS_OF (operand, instruction)
        if (writes_register(operand) &&
            register_declaration(function, operand->id)->type.kind == TYPE_FLOAT)
            return true;
    return opcode->type.kind == TYPE_FLOAT || opcode->source_type.kind == TYPE_FLOAT ||
           ((opcode->op == OP_DIV || opcode->op == OP_REM) && plan->folds[index].kind == FOLD_KEEP);
}

// Whether ptxas could work it out if its sources were literals.
static bool has_known_sources(const FoldPlan *plan, uint32_t index) {
    const Instruction *instruction = instruction_at(plan->ranges.facts, index);
    OPERANDS_OF (operand, instruction)
        if (reads_register(operand) && !(operand->flags & IS_GUARD) &&
            !is_known(range_of(&plan->ranges, index, operand)))
            return false;
    return true;
}

static void keep_unknown(FoldPlan *plan) {
    Facts *facts = plan->ranges.facts;
    const Webs *webs = facts_webs(facts);
    SparseSet unknown = set_new(facts->arena, webs->count);
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        if (plan->folds[i].kind != FOLD_DROP && needs_unknown_sources(plan, i)) {
            plan->folds[i].kind = plan->folds[i].kind == FOLD_COPY ? FOLD_COPY : FOLD_KEEP;
            add_webs_read(plan, i, &unknown, true);
        }
    EACH_ID (web, unknown)
        EACH_ID (writer, lists_at(webs->writers, web)) {
            Fold *fold = &plan->folds[writer];
            if (fold->kind == FOLD_CONSTANT ||
                (fold->kind != FOLD_DROP && has_known_sources(plan, writer))) {
                fold->kind = FOLD_KEEP;
                add_webs_read(plan, writer, &unknown, true);
            }
        }
}

static void drop_unused(FoldPlan *plan) {
    Facts *facts = plan->ranges.facts;
    const Webs *webs = facts_webs(facts);
    uint32_t count = facts->function->code.count;
    SparseSet read = set_new(facts->arena, webs->count);
    bool *is_used = ARENA_ARRAY(facts->arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        const Instruction *instruction = instruction_at(facts, i);
        is_used[i] = !is_pure(facts->function, instruction) && !is_plain_load(instruction);
        if (is_used[i])
            add_webs_read(plan, i, &read, false);
    }
    EACH_ID (web, read)
        EACH_ID (writer, lists_at(webs->writers, web)) {
            is_used[writer] = true;
            add_webs_read(plan, writer, &read, false);
        }
    for (uint32_t i = 0; i < count; i++)
        plan->folds[i].kind = is_used[i] ? plan->folds[i].kind : FOLD_DROP;
}

// So that the blocks on either side become one.
static void drop_branches_to_next(FoldPlan *plan) {
    Facts *facts = plan->ranges.facts;
    for (uint32_t i = facts->function->code.count, next = i; i--;) {
        const Instruction *branch = instruction_at(facts, i);
        uint32_t target =
            branch->opcode->op == OP_BRA ? label_target(facts->function, branch->operands) : 0;
        if (target > i && target <= next)
            plan->folds[i].kind = FOLD_DROP;
        next = plan->folds[i].kind == FOLD_DROP ? next : i;
    }
}

static void count_gains(FoldPlan *plan) {
    Facts *facts = plan->ranges.facts;
    for (uint32_t i = 0; i < facts->function->code.count; i++) {
        const Instruction *instruction = instruction_at(facts, i);
        if (!plan->ranges.is_reached[facts->cfg.block_of[i]])
            continue;
        bool is_division = is_integer_code(instruction) &&
                           (instruction->opcode->op == OP_DIV || instruction->opcode->op == OP_REM);
        plan->divisions += is_division && plan->folds[i].kind != FOLD_KEEP;
        plan->branches +=
            plan->folds[i].kind == FOLD_JUMP ||
            (instruction_guard(instruction) && is_known(guard_holds(&plan->ranges, i)));
        plan->constants += plan->folds[i].kind == FOLD_CONSTANT || plan->folds[i].kind == FOLD_COPY;
        plan->narrowed += plan->folds[i].kind == FOLD_NARROW;
        OPERANDS_OF (operand, instruction)
            plan->constants += becomes_literal(plan, i, operand);
    }
}

FoldPlan plan_folds(Facts *facts, Givens *givens) {
    uint32_t count = facts->function->code.count;
    FoldPlan plan = {ranges_solve(facts, givens), .folds = ARENA_ARRAY(facts->arena, Fold, count)};
    for (uint32_t i = 0; i < count; i++)
        plan.folds[i] = best_fold(&plan.ranges, i);
    keep_unknown(&plan);
    drop_unused(&plan);
    drop_branches_to_next(&plan);
    count_gains(&plan);
    return plan;
}
