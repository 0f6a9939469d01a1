#include "rewrite/clone.h"

#include "ptx/linkage.h"
#include "rewrite/insertion.h"

static void mark_shared(Arena *arena, Reach *reach, ReachRules rules) {
    const CallGraph *graph = &reach->graph;
    const Module *module = graph->module;
    SparseSet others = set_new(arena, module->functions.count);
    VEC_EACH (function, &module->functions)
        if (rules.is_for_roots && is_exposed(*function))
            set_add(&others, (*function)->index);
    add_callees(graph, &others);
    VEC_EACH (function, &module->functions)
        if ((*function)->is_kernel && !set_has(&reach->roots, (*function)->index))
            set_add(&others, (*function)->index);
    // An unselected kernel gets a selected function as it is edited, callees and all.
    EACH_ID (caller, others) {
        reach->is_shared[caller] = true;
        IdList pointed_at =
            graph->calls_pointers[caller] ? AS_LIST(graph->pointer_targets) : (IdList){0};
        const IdList called[] = {lists_at(graph->callees, caller), pointed_at};
        for (size_t i = 0; i < COUNT_OF(called); i++)
            EACH_ID (callee, called[i])
                if (!set_has(&reach->roots, callee))
                    set_add(&others, callee);
    }
}

// A call through a pointer cannot be sent to a copy. Nor can one to a function that the linker may
// replace.
static void find_reached(Reach *reach, ReachRules rules) {
    const CallGraph *graph = &reach->graph;
    EACH_ID (root, rules.roots)
        if (!reach->is_shared[root])
            set_add(&reach->reached, root);
    EACH_ID (caller, reach->reached) {
        EACH_ID (callee, lists_at(graph->callees, caller))
            if (!reach->is_shared[callee] || !rules.is_relocatable ||
                !is_weak(graph->module->functions.items[callee]))
                set_add(&reach->reached, callee);
        if (graph->calls_pointers[caller])
            EACH_ID (callee, graph->pointer_targets)
                if (!reach->is_shared[callee])
                    set_add(&reach->reached, callee);
    }
}

Reach reach_of(Arena *arena, const Module *module, ReachRules rules) {
    uint32_t count = module->functions.count;
    Reach reach = {.graph = call_graph_build(arena, module),
                   .roots = set_new(arena, count),
                   .reached = set_new(arena, count),
                   .is_shared = ARENA_ARRAY(arena, bool, count)};
    set_assign(&reach.roots, rules.roots);
    mark_shared(arena, &reach, rules);
    find_reached(&reach, rules);
    if (rules.is_for_roots) {
        SparseSet run = set_new(arena, count);
        set_assign(&run, rules.roots);
        add_callees(&reach.graph, &run);
        EACH_ID (function, run)
            if (!set_has(&reach.reached, function))
                VEC_PUSH(arena, &reach.left_out, function);
    }
    return reach;
}

// The names of the copies, by function; NULL where none is needed.
static const char **name_copies(Arena *arena, const Reach *reach, const bool *to_edit) {
    const Module *module = reach->graph.module;
    const char **names = ARENA_ARRAY(arena, const char *, module->functions.count);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_ID (index, reach->reached) {
            bool needed = to_edit[index];
            EACH_ID (callee, lists_at(reach->graph.callees, index))
                needed |= names[callee] != NULL;
            if (!needed || !reach->is_shared[index] || names[index])
                continue;
            Editor editor = {.arena = arena, .function = module->functions.items[index]};
            names[index] =
                fresh_name(&editor, format_string(arena, "%s_copy", editor.function->name));
            changed = true;
        }
    }
    return names;
}

// The new name for a call's target, and where it stands; NULL if the call stays as it is.
static const char *redirection(const Function *function, uint32_t call, const char **names,
                               Span *at) {
    const Instruction *instruction = &function->code.items[call];
    uint32_t symbol = call_target(function, instruction);
    uint32_t callee = body_called(function, call);
    OPERANDS_OF (operand, instruction)
        if (operand->kind == OPERAND_SYMBOL && operand->id == symbol)
            *at = operand->span;
    return callee == NONE ? NULL : names[callee];
}

