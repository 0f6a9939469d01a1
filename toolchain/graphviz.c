#include "toolchain/graphviz.h"

#include "support/files.h"
#include "support/process.h"
#include "toolchain/tools.h"

#include <strings.h>

static const char *picture_format(const char *path) {
    static const char *const formats[] = {"svg", "png", "pdf"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (strcasecmp(dot + 1, formats[i]) == 0)
            return formats[i];
    return NULL;
}

bool graphviz_draw(Workspace *workspace, Arena *arena, const char *output, Slice *graph,
                   Diagnostics *diagnostics) {
    const char *format = picture_format(output);
    if (!format)
        return true;
    const char *dot = tool_find(arena, "dot");
    if (!dot)
        return fail(diagnostics, STATUS_TOOL_FAILED,
                    "drawing %s needs dot, from the graphviz package; a .dot file needs nothing",
                    output);
    const char *folder = workspace_folder(workspace, arena, diagnostics);
    if (!folder)
        return false;
    const char *input = format_string(arena, "%s/graph.dot", folder);
    Command command = {0};
    Outcome outcome;
    command_add(arena, &command, dot);
    command_add(arena, &command, format_string(arena, "-T%s", format));
    command_add(arena, &command, input);
    if (!file_write(workspace, input, *graph, diagnostics) ||
        !process_run(workspace, arena, &command, &outcome, diagnostics))
        return false;
    *graph = outcome.out;
    return outcome.exit_code == 0 ||
           fail(diagnostics, STATUS_TOOL_FAILED, "dot failed: %.*s", SLICE_ARG(outcome.err));
}
