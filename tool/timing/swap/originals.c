#include "tool/timing/swap/originals.h"

#include "ptx/short_names.h"
#include "tool/arithmetic/across_releases.h"
#include "tool/machine/cubin.h"
#include "tool/timing/swap/changes.h"
#include "tool/timing/swap/image/assemble.h"
#include "tool/timing/swap/image/copies.h"
#include "tool/timing/swap/image/copy_text.h"

typedef struct {
    Slice old, new, with_copies; // the cubins of a ModuleVersions
} VersionCubins;

// Code that was checked, and what it has become in the module with the copies.
static bool keeps_bits(Arena *arena, const PtxFile *file, const char *name, uint64_t checked,
                       uint64_t made, Diagnostics *diagnostics) {
    if (checked == made)
        return true;
    ModuleVersion *version = version_new(arena, (Lineage){.draft = draft_of_original(file)}, 0);
    OpenChoices choices = open_choices(version, version_function(version, name));
    InstructionIn choice = choices.open.function ? choices.open : choices.to_read;
    return !choice.function ||
           fail(diagnostics, STATUS_BAD_INPUT,
                "with a copy of the original in it, `%s` in %s may give other last bits",
                instruction_text(arena, choice.function, choice.instruction),
                name_in_message(arena, name));
}

static bool check_unit(Arena *arena, const Unit *unit, const ModuleVersions *module,
                       VersionCubins cubins, Diagnostics *diagnostics) {
    const PtxFile *new = module->new ? module->new : module->old;
    FunctionHashes old_hashes = cubin_schedule_hashes(arena, cubins.old, unit->target),
                   new_hashes = cubin_schedule_hashes(arena, module->new ? cubins.new : cubins.old,
                                                      unit->target),
                   made = cubin_schedule_hashes(arena, cubins.with_copies, unit->target);
    VEC_EACH (name, &module->copied)
        if (!keeps_bits(arena, module->old, *name, function_hash(&old_hashes, *name),
                        function_hash(&made, original_name(arena, *name)), diagnostics))
            return false;
    VEC_EACH (function, &new->modules.items[0]->functions) {
        const char *name = (*function)->name;
        if (!keeps_bits(arena, new, name, function_hash(&new_hashes, name),
                        function_hash(&made, name), diagnostics))
            return false;
    }
    return true;
}

// An option is for the whole module, so the copy is of code that keeps its bits under it.
static const PtxFile *file_to_copy(const PartedPlan *plan, Makeup *makeup, const bool *enabled,
                                   Unit *unit, const NewUnit *made, Diagnostics *diagnostics) {
    const PtxFile *own = unit_file(makeup, unit, diagnostics);
    return own && made->options.count
               ? with_options_alone(plan, makeup, made->work, enabled, diagnostics).file
               : own;
}

bool add_originals(const PartedPlan *plan, Makeup *makeup, const bool *enabled,
                   const Strings *kernels, NewUnit *units, Diagnostics *diagnostics) {
    Arena *arena = makeup->arena;
    uint32_t count = makeup->units.count;
    ModuleVersions *modules = ARENA_ARRAY(arena, ModuleVersions, count);
    VersionCubins *cubins = ARENA_ARRAY(arena, VersionCubins, count);
    for (uint32_t i = 0; i < count; i++) {
        Unit *unit = &makeup->units.items[i];
        modules[i].new = units[i].file;
        if (unit->ptx.length &&
            !(modules[i].old = file_to_copy(plan, makeup, enabled, unit, &units[i], diagnostics)))
            return false;
    }
    if (!copy_originals(arena, modules, count, kernels, diagnostics))
        return false;
    UnitJobs jobs = {0};
    for (uint32_t i = 0; i < count; i++) {
        Unit *unit = &makeup->units.items[i];
        Strings options = units[i].options;
        if (!modules[i].with_copies)
            continue;
        cubins[i] = (VersionCubins){units[i].before, .new = units[i].after};
        VEC_PUSH(arena, &jobs,
                 (UnitJob){unit, modules[i].with_copies, &cubins[i].with_copies, options});
        if (options.count || !cubins[i].old.length)
            VEC_PUSH(arena, &jobs, (UnitJob){unit, modules[i].old, &cubins[i].old, options});
    }
    if (!assemble_units(makeup, &jobs, diagnostics))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!modules[i].with_copies)
            continue;
        if (!check_unit(arena, &makeup->units.items[i], &modules[i], cubins[i], diagnostics))
            return false;
        units[i].file = modules[i].with_copies;
        units[i].before = units[i].before.length ? units[i].before : cubins[i].old;
        units[i].after = cubins[i].with_copies;
    }
    return true;
}
