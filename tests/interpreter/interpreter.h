// Runs a kernel. It reads the model alone, and shares nothing with the analyses.
//
// No multiply is fused. An operation that it does not know, but whose result depends on its
// operands alone, gives a hash of them: enough to compare two versions of a kernel.
#pragma once

#include "ptx/model.h"

// Reads or writes global memory. False if the address is out of bounds.
typedef bool GlobalAccess(void *context, uint64_t address, void *data, uint32_t bytes,
                          bool is_store);

// Called after each instruction that a thread runs. Registers are by id, and zero-extended.
typedef void Observer(void *context, const Function *function, uint32_t instruction,
                      const uint64_t *registers);

typedef struct {
    const Function *kernel;
    uint32_t block[3];
    uint32_t grid[3]; // 0 counts as 1
    bool is_last_block_only;
    const uint64_t *arguments; // one for each parameter
    uint32_t most_steps;       // instructions, for each thread
    GlobalAccess *access;
    Observer *observe; // may be NULL
    void *context;
} KernelCall;

// NULL if all threads ran to their end. Otherwise what went wrong, and where: an access that is out
// of bounds or misaligned, a use of what was never written, a race in shared memory, threads that
// wait at different barriers, or too many steps.
const char *interpret(Arena *arena, const KernelCall *call);
