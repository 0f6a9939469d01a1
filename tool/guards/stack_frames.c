#include "tool/guards/stack_frames.h"

#include "analysis/stack.h"
#include "tool/arithmetic/version.h"

#include <inttypes.h>

typedef struct {
    Arena *arena, scratch;
    Baseline *baseline;
    uint32_t module;
    ModuleVersion *original, *rewritten;
    FrameCheck result;
} FrameReader;

// ptxas assembles a callee anew for each kernel and lists it after that, but only once under -rdc
// or -G. One that it has inlined has no frame.
static int64_t frame_of(const ObjectCode *object, const Function *root, const Function *function) {
    int64_t frame = 0;
    bool follows_root = false;
    VEC_EACH (entry, &object->assembly.log.entries) {
        follows_root = entry->is_kernel ? string_is(entry->name, root->name) : follows_root;
        if (!string_is(entry->name, function->name))
            continue;
        frame = MAX(entry->resources.stack, 0);
        if (follows_root)
            break;
    }
    return frame;
}

// A step's copy of a callee is named after it.
static const Function *original_of(FrameReader *reader, const Function *function) {
    for (Slice name = slice_of(function->name); name.length; name.length--) {
        const char *rest = function->name + name.length;
        const Function *original =
            !*rest || slice_starts_with(slice_of(rest), "_copy")
                ? version_function(reader->original, slice_copy(&reader->scratch, name))
                : NULL;
        if (original)
            return original;
    }
    return NULL;
}

static void compare_frames(FrameReader *reader, const Function *root, Cause cause,
                           const ObjectCode *before, const ObjectCode *after) {
    IdVec tree = version_tree(reader->rewritten, root);
    EACH_ID (member, tree) {
        const Function *function = reader->rewritten->module->functions.items[member],
                       *original = original_of(reader, function);
        if (!original || reader->result.objection)
            continue;
        int64_t was = frame_of(before, original_of(reader, root), original),
                is = frame_of(after, root, function);
        if (is <= was)
            continue;
        reader->result.name = original->name_span;
        reader->result.objection = format_string(
            reader->arena,
            "the stack frame of %s would grow from %" PRId64 " to %" PRId64
            " B, and under %s the stack has a fixed size, which it could overflow; raise "
            "cudaLimitStackSize and give --force",
            original->name, was, is, cause_name(cause));
    }
}

// What ptxas rejects is reported by whoever assembles the result.
static void read_frames(FrameReader *reader, const Function *root, Cause cause) {
    Baseline *baseline = reader->baseline;
    const Draft *draft = &reader->rewritten->lineage.draft;
    const char *name = root->name;
    Strings kernels = {&name, root->is_kernel, 1};
    Compilations compilations =
        compilations_of_rewrite(&reader->scratch, baseline, draft, reader->module);
    for (uint32_t i = 0; i < compilations.count; i++) {
        ObjectCode *before = baseline_object(baseline, reader->module,
                                             i % baseline->compilations.count, &kernels),
                   *after = object_new(&reader->scratch, baseline->session, draft->file,
                                       reader->module, compilations.items[i], &kernels);
        if (object_assemble(after) && object_assemble(before))
            compare_frames(reader, root, cause, before, after);
        else if (!after->diagnostics.errors)
            reader->result.unread = string_copy(reader->arena, name);
        object_free(after);
    }
}

// Kernels, and functions that those of other modules may call.
static bool is_root(const Function *function) {
    return function->is_kernel ||
           !slice_starts_with(function_text(function, function->span), ".func");
}

static void check_module(FrameReader *reader) {
    const Module *module = reader->rewritten->module;
    const Growth *growths = unbounded_growths(&reader->scratch, &reader->rewritten->graph,
                                              (const Function *const *)module->functions.items,
                                              module->functions.count);
    const bool *is_changed = NULL;
    for (uint32_t i = 0; i < module->functions.count && !reader->result.objection; i++) {
        const Function *root = module->functions.items[i];
        if (!growths[i].at.function || !is_root(root) || !original_of(reader, root))
            continue;
        if (!is_changed)
            is_changed = changed_functions(reader->original, reader->rewritten);
        if (!runs_any(reader->rewritten, root, is_changed))
            continue;
        if (baseline_can_assemble(reader->baseline))
            read_frames(reader, root, growths[i].cause);
        else
            reader->result.unread = string_copy(reader->arena, root->name);
    }
}

FrameCheck check_stack_frames(Arena *arena, Baseline *baseline, const Draft *draft) {
    FrameReader reader = {.arena = arena, .baseline = baseline};
    Lineage original = {.draft = draft_of_original(baseline->file)};
    for (; reader.module < baseline->file->modules.count; reader.module++) {
        reader.original = version_new(&reader.scratch, original, reader.module);
        reader.rewritten = version_new(&reader.scratch, (Lineage){.draft = *draft}, reader.module);
        check_module(&reader);
    }
    arena_free(&reader.scratch);
    return reader.result;
}
