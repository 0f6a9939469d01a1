#include "tool/timing/inject/swap/new_code.h"

#include "tool/timing/inject/handles.h"
#include "tool/timing/inject/image.h"

#include <stdlib.h>

struct NewModule {
    Message answer; // the driver may read the image as long as the module lives
    const void *original;
    void *copy;        // of the original, or NULL
    CUlibrary library; // NULL if it was loaded as a module
    CUlibrary shipped; // NULL until it is needed
    NewKernel *kernels;
    size_t count;
    unsigned hidden;
};

static HandleMap modules = HANDLE_MAP_INIT;

// Every launch looks here, with no lock. So a binding is never freed, but waits for its handle to
// come back.
enum { BUCKETS = 1021 };
static _Atomic(KernelBinding *) bindings[BUCKETS];
static pthread_mutex_t binding_lock = PTHREAD_MUTEX_INITIALIZER; // to change one, or look at all
static KernelBinding *newest_binding;

static atomic_bool any_is_new;

NewModule *new_module(Message *answer, const void *original, uint64_t size) {
    enum { FIRST_KERNEL = 2 };
    NewModule *module = allocate(sizeof *module);
    *module = (NewModule){*answer, original, .count = (answer->count - FIRST_KERNEL) / NEW_FIELDS};
    *answer = (Message){0};
    if (!is_wrapper(original)) {
        size = size ? size : image_size(original);
        module->original = module->copy = memcpy(allocate(size), original, size);
    }
    module->kernels = allocate(module->count * sizeof(NewKernel));
    for (size_t i = 0; i < module->count; i++) {
        const Field *fields = &module->answer.fields[FIRST_KERNEL + NEW_FIELDS * i];
        NewKernel *kernel = &module->kernels[i];
        kernel->module = module;
        kernel->names[SERVER_OWN] = kernel->names[SERVER_SHIPPED] = fields[NEW_NAME].data;
        kernel->names[SERVER_COARSE] = fields[NEW_COARSE_NAME].data;
        kernel->names[SERVER_COPY] = fields[NEW_COPY_NAME].data;
        memcpy(&kernel->terms, fields[NEW_TERMS].data, sizeof kernel->terms);
        module->hidden += (fields[NEW_COARSE_NAME].length > 0) + (fields[NEW_COPY_NAME].length > 0);
    }
    return module;
}

void new_module_free(NewModule *module) {
    if (module->shipped)
        cuda.cuLibraryUnload(module->shipped);
    message_free(&module->answer);
    free(module->copy);
    free(module->kernels);
    free(module);
}

void module_loaded(const void *handle, bool is_library, NewModule *module) {
    if (module && is_library)
        module->library = (CUlibrary)handle;
    handle_map_set(&modules, (uintptr_t)handle, (uintptr_t)module);
    if (module)
        any_is_new = true;
}

void module_unloaded(const void *handle) {
    NewModule *module = handle_map_pointer(&modules, handle);
    if (!module)
        return;
    HandleEntries entries = handle_map_entries(&modules);
    LIST_EACH (entry, &entries)
        if (entry->value == (uintptr_t)module)
            handle_map_set(&modules, entry->handle, 0);
    free(entries.items);
    pthread_mutex_lock(&binding_lock);
    for (KernelBinding *binding = newest_binding; binding; binding = binding->older)
        if (binding->kernel && binding->kernel->module == module)
            binding->kernel = NULL;
    pthread_mutex_unlock(&binding_lock);
    new_module_free(module);
}

void module_of_library(CUmodule module, CUlibrary library) {
    module_loaded(module, false, handle_map_pointer(&modules, library));
}

// The function may be one that has no new code, so it does not tell whose the module is.
void module_of_function(CUmodule module) {
    if (handle_map_get(&modules, (uintptr_t)module))
        return;
    pthread_mutex_lock(&binding_lock); // Another thread's unloading takes it before it frees one.
    HandleEntries entries = handle_map_entries(&modules);
    LIST_EACH (entry, &entries) {
        const NewModule *known = (const NewModule *)(uintptr_t)entry->value; // NOLINT(*-int-to-ptr)
        CUmodule own;
        if (entry->handle == (uintptr_t)known->library &&
            cuda.cuLibraryGetModule(&own, known->library) == CUDA_SUCCESS && own == module)
            module_of_library(module, known->library);
    }
    pthread_mutex_unlock(&binding_lock);
    free(entries.items);
}

