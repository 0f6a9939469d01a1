// Function names as C++ programmers know them.
#pragma once

#include "support/text.h"

// The name itself if it is not mangled, or too long for the demangler.
const char *demangle(Arena *arena, const char *name);

// From "void ns::scan<int>(int*)": "ns::scan<int>", and "scan".
Slice qualified_name(const char *demangled);
Slice bare_name(const char *demangled);

// Whether a glob matches the mangled name, the demangled one, or one of its shorter forms.
bool name_matches(Arena *arena, const char *glob, const char *name, const char *demangled);

// Whether any of the globs does. An empty list selects all.
bool globs_select(const Strings *globs, const char *name, const char *demangled);
