// The modules of an object, an archive, a library or an executable.
#include "driver/search.h"
#include "support/files.h"
#include "toolchain/cuobjdump.h"

// A binary does not say which source a module came from, but its kernels' names do.
static uint64_t hash_kernel_names(Slice text) {
    uint64_t hash = 0;
    for (Slice name; slice_skip_past(&text, ".entry ") && slice_next(&text, '(', &name);)
        hash += hash_slice(name);
    return hash;
}

static void identify_sources(Search *search, const char *dump, Variants *variants) {
    Slice text;
    if (!file_map(dump, &text, &search->diagnostics))
        return;
    VEC_EACH (variant, variants)
        variant->source =
            hash_kernel_names((Slice){text.data + variant->input.offset, variant->input.length});
    file_unmap(text);
}

static void explain_no_ptx(Search *search, const PtxDump *dump) {
    diagnose(&search->diagnostics, SEVERITY_ERROR, file_display_name(search->argument),
             "there is no PTX in it, %s; nvcc keeps PTX with -arch=sm_90 or -gencode "
             "arch=compute_90,code=[sm_90,compute_90] (for your GPU, and with no -cubin or -dlto), "
             "and CMake with an architecture that does not end in -real",
             dump->has_machine_code ? "only machine code" : "or it has no device code");
}

void search_binary(Search *search, const char *path) {
    Arena *arena = &search->arena;
    const char *name = file_display_name(search->argument);
    PtxDump dump;
    if (!cuobjdump_ptx(search->workspace, arena, name, path, &dump, &search->diagnostics))
        return;
    if (!dump.modules.count)
        explain_no_ptx(search, &dump);

    Variants variants = {0};
    VEC_EACH (module, &dump.modules) {
        Input input = {.name = name,
                       .path = dump.path,
                       .offset = module->offset,
                       .length = module->length,
                       .modules_before = variants.count,
                       .is_one_of_many = dump.modules.count > 1,
                       .ptxas_options = module->ptxas_options};
        VEC_PUSH(arena, &variants, (Variant){.input = input, .target = module->target});
    }
    if (search->settings->targets.count)
        identify_sources(search, dump.path, &variants);
    add_variants(search, &variants);
}
