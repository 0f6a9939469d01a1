// The program's memory as it was before the launch, and as its own kernel leaves it.
//
// Memory is cut into chunks. Only those that the kernel changes are kept twice, and only those are
// looked at between timed runs. writers.h has what it takes to share memory with others meanwhile.
#pragma once

#include "tool/timing/inject/replay/store.h"

typedef struct {
    Queue *queue;
    Sweeper sweeper;
    Store store;
    MemoryRegions regions;
    LIST(Chunk) chunks; // by address
    Chunks all, written;
    uint64_t bytes_saved, bytes_changed;
    uint64_t managed_room; // on the GPU, for written chunks that the CPU would look at
    double look_seconds;   // that a sweep of all of it takes
    bool needs_cpu;        // so a sweep of all of it takes managed memory off the GPU
} Snapshot;

// Saves the regions, which it takes over.
bool snapshot_take(Snapshot *snapshot, Queue *queue, MemoryRegions regions);
void snapshot_free(Snapshot *snapshot);

// Takes what unwritten chunks hold now for what they held before.
bool snapshot_adopt(Snapshot *snapshot, const Chunks *chunks);

// After a look at all chunks: those that have changed are written from now on.
void snapshot_note_written(Snapshot *snapshot);

// Takes the written chunks as they are now for the right result.
bool snapshot_expect(Snapshot *snapshot);

// After a look at all chunks: how far they are from the right result.
bool snapshot_measure(Snapshot *snapshot, uint32_t floats, RunResult *result);

// The chunk that holds an address, or NULL. Those of one region lie in a row.
const Chunk *snapshot_chunk_at(const Snapshot *snapshot, CUdeviceptr address);
