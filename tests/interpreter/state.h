// The state of a block that is being interpreted.
#pragma once

#include "tests/interpreter/interpreter.h"

// What registers and variables hold at first, so that a lost definition does not pass for a zero.
enum { UNWRITTEN = 0xa5 };

// Who last touched a byte of a variable, and between which barriers. Threads count from 1.
typedef struct {
    uint8_t value;
    bool is_written;
    uint16_t writer, reader;
    uint32_t write_phase, read_phase;
} StoredByte;

typedef struct {
    const Function *function;
    uint64_t *registers;
    bool *holds_garbage; // by register: it was loaded from bytes that were never written
    uint32_t next;
} Activation;

typedef struct {
    uint32_t number, steps;
    VEC(Activation) stack;  // empty once it has ended
    StoredByte **variables; // its local arrays and parameters, by symbol
    bool carry, is_waiting;
} BlockThread;

typedef struct {
    Arena *arena;
    const KernelCall *call;
    const Module *module;
    uint32_t grid[3], number;
    BlockThread *threads, *thread; // the one that is running
    uint32_t thread_count;
    StoredByte **variables; // those that all threads see
    uint32_t phase;         // the barriers passed
    const char *fault;
} RunningBlock;

static inline Activation *activation_of(const BlockThread *thread) {
    return &VEC_LAST(&thread->stack);
}

static inline uint64_t low_bits(uint64_t value, uint32_t bits) {
    return bits >= 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

// To 64 bits, by the type's sign.
static inline uint64_t widen(uint64_t value, Type type) {
    uint64_t sign = type.kind == TYPE_SIGNED ? UINT64_C(1) << (type.bits - 1) : 0;
    return (low_bits(value, type.bits) ^ sign) - sign;
}

// Only the first fault is kept.
void block_fault(RunningBlock *state, const char *format, ...) PRINTF_LIKE(2);

// An operand of the running thread. `bits` is the width of a floating-point constant.
uint64_t read_operand(RunningBlock *state, const Operand *operand, uint32_t bits);
void write_operand(RunningBlock *state, const Operand *operand, uint64_t value);

// Each variable and function has a range of addresses to itself, with nothing around it.
static inline uint64_t symbol_address(uint32_t symbol) {
    return (uint64_t)(symbol + 1) << 18 | 1 << 16;
}

static inline uint32_t symbol_at(uint64_t address) {
    return (uint32_t)(address >> 18) - 1;
}
