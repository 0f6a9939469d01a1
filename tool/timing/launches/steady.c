#include "tool/timing/launches/steady.h"

// Times on the GPU. A launch that has none counts for a little.
typedef struct {
    double all, in_block, in_grid;
    double recorded; // in launches whose arguments were kept
    double *by_arguments;
} Weights;

static Weights weigh_launches(Arena *arena, const LaunchPick *pick) {
    const ProfiledKernel *kernel = pick->kernel;
    const Shape *picked = &pick->group->shape;
    Weights weights = {.by_arguments = ARENA_ARRAY(arena, double, kernel->arguments.count)};
    VEC_EACH (group, &kernel->groups) {
        const Shape *shape = &(*group)->shape;
        bool has_block = memcmp(shape->block, picked->block, sizeof shape->block) == 0,
             has_grid = memcmp(shape->grid, picked->grid, sizeof shape->grid) == 0;
        VEC_EACH (launch, &(*group)->launches) {
            double weight = MAX(launch->microseconds, 1);
            weights.all += weight;
            weights.in_block += has_block ? weight : 0;
            weights.in_grid += has_block && has_grid ? weight : 0;
            if (launch->arguments == NONE)
                continue;
            weights.recorded += weight;
            weights.by_arguments[launch->arguments] += weight;
        }
    }
    return weights;
}

// The other picks are timed with their own values, so only those like this one must share its.
Steady steady_at(Arena *arena, const LaunchPick *pick, Slice arguments) {
    const double most = 0.75, needed = most * (pick->share > 0 ? pick->share : 1);
    const ProfiledKernel *kernel = pick->kernel;
    Weights weights = weigh_launches(arena, pick);
    bool *stay = ARENA_ARRAY(arena, bool, arguments.length);
    for (size_t byte = 0; byte < arguments.length; byte++) {
        double shared = 0;
        for (uint32_t i = 0; i < kernel->arguments.count; i++) {
            Slice other = kernel->arguments.items[i];
            if (other.length == arguments.length && other.data[byte] == arguments.data[byte])
                shared += weights.by_arguments[i];
        }
        stay[byte] = shared > 0 && shared >= needed * weights.recorded;
    }
    return (Steady){arguments, stay, weights.in_block >= needed * weights.all,
                    weights.in_grid >= needed * weights.all};
}

Steady steady_as_recorded(Arena *arena, const LaunchPick *pick, const Steady *like) {
    uint32_t recorded = pick->group->launches.items[pick->ordinal - 1].arguments;
    Slice arguments = recorded == NONE ? slice_of("") : pick->kernel->arguments.items[recorded];
    Steady steady = steady_at(arena, pick, arguments);
    bool *stay = ARENA_ARRAY(arena, bool, arguments.length);
    for (size_t byte = 0; byte < MIN(arguments.length, like->arguments.length); byte++)
        stay[byte] = steady.arguments_stay[byte] && like->arguments_stay[byte];
    steady.arguments_stay = stay;
    return steady;
}
