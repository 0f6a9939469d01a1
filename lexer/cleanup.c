#include "lexer/cleanup.h"

#include "support/unicode.h"

typedef struct {
    Arena *arena;
    Slice original;
    char *copy; // made at the first change
} Cleaner;

static void blank(Cleaner *cleaner, Slice part) {
    if (!part.length)
        return;
    if (!cleaner->copy)
        cleaner->copy = slice_copy(cleaner->arena, cleaner->original);
    char *at = cleaner->copy + (part.data - cleaner->original.data);
    for (size_t i = 0; i < part.length; i++)
        if (at[i] != '\n')
            at[i] = ' ';
}

static bool is_fence(Slice line) {
    return slice_starts_with(line, "```") || slice_starts_with(line, "~~~");
}

// Whether a fence opens before any PTX does. If so, only what is fenced is code.
static bool is_markdown(Slice text) {
    for (Slice line; slice_next(&text, '\n', &line);) {
        line = slice_trim(without_bom(line));
        if (is_fence(line))
            return true;
        if (slice_starts_with(line, ".") || slice_starts_with(line, "/*"))
            return false;
    }
    return false;
}

// cuobjdump prints "Fatbin ptx code:" before a module, and "member lib.a:x.o:" in an archive.
static bool starts_banner(Slice line) {
    return (slice_starts_with(line, "Fatbin ") && slice_ends_with(line, " code:")) ||
           (slice_starts_with(line, "member ") && slice_ends_with(line, ":"));
}

// `# 12 "file"` or `#line 12 "file"`.
static bool is_line_marker(Slice line) {
    if (!slice_starts_with(line, "#"))
        return false;
    line = slice_trim(slice_from(line, 1));
    if (slice_starts_with(line, "line"))
        line = slice_trim(slice_from(line, strlen("line")));
    return line.length && is_digit(line.data[0]) && !slice_contains(line, "*/");
}

Slice blank_wrapping(Arena *arena, Slice text) {
    Cleaner cleaner = {.arena = arena, .original = text};
    bool markdown = is_markdown(text), in_prose = markdown, in_banner = false;
    Slice rest = without_bom(text);
    for (Slice line; slice_next(&rest, '\n', &line);) {
        line = slice_trim(line);
        if (!line.length || (!in_prose && !in_banner && !strchr("`~Fm#", line.data[0])))
            continue;
        if (is_fence(line) && !slice_contains(line, "*/")) {
            in_prose = markdown && !in_prose;
            blank(&cleaner, line);
            continue;
        }
        in_banner =
            starts_banner(line) || (in_banner && line.data[0] != '.' && line.data[0] != '/');
        if (in_prose || in_banner || is_line_marker(line))
            blank(&cleaner, line);
    }

    // A string that a program saved with its terminator, or an end-of-file mark from DOS.
    size_t end = text.length;
    bool padded = false;
    for (; end > 0; end--) {
        char last = text.data[end - 1];
        if (last == '\0' || last == '\032')
            padded = true;
        else if (!is_space(last))
            break;
    }
    if (padded)
        blank(&cleaner, slice_from(text, end));
    return cleaner.copy ? (Slice){cleaner.copy, text.length} : text;
}
