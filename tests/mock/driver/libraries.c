// Libraries: code for any context. As with lazy loading, the module is made when it is first
// needed, and code that the GPU cannot run is an error only when it is asked for.
#include "tests/mock/driver/code.h"

static void read_image(CUlibrary library, const void *image) {
    library->unread_image = NULL;
    library->error = code_from_image(&library->code, image);
    LIST_EACH (entry, &library->code.entries) {
        CUkernel kernel = handle_new(KERNEL, sizeof *kernel);
        *kernel = (struct CUkern_st){entry, .library = library};
        LIST_PUSH(&library->kernels, kernel);
    }
}

static CUresult load(CUlibrary *loaded, const void *image, bool is_preserved) {
    NEED(image, INVALID_VALUE);
    CUlibrary library = handle_new(LIBRARY, sizeof *library);
    library->unread_image = image;
    if (!is_preserved)
        read_image(library, image);
    if (library->error != CUDA_ERROR_NO_BINARY_FOR_GPU)
        TRY(library->error);
    *loaded = library;
    return CUDA_SUCCESS;
}

API(cuLibraryLoadData) {
    bool is_preserved = false;
    for (unsigned i = 0; i < p->numLibraryOptions; i++)
        is_preserved |= p->libraryOptions[i] == CU_LIBRARY_BINARY_IS_PRESERVED;
    return load(p->library, p->code, is_preserved);
}

API(cuLibraryLoadFromFile) {
    char *image = read_file(p->fileName);
    CUresult result = image ? load(p->library, image, false) : CUDA_ERROR_FILE_NOT_FOUND;
    free(image);
    return result;
}

static CUresult need_code(CUlibrary library) {
    NEED(handle_is(LIBRARY, library), INVALID_HANDLE);
    if (library->unread_image)
        read_image(library, library->unread_image);
    return library->error;
}

static bool has_module(CUlibrary library) {
    return handle_is(MODULE, library->module) && library->module->library == library;
}

static CUresult need_module(CUlibrary library) {
    TRY(need_code(library));
    return has_module(library) ? CUDA_SUCCESS
                               : module_create(&library->module, &library->code, library);
}

API(cuLibraryUnload) {
    NEED(handle_is(LIBRARY, p->library), INVALID_HANDLE);
    if (has_module(p->library))
        module_destroy(p->library->module);
    LIST_EACH (kernel, &p->library->kernels)
        handle_destroy(*kernel);
    handle_destroy(p->library);
    return CUDA_SUCCESS;
}

API(cuLibraryGetKernel) {
    TRY(need_code(p->library));
    LIST_EACH (kernel, &p->library->kernels)
        if (is((*kernel)->entry->name, p->name)) {
            *p->pKernel = *kernel;
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

API(cuLibraryGetKernelCount) {
    TRY(need_code(p->lib));
    *p->count = (unsigned)p->lib->kernels.count;
    return CUDA_SUCCESS;
}

API(cuLibraryEnumerateKernels) {
    TRY(need_code(p->lib));
    for (size_t i = 0; i < p->numKernels && i < p->lib->kernels.count; i++)
        p->kernels[i] = p->lib->kernels.items[i];
    return CUDA_SUCCESS;
}

CONTEXT_API(cuLibraryGetModule) {
    TRY(need_module(p->library));
    *p->pMod = p->library->module;
    return CUDA_SUCCESS;
}

CONTEXT_API(cuLibraryGetGlobal) {
    TRY(need_module(p->library));
    return module_variable(p->library->module, p->name, p->dptr, p->bytes);
}

CUresult function_of(CUfunction *handle) {
    if (handle_is(FUNCTION, *handle))
        return CUDA_SUCCESS;
    NEED(handle_is(KERNEL, *handle), INVALID_HANDLE);
    CUkernel kernel = (CUkernel)*handle;
    CUlibrary library = kernel->library;
    TRY(need_module(library));
    *handle = library->module->functions.items[kernel->entry - library->code.entries.items];
    return CUDA_SUCCESS;
}

CONTEXT_API(cuKernelGetFunction) {
    CUfunction function = (CUfunction)p->kernel;
    NEED(handle_is(KERNEL, p->kernel), INVALID_HANDLE);
    TRY(function_of(&function));
    *p->pFunc = function;
    return CUDA_SUCCESS;
}

API(cuKernelGetLibrary) {
    NEED(handle_is(KERNEL, p->kernel), INVALID_HANDLE);
    *p->pLib = p->kernel->library;
    return CUDA_SUCCESS;
}
