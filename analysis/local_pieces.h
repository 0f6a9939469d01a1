// The parts of a function's local memory that could each be somewhere else.
#pragma once

#include "analysis/local_memory.h"

// A run of objects in one array. No pointer into it leads out of it.
typedef struct {
    uint32_t array, first_object, object_count;
    uint64_t start, end;
    uint32_t obstacle; // the first instruction that uses its address in a way not followed, or NONE
    IdVec accesses;    // in LocalMemory.uses
} LocalPiece;

typedef VEC(LocalPiece) LocalPieces;

// In the order of the objects, each of which is in one.
LocalPieces local_pieces_find(Facts *facts, const LocalMemory *memory);

// The 32-bit words of the array that it has a byte in.
static inline uint64_t piece_words(const LocalPiece *piece) {
    return (piece->end + 3) / 4 - piece->start / 4;
}
