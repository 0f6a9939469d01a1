// Whether a stack that recursion or alloca leaves unbounded still goes as deep after a rewrite. The
// driver cannot size such a stack, and gives it the program's fixed limit, so no frame may grow.
#pragma once

#include "rewrite/draft.h"
#include "tool/arithmetic/baseline.h"

typedef struct {
    const char *objection; // NULL if there is none
    Span name;             // of the function whose frame grows, in the original
    const char *unread;    // a function whose frames there was no way to read
} FrameCheck;

FrameCheck check_stack_frames(Arena *arena, Baseline *baseline, const Draft *draft);
