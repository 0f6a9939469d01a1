// Allocations, and what the driver says of a pointer.
#include "tests/mock/driver/driver.h"

#include <sys/mman.h>

enum { HEAP_BYTES = 8 << 20, GAP = 4096, PAGE_BYTES = 64 << 10 };

typedef struct {
    CUdeviceptr start;
    size_t bytes;
    char *contents; // elsewhere, for memory that the host cannot touch
    MemoryKind kind;
    bool *is_on_gpu; // by page of managed memory
} Allocation;

static LIST(Allocation) allocations;
static CUdeviceptr heap;
static size_t heap_used, managed_touched, pinned_traffic, last_pinned_traffic;

static bool is_managed(MemoryKind kind) {
    return kind == MANAGED || kind == MANAGED_VARIABLE;
}

static size_t capacity(bool is_pinned) {
    return (size_t)setting(is_pinned ? "MOCK_PINNED_MB" : "MOCK_MEMORY_MB", 1024) << 20;
}

static size_t available(bool is_pinned) {
    size_t left = capacity(is_pinned);
    LIST_EACH (allocation, &allocations)
        if (!is_managed(allocation->kind) && allocation->kind != REGISTERED &&
            (allocation->kind == PINNED) == is_pinned)
            left -= allocation->bytes;
    return left;
}

