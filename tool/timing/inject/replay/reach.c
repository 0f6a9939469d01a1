#include "tool/timing/inject/replay/reach.h"

#include "tool/timing/inject/replay/kernels.h"
#include "tool/timing/inject/replay/modules.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// Some systems let a kernel use memory from plain malloc, whose bounds nobody knows.
static bool is_usable_host_memory(uint64_t address) {
    const uint64_t lowest_likely = (uint64_t)1 << 32, page = (uint64_t)sysconf(_SC_PAGESIZE);
    bool is_pageable = device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
    unsigned char is_resident;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only asked about
    void *start = (void *)(uintptr_t)(address / page * page);
    return is_pageable && address >= lowest_likely && mincore(start, 1, &is_resident) == 0;
}

static bool is_read_only(CUdeviceptr address) {
    unsigned access = 0;
    cuda.cuPointerGetAttribute(&access, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address);
    return access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

// False if it points at nothing that the driver knows.
static bool follow_word(MemoryRegions *regions, uint64_t word, size_t parameter) {
    MemoryRegion *region = regions_find(regions, word), untracked;
    if (!region && is_read_only(word))
        return true;
    if (!region && !region_around(word, &untracked))
        return false;
    if (!region) {
        LIST_PUSH(regions, untracked);
        region = &regions->items[regions->count - 1];
    }
    region->is_argument = true;
    if (!*region->name && word == region->start)
        snprintf(region->name, sizeof region->name, "what parameter %zu points to", parameter + 1);
    return true;
}

static bool add_arguments(MemoryRegions *regions, const KernelLaunch *launch, CUfunction function,
                          StopFacts *facts, Failure *failure) {
    size_t offset, size;
    uint64_t word;
    for (size_t i = 0; !cuda.cuFuncGetParamInfo(function, i, &offset, &size); i++) {
        const char *bytes = launch_argument_bytes(launch, i, offset, size);
        for (size_t at = 0; bytes && at + sizeof word <= size; at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            if (!word || follow_word(regions, word, i) || !is_usable_host_memory(word))
                continue;
            // A struct may hold stale bytes, so only a whole argument is held against the launch.
            facts->host_pointer_in = (uint32_t)i + 1;
            if (size == sizeof word)
                return refuse(failure,
                              "parameter %zu points to ordinary host memory, which cannot be "
                              "saved and restored",
                              i + 1);
        }
    }
    return true;
}

bool add_reached_regions(MemoryRegions *regions, const KernelLaunch *launch, CUfunction function,
                         const Message *request, StopFacts *facts, Failure *failure) {
    CUmodule module;
    if (!succeeds(failure, "finding the program's module",
                  cuda.cuFuncGetModule(&module, function)) ||
        !add_tracked_regions(regions, failure))
        return false;
    for (uint32_t i = 1; i < request->count; i++)
        add_variable_region(regions, module, message_text(request, i) + 1);
    return add_loaded_variables(regions, module, failure) &&
           add_arguments(regions, launch, function, facts, failure);
}
