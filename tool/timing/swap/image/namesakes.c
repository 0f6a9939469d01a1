#include "tool/timing/swap/image/namesakes.h"

#include "parser/parse.h"
#include "ptx/coarse.h"
#include "support/files.h"
#include "tool/apply/replacement.h"
#include "tool/fingerprint.h"
#include "tool/timing/jit/store.h"

// An edit by hand leaves most lines as they were, and a compiler numbers the registers afresh.
typedef enum { BY_OPCODE, BY_TEXT } Grain;

static uint64_t hash_of(const Function *function, const Instruction *instruction, Grain grain) {
    Slice text = grain == BY_TEXT ? function_text(function, instruction->span)
                                  : slice_of(instruction->opcode->text);
    uint64_t hash = 1;
    for (size_t i = 0; i < text.length; i++)
        hash = is_space(text.data[i]) ? hash : hash_mix(hash, (unsigned char)text.data[i]);
    return hash;
}

static uint32_t size_of(const Module *module) {
    uint32_t size = 0;
    VEC_EACH (function, &module->functions)
        size += coarsening_in(*function).kernel ? 0 : (*function)->code.count;
    return size;
}

static uint32_t in_common(const Module *a, const Module *b, Grain grain) {
    Arena scratch = {0};
    NumberMap counts = {0};
    uint32_t common = 0;
    VEC_EACH (function, &a->functions) {
        if (coarsening_in(*function).kernel) // It would count its kernel's lines again.
            continue;
        VEC_EACH (instruction, &(*function)->code) {
            uint32_t *count =
                number_map_slot(&scratch, &counts, hash_of(*function, instruction, grain));
            *count = *count == NONE ? 1 : *count + 1;
        }
    }
    VEC_EACH (function, &b->functions)
        VEC_EACH (instruction, &(*function)->code) {
            uint32_t *count =
                number_map_slot(&scratch, &counts, hash_of(*function, instruction, grain));
            common += *count != NONE && *count;
            *count = *count == NONE || !*count ? 0 : *count - 1;
        }
    arena_free(&scratch);
    return common;
}

static uint32_t distance(const Module *a, const Module *b) {
    return size_of(a) + size_of(b) - in_common(a, b, BY_OPCODE) - in_common(a, b, BY_TEXT);
}

static bool takes_same_blocks(const Module *a, const Module *b) {
    VEC_EACH (one, &a->functions)
        VEC_EACH (other, &b->functions)
            if (string_is((*one)->name, (*other)->name) &&
                !span_is_empty((*one)->directives[REQNTID].span) &&
                !span_is_empty((*other)->directives[REQNTID].span) &&
                block_bound(*one) != block_bound(*other))
                return false;
    return true;
}

typedef struct {
    const Module *edited;
    uint64_t own_fingerprint;
    uint32_t nearest_other;
} NamesakeContest;

static void enter(void *context, Slice text) {
    NamesakeContest *contest = context;
    const Module *edited = contest->edited;
    if (!slice_contains(text, edited->functions.items[0]->name))
        return;
    Arena scratch = {0};
    const PtxFile *file = ptx_parse(&scratch, "", text, &(Diagnostics){.arena = &scratch});
    const Module *other = file ? file->modules.items[0] : NULL;
    if (other && target_equals(module_target(other), module_target(edited)) &&
        !why_stale(&scratch, edited, other) && takes_same_blocks(edited, other) &&
        module_fingerprint(other) != contest->own_fingerprint)
        contest->nearest_other = MIN(contest->nearest_other, distance(edited, other));
    arena_free(&scratch);
}

// A folder's time changes with each new entry, and the answer is then worked out again.
static void enter_namesakes(Makeup *makeup, NamesakeContest *contest) {
    Arena *arena = makeup->arena;
    if (!makeup->triton_ptx) {
        const char *store = store_folder(makeup->session);
        if (store) {
            strings_add_once(arena, &makeup->relied_on, store);
            recall_each(store, enter, contest);
        }
        return;
    }
    strings_add_once(arena, &makeup->relied_on, triton_cache_of(arena, makeup->image));
    Strings paths = triton_files(arena, makeup->image, "*.ptx");
    VEC_EACH (path, &paths) {
        Arena scratch = {0};
        Slice text;
        if (file_read(&scratch, *path, &text, &(Diagnostics){.arena = &scratch}))
            enter(contest, text);
        arena_free(&scratch);
    }
}

Nearness nearness(Makeup *makeup, const Module *edited, const Module *original) {
    NamesakeContest contest = {edited, module_fingerprint(original), UINT32_MAX};
    enter_namesakes(makeup, &contest);
    uint32_t own = distance(edited, original);
    if (own >= contest.nearest_other)
        return own == contest.nearest_other ? TIED_WITH_OTHER : OTHER_IS_NEARER;
    // What it started from may not have been compiled yet.
    enum { FEW_LINES = 3, PARTS = 4 };
    uint32_t lost = size_of(original) - in_common(edited, original, BY_TEXT);
    return lost > MAX(FEW_LINES, size_of(original) / PARTS) ? TOO_UNLIKE : NEAREST;
}
