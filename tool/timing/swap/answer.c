// An entry is a list of records, each of a kind, two strings and some bytes. Only the build that
// wrote it reads it, so numbers are kept as they are in memory.
#include "tool/timing/swap/answer.h"

#include "tool/timing/swap/image/stamps.h"

enum { RECORD_FIELDS = 4 };

typedef struct {
    uint64_t selection, guessed_for;
} MatchNumbers;

static void add_record(Arena *arena, CacheEntry *entry, const char *kind, const char *first,
                       const char *second, const void *bytes, size_t length) {
    VEC_PUSH(arena, entry, slice_of(kind));
    VEC_PUSH(arena, entry, slice_of(first ? first : ""));
    VEC_PUSH(arena, entry, slice_of(second ? second : ""));
    VEC_PUSH(arena, entry,
             length ? (Slice){arena_copy(arena, bytes, length), length} : slice_of(""));
}

void answer_save(Workspace *workspace, const char *folder, const char *key, const Answer *answer) {
    Arena arena = {0};
    CacheEntry entry = {0};
    VEC_EACH (path, &answer->relied_on)
        add_record(&arena, &entry, "file", *path, file_stamp(&arena, *path), NULL, 0);
    add_record(&arena, &entry, answer->is_unrelated ? "unrelated" : "image", NULL, NULL,
               answer->image.data, answer->image.length);
    VEC_EACH (kernel, &answer->kernels)
        add_record(&arena, &entry, "kernel", kernel->name, kernel->change, &kernel->terms,
                   sizeof kernel->terms);
    VEC_EACH (miss, &answer->refused)
        add_record(&arena, &entry, "refused", miss->what, miss->why, NULL, 0);
    VEC_EACH (note, &answer->notes)
        add_record(&arena, &entry, "note", *note, NULL, NULL, 0);
    VEC_EACH (match, &answer->matches)
        add_record(&arena, &entry, "match", match->why_not, NULL,
                   &(MatchNumbers){match->selection, match->guessed_for}, sizeof(MatchNumbers));
    cache_write(workspace, folder, key, &entry);
    arena_free(&arena);
}

static bool take_record(Arena *arena, const Slice *fields, Answer *answer) {
    const char *kind = fields[0].data, *first = fields[1].data, *second = fields[2].data;
    Slice bytes = fields[3];
    SwappedKernel kernel = {first, .change = second};
    MatchNumbers match;
    if (string_is(kind, "file"))
        return string_is(file_stamp(arena, first), second);
    if (string_is(kind, "kernel") && bytes.length == sizeof kernel.terms) {
        memcpy(&kernel.terms, bytes.data, sizeof kernel.terms);
        VEC_PUSH(arena, &answer->kernels, kernel);
    } else if (string_is(kind, "match") && bytes.length == sizeof match) {
        memcpy(&match, bytes.data, sizeof match);
        VEC_PUSH(arena, &answer->matches,
                 (PlanMatch){(uint32_t)match.selection, *first ? first : NULL, match.guessed_for});
    } else if (string_is(kind, "refused")) {
        VEC_PUSH(arena, &answer->refused, (SwapMiss){first, second});
    } else if (string_is(kind, "note")) {
        VEC_PUSH(arena, &answer->notes, first);
    } else {
        answer->image = bytes;
        answer->is_unrelated = string_is(kind, "unrelated");
    }
    return true;
}

bool answer_load(Arena *arena, const char *folder, const char *key, Answer *answer) {
    CacheEntry entry;
    *answer = (Answer){0};
    bool holds = cache_read(arena, folder, key, &entry) && entry.count;
    for (uint32_t i = 0; holds && i + RECORD_FIELDS <= entry.count; i += RECORD_FIELDS)
        holds = take_record(arena, &entry.items[i], answer);
    return holds;
}
