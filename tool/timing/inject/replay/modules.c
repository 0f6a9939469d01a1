#include "tool/timing/inject/replay/modules.h"

#include "tool/timing/inject/handles.h"
#include "tool/timing/inject/replay/symbols.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    CUcontext context;
    uint32_t id;
    bool has_left; // but what it took from the heap outlives it
    CubinSymbols symbols;
} LoadedCubin;

typedef LIST(CUmodule) Modules;

static const uint64_t any_kernel = 2; // no name's hash

// Only cubins with variables or a use of the heap are kept.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(LoadedCubin) cubins;
static HandleMap contexts = HANDLE_MAP_INIT;
static HandleMap modules = HANDLE_MAP_INIT;   // their contexts
static HandleMap libraries = HANDLE_MAP_INIT; // the hash of one of their kernels
static HandleMap lenders = HANDLE_MAP_INIT;   // the libraries of modules
static _Thread_local bool is_loading_own;

static void *handle_of(uint64_t number) {
    return (void *)(uintptr_t)number; // NOLINT(performance-no-int-to-ptr): the maps hold handles
}

static CUcontext current_context(void) {
    CUcontext context = NULL;
    cuda.cuCtxGetCurrent(&context);
    return context;
}

void loading_own_code(bool is_loading) {
    is_loading_own = is_loading;
}

void context_made(CUcontext context) {
    handle_map_set(&contexts, (uintptr_t)context, true);
}

static void drop_cubin(size_t index) {
    symbols_free(&cubins.items[index].symbols);
    cubins.items[index] = cubins.items[--cubins.count];
}

static void remove_those_of(HandleMap *map, const void *owner) {
    HandleEntries all = handle_map_entries(map);
    LIST_EACH (entry, &all)
        if (entry->value == (uintptr_t)owner)
            handle_map_set(map, entry->handle, 0);
    free(all.items);
}

void context_destroyed(CUcontext context) {
    remove_those_of(&modules, context);
    handle_map_set(&contexts, (uintptr_t)context, 0);
    pthread_mutex_lock(&lock);
    for (size_t i = cubins.count; i-- > 0;)
        if (cubins.items[i].context == context)
            drop_cubin(i);
    pthread_mutex_unlock(&lock);
}

void cubin_entered(CUcontext context, uint32_t id, const char *cubin, size_t size) {
    if (is_loading_own || !cubin)
        return;
    LoadedCubin loaded = {context, id, .symbols = symbols_read(cubin, size)};
    if (!loaded.symbols.variables.count && !loaded.symbols.allocating.count) {
        symbols_free(&loaded.symbols);
        return;
    }
    pthread_mutex_lock(&lock);
    LIST_PUSH(&cubins, loaded);
    pthread_mutex_unlock(&lock);
}

void cubin_left(CUcontext context, uint32_t id) {
    pthread_mutex_lock(&lock);
    for (size_t i = cubins.count; i-- > 0;) {
        LoadedCubin *cubin = &cubins.items[i];
        cubin->has_left |= cubin->context == context && cubin->id == id;
        if (cubin->has_left && !cubin->symbols.allocating.count)
            drop_cubin(i);
    }
    pthread_mutex_unlock(&lock);
}

void module_made(CUmodule module) {
    handle_map_set(&lenders, (uintptr_t)module, 0); // a destroyed context's handles come back
    module_used(module);
}

void module_used(CUmodule module) {
    if (!handle_map_get(&lenders, (uintptr_t)module))
        handle_map_set(&modules, (uintptr_t)module, (uintptr_t)current_context());
}

void module_lent(CUmodule module, CUlibrary library) {
    handle_map_set(&lenders, (uintptr_t)module, (uintptr_t)library);
    library_used(library, NULL);
}

void library_used(CUlibrary library, const char *kernel) {
    if (!kernel || !handle_map_get(&libraries, (uintptr_t)library))
        handle_map_set(&libraries, (uintptr_t)library, kernel ? name_hash(kernel) : any_kernel);
}

void code_unloaded(const void *handle) {
    handle_map_set(&modules, (uintptr_t)handle, 0);
    handle_map_set(&libraries, (uintptr_t)handle, 0);
    remove_those_of(&lenders, handle);
}

void finish_other_contexts(void) {
    HandleEntries all = handle_map_entries(&contexts);
    CUcontext own = current_context(), popped;
    LIST_EACH (context, &all)
        if (context->handle != (uintptr_t)own &&
            cuda.cuCtxPushCurrent(handle_of(context->handle)) == CUDA_SUCCESS) {
            cuda.cuCtxSynchronize(); // One that has failed writes no more.
            cuda.cuCtxPopCurrent(&popped);
        }
    free(all.items);
}

bool add_variable_region(MemoryRegions *regions, CUmodule module, const char *name) {
    MemoryRegion region = {0};
    size_t bytes = 0;
    if (cuda.cuModuleGetGlobal(&region.start, &bytes, module, name) || !bytes)
        return false;
    region.bytes = bytes;
    region.is_managed = is_managed_address(region.start);
    region.sharing = region.is_managed ? SHARED_WITH_THREADS : SHARED_WITH_NONE;
    snprintf(region.name, sizeof region.name, "%s", name);
    LIST_PUSH(regions, region);
    return true;
}

