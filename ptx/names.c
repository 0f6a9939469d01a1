#include "ptx/names.h"

#include "ptx/coarse.h"
#include "ptx/demangler.h"
#include "ptx/model.h"

#include <fnmatch.h>

Slice without_clone_number(Slice name) {
    size_t end = name.length;
    while (end && is_digit(name.data[end - 1]))
        end--;
    bool is_clone = end > 1 && end < name.length && name.data[end - 1] == '$';
    return is_clone ? (Slice){name.data, end - 1} : name;
}

// A name may really end as a clone's does, so it is first tried whole.
static const char *demangled_clone_or_null(Arena *arena, const char *name) {
    const char *plain = demangled_or_null(arena, name);
    Slice original = without_clone_number(slice_of(name));
    return plain || !name[original.length] ? plain
                                           : demangled_or_null(arena, slice_copy(arena, original));
}

const char *without_file_prefix(const char *name) {
    Slice rest = slice_of(name);
    int64_t length;
    if (!slice_starts_with(rest, "__nv_static_") || !slice_skip_past(&rest, "static_") ||
        !slice_take_number(&rest, &length) || (size_t)length + 2 >= rest.length ||
        rest.data[0] != '_' || rest.data[length + 1] != '_')
        return name;
    return rest.data + length + 2;
}

