// What a cubin's symbols say of the memory that its kernels can hand out. The user's PTX cannot be
// relied on for that: it is one module of many, and internal names change with the source's path.
#pragma once

#include "tool/timing/inject/host.h"

typedef struct {
    LIST(char *) variables;    // those in global memory, which kernels can write
    LIST(uint64_t) kernels;    // by name_hash()
    char *kernel;              // one of them, or NULL
    LIST(uint64_t) allocating; // the kernels that call malloc or free, likewise
} CubinSymbols;

// The driver has taken this cubin, so its offsets are sound.
CubinSymbols symbols_read(const char *bytes, size_t size);
void symbols_free(CubinSymbols *symbols);

// Never 0.
uint64_t name_hash(const char *name);
