#include "rewrite/steps/shared_space.h"

#include "analysis/footprint.h"
#include "ptx/special.h"

#include <inttypes.h>

enum { KB = 1024 };

bool is_recursive(const Site *site, const Function *function) {
    return recursive_call(&site->reach->graph, function) != NONE;
}

// The kernels that will run this function, or its copy.
static IdVec find_callers(const Site *site) {
    const Function *function = site->function;
    const Reach *reach = site->reach;
    IdVec kernels = {0};
    if (function->is_kernel) {
        VEC_PUSH(site->arena, &kernels, function->index);
        return kernels;
    }
    IdVec tree = caller_tree(site->facts->arena, &reach->graph, function->index);
    EACH_ID (index, tree)
        if (function->module->functions.items[index]->is_kernel &&
            (!reach->is_shared[function->index] || set_has(&reach->roots, index)))
            VEC_PUSH(site->arena, &kernels, index);
    return kernels;
}

bool has_block_bound(Site *site, const Function *kernel) {
    return block_bound(kernel) || refuse(site, NONE,
                                         "the shared memory is sized by the block, and %s has no "
                                         "bound that the launch enforces; put `block N` first",
                                         kernel->name);
}

static bool has_fixed_shared_address(const Instruction *instruction) {
    return instruction->opcode->space == SPACE_SHARED &&
           address_operand(instruction)->kind == OPERAND_INTEGER;
}

static bool reads_shared_size(const Instruction *instruction) {
    OPERANDS_OF (operand, instruction)
        if (operand->kind == OPERAND_SPECIAL &&
            (operand->id == SPECIAL_TOTAL_SHARED || operand->id == SPECIAL_AGGREGATE_SHARED))
            return true;
    return false;
}

bool shared_may_grow(Site *site, const Function *kernel) {
    return tree_lacks(site, kernel, has_fixed_shared_address,
                      "has a fixed address, which may be in the new array") &&
           tree_lacks(site, kernel, reads_shared_size,
                      "reads the size of shared memory, which would change") &&
           tree_lacks(site, kernel, reads_grid_barrier,
                      "serves a cooperative launch, whose grid might no longer fit the GPU");
}

// A kernel past 48 KB in all has opted in to its GPU's maximum. One below has not.
static int64_t launch_limit(const Site *site, int64_t total) {
    Gpus gpus = site_gpus(site);
    int64_t limit = INT64_MAX;
    VEC_EACH (gpu, &gpus)
        if (total <= (int64_t)(*gpu)->shared_kb_per_block * KB) // Else it never launched there.
            limit = MIN(limit, (int64_t)(*gpu)->shared_kb_per_block * KB);
    return total > STATIC_SHARED_LIMIT && limit != INT64_MAX ? limit : STATIC_SHARED_LIMIT;
}

static bool fits(Site *site, const Function *kernel, const Footprint *footprint, int64_t bytes) {
    int64_t total = footprint->static_shared + (site->shared_added[kernel->index] += bytes);
    if (total > STATIC_SHARED_LIMIT)
        return refuse(site, NONE,
                      "%s would have %" PRId64
                      " B of static shared memory, past the limit of 48 KB; try a smaller block",
                      kernel->name, total);
    if (!footprint->has_dynamic_shared && !footprint->calls_elsewhere && site->dynamic_shared <= 0)
        return true;
    if (site->dynamic_shared == UNKNOWN)
        return unsafe(site, NONE,
                      "%s %s dynamic shared memory of unknown size, so it might no longer launch; "
                      "give --dynamic-shared",
                      kernel->name,
                      footprint->has_dynamic_shared ? "has"
                                                    : "calls into another module, which may use");
    int64_t limit = launch_limit(site, footprint->static_shared + site->dynamic_shared);
    return total + site->dynamic_shared <= limit ||
           unsafe(site, NONE,
                  "%s would have %" PRId64 " B of shared memory in all, past the %" PRId64
                  " KB that its launch allows",
                  kernel->name, total + site->dynamic_shared, limit / KB);
}

static Term emit_column(Site *site, const char *array) {
    static const char *const axes[][2] = {{"%ntid.y", "%tid.y"}, {"%ntid.x", "%tid.x"}};
    Editor *editor = &site->editor;
    Builder out = builder_at(editor, point_at_entry(editor));
    Term column = declare_register(editor, fresh_name(editor, "%column"), B32),
         size = temporary(editor, 32), index = temporary(editor, 32);
    emit(editor, out.point, "// This thread's column of %s.", array);
    build(out, "mov", U32, column, symbol_term("%tid.z"));
    for (size_t axis = 0; axis < COUNT_OF(axes); axis++) {
        build(out, "mov", U32, size, symbol_term(axes[axis][0]));
        build(out, "mov", U32, index, symbol_term(axes[axis][1]));
        build(out, "mad.lo", U32, column, column, size, index);
    }
    build(out, "mov", U32, index, symbol_term(array));
    build(out, "mad.lo", U32, column, column, immediate(4), index);
    return column;
}

