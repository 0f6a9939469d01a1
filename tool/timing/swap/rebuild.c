#include "tool/timing/swap/rebuild.h"

#include "ptx/coarse.h"
#include "ptx/short_names.h"
#include "tool/timing/swap/changes.h"
#include "tool/timing/swap/fit.h"
#include "tool/timing/swap/image/assemble.h"
#include "tool/timing/swap/image/copy_text.h"
#include "tool/timing/swap/image/fallback.h"
#include "tool/timing/swap/image/same_bits.h"
#include "tool/timing/swap/originals.h"

typedef struct {
    const PartedPlan *plan;
    Makeup *makeup;
    Arena *arena;
    Diagnostics *diagnostics;
    Changes changes;
    const UnitWork *first; // that has changed

    NewUnit *units;

    Strings to_copy;         // the kernels whose originals are wanted in the new module
    const char *why_no_copy; // once that has been tried

    Slice old_cubin, new_cubin; // of the whole image; where the driver compiles, this ptxas's
    Rebuilt result;
} Rebuilder;

static bool change_and_assemble(Rebuilder *builder, const Works *works, const bool *enabled) {
    Makeup *makeup = builder->makeup;
    UnitJobs jobs = {0};
    VEC_EACH (work, works) {
        Unit *unit = work->unit;
        NewUnit *made = &builder->units[unit - makeup->units.items];
        Draft draft = change_unit(builder->plan, makeup, work, enabled, &builder->changes,
                                  builder->diagnostics);
        const PtxFile *file = draft.file;
        if (!file)
            return false;
        if (!draft_differs(&draft, unit->file))
            continue;
        Strings options = draft_options(&draft, 0);
        if (!builder->first)
            builder->first = work;
        *made = (NewUnit){file, options, .work = work};
        VEC_PUSH(builder->arena, &jobs, (UnitJob){unit, file, &made->after, options});
        if (unit->file)
            VEC_PUSH(builder->arena, &jobs, (UnitJob){unit, unit->file, .cubin = &made->before});
    }
    return jobs.count && assemble_units(makeup, &jobs, builder->diagnostics);
}

// With --force, a refusal for safety is only a note.
static bool settle(Rebuilder *builder, const Diagnostics *doubts) {
    if (!builder->plan->force) {
        diagnostics_merge(builder->diagnostics, doubts);
        return !doubts->errors;
    }
    Strings errors = error_texts(builder->arena, doubts);
    VEC_EACH (error, &errors)
        VEC_PUSH(builder->arena, &builder->changes.notes,
                 format_string(builder->arena, "forced, though %s", *error));
    return true;
}

static bool is_touched(const Rebuilder *builder, const char *name) {
    return name_map_get(&builder->changes.touched, slice_of(name)) != NONE;
}

static bool link_changed(Rebuilder *builder, const LinkSet *link) {
    Makeup *makeup = builder->makeup;
    Slice *objects = ARENA_ARRAY(builder->arena, Slice, makeup->units.count);
    Diagnostics doubts = {.arena = builder->arena};
    for (uint32_t i = 0; i < makeup->units.count; i++) {
        if (!builder->units[i].file)
            continue;
        Strings names = {0};
        VEC_EACH (function, &makeup->units.items[i].names)
            if (name_map_get(&builder->changes.owners, slice_of(function->name)) == i) {
                VEC_PUSH(builder->arena, &names, function->name);
                check_copies_agree(makeup, function->name, &doubts);
            }
        objects[i] = with_strong_symbols(builder->arena, builder->units[i].after, &names);
    }
    return settle(builder, &doubts) &&
           link_units(builder->arena, link, objects, &builder->new_cubin, builder->diagnostics);
}

static bool check_starting_point(Rebuilder *builder, const LinkSet *link) {
    Makeup *makeup = builder->makeup;
    Diagnostics doubts = {.arena = builder->arena};
    BitCheck check = {makeup, &builder->changes.spared, &doubts};
    for (uint32_t i = 0; i < makeup->units.count && !doubts.errors; i++)
        if (builder->units[i].before.length && makeup->units.items[i].cubin.length)
            check_unit_reproduced(&check, &makeup->units.items[i], builder->units[i].before);
    Slice linked, *none = ARENA_ARRAY(builder->arena, Slice, makeup->units.count);
    if (link && !doubts.errors) {
        if (!link_units(builder->arena, link, none, &linked, builder->diagnostics))
            return false;
        check_link_reproduced(&check, linked);
    }
    return settle(builder, &doubts);
}

