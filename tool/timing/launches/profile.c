#include "tool/timing/launches/profile.h"

#include "ptx/coarse.h"
#include "ptx/names.h"
#include "tool/timing/program/program.h"
#include "tool/timing/swap/image/copy_text.h"

#include <stdlib.h>

static uint64_t kernel_key(KernelIdentity identity) {
    return hash_mix(hash_slice(slice_of(identity.name)), identity.code);
}

static uint64_t group_key(Shape shape, LaunchRoute route) {
    return hash_mix(hash_slice((Slice){(const char *)&shape, sizeof shape}), route);
}

static ProfiledKernel *kernel_for(Profile *profile, KernelIdentity identity) {
    Arena *arena = profile->arena;
    uint32_t *index = number_map_slot(arena, &profile->kernel_index, kernel_key(identity));
    if (*index != NONE)
        return profile->kernels.items[*index];
    *index = profile->kernels.count;
    ProfiledKernel *kernel = ARENA_NEW(arena, ProfiledKernel);
    identity.name = string_copy(arena, identity.name);
    *kernel = (ProfiledKernel){identity, .demangled = demangle(arena, identity.name)};
    uint32_t *first = name_map_slot(arena, &profile->first_of_name, slice_of(identity.name));
    *first = MIN(*first, profile->kernels.count);
    VEC_PUSH(arena, &profile->kernels, kernel);
    return kernel;
}

static LaunchGroup *group_for(Arena *arena, ProfiledKernel *kernel, Shape shape,
                              LaunchRoute route) {
    enum { MOST_THREADS = 1024 }; // The driver refuses a larger block.
    uint32_t *index = number_map_slot(arena, &kernel->group_index, group_key(shape, route));
    if (*index != NONE)
        return kernel->groups.items[*index];
    *index = kernel->groups.count;
    LaunchGroup *group = ARENA_NEW(arena, LaunchGroup);
    *group = (LaunchGroup){shape, .route = route};
    VEC_PUSH(arena, &kernel->groups, group);
    Launches *all = &kernel->launches;
    if (shape_threads(&shape) <= MOST_THREADS)
        all->largest_block = MAX(all->largest_block, shape_threads(&shape));
    all->largest_dynamic_shared = MAX(all->largest_dynamic_shared, shape.dynamic_shared);
    return group;
}

static PendingLaunch add_to(Profile *profile, ProfiledKernel *kernel, Shape shape,
                            LaunchRoute route) {
    LaunchGroup *group = group_for(profile->arena, kernel, shape, route);
    LaunchTime launch = {0, -1, NONE};
    if (route != ROUTE_UNSEEN) {
        uint32_t *count = name_map_slot(profile->arena, &profile->launches_of_name,
                                        slice_of(kernel->identity.name));
        launch.number = *count = *count == NONE ? 1 : *count + 1;
    }
    VEC_PUSH(profile->arena, &group->launches, launch);
    kernel->launches.count++;
    return (PendingLaunch){.kernel = kernel, .group = group, .index = group->launches.count - 1};
}

// What a launch and its record have in common.
static uint64_t pending_key(int peer, const char *name, Shape shape) {
    shape.dynamic_shared = 0;
    return hash_mix(hash_mix(group_key(shape, 0), hash_slice(slice_of(name))), (uint64_t)peer);
}

// Under `run`, another kernel may do a launch's work, and the record is of that one.
static uint64_t key_of_record(Profile *profile, int peer, const char *name,
                              const LaunchShape *launch) {
    Server server = launch->service.server;
    if (server != SERVER_COARSE && server != SERVER_COPY)
        return pending_key(peer, name, shape_of_launch(launch));
    Arena scratch = {0};
    uint64_t key = pending_key(
        peer, server == SERVER_COARSE ? coarse_name(&scratch, name) : original_name(&scratch, name),
        shape_as_served(launch));
    arena_free(&scratch);
    uint32_t *index = number_map_slot(profile->arena, &profile->asked_index, key);
    if (*index == NONE) {
        *index = profile->asked.count;
        VEC_PUSH(profile->arena, &profile->asked,
                 (AskedLaunch){string_copy(profile->arena, name), shape_of_launch(launch)});
    }
    return key;
}

// A counter makes every launch's differ, and the first of those tell as much as all would.
static uint32_t keep_arguments(Arena *arena, ProfiledKernel *kernel, Slice arguments) {
    enum { MOST_BYTES = 256 << 10 };
    uint32_t index = name_map_get(&kernel->argument_index, arguments);
    if (index != NONE || !arguments.length ||
        kernel->arguments.count * arguments.length > MOST_BYTES)
        return index;
    arguments.data = arena_copy(arena, arguments.data, arguments.length);
    VEC_PUSH(arena, &kernel->arguments, arguments);
    return *name_map_slot(arena, &kernel->argument_index, arguments) = kernel->arguments.count - 1;
}

