#include "tool/advice/ideas.h"

#include "analysis/facts.h"
#include "analysis/flow/calls.h"
#include "rewrite/steps/table.h"
#include "tool/inputs/metadata.h"

// Of the levels with equal registers, only the highest is kept.
static void add_levels(Adviser *adviser, int64_t blocks_now) {
    const Gpu *gpu = adviser->gpu;
    Launch leanest = adviser->launch;
    leanest.registers = FEWEST_REGISTERS;
    int64_t most = blocks_per_sm(gpu, leanest);
    for (int64_t blocks = MAX((blocks_now + 1) / 2, 1); blocks <= most; blocks++) {
        int64_t registers = registers_for_blocks(gpu, leanest.block, blocks);
        if (blocks == most || registers != registers_for_blocks(gpu, leanest.block, blocks + 1))
            VEC_PUSH(adviser->arena, &adviser->levels,
                     (OccupancyLevel){(uint32_t)blocks, (uint32_t)registers});
    }
}

static void survey_kernel(Adviser *adviser) {
    const Function *kernel = adviser->kernel;
    Arena scratch = {0};
    CallGraph graph = call_graph_build(&scratch, kernel->module);
    IdVec tree = call_tree(&scratch, &graph, kernel->index);
    EACH_ID (index, tree) {
        const Function *function = kernel->module->functions.items[index];
        Facts *facts = facts_new(&scratch, function);
        VEC_EACH (loop, &facts_loops(facts)->list)
            adviser->has_loops |= !loop_is_nounroll(function, &facts->cfg, loop);
        adviser->peak = MAX(adviser->peak, facts->pressure.peak);
    }
    arena_free(&scratch);
}

// Its PTX alone has the marks of LLVM, and a block of one size.
static bool is_from_triton(Arena *arena, const KernelTrial *plain) {
    const Module *module = plain->kernel->module;
    bool names_python = false;
    VEC_EACH (file, &module->files)
        names_python |= slice_ends_with(file->path, ".py");
    return triton_version(arena, plain->input) ||
           (!span_is_empty(plain->kernel->directives[REQNTID].span) &&
            (names_python ||
             slice_contains(source_slice(module->source, module->span), " global_smem[]")));
}

SourceLanguage language_of(Arena *arena, const KernelTrial *plain) {
    Slice name = slice_of(plain->kernel->name);
    if (slice_ends_with(name, "_cuda_kernel_forward") ||
        slice_ends_with(name, "_cuda_kernel_backward"))
        return IN_WARP;
    return is_from_triton(arena, plain) ? IN_TRITON : IN_CUDA;
}

// A value may be stored before the roles part, and then only its loads show.
static RoleNeeds needs_of(Arena *arena, const Roles *roles) {
    enum { RESERVED_REGISTERS = 2, WORD_BYTES = 4 };
    RoleNeeds needs = {0};
    VEC_EACH (role, &roles->list) {
        if (role->peak == UNKNOWN || role->spill_stores == UNKNOWN)
            return (RoleNeeds){0};
        VEC_PUSH(arena, &needs,
                 (RoleNeed){(uint32_t)role->peak + RESERVED_REGISTERS,
                            (uint32_t)MAX(role->spill_stores, role->spill_loads) / WORD_BYTES});
    }
    return needs;
}

Adviser gather_ideas(Arena *arena, const StartingPoint *start) {
    bool assembles = start->ptxas.registers != UNKNOWN;
    int64_t blocks = assembles ? blocks_per_sm(start->gpu, start->launch) : 0;
    Adviser adviser = {.arena = arena,
                       .kernel = start->plain.kernel,
                       .gpu = start->gpu,
                       .launch = start->launch,
                       .launches = blocks > 0 && !hangs(start),
                       .hangs = hangs(start),
                       .spills = start->ptxas.spill_stores > 0,
                       .language = language_of(arena, &start->plain)};
    if (start->roles) {
        adviser.ignores_roles = start->roles->are_ignored;
        adviser.role_needs = needs_of(arena, start->roles);
    }
    memcpy(adviser.costs_stack, start->costs_stack, sizeof adviser.costs_stack);
    survey_kernel(&adviser);
    if (assembles)
        add_levels(&adviser, blocks);
    VEC_EACH (spec, &all_steps)
        if ((*spec)->for_explain)
            (*spec)->for_explain(&adviser);
    return adviser;
}
