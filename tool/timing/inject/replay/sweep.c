#include "tool/timing/inject/replay/sweep.h"

#include <stdlib.h>

typedef enum { LOOKS, RESTORES, COPIES } SweepMode;

bool sweeper_open(Sweeper *sweeper, Queue *queue, size_t chunks) {
    enum { MOST_AT_ONCE = 1 << 16 };
    *sweeper = (Sweeper){queue, .capacity = chunks < MOST_AT_ONCE ? chunks + 1 : MOST_AT_ONCE};
    return device_allocate(queue, &sweeper->table,
                           sweeper->capacity * (sizeof(SweepEntry) + sizeof(uint32_t)),
                           "list its memory") &&
           device_allocate(queue, &sweeper->staging, CHUNK_BYTES, "list its memory");
}

void sweeper_close(Sweeper *sweeper) {
    device_free(&sweeper->table);
    device_free(&sweeper->staging);
}

static char *on_host(CUdeviceptr address) {
    return (char *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): addresses are unified
}

// What `sweep` in kernels.ptx does.
static uint32_t sweep_by_cpu(SweepEntry entry, bool restores) {
    char *live = on_host(entry.live);
    const char *before = on_host(entry.before), *expected = on_host(entry.expected);
    if (before == expected && memcmp(live, before, entry.bytes) == 0)
        return 0;
    uint32_t flags = 0;
    size_t step = (entry.live | entry.bytes) % sizeof(uint64_t) ? 1 : sizeof(uint64_t);
    for (size_t at = 0; at < entry.bytes; at += step) {
        bool has_changed = memcmp(live + at, before + at, step) != 0;
        if (memcmp(live + at, expected + at, step) != 0)
            flags |= FLAG_DIFFERS;
        if (has_changed)
            flags |= FLAG_CHANGED | (memcmp(expected + at, before + at, step) ? 0 : FLAG_STRAYS);
        if (has_changed && restores)
            memcpy(live + at, before + at, step);
    }
    return flags;
}

static bool sweep_by_gpu(Sweeper *sweeper, Chunk **chunks, size_t count, ChunkView view,
                         SweepMode mode) {
    Queue *queue = sweeper->queue;
    uint32_t restores = mode != LOOKS, *flags = allocate(count * sizeof *flags);
    SweepEntry *entries = allocate(count * sizeof *entries);
    CUdeviceptr flags_on_device = sweeper->table + sweeper->capacity * sizeof *entries;
    for (size_t i = 0; i < count; i++)
        entries[i] = view(chunks[i]);
    bool done = queue_upload(queue, sweeper->table, entries, count * sizeof *entries) &&
                succeeds(&queue->failure, "comparing memory",
                         cuda.cuMemsetD32Async(flags_on_device, 0, count, queue->stream)) &&
                queue_helper(queue, queue->sweep, count,
                             (void *[]){&sweeper->table, &flags_on_device, &restores}) &&
                queue_download(queue, flags, flags_on_device, count * sizeof *flags);
    for (size_t i = 0; mode != COPIES && i < count; i++)
        chunks[i]->flags = flags[i];
    free(entries);
    free(flags);
    return done;
}

static bool sweep(Sweeper *sweeper, const Chunks *chunks, ChunkView view, SweepMode mode) {
    Chunks for_gpu = {0};
    bool done = queue_finish(sweeper->queue); // before the CPU reads what a kernel writes
    for (size_t i = 0; done && i < chunks->count; i++) {
        Chunk *chunk = chunks->items[i];
        if (!chunk->by_cpu)
            LIST_PUSH(&for_gpu, chunk);
        else if (mode == COPIES)
            memcpy(on_host(view(chunk).live), on_host(view(chunk).before), chunk->bytes);
        else
            chunk->flags = sweep_by_cpu(view(chunk), mode == RESTORES);
    }
    for (size_t at = 0; done && at < for_gpu.count; at += sweeper->capacity)
        done = sweep_by_gpu(sweeper, for_gpu.items + at,
                            smaller(for_gpu.count - at, sweeper->capacity), view, mode);
    free(for_gpu.items);
    return done;
}

static SweepEntry as_saved(const Chunk *chunk) {
    return (SweepEntry){chunk->live, chunk->before, chunk->expected, chunk->bytes};
}

bool sweep_as(Sweeper *sweeper, const Chunks *chunks, ChunkView view) {
    return sweep(sweeper, chunks, view, LOOKS);
}

bool sweep_look(Sweeper *sweeper, const Chunks *chunks) {
    return sweep(sweeper, chunks, as_saved, LOOKS);
}

bool sweep_restore(Sweeper *sweeper, const Chunks *chunks) {
    return sweep(sweeper, chunks, as_saved, RESTORES);
}

bool sweep_copy(Sweeper *sweeper, const Chunks *chunks, ChunkView view) {
    return sweep(sweeper, chunks, view, COPIES);
}

Chunks chunks_with(const Chunks *chunks, uint32_t flag) {
    Chunks chosen = {0};
    LIST_EACH (chunk, chunks)
        if ((*chunk)->flags & flag)
            LIST_PUSH(&chosen, *chunk);
    return chosen;
}

// The driver copies nothing from the device heap, so a kernel first brings it where it does.
bool chunk_read(Sweeper *sweeper, const Chunk *chunk, CUdeviceptr from, void *to) {
    if (chunk->by_cpu) {
        memcpy(to, on_host(from), chunk->bytes);
        return true;
    }
    Chunk staged = {sweeper->staging, from, from, .bytes = chunk->bytes};
    return sweep_by_gpu(sweeper, &(Chunk *){&staged}, 1, as_saved, COPIES) &&
           queue_download(sweeper->queue, to, sweeper->staging, chunk->bytes);
}

CacheFiller cache_filler_open(Queue *queue) {
    uint64_t cache_bytes = (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    CacheFiller filler = {.chunks = (2 * cache_bytes + CHUNK_BYTES - 1) / CHUNK_BYTES};
    size_t table_bytes = filler.chunks * sizeof(SweepEntry);
    SweepEntry *entries = allocate(table_bytes);
    const char *purpose = "empty the cache";
    bool is_open = filler.chunks && filler.chunks * CHUNK_BYTES <= gpu_room() &&
                   device_allocate(queue, &filler.scratch, filler.chunks * CHUNK_BYTES, purpose) &&
                   device_allocate(queue, &filler.table, table_bytes, purpose);
    for (uint64_t i = 0; i < filler.chunks; i++) {
        CUdeviceptr chunk = filler.scratch + i * CHUNK_BYTES;
        entries[i] = (SweepEntry){chunk, chunk, chunk, CHUNK_BYTES};
    }
    if (!is_open || !queue_upload(queue, filler.table, entries, table_bytes)) {
        cache_filler_close(&filler);
        queue->failure = (Failure){0}; // Warm runs can still be made.
    }
    free(entries);
    return filler;
}

void cache_filler_close(CacheFiller *filler) {
    device_free(&filler->scratch);
    device_free(&filler->table);
    filler->chunks = 0;
}

// Each chunk is compared with itself, so no flag is written.
bool cache_empty(CacheFiller *filler, Queue *queue) {
    uint32_t restores = 0;
    if (!filler->chunks)
        return refuse(&queue->failure, "there is too little free GPU memory to empty the cache");
    return queue_helper(queue, queue->sweep, filler->chunks,
                        (void *[]){&filler->table, &filler->scratch, &restores});
}
