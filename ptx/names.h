// Function names as C++ programmers know them.
#pragma once

#include "support/text.h"

// From "_Z1fPi$5", a copy that ptxas makes of a function under -rdc: "_Z1fPi".
Slice without_clone_number(Slice name);

// Under -rdc, nvcc puts "__nv_static_N_", N characters that stand for the file, and "_" before a
// static name. This is the name after that.
const char *without_file_prefix(const char *name);

// nvcc puts static and anonymous names in a namespace that it calls after the source's path and its
// first external symbol, as in _ZN32_INTERNAL_0a179e1b_4_s_cu__Z1kPf1fEf. Returns how many bytes
// such a part, with its length, takes at the start of `name`.
size_t private_namespace(Slice name);

// The name, with `*` for those parts and that prefix, so that it matches in another folder too.
const char *glob_for_any_path(Arena *arena, const char *name);

// The name itself if it is not mangled, or too large for the demangler. A clone reads as its
// original, and a coarsened kernel as "scan$coarse<int>(int*)".
const char *demangle(Arena *arena, const char *name);

// From "void ns::scan<int>(int*)": "ns::scan<int>", and "scan".
Slice qualified_name(const char *demangled);
Slice bare_name(const char *demangled);

// Numba tags a mangled name with the count of the functions that the process has compiled, as in
// "_ZN8__main__5saxpyB2v7B...", which changes from run to run. This is the name without that tag.
const char *without_numba_counter(Arena *arena, const char *name);
bool has_numba_counter(const char *name);

// From "ns::scan<ns::Sum>": "scan<Sum>".
const char *without_namespaces(Arena *arena, Slice name);

// Likewise, and a function that is a template's argument loses its types: "scan<&add<int> >".
const char *simplified_name(Arena *arena, Slice name);

// Without the inline namespaces in which CUB and Thrust record their version and the architectures.
const char *without_version_namespaces(Arena *arena, const char *demangled);

// Whether a glob matches the mangled name, the demangled one, or one of its shorter forms.
bool name_matches(Arena *arena, const char *glob, const char *name, const char *demangled);

// Whether any of the globs does. An empty list selects all, and a kernel's glob its coarsened copy.
bool globs_select(const Strings *globs, const char *name, const char *demangled);
