#include "tool/advice/source_changes.h"

#include "rewrite/script.h"
#include "rewrite/steps/table.h"

// Those that are absent are 0.
typedef struct {
    uint32_t threads, blocks, registers;
} SourceBounds;

typedef struct {
    const char *name;
    const char *threads, *threads_and_blocks, *registers; // formats
    const char *bound_word, *limit_word, *where;
} Dialect;

static const Dialect dialects[LANGUAGE_COUNT] = {
    [IN_CUDA] = {"CUDA", "__launch_bounds__(%u)", "__launch_bounds__(%u, %u)", "__maxnreg__(%u)",
                 "__launch_bounds__", "__maxnreg__", ""},
    [IN_TRITON] = {"Triton", .registers = "maxnreg=%u", .limit_word = "maxnreg",
                   .where = " at the launch or in triton.Config"},
    [IN_WARP] = {"Warp", "launch_bounds=%u", "launch_bounds=(%u, %u)", "cuda_max_registers=%u",
                 "launch_bounds", "cuda_max_registers", " in @wp.kernel"},
};

typedef struct {
    Buffer text;
    const Dialect *dialect;
    bool is_rough;
} SourceChange;

const char *language_name(SourceLanguage language) {
    return dialects[language].name;
}

// Triton's block is that of its launch, and no bound that its source states.
static SourceBounds bounds_of(const Function *kernel, const Dialect *dialect) {
    const Directive *directives = kernel->directives;
    return (SourceBounds){dialect->threads ? block_bound(kernel) : 0,
                          dialect->threads ? directives[MINNCTAPERSM].values[0] : 0,
                          directives[MAXNREG].values[0]};
}

static SourceBounds bounds_after(SourceBounds bounds, const Dialect *dialect,
                                 const Combination *combination) {
    if (dialect->threads && combination_block(combination))
        bounds.threads = combination_block(combination);
    VEC_EACH (part, combination)
        if (part->idea->lifts_bounds)
            bounds.blocks = bounds.registers = 0;
        else if (part->idea->registers)
            bounds.registers = part->idea->registers;
        else if (part->idea->blocks)
            bounds.blocks = part->idea->blocks;
    return bounds;
}

static const char *bounds_text(Arena *arena, const Dialect *dialect, SourceBounds bounds) {
    if (bounds.registers)
        return format_string(arena, dialect->registers, bounds.registers);
    return bounds.blocks
               ? format_string(arena, dialect->threads_and_blocks, bounds.threads, bounds.blocks)
               : format_string(arena, dialect->threads, bounds.threads);
}

const char *bounds_in_source(Arena *arena, const Function *kernel, SourceLanguage language) {
    // Triton has no word for .minnctapersm.
    bool is_foreign = language == IN_TRITON && span_is_empty(kernel->directives[MAXNREG].span);
    const Dialect *dialect = &dialects[is_foreign ? IN_CUDA : language];
    return bounds_text(arena, dialect, bounds_of(kernel, dialect));
}

static void add_clause(SourceChange *change, const char *clause) {
    buffer_print(&change->text, "%s%s", change->text.length ? "; " : "", clause);
}

static bool needs_bound(const Combination *combination) {
    VEC_EACH (part, combination)
        if (part->idea->block || part->idea->takes_shared)
            return true;
    return false;
}

// A kernel may state a bound or a limit on its registers, and not both as its PTX may.
static void add_bounds(SourceChange *change, SourceBounds before, SourceBounds after,
                       bool keeps_bound, uint32_t blocks) {
    Arena *arena = change->text.arena;
    const Dialect *dialect = change->dialect;
    if (!memcmp(&after, &before, sizeof after))
        return;
    if (!after.threads && !after.registers) {
        add_clause(change, format_string(arena, "no %s", dialect->limit_word));
        return;
    }
    if (after.threads && after.registers) {
        change->is_rough = true;
        after = keeps_bound ? (SourceBounds){after.threads, blocks, 0}
                            : (SourceBounds){.registers = after.registers};
    }
    add_clause(change, bounds_text(arena, dialect, after));
    buffer_print(&change->text, "%s", dialect->where);
    if (after.registers ? before.threads : before.registers)
        buffer_print(&change->text, " in place of %s",
                     after.registers ? dialect->bound_word : dialect->limit_word);
    else if (before.blocks && !after.blocks && dialect == &dialects[IN_CUDA])
        buffer_print(&change->text, ", with no second argument");
}

