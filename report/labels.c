#include "report/labels.h"

#include "ptx/names.h"
#include "support/unicode.h"

static const char *without_namespaces(Arena *arena, Slice name) {
    char *result = arena_alloc(arena, name.length + 1);
    size_t length = 0;
    while (name.length) {
        if (slice_starts_with(name, "(anonymous namespace)")) {
            slice_skip_past(&name, ")");
        } else if (slice_starts_with(name, "::") && (!length || result[length - 1] != '>')) {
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

const char *short_name(Arena *arena, const char *demangled, size_t width) {
    Slice qualified = qualified_name(demangled);
    if (strlen(qualified.data) <= width)
        return qualified.data;
    if (qualified.length <= width)
        return slice_copy(arena, qualified);
    return printable_within(arena, without_namespaces(arena, qualified), width);
}

const char *module_label(Arena *arena, const ModuleReport *module, size_t width) {
    Buffer label = {.arena = arena};
    buffer_print(&label, "%s", path_base(module->file));
    if (module->is_one_of_many)
        buffer_print(&label, " #%u", module->index);
    if (module->arch)
        buffer_print(&label, ", %s", module->arch);
    return printable_within(arena, buffer_string(&label), width);
}

void print_module_heading(Terminal *terminal, const ModuleReport *module) {
    Arena *arena = terminal->arena;
    Buffer details = {.arena = arena};
    if (module->is_one_of_many)
        buffer_print(&details, "module %u, ", module->index);
    if (module->version)
        buffer_print(&details, "PTX %s, ", module->version);
    buffer_print(&details, "%s", module->arch ? module->arch : "unknown architecture");
    if (module->ptxas_version)
        buffer_print(&details, ", ptxas %s", module->ptxas_version);

    size_t room = terminal->width - MIN(terminal->width / 2, details.length + 2);
    const char *file = printable(arena, slice_of(module->file));
    if (text_width(slice_of(file)) > room) // The end of a path says the most.
        file = format_string(arena, ".../%s", path_base(file));
    terminal_print(terminal, BOLD, "%s", elide(arena, file, room));
    terminal_print(terminal, PLAIN, "  %s", buffer_string(&details));
    terminal_newline(terminal);
}

void print_notes(Terminal *terminal, const Strings *notes) {
    VEC_EACH (note, notes)
        terminal_paragraph(terminal, YELLOW, 0, "note: %s", *note);
}
