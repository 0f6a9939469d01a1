// The injected library's own kernels, as its PTX describes them.
#include "tests/mock/driver/code.h"

typedef struct {
    CUdeviceptr live, before, expected;
    uint64_t bytes;
} Chunk;

// Like the real one, it reads each word once, and writes only those that it restores.
static uint32_t sweep_words(char *live, const char *before, const char *expected, size_t bytes,
                            size_t step, bool restores) {
    uint32_t flags = 0;
    for (size_t at = 0; at < bytes; at += step) {
#define WORD_IN(memory) (step == 1 ? (uint8_t)(memory)[at] : *(const uint64_t *)((memory) + at))
        uint64_t now = WORD_IN(live), old = WORD_IN(before), right = WORD_IN(expected);
        flags |= (now != right) | (now != old) << 1 | (now != old && right == old) << 2;
        if (now != old && restores)
            memcpy(live + at, &old, step);
    }
    return flags;
}

static double sweep(const Launch *launch) {
    size_t count = launch->config.gridDimX;
    const Chunk *chunks = kernel_access(launch_argument(launch, 0), count * sizeof *chunks);
    uint32_t *flags = kernel_access(launch_argument(launch, 1), count * sizeof *flags);
    for (size_t i = 0; chunks && flags && i < count; i++) {
        size_t bytes = chunks[i].bytes;
        char *live = kernel_access(chunks[i].live, bytes);
        const char *before = kernel_access(chunks[i].before, bytes);
        const char *expected = kernel_access(chunks[i].expected, bytes);
        if (!live || !before || !expected)
            break;
        size_t word = (chunks[i].live | bytes) % 8 ? 1 : 8;
        if ((chunks[i].before | chunks[i].expected) % word)
            context_fail(MISHAP_FAULTS); // misaligned
        if (before != expected || memcmp(live, before, bytes) != 0)
            flags[i] |=
                sweep_words(live, before, expected, bytes, word, launch_argument(launch, 2));
    }
    return 5;
}

static double merge(const Launch *launch) {
    size_t bytes = launch_argument(launch, 3);
    size_t threads = (size_t)launch->config.gridDimX * launch->config.blockDimX;
    char *to = kernel_access(launch_argument(launch, 0), bytes);
    const char *from = kernel_access(launch_argument(launch, 1), bytes);
    const char *before = kernel_access(launch_argument(launch, 2), bytes);
    for (size_t i = 0; to && from && before && i < bytes && i < threads; i++)
        if (from[i] != before[i])
            to[i] = from[i];
    return 2;
}

static double linger(const Launch *launch) {
    const double cycles_per_microsecond = 1980;
    return (double)launch_argument(launch, 0) / cycles_per_microsecond;
}

static double survey(const Launch *launch) {
    CUdeviceptr *extent = kernel_access(launch_argument(launch, 0), 2 * sizeof *extent);
    if (extent)
        heap_free_extent(extent);
    return 100;
}

static const Entry natives[] = {
    {"survey", .behaviour = survey},
    {"sweep", .behaviour = sweep},
    {"merge", .behaviour = merge},
    {"linger", .behaviour = linger},
};

// Its parameters are read from the PTX, where each is a .u32 or a .u64.
static Entry entry_at(const char *text) {
    Entry entry = {.registers = 32};
    size_t length = strcspn(text, "(");
    for (size_t i = 0; i < COUNT_OF(natives); i++)
        if (strlen(natives[i].name) == length && strncmp(natives[i].name, text, length) == 0) {
            entry.name = natives[i].name;
            entry.behaviour = natives[i].behaviour;
        }
    if (!entry.name)
        STOP("the kernel %.*s is not simulated", (int)length, text);
    const char *end = strchr(text, ')'), *at = text;
    for (uint32_t offset = 0; (at = strstr(at + 1, ".param .u")) && at < end;) {
        uint32_t size = at[strlen(".param .u")] == '6' ? 8 : 4;
        offset = (offset + size - 1) / size * size;
        entry.parameters[entry.parameter_count].offset = offset;
        entry.parameters[entry.parameter_count++].size = size;
        offset += size;
    }
    return entry;
}

void code_from_own_ptx(Code *code, const char *ptx) {
    *code = (Code){0};
    while ((ptx = strstr(ptx, ".entry ")))
        LIST_PUSH(&code->entries, entry_at(ptx += strlen(".entry ")));
}
