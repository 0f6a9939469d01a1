#include "support/lists.h"

Lists lists_group(Arena *arena, const KeyedIds *pairs, uint32_t key_count) {
    Lists lists = {ARENA_ARRAY(arena, uint32_t, (size_t)key_count + 1),
                   ARENA_ARRAY(arena, uint32_t, pairs->count)};
    VEC_EACH (pair, pairs)
        lists.starts[pair->key]++;
    for (uint32_t key = 1; key <= key_count; key++)
        lists.starts[key] += lists.starts[key - 1];
    // Each entry now marks its list's end; filling backwards leaves it at the start.
    for (uint32_t i = pairs->count; i-- > 0;)
        lists.items[--lists.starts[pairs->items[i].key]] = pairs->items[i].id;
    return lists;
}

bool list_contains(IdList list, uint32_t id) {
    EACH_ID (item, list)
        if (item == id)
            return true;
    return false;
}