const char *step_in_source(Arena *arena, const Function *kernel, SourceLanguage language,
                           const char *text) {
    Script script = script_of_steps(arena, &all_steps, &(Strings){&text, 1, 1});
    const StepSpec *spec = script.items[0].spec;
    return spec->in_source ? spec->in_source(&(SourceQuery){arena, script.items, kernel, language})
                           : spec->source_words[language];
}

static bool changes_bounds(const StepSpec *spec) {
    return spec->bounds_block || spec->sets_registers || spec->frees_registers ||
           spec->effect == EFFECT_BLOCKS;
}

// Triton's source cannot bound a block, or ask for blocks.
static const char *script_bounds(Arena *arena, const Function *kernel, SourceLanguage language,
                                 const Script *script, uint32_t blocks) {
    SourceChange change = {{.arena = arena}, &dialects[language], false};
    SourceBounds before = bounds_of(kernel, change.dialect), after = before;
    bool keeps_bound = false;
    VEC_EACH (step, script) {
        keeps_bound |= step->spec->sizes_by_block || step->spec->bounds_block;
        if (step->spec->frees_registers)
            after.blocks = after.registers = 0;
        else if (step->spec->sets_registers)
            after.registers = step->count;
        else if (change.dialect->threads && step->spec->bounds_block)
            after.threads = step->count;
        else if (change.dialect->threads && step->spec->effect == EFFECT_BLOCKS)
            after.blocks = step->count;
    }
    add_bounds(&change, before, after, keeps_bound, blocks);
    return change.text.length ? buffer_string(&change.text) : NULL;
}

Strings steps_in_source(Arena *arena, const Function *kernel, SourceLanguage language,
                        const Strings *steps, uint32_t blocks) {
    Script script = script_of_steps(arena, &all_steps, steps);
    const char *bounds = script_bounds(arena, kernel, language, &script, blocks);
    Strings changes = {0};
    VEC_EACH (step, &script)
        VEC_PUSH(arena, &changes,
                 changes_bounds(step->spec) ? bounds
                                            : step_in_source(arena, kernel, language, step->text));
    return changes;
}

static bool is_bound(const Idea *idea) {
    return !idea->step || idea->lifts_bounds || idea->blocks;
}

const char *choice_in_source(Arena *arena, const Function *kernel, SourceLanguage language,
                             const Choice *choice) {
    SourceChange change = {{.arena = arena}, &dialects[language], false};
    const Combination *combination = &choice->combination;
    Strings lacking = {0};
    if (language == IN_TRITON && combination_block(combination))
        add_clause(&change, format_string(arena, "num_warps=%u",
                                          combination_block(combination) / WARP_THREADS));
    VEC_EACH (part, combination) {
        const char *words = part->idea->step
                                ? step_in_source(arena, kernel, language, step_of_part(arena, part))
                                : NULL;
        change.is_rough |= words && part->idea->is_rough;
        if (words)
            add_clause(&change, words);
        else if (!is_bound(part->idea))
            VEC_PUSH(arena, &lacking, step_of_part(arena, part));
    }
    SourceBounds before = bounds_of(kernel, change.dialect);
    add_bounds(&change, before, bounds_after(before, change.dialect, combination),
               needs_bound(combination), (uint32_t)choice->blocks);
    if (!change.text.length)
        return NULL;
    VEC_EACH (step, &lacking)
        add_clause(&change, format_string(arena, "`%s` has no form in the source", *step));
    if (change.is_rough || lacking.count)
        add_clause(&change, "expect other figures");
    return buffer_string(&change.text);
}
