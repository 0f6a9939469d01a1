#include "tool/arithmetic/baseline.h"

#include "tool/inputs/assembler.h"

void baseline_init(Baseline *baseline, Session *session, const PtxFile *file,
                   Compilations compilations) {
    *baseline = (Baseline){.session = session, .file = file, .compilations = compilations};
    pthread_mutex_init(&baseline->lock, NULL);
    baseline->nvdisasm = nvdisasm_for(session, &baseline->arena, compilations.items[0].ptxas);
}

void baseline_free(Baseline *baseline) {
    VEC_EACH (kept, &baseline->objects)
        object_free(kept->object);
    arena_free(&baseline->arena);
    pthread_mutex_destroy(&baseline->lock);
}

static bool holds_all(const ObjectCode *object, const Strings *kernels) {
    if (!object->kernels.count || !kernels->count)
        return !object->kernels.count;
    Arena scratch = {0};
    NameMap held = {0};
    VEC_EACH (kernel, &object->kernels)
        *name_map_slot(&scratch, &held, slice_of(*kernel)) = 0;
    bool holds = true;
    VEC_EACH (kernel, kernels)
        holds &= name_map_get(&held, kernel_in(object->file, object->module, *kernel)) != NONE;
    arena_free(&scratch);
    return holds;
}

ObjectCode *baseline_object(Baseline *baseline, uint32_t module, uint32_t compilation,
                            const Strings *kernels) {
    pthread_mutex_lock(&baseline->lock);
    ObjectCode *found = NULL;
    bool is_second = false;
    VEC_EACH (kept, &baseline->objects)
        if (!found && kept->compilation == compilation && kept->object->module == module) {
            found = holds_all(kept->object, kernels) ? kept->object : NULL;
            is_second = true;
        }
    if (!found) {
        // Whoever asks for a second choice of kernels may well ask for a third.
        found = object_new(&baseline->arena, baseline->session, baseline->file, module,
                           baseline->compilations.items[compilation],
                           is_second ? &(Strings){0} : kernels);
        VEC_PUSH(&baseline->arena, &baseline->objects, (KeptObject){compilation, found});
    }
    pthread_mutex_unlock(&baseline->lock);
    return found;
}

bool baseline_can_assemble(const Baseline *baseline) {
    VEC_EACH (compilation, &baseline->compilations)
        if (!compilation->ptxas)
            return false;
    return true;
}

Compilations compilations_of_rewrite(Arena *arena, const Baseline *baseline, const Draft *draft,
                                     uint32_t module) {
    Strings options = draft_options(draft, module);
    Compilations all = {0};
    VEC_EACH (compilation, &baseline->compilations) {
        VEC_PUSH(arena, &all, *compilation);
        VEC_LAST(&all).arguments = merge_ptxas_options(arena, &compilation->arguments, &options);
    }
    if (options.count && draft->file != baseline->file)
        VEC_EACH (compilation, &baseline->compilations)
            VEC_PUSH(arena, &all, *compilation);
    return all;
}

Compilations compilations_of_input(Session *session, Arena *arena, const Input *input) {
    const Targets *targets = input->targets.count ? &input->targets : &session->settings.targets;
    Compilations compilations = {0};
    for (uint32_t i = 0; i < MAX(targets->count, 1); i++) {
        Target target = targets->count ? targets->items[i] : (Target){0};
        Assembler assembler = assembler_for(session, arena, input, target);
        VEC_PUSH(arena, &compilations,
                 (Compilation){target, assembler.arguments, .ptxas = assembler.ptxas});
    }
    return compilations;
}
