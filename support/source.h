// A named text, and the lines and columns of places in it.
#pragma once

#include "support/limits.h"
#include "support/text.h"

// Byte offsets; `end` is exclusive.
typedef struct {
    uint32_t begin, end;
} Span;

typedef struct {
    const char *name;
    Slice text; // followed by a NUL
    IdVec line_starts;
} Source;

Source source_new(Arena *arena, const char *name, Slice text);

// Lines count from 1.
uint32_t source_line(const Source *source, uint32_t offset);

// A line without its line end; empty past the last line.
Span source_line_span(const Source *source, uint32_t line);

static inline Slice source_slice(const Source *source, Span span) {
    return (Slice){source->text.data + span.begin, span.end - span.begin};
}
