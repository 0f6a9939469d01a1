#include "driver/inputs.h"

#include "parser/parse.h"
#include "support/files.h"

Inputs inputs_find(Session *session, const Strings *arguments) {
    Inputs inputs = {0};
    VEC_EACH (path, arguments)
        VEC_PUSH(session->arena, &inputs, (Input){.name = file_display_name(*path), .path = *path});
    return inputs;
}

PtxFile *input_load(Arena *arena, const Input *input, Slice *bytes, Diagnostics *diagnostics) {
    Slice contents;
    if (!file_read(arena, input->path, &contents, diagnostics))
        return NULL;
    if (bytes)
        *bytes = contents;
    return ptx_parse(arena, input->name, contents, diagnostics);
}

int64_t dynamic_shared_of(const Settings *settings, const Input *input) {
    return settings->dynamic_shared == UNKNOWN && input->block ? input->dynamic_shared
                                                               : settings->dynamic_shared;
}
