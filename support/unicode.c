#include "support/unicode.h"

#include <stdio.h>

static bool is_continuation(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void add_code_point(Buffer *out, uint32_t code) {
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char *at = buffer_reserve(out, 4);
    *at++ = (char)(lead[extra] | code >> 6 * extra);
    for (int i = extra - 1; i >= 0; i--)
        *at++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    out->length += (size_t)extra + 1;
}

// Cuts one character off the text.
static uint32_t take_code_point(Slice *text) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = (unsigned char)text->data[0];
    size_t extra = (size_t)(first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
    uint32_t code = first & (0x3fU >> extra);
    bool valid = extra && extra < text->length && first < 0xf8;
    for (size_t i = 1; valid && i <= extra; i++) {
        valid = is_continuation(text->data[i]);
        code = code << 6 | ((unsigned char)text->data[i] & 0x3f);
    }
    valid = valid && code >= smallest[extra] && code <= 0x10ffff && (code >> 11) != 0x1b;
    *text = slice_from(*text, valid ? extra + 1 : 1);
    return valid ? code : first;
}

static Slice from_utf16(Arena *arena, Slice bytes, bool big_endian) {
    const unsigned char *data = (const unsigned char *)bytes.data;
    Buffer out = {.arena = arena};
    uint32_t high_surrogate = 0;
    for (size_t at = 0; at + 1 < bytes.length; at += 2) {
        uint32_t unit = (uint32_t)data[at + !big_endian] << 8 | data[at + big_endian];
        if (unit >> 10 == 0x36)
            high_surrogate = unit & 0x3ff;
        else if (unit >> 10 == 0x37)
            add_code_point(&out, 0x10000 + (high_surrogate << 10) + (unit & 0x3ff));
        else if (at > 0 || unit != 0xfeff)
            add_code_point(&out, unit);
    }
    return buffer_slice(&out);
}

Slice decode_text(Arena *arena, Slice bytes) {
    const char *b = bytes.data;
    bool long_enough = bytes.length >= 4;
    if (slice_starts_with(bytes, "\xff\xfe") || (long_enough && b[0] && !b[1] && b[2] && !b[3]))
        bytes = from_utf16(arena, bytes, false);
    else if (slice_starts_with(bytes, "\xfe\xff") ||
             (long_enough && !b[0] && b[1] && !b[2] && b[3]))
        bytes = from_utf16(arena, bytes, true);

    if (slice_contains(bytes, "\n") || !slice_contains(bytes, "\r"))
        return bytes;
    char *copy = slice_copy(arena, bytes);
    for (size_t i = 0; i < bytes.length; i++)
        if (copy[i] == '\r')
            copy[i] = '\n';
    return (Slice){copy, bytes.length};
}

Slice without_bom(Slice text) {
    return slice_starts_with(text, "\xef\xbb\xbf") ? slice_from(text, 3) : text;
}

// Cuts off what follows an escape character: "[1;31m", "[K" or "(B".
static Slice after_escape(Slice rest) {
    size_t length = slice_starts_with(rest, "[") ? 1 : 0;
    while (length < rest.length && rest.data[length] >= ' ' && rest.data[length] < '@')
        length++;
    bool has_last = length < rest.length && rest.data[length] != '\n';
    return slice_from(rest, length + has_last);
}

Slice saved_text(Arena *arena, Slice bytes) {
    Slice rest = without_bom(decode_text(arena, bytes));
    if (!slice_contains(rest, "\033"))
        return rest;
    Buffer text = {.arena = arena};
    for (Slice plain; slice_next(&rest, '\033', &plain); rest = after_escape(rest))
        buffer_add(&text, plain);
    return buffer_slice(&text);
}

// Controls start escape sequences or move the cursor. The others break the line, or reorder what
// follows them on it.
static bool steers_terminal(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// Cuts the printable ASCII, which is nearly all text, off the front.
static Slice take_plain(Slice *text) {
    Slice plain = {text->data, 0};
    while (plain.length < text->length && plain.data[plain.length] >= ' ' &&
           plain.data[plain.length] <= '~')
        plain.length++;
    *text = slice_from(*text, plain.length);
    return plain;
}

static const char *reencode(Arena *arena, Slice text, bool for_terminal) {
    Buffer out = {.arena = arena};
    buffer_reserve(&out, text.length + 4);
    for (buffer_add(&out, take_plain(&text)); text.length; buffer_add(&out, take_plain(&text))) {
        uint32_t code = take_code_point(&text);
        if (!code || (for_terminal && steers_terminal(code)))
            code = code < ' ' && is_space((char)code) ? ' ' : '?';
        add_code_point(&out, code);
    }
    return buffer_string(&out);
}

const char *valid_utf8(Arena *arena, Slice text) {
    return reencode(arena, text, false);
}

const char *printable(Arena *arena, Slice text) {
    return reencode(arena, text, true);
}

const char *printable_lines(Arena *arena, Slice text) {
    Buffer out = {.arena = arena};
    while (text.length) {
        uint32_t code = take_code_point(&text);
        if (code != '\r')
            add_code_point(&out,
                           code != '\n' && code != '\t' && steers_terminal(code) ? '?' : code);
    }
    return buffer_string(&out);
}

int write_json_piece(const char *data, size_t length, void *file) {
    const char *unwritten = data;
    Slice rest = {data, length};
    for (take_plain(&rest); rest.length; take_plain(&rest)) {
        const char *start = rest.data;
        uint32_t code = take_code_point(&rest);
        if (code == '\n' || !steers_terminal(code))
            continue;
        fprintf(file, "%.*s\\u%04X", (int)(start - unwritten), unwritten, code);
        unwritten = rest.data;
    }
    fwrite(unwritten, 1, (size_t)(rest.data - unwritten), file);
    return 0;
}

size_t text_width(Slice text) {
    size_t width = 0;
    for (size_t i = 0; i < text.length; i++)
        width += !is_continuation(text.data[i]);
    return width;
}

static const char *skip_characters(const char *text, size_t count) {
    for (; count > 0; count--)
        do
            text++;
        while (is_continuation(*text));
    return text;
}

const char *elide(Arena *arena, const char *text, size_t width) {
    size_t length = text_width(slice_of(text));
    width = MAX(width, 4);
    if (length <= width)
        return text;
    size_t tail = (width - 3) / 3, head = width - 3 - tail;
    return format_string(arena, "%.*s...%s", (int)(skip_characters(text, head) - text), text,
                         skip_characters(text, length - tail));
}

const char *printable_within(Arena *arena, const char *text, size_t width) {
    return elide(arena, printable(arena, slice_of(text)), width);
}