// At the start of a cache line, so that times do not depend on where it happens to lie.
static char *map(size_t bytes, int protection) {
    char *start = mmap(NULL, bytes + LINE_BYTES, protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        STOP("out of memory");
    return start + -(uintptr_t)start % LINE_BYTES;
}

CUresult memory_allocate(CUdeviceptr *address, size_t bytes, MemoryKind kind) {
    enum { MOST_SOILED = 4 << 20 };
    NEED(address && bytes, INVALID_VALUE);
    NEED(is_managed(kind) || bytes <= available(kind == PINNED), OUT_OF_MEMORY);
    char *contents = map(bytes + GAP, PROT_READ | PROT_WRITE);
    memset(contents, 0xcd, bytes < MOST_SOILED ? bytes : MOST_SOILED); // New memory is not clear.
    *address =
        (uintptr_t)(kind == PINNED || is_managed(kind) ? contents : map(bytes + GAP, PROT_NONE));
    LIST_PUSH(&allocations, (Allocation){*address, bytes, contents, kind,
                                         or_stop(calloc(bytes / PAGE_BYTES + 1, 1))});
    return CUDA_SUCCESS;
}

static Allocation *allocation_around(CUdeviceptr address) {
    LIST_EACH (allocation, &allocations)
        if (address - allocation->start < allocation->bytes)
            return allocation;
    return NULL;
}

static const Allocation *known_allocation(CUdeviceptr address) {
    const Allocation *found = allocation_around(address);
    return found && found->kind != HEAP ? found : NULL;
}

bool memory_is_known(CUdeviceptr address) {
    return known_allocation(address);
}

void *memory_at(CUdeviceptr address, size_t bytes) {
    const Allocation *found = allocation_around(address);
    return found && bytes <= found->start + found->bytes - address
               ? found->contents + (address - found->start)
               : NULL;
}

void memory_touched(CUdeviceptr address, size_t bytes) {
    const Allocation *found = allocation_around(address);
    size_t offset = address - found->start;
    pinned_traffic += found->kind == PINNED ? bytes : 0;
    for (size_t page = offset / PAGE_BYTES;
         is_managed(found->kind) && page * PAGE_BYTES < offset + bytes; page++) {
        managed_touched += found->is_on_gpu[page] ? 0 : PAGE_BYTES;
        found->is_on_gpu[page] = true;
    }
}

void memory_count_anew(void) {
    last_pinned_traffic = pinned_traffic;
    pinned_traffic = 0;
}

Usage mock_usage(void) {
    driver_lock();
    Usage usage = {allocations.count, handles_alive(MODULE), handles_alive(EVENT), managed_touched,
                   last_pinned_traffic};
    driver_unlock();
    return usage;
}

void memory_free(CUdeviceptr address) {
    Allocation *found = allocation_around(address);
    if (!found)
        return;
    if (found->kind != REGISTERED)
        munmap(found->contents, found->bytes + GAP);
    if (found->start != (uintptr_t)found->contents)
        munmap(as_pointer(found->start), found->bytes + GAP);
    free(found->is_on_gpu);
    *found = allocations.items[--allocations.count];
}

void memory_reset(void) {
    while (allocations.count)
        memory_free(allocations.items[0].start);
    heap = heap_used = 0;
}

CUresult heap_create(void) {
    const size_t page = 2 << 20;
    if (heap)
        return CUDA_SUCCESS;
    TRY(memory_allocate(&heap, HEAP_BYTES, HEAP));
    Allocation *placed = allocation_around(heap);
    munmap(as_pointer(heap), HEAP_BYTES + GAP);
    heap = placed->start = ((uintptr_t)map(HEAP_BYTES + GAP + page, PROT_NONE) / page + 1) * page;
    return CUDA_SUCCESS;
}

void heap_free_extent(CUdeviceptr extent[2]) {
    extent[0] = heap + GAP + heap_used;
    extent[1] = heap + HEAP_BYTES - GAP;
}

CUdeviceptr mock_malloc(size_t bytes) {
    driver_lock();
    if (!heap)
        STOP("no module that calls malloc is loaded");
    CUdeviceptr block = heap + GAP + heap_used;
    heap_used += (bytes + 15) / 16 * 16;
    driver_unlock();
    return block;
}

void *mock_memory(CUdeviceptr address) {
    driver_lock();
    void *contents = memory_at(address, 1);
    driver_unlock();
    if (!contents)
        STOP("the program's memory is gone");
    return contents;
}

static CUresult allocate_for_caller(void *address, size_t bytes, MemoryKind kind) {
    TRY(refuse_if_unsafe_in_capture());
    return memory_allocate(address, bytes, kind);
}

CONTEXT_API(cuMemAlloc_v2) {
    return allocate_for_caller(p->dptr, p->bytesize, DEVICE);
}

CONTEXT_API(cuMemAllocManaged) {
    NEED(p->flags == CU_MEM_ATTACH_GLOBAL || p->flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
    return allocate_for_caller(p->dptr, p->bytesize, MANAGED);
}

CONTEXT_API(cuMemAllocHost_v2) {
    return allocate_for_caller(p->pp, p->bytesize, PINNED);
}

CONTEXT_API(cuMemHostAlloc) {
    return allocate_for_caller(p->pp, p->bytesize, PINNED);
}

static CUresult free_for_caller(CUdeviceptr address, MemoryKind kind, MemoryKind other_kind) {
    if (!address)
        return CUDA_SUCCESS;
    TRY(refuse_if_unsafe_in_capture());
    const Allocation *found = allocation_around(address);
    NEED(found && found->start == address && (found->kind == kind || found->kind == other_kind),
         INVALID_VALUE);
    TRY(context_wait());
    memory_free(address);
    return CUDA_SUCCESS;
}

CONTEXT_API(cuMemFree_v2) {
    return free_for_caller(p->dptr, DEVICE, MANAGED);
}

CONTEXT_API(cuMemFreeHost) {
    return free_for_caller((uintptr_t)p->p, PINNED, PINNED);
}

// Kernels reach it at another address than the host does.
CONTEXT_API(cuMemHostRegister_v2) {
    NEED(p->p && p->bytesize, INVALID_VALUE);
    LIST_PUSH(&allocations, (Allocation){(uintptr_t)map(p->bytesize + GAP, PROT_NONE), p->bytesize,
                                         p->p, REGISTERED, NULL});
    return CUDA_SUCCESS;
}

static CUdeviceptr device_address(CUdeviceptr address) {
    LIST_EACH (found, &allocations)
        if (found->kind == REGISTERED && address - (uintptr_t)found->contents < found->bytes)
            return found->start + (address - (uintptr_t)found->contents);
    return address;
}

// No kernel can use it.
CONTEXT_API(cuSurfObjectCreate) {
    *p->pSurfObject = 1;
    return CUDA_SUCCESS;
}

CONTEXT_API(cuIpcGetMemHandle) {
    const Allocation *found = allocation_around(p->dptr);
    NEED(found && found->kind == DEVICE, INVALID_VALUE);
    return CUDA_SUCCESS;
}

CONTEXT_API(cuMemHostGetDevicePointer_v2) {
    const Allocation *found = allocation_around(device_address((uintptr_t)p->p));
    NEED(found && (found->kind == PINNED || found->kind == REGISTERED) && !p->Flags, INVALID_VALUE);
    *p->pdptr = device_address((uintptr_t)p->p);
    return CUDA_SUCCESS;
}

CONTEXT_API(cuMemGetInfo_v2) {
    *p->free = available(false);
    *p->total = capacity(false);
    return CUDA_SUCCESS;
}

CONTEXT_API(cuCtxGetLimit) {
    if (p->limit != CU_LIMIT_MALLOC_HEAP_SIZE)
        STOP("limit %d is not simulated", (int)p->limit);
    *p->pvalue = HEAP_BYTES;
    return CUDA_SUCCESS;
}

CONTEXT_API(cuCtxSetLimit) {
    if (p->limit != CU_LIMIT_MALLOC_HEAP_SIZE || p->value != HEAP_BYTES)
        STOP("changing limit %d is not simulated", (int)p->limit);
    NEED(!heap_used, INVALID_VALUE);
    return CUDA_SUCCESS;
}

CONTEXT_API(cuMemGetAddressRange_v2) {
    const Allocation *found = known_allocation(p->dptr);
    NEED(found, NOT_FOUND);
    if (p->pbase)
        *p->pbase = found->start;
    if (p->psize)
        *p->psize = found->bytes;
    return CUDA_SUCCESS;
}

// It is for what cuMemMap has mapped, and nothing is.
API(cuMemGetAccess) {
    return CUDA_ERROR_INVALID_VALUE;
}

API(cuPointerGetAttribute) {
    const Allocation *found = known_allocation(device_address(p->ptr));
    NEED(found, INVALID_VALUE);
    switch (p->attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)p->data = primary_context();
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)p->data = found->kind == PINNED || found->kind == REGISTERED
                                   ? CU_MEMORYTYPE_HOST
                                   : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        NEED(found->start == (uintptr_t)found->contents, INVALID_VALUE);
        *(void **)p->data = as_pointer(p->ptr);
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        NEED(current_context(), INVALID_CONTEXT);
        *(CUdeviceptr *)p->data = device_address(p->ptr);
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)p->data = is_managed(found->kind);
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)p->data = 0;
        break;
    case CU_POINTER_ATTRIBUTE_MAPPED:
        *(bool *)p->data = true;
        break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        *(unsigned *)p->data = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)p->data = found->start;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)p->data = found->bytes;
        break;
    default:
        STOP("pointer attribute %d is not simulated", (int)p->attribute);
    }
    return CUDA_SUCCESS;
}
