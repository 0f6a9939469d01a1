#include "tool/arithmetic/object_code.h"

#include "ptx/coarse.h"
#include "rewrite/draft.h"
#include "tool/machine/sass_disassembly.h"

Slice kernel_in(const PtxFile *file, uint32_t module, const char *name) {
    return any_starts_with(&file->modules.items[module]->outer_names, name)
               ? slice_of(name)
               : name_before_coarsening(name);
}

static bool lists_kernel(const Strings *kernels, const char *name) {
    VEC_EACH (kernel, kernels)
        if (string_is(*kernel, name))
            return true;
    return false;
}

ObjectCode *object_new(Arena *arena, const Session *session, const PtxFile *file, uint32_t module,
                       Compilation compilation, const Strings *kernels) {
    ObjectCode *object = ARENA_NEW(arena, ObjectCode);
    *object = (ObjectCode){.session = session,
                           .file = file,
                           .module = module,
                           .compilation = compilation,
                           .diagnostics.arena = &object->arena};
    pthread_mutex_init(&object->lock, NULL);
    VEC_EACH (kernel, kernels) {
        const char *name = slice_copy(&object->arena, kernel_in(file, module, *kernel));
        if (string_is(name, *kernel) || !lists_kernel(kernels, name))
            VEC_PUSH(&object->arena, &object->kernels, name);
    }
    return object;
}

void object_free(ObjectCode *object) {
    assembly_discard(&object->assembly);
    arena_free(&object->arena);
    pthread_mutex_destroy(&object->lock);
}

// The machine code names lines, so no two instructions may share one.
static const PtxFile *one_to_a_line(ObjectCode *object) {
    const Source *source = &object->file->source;
    Edits edits = {0};
    VEC_EACH (function, &object->file->modules.items[object->module]->functions) {
        uint32_t end = (*function)->span.begin;
        VEC_EACH (instruction, &(*function)->code) {
            uint32_t begin = instruction->span.begin;
            if (!memchr(source->text.data + end, '\n', begin - end))
                VEC_PUSH(&object->arena, &edits,
                         (Edit){.span = {begin, begin}, .text = slice_of("\n"), .origin = NONE});
            end = instruction->span.end;
        }
    }
    Draft draft = draft_of_original(object->file), spread = draft;
    if (edits.count)
        draft_apply(&object->arena, &draft, &edits, 0, &spread, &object->diagnostics);
    return object->diagnostics.errors ? NULL : spread.file;
}

static void keep_errors(ObjectCode *object, const Diagnostics *heard) {
    if (!heard->errors)
        return;
    diagnostics_merge(&object->diagnostics, heard);
    object->failure = "its machine code could not be read";
}

static void assemble(ObjectCode *object) {
    Arena *arena = &object->arena;
    const PtxFile *file = one_to_a_line(object);
    object->assembled = (file ? file : object->file)->modules.items[object->module];
    Target target = object->compilation.target.number ? object->compilation.target
                                                      : module_target(object->assembled);
    AssemblyJob job = {.file = file,
                       .module = object->assembled,
                       .target = target.number ? target : DEFAULT_TARGET,
                       .kernels = object->kernels,
                       .arguments = object->compilation.arguments,
                       .line_info = true,
                       .deadline = object->compilation.deadline};
    // A module with no kernel has code only when it is assembled for linking.
    VEC_SEAL(arena, &job.arguments);
    if (!has_kernels(object->assembled))
        VEC_PUSH(arena, &job.arguments, "-c");
    Diagnostics heard = {.arena = arena};
    Slice cubin;
    if (file)
        object->assembly = ptxas_assemble(object->compilation.ptxas, object->session->workspace,
                                          arena, &job, &heard);
    if (object->assembly.succeeded && cubin_read(arena, object->assembly.cubin, &cubin, &heard)) {
        object->hashes = cubin_function_hashes(arena, cubin);
        object->registers = cubin_register_counts(arena, cubin);
        object->is_relocatable = cubin_is_relocatable(cubin);
    } else {
        object->failure = object->assembly.notes.count
                              ? format_string(arena, "it was %s", VEC_LAST(&object->assembly.notes))
                              : "it was not assembled";
    }
    keep_errors(object, &heard);
}

bool object_assemble(ObjectCode *object) {
    pthread_mutex_lock(&object->lock);
    if (!object->assembled)
        assemble(object);
    bool succeeded = !object->failure;
    pthread_mutex_unlock(&object->lock);
    return succeeded;
}

static void index_lines(ObjectCode *object) {
    const Module *module = object->assembled;
    uint32_t before = lines_before_module(module);
    object->line_count = source_line(module->source, module->span.end) - before + 1;
    object->on_line = (InstructionId *)none_array(&object->arena, 2 * (size_t)object->line_count);
    VEC_EACH (function, &module->functions)
        for (uint32_t i = 0; i < (*function)->code.count; i++) {
            uint32_t last = source_line(module->source, (*function)->code.items[i].span.end - 1);
            for (uint32_t line = instruction_line(*function, i); line <= last; line++)
                object->on_line[line - before] = (InstructionId){(*function)->index, i};
        }
}

static bool names_lines(const Sass *sass) {
    VEC_EACH (function, sass)
        VEC_EACH (instruction, &function->code)
            if (instruction->ptx_line)
                return true;
    return false;
}

static void disassemble(ObjectCode *object, const char *nvdisasm) {
    Diagnostics heard = {.arena = &object->arena};
    index_lines(object);
    Disassembly job = {nvdisasm,    object->assembly.cubin,      object->session->workspace, NULL,
                       COUNT_NEVER, object->compilation.deadline};
    if (sass_disassemble(&job, &object->arena, &object->sass, &heard) &&
        !names_lines(&object->sass))
        object->failure = "its machine code names no PTX lines";
    keep_errors(object, &heard);
}

bool object_disassemble(ObjectCode *object, const char *nvdisasm) {
    if (!object_assemble(object))
        return false;
    pthread_mutex_lock(&object->lock);
    if (!object->on_line)
        disassemble(object, nvdisasm);
    bool succeeded = !object->failure;
    pthread_mutex_unlock(&object->lock);
    return succeeded;
}

const char *object_failure(ObjectCode *object) {
    pthread_mutex_lock(&object->lock);
    const char *failure = object->failure;
    pthread_mutex_unlock(&object->lock);
    return failure;
}

InstructionId object_source(const ObjectCode *object, const SassInstruction *instruction) {
    return object->on_line[instruction->ptx_line < object->line_count ? instruction->ptx_line : 0];
}
