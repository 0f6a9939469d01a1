// Loading code, and asking about it.
#include "tests/mock/program/program.h"

#include <sys/stat.h>

typedef struct {
    CUmodule module;
    CUlibrary library;
} Loaded;

extern const Wrapper embedded_wrapper __attribute__((weak));

static Loaded loaded[256];
static _Atomic size_t loaded_count;
static _Atomic(Loaded *) latest;

static char *contents(const char *path) {
    char *bytes = read_file(path);
    if (!bytes)
        STOP("cannot read %s", path);
    return bytes;
}

static void keep(Loaded code) {
    Loaded *slot = &loaded[loaded_count++ % COUNT_OF(loaded)];
    *slot = code;
    latest = slot;
}

static const Wrapper *wrap(const char *paths) {
    static struct {
        Wrapper wrapper;
        const void *prelinked[8];
    } wrapped[COUNT_OF(loaded)];
    if (is(paths, "embedded"))
        return &embedded_wrapper;
    char *copy = or_stop(strdup(paths)), *rest = copy;
    const void **prelinked = wrapped[loaded_count].prelinked;
    Wrapper *wrapper = &wrapped[loaded_count].wrapper;
    *wrapper = (Wrapper){WRAPPER_MAGIC, 1, contents(strsep(&rest, "+")), NULL};
    if (rest)
        *wrapper = (Wrapper){WRAPPER_MAGIC, 2, wrapper->fat_binary, prelinked};
    while (rest)
        *prelinked++ = contents(strsep(&rest, "+"));
    free(copy);
    return wrapper;
}

static void load(const char *path) {
    const char *by = is(path, "embedded") || strchr(path, '+') ? "wrapper" : option("by");
    char *image = is(by, "wrapper") ? NULL : contents(path);
    Loaded code = {0};
    if (is(by, "data"))
        CHECK(cuModuleLoadData(&code.module, image));
    else if (is(by, "ex"))
        CHECK(cuModuleLoadDataEx(&code.module, image, 0, NULL, NULL));
    else if (is(by, "fatbin"))
        CHECK(cuModuleLoadFatBinary(&code.module, image));
    else if (is(by, "file"))
        CHECK(cuModuleLoad(&code.module, path));
    else if (is(by, "library"))
        CHECK(cuLibraryLoadData(&code.library, image, NULL, NULL, 0, NULL, NULL, 0));
    else if (is(by, "library-file"))
        CHECK(cuLibraryLoadFromFile(&code.library, path, NULL, NULL, 0, NULL, NULL, 0));
    else if (is(by, "wrapper"))
        CHECK(cuLibraryLoadData(&code.library, wrap(path), NULL, NULL, 0,
                                (CUlibraryOption[]){CU_LIBRARY_BINARY_IS_PRESERVED},
                                (void *[]){as_pointer(1)}, 1));
    else
        STOP("by=%s means nothing", by);
    if (image) // The driver has its own copy by now.
        explicit_bzero(image, 4);
    free(image);
    keep(code);
}

static CUresult look_up(const Loaded *code, const char *name, CUfunction *handle) {
    if (!code)
        return CUDA_ERROR_NOT_FOUND;
    if (is(option("handle"), "listed"))
        return code->library ? cuLibraryEnumerateKernels((CUkernel *)handle, 1, code->library)
                             : cuModuleEnumerateFunctions(handle, 1, code->module);
    if (!code->library)
        return cuModuleGetFunction(handle, code->module, name);
    CUkernel kernel = NULL;
    CUresult result = cuLibraryGetKernel(&kernel, code->library, name);
    *handle = (CUfunction)kernel;
    return result || is(option("handle"), "kernel") ? result : cuKernelGetFunction(handle, kernel);
}

// Sets `is_kernel` if the handle is a CUkernel.
static CUfunction find_handle(const char *name, bool *is_kernel) {
    CUfunction handle = NULL;
    const Loaded *code = latest;
    CUresult result = look_up(code, name, &handle);
    if (result == CUDA_ERROR_NOT_FOUND) {
        char ptx[1024];
        Loaded plain = {0};
        snprintf(
            ptx, sizeof ptx,
            ".version 8.7\n.target sm_90\n.address_size 64\n"
            ".visible .entry %s(.param .u64 a, .param .u64 b, .param .u32 n)\n{\n    ret;\n}\n",
            name);
        CHECK(cuModuleLoadData(&plain.module, ptx));
        keep(plain);
        result = look_up(&plain, name, &handle);
        code = NULL;
    }
    check(result, "finding the kernel");
    *is_kernel = code && code->library && is(option("handle"), "kernel");
    return handle;
}

CUfunction find_kernel(const char *name) {
    bool is_kernel;
    return find_handle(name, &is_kernel);
}

static Loaded *latest_code(void) {
    Loaded *code = latest;
    if (!code)
        STOP("no module is loaded");
    return code;
}

