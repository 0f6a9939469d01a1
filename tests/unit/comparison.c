#include "tests/unit/comparison.h"

#include "ptx/coarse.h"
#include "tests/interpreter/interpreter.h"
#include "tests/unit/unit.h"

enum { MOST_STEPS = 100000 };

static const uint64_t first_address = UINT64_C(0x100000000);

// The input lies just below the output.
typedef struct {
    uint32_t *output, output_words;
    uint64_t *loaded; // a bit for each word of both
} GlobalWords;

static bool access_words(void *context, uint64_t address, void *data, uint32_t bytes,
                         bool is_store) {
    GlobalWords *memory = context;
    uint64_t offset = address - first_address, word = offset / 4;
    if (offset % bytes || word >= INPUT_WORDS + memory->output_words ||
        (is_store && word < INPUT_WORDS))
        return false;
    uint32_t input[4];
    for (uint32_t i = 0; !is_store && 4 * i < bytes; i++) {
        input[i] = first_word((uint32_t)word + i);
        memory->loaded[(word + i) / 64] |= UINT64_C(1) << (word + i) % 64;
    }
    char *place =
        (char *)(word < INPUT_WORDS ? input : &memory->output[word - INPUT_WORDS]) + offset % 4;
    memcpy(is_store ? place : data, is_store ? data : place, bytes);
    return true;
}

static const char *launch(Arena *arena, const Function *kernel, const TestLaunch *shape,
                          bool is_whole, GlobalWords *memory) {
    Coarsening coarse = coarsening_in(kernel);
    uint32_t factor = MAX(coarse.factor, 1), words = output_words(shape);
    *memory = (GlobalWords){ARENA_ARRAY(arena, uint32_t, words), words,
                            ARENA_ARRAY(arena, uint64_t, (INPUT_WORDS + words) / 64)};
    for (uint32_t i = 0; i < words; i++)
        memory->output[i] = first_word(i);
    uint64_t output = first_address + INPUT_WORDS * sizeof(uint32_t),
             arguments[] = {output, first_address, output + shape->distance * sizeof(uint32_t),
                            shape->trips, shape->grid[coarse.axis]};
    KernelCall call = {.kernel = kernel,
                       .block = {shape->block[0], shape->block[1], shape->block[2]},
                       .grid = {shape->grid[0], shape->grid[1], shape->grid[2]},
                       .is_last_block_only = !is_whole,
                       .arguments = arguments,
                       .most_steps = MOST_STEPS * factor,
                       .access = access_words,
                       .context = memory};
    call.grid[coarse.axis] = coarse_blocks(call.grid[coarse.axis], factor);
    return interpret(arena, &call);
}

static const char *compare_kernels(Arena *arena, const Function *original,
                                   const Function *rewritten, const TestLaunch *shape) {
    GlobalWords before, after;
    bool is_whole = coarsening_in(rewritten).kernel;
    const char *fault = launch(arena, original, shape, is_whole, &before);
    if (fault)
        fail_msg("%s of\n%s", fault, original->module->source->text.data);
    if ((fault = launch(arena, rewritten, shape, is_whole, &after)))
        return fault;
    for (uint32_t i = 0; i < before.output_words; i++)
        if (before.output[i] != after.output[i])
            return format_string(arena, "word %u of the output differs", i);
    for (uint32_t i = 0; i < (INPUT_WORDS + before.output_words) / 64; i++)
        if (after.loaded[i] & ~before.loaded[i])
            return "it loads a word that the original does not";
    return NULL;
}

const char *compare_versions(Arena *arena, const PtxFile *original, const PtxFile *rewritten,
                             const TestLaunch *shape) {
    Arena scratch = {0};
    const char *difference = NULL;
    VEC_EACH (before, &original->modules.items[0]->functions)
        VEC_EACH (after, &rewritten->modules.items[0]->functions)
            if (!difference && (*before)->is_kernel &&
                slice_is(name_before_coarsening((*after)->name), (*before)->name))
                difference = compare_kernels(&scratch, *before, *after, shape);
    difference = difference ? string_copy(arena, difference) : NULL;
    arena_free(&scratch);
    return difference;
}
