// Reading whole files, and writing them so that a failure leaves the old contents.
#pragma once

#include "support/workspace.h"

// Reads a file, or standard input for "-". The bytes are followed by a NUL.
bool file_read(Arena *arena, const char *path, Slice *contents, Diagnostics *diagnostics);

// Replaces the file in one step, or writes to standard output for "-".
bool file_write(Workspace *workspace, const char *path, Slice contents, Diagnostics *diagnostics);

bool is_folder(const char *path);
bool is_same_file(const char *a, const char *b);

// What to call a path in messages.
const char *file_display_name(const char *path);
