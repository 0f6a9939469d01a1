// Some kernels of one module, assembled in one way. The code is made in two stages, each on first
// use: a hash often settles a question, and nvdisasm is slow to start.
#pragma once

#include "tool/machine/cubin.h"
#include "tool/machine/sass.h"
#include "tool/session.h"

typedef struct {
    Target target; // number 0: the module's own
    Strings arguments;
    const Ptxas *ptxas; // NULL if there is none
    double deadline;    // for the tools, as a Command's
} Compilation;

// An instruction by its numbers, which hold for any parse of the same module.
typedef struct {
    uint32_t function, instruction;
} InstructionId;

typedef struct {
    const Session *session;
    const PtxFile *file;
    uint32_t module;
    Compilation compilation;
    Strings kernels; // empty: the whole module

    pthread_mutex_t lock;
    Arena arena;
    Diagnostics diagnostics; // errors only
    const char *failure;

    const Module *assembled; // with each instruction on a line of its own; NULL before that
    Assembly assembly;
    FunctionHashes hashes;
    NameMap registers;   // by function
    bool is_relocatable; // it is still to be linked

    InstructionId *on_line; // by line of `assembled`; NULL until it is disassembled
    uint32_t line_count;
    Sass sass;
} ObjectCode;

// A kernel's name, or if it is a coarsened one that the module lacks, the original's.
Slice kernel_in(const PtxFile *file, uint32_t module, const char *name);

// It keeps `file` and the compilation's arguments, and copies `kernels`.
ObjectCode *object_new(Arena *arena, const Session *session, const PtxFile *file, uint32_t module,
                       Compilation compilation, const Strings *kernels);
void object_free(ObjectCode *object);

// Each returns whether it has succeeded, now or before. Safe to call from several threads.
bool object_assemble(ObjectCode *object);
bool object_disassemble(ObjectCode *object, const char *nvdisasm);

// Why there is no code, or NULL.
const char *object_failure(ObjectCode *object);

// The PTX instruction that a machine instruction came from. Its function is NONE if none is known.
InstructionId object_source(const ObjectCode *object, const SassInstruction *instruction);