typedef LIST(CubinSymbols) Contents;

// Copies, since the driver's calls may load more, and the lock cannot be held over them. Only the
// program's own calls drop a cubin's names, and the gate holds those.
static Contents contents_of(CUcontext context) {
    Contents contents = {0};
    pthread_mutex_lock(&lock);
    LIST_EACH (cubin, &cubins)
        if (cubin->context == context || !cubin->context)
            LIST_PUSH(&contents, cubin->symbols);
    pthread_mutex_unlock(&lock);
    return contents;
}

static bool has_kernel(const Contents *contents, uint64_t hash) {
    LIST_EACH (symbols, contents)
        LIST_EACH (kernel, &symbols->kernels)
            if (*kernel == hash)
                return true;
    return hash == any_kernel;
}

// Asking for a library's module loads it, so only those are asked that seem to be loaded already.
static Modules modules_behind(const Contents *contents) {
    Modules found = {0};
    HandleEntries loaded = handle_map_entries(&modules), used = handle_map_entries(&libraries);
    CUcontext context = current_context();
    CUmodule module;
    LIST_EACH (entry, &loaded)
        if (entry->value == (uintptr_t)context)
            LIST_PUSH(&found, handle_of(entry->handle));
    LIST_EACH (entry, &used)
        if (has_kernel(contents, entry->value) &&
            cuda.cuLibraryGetModule(&module, handle_of(entry->handle)) == CUDA_SUCCESS)
            LIST_PUSH(&found, module);
    free(loaded.items);
    free(used.items);
    return found;
}

// If not, the cubin is the driver's own, or one that the program has no handle to run.
static bool is_programs(const CubinSymbols *symbols, const Modules *known) {
    CUfunction function;
    LIST_EACH (module, known)
        if (symbols->kernel && !cuda.cuModuleGetFunction(&function, *module, symbols->kernel))
            return true;
    return false;
}

// Many modules may have a variable of one name, so each name is asked of all, once.
static bool add_context_variables(MemoryRegions *regions, CUmodule own, Failure *failure) {
    enum { FOUND = 1, MISSING };
    Contents contents = contents_of(current_context());
    Modules known = contents.count ? modules_behind(&contents) : (Modules){0};
    HandleMap asked = HANDLE_MAP_INIT;
    bool are_all_found = true;
    if (own)
        LIST_PUSH(&known, own);
    LIST_EACH (symbols, &contents) {
        const char *missing = NULL;
        LIST_EACH (name, &symbols->variables) {
            uint64_t hash = name_hash(*name), answer = handle_map_get(&asked, hash);
            bool is_found = answer == FOUND;
            for (size_t i = 0; !answer && i < known.count; i++)
                is_found |= add_variable_region(regions, known.items[i], *name);
            handle_map_set(&asked, hash, is_found ? FOUND : MISSING);
            missing = is_found ? missing : *name;
        }
        if (missing && is_programs(symbols, &known))
            are_all_found = refuse(failure,
                                   "the driver does not say where the variable %.150s is, in the "
                                   "module of %.150s, so it cannot be restored",
                                   missing, symbols->kernel);
    }
    handle_map_clear(&asked);
    free(known.items);
    free(contents.items);
    return are_all_found;
}

static bool add_peer_variables(MemoryRegions *regions, CUcontext peer, Failure *failure) {
    MemoryRegions theirs = {0};
    if (cuda.cuCtxPushCurrent(peer) != CUDA_SUCCESS)
        return true;
    bool done = add_context_variables(&theirs, NULL, failure);
    cuda.cuCtxPopCurrent(&peer);
    LIST_EACH (region, &theirs)
        if (writable_address(region->start) == region->start)
            LIST_PUSH(regions, *region);
    free(theirs.items);
    return done;
}

HeapUse heap_use(const char *kernel) {
    CUcontext context = current_context();
    uint64_t own = name_hash(kernel);
    HeapUse worst = HEAP_UNUSED;
    pthread_mutex_lock(&lock);
    LIST_EACH (cubin, &cubins)
        LIST_EACH (allocating, &cubin->symbols.allocating) {
            HeapUse use = cubin->context && cubin->context != context ? HEAP_USED_ELSEWHERE
                          : *allocating == own                        ? HEAP_USED_BY_KERNEL
                                                                      : HEAP_USED_BY_OTHERS;
            worst = use > worst ? use : worst;
        }
    pthread_mutex_unlock(&lock);
    return worst;
}

bool add_loaded_variables(MemoryRegions *regions, CUmodule own, Failure *failure) {
    HandleEntries all = handle_map_entries(&contexts);
    bool done = add_context_variables(regions, own, failure);
    LIST_EACH (context, &all)
        if (done && context->handle != (uintptr_t)current_context())
            done = add_peer_variables(regions, handle_of(context->handle), failure);
    free(all.items);
    return done;
}
