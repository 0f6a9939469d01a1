#include "toolchain/ptxas_options.h"

typedef struct {
    const char *name, *short_name;
    bool has_value;
} CodeOption;

static const CodeOption known[] = {
    {"--Ofast-compile", "-Ofc", true},
    {"--allow-expensive-optimizations", "-allow-expensive-optimizations", true},
    {"--compile-only", "-c", false},
    {"--def-load-cache", "-dlcm", true},
    {"--def-store-cache", "-dscm", true},
    {"--device-debug", "-g", false},
    {"--device-function-maxrregcount", "-func-maxrregcount", true},
    {"--device-stack-protector", "-device-stack-protector", true},
    {"--disable-optimizer-constants", "-disable-optimizer-consts", false},
    {"--dont-merge-basicblocks", "-no-bb-merge", false},
    {"--extensible-whole-program", "-ewp", false},
    {"--fmad", "-fmad", true},
    {"--force-load-cache", "-flcm", true},
    {"--force-store-cache", "-fscm", true},
    {"--maxntid", "-maxntid", true},
    {"--maxrregcount", "-maxrregcount", true},
    {"--minnctapersm", "-minnctapersm", true},
    {"--opt-level", "-O", true},
    {"--optimize-float-atomics", "-opt-fp-atomics", false},
    {"--override-directive-values", "-override-directive-values", false},
    {"--position-independent-code", "-pic", true},
    {"--register-usage-level", "-regUsageLevel", true},
    {"--return-at-end", "-ret-end", false},
    {"--sanitize", "-sanitize", true},
    {"--sp-bounds-check", "-sp-bounds-check", false},
};

static bool is_level(Slice word) {
    return word.length == strlen("-O3") && slice_starts_with(word, "-O") && is_digit(word.data[2]);
}

static const CodeOption *option_named(Slice word) {
    Slice name = slice_of("-O");
    if (!is_level(word) && !slice_next(&word, '=', &name))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_is(name, known[i].name) || slice_is(name, known[i].short_name))
            return &known[i];
    return NULL;
}

static bool next_word(Slice *rest, Slice *word) {
    *rest = slice_trim(*rest);
    return slice_next(rest, ' ', word);
}

Strings code_options(Arena *arena, Slice command_line) {
    Strings options = {0};
    for (Slice word, value; next_word(&command_line, &word);) {
        const CodeOption *option = option_named(word);
        if (!option)
            continue;
        if (!option->has_value || is_level(word) || slice_contains(word, "="))
            VEC_PUSH(arena, &options, slice_copy(arena, word));
        else if (next_word(&command_line, &value))
            VEC_PUSH(arena, &options,
                     format_string(arena, "%s=%.*s", option->name, SLICE_ARG(value)));
    }
    return options;
}

Strings merge_ptxas_options(Arena *arena, const Strings *recorded, const Strings *given) {
    Strings merged = {0};
    VEC_EACH (word, recorded) {
        bool is_overridden = false;
        VEC_EACH (other, given)
            is_overridden |= option_named(slice_of(*word)) == option_named(slice_of(*other));
        if (!is_overridden)
            VEC_PUSH(arena, &merged, *word);
    }
    VEC_EACH (word, given)
        VEC_PUSH(arena, &merged, *word);
    return merged;
}
