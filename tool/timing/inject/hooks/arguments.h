// The bytes of a launch's arguments, from which ptxlive learns the sizes that a kernel is used for.
#pragma once

#include "tool/timing/inject/launch.h"

typedef struct {
    size_t offset, size;
} ParameterPlace;

// Kept from launch to launch, so that the driver is asked once. It starts zeroed.
typedef struct {
    CUfunction handle;
    uint32_t image;
    LIST(ParameterPlace) places;
    char *bytes;
} ArgumentLayout;

// End to end, with no padding; empty if they cannot be read. Valid until the next call.
Field launch_arguments(ArgumentLayout *layout, const KernelLaunch *launch, uint32_t image);
