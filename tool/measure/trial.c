#include "tool/measure/trial.h"

#include "rewrite/steps/table.h"
#include "tool/guards/checked_rewrite.h"
#include "tool/guards/reassembly.h"
#include "tool/measure/outlook.h"

const Function *find_kernel(const PtxFile *file, const char *name) {
    VEC_EACH (module, &file->modules)
        VEC_EACH (function, &(*module)->functions)
            if ((*function)->is_kernel && string_is((*function)->name, name))
                return *function;
    return NULL;
}

static Assembler assembler_of(Arena *arena, const KernelTrial *trial) {
    return assembler_for(trial->session, arena, trial->input, trial->target);
}

static uint32_t module_of(const KernelTrial *trial) {
    uint32_t module = 0;
    while (trial->file->modules.items[module] != trial->kernel->module)
        module++;
    return module;
}

// A rewrite has the same modules in the same order.
static Assembly assemble_with(Arena *arena, Assembler assembler, const KernelTrial *trial,
                              const PtxFile *file, Diagnostics *diagnostics) {
    AssemblyJob job = {.file = file,
                       .module = file->modules.items[module_of(trial)],
                       .target = trial->target,
                       .arguments = assembler.arguments,
                       .deadline = trial->deadline};
    VEC_PUSH(arena, &job.kernels, trial->kernel->name);
    Coarsening coarsening = coarsening_of(job.module, trial->kernel->name);
    if (coarsening.kernel)
        VEC_PUSH(arena, &job.kernels, coarsening.kernel->name);
    if (trial->coarsening)
        *trial->coarsening = coarsening;
    return ptxas_assemble(assembler.ptxas, trial->session->workspace, arena, &job, diagnostics);
}

Assembly trial_assemble(Arena *arena, const KernelTrial *trial, const PtxFile *file,
                        Diagnostics *diagnostics) {
    return assemble_with(arena, assembler_of(arena, trial), trial, file, diagnostics);
}

Resources trial_uncapped_figures(const KernelTrial *plain, int64_t *cap) {
    Arena scratch = {0};
    Assembler assembler = assembler_of(&scratch, plain);
    Strings given = assembler.arguments;
    assembler.arguments = (Strings){0};
    *cap = register_cap(&given);
    for (uint32_t i = 0; i < given.count; i++)
        if (!strstr(given.items[i], "-maxrregcount"))
            VEC_PUSH(&scratch, &assembler.arguments, given.items[i]);
        else if (!strchr(given.items[i], '='))
            i++;
    Resources figures = NO_RESOURCES;
    if (*cap != UNKNOWN) {
        Assembly made = assemble_with(&scratch, assembler, plain, plain->file,
                                      &(Diagnostics){.arena = &scratch});
        const LogEntry *entry =
            made.succeeded ? ptxas_log_find(&made.log, plain->kernel->name, made.target) : NULL;
        figures = entry ? entry->resources : figures;
        assembly_discard(&made);
    }
    arena_free(&scratch);
    return figures;
}

void trial_baseline(Baseline *baseline, Arena *arena, const KernelTrial *trial) {
    Assembler assembler = assembler_of(arena, trial);
    Compilation compilation = {trial->target, assembler.arguments, assembler.ptxas,
                               trial->deadline};
    Compilations compilations = {0};
    VEC_PUSH(arena, &compilations, compilation);
    baseline_init(baseline, trial->session, trial->file, compilations);
}

const ObjectCode *trial_original(const KernelTrial *plain) {
    const char *name = plain->kernel->name;
    ObjectCode *object =
        baseline_object(plain->baseline, module_of(plain), 0, &(Strings){&name, 1, 1});
    return baseline_can_assemble(plain->baseline) && object_assemble(object) ? object : NULL;
}

Resources trial_original_figures(const KernelTrial *plain) {
    const ObjectCode *original = trial_original(plain);
    const Assembly *made = original ? &original->assembly : NULL;
    const LogEntry *entry =
        made ? ptxas_log_find(&made->log, plain->kernel->name, made->target) : NULL;
    return entry ? entry->resources : NO_RESOURCES;
}

