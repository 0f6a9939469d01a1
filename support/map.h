// Hash tables from strings, and from integers, to ids. Open addressing; nothing is ever removed.
#pragma once

#include "support/text.h"

typedef struct NameSlot NameSlot;
typedef struct NumberSlot NumberSlot;

// Zeroed tables are empty. Keys are not copied.
typedef struct {
    NameSlot *slots;
    uint32_t count, capacity;
} NameMap;

typedef struct {
    NumberSlot *slots;
    uint32_t count, capacity;
} NumberMap;

// The id stored under a key, or NONE.
uint32_t name_map_get(const NameMap *map, Slice key);
uint32_t number_map_get(const NumberMap *map, uint64_t key);

// Where a key's id is stored; NONE for a new key. Valid until the next call.
uint32_t *name_map_slot(Arena *arena, NameMap *map, Slice key);
uint32_t *number_map_slot(Arena *arena, NumberMap *map, uint64_t key);

static inline uint64_t pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

uint64_t hash_slice(Slice text);
