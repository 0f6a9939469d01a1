// `roles`: new counts for a kernel's setmaxnreg instructions.
#include "rewrite/steps/roles.h"

#include "analysis/roles/role_splits.h"
#include "ptx/target.h"
#include "rewrite/candidates.h"

#include <stdlib.h>

static void add_detail(Site *site, const char *text) {
    const char *earlier = site->outcome->detail;
    if (!earlier || !strstr(earlier, text))
        site->outcome->detail =
            earlier ? format_string(site->arena, "%s; %s", earlier, text) : text;
}

// Which warps call a function is not followed.
static bool callees_lack_roles(Site *site) {
    IdVec tree = call_tree(site->arena, &site->reach->graph, site->function->index);
    for (uint32_t i = 1; i < tree.count; i++) {
        const Function *callee = site->function->module->functions.items[tree.items[i]];
        if (role_plan_of(site->arena, callee).budgets.count)
            return tree_lacks(site, callee, is_setmaxnreg, "relies on the kernel's register count");
    }
    return true;
}

// Only "inc" or "dec" and the number change, so the guard and the layout stay.
static void write_budgets(Site *site, const RolePlan *before, const RolePlan *after) {
    for (uint32_t i = 0; i < after->budgets.count; i++) {
        const RoleBudget *old = &before->budgets.items[i], *new = &after->budgets.items[i];
        const Instruction *instruction = instruction_at(site->facts, new->instruction);
        Slice rest = function_text(site->function, instruction->span);
        if (old->is_inc != new->is_inc && slice_skip_past(&rest, old->is_inc ? ".inc" : ".dec")) {
            uint32_t end = instruction->span.end - (uint32_t)rest.length;
            replace_text(&site->editor, (Span){end - (uint32_t)strlen("inc"), end},
                         new->is_inc ? "inc" : "dec");
            add_detail(site, format_string(site->arena, "%u is now %s", new->count,
                                           new->is_inc ? "an inc" : "a dec"));
        }
        if (old->count != new->count)
            replace_text(&site->editor, operand_at(instruction, 0)->span,
                         format_string(site->arena, "%u", new->count));
    }
}

static bool object_to_block(Site *site, const RolePlan *plan) {
    uint32_t at = plan->budgets.items[0].instruction;
    if (plan->budgets.count > MOST_ROLES)
        return unsafe(site, at, "%s has more than %d setmaxnreg, which are too many to follow",
                      site->function->name, MOST_ROLES);
    return unsafe(
        site, at,
        "the largest block of %s is not made of whole warpgroups of %d threads, so its pool "
        "of registers is not known",
        site->function->name, WARPGROUP_THREADS);
}

static void require_full_block(Site *site, RolePlan *plan, uint32_t hanging_block) {
    plan->required[0] = plan->bound;
    set_directive(&site->editor, MAXNTID,
                  format_string(site->arena, ".reqntid %u, 1, 1", plan->bound));
    add_detail(site, format_string(site->arena,
                                   "a block of %u threads could hang, so a .reqntid now lets only "
                                   "%u launch",
                                   hanging_block, plan->bound));
}

// A plan that is safe even if ptxas ignored the original's setmaxnreg is safe either way. Whether
// it did is read later.
static PoolVerdict judge_change(Arena *arena, const Gpu *gpu, const RoleMap *map, RolePlan before,
                                const RolePlan *after) {
    if (has_bound_alone(gpu, &before)) {
        PoolVerdict verdict = judge_pool(arena, gpu, map, &before, after);
        if (!verdict.objection)
            return verdict;
    }
    before.entry = expected_entry(gpu, &before);
    return judge_pool(arena, gpu, map, &before, after);
}

static bool adopt(Site *site, const Gpu *gpu, RolePlan *plan, bool has_new_counts) {
    RolePlan before = role_plan_of(site->arena, site->function);
    plan->entry = has_new_counts ? entry_ceiling(gpu, plan) : expected_entry(gpu, plan);
    uint32_t threads = mappable_block(gpu, plan);
    if (!threads) {
        VEC_EACH (budget, &plan->budgets)
            budget->is_inc = has_new_counts ? budget->count > plan->entry : budget->is_inc;
        write_budgets(site, &before, plan);
        return object_to_block(site, plan);
    }
    RoleMap map = role_map_of(site->arena, site->facts, plan, threads);
    if (has_new_counts || illegal_action(&map, plan) != NONE)
        settle_actions(gpu, &map, plan);
    PoolVerdict verdict = judge_change(site->arena, gpu, &map, before, plan);
    if (verdict.objection && !unsafe(site, verdict.at, "%s", verdict.objection))
        return false;
    if (!verdict.objection)
        add_detail(site, verdict.account);
    if (has_bound_alone(gpu, plan))
        add_detail(site, "with no limit, ptxas may ignore setmaxnreg");
    write_budgets(site, &before, plan);
    if (!verdict.objection && verdict.hanging_block)
        require_full_block(site, plan, verdict.hanging_block);
    return true;
}

// Every GPU that has setmaxnreg has the same registers, and the result is checked on each.
static const Gpu *gpu_of(Site *site) {
    Gpus gpus = site_gpus(site);
    return gpus.count ? gpus.items[0] : gpu_find(DEFAULT_TARGET.number);
}