// The steps' own check speaks for what they touched. This is for all the rest.
static bool check_bystanders(Rebuilder *builder) {
    Makeup *makeup = builder->makeup;
    Diagnostics doubts = {.arena = builder->arena};
    BitCheck check = {makeup, &builder->changes.spared, &doubts};
    bool has_own_cubins = true;
    VEC_EACH (unit, &makeup->units) {
        has_own_cubins &= unit->cubin.length != 0;
        VEC_EACH (function, &unit->names)
            if (is_touched(builder, function->name))
                *name_map_slot(builder->arena, &builder->changes.spared, slice_of(function->name)) =
                    SPARED_ALL;
    }
    for (uint32_t i = 0; i < makeup->units.count && !doubts.errors; i++)
        if (builder->units[i].before.length && makeup->units.items[i].cubin.length)
            check_rest_of_unit(&check, &makeup->units.items[i], builder->units[i].after);
    if (makeup->is_linked && !has_own_cubins && !doubts.errors)
        check_link_reproduced(&check, builder->new_cubin);
    return settle(builder, &doubts);
}

// Under -rdc, it may call into a module that has changed.
static const char *change_of(Rebuilder *builder, const CubinContents *contents,
                             const char *kernel) {
    Strings reached = {0};
    VEC_PUSH(builder->arena, &reached, kernel);
    for (uint32_t i = 0; i < reached.count; i++) {
        uint32_t index = name_map_get(&builder->changes.touched, slice_of(reached.items[i]));
        const CubinFunction *function = cubin_function(contents, reached.items[i]);
        if (index != NONE)
            return builder->changes.what.items[index];
        if (function)
            VEC_EACH (callee, &function->callees)
                strings_add_once(builder->arena, &reached, *callee);
    }
    return NULL;
}

typedef struct {
    CubinContents old, new;
    bool can_be_loaded_twice;
    Diagnostics doubts;
} KernelListing;

// A program that has such a kernel of its own launches it itself.
static void add_coarse(const Rebuilder *builder, const KernelListing *listing,
                       const CubinFunction *old, NewKernelTerms *terms) {
    const char *name = coarse_name(builder->arena, old->name);
    const CubinFunction *coarse = cubin_function(&listing->new, name);
    uint32_t owner = name_map_get(&builder->changes.owners, slice_of(old->name));
    const PtxFile *file = coarse && owner != NONE ? builder->units[owner].file : NULL;
    if (!file || cubin_function(&listing->old, name))
        return;
    Coarsening found = coarsening_of(file->modules.items[0], old->name);
    terms->rule = (CoarseRule){found.factor, found.axis};
    terms->coarse = coverage_beside(builder->makeup->gpu, old, coarse);
}

// Returns what is in the way. With nothing there and none chosen, a copy has yet to be tried.
static const char *choose_fallback(Rebuilder *builder, const KernelListing *listing,
                                   const CubinFunction *old, Server *fallback) {
    Arena *arena = builder->arena;
    const CubinFunction *copy = cubin_function(&listing->new, original_name(arena, old->name));
    if (may_be_launched_by_kernel(builder->makeup, old->name))
        return "another kernel may launch it";
    if (listing->can_be_loaded_twice)
        *fallback = SERVER_SHIPPED;
    else if (copy && builder->why_no_copy)
        *fallback = SERVER_COPY;
    if (*fallback == SERVER_COPY && lost_launches(arena, builder->makeup->gpu, old, copy))
        return "a copy of it in the new module loses them too";
    return *fallback ? NULL : builder->why_no_copy;
}

// Another ptxas can take launches from a kernel that nothing has touched. One that needs more of a
// multiprocessor may lose only cooperative launches, which fail with an error.
static void add_kernel(Rebuilder *builder, KernelListing *listing, const CubinFunction *old) {
    Arena *arena = builder->arena;
    Target gpu = builder->makeup->gpu;
    const CubinFunction *new = cubin_function(&listing->new, old->name);
    SwappedKernel kernel = {old->name, change_of(builder, &listing->old, old->name),
                            .terms.own = coverage_beside(gpu, old, new)};
    const char *lost = lost_launches(arena, gpu, old, new);
    if (!kernel.change && !lost)
        return;
    add_coarse(builder, listing, old, &kernel.terms);
    const char *obstacle = choose_fallback(builder, listing, old, &kernel.terms.fallback);
    kernel.change = kernel.change ? kernel.change : WITH_ITS_MODULE;
    VEC_PUSH(arena, &builder->result.kernels, kernel);
    if (builder->plan->needs_no_fallback)
        return;
    if (lost && obstacle)
        fail(&listing->doubts, STATUS_BAD_INPUT,
             "%s would no longer launch with %s, and the original cannot stand in for those, as "
             "%s",
             name_in_message(arena, old->name), lost, obstacle);
    if (!obstacle && !kernel.terms.fallback &&
        (lost || (!is_bystander(&kernel) && (kernel.terms.own.adds_shared ||
                                             new->resources.registers > old->resources.registers))))
        VEC_PUSH(arena, &builder->to_copy, old->name);
}

