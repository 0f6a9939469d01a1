// `coarsen`: a second kernel, each of whose blocks does the work of N. The kernel is first copied
// as it is, and the copy is then edited.
#include "ptx/coarse.h"
#include "rewrite/steps/coarsen/advice.h"
#include "rewrite/steps/coarsen/lockstep.h"

static const char *describe(const Site *site, Obstacle obstacle) {
    const Function *function = obstacle.at.function;
    if (!function)
        return obstacle.why;
    if (function == site->function)
        return format_string(site->arena, "%s %s", quote(site, obstacle.at.instruction),
                             obstacle.why);
    return format_string(site->arena, "`%s` in %s %s",
                         instruction_text(site->arena, function, obstacle.at.instruction),
                         function->name, obstacle.why);
}

// The copy has the same obstacles, and a warning is given once.
static bool is_passable(Site *site, Obstacle obstacle) {
    uint32_t at = obstacle.at.function == site->function ? obstacle.at.instruction : NONE;
    if (!obstacle.why)
        return true;
    return (obstacle.is_suspicion ? unsafe : refuse)(site, at, "%s", describe(site, obstacle));
}

static void copy_kernel(Site *site, uint32_t axis) {
    const Function *kernel = site->function;
    Editor editor = {.arena = site->arena, .function = kernel, .edits = site->copies};
    uint32_t edits_before = site->copies->count;
    Uncopyable stuck = share_lasting_variables(&editor);
    if (stuck.function)
        refuse(site, NONE, "%s", stuck.why);
    if (site->copies->count > edits_before)
        return;

    Patchwork copy = {.text.arena = site->arena};
    const char *parameter = format_string(
        site->arena, ".param .u32 %s", coarse_parameter_name(site->arena, site->step->count, axis));
    uint32_t at = kernel->name_span.end;
    patchwork_borrow(&copy, kernel, (Span){kernel->span.begin, kernel->name_span.begin});
    buffer_add(&copy.text, slice_of(coarse_name(site->arena, kernel->name)));
    if (kernel->parameter_count) {
        at = kernel->declarations.items[header_count(kernel) - 1].statement.end;
        patchwork_borrow(&copy, kernel, (Span){kernel->name_span.end, at});
        buffer_print(&copy.text, ", %s", parameter);
    } else {
        Slice rest = slice_trim(function_text(kernel, (Span){at, kernel->span.end}));
        bool has_list = slice_starts_with(rest, "(");
        Span list = {at,
                     has_list ? (uint32_t)(rest.data - kernel->module->source->text.data) + 1 : at};
        patchwork_borrow(&copy, kernel, list);
        buffer_print(&copy.text, has_list ? "%s" : "(%s)", parameter);
        at = list.end;
    }
    patchwork_borrow(&copy, kernel, (Span){at, kernel->span.end});
    Point below = {.offset = point_after_text(&editor, kernel->span).offset};
    emit(&editor, below, "// The kernel above, with the work of %u blocks in each.",
         site->step->count);
    emit_patchwork(&editor, below, &copy, kernel->span.begin);
}

static bool is_new(Site *site, uint32_t axis) {
    const Function *kernel = site->function;
    if (coarsening_in(kernel).kernel)
        return site->has_copied || refuse(site, NONE, "%s is coarsened already", kernel->name);
    const char *names[] = {coarse_name(site->arena, kernel->name),
                           coarse_parameter_name(site->arena, site->step->count, axis)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!string_is(fresh_name(&site->editor, names[i]), names[i]))
            return refuse(site, NONE, "the name %s is taken", names[i]);
    return true;
}

static void apply_coarsen(Site *site) {
    uint32_t axis = step_has(site->step, "y");
    if (site->step->count < 2) {
        refuse(site, NONE, "each block does the work of one already");
        return;
    }
    if (!site->function->code.count || !is_new(site, axis))
        return;
    Branches *branches = branches_new(site->facts->arena, &site->reach->graph, site->facts);
    Leavers leavers = find_leavers(branches);
    if (!is_passable(site, obstacle_to_turns(branches, axis)) ||
        !is_passable(site, leavers.obstacle))
        return;
    bool is_serial = step_has(site->step, "serial");
    LockstepPlan plan =
        is_serial ? (LockstepPlan){0} : plan_lockstep(branches, site->step->count, axis);
    if (step_has(site->step, "interleaved") && !is_passable(site, plan.obstacle))
        return;
    if (!coarsening_in(site->function).kernel) {
        copy_kernel(site, axis);
        return;
    }

    Turns turns = begin_turns(site, axis);
    if (plan.obstacle.why)
        site->outcome->detail =
            format_string(site->arena, "serial, as %s", describe(site, plan.obstacle));
    else if (!is_serial)
        write_lockstep(site, &plan, &turns);
    loop_over_turns(site, branches, &turns, &leavers);
    acted(site, "kernel");
    expect(site, (Effect){0});
}

const StepSpec step_coarsen = {
    .form = "coarsen N [interleaved|serial] [along x|y]",
    .largest = 64,
    .apply = apply_coarsen,
    .extent = ON_KERNELS,
    .nothing_found = "there is no kernel with code",
    .effect = EFFECT_OWN_CODE,
    .multiplies_code = true,
    .changes_launch = true,
    .in_source = coarsen_in_source,
    .for_explain = advise_coarsen,
    .for_tune = propose_coarsen,
};