void profile_add_launch(Profile *profile, int peer, KernelIdentity identity,
                        const LaunchShape *launch, Slice arguments) {
    uint64_t key = key_of_record(profile, peer, identity.name, launch);
    if (launch->origin == LAUNCH_RECORDED)
        return;
    Shape shape = shape_of_launch(launch);
    PendingLaunch pending = add_to(profile, kernel_for(profile, identity), shape,
                                   launch->origin == LAUNCH_IN_GRAPH ? ROUTE_GRAPH : ROUTE_DIRECT);
    pending.key = key;
    VEC_LAST(&pending.group->launches).arguments =
        keep_arguments(profile->arena, pending.kernel, arguments);
    pending.call = launch->call;
    pending.serial = profile->serial++;
    VEC_PUSH(profile->arena, &profile->pending, pending);
}

static int compare_pending(const void *a, const void *b) {
    const PendingLaunch *first = a, *second = b;
    return first->key != second->key     ? ORDER(first->key, second->key)
           : first->call != second->call ? ORDER(first->call, second->call)
                                         : ORDER(first->serial, second->serial);
}

// The first of that call which has no time yet. A record may have the number of the runtime's call
// and not of the driver's; then the oldest launch of that kernel and shape is taken.
static PendingLaunch *find_pending(Profile *profile, uint64_t key, uint32_t call) {
    PendingLaunch *all = profile->pending.items;
    uint32_t count = profile->pending.count;
    uint32_t exact =
        FIRST_WHERE(i, count, all[i].key > key || (all[i].key == key && all[i].call >= call));
    for (uint32_t i = exact; i < count && all[i].key == key && all[i].call == call; i++)
        if (all[i].kernel)
            return &all[i];
    for (uint32_t i = FIRST_WHERE(j, count, all[j].key >= key); i < count && all[i].key == key; i++)
        if (all[i].kernel)
            return &all[i];
    return NULL;
}

static void add_time(Profile *profile, int peer, const char *name, const KernelTime *time) {
    Shape shape = {.dynamic_shared = time->dynamic_shared};
    memcpy(shape.grid, time->grid, sizeof shape.grid);
    memcpy(shape.block, time->block, sizeof shape.block);
    uint64_t key = pending_key(peer, name, shape);
    PendingLaunch unseen, *launch = find_pending(profile, key, time->call);
    if (!launch) {
        uint32_t asked = number_map_get(&profile->asked_index, key);
        if (asked != NONE) {
            name = profile->asked.items[asked].name;
            memcpy(shape.grid, profile->asked.items[asked].shape.grid, sizeof shape.grid);
        }
        uint32_t first = name_map_get(&profile->first_of_name, slice_of(name));
        unseen = add_to(profile,
                        first == NONE ? kernel_for(profile, (KernelIdentity){name, NONE, 0})
                                      : profile->kernels.items[first],
                        shape, ROUTE_UNSEEN);
        launch = &unseen;
    }
    launch->group->launches.items[launch->index].microseconds = time->microseconds;
    launch->group->timed++;
    launch->group->microseconds += time->microseconds;
    launch->kernel->microseconds += time->microseconds;
    profile->microseconds += time->microseconds;
    launch->kernel = NULL;
}

void profile_add_times(Profile *profile, int peer, const Message *message) {
    Field field = message_field(message, 0);
    const KernelTime *times = field.data;
    VEC_SORT(&profile->pending, compare_pending);
    for (size_t i = 0; i < field.length / sizeof *times; i++)
        add_time(profile, peer, message_text(message, times[i].name), &times[i]);
    uint32_t kept = 0;
    VEC_EACH (launch, &profile->pending)
        if (launch->kernel)
            profile->pending.items[kept++] = *launch;
    profile->pending.count = kept;
}

uint32_t launches_named(const Profile *profile, const char *name) {
    uint32_t count = name_map_get(&profile->launches_of_name, slice_of(name));
    return count == NONE ? 0 : count;
}

bool has_namesake(const Profile *profile, const ProfiledKernel *kernel) {
    VEC_EACH (other, &profile->kernels)
        if (*other != kernel && string_is((*other)->identity.name, kernel->identity.name))
            return true;
    return false;
}

static int compare_times(const void *a, const void *b) {
    const ProfiledKernel *first = *(ProfiledKernel *const *)a,
                         *second = *(ProfiledKernel *const *)b;
    return first->microseconds != second->microseconds
               ? ORDER(second->microseconds, first->microseconds)
               : strcmp(first->identity.name, second->identity.name);
}

ProfiledKernels kernels_by_time(Arena *arena, const Profile *profile) {
    ProfiledKernels sorted = profile->kernels;
    VEC_SEAL(arena, &sorted);
    VEC_SORT(&sorted, compare_times);
    return sorted;
}

double time_at_pace_of(const ProfiledKernel *kernel, const Profile *other) {
    uint32_t index = number_map_get(&other->kernel_index, kernel_key(kernel->identity));
    const ProfiledKernel *twin = index == NONE ? NULL : other->kernels.items[index];
    double total = 0;
    bool is_comparable = false;
    VEC_EACH (each, &kernel->groups) {
        const LaunchGroup *group = *each;
        uint32_t at =
            twin ? number_map_get(&twin->group_index, group_key(group->shape, group->route)) : NONE;
        const LaunchGroup *there = at == NONE ? NULL : twin->groups.items[at];
        bool was_timed = there && there->timed && group->timed;
        total +=
            was_timed ? there->microseconds / there->timed * group->timed : group->microseconds;
        is_comparable |= was_timed;
    }
    return is_comparable ? total : -1;
}
