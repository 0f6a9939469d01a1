#include "tool/timing/inject/replay/snapshot.h"

#include "tool/timing/inject/host_room.h"
#include "tool/timing/inject/replay/difference.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static SweepEntry into_before(const Chunk *chunk) {
    return copying(chunk, chunk->before, chunk->live);
}

static SweepEntry into_expected(const Chunk *chunk) {
    return copying(chunk, chunk->expected, chunk->live);
}

static SweepEntry before_to_aside(const Chunk *chunk) {
    return copying(chunk, chunk->aside, chunk->before);
}

static CUdeviceptr take_aside(Chunk *chunk) {
    CUdeviceptr room = chunk->aside;
    chunk->aside = 0;
    return room;
}

bool snapshot_adopt(Snapshot *snapshot, const Chunks *chunks) {
    Chunks were_zero = {0};
    LIST_EACH (chunk, chunks)
        if ((*chunk)->before == store_zeros(&snapshot->store, *chunk))
            LIST_PUSH(&were_zero, *chunk);
    bool has_room =
        store_provide(&snapshot->store, &were_zero, "save what the program has allocated");
    for (size_t i = 0; has_room && i < were_zero.count; i++)
        were_zero.items[i]->before = were_zero.items[i]->expected = take_aside(were_zero.items[i]);
    free(were_zero.items);
    return has_room && sweep_copy(&snapshot->sweeper, chunks, into_before);
}

// Managed memory moves to whoever reads it. If all of it fits, the GPU does, and runs then find it
// there. If not, the CPU does, and the GPU gets only what the kernel touches. So too where it
// cannot fetch pages on demand, and may not touch what is attached to another stream.
static bool plan_room(Snapshot *snapshot, uint64_t *for_copies) {
    uint64_t managed = 0, room = gpu_room();
    LIST_EACH (region, &snapshot->regions)
        managed += region->is_managed ? region->bytes : 0;
    snapshot->needs_cpu =
        managed > (device_attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) ? room : 0);
    snapshot->managed_room = room / 2;
    *for_copies = snapshot->needs_cpu ? room / 2 : room - managed;
    return !snapshot->needs_cpu || managed <= host_room("") ||
           refuse(&snapshot->queue->failure,
                  "there is too little free memory to read its %" PRIu64
                  " MB of managed memory, on the GPU and on the host",
                  managed >> 20);
}

