// Text to model.
#pragma once

#include "ptx/model.h"
#include "support/diagnostics.h"

// Parses PTX in any of the forms that users bring. `bytes` is followed by a NUL and must outlive
// the result. Returns NULL after errors, of which it reports as many as it can.
PtxFile *ptx_parse(Arena *arena, const char *name, Slice bytes, Diagnostics *diagnostics);