const Reassembly *trial_reassembly(Arena *arena, const KernelTrial *plain) {
    Assembler assembler = assembler_of(arena, plain);
    const ObjectCode *object =
        assembler.built && assembler.built->is_of_this_ptx ? trial_original(plain) : NULL;
    Arena scratch = {0};
    Slice cubin;
    if (!object ||
        !cubin_read(&scratch, object->assembly.cubin, &cubin, &(Diagnostics){.arena = &scratch})) {
        arena_free(&scratch);
        return NULL;
    }
    FunctionHashes hashes = cubin_schedule_hashes(&scratch, cubin, object->assembly.target);
    Reassembled made = {.settings = &plain->session->settings,
                        .assembler = assembler,
                        .module = plain->kernel->module,
                        .target = object->assembly.target,
                        .log = &object->assembly.log,
                        .hashes = &hashes,
                        .is_relocatable = object->is_relocatable};
    const Reassembly *found = compare_with_shipped(arena, &made, plain->kernel->name);
    arena_free(&scratch);
    return found;
}

static Script script_of(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics) {
    Script script = {0};
    VEC_EACH (step, &trial->steps)
        script_parse(arena, &all_steps, "trial", slice_of(*step), &script, diagnostics);
    return script;
}

static RewriteOptions options_of(Arena *arena, const KernelTrial *trial) {
    RewriteOptions options = {.dynamic_shared =
                                  dynamic_shared_of(&trial->session->settings, trial->input)};
    VEC_PUSH(arena, &options.kernels, trial->kernel->name);
    return options;
}

static Rewrite apply_unchecked(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics) {
    Script script = script_of(arena, trial, diagnostics);
    RewriteOptions options = options_of(arena, trial);
    return rewrite_unchecked(arena, trial->baseline, &script, &options, diagnostics);
}

const PtxFile *trial_unchecked(Arena *arena, const KernelTrial *trial) {
    Rewrite rewrite = apply_unchecked(arena, trial, &(Diagnostics){.arena = arena});
    return rewrite.succeeded ? rewrite.draft.file : NULL;
}

ValueMakers trial_chosen_values(Arena *arena, const KernelTrial *trial) {
    Rewrite rewrite = apply_unchecked(arena, trial, &(Diagnostics){.arena = arena});
    ValueMakers makers = {0};
    if (!rewrite.succeeded)
        return makers;
    EACH_ID (offset, VEC_LAST(&rewrite.results).chosen)
        VEC_EACH (each, &trial->kernel->module->functions) {
            const Function *function = *each;
            if (function->span.begin <= offset && offset < function->span.end)
                VEC_PUSH(arena, &makers,
                         (InstructionIn){function,
                                         FIRST_WHERE(i, function->code.count,
                                                     function->code.items[i].span.end > offset)});
        }
    return makers;
}

static Rewrite apply_steps(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics) {
    Script script = script_of(arena, trial, diagnostics);
    RewriteOptions options = options_of(arena, trial);
    CheckedRewrite checked =
        rewrite_and_check(arena, trial->baseline, &script, &options, diagnostics);
    if (trial->was_held)
        *trial->was_held = checked.held.count;
    if (trial->pins)
        *trial->pins = checked.pins;
    return checked.rewrite;
}

const PtxFile *trial_checked(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics) {
    Rewrite rewrite = apply_steps(arena, trial, diagnostics);
    return rewrite.succeeded ? rewrite.draft.file : NULL;
}

Assembly rewrite_and_assemble(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics) {
    if (!trial->steps.count)
        return trial_assemble(arena, trial, trial->file, diagnostics);
    Rewrite rewrite =
        (trial->skips_checks ? apply_unchecked : apply_steps)(arena, trial, diagnostics);
    if (!rewrite.succeeded)
        return (Assembly){0};
    Assembler assembler = assembler_of(arena, trial);
    Strings options = draft_options(&rewrite.draft, module_of(trial));
    assembler.arguments = merge_ptxas_options(arena, &assembler.arguments, &options);
    return assemble_with(arena, assembler, trial, rewrite.draft.file, diagnostics);
}
