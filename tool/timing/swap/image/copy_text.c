#include "tool/timing/swap/image/copy_text.h"

#include "ptx/linkage.h"
#include "tool/timing/swap/image/fallback.h"

#include <stdlib.h>

const char *original_name(Arena *arena, const char *name) {
    return format_string(arena, "%s$original", name);
}

bool needs_own_copy(const Symbol *variable, const Module *old, const Module *new) {
    if (variable->owner != NONE || variable->is_function || variable->is_extern ||
        (variable->space != SPACE_SHARED && !is_compilers_constant(variable->name)))
        return false;
    VEC_EACH (twin, &new->symbols)
        if (twin->owner == NONE && slice_equals(twin->name, variable->name))
            return !slice_equals(source_slice(new->source, twin->statement),
                                 source_slice(old->source, variable->statement));
    return true;
}

typedef struct {
    Span span;
    const char *text;
} Patch;

typedef VEC(Patch) Patches;

typedef struct {
    Arena *arena;
    const CopyOrder *order;
    const Module *old, *new;
    NameMap old_names, new_names; // of the modules' own symbols
    NameMap taken;                // by variables that have gone out to the module
    NumberMap declared;           // the statements that were taken from the old module
    Patches in_new;
    Buffer declarations, bodies;
} TextCopier;

static int compare_patches(const void *a, const void *b) {
    const Patch *first = a, *second = b;
    return first->span.begin != second->span.begin ? ORDER(first->span.begin, second->span.begin)
                                                   : ORDER(first->span.end, second->span.end);
}

// A patch that begins within another is left out.
static void add_patched(Buffer *text, const Module *module, Span span, Patches *patches) {
    VEC_SORT(patches, compare_patches);
    VEC_EACH (patch, patches) {
        if (patch->span.begin < span.begin || patch->span.end > span.end)
            continue;
        buffer_add(text, source_slice(module->source, (Span){span.begin, patch->span.begin}));
        buffer_add(text, slice_of(patch->text));
        span.begin = patch->span.end;
    }
    buffer_add(text, source_slice(module->source, span));
}

static bool outlasts_a_launch(const Symbol *symbol, const Function *function) {
    return symbol->owner == function->index &&
           (symbol->space == SPACE_GLOBAL || symbol->space == SPACE_CONST);
}

static void rename_uses(Arena *arena, const Function *function, uint32_t symbol, const char *name,
                        Patches *patches) {
    VEC_EACH (instruction, &function->code)
        OPERANDS_OF (operand, instruction)
            if (operand->kind == OPERAND_SYMBOL && operand->id == symbol)
                VEC_PUSH(arena, patches,
                         (Patch){operand_name(function->module->source->text, operand), name});
}

// The namesake in `new` of the nth variable of that name in `old`, as braces allow several.
static uint32_t twin_of(const FunctionToCopy *pair, uint32_t old_symbol) {
    const Symbol *symbols = pair->old->module->symbols.items;
    Slice name = symbols[old_symbol].name;
    uint32_t earlier = 0;
    for (uint32_t i = 0; i < old_symbol; i++)
        earlier += outlasts_a_launch(&symbols[i], pair->old) && slice_equals(symbols[i].name, name);
    for (uint32_t i = 0; pair->new &&i < pair->new->module->symbols.count; i++) {
        const Symbol *symbol = &pair->new->module->symbols.items[i];
        if (outlasts_a_launch(symbol, pair->new) && slice_equals(symbol->name, name) && !earlier--)
            return i;
    }
    return NONE;
}

// It keeps its name if it can, as the debug sections may use that.
static void share_variables(TextCopier *copier, const FunctionToCopy *pair, Patches *in_copy) {
    Arena *arena = copier->arena;
    Patches renamed = {0};
    VEC(Span) statements = {0};
    for (uint32_t i = 0; i < copier->old->symbols.count; i++) {
        const Symbol *symbol = &copier->old->symbols.items[i];
        if (!outlasts_a_launch(symbol, pair->old))
            continue;
        uint32_t twin = twin_of(pair, i);
        bool is_outside = name_map_get(&copier->new_names, symbol->name) != NONE;
        bool was_moved = is_outside && name_map_get(&copier->old_names, symbol->name) == NONE;
        if (twin != NONE || was_moved)
            VEC_PUSH(arena, in_copy, (Patch){symbol->statement, ""});
        if (twin == NONE)
            continue;
        const Symbol *moved = &copier->new->symbols.items[twin];
        if (!statements.count || VEC_LAST(&statements).begin != moved->statement.begin)
            VEC_PUSH(arena, &statements, moved->statement);
        uint32_t *taken = name_map_slot(arena, &copier->taken, symbol->name);
        if (is_outside || *taken != NONE) {
            const char *name = format_string(arena, "%.*s$%u", SLICE_ARG(symbol->name), twin);
            VEC_PUSH(arena, &renamed,
                     (Patch){pair->new->declarations.items[moved->declaration].name, name});
            rename_uses(arena, pair->new, twin, name, &copier->in_new);
            rename_uses(arena, pair->old, i, name, in_copy);
        }
        *taken = 0;
    }
    Buffer above = {.arena = arena};
    VEC_EACH (statement, &statements) {
        add_patched(&above, copier->new, *statement, &renamed);
        buffer_add(&above, slice_of(" "));
        VEC_PUSH(arena, &copier->in_new, (Patch){*statement, ""});
    }
    if (above.length)
        VEC_PUSH(arena, &copier->in_new,
                 (Patch){{pair->new->span.begin, pair->new->span.begin}, buffer_string(&above)});
}