static bool list_kernels_that_fit(Rebuilder *builder) {
    Arena *arena = builder->arena;
    KernelListing listing = {.doubts.arena = arena};
    const char *damage = cubin_describe(arena, builder->old_cubin, &listing.old);
    if (damage || (damage = cubin_describe(arena, builder->new_cubin, &listing.new)))
        return fail(builder->diagnostics, STATUS_TOOL_FAILED, "the new cubin is damaged: %s",
                    damage);
    const EditedFile *edited = builder->first->edited;
    const char *why =
        why_unfit(arena, builder->old_cubin, &listing.old, builder->new_cubin, &listing.new);
    if (why)
        return fail(builder->diagnostics, STATUS_BAD_INPUT, "%s %s: %s",
                    edited ? edited->name : "the new code",
                    edited ? "is stale" : "does not fit the program", why);
    listing.can_be_loaded_twice = can_be_loaded_twice(arena, builder->old_cubin, &listing.old);
    builder->result.kernels = (SwappedKernels){0};
    VEC_EACH (function, &listing.old.functions)
        if (function->is_kernel)
            add_kernel(builder, &listing, function);
    return settle(builder, &listing.doubts);
}

static bool make_image(Rebuilder *builder) {
    Makeup *makeup = builder->makeup;
    Unit *unit = builder->first->unit;
    const LinkSet *link =
        makeup->is_linked ? link_set_of(makeup, unit, builder->diagnostics) : NULL;
    builder->old_cubin = makeup->cubin.length ? makeup->cubin : builder->units[0].before;
    builder->new_cubin = builder->units[0].after;
    builder->result.is_hopeless =
        (makeup->is_linked && !link) || !check_starting_point(builder, link);
    if (builder->result.is_hopeless || (link && !link_changed(builder, link)) ||
        !check_bystanders(builder) || !list_kernels_that_fit(builder))
        return false;
    builder->result.image = builder->new_cubin;
    return makeup->cubin.length ||
           image_for_driver(makeup, unit, builder->units[0].file, &builder->units[0].options,
                            &builder->result.image, builder->diagnostics);
}

// Only the machine code shows which kernels need their originals, so the image is made a second
// time.
static bool add_wanted_copies(Rebuilder *builder, const bool *enabled) {
    Arena *arena = builder->arena;
    Makeup *makeup = builder->makeup;
    if (!builder->to_copy.count)
        return true;
    Diagnostics problems = {.arena = arena};
    Rebuilder again = *builder;
    again.diagnostics = &problems;
    again.units = arena_copy(arena, builder->units, makeup->units.count * sizeof(NewUnit));
    again.why_no_copy = "its module has variables, and its own PTX gives that code here";
    VEC_SEAL(arena, &again.changes.notes);
    if (add_originals(builder->plan, makeup, enabled, &builder->to_copy, again.units, &problems) &&
        make_image(&again)) {
        builder->result = again.result;
        return true;
    }
    builder->why_no_copy = format_string(arena, "its module has variables, and %s",
                                         first_error(&problems, "no copy of it could be made"));
    if (problems.status == STATUS_TOOL_FAILED) // The answer is then not kept.
        diagnostics_merge(builder->diagnostics, &problems);
    return problems.status != STATUS_TOOL_FAILED && list_kernels_that_fit(builder);
}

Rebuilt rebuild(const PartedPlan *plan, Makeup *makeup, const Works *works, const bool *enabled,
                Diagnostics *diagnostics) {
    Arena *arena = makeup->arena;
    Rebuilder builder = {plan, makeup, arena, diagnostics,
                         .units = ARENA_ARRAY(arena, NewUnit, makeup->units.count)};
    if (!change_and_assemble(&builder, works, enabled) || !make_image(&builder) ||
        !add_wanted_copies(&builder, enabled))
        return (Rebuilt){.is_hopeless = builder.result.is_hopeless};
    Strings warnings = warning_texts(arena, diagnostics);
    VEC_EACH (warning, &warnings)
        VEC_PUSH(arena, &builder.changes.notes, *warning);
    builder.result.notes = builder.changes.notes;
    return builder.result;
}
