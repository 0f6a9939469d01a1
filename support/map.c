#include "support/map.h"

struct NameSlot {
    Slice key; // no data: an empty slot
    uint32_t hash, id;
};

struct NumberSlot {
    uint64_t key;
    uint32_t id;
    bool used;
};

enum { FIRST_CAPACITY = 64 };

uint64_t hash_slice(Slice text) {
    uint64_t hash = text.length, word;
    for (; text.length >= sizeof word; text = slice_from(text, sizeof word)) {
        memcpy(&word, text.data, sizeof word);
        hash = hash_mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < text.length; i++)
        word = word << 8 | (unsigned char)text.data[i];
    return hash_mix(hash, word);
}

static NameSlot *probe_name(const NameMap *map, Slice key, uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        NameSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key.data || (slot->hash == hash && slice_equals(slot->key, key)))
            return slot;
    }
}

uint32_t name_map_get(const NameMap *map, Slice key) {
    if (!map->count)
        return NONE;
    const NameSlot *slot = probe_name(map, key, (uint32_t)hash_slice(key));
    return slot->key.data ? slot->id : NONE;
}

uint32_t *name_map_slot(Arena *arena, NameMap *map, Slice key) {
    if (map->count * 2 >= map->capacity) {
        NameMap old = *map;
        map->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
        map->slots = ARENA_ARRAY(arena, NameSlot, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.slots[i].key.data)
                *probe_name(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    }
    uint32_t hash = (uint32_t)hash_slice(key);
    NameSlot *slot = probe_name(map, key, hash);
    if (!slot->key.data) {
        *slot = (NameSlot){key, hash, NONE};
        map->count++;
    }
    return &slot->id;
}

static NumberSlot *probe_number(const NumberMap *map, uint64_t key) {
    for (uint64_t at = hash_mix(key >> 32, key);; at++) {
        NumberSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->used || slot->key == key)
            return slot;
    }
}

uint32_t number_map_get(const NumberMap *map, uint64_t key) {
    if (!map->count)
        return NONE;
    const NumberSlot *slot = probe_number(map, key);
    return slot->used ? slot->id : NONE;
}

uint32_t *number_map_slot(Arena *arena, NumberMap *map, uint64_t key) {
    if (map->count * 2 >= map->capacity) {
        NumberMap old = *map;
        map->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
        map->slots = ARENA_ARRAY(arena, NumberSlot, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.slots[i].used)
                *probe_number(map, old.slots[i].key) = old.slots[i];
    }
    NumberSlot *slot = probe_number(map, key);
    if (!slot->used) {
        *slot = (NumberSlot){key, NONE, true};
        map->count++;
    }
    return &slot->id;
}