static void copy_function(Editor *editor, const char **names) {
    const Function *function = editor->function;
    // The copy is private to the module, so it starts after the linkage.
    Slice whole = function_text(function, function->span), from_keyword = whole;
    slice_skip_past(&from_keyword, ".func");
    uint32_t begin = function->span.end - (uint32_t)(from_keyword.length + strlen(".func"));

    Patchwork copy = {.text.arena = editor->arena};
    patchwork_borrow(&copy, function, (Span){begin, function->name_span.begin});
    buffer_add(&copy.text, slice_of(names[function->index]));
    uint32_t at = function->scopes.items[0].span.begin;
    patchwork_borrow(&copy, function, (Span){function->name_span.end, at});

    Span declared = function->module->symbols.items[function->symbol].statement;
    if (declared.end <= function->span.begin)
        emit(editor, (Point){.offset = point_after_text(editor, declared).offset}, "%.*s\n;",
             SLICE_ARG(slice_trim(buffer_slice(&copy.text))));

    EACH_ID (call, function->calls) {
        Span name = {0};
        const char *new_name = redirection(function, call, names, &name);
        if (new_name) {
            patchwork_borrow(&copy, function, (Span){at, name.begin});
            buffer_add(&copy.text, slice_of(new_name));
            at = name.end;
        }
    }
    patchwork_borrow(&copy, function, (Span){at, function->span.end});
    Point below = {.offset = point_after_text(editor, function->span).offset};
    emit(editor, below,
         "// A copy of the function above, for the kernels that are being rewritten.");
    emit_patchwork(editor, below, &copy, begin);
}

static bool outlasts_a_call(const Function *function, const Declaration *declaration) {
    return declaration->space != SPACE_REG && declaration->space != SPACE_PARAM &&
           declaration->space != SPACE_LOCAL &&
           (declaration->space != SPACE_SHARED || !function->is_kernel);
}

// Why a variable cannot go out to the module under its own name, which the debug sections may use;
// NULL if it can. `names` holds the module's.
static const char *why_it_stays(Arena *arena, const Function *function,
                                const Declaration *declaration, NameMap *names) {
    Slice name = function_text(function, declaration->name),
          rest = function_text(function, (Span){declaration->name.end, declaration->statement.end});
    uint32_t *known = name_map_slot(arena, names, name);
    if (*known != NONE || declaration->is_range)
        return "its name may mean something else outside";
    *known = 0;
    return slice_contains(rest, function->name) && slice_contains(rest, "=")
               ? "its value names the function"
               : NULL;
}

static Uncopyable move_variables_out(Editor *editor, NameMap *names) {
    const Function *function = editor->function;
    Point above = {.offset = point_before_text(editor, function->span).offset};
    uint32_t moved_until = 0;
    VEC_EACH (declaration, &function->declarations) {
        if (declaration->statement.begin < function->scopes.items[0].span.begin ||
            !outlasts_a_call(function, declaration))
            continue;
        const char *why = why_it_stays(editor->arena, function, declaration, names);
        if (why)
            return (Uncopyable){
                function,
                format_string(editor->arena,
                              function->is_kernel
                                  ? "a copy of %s could not share `%.*s`: %s"
                                  : "others call %s too, and a copy could not share `%.*s`: %s",
                              function->name, SLICE_ARG(function_text(function, declaration->name)),
                              why)};
        if (declaration->statement.begin < moved_until)
            continue;
        moved_until = declaration->statement.end;
        emit_line(editor, above, function_text(function, declaration->statement),
                  declaration->statement.begin);
        remove_text(editor, declaration->statement);
    }
    return (Uncopyable){0};
}

Uncopyable share_lasting_variables(Editor *editor) {
    NameMap names = map_of_outer_names(editor->arena, editor->function->module);
    return move_variables_out(editor, &names);
}

static Uncopyable share_variables(Arena *arena, const Reach *reach, const char **copies,
                                  Edits *edits) {
    const Module *module = reach->graph.module;
    NameMap names = map_of_outer_names(arena, module);
    Uncopyable stuck = {0};
    EACH_ID (index, reach->reached)
        if (copies[index] && !stuck.function)
            stuck = move_variables_out(&(Editor){.arena = arena,
                                                 .function = module->functions.items[index],
                                                 .edits = edits},
                                       &names);
    return stuck;
}

Uncopyable clone_shared(Arena *arena, const Reach *reach, const bool *to_edit, Edits *edits) {
    const char **names = name_copies(arena, reach, to_edit);
    uint32_t edits_before = edits->count;
    Uncopyable stuck = share_variables(arena, reach, names, edits);
    if (stuck.function || edits->count > edits_before)
        return stuck;
    EACH_ID (index, reach->reached) {
        const Function *function = reach->graph.module->functions.items[index];
        Editor editor = {.arena = arena, .function = function, .edits = edits};
        if (names[index])
            copy_function(&editor, names);
        EACH_ID (call, function->calls) {
            Span name = {0};
            const char *new_name = redirection(function, call, names, &name);
            if (new_name && !reach->is_shared[index])
                replace_text(&editor, name, new_name);
        }
    }
    return stuck;
}
