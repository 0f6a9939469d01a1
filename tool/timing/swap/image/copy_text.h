// The text of a module with some functions of its old version below it, under other names.
#pragma once

#include "ptx/model.h"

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
