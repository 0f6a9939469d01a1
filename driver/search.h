// The search for the inputs behind one argument. Searches run side by side.
#pragma once

#include "driver/inputs.h"

typedef struct {
    Session *session; // but not its arena and diagnostics
    EarlyWork *work;  // or NULL
    const char *argument;
    const Target *target; // for a source: what to compile it for, or NULL for nvcc's default
    Arena arena;
    Diagnostics diagnostics;
    Inputs found;
} Search;

// binaries.c: `path` holds the argument's bytes.
void search_binary(Search *search, const char *path);

// folders.c
void search_folder(Search *search);

// The PTX of one source file for one of the targets that it was built for.
typedef struct {
    Input input;
    Target target;
    uint64_t source; // equal in neighbours that come from the same source
} Variant;

typedef VEC(Variant) Variants;

// variants.c: takes them all, or for each --arch the variant of each source that would run on it.
void add_variants(Search *search, const Variants *variants);
