// A launch, turned into one of the second kernel that `coarsen` adds; see ptx/coarse.h.
#pragma once

#include "tool/timing/inject/launch.h"

#define HAS_CLUSTERS "it has clusters"
#define IS_TOO_SMALL "some multiprocessors would get no block"
#define DOES_NOT_FIT "its block or shared memory does not fit the coarse kernel"

typedef struct {
    CoarseRule rule;
    size_t parameters, bytes; // of the original
    size_t count_offset;      // of the parameter that follows those
    uint32_t sms;
} CoarseLayout;

// False unless `coarse` has the parameters of `original` and then one of four bytes.
bool coarse_layout(CoarseLayout *layout, CoarseRule rule, CUfunction coarse, CUfunction original);

// What stands in the way, the block and its shared memory apart; or NULL.
const char *why_not_coarse(const CoarseLayout *layout, const KernelLaunch *launch);

static inline bool is_valid_grid(const CUlaunchConfig *config) {
    return config->gridDimX <= INT32_MAX && config->gridDimY <= UINT16_MAX;
}

static inline void shrink_grid(CoarseRule rule, uint32_t grid[2]) {
    grid[rule.axis] = grid[rule.axis] / rule.factor + (grid[rule.axis] % rule.factor != 0);
}

// Whether each multiprocessor would get a block. If not, the results are right all the same.
static inline bool is_worth_coarsening(const CoarseLayout *layout, const CUlaunchConfig *config) {
    uint32_t grid[] = {config->gridDimX, config->gridDimY};
    shrink_grid(layout->rule, grid);
    return (uint64_t)grid[0] * grid[1] * config->gridDimZ >= layout->sms;
}

// The redirection points into the rest, and to the program's own values.
typedef struct {
    Redirection to;
    uint32_t count;
    size_t bytes;
    void *extra[5];
    void *room[];
} CoarseLaunch;

// Nothing may stand in the way. The caller frees it.
CoarseLaunch *coarse_launch(const CoarseLayout *layout, CUfunction kernel,
                            const KernelLaunch *launch);

void make_extra(void *extra[5], void *buffer, size_t *bytes);
