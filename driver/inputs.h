// From what the user named to PTX files.
#pragma once

#include "driver/session.h"

// One text that holds PTX.
typedef struct {
    const char *name; // what reports call it
    const char *path; // where to read it
} Input;

typedef VEC(Input) Inputs;

Inputs inputs_find(Session *session, const Strings *arguments);

// Reads and parses an input. `bytes`, unless NULL, receives the file as it is. NULL after errors.
PtxFile *input_load(Arena *arena, const Input *input, Slice *bytes, Diagnostics *diagnostics);
