// What ties a module to others.
#pragma once

#include "ptx/model.h"
#include "support/map.h"

// Whether code that the module does not show may call a device function: it is .visible or .weak,
// or has its address taken, as by an .alias.
bool is_exposed(const Function *function);

// Whether the linker may take another module's definition in its place.
bool is_weak(const Function *function);

// Whether a function needs no other module to define it, as printf does not.
bool is_supplied_by_driver(Slice name);

// The first symbol for which ptxas takes the module only with --compile-only; NULL if there is
// none.
const Symbol *symbol_to_link(const Module *module);

// The names that stand outside its functions, each mapped to 0.
NameMap map_of_outer_names(Arena *arena, const Module *module);
