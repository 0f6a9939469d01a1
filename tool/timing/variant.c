#include "tool/timing/variant.h"

#include "tool/machine/cubin.h"

TimedVariant *variant_new(Arena *arena, const char *name) {
    TimedVariant *variant = ARENA_NEW(arena, TimedVariant);
    variant->report = (VariantReport){.name = name,
                                      .registers = UNKNOWN,
                                      .shared = UNKNOWN,
                                      .stack = UNKNOWN,
                                      .is_identical = true,
                                      .matches = true};
    return variant;
}

Variants variants_afresh(Arena *arena, const Variants *variants) {
    Variants copies = {0};
    VEC_EACH (variant, variants) {
        TimedVariant *copy = arena_copy(arena, *variant, sizeof *copy);
        copy->times = (Samples){0};
        copy->loaded_in = 0;
        if (variant_is_ok(copy)) {
            copy->report.is_identical = copy->report.matches = true;
            copy->report.difference = 0;
            copy->report.reason = NULL;
        }
        VEC_PUSH(arena, &copies, copy);
    }
    return copies;
}

void variant_refuse(TimedVariant *variant, const char *reason) {
    variant->report.status = VARIANT_REFUSED;
    variant->report.reason = reason;
}

static void refuse_for_error(TimedVariant *variant, Arena *arena, const Diagnostics *diagnostics) {
    variant_refuse(variant, string_copy(arena, first_error(diagnostics, "it could not be built")));
}

static Target target_for(const Settings *settings, const Module *module, uint32_t arch) {
    if (settings->targets.count)
        return settings->targets.items[0];
    return module_target(module).number == arch ? module_target(module) : (Target){arch, 0};
}

static void take_figures(TimedVariant *variant, Resources resources) {
    VariantReport *report = &variant->report;
    report->registers = resources.registers;
    report->shared = resources.shared;
    report->stack = resources.stack;
    variant->barriers = resources.barriers;
    variant->fingerprint =
        hash_mix(cubin_code_hash(variant->cubin),
                 pair_key((uint32_t)report->registers, (uint32_t)report->shared));
}

static void take_assembly(TimedVariant *variant, Arena *arena, const Assembly *assembly,
                          const TimingSubject *subject, Diagnostics *diagnostics) {
    const char *name = subject->kernel->name;
    const LogEntry *entry = ptxas_log_find(
        &assembly->log, variant->rule.factor ? coarse_name(arena, name) : name, assembly->target);
    if (!entry || !cubin_read(arena, assembly->cubin, &variant->cubin, diagnostics))
        variant_refuse(variant, "ptxas gave no machine code for it");
    else if (assembly->was_compile_only && !subject->link)
        variant_refuse(variant, "it needs linking with other modules (-rdc)");
    else if (subject->link && cubin_is_relocatable(variant->cubin) &&
             !link_in_place(arena, subject->link, variant->cubin, &variant->cubin, diagnostics))
        refuse_for_error(variant, arena, diagnostics);
    else
        take_figures(variant, entry->resources);
}

KernelTrial plain_trial(Session *session, const TimingSubject *subject, const PtxFile *file,
                        uint32_t arch) {
    const Function *kernel = find_kernel(file, subject->kernel->name);
    return (KernelTrial){.session = session,
                         .input = subject->input,
                         .file = file,
                         .kernel = kernel,
                         .target = subject->target.number
                                       ? subject->target
                                       : target_for(&session->settings, kernel->module, arch)};
}

void variant_assemble(TimedVariant *variant, Arena *arena, const TimingSubject *subject,
                      KernelTrial trial, Diagnostics *diagnostics) {
    Arena scratch = {0};
    trial.steps = variant->report.steps;
    trial.pins = &variant->pins;
    Coarsening coarsening = {0};
    trial.coarsening = &coarsening;
    Assembly assembly = rewrite_and_assemble(&scratch, &trial, diagnostics);
    variant->rule = (CoarseRule){coarsening.factor, coarsening.axis};
    variant->variables = &subject->used;
    if (assembly.succeeded)
        take_assembly(variant, arena, &assembly, subject, diagnostics);
    else if (!diagnostics->errors && assembly.notes.count)
        variant_refuse(variant, slice_copy(arena, slice_of(VEC_LAST(&assembly.notes))));
    else
        refuse_for_error(variant, arena, diagnostics);
    assembly_discard(&assembly);
    arena_free(&scratch);
}