static void declare_once(TextCopier *copier, const Symbol *symbol, Patches *patches) {
    uint32_t *mark = number_map_slot(copier->arena, &copier->declared,
                                     pair_key(symbol->statement.begin, patches->count));
    if (*mark != NONE)
        return;
    *mark = 0;
    add_patched(&copier->declarations, copier->old, symbol->statement, patches);
    buffer_add(&copier->declarations, slice_of("\n"));
}

static const char *declare_renamed(TextCopier *copier, const Symbol *symbol) {
    const char *text = copier->old->source->text.data;
    uint32_t begin = (uint32_t)(symbol->name.data - text);
    Patch patch = {{begin, begin + (uint32_t)symbol->name.length},
                   original_name(copier->arena, slice_copy(copier->arena, symbol->name))};
    declare_once(copier, symbol, &(Patches){&patch, 1, 1});
    return patch.text;
}

// An edit may have taken away what only the old code needs.
static void declare_what_it_names(TextCopier *copier, const Function *function, Patches *patches) {
    EACH_ID (id, function->symbols) {
        const Symbol *symbol = &copier->old->symbols.items[id];
        if (symbol->owner != NONE || symbol->body != NONE)
            continue;
        if (number_map_get(&copier->order->redirected, id) != NONE)
            declare_renamed(copier, symbol);
        else if (needs_own_copy(symbol, copier->old, copier->new))
            rename_uses(copier->arena, function, id, declare_renamed(copier, symbol), patches);
        else if (name_map_get(&copier->new_names, symbol->name) == NONE)
            declare_once(copier, symbol, &(Patches){0});
    }
}

// Its line information goes, since that names files and labels which an edit may have changed.
static void copy_function(TextCopier *copier, const FunctionToCopy *pair) {
    Arena *arena = copier->arena;
    const Function *function = pair->old;
    Patches patches = {0};
    VEC_PUSH(arena, &patches, (Patch){function->name_span, original_name(arena, function->name)});
    VEC_EACH (location, &function->locations)
        VEC_PUSH(arena, &patches, (Patch){location->span, ""});
    EACH_ID (call, function->calls) {
        const Instruction *instruction = &function->code.items[call];
        uint32_t target = call_target(function, instruction);
        if (target == NONE || number_map_get(&copier->order->redirected, target) == NONE)
            continue;
        const char *name = slice_copy(arena, copier->old->symbols.items[target].name);
        OPERANDS_OF (operand, instruction)
            if (operand->kind == OPERAND_SYMBOL && operand->id == target)
                VEC_PUSH(arena, &patches, (Patch){operand->span, original_name(arena, name)});
    }
    share_variables(copier, pair, &patches);
    declare_what_it_names(copier, function, &patches);
    if (!function->is_kernel) {
        add_patched(&copier->declarations, copier->old,
                    (Span){function->span.begin, function->scopes.items[0].span.begin}, &patches);
        buffer_add(&copier->declarations, slice_of(";\n"));
    }
    add_patched(&copier->bodies, copier->old, function->span, &patches);
    buffer_add(&copier->bodies, slice_of("\n"));
}

Slice text_with_copies(Arena *arena, const Module *new, const CopyOrder *order) {
    const Module *old = order->functions.items[0].old->module;
    TextCopier copier = {arena,
                         order,
                         old,
                         new,
                         map_of_outer_names(arena, old),
                         map_of_outer_names(arena, new),
                         .declarations.arena = arena,
                         .bodies.arena = arena};
    VEC_EACH (pair, &order->functions)
        copy_function(&copier, pair);
    Buffer text = {.arena = arena};
    add_patched(&text, new, new->span, &copier.in_new);
    buffer_add(&text, slice_of("\n"));
    buffer_add(&text, buffer_slice(&copier.declarations));
    buffer_add(&text, buffer_slice(&copier.bodies));
    return (Slice){buffer_string(&text), text.length};
}
