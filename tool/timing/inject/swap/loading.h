// Asking ptxlive, as the program loads an image, whether to load another in its place.
#pragma once

#include "tool/timing/inject/wire.h"

// The arguments of a call that loads a module or a library.
typedef struct {
    void ***result;
    const void **source; // an image, or a file's path
    bool is_file, is_library;
} LoadArguments;

// Takes over ptxlive's ASK_PASS_OVER.
void pass_over_places(Message *answer);

// At the call's entry, this may change its arguments. At its exit, they are put back.
void before_load(LoadArguments arguments);
void after_load(LoadArguments arguments, bool has_succeeded, const char *error);
