#include "tool/timing/inject/replay/store.h"

#include "tool/timing/inject/host_room.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ALIGNMENT = 256, SMALLEST_SLAB = 1 << 20, LARGEST_SLAB = 256 << 20 };

bool store_open(Store *store, Queue *queue, uint64_t gpu_room) {
    // Small enough that moving some to the host makes room by degrees.
    uint64_t slab_bytes = smaller(gpu_room / 8 / SMALLEST_SLAB * SMALLEST_SLAB, LARGEST_SLAB);
    *store = (Store){queue, .gpu_room = gpu_room, .slab_bytes = larger(slab_bytes, SMALLEST_SLAB)};
    return device_allocate(queue, &store->zeros, CHUNK_BYTES, "list its memory") &&
           succeeds(&queue->failure, "clearing memory",
                    cuda.cuMemsetD32Async(store->zeros, 0, CHUNK_BYTES / 4, queue->stream));
}

CUdeviceptr store_zeros(const Store *store, const Chunk *chunk) {
    static uint64_t on_host[CHUNK_BYTES / sizeof(uint64_t)];
    return chunk->by_cpu ? (uintptr_t)on_host : store->zeros;
}

static uint64_t gpu_cost(const Slab *slab) {
    return slab->bytes + 2 * GUARD_BYTES;
}

static bool open_on_gpu(Store *store, Slab *slab, uint64_t wanted) {
    if (store->gpu_room < SMALLEST_SLAB + 2 * GUARD_BYTES)
        return false;
    *slab = (Slab){
        .bytes = smaller(smaller(wanted, store->slab_bytes), store->gpu_room - 2 * GUARD_BYTES)};
    bool is_open = cuda.cuMemAlloc(&slab->start, gpu_cost(slab)) == CUDA_SUCCESS;
    slab->start += GUARD_BYTES;
    store->gpu_room = is_open ? store->gpu_room - gpu_cost(slab) : 0;
    return is_open;
}

// Pinned memory cannot be paged out, so the host must have room for all that is still `wanted`.
static bool open_on_host(Slab *slab, uint64_t wanted) {
    void *start = NULL;
    *slab = (Slab){.bytes = smaller(wanted, LARGEST_SLAB), .on_host = true};
    if (host_room("") < wanted ||
        cuda.cuMemHostAlloc(&start, slab->bytes + 2 * GUARD_BYTES, CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    slab->start = (uintptr_t)start + GUARD_BYTES;
    return true;
}

static void close_slab(Store *store, Slab *slab) {
    if (slab->on_host) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): addresses are unified
        cuda.cuMemFreeHost((void *)(uintptr_t)(slab->start - GUARD_BYTES));
        return;
    }
    store->gpu_room += gpu_cost(slab);
    device_free(&slab->start);
}

void store_close(Store *store) {
    LIST_EACH (slab, &store->slabs)
        close_slab(store, slab);
    free(store->slabs.items);
    device_free(&store->zeros);
}

static uint64_t slot_bytes(const Chunk *chunk) {
    return (chunk->bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static Slab *slab_with_room(Store *store, bool on_host, uint64_t bytes) {
    for (size_t i = store->slabs.count; i-- > 0;) {
        Slab *slab = &store->slabs.items[i];
        if (slab->on_host == on_host && slab->bytes - slab->used >= bytes)
            return slab;
    }
    return NULL;
}

// Gives room in one of the two places to as many of the chunks as it can. Returns what is lacking.
static uint64_t provide_in(Store *store, const Chunks *chunks, bool on_host) {
    Chunks needy = {0};
    uint64_t wanted = 0;
    LIST_EACH (chunk, chunks)
        if (!(*chunk)->aside && (on_host || !(*chunk)->by_cpu)) {
            LIST_PUSH(&needy, *chunk);
            wanted += slot_bytes(*chunk);
        }
    LIST_EACH (chunk, &needy) {
        uint64_t bytes = slot_bytes(*chunk), asked = larger(wanted, SMALLEST_SLAB);
        Slab fresh, *slab = slab_with_room(store, on_host, bytes);
        if (!slab && !(on_host ? open_on_host(&fresh, asked) : open_on_gpu(store, &fresh, asked)))
            break;
        if (!slab) {
            LIST_PUSH(&store->slabs, fresh);
            slab = &store->slabs.items[store->slabs.count - 1];
        }
        (*chunk)->aside = slab->start + slab->used;
        slab->used += bytes;
        wanted -= bytes;
    }
    free(needy.items);
    return wanted;
}

void store_provide_on_gpu(Store *store, const Chunks *chunks) {
    provide_in(store, chunks, false);
}

bool store_provide(Store *store, const Chunks *chunks, const char *purpose) {
    store_provide_on_gpu(store, chunks);
    uint64_t lacking = provide_in(store, chunks, true);
    return !lacking || refuse(&store->queue->failure,
                              "there is too little free memory to %s: %" PRIu64
                              " MB fit neither on the GPU nor in pinned host memory",
                              purpose, (lacking >> 20) + 1);
}

static bool holds(const Slab *slab, CUdeviceptr copy) {
    return copy - slab->start < slab->bytes;
}

bool store_is_on_gpu(const Store *store, CUdeviceptr copy) {
    LIST_EACH (slab, &store->slabs)
        if (holds(slab, copy))
            return !slab->on_host;
    return copy == store->zeros;
}

static bool serves_timed_runs(const Slab *slab, const Chunks *all) {
    LIST_EACH (each, all) {
        const Chunk *chunk = *each;
        if (chunk->is_written && (holds(slab, chunk->before) || holds(slab, chunk->expected) ||
                                  holds(slab, chunk->aside)))
            return true;
    }
    return false;
}

static void follow_move(CUdeviceptr *copy, const Slab *from, const Slab *to) {
    if (holds(from, *copy))
        *copy += to->start - from->start;
}

bool store_make_room(Store *store, const Chunks *all, uint64_t bytes) {
    uint64_t guards = (bytes / store->slab_bytes + 2) * 2 * GUARD_BYTES;
    LIST_EACH (slab, &store->slabs) {
        Slab moved;
        if (!bytes || store->gpu_room >= bytes + guards)
            break;
        if (slab->on_host || serves_timed_runs(slab, all) || !open_on_host(&moved, slab->bytes))
            continue;
        moved.used = slab->used;
        if (!queue_copy(store->queue, moved.start, slab->start, slab->used) ||
            !queue_finish(store->queue)) {
            close_slab(store, &moved);
            return false;
        }
        LIST_EACH (chunk, all) {
            follow_move(&(*chunk)->before, slab, &moved);
            follow_move(&(*chunk)->expected, slab, &moved);
            follow_move(&(*chunk)->aside, slab, &moved);
        }
        close_slab(store, slab);
        *slab = moved;
    }
    return true;
}