const char *demangle(Arena *arena, const char *name) {
    name = without_file_prefix(name);
    Slice original = name_before_coarsening(name);
    const char *plain = strncmp(name, "_Z", 2) == 0
                            ? demangled_clone_or_null(arena, slice_copy(arena, original))
                            : NULL;
    if (!plain || !name[original.length])
        return plain ? plain : string_copy(arena, name);
    Slice bare = bare_name(plain);
    const char *rest = bare.data + bare.length;
    return format_string(arena, "%.*s%s%s", (int)(rest - plain), plain, name + original.length,
                         rest);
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

// Nor with tags such as "[abi:cxx11]".
static Slice without_template_arguments(Slice qualified) {
    Slice name = without_last_group(qualified, '<', '>');
    for (;;) {
        Slice rest = without_last_group(name, '[', ']');
        if (!slice_starts_with(slice_from(name, rest.length), "[abi:"))
            return name;
        name = rest;
    }
}

Slice bare_name(const char *demangled) {
    return after_last(without_template_arguments(qualified_name(demangled)), ':');
}

size_t private_namespace(Slice name) {
    Slice rest = name;
    int64_t length;
    if (!slice_take_number(&rest, &length) || (size_t)length > rest.length ||
        (!slice_starts_with(rest, "_INTERNAL_") && !slice_starts_with(rest, "_GLOBAL__N_")))
        return 0;
    return name.length - rest.length + (size_t)length;
}

const char *glob_for_any_path(Arena *arena, const char *name) {
    Buffer glob = {.arena = arena};
    Slice rest = slice_of(without_file_prefix(name));
    buffer_print(&glob, "%s", rest.data == name ? "" : "__nv_static_*_");
    while (rest.length) {
        size_t skipped = private_namespace(rest);
        buffer_add(&glob, skipped ? slice_of("*") : (Slice){rest.data, 1});
        rest = slice_from(rest, MAX(skipped, 1));
    }
    return buffer_string(&glob);
}

const char *without_numba_counter(Arena *arena, const char *name) {
    for (const char *tag = name; strncmp(name, "_ZN", 3) == 0 && (tag = strchr(tag + 1, 'B'));) {
        Slice rest = slice_of(tag + 1);
        int64_t length;
        if (slice_take_number(&rest, &length) && length > 1 && *rest.data == 'v' &&
            strspn(rest.data + 1, "0123456789") == (size_t)length - 1 && rest.data[length] == 'B')
            return format_string(arena, "%.*s%s", (int)(tag - name), name, rest.data + length);
    }
    return name;
}

bool has_numba_counter(const char *name) {
    Arena scratch = {0};
    bool has_one = without_numba_counter(&scratch, name) != name;
    arena_free(&scratch);
    return has_one;
}

const char *without_namespaces(Arena *arena, Slice name) {
    char *result = arena_alloc(arena, name.length + 1);
    size_t length = 0;
    while (name.length) {
        if (name.data[0] == '(' && slice_starts_with(name, "(anonymous namespace)")) {
            slice_skip_past(&name, ")");
        } else if (name.data[0] == ':' && slice_starts_with(name, "::") &&
                   (!length || result[length - 1] != '>')) {
            while (length && is_name_character(result[length - 1]))
                length--;
            name = slice_from(name, 2);
        } else {
            result[length++] = name.data[0];
            name = slice_from(name, 1);
        }
    }
    result[length] = '\0';
    return result;
}

// The length of a leading group "(...)", or all of the text if that is not closed.
static size_t group_length(Slice text) {
    size_t length = 0;
    for (int depth = 0; length < text.length && (depth || !length); length++)
        depth += (text.data[length] == '(') - (text.data[length] == ')');
    return length;
}

// An instance of a function template is demangled as "&(int add<int>(int, int))".
const char *simplified_name(Arena *arena, Slice name) {
    Buffer text = {.arena = arena};
    for (Slice rest = slice_of(without_namespaces(arena, name)); rest.length;) {
        bool starts_argument = text.length && strchr("< ", text.data[text.length - 1]);
        Slice piece = {rest.data, 1};
        if (starts_argument && slice_starts_with(rest, "&("))
            piece.length += group_length(slice_from(rest, 1));
        if (slice_ends_with(piece, "))")) {
            buffer_print(&text, "&");
            buffer_add(&text, qualified_name(
                                  slice_copy(arena, (Slice){piece.data + 2, piece.length - 3})));
        } else {
            buffer_add(&text, piece);
        }
        rest = slice_from(rest, piece.length);
    }
    return buffer_string(&text);
}

// "CUB_300001_SM_900::" and "THRUST_300001_SM_900_NS::".
const char *without_version_namespaces(Arena *arena, const char *demangled) {
    Buffer result = {.arena = arena};
    for (Slice rest = slice_of(demangled); rest.length;) {
        size_t word = 0;
        while (word < rest.length && is_name_character(rest.data[word]))
            word++;
        bool is_versioned = (slice_starts_with(rest, "CUB_") && is_digit(rest.data[4])) ||
                            (slice_starts_with(rest, "THRUST_") && is_digit(rest.data[7]));
        bool is_dropped = is_versioned && slice_starts_with(slice_from(rest, word), "::");
        if (!is_dropped)
            buffer_add(&result, (Slice){rest.data, MAX(word, 1)});
        rest = slice_from(rest, is_dropped ? word + 2 : MAX(word, 1));
    }
    return buffer_string(&result);
}

// A name as it was printed or typed: spaces do not count, and "..." stands for anything.
static const char *as_loose_pattern(Arena *arena, const char *name, bool is_pattern) {
    Buffer result = {.arena = arena};
    for (; *name; name++)
        if (is_pattern && strncmp(name, "...", 3) == 0) {
            buffer_print(&result, "*");
            name += 2;
        } else if (*name != ' ') {
            if (is_pattern && strchr("*?[\\", *name))
                buffer_print(&result, "\\");
            buffer_add(&result, (Slice){name, 1});
        }
    return buffer_string(&result);
}

static bool matches_loosely(Arena *arena, const char *glob, const char *demangled) {
    const char *pattern = as_loose_pattern(arena, glob, true);
    const char *plain = without_version_namespaces(arena, demangled);
    Slice qualified = qualified_name(plain);
    const char *forms[] = {slice_copy(arena, qualified),
                           slice_copy(arena, without_last_group(qualified, '<', '>')),
                           without_namespaces(arena, qualified),
                           without_namespaces(arena, slice_of(qualified.data)),
                           simplified_name(arena, qualified),
                           simplified_name(arena, slice_of(qualified.data))};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (fnmatch(pattern, as_loose_pattern(arena, forms[i], false), 0) == 0)
            return true;
    return false;
}

bool name_matches(Arena *arena, const char *glob, const char *name, const char *demangled) {
    Slice qualified = qualified_name(demangled);
    const Slice forms[] = {
        slice_of(name),
        slice_of(demangled),
        slice_of(qualified.data), // all but the return type
        qualified,
        without_last_group(qualified, '<', '>'),
        without_template_arguments(qualified),
        after_last(qualified, ':'),
        bare_name(demangled),
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (slice_is(forms[i], glob) || fnmatch(glob, slice_copy(arena, forms[i]), 0) == 0)
            return true;
    return strpbrk(glob, "<:.(") && matches_loosely(arena, glob, demangled);
}

bool globs_select(const Strings *globs, const char *name, const char *demangled) {
    Arena scratch = {0};
    bool selected = globs->count == 0;
    Slice before = name_before_coarsening(name);
    const char *original = name[before.length] ? slice_copy(&scratch, before) : NULL;
    VEC_EACH (glob, globs)
        selected =
            selected || name_matches(&scratch, *glob, name, demangled) ||
            (original && name_matches(&scratch, *glob, original, demangle(&scratch, original)));
    arena_free(&scratch);
    return selected;
}
