#include "ptx/names.h"

#include <fnmatch.h>
#include <stdlib.h>

// From the C++ runtime, whose header is C++ only.
char *cxa_demangle(const char *name, char *buffer, size_t *length,
                   int *status) __asm__("__cxa_demangle");

const char *demangle(Arena *arena, const char *name) {
    int status;
    char *plain = strncmp(name, "_Z", 2) == 0 ? cxa_demangle(name, NULL, NULL, &status) : NULL;
    const char *copy = string_copy(arena, plain ? plain : name);
    free(plain);
    return copy;
}

// Drops a final group such as "(...)" or "<...>".
static Slice without_last_group(Slice text, char open, char close) {
    if (!text.length || text.data[text.length - 1] != close)
        return text;
    int depth = 0;
    for (size_t at = text.length; at-- > 1;) {
        depth += (text.data[at] == close) - (text.data[at] == open);
        if (depth == 0)
            return (Slice){text.data, at};
    }
    return text;
}

// What follows the last separator that is outside all brackets.
static Slice after_last(Slice text, char separator) {
    int depth = 0;
    for (size_t at = text.length; at-- > 0;) {
        char c = text.data[at];
        depth += (c == '>' || c == ')' || c == '}') - (c == '<' || c == '(' || c == '{');
        if (depth == 0 && c == separator)
            return slice_from(text, at + 1);
    }
    return text;
}

Slice qualified_name(const char *demangled) {
    Slice name = slice_of(demangled);
    if (slice_ends_with(name, ") const"))
        name.length -= strlen(" const");
    return after_last(without_last_group(name, '(', ')'), ' ');
}

Slice bare_name(const char *demangled) {
    return after_last(without_last_group(qualified_name(demangled), '<', '>'), ':');
}

bool name_matches(Arena *arena, const char *glob, const char *name, const char *demangled) {
    Slice qualified = qualified_name(demangled);
    const Slice forms[] = {
        slice_of(name),
        slice_of(demangled),
        slice_of(qualified.data), // all but the return type
        qualified,
        without_last_group(qualified, '<', '>'),
        after_last(qualified, ':'),
        bare_name(demangled),
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (slice_is(forms[i], glob) || fnmatch(glob, slice_copy(arena, forms[i]), 0) == 0)
            return true;
    return false;
}

bool globs_select(const Strings *globs, const char *name, const char *demangled) {
    Arena scratch = {0};
    bool selected = globs->count == 0;
    VEC_EACH (glob, globs)
        selected = selected || name_matches(&scratch, *glob, name, demangled);
    arena_free(&scratch);
    return selected;
}
