// Modules: code in the context, with variables of its own.
#include "tests/mock/driver/code.h"

static _Thread_local bool is_hushed;

void mock_hush(void) {
    is_hushed = true;
}

static CUresult place_variables(CUmodule module) {
    LIST_EACH (variable, &module->code.variables) {
        CUdeviceptr address;
        TRY(memory_allocate(&address, variable->bytes,
                            variable->is_managed ? MANAGED_VARIABLE : VARIABLE));
        LIST_PUSH(&module->addresses, address);
        void *contents = memset(memory_at(address, variable->bytes), 0, variable->bytes);
        if (variable->first_value)
            memcpy(contents, variable->first_value, variable->bytes);
    }
    const CUdeviceptr *addresses = module->addresses.items;
    if (addresses)
        LIST_EACH (relocation, &module->code.relocations) {
            CUdeviceptr value = addresses[relocation->target] + relocation->addend;
            memcpy(memory_at(addresses[relocation->variable] + relocation->offset, sizeof value),
                   &value, sizeof value);
        }
    return module->code.uses_heap ? heap_create() : CUDA_SUCCESS;
}

static void report_module(uint32_t id, CUmodule module) {
    if (module->code.cubin)
        report_resource(id, module->id, module->code.cubin, module->code.bytes);
}

CUresult module_create(CUmodule *created, const Code *code, CUlibrary library) {
    static uint32_t made;
    CUmodule module = handle_new(MODULE, sizeof *module);
    *module = (struct CUmod_st){++made, *code, .library = library};
    TRY(place_variables(module));
    for (size_t i = 0; i < code->entries.count; i++) {
        CUfunction function = handle_new(FUNCTION, sizeof *function);
        *function = (struct CUfunc_st){&code->entries.items[i], module,
                                       .kernel = library ? library->kernels.items[i] : NULL};
        LIST_PUSH(&module->functions, function);
    }
    *created = module;
    if (!is_hushed)
        report_module(CUPTI_CBID_RESOURCE_MODULE_LOADED, module);
    is_hushed = false;
    return CUDA_SUCCESS;
}

void module_destroy(CUmodule module) {
    report_module(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, module);
    LIST_EACH (address, &module->addresses)
        memory_free(*address);
    LIST_EACH (function, &module->functions)
        handle_destroy(*function);
    handle_destroy(module);
}

static CUresult load(CUmodule *module, const void *image) {
    Code code;
    TRY(code_from_image(&code, image));
    report_replay(REPLAY_LOADS);
    return module_create(module, &code, NULL);
}

CUmodule mock_load_unseen(const void *image) {
    CUmodule module = NULL;
    driver_lock();
    if (load(&module, image))
        STOP("the image cannot be loaded");
    driver_unlock();
    return module;
}

CONTEXT_API(cuModuleLoadData) {
    return load(p->module, p->image);
}

CONTEXT_API(cuModuleLoadDataEx) {
    return load(p->module, p->image);
}

CONTEXT_API(cuModuleLoadFatBinary) {
    return load(p->module, p->fatCubin);
}

CONTEXT_API(cuModuleLoad) {
    char *image = read_file(p->fname);
    CUresult result = image ? load(p->module, image) : CUDA_ERROR_FILE_NOT_FOUND;
    free(image);
    return result;
}

CONTEXT_API(cuModuleUnload) {
    NEED(handle_is(MODULE, p->hmod), INVALID_HANDLE);
    NEED(!p->hmod->library, NOT_PERMITTED);
    TRY(refuse_if_unsafe_in_capture());
    module_destroy(p->hmod);
    return CUDA_SUCCESS;
}

CONTEXT_API(cuModuleGetFunction) {
    NEED(handle_is(MODULE, p->hmod), INVALID_HANDLE);
    NEED(p->name, INVALID_VALUE);
    LIST_EACH (function, &p->hmod->functions)
        if (is((*function)->entry->name, p->name)) {
            *p->hfunc = *function;
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

CONTEXT_API(cuModuleGetFunctionCount) {
    NEED(handle_is(MODULE, p->mod), INVALID_HANDLE);
    *p->count = (unsigned)p->mod->functions.count;
    return CUDA_SUCCESS;
}

CONTEXT_API(cuModuleEnumerateFunctions) {
    NEED(handle_is(MODULE, p->mod), INVALID_HANDLE);
    for (size_t i = 0; i < p->numFunctions && i < p->mod->functions.count; i++)
        p->functions[i] = p->mod->functions.items[i];
    return CUDA_SUCCESS;
}

CUresult module_variable(CUmodule module, const char *name, CUdeviceptr *address, size_t *bytes) {
    for (size_t i = 0; i < module->code.variables.count; i++) {
        if (!is(module->code.variables.items[i].name, name))
            continue;
        if (address)
            *address = module->addresses.items[i];
        if (bytes)
            *bytes = module->code.variables.items[i].bytes;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUdeviceptr mock_variable(CUmodule module, CUlibrary library, const char *name) {
    CUdeviceptr address = 0;
    module = library ? library->module : module;
    if (!handle_is(MODULE, module) || module_variable(module, name, &address, NULL))
        STOP("%s is not on the GPU", name);
    return address;
}

CONTEXT_API(cuModuleGetGlobal_v2) {
    NEED(handle_is(MODULE, p->hmod), INVALID_HANDLE);
    return module_variable(p->hmod, p->name, p->dptr, p->bytes);
}
