#include "tool/timing/inject/replay/substitute.h"

#include "tool/timing/inject/replay/modules.h"

#include <stdlib.h>

KernelFacts kernel_facts(CUfunction function) {
    return (KernelFacts){function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
                         function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                         function_attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
}

static bool parameters_match(CUfunction substitute, CUfunction original, Failure *failure) {
    for (size_t i = 0;; i++) {
        size_t offsets[2] = {0}, sizes[2] = {0};
        bool has = !cuda.cuFuncGetParamInfo(substitute, i, &offsets[0], &sizes[0]);
        bool needs = !cuda.cuFuncGetParamInfo(original, i, &offsets[1], &sizes[1]);
        if (!has && !needs)
            return true;
        if (has != needs)
            return refuse(failure,
                          "its parameters do not match the program's: %s has no parameter %zu",
                          has ? "the program's kernel" : "it", i + 1);
        if (offsets[0] != offsets[1] || sizes[0] != sizes[1])
            return refuse(failure,
                          "its parameters do not match the program's: parameter %zu has %zu bytes "
                          "at offset %zu, not %zu at %zu",
                          i + 1, sizes[0], offsets[0], sizes[1], offsets[1]);
    }
}

// What the program set on its kernel. A value that cannot be set shows when the launch fails.
static void copy_attributes(CUfunction substitute, CUfunction original,
                            const KernelLaunch *launch) {
    static const CUfunction_attribute settable[] = {
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
    for (size_t i = 0; i < sizeof settable / sizeof *settable; i++) {
        int value = function_attribute(original, settable[i]);
        if (value != function_attribute(substitute, settable[i]))
            cuda.cuFuncSetAttribute(substitute, settable[i], value);
    }
    CUfunc_cache preference = cache_preference(launch->handle);
    if (preference || (preference = cache_preference(original)))
        cuda.cuFuncSetCacheConfig(substitute, preference);
}

// A program that is built with this kernel would ask for the same, and must get it.
static bool copy_shared_allowance(CUfunction substitute, CUfunction original, Failure *failure) {
    enum { SHARED_WITHOUT_ASKING = 48 << 10 };
    const CUfunction_attribute most = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int dynamic = function_attribute(original, most);
    return dynamic + kernel_facts(original).shared <= SHARED_WITHOUT_ASKING ||
           cuda.cuFuncSetAttribute(substitute, most, dynamic) == CUDA_SUCCESS ||
           refuse(failure,
                  "the program asks for %d bytes of dynamic shared memory, which do not fit beside "
                  "its %d",
                  dynamic, kernel_facts(substitute).shared);
}

static bool bind_variable(Substitute *substitute, const char *entry, CUmodule program,
                          const Snapshot *snapshot) {
    Queue *queue = snapshot->queue;
    const char *name = entry + 1;
    Variable variable = {0};
    size_t bytes = 0, program_bytes = 0;
    if (cuda.cuModuleGetGlobal(&variable.here, &bytes, substitute->module, name) || !bytes)
        return true; // ptxas has dropped it.
    variable.bytes = bytes;
    bool is_bound = *entry != VARIABLE_PRIVATE &&
                    !cuda.cuModuleGetGlobal(&variable.source, &program_bytes, program, name);
    if (is_bound && program_bytes != bytes)
        return refuse(&queue->failure, "its variable %s has %zu bytes, and the program's has %zu",
                      name, bytes, program_bytes);
    variable.is_returned = is_bound && *entry == VARIABLE_WRITABLE;
    if (variable.is_returned && !snapshot_chunk_at(snapshot, variable.source))
        return refuse(&queue->failure, "the program's variable %s was not saved", name);
    variable.owns_source = !is_bound;
    if (!is_bound && !device_allocate(queue, &variable.source, bytes, "save its variables"))
        return false;
    LIST_PUSH(&substitute->variables, variable);
    return is_bound || queue_copy(queue, variable.source, variable.here, bytes);
}

// As under `run`, a launch that the coarse kernel cannot serve gets the other one.
static bool choose_coarse(Substitute *substitute, const Message *request,
                          const KernelLaunch *launch, CUfunction original, Failure *failure) {
    CoarseRule rule;
    CoarseLayout layout;
    CUfunction coarse;
    memcpy(&rule, message_field(request, LOAD_COARSE_RULE).data, sizeof rule);
    if (!rule.factor)
        return true;
    if (!succeeds(failure, "finding its coarse kernel",
                  cuda.cuModuleGetFunction(&coarse, substitute->module,
                                           message_text(request, LOAD_COARSE_NAME))))
        return false;
    if (!coarse_layout(&layout, rule, coarse, original))
        return refuse(failure, "its coarse kernel's parameters are not the program's and a .u32");
    copy_shared_allowance(coarse, original, &(Failure){0});
    const char *why = why_not_coarse(&layout, launch);
    if (!why && function_attribute(original, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH))
        why = HAS_CLUSTERS;
    if (!why &&
        (block_threads(&launch->config) >
             (unsigned)function_attribute(coarse, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
         launch->config.sharedMemBytes >
             (unsigned)function_attribute(coarse, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)))
        why = DOES_NOT_FIT;
    if (!why && !is_worth_coarsening(&layout, &launch->config))
        why = IS_TOO_SMALL;
    substitute->why_not_coarse = why;
    if (!why) {
        substitute->function = coarse;
        substitute->coarse = coarse_launch(&layout, coarse, launch);
    }
    return true;
}

bool substitute_load(Substitute *substitute, const Message *request, const KernelLaunch *launch,
                     CUfunction original, const Snapshot *snapshot) {
    Failure *failure = &snapshot->queue->failure;
    CUmodule program = NULL;
    *substitute = (Substitute){0};
    loading_own_code(true);
    bool is_loaded =
        succeeds(
            failure, "loading it",
            cuda.cuModuleLoadData(&substitute->module, message_field(request, LOAD_CUBIN).data)) &&
        succeeds(
            failure, "finding its kernel",
            cuda.cuModuleGetFunction(&substitute->function, substitute->module, launch->name)) &&
        succeeds(failure, "finding the program's module",
                 cuda.cuFuncGetModule(&program, original)) &&
        parameters_match(substitute->function, original, failure) &&
        choose_coarse(substitute, request, launch, original, failure) &&
        (substitute->coarse || copy_shared_allowance(substitute->function, original, failure));
    loading_own_code(false);
    for (uint32_t i = LOAD_VARIABLES; is_loaded && i < request->count; i++)
        is_loaded = bind_variable(substitute, message_text(request, i), program, snapshot);
    if (is_loaded)
        copy_attributes(substitute->function, original, launch);
    else
        substitute_unload(substitute);
    return is_loaded;
}

void substitute_unload(Substitute *substitute) {
    LIST_EACH (variable, &substitute->variables)
        if (variable->owns_source)
            device_free(&variable->source);
    free(substitute->variables.items);
    free(substitute->coarse);
    if (substitute->module)
        cuda.cuModuleUnload(substitute->module);
    *substitute = (Substitute){0};
}

bool substitute_fill_variables(const Substitute *substitute, Queue *queue) {
    LIST_EACH (variable, &substitute->variables)
        if (!queue_copy(queue, variable->here, variable->source, variable->bytes))
            return false;
    return true;
}

// Only what changed goes back, as the kernel may also reach the program's variable by a pointer.
static bool return_variable(const Variable *variable, const Snapshot *snapshot) {
    Queue *queue = snapshot->queue;
    for (uint64_t at = 0, bytes; at < variable->bytes; at += bytes) {
        CUdeviceptr to = variable->source + at, from = variable->here + at;
        const Chunk *chunk = snapshot_chunk_at(snapshot, to);
        bool was_zero = chunk->before == store_zeros(&snapshot->store, chunk);
        CUdeviceptr before = (was_zero ? snapshot->store.zeros : chunk->before) + to - chunk->live;
        bytes = smaller(variable->bytes - at, chunk->live + chunk->bytes - to);
        if (!queue_helper(queue, queue->merge, bytes / HELPER_THREADS + 1,
                          (void *[]){&to, &from, &before, &bytes}))
            return false;
    }
    return true;
}

bool substitute_return_variables(const Substitute *substitute, const Snapshot *snapshot) {
    LIST_EACH (variable, &substitute->variables)
        if (variable->is_returned && !return_variable(variable, snapshot))
            return false;
    return true;
}