CUdeviceptr find_variable(const char *name) {
    const Loaded *code = latest_code();
    CUdeviceptr address = 0;
    size_t bytes;
    if (is(option("address"), "leaked"))
        address = mock_variable(code->module, code->library, name);
    else if (code->library)
        CHECK(cuLibraryGetGlobal(&address, &bytes, code->library, name));
    else
        CHECK(cuModuleGetGlobal(&address, &bytes, code->module, name));
    return address;
}

void forget_modules(void) {
    if (latest && !latest_code()->library)
        latest = NULL;
}

static void query(const char *name, int block) {
    static const CUfunction_attribute asked[] = {CU_FUNC_ATTRIBUTE_NUM_REGS,
                                                 CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                                 CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK};
    bool is_kernel;
    CUfunction handle = find_handle(name, &is_kernel);
    int values[COUNT_OF(asked)], blocks;
    for (size_t i = 0; i < COUNT_OF(asked); i++)
        if (is_kernel)
            CHECK(cuKernelGetAttribute(&values[i], asked[i], (CUkernel)handle, 0));
        else
            CHECK(cuFuncGetAttribute(&values[i], asked[i], handle));
    CHECK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, handle, block,
                                                      (size_t)amount("dynamic")));
    printf("%s has %d registers, %d shared, at most %d threads, %d blocks an SM\n", name, values[0],
           values[1], values[2], blocks);
}

static void allow(const char *name, int bytes) {
    const CUfunction_attribute most = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    bool is_kernel;
    CUfunction handle = find_handle(name, &is_kernel);
    if (is_kernel)
        CHECK(cuKernelSetAttribute(most, bytes, (CUkernel)handle, 0));
    else
        CHECK(cuFuncSetAttribute(handle, most, bytes));
}

static void list_kernels(unsigned most) {
    const Loaded *code = latest_code();
    CUfunction handles[16] = {0};
    unsigned count;
    most = most < COUNT_OF(handles) ? most : COUNT_OF(handles);
    check(code->library ? cuLibraryGetKernelCount(&count, code->library)
                        : cuModuleGetFunctionCount(&count, code->module),
          "counting");
    check(code->library ? cuLibraryEnumerateKernels((CUkernel *)handles, most, code->library)
                        : cuModuleEnumerateFunctions(handles, most, code->module),
          "listing");
    printf("it has %u kernels\n", count);
    for (unsigned i = 0; i < most && handles[i]; i++) {
        const char *name;
        check(code->library ? cuKernelGetName(&name, (CUkernel)handles[i])
                            : cuFuncGetName(&name, handles[i]),
              "naming");
        printf("one is %s\n", name);
    }
}

bool act_on_code(Word word) {
    if (is(word.name, "load")) {
        load(word.value);
    } else if (is(word.name, "use")) {
        latest = &loaded[(word.number - 1) % COUNT_OF(loaded)];
    } else if (is(word.name, "unload")) {
        const Loaded *code = latest_code();
        check(code->library ? cuLibraryUnload(code->library) : cuModuleUnload(code->module),
              "unloading");
        latest = NULL;
    } else if (is(word.name, "jit")) {
        mock_force_jit(contents(word.value));
    } else if (is(word.name, "stray")) {
        mock_load_unseen(contents(word.value));
        CHECK(cuCtxSynchronize());
    } else if (is(word.name, "elsewhere")) {
        struct stat file;
        CHECK(stat(word.value, &file) ? CUDA_ERROR_FILE_NOT_FOUND : CUDA_SUCCESS);
        mock_load_elsewhere(contents(word.value), (size_t)file.st_size);
    } else if (is(word.name, "hush")) {
        mock_hush();
    } else if (is(word.name, "unseen")) {
        mock_hush();
        keep((Loaded){.module = mock_load_unseen(contents(word.value))});
    } else if (is(word.name, "get")) {
        CHECK(cuMemcpyDtoH(&word.number, find_variable(word.value), sizeof word.number));
        printf("%s is %u\n", word.value, word.number);
    } else if (is(word.name, "put")) {
        CHECK(cuMemcpyHtoD(find_variable(word.value), &word.number, sizeof word.number));
    } else if (is(word.name, "find")) {
        find_kernel(word.value);
    } else if (is(word.name, "around")) {
        CUkernel kernel;
        CUfunction function;
        CUmodule module;
        CHECK(cuLibraryGetKernel(&kernel, latest_code()->library, word.value));
        CHECK(cuKernelGetFunction(&function, kernel));
        CHECK(cuFuncGetModule(&module, function));
        keep((Loaded){.module = module});
    } else if (is(word.name, "list")) {
        list_kernels(word.number);
    } else if (is(word.name, "query")) {
        query(word.value, (int)word.number);
    } else if (is(word.name, "allow")) {
        allow(word.value, (int)word.number);
    } else {
        return false;
    }
    return true;
}
