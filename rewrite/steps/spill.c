// `spill to shared`: lets ptxas put its spills in shared memory (CUDA 13).
#include "analysis/footprint.h"
#include "rewrite/candidates.h"
#include "rewrite/steps/shared_space.h"

enum { FIRST_VERSION = 87, OLDEST_RAISED = 70 };

static bool ptxas_allows_it(Site *site) {
    const Function *kernel = site->function;
    const CallGraph *graph = &site->reach->graph;
    if (kernel->module->is_debug)
        return refuse(site, NONE, "ptxas does not spill to shared memory in code built with -G");
    if (site->linking)
        return refuse(site, NONE, "ptxas spills to shared memory only in a whole program, and %s",
                      site->linking);
    if (kernel->module->version && kernel->module->version < OLDEST_RAISED)
        return refuse(site, NONE,
                      "the pragma needs .version 8.7, and raising one this old could change what "
                      "the code means");
    if (footprint_of(graph, kernel).has_dynamic_shared || site->dynamic_shared > 0)
        return refuse(
            site, NONE,
            "ptxas does not spill to shared memory in a kernel with dynamic shared memory");
    IdVec tree = call_tree(site->arena, graph, kernel->index);
    EACH_ID (index, tree) {
        const Function *function = kernel->module->functions.items[index];
        if (is_recursive(site, function))
            return refuse(site, NONE, "%s is recursive", function->name);
    }
    return shared_may_grow(site, kernel) && has_block_bound(site, kernel);
}

static void apply_spill_to_shared(Site *site) {
    Editor *editor = &site->editor;
    if (!ptxas_allows_it(site))
        return;
    if (raise_version(editor, FIRST_VERSION))
        site->outcome->detail = ".version was raised to 8.7 for the pragma";
    bool is_there = false;
    VEC_EACH (pragma, &site->function->pragmas)
        is_there |= slice_is(pragma->text, "enable_smem_spilling");
    if (!is_there)
        emit_declaration(editor, ".pragma \"enable_smem_spilling\";");
    acted(site, NULL);
    expect(site, (Effect){0});
}

static void advise_shared_spills(Adviser *adviser) {
    add_idea(adviser,
             (Idea){AIM_PRESSURE, 70, "spill to shared", .block = bound_for_shared(adviser),
                    .takes_shared = true, .moves_spills = true});
}

static void propose_shared_spills(Proposer *proposer) {
    if (proposer->lacks_registers)
        add_move(proposer, (Move){SLOT_PRESSURE, 30, "spill to shared", .needs_block = true});
}

const StepSpec step_spill_to_shared = {
    .form = "spill to shared",
    .apply = apply_spill_to_shared,
    .extent = ON_KERNELS,
    .nothing_found = "there is no kernel",
    .effect = EFFECT_SHARED_SPILLS,
    .source_words = {[IN_CUDA] =
                         "asm volatile(\".pragma \\\"enable_smem_spilling\\\";\"); in the kernel",
                     [IN_WARP] = "enable_cuda_smem_spilling=True in @wp.kernel"},
    .for_explain = advise_shared_spills,
    .for_tune = propose_shared_spills,
};