static KernelBinding *binding_or_vacancy(CUfunction handle) {
    KernelBinding *binding = bindings[(uintptr_t)handle % BUCKETS];
    while (binding && binding->handles[SERVER_OWN] != handle)
        binding = binding->next;
    return binding;
}

KernelBinding *binding_of(CUfunction handle) {
    KernelBinding *binding = binding_or_vacancy(handle);
    return binding && binding->kernel ? binding : NULL;
}

// A handle may have been another's before, or the same kernel's in a context that is gone.
static void bind(CUfunction handle, bool is_function, NewKernel *kernel) {
    pthread_mutex_lock(&binding_lock);
    KernelBinding *binding = binding_or_vacancy(handle);
    if (!binding && kernel) {
        binding = allocate(sizeof *binding);
        binding->next = bindings[(uintptr_t)handle % BUCKETS];
        binding->older = newest_binding;
        binding->handles[SERVER_OWN] = handle;
        newest_binding = binding;
        bindings[(uintptr_t)handle % BUCKETS] = binding;
    }
    for (Server server = SERVER_COARSE; binding && server < SERVERS; server++)
        binding->handles[server] = NULL;
    if (binding && (binding->kernel != kernel || binding->is_function != is_function)) {
        for (Server server = SERVER_OWN; server < SERVERS; server++)
            binding->fitting[server].threads = binding->fitting[server].shared = 0;
        binding->is_function = is_function;
        binding->kernel = kernel;
    }
    pthread_mutex_unlock(&binding_lock);
}

void kernel_found(const void *handle, bool is_function, const void *owner, const char *name) {
    const NewModule *module = handle_map_pointer(&modules, owner);
    NewKernel *found = NULL;
    if (module && !name)
        name = kernel_name((CUfunction)handle);
    for (size_t i = 0; module && name && i < module->count; i++)
        if (strcmp(module->kernels[i].names[SERVER_OWN], name) == 0)
            found = &module->kernels[i];
    bind((CUfunction)handle, is_function, found);
}

void function_of_kernel(CUfunction function, CUkernel kernel) {
    const KernelBinding *binding = binding_of((CUfunction)kernel);
    bind(function, true, binding ? binding->kernel : NULL);
}

static CUlibrary load_shipped(NewModule *module) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!module->shipped &&
        cuda.cuLibraryLoadData(&module->shipped, module->original, NULL, NULL, 0, NULL, NULL, 0))
        module->shipped = NULL;
    CUlibrary library = module->shipped;
    pthread_mutex_unlock(&lock);
    return library;
}

// These three give NULL where the driver fails.
static CUkernel kernel_in(CUlibrary library, const char *name) {
    CUkernel kernel;
    return !library || cuda.cuLibraryGetKernel(&kernel, library, name) ? NULL : kernel;
}

static CUfunction function_here(CUkernel kernel) {
    CUfunction function;
    return !kernel || cuda.cuKernelGetFunction(&function, kernel) ? NULL : function;
}

static CUfunction function_beside(CUfunction function, const char *name) {
    CUmodule module;
    return cuda.cuFuncGetModule(&module, function) ||
                   cuda.cuModuleGetFunction(&function, module, name)
               ? NULL
               : function;
}

static CUfunction look_up(const KernelBinding *binding, Server server) {
    NewModule *module = binding->kernel->module;
    const char *name = binding->kernel->names[server];
    if (binding->is_function && server != SERVER_SHIPPED)
        return function_beside(binding->handles[SERVER_OWN], name);
    CUkernel kernel =
        kernel_in(server == SERVER_SHIPPED ? load_shipped(module) : module->library, name);
    return binding->is_function ? function_here(kernel) : (CUfunction)kernel;
}

CUfunction handle_of_server(KernelBinding *binding, Server server) {
    CUfunction handle = binding->handles[server];
    if (!handle && *binding->kernel->names[server])
        binding->handles[server] = handle = look_up(binding, server);
    return handle;
}

CUfunction function_of_server(KernelBinding *binding, Server server) {
    CUfunction handle = handle_of_server(binding, server);
    return binding->is_function ? handle : function_here((CUkernel)handle);
}

