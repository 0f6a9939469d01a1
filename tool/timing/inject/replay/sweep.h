// Comparing and copying memory, a chunk at a time.
#pragma once

#include "tool/timing/inject/replay/kernels.h"
#include "tool/timing/inject/replay/regions.h"

// As kernels.ptx sets them.
enum {
    FLAG_DIFFERS = 1, // from `expected`
    FLAG_CHANGED = 2, // from `before`
    FLAG_STRAYS = 4,  // in a word that `expected` leaves as it was
};

typedef struct {
    CUdeviceptr live, before, expected;
    CUdeviceptr aside; // room for a third copy, or 0
    uint64_t bytes;
    MemoryRegion *region;
    uint32_t flags;  // of the last sweep
    bool by_cpu;     // managed memory that the GPU has no room for; its copies are on the host
    bool is_written; // by a kernel that was replayed
} Chunk;

typedef LIST(Chunk *) Chunks;

typedef struct {
    Queue *queue;
    CUdeviceptr table;   // entries, then their flags
    CUdeviceptr staging; // room for one chunk
    size_t capacity;
} Sweeper;

bool sweeper_open(Sweeper *sweeper, Queue *queue, size_t chunks);
void sweeper_close(Sweeper *sweeper);

// Which of a chunk's copies a sweep takes for what.
typedef SweepEntry (*ChunkView)(const Chunk *);

// These set the chunks' flags.
bool sweep_as(Sweeper *sweeper, const Chunks *chunks, ChunkView view);
bool sweep_look(Sweeper *sweeper, const Chunks *chunks);
bool sweep_restore(Sweeper *sweeper, const Chunks *chunks);

// Copies the view's `before` to its `live`, and leaves the flags.
bool sweep_copy(Sweeper *sweeper, const Chunks *chunks, ChunkView view);

static inline SweepEntry copying(const Chunk *chunk, CUdeviceptr to, CUdeviceptr from) {
    return (SweepEntry){to, from, from, chunk->bytes};
}

// Those that have the flag. The caller frees the items.
Chunks chunks_with(const Chunks *chunks, uint32_t flag);

// One of a chunk's copies, or its live memory.
bool chunk_read(Sweeper *sweeper, const Chunk *chunk, CUdeviceptr from, void *to);

// For pushing the program's data out of the L2 cache, so that a run starts cold.
typedef struct {
    CUdeviceptr scratch, table;
    uint64_t chunks; // 0 if the cache cannot be emptied
} CacheFiller;

// Takes twice the cache's size of GPU memory, if that is free.
CacheFiller cache_filler_open(Queue *queue);
void cache_filler_close(CacheFiller *filler);

// It only reads, so the lines that it leaves cost the next kernel nothing to evict.
bool cache_empty(CacheFiller *filler, Queue *queue);
