#include "tool/timing/swap/kernel_source.h"

#include "tool/measure/trial.h"
#include "tool/timing/swap/image/assemble.h"
#include "tool/timing/swap/image/fallback.h"
#include "tool/timing/swap/image/same_bits.h"

// What would have `run` refuse any steps.
static bool check_reproduced(Makeup *makeup, Unit *unit, const char *kernel, KernelSource *source,
                             Diagnostics *diagnostics) {
    BitCheck check = {makeup, &(NameMap){0}, diagnostics};
    Slice made, linked, *none = ARENA_ARRAY(makeup->arena, Slice, makeup->units.count);
    if (!assemble_units(makeup, &(UnitJobs){&(UnitJob){unit, unit->file, .cubin = &made}, 1, 1},
                        diagnostics) ||
        (unit->cubin.length && !check_unit_reproduced(&check, unit, made)))
        return false;
    if (!makeup->is_linked)
        return true;
    LinkSet *link = link_set_of(makeup, unit, diagnostics);
    if (!link)
        return false;
    link->unit = (uint32_t)(unit - makeup->units.items);
    link->kernel = kernel;
    source->link = link;
    return check_copies_agree(makeup, kernel, diagnostics) &&
           link_units(makeup->arena, link, none, &linked, diagnostics) &&
           check_link_reproduced(&check, linked);
}

KernelSource kernel_source(Session *session, const Image *image, const char *kernel, Target gpu) {
    Arena *arena = session->arena;
    Makeup makeup = makeup_of(session, arena, image, gpu);
    Unit *unit = unit_with(&makeup, kernel);
    if (makeup.obstacle)
        return (KernelSource){.obstacle = makeup.obstacle};
    if (!unit)
        return (KernelSource){"it has machine code but no PTX", .has_no_ptx = true};
    if (!unit->ptx.length)
        return (KernelSource){format_string(arena, "it %s", unit->why_no_ptx), .has_no_ptx = true};

    Diagnostics diagnostics = {.arena = arena};
    KernelSource source = {.file = unit_file(&makeup, unit, &diagnostics)};
    source.kernel = source.file ? find_kernel(source.file, kernel) : NULL;
    if (!source.kernel ||
        !check_reproduced(&makeup, unit, source.kernel->name, &source, &diagnostics)) {
        Strings errors = error_texts(arena, &diagnostics);
        return (KernelSource){.obstacle = errors.count ? errors.items[0] : "it is not in the PTX"};
    }
    source.input = unit->input;
    source.target = unit->target;
    source.is_launched_by_kernel = may_be_launched_by_kernel(&makeup, kernel);
    return source;
}