static bool may_own_shared(Site *site, const IdVec *callers) {
    const Function *function = site->function;
    if (!set_has(&site->reach->reached, function->index))
        return pass_over(site, NONE, "other modules may call %s, with blocks of any size",
                         function->name);
    if (!callers->count)
        return pass_over(site, NONE, "no kernel here calls %s", function->name);
    if (is_recursive(site, function))
        return refuse(site, NONE, "%s is recursive, and its calls would share one copy",
                      function->name);
    return true;
}

// The kernels that new shared memory would be part of.
typedef struct {
    IdVec kernels;
    Footprint *footprints;
    uint64_t threads, unit;
} Hosts;

static bool find_hosts(Site *site, Hosts *hosts) {
    *hosts = (Hosts){find_callers(site), .threads = WARP_THREADS, .unit = 16};
    if (!may_own_shared(site, &hosts->kernels))
        return false;
    hosts->footprints = ARENA_ARRAY(site->arena, Footprint, hosts->kernels.count);
    for (uint32_t i = 0; i < hosts->kernels.count; i++) {
        const Function *kernel = site->function->module->functions.items[hosts->kernels.items[i]];
        if (!has_block_bound(site, kernel))
            return false;
        hosts->threads = MAX(hosts->threads, round_up(block_bound(kernel), WARP_THREADS));
        Footprint footprint = hosts->footprints[i] = footprint_of(&site->reach->graph, kernel);
        // Dynamic shared memory comes after this, and tensor-core code counts on its alignment.
        if (footprint.has_dynamic_shared || footprint.calls_elsewhere)
            hosts->unit = KB;
    }
    return true;
}

bool find_shared_room(Site *site, SharedRoom *room) {
    Hosts hosts;
    if (!find_hosts(site, &hosts))
        return false;
    int64_t left = STATIC_SHARED_LIMIT, limit = STATIC_SHARED_LIMIT;
    for (uint32_t i = 0; i < hosts.kernels.count; i++) {
        int64_t own = hosts.footprints[i].static_shared,
                taken = own + site->shared_added[hosts.kernels.items[i]],
                in_all = launch_limit(site, own + site->dynamic_shared);
        left = MIN(left, STATIC_SHARED_LIMIT - taken);
        if (site->dynamic_shared > 0 && !site->force &&
            in_all - site->dynamic_shared - taken < left) {
            left = in_all - site->dynamic_shared - taken;
            limit = in_all;
        }
    }
    room->words = (uint64_t)MAX(left, 0) / hosts.unit * hosts.unit / 4 / hosts.threads;
    room->limit = format_string(site->arena,
                                "the %" PRId64 " KB of shared memory leave each of %" PRIu64
                                " threads %" PRIu64 " B; try a smaller block",
                                limit / KB, hosts.threads, room->words * 4);
    return true;
}

bool reserve_shared(Site *site, const char *name, uint64_t words, SharedSpace *space) {
    Hosts hosts;
    if (!find_hosts(site, &hosts))
        return false;
    uint64_t threads = hosts.threads;
    int64_t bytes = (int64_t)round_up(MIN(words, UINT16_MAX) * 4 * threads, hosts.unit);
    for (uint32_t i = 0; i < hosts.kernels.count; i++) {
        const Function *kernel = site->function->module->functions.items[hosts.kernels.items[i]];
        if (!shared_may_grow(site, kernel) || !fits(site, kernel, &hosts.footprints[i], bytes))
            return false;
    }

    // A callee's array goes out to the module if the callee is copied later, so its name is its
    // own.
    if (!site->function->is_kernel)
        name = format_string(site->arena, "%s_%s", name,
                             site->function->name + (*site->function->name == '%'));
    const char *array = fresh_name(&site->editor, name);
    emit_declaration(&site->editor,
                     ".shared .align 4 .b8 %s[%" PRId64 "]; // %" PRIu64
                     " word%s for each of %" PRIu64 " threads",
                     array, bytes, words, plural(words), threads);
    *space = (SharedSpace){(uint32_t)threads, emit_column(site, array)};
    return true;
}
