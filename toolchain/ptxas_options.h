// The options that a build gave ptxas, as nvcc prints them and as binaries record them.
#pragma once

#include "support/text.h"

// Those in a command line that can change the machine code, each as one word. The others are left
// out, since a file that we merely read must not choose what ptxas reads and writes.
Strings code_options(Arena *arena, Slice command_line);

// The recorded options that the user's do not override, then the user's.
Strings merge_ptxas_options(Arena *arena, const Strings *recorded, const Strings *given);
