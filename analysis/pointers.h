// What addresses point into, and how far apart they are.
#pragma once

#include "analysis/facts.h"

typedef enum {
    ROOT_UNSET,     // nothing has reached it yet
    ROOT_NUMBER,    // no pointer went into it
    ROOT_PARAMETER, // a kernel parameter, plus numbers; it may be a number itself
    ROOT_OPAQUE,    // a number or any pointer
    ROOT_ARGUMENT,  // certainly a pointer, from a kernel parameter
    ROOT_VARIABLE,  // a pointer into a named variable
    ROOT_FOREIGN,   // certainly a pointer, to anything
    ROOT_MIXED,     // made from several pointers, so adding it to one proves nothing
} RootKind;

typedef struct {
    RootKind kind;
    uint32_t symbol; // the parameter or variable; else NONE
} Root;

// An instruction's address: what it points into, and a value that it is a constant away from.
typedef struct {
    Root root;
    uint32_t base;  // addresses with one base differ by their offsets; NONE if it has no address
    bool is_steady; // the base is the same throughout a call, not only in one run of its block
    int64_t offset;
} Address;

// By instruction.
const Address *addresses_find(Facts *facts);

// The state space that an access touches; SPACE_GENERIC if that is not known.
Space space_touched(const Function *function, const Instruction *instruction,
                    const Address *address);
