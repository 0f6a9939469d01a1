#include "tool/timing/swap/fit.h"

#include "analysis/estimate/occupancy.h"
#include "ptx/short_names.h"
#include "tool/machine/cubin_attributes.h"
#include "tool/timing/swap/image/fallback.h"

#include <inttypes.h>

// What the host can ask for by name. ptxas's own symbols have a '.' or a '$'.
static ElfSymbols variables_in(Arena *arena, Slice cubin) {
    Elf elf = elf_open(arena, cubin);
    ElfSymbols symbols = elf_symbols(arena, &elf), variables = {0};
    VEC_EACH (symbol, &symbols) {
        Slice section = elf_section_at(&elf, symbol->section)->name;
        if ((symbol->type == STT_OBJECT || symbol->type == STT_CUDA_OBJECT) &&
            (slice_starts_with(section, ".nv.global") || slice_is(section, ".nv.constant3")) &&
            !is_compilers_constant(symbol->name) && !slice_contains(symbol->name, ".") &&
            !slice_contains(symbol->name, "$"))
            VEC_PUSH(arena, &variables, *symbol);
    }
    return variables;
}

static const char *variable_mismatch(Arena *arena, Slice old_cubin, Slice new_cubin) {
    ElfSymbols old = variables_in(arena, old_cubin), new = variables_in(arena, new_cubin);
    NumberMap known = {0};
    VEC_EACH (variable, &new)
        *number_map_slot(arena, &known, hash_mix(hash_slice(variable->name), variable->size)) = 0;
    VEC_EACH (variable, &old)
        if (number_map_get(&known, hash_mix(hash_slice(variable->name), variable->size)) == NONE)
            return format_string(arena, "it lacks the variable %s of %" PRIu64 " bytes",
                                 name_in_message(arena, slice_copy(arena, variable->name)),
                                 variable->size);
    return NULL;
}

const char *why_unfit(Arena *arena, Slice old_cubin, const CubinContents *old, Slice new_cubin,
                      const CubinContents *new) {
    VEC_EACH (kernel, &old->functions) {
        const CubinFunction *twin = cubin_function(new, kernel->name);
        if (!kernel->is_kernel)
            continue;
        if (!twin || !twin->is_kernel)
            return format_string(arena, "it lacks the kernel %s",
                                 name_in_message(arena, kernel->name));
        if (twin->parameters != kernel->parameters)
            return format_string(arena, "%s has other parameters now",
                                 name_in_message(arena, kernel->name));
    }
    return variable_mismatch(arena, old_cubin, new_cubin);
}

static uint32_t most_threads(Target target, const CubinFunction *kernel) {
    enum { OLDEST_WITH_TODAYS_REGISTERS = 80 };
    const Gpu *gpu = gpu_find(target.number);
    return (uint32_t)largest_block(gpu ? gpu : gpu_find(OLDEST_WITH_TODAYS_REGISTERS),
                                   MAX(kernel->resources.registers, 1), kernel->bounds.threads);
}

Coverage coverage_beside(Target gpu, const CubinFunction *old, const CubinFunction *new) {
    Coverage coverage = {most_threads(gpu, new),
                         .adds_shared = new->resources.shared > old->resources.shared};
    memcpy(coverage.only_block, new->bounds.required, sizeof coverage.only_block);
    return coverage;
}

const char *lost_launches(Arena *arena, Target gpu, const CubinFunction *old,
                          const CubinFunction *new) {
    Coverage coverage = coverage_beside(gpu, old, new);
    const uint32_t *shape = coverage.only_block;
    if (shape[0] && memcmp(shape, old->bounds.required, sizeof old->bounds.required) != 0)
        return format_string(arena, "blocks other than %ux%ux%u", shape[0], shape[1], shape[2]);
    if (coverage.most_threads < most_threads(gpu, old))
        return format_string(arena, "blocks of more than %u threads", coverage.most_threads);
    return coverage.adds_shared && old->may_use_dynamic_shared
               ? "the largest sizes of dynamic shared memory"
               : NULL;
}
