// A function's objects in local memory, and every instruction that touches it.
#pragma once

#include "analysis/facts.h"

typedef enum {
    CAUSE_INDEXED_ARRAY,
    CAUSE_ADDRESS_TAKEN,
    CAUSE_TRIG_SLOW_PATH,
    CAUSE_PRINTF,
    CAUSE_PARAMETER_COPY,
    CAUSE_RECURSION,
    CAUSE_ALLOCA,
    CAUSE_CALL,
    CAUSE_SPILL,
    CAUSE_COUNT,
} Cause;

// As in JSON: "indexed-array" and so on.
const char *cause_name(Cause cause);

// Compilers put all of a function's objects in one array, and take each one's address by adding a
// constant to the array's. An object runs from one such constant to the next.
typedef struct {
    uint32_t array;
    uint64_t start, bytes;

    // local_causes.h fills these in.
    Cause cause;
    uint32_t witness; // the instruction that shows the cause, or NONE if nothing touches it
    bool escapes;     // its address leaves the function, so it must be in memory
} LocalObject;

// An instruction that uses an address in a way that is not followed.
typedef struct {
    uint32_t instruction, array;
    uint32_t pointer; // as in LocalUse
} LocalObstacle;

typedef enum {
    USE_ACCESS,  // ld or st through it
    USE_ADDRESS, // names the array, to get its address
    USE_OBJECT,  // adds the constant that picks an object
    USE_CONVERT, // cvta
} LocalUseKind;

typedef struct {
    LocalUseKind kind;
    uint32_t instruction;
    uint32_t array, object;
    int64_t offset;   // into the array, for an access at a constant place; else UNKNOWN
    uint32_t pointer; // the definition that it reads; UNDEFINED if it names the array
    bool is_direct;   // it goes through the array's own address, not an object's
} LocalUse;

typedef struct {
    IdVec arrays;             // the symbol of each .local declaration
    NumberMap array_of;       // by symbol
    VEC(LocalObject) objects; // by array, then by start
    VEC(LocalUse) uses;       // in order
    VEC(LocalObstacle) obstacles;
    KeyedIds escapes; // an object, and an instruction that lets its address go
} LocalMemory;

LocalMemory local_memory_find(Facts *facts);

// The array that a value may point into, or NONE.
static inline uint32_t array_behind(const LocalMemory *memory, Origin origin) {
    return origin.symbol == NONE ? NONE : number_map_get(&memory->array_of, origin.symbol);
}

// The object that holds a byte of an array; the last one, for a byte past its end.
uint32_t object_at(const LocalMemory *memory, uint32_t array, uint64_t offset);
