// From what the user named to PTX files.
#pragma once

#include "driver/session.h"

// One text that holds PTX.
typedef struct {
    const char *name; // what reports call it
    const char *path; // where to read it
                      // From the metadata beside the PTX, where there is some; else 0.
    uint32_t block;
    int64_t dynamic_shared;
} Input;

typedef VEC(Input) Inputs;

Inputs inputs_find(Session *session, const Strings *arguments);

// The bytes of dynamic shared memory, from the option or the metadata; else UNKNOWN.
int64_t dynamic_shared_of(const Settings *settings, const Input *input);

// Reads and parses an input. `bytes`, unless NULL, receives the file as it is. NULL after errors.
PtxFile *input_load(Arena *arena, const Input *input, Slice *bytes, Diagnostics *diagnostics);
