// `assume small-angles`: removes the path that sin, cos and tan take for huge arguments.
//
// The math library compares |x| with a bound, and beyond it reduces x with a table kept in local
// memory. The search starts from that table and climbs to the comparison, so a comparison with the
// same constant that leads elsewhere is never touched.
#include "analysis/dead_code.h"
#include "analysis/local_causes.h"
#include "analysis/values/algebra.h"
#include "rewrite/candidates.h"
#include "rewrite/steps/local_arrays.h"

#include <inttypes.h>
#include <math.h>

static const double float_bound = 105615, double_bound = 2147483648;

// A branch on a comparison of a value with a floating-point constant.
typedef struct {
    const Opcode *comparison; // NULL if the branch is on anything else
    double constant;
    bool jumps_if_true;
} Test;

static Test test_ending(Site *site, uint32_t block) {
    const Values *values = facts_values(site->facts);
    uint32_t last = site->facts->cfg.blocks[block].end - 1;
    const Instruction *branch = instruction_at(site->facts, last);
    const Operand *guard = instruction_guard(branch);
    uint32_t condition = guard ? value_read(values, last, guard) : NONE;
    if (branch->opcode->op != OP_BRA || condition == NONE)
        return (Test){0};
    bool negated;
    const Definition *test =
        made_by(values, value_unnegated(&values->numbering.table, condition, &negated));
    const Instruction *setp = test ? instruction_at(site->facts, test->instruction) : NULL;
    double bound;
    if (!setp || setp->opcode->op != OP_SETP || setp->operand_count != 3 ||
        !is_real_constant(values, test->instruction, operand_at(setp, 2), &bound))
        return (Test){0};
    return (Test){setp->opcode, bound, negated == ((guard->flags & IS_NEGATED) != 0)};
}

static bool compares_by(const Opcode *setp, const char *relations) {
    Slice rest = slice_of(relations);
    for (Slice relation; slice_next(&rest, ' ', &relation);) {
        char name[4] = {0};
        if (opcode_has(setp, memcpy(name, relation.data, relation.length)))
            return true;
    }
    return false;
}

// Whether `block` is where its one predecessor goes for an angle beyond the bound.
static bool is_large_side(Site *site, uint32_t block, Test test) {
    if (!test.comparison ||
        test.constant != (test.comparison->type.bits == 64 ? double_bound : float_bound))
        return false;
    IdList from = lists_at(site->facts->cfg.predecessors, block);
    bool large_if_true = compares_by(test.comparison, "gt ge gtu geu");
    bool by_jump = from.items[0] + 1 != block;
    return from.count == 1 && (large_if_true || compares_by(test.comparison, "lt le ltu leu")) &&
           by_jump == (test.jumps_if_true == large_if_true);
}

// Climbs from the table to the first block of the slow path. On the way there may be only the test
// for infinity and the table's own loop: any other choice would be the user's.
static uint32_t slow_path_around(Site *site, uint32_t marker, double *bound) {
    Facts *facts = site->facts;
    const uint32_t *parent = facts_dominators(facts)->parent,
                   *loop_of = facts_loops(facts)->innermost;
    for (uint32_t block = facts->cfg.block_of[marker]; parent[block] != NONE;
         block = parent[block]) {
        uint32_t above = parent[block];
        Test test = test_ending(site, above);
        *bound = test.constant;
        if (is_large_side(site, block, test))
            return block;
        bool is_loop_test = loop_of[above] != NONE &&
                            facts_loops(facts)->list.items[loop_of[above]].header == above;
        if (lists_at(facts->cfg.successors, above).count > 1 && !is_loop_test &&
            !(test.comparison && isinf(test.constant)))
            break;
    }
    return NONE;
}

typedef struct {
    Site *site;
    LocalMemory memory;
    bool *gone, *fills_table; // by instruction
    bool *block_gone;
} Pruner;

