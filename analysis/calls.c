#include "analysis/calls.h"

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

void add_callees(const CallGraph *graph, SparseSet *functions, bool through_pointers) {
    EACH_ID (caller, *functions) {
        EACH_ID (callee, lists_at(graph->callees, caller))
            set_add(functions, callee);
        if (through_pointers && graph->calls_pointers[caller])
            EACH_ID (callee, graph->pointer_targets)
                set_add(functions, callee);
    }
}

SparseSet call_tree(Arena *arena, const CallGraph *graph, uint32_t root) {
    SparseSet tree = set_new(arena, graph->module->functions.count);
    set_add(&tree, root);
    add_callees(graph, &tree, true);
    return tree;
}