// Each chunk is taken for zeros until it is seen to differ.
static void cut_chunks(Snapshot *snapshot) {
    LIST_EACH (region, &snapshot->regions) {
        snapshot->bytes_saved += region->bytes;
        for (uint64_t at = 0; at < region->bytes; at += CHUNK_BYTES) {
            Chunk chunk = {region->start + at, .bytes = smaller(region->bytes - at, CHUNK_BYTES),
                           .region = region, .by_cpu = region->is_managed && snapshot->needs_cpu};
            chunk.before = chunk.expected = store_zeros(&snapshot->store, &chunk);
            LIST_PUSH(&snapshot->chunks, chunk);
        }
    }
    LIST_EACH (chunk, &snapshot->chunks)
        LIST_PUSH(&snapshot->all, chunk);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool snapshot_take(Snapshot *snapshot, Queue *queue, MemoryRegions regions) {
    uint64_t room = 0;
    double start = seconds_now();
    *snapshot = (Snapshot){.queue = queue, .regions = regions};
    regions_normalize(&snapshot->regions);
    if (!plan_room(snapshot, &room) || !store_open(&snapshot->store, queue, room))
        return false;
    cut_chunks(snapshot);
    if (!sweeper_open(&snapshot->sweeper, queue, snapshot->all.count) ||
        !sweep_look(&snapshot->sweeper, &snapshot->all))
        return false;
    Chunks not_zero = chunks_with(&snapshot->all, FLAG_CHANGED);
    bool is_taken = snapshot_adopt(snapshot, &not_zero);
    free(not_zero.items);
    snapshot->look_seconds = seconds_now() - start;
    return is_taken;
}

// The kernel has brought it to the GPU, where it had better stay between timed runs.
static void leave_on_gpu(Snapshot *snapshot, Chunk *chunk) {
    const Store *store = &snapshot->store;
    if (!chunk->by_cpu || snapshot->managed_room < chunk->bytes)
        return;
    bool was_zero = chunk->before == store_zeros(store, chunk);
    snapshot->managed_room -= chunk->bytes;
    chunk->by_cpu = false;
    if (was_zero)
        chunk->before = chunk->expected = store_zeros(store, chunk);
}

void snapshot_note_written(Snapshot *snapshot) {
    LIST_EACH (chunk, &snapshot->chunks)
        if (chunk->flags & FLAG_CHANGED && !chunk->is_written) {
            chunk->is_written = chunk->region->is_written = true;
            leave_on_gpu(snapshot, chunk);
            LIST_PUSH(&snapshot->written, chunk);
        }
}

// Each timed run is followed by a read of the written chunks' copies.
static bool bring_to_gpu(Snapshot *snapshot, const Chunks *far) {
    Chunks near = {0};
    store_provide_on_gpu(&snapshot->store, far);
    LIST_EACH (chunk, far)
        if ((*chunk)->aside)
            LIST_PUSH(&near, *chunk);
    bool done = sweep_copy(&snapshot->sweeper, &near, before_to_aside);
    for (size_t i = 0; done && i < near.count; i++) {
        Chunk *chunk = near.items[i];
        CUdeviceptr on_host = chunk->before;
        chunk->before = chunk->aside;
        chunk->aside = on_host;
    }
    free(near.items);
    return done;
}

bool snapshot_expect(Snapshot *snapshot) {
    Store *store = &snapshot->store;
    const Chunks *written = &snapshot->written;
    Chunks far = {0};
    uint64_t wanted = 0;
    LIST_EACH (each, written) {
        Chunk *chunk = *each;
        snapshot->bytes_changed += chunk->bytes;
        if (chunk->by_cpu)
            continue;
        if (!store_is_on_gpu(store, chunk->aside))
            chunk->aside = 0;
        if (!store_is_on_gpu(store, chunk->before))
            LIST_PUSH(&far, chunk);
        wanted += chunk->bytes * (!chunk->aside + !store_is_on_gpu(store, chunk->before));
    }
    bool done = store_make_room(store, &snapshot->all, wanted) &&
                store_provide(store, written, "keep the kernel's results");
    for (size_t i = 0; done && i < written->count; i++) {
        written->items[i]->expected = take_aside(written->items[i]);
        written->items[i]->flags = FLAG_CHANGED;
    }
    done = done && sweep_copy(&snapshot->sweeper, written, into_expected) &&
           bring_to_gpu(snapshot, &far);
    free(far.items);
    return done;
}

static bool measure_chunk(Sweeper *sweeper, const Chunk *chunk, uint32_t floats,
                          RunResult *result) {
    size_t lead = chunk->live % sizeof(uint64_t), first = lead;
    char *expected = allocate(lead + chunk->bytes), *actual = allocate(lead + chunk->bytes);
    bool done = chunk_read(sweeper, chunk, chunk->expected, expected + lead) &&
                chunk_read(sweeper, chunk, chunk->live, actual + lead);
    Difference difference = difference_between(expected, actual, lead + chunk->bytes, floats);
    if (difference.bytes && !result->difference.bytes) {
        while (expected[first] == actual[first])
            first++;
        snprintf(result->place, sizeof result->place, "byte %" PRIu64 " of %.56s",
                 (uint64_t)(chunk->live + first - lead - chunk->region->start),
                 region_label(chunk->region).text);
    }
    result->difference.bytes += difference.bytes;
    result->difference.relative = fmax(result->difference.relative, difference.relative);
    free(expected);
    free(actual);
    return done;
}

bool snapshot_measure(Snapshot *snapshot, uint32_t floats, RunResult *result) {
    LIST_EACH (chunk, &snapshot->chunks) {
        if (!(chunk->flags & FLAG_DIFFERS))
            continue;
        if (!measure_chunk(&snapshot->sweeper, chunk, floats, result))
            return false;
    }
    return true;
}

static int compare_to_chunk(const void *key, const void *item) {
    CUdeviceptr address = *(const CUdeviceptr *)key;
    const Chunk *chunk = item;
    return address < chunk->live ? -1 : address - chunk->live >= chunk->bytes;
}

const Chunk *snapshot_chunk_at(const Snapshot *snapshot, CUdeviceptr address) {
    return snapshot->chunks.count ? bsearch(&address, snapshot->chunks.items,
                                            snapshot->chunks.count, sizeof(Chunk), compare_to_chunk)
                                  : NULL;
}

void snapshot_free(Snapshot *snapshot) {
    sweeper_close(&snapshot->sweeper);
    store_close(&snapshot->store);
    free(snapshot->regions.items);
    free(snapshot->chunks.items);
    free(snapshot->all.items);
    free(snapshot->written.items);
}