static bool is_only_slow_path(const Pruner *p, uint32_t top) {
    Site *site = p->site;
    for (uint32_t i = 0; i < site->function->code.count; i++) {
        const Instruction *instruction = instruction_at(site->facts, i);
        Op op = instruction->opcode->op;
        bool belongs = !has_traits(instruction, ~(uint32_t)(LOADS | READS_CARRY | WRITES_CARRY)) ||
                       op == OP_BRA || p->fills_table[i] ||
                       (op == OP_ST && instruction->opcode->space == SPACE_PARAM) ||
                       is_trig_slow_path(site->facts, i);
        if (!belongs && dominates(facts_dominators(site->facts), top, site->facts->cfg.block_of[i]))
            return pass_over(site, i, "%s shares its branch with the slow path", quote(site, i));
    }
    return true;
}

static void note_range(Site *site, double bound) {
    const char *range =
        bound == float_bound ? "|x| < 105615 in float" : "|x| < 2147483648 in double";
    const char *told = site->outcome->detail;
    if (!told)
        site->outcome->detail =
            format_string(site->arena, "results are wrong unless every angle has %s", range);
    else if (!strstr(told, range))
        site->outcome->detail = format_string(site->arena, "%s, %s", told, range);
}

static void cut_path(Pruner *p, uint32_t top) {
    Site *site = p->site;
    const Cfg *cfg = &site->facts->cfg;
    for (uint32_t block = 0; block < cfg_return_block(cfg); block++)
        if (dominates(facts_dominators(site->facts), top, block)) {
            p->block_gone[block] = true;
            memset(p->gone + cfg->blocks[block].first, true,
                   cfg->blocks[block].end - cfg->blocks[block].first);
        }
    uint32_t above = lists_at(cfg->predecessors, top).items[0], branch = cfg->blocks[above].end - 1;
    const Operand *target = operand_at(instruction_at(site->facts, branch), 0);
    uint32_t next = above + 1;
    while (p->block_gone[next])
        next++;
    p->gone[branch] = true;
    if (above + 1 == top && cfg->blocks[next].first != label_target(site->function, target))
        build(builder_at(&site->editor, point_before(&site->editor, branch)), "bra.uni", UNTYPED,
              operand_term(&site->editor, target));
    acted(site, "slow path");
}

// Labels, pragmas and braces that belong to the removed blocks go too.
static void remove_gone(Pruner *p) {
    const Function *function = p->site->function;
    Editor *editor = &p->site->editor;
    const uint32_t *block_of = p->site->facts->cfg.block_of;
    enum { FROM_GONE_CODE = 1, FROM_KEPT_CODE = 2 };
    uint8_t *jumped_to = ARENA_ARRAY(editor->arena, uint8_t, function->labels.count);
    bool *in_removed_braces = ARENA_ARRAY(editor->arena, bool, function->code.count);
    VEC_EACH (scope, &function->scopes) {
        uint32_t first = instruction_from(function, scope->span.begin),
                 end = instruction_from(function, scope->span.end);
        Slice text = function_text(function, scope->span);
        if (scope->parent != 0 || first == end || !p->block_gone[block_of[first]] ||
            block_of[first] != block_of[end - 1] || slice_contains(text, ".loc") ||
            slice_contains(text, ":") || slice_contains(text, ".pragma"))
            continue;
        remove_text(editor, scope->span);
        memset(in_removed_braces + first, true, end - first);
    }
    for (uint32_t i = 0; i < function->code.count; i++) {
        if (function->code.items[i].opcode->op == OP_BRA)
            jumped_to[operand_at(&function->code.items[i], 0)->id] |=
                p->gone[i] ? FROM_GONE_CODE : FROM_KEPT_CODE;
        if (p->gone[i] && !in_removed_braces[i])
            remove_instruction(editor, i);
    }
    for (uint32_t i = 0; i < function->labels.count; i++)
        if (jumped_to[i] == FROM_GONE_CODE &&
            p->block_gone[block_of[function->labels.items[i].instruction]] &&
            !function->module->is_debug)
            remove_text(editor, function->labels.items[i].statement);
    VEC_EACH (pragma, &function->pragmas)
        if (pragma->instruction != NONE && slice_is(pragma->text, "nounroll") &&
            p->block_gone[block_of[pragma->instruction]])
            remove_text(editor, pragma->span);
}

