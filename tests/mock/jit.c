// `jit LIBNVRTC SOURCE OUT.cubin [OPTION]...` compiles with the real NVRTC, found by dlsym as
// Python finds it; with -DLINKED, a part is called directly. The source may include "helper.h".
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int nvrtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);

int main(int argc, char **argv) {
    static char cubin[1 << 20];
    void *nvrtc = argc > 3 ? dlopen(argv[1], RTLD_NOW) : NULL, *program = NULL;
    if (!nvrtc)
        return EXIT_FAILURE;
    int (*create)(void **, const char *, const char *, int, const char **, const char **) =
        dlsym(nvrtc, "nvrtcCreateProgram");

    int (*compile)(void *, int, char **) = dlsym(nvrtc, "nvrtcCompileProgram");
    int (*get_size)(void *, size_t *) = dlsym(nvrtc, "nvrtcGetCUBINSize");
    int (*get)(void *, char *) = dlsym(nvrtc, "nvrtcGetCUBIN");
    int (*destroy)(void **) = dlsym(nvrtc, "nvrtcDestroyProgram");
    const char *header = "__device__ float twice(float x) { return x + x; }", *name = "helper.h";
    size_t size = 0;
#ifdef LINKED
#define create nvrtcCreateProgram
#endif
    if (create(&program, argv[2], NULL, 1, &header, &name) ||
        compile(program, argc - 4, argv + 4) || get_size(program, &size) || size > sizeof cubin ||
        get(program, cubin) || destroy(&program))
        return EXIT_FAILURE;
    FILE *out = fopen(argv[3], "wb");
    if (!out)
        return EXIT_FAILURE;
    size_t written = fwrite(cubin, 1, size, out);
    return fclose(out) != 0 || written != size;
}
