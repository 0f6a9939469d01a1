// Stands in for libcuda.so.1 under random-rewrites. A kernel's output is the size of its machine
// code. If MOCK_MISHAP is `crash` or `hang`, that befalls the twentieth kernel of each process.
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(clang-diagnostic-missing-prototypes,clang-diagnostic-unused-parameter,misc-unused-parameters)
int cuInit(unsigned flags) {
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { CAPABILITY_MAJOR = 75 };
    *value = attribute == CAPABILITY_MAJOR ? 9 : 0;
    return 0;
}

int cuFuncGetAttribute(int *largest_block, int attribute, size_t kernel) {
    *largest_block = 1024;
    return 0;
}

int cuMemAlloc_v2(void **memory, size_t bytes) {
    static char all[1 << 24];
    static size_t used;
    *memory = all + used;
    used += bytes;
    return used > sizeof all;
}

int cuMemcpyDtoD_v2(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return 0;
}

int cuCtxCreate_v2(unsigned) __attribute__((alias("cuInit")));
int cuModuleUnload(unsigned) __attribute__((alias("cuInit")));
int cuMemAllocHost_v2(void **, size_t) __attribute__((alias("cuMemAlloc_v2")));
int cuMemcpyHtoD_v2(void *, const void *, size_t) __attribute__((alias("cuMemcpyDtoD_v2")));
int cuMemcpyDtoH_v2(void *, const void *, size_t) __attribute__((alias("cuMemcpyDtoD_v2")));

int cuModuleLoad(char **module, const char *path) {
    static _Alignas(8) char cubin[1 << 24];
    FILE *file = fopen(path, "rb");
    if (!file)
        abort();
    *module = cubin;
    size_t length = fread(cubin, 1, sizeof cubin, file);
    return fclose(file) || !length;
}

int cuModuleGetFunction(size_t *kernel, const char *cubin, const char *name) {
    static int asked;
    const char *mishap = getenv("MOCK_MISHAP");
    if (mishap && ++asked == 20)
        _exit(strcmp(mishap, "hang") == 0 ? pause() : 1);
    const Elf64_Ehdr *file = (const void *)cubin;
    const Elf64_Shdr *sections = (const void *)(cubin + file->e_shoff);
    for (int i = 0; i < file->e_shnum; i++) {
        const char *title = cubin + sections[file->e_shstrndx].sh_offset + sections[i].sh_name;
        if (strncmp(title, ".text.", 6) == 0 && strcmp(title + 6, name) == 0) {
            *kernel = sections[i].sh_size;
            return 0;
        }
    }
    abort();
}

int cuLaunchKernel(size_t kernel, int gx, int gy, int gz, int x, int y, int z, int shared,
                   void *stream, size_t ***arguments, void *extra) {
    **arguments[0] = kernel;
    return 0;
}
// NOLINTEND(clang-diagnostic-missing-prototypes,clang-diagnostic-unused-parameter,misc-unused-parameters)