// An array that is left in place costs stack even if nothing uses it. So tables are taken out of
// it, and the objects above them move down by as much as their alignment allows.
static void shrink_array(Pruner *p, uint32_t array) {
    Site *site = p->site;
    uint32_t symbol = p->memory.arrays.items[array];
    bool *has_left = ARENA_ARRAY(site->arena, bool, p->memory.objects.count), is_named = false,
         is_rigid = false;
    for (uint32_t id = 0; id < p->memory.objects.count; id++)
        has_left[id] = p->memory.objects.items[id].cause == CAUSE_TRIG_SLOW_PATH;
    VEC_EACH (use, &p->memory.uses)
        if (use->array == array && !p->gone[use->instruction]) {
            has_left[use->object] &= use->kind != USE_ACCESS && use->kind != USE_OBJECT;
            is_rigid |= use->kind == USE_ACCESS && use->is_direct;
        }
    for (uint32_t i = 0; i < site->function->code.count; i++)
        OPERANDS_OF (operand, instruction_at(site->facts, i))
            is_named |= !p->gone[i] && operand->kind == OPERAND_SYMBOL && operand->id == symbol;
    if (site->function->module->symbols.items[symbol].owner == NONE)
        return;
    if (!is_named)
        drop_array(site, symbol);
    else if (!is_rigid)
        close_gaps(site, &p->memory, array, has_left, p->gone);
}

static void apply_small_angles(Site *site) {
    Facts *facts = site->facts;
    uint32_t count = site->function->code.count, paths_before = site->outcome->acted_on;
    Pruner p = {site, local_memory_explain(facts), ARENA_ARRAY(facts->arena, bool, count),
                ARENA_ARRAY(facts->arena, bool, count),
                ARENA_ARRAY(facts->arena, bool, facts->cfg.count)};
    VEC_EACH (use, &p.memory.uses)
        p.fills_table[use->instruction] =
            p.memory.objects.items[use->object].cause == CAUSE_TRIG_SLOW_PATH;

    for (uint32_t i = 0; i < count; i++) {
        if (p.gone[i] || !is_reachable(facts, i) || !is_trig_slow_path(site->facts, i))
            continue;
        double bound = 0;
        uint32_t top = slow_path_around(site, i, &bound);
        if (top == NONE && !is_trig_reduction(site->function))
            pass_over(site, i, "the library's test of the angle was not found above %s",
                      quote(site, i));
        if (top != NONE && is_only_slow_path(&p, top)) {
            cut_path(&p, top);
            note_range(site, bound);
        }
    }
    if (site->outcome->acted_on == paths_before)
        return;
    const bool *dead = newly_dead(facts, p.gone, &(IdVec){0});
    for (uint32_t i = 0; i < count; i++)
        p.gone[i] |= dead[i];
    remove_gone(&p);
    for (uint32_t array = 0; array < p.memory.arrays.count; array++)
        shrink_array(&p, array);
    expect(site, (Effect){0});
}

static void advise_small_angles(Adviser *adviser) {
    if (adviser->costs_stack[CAUSE_TRIG_SLOW_PATH])
        add_idea(adviser,
                 (Idea){AIM_STACK, 10, "assume small-angles",
                        .assumption = "every angle is below 105615 (float) or 2^31 (double)"});
}

const StepSpec step_small_angles = {
    .form = "assume small-angles",
    .apply = apply_small_angles,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no trigonometric slow path",
    .effect = EFFECT_NO_LOCAL,
    .is_assumption = true,
    .source_words = {[IN_CUDA] = "__builtin_assume(fabs(x) < 100) before sin(x)"},
    .for_explain = advise_small_angles,
};
