#include "analysis/calls.h"

#include "support/map.h"

CallGraph call_graph_build(Arena *arena, const Module *module) {
    uint32_t count = module->functions.count;
    CallGraph graph = {.module = module, .calls_pointers = ARENA_ARRAY(arena, bool, count)};
    uint32_t *last_caller = none_array(arena, count);
    KeyedIds edges = {0};
    for (uint32_t caller = 0; caller < count; caller++) {
        const Function *function = module->functions.items[caller];
        if (!function->is_kernel && module->symbols.items[function->symbol].address_taken)
            VEC_PUSH(arena, &graph.pointer_targets, caller);
        EACH_ID (call, function->calls) {
            uint32_t symbol = call_target(function, &function->code.items[call]);
            uint32_t callee = symbol == NONE ? NONE : module->symbols.items[symbol].body;
            graph.calls_pointers[caller] |= symbol == NONE;
            if (callee != NONE && last_caller[callee] != caller) {
                last_caller[callee] = caller;
                VEC_PUSH(arena, &edges, (KeyedId){caller, callee});
            }
        }
    }
    graph.callees = lists_group(arena, &edges, count);
    return graph;
}

void add_callees(const CallGraph *graph, SparseSet *functions) {
    EACH_ID (caller, *functions) {
        EACH_ID (callee, lists_at(graph->callees, caller))
            set_add(functions, callee);
        if (graph->calls_pointers[caller])
            EACH_ID (callee, graph->pointer_targets)
                set_add(functions, callee);
    }
}

static void add_once(Arena *arena, NumberMap *seen, IdVec *tree, uint32_t function) {
    uint32_t *slot = number_map_slot(arena, seen, function);
    if (*slot == NONE)
        VEC_PUSH(arena, tree, function);
    *slot = function;
}

// A module may have thousands of kernels, so this costs only the size of the one tree.
IdVec call_tree(Arena *arena, const CallGraph *graph, uint32_t root) {
    IdVec tree = {0};
    NumberMap seen = {0};
    add_once(arena, &seen, &tree, root);
    EACH_ID (caller, tree) {
        EACH_ID (callee, lists_at(graph->callees, caller))
            add_once(arena, &seen, &tree, callee);
        if (graph->calls_pointers[caller])
            EACH_ID (callee, graph->pointer_targets)
                add_once(arena, &seen, &tree, callee);
    }
    return tree;
}