// A node that was given a CUkernel comes back with its function, which the program may never have
// asked for.
static bool is_in_node(KernelBinding *binding, Server server, const CUDA_KERNEL_NODE_PARAMS *node) {
    if (server == SERVER_SHIPPED && !binding->kernel->module->shipped)
        return false;
    CUfunction handle = handle_of_server(binding, server);
    return handle && (handle == node->func || handle == (CUfunction)node->kern ||
                      (node->func && function_of_server(binding, server) == node->func));
}

// A function of another context than the current one is known only by its name, if that is ours.
static NewKernel *find_in_node(const CUDA_KERNEL_NODE_PARAMS *node, Server *found) {
    const char *name = kernel_name(node->func ? node->func : (CUfunction)node->kern);
    NewKernel *kernel = NULL;
    bool is_certain = !name;
    pthread_mutex_lock(&binding_lock);
    for (KernelBinding *binding = newest_binding; binding; binding = binding->older)
        for (Server server = SERVER_OWN; server < SERVERS && binding->kernel && !is_certain;
             server++) {
            if (strcmp(binding->kernel->names[server], name) != 0)
                continue;
            is_certain = is_in_node(binding, server, node);
            if (is_certain || (!binding->is_function && binding->kernel->has_told[server] &&
                               (server == SERVER_COARSE || server == SERVER_COPY))) {
                kernel = binding->kernel;
                *found = server;
            }
        }
    pthread_mutex_unlock(&binding_lock);
    return kernel;
}

static CUfunction own_function(const NewKernel *kernel, Server server, CUfunction function) {
    if (server != SERVER_SHIPPED)
        return function_beside(function, kernel->names[SERVER_OWN]);
    CUfunction own = function_here(kernel_in(kernel->module->library, kernel->names[SERVER_OWN]));
    pthread_mutex_lock(&binding_lock);
    for (KernelBinding *binding = newest_binding; binding; binding = binding->older)
        if (binding->kernel == kernel && binding->handles[server] == function)
            own = binding->handles[SERVER_OWN];
    pthread_mutex_unlock(&binding_lock);
    return own;
}

const NewKernel *restore_handles(CUDA_KERNEL_NODE_PARAMS *node, Server *server) {
    NewKernel *kernel = any_is_new ? find_in_node(node, server) : NULL;
    if (!kernel)
        return NULL;
    CUkernel own = kernel_in(kernel->module->library, kernel->names[SERVER_OWN]);
    if (node->kern && *server != SERVER_OWN)
        node->kern = own;
    CUfunction function = node->func ? own_function(kernel, *server, node->func) : NULL;
    const KernelBinding *known = binding_of(function);
    if (function && (!known || known->kernel != kernel))
        bind(function, true, kernel);
    if (node->func && *server != SERVER_OWN)
        node->func = function ? function : (CUfunction)own;
    return kernel;
}

unsigned hidden_kernels(const void *owner) {
    const NewModule *module = handle_map_pointer(&modules, owner);
    return module ? module->hidden : 0;
}

static bool is_hidden(const NewModule *module, const char *name) {
    for (size_t i = 0; name && i < module->count; i++)
        if (strcmp(module->kernels[i].names[SERVER_COARSE], name) == 0 ||
            strcmp(module->kernels[i].names[SERVER_COPY], name) == 0)
            return true;
    return false;
}

Handles programs_kernels(const void *owner, bool are_functions) {
    const NewModule *module = handle_map_pointer(&modules, owner);
    unsigned count = module ? kernel_count(owner, are_functions) : 0;
    if (!count)
        return (Handles){0};
    Handles own = {allocate(count * sizeof(CUfunction)), .hidden = module->hidden};
    if (are_functions
            ? cuda.cuModuleEnumerateFunctions(own.items, count, (CUmodule)owner)
            : cuda.cuLibraryEnumerateKernels((CUkernel *)own.items, count, (CUlibrary)owner))
        own.hidden = count = 0;
    for (unsigned i = 0; i < count; i++)
        if (!module->hidden || !is_hidden(module, kernel_name(own.items[i])))
            own.items[own.count++] = own.items[i];
    return own;
}