bool keeps_roles(Site *site, RolePlan *plan) {
    if (!callees_lack_roles(site))
        return false;
    if (!plan->budgets.count)
        return true;
    if (entry_ceiling(gpu_of(site), plan))
        return adopt(site, gpu_of(site), plan, false);
    return unsafe(site, plan->budgets.items[0].instruction,
                  "with no block bound, -maxrregcount would decide the pool of setmaxnreg; put "
                  "`block N` first");
}

static void apply_roles(Site *site) {
    const Strings *counts = &site->step->names;
    const char *name = site->function->name;
    RolePlan plan = role_plan_of(site->arena, site->function);
    if (!callees_lack_roles(site))
        return;
    if (!plan.budgets.count) {
        pass_over(site, NONE, "%s has no setmaxnreg", name);
    } else if (plan.budgets.count != counts->count) {
        refuse(site, plan.budgets.items[0].instruction,
               "%s has %u setmaxnreg, and the step gives %u count%s", name, plan.budgets.count,
               counts->count, plural(counts->count));
    } else if (!entry_ceiling(gpu_of(site), &plan)) {
        refuse(
            site, NONE,
            "the directives of %s set no count at entry; put `block N` and `limit blocks 1` first",
            name);
    } else {
        for (uint32_t i = 0; i < counts->count; i++)
            plan.budgets.items[i].count = (uint32_t)strtoul(counts->items[i], NULL, 10);
        if (!adopt(site, gpu_of(site), &plan, true))
            return;
        acted(site, NULL);
        expect(site, (Effect){.mnemonic = "USETMAXREG", .if_missing = "ptxas ignored setmaxnreg"});
    }
}

static RoleSplits splits_of(Arena *arena, const Function *kernel, const RoleNeeds *needs) {
    const Gpu *gpu = gpu_find(module_target(kernel->module).number);
    return gpu ? role_splits(arena, gpu, kernel, needs) : (RoleSplits){0};
}

static const char *step_for(Arena *arena, const RoleBudgets *split) {
    Buffer step = {.arena = arena};
    buffer_print(&step, "roles");
    VEC_EACH (budget, split)
        buffer_print(&step, " %u", budget->count);
    return buffer_string(&step);
}

static const char *roles_in_source(const SourceQuery *query) {
    Arena *arena = query->arena;
    RoleBudgets own = role_plan_of(arena, query->kernel).budgets;
    const Strings *counts = &query->step->names;
    Strings changes = {0};
    for (uint32_t i = 0; i < MIN(own.count, counts->count); i++)
        if (!string_is(counts->items[i], format_string(arena, "%u", own.items[i].count)))
            strings_add_once(
                arena, &changes,
                format_string(arena, "%s in place of %u", counts->items[i], own.items[i].count));
    Buffer text = {.arena = arena};
    VEC_EACH (change, &changes)
        buffer_print(&text, "%s%s", text.length ? ", and " : "setmaxnreg ", *change);
    if (query->language == IN_TRITON)
        buffer_print(&text, ", by the registers given to warp_specialize");
    return changes.count && query->language != IN_WARP ? buffer_string(&text) : NULL;
}

static uint32_t registers_moved(const RoleBudgets *own, const RoleBudgets *split) {
    uint32_t moved = 0;
    for (uint32_t i = 0; i < own->count; i++)
        moved += (uint32_t)abs((int)own->items[i].count - (int)split->items[i].count);
    return moved;
}

static void advise_roles(Adviser *adviser) {
    Arena *arena = adviser->arena;
    if (!adviser->spills && !adviser->hangs)
        return;
    RoleBudgets own = role_plan_of(arena, adviser->kernel).budgets;
    RoleSplits splits = splits_of(arena, adviser->kernel, &adviser->role_needs);
    VEC_EACH (split, &splits)
        add_idea(adviser, (Idea){adviser->hangs ? AIM_LAUNCH : AIM_BOUNDS, 35,
                                 step_for(arena, split), .distance = registers_moved(&own, split)});
}

static void propose_roles(Proposer *proposer) {
    RoleSplits splits = splits_of(proposer->arena, proposer->kernel, &(RoleNeeds){0});
    VEC_EACH (split, &splits)
        add_move(proposer,
                 (Move){SLOT_LIMIT, 5, step_for(proposer->arena, split), .family = "roles"});
}

static bool is_budget(const char *word) {
    int64_t count;
    return slice_to_number(slice_of(word), LEAST_BUDGET, LARGEST_BUDGET, &count) &&
           count % BUDGET_UNIT == 0;
}

static const ArgumentKind budget_argument = {"N...", "a multiple of 8 from 24 to 256", is_budget};

const StepSpec step_roles = {
    .form = "roles N...",
    .largest = LARGEST_BUDGET,
    .arguments = {&budget_argument},
    .apply = apply_roles,
    .extent = ON_KERNELS,
    .nothing_found = "there is no kernel",
    .effect = EFFECT_INSTRUCTION,
    .in_source = roles_in_source,
    .for_explain = advise_roles,
    .for_tune = propose_roles,
};
