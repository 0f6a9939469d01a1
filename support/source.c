#include "support/source.h"

Source source_new(Arena *arena, const char *name, Slice text) {
    Source source = {.name = name, .text = text};
    Slice rest = text, line;
    VEC_PUSH(arena, &source.line_starts, 0);
    while (slice_next(&rest, '\n', &line) && rest.length)
        VEC_PUSH(arena, &source.line_starts, (uint32_t)(rest.data - text.data));
    return source;
}

uint32_t source_line(const Source *source, uint32_t offset) {
    uint32_t low = 0, high = source->line_starts.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (source->line_starts.items[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Span source_line_span(const Source *source, uint32_t line) {
    const IdVec *starts = &source->line_starts;
    uint32_t length = (uint32_t)source->text.length;
    if (line == 0 || line > starts->count)
        return (Span){length, length};
    Span span = {starts->items[line - 1], line < starts->count ? starts->items[line] : length};
    const char *text = source->text.data;
    while (span.end > span.begin && (text[span.end - 1] == '\n' || text[span.end - 1] == '\r'))
        span.end--;
    return span;
}
