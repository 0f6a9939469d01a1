// What `local to shared` and `local to registers` have in common.
//
// Both leave the program's pointer arithmetic alone. An object's address becomes a constant, so
// each pointer into it is ARRAY_ORIGIN plus an offset in its array, and only loads and stores are
// rewritten.
#pragma once

#include "analysis/local_pieces.h"
#include "rewrite/site.h"

// Far from 0, so that a pointer just before the array still compares as less. Multiplied by a
// whole number of warps, it vanishes modulo 2^32.
enum { ARRAY_ORIGIN = 1 << 30 };

// Gives these pieces their addresses above ARRAY_ORIGIN, and takes them out of their arrays.
void detach_pieces(Site *site, const LocalMemory *memory, const LocalPieces *all,
                   const LocalPieces *moved);

// One ld or st that is being replaced.
typedef struct {
    Site *site;
    Builder out;
    Term guard;
    bool is_store;
    Type type;
    uint32_t lanes, bytes;
    const Operand *values; // one for each lane
    int64_t offset;        // into the array, or UNKNOWN
    Term pointer;          // if so: a 32-bit register, to which `displacement` is added
    int64_t displacement;
} LocalAccess;

// Removes the instruction, and says how to write its replacement.
LocalAccess open_access(Site *site, const LocalUse *use);

// A lane that is to be stored, as one or two 32-bit registers.
void lane_to_words(const LocalAccess *access, uint32_t lane, Term words[2]);

// Gives a loaded lane to its register, under the guard. A narrow one is in the low bits of a word.
void words_to_lane(const LocalAccess *access, uint32_t lane, const Term words[2]);

// Drops a declaration, if it has its statement to itself.
void drop_array(Site *site, uint32_t symbol);

// Moves an array's objects down into the room of those that have left, and shortens it.
// `is_replaced` marks the instructions that are not to be edited.
void close_gaps(Site *site, const LocalMemory *memory, uint32_t array, const bool *has_left,
                const bool *is_replaced);
