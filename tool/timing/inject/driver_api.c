#include "tool/timing/inject/driver_api.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

DriverApi cuda;

// cuda.h renames some functions, as in cuMemAlloc_v2, so a name is expanded before it is quoted.
#define QUOTE(name) #name

const char *driver_api_open(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return "libcuda.so.1";
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define ROW(name) {QUOTE(name), &cuda.name},
        DRIVER_FUNCTIONS(ROW)
#undef ROW
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return functions[i].name;
        memcpy(functions[i].slot, &address, sizeof address);
    }
    return NULL;
}

int function_attribute(CUfunction function, CUfunction_attribute attribute) {
    int value = 0;
    cuda.cuFuncGetAttribute(&value, attribute, function);
    return value;
}

int device_attribute(CUdevice_attribute attribute) {
    CUdevice device = 0;
    int value = 0;
    cuda.cuCtxGetDevice(&device);
    cuda.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

bool refuse(Failure *failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!*failure->text)
        vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    return false;
}

bool succeeds(Failure *failure, const char *doing, CUresult result) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    cuda.cuGetErrorString(result, &text);
    return refuse(failure, "%s: %s", doing, text ? text : "unknown error");
}

unsigned kernel_count(const void *owner, bool is_module) {
    unsigned count = 0;
    CUresult result = is_module ? cuda.cuModuleGetFunctionCount(&count, (CUmodule)owner)
                                : cuda.cuLibraryGetKernelCount(&count, (CUlibrary)owner);
    return result == CUDA_SUCCESS ? count : 0;
}
