// The text of a module with some functions of its old version below it, under other names.
#pragma once

#include "ptx/model.h"

const char *original_name(Arena *arena, const char *name);

// Whether a variable holds nothing between launches, as a string, a table or shared memory, and the
// new module has it otherwise or not at all.
bool needs_own_copy(const Symbol *variable, const Module *old, const Module *new);

typedef struct {
    const Function *old;
    const Function *new; // of the same name; NULL if there is none
} FunctionToCopy;

typedef struct {
    VEC(FunctionToCopy) functions; // at least one
    NumberMap redirected;          // the old module's symbols whose calls go to copies
} CopyOrder;

// A variable that a function declares and that outlasts a launch goes out to the module, where both
// versions see it.
Slice text_with_copies(Arena *arena, const Module *new, const CopyOrder *order);
