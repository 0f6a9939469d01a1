// Room in shared memory for each thread's own values.
//
// It is laid out by word and then by thread, so that a warp's accesses fall in different banks:
// word w of thread t is at (w * threads + t) * 4.
#pragma once

#include "rewrite/site.h"

enum { STATIC_SHARED_LIMIT = 48 * 1024 };

typedef struct {
    uint32_t threads; // the most in any block that runs this function, in whole warps
    Term column;      // a register with the address of this thread's word 0
} SharedSpace;

typedef struct {
    uint64_t words;    // that each thread could still have
    const char *limit; // a clause that says so
} SharedRoom;

// False, with the reason given, if this function can have no shared memory of its own.
bool find_shared_room(Site *site, SharedRoom *room);

// Declares the room and computes `column` at the function's entry. False after a refusal.
bool reserve_shared(Site *site, const char *name, uint64_t words, SharedSpace *space);

// What a kernel needs before anything is added to its shared memory. False after a refusal.
bool has_block_bound(Site *site, const Function *kernel);

// Whether nothing that the kernel runs depends on the size or layout of its shared memory.
bool shared_may_grow(Site *site, const Function *kernel);

bool is_recursive(const Site *site, const Function *function);
