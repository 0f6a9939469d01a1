// Every launch of one run of a program, and its time on the GPU.
#pragma once

#include "tool/results/timing.h"
#include "tool/timing/program/images.h"

typedef struct {
    uint32_t number;    // among all launches of kernels with this name, from 1
    float microseconds; // negative if CUPTI gave no time
    uint32_t arguments; // in its kernel's; NONE if they were not kept
} LaunchTime;

// A launch that is seen only in CUPTI's records cannot be stopped at: one from the GPU, or in a
// graph that cannot be copied or lies inside another.
typedef enum { ROUTE_DIRECT, ROUTE_GRAPH, ROUTE_UNSEEN } LaunchRoute;

#define LAUNCHED_UNSEEN                                                                            \
    "it runs only where it cannot be held: launched from the GPU, or in a graph that allocates "   \
    "memory, has conditions or lies inside another"

// The launches of a kernel that have one shape, in their order.
typedef struct {
    Shape shape;
    LaunchRoute route;
    VEC(LaunchTime) launches;
    uint32_t timed;
    double microseconds;
} LaunchGroup;

// What all of a kernel's launches ask for.
typedef struct {
    int64_t count;
    uint32_t largest_block, largest_dynamic_shared;
} Launches;

// What tells one kernel from another. The configurations of a Triton kernel share their name, and
// so may the static kernels of two files.
typedef struct {
    const char *name;
    uint32_t image; // the first that held it; NONE if that was not seen
    uint64_t code;  // the same in each run; 0 if the image was not seen
} KernelIdentity;

typedef struct {
    KernelIdentity identity;
    const char *demangled;
    VEC(LaunchGroup *) groups;
    NumberMap group_index;
    Launches launches;
    double microseconds;
    VEC(Slice) arguments; // the different ones, each with its parameters' bytes end to end
    NameMap argument_index;
} ProfiledKernel;

typedef VEC(ProfiledKernel *) ProfiledKernels;

// A launch whose time has yet to come.
typedef struct {
    uint64_t key;
    uint32_t call, serial;
    ProfiledKernel *kernel; // NULL once it has come
    LaunchGroup *group;
    uint32_t index;
} PendingLaunch;

// What the program asked for where `run` has launched another kernel.
typedef struct {
    const char *name;
    Shape shape;
} AskedLaunch;

// Initialise with {.arena = ...}.
typedef struct {
    Arena *arena;
    ProfiledKernels kernels; // in the order of their first launches
    double microseconds;

    NumberMap kernel_index;
    NameMap first_of_name, launches_of_name;
    VEC(PendingLaunch) pending;
    uint32_t serial;
    VEC(AskedLaunch) asked;
    NumberMap asked_index; // by what was launched
} Profile;

void profile_add_launch(Profile *profile, int peer, KernelIdentity identity,
                        const LaunchShape *launch, Slice arguments);

// Of a SAY_LAUNCH.
static inline Slice arguments_in(const Message *message) {
    Field field = message_field(message, 2);
    return (Slice){field.data, field.length};
}

// Takes a SAY_TIMES.
void profile_add_times(Profile *profile, int peer, const Message *message);

uint32_t launches_named(const Profile *profile, const char *name);

// Whether another kernel has its name.
bool has_namesake(const Profile *profile, const ProfiledKernel *kernel);

// The most time first.
ProfiledKernels kernels_by_time(Arena *arena, const Profile *profile);

// What a kernel's launches would take at the pace that another run had for each shape, so that runs
// with different numbers of launches compare. Negative if that run timed none of those shapes.
double time_at_pace_of(const ProfiledKernel *kernel, const Profile *other);
