// For `capture`: what the program gives to NVRTC.
//
// CUPTI does not see NVRTC, and Python finds it with dlsym, which LD_PRELOAD does not affect. So
// this library is also named in LD_AUDIT, where the dynamic linker asks it about every symbol that
// is bound (see rtld-audit(7)). That copy has its own state, and its own line to ptxlive.
#include "gpu/inject/handles.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

// NVRTC's functions return 0 on success. A program is an opaque pointer.
typedef struct {
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*add_name)(void *program, const char *expression);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*destroy)(void **program);
    int (*ptx_size)(void *program, size_t *size);
    int (*ptx)(void *program, char *ptx);
    int (*cubin_size)(void *program, size_t *size);
    int (*cubin)(void *program, char *cubin);
} Nvrtc;

typedef LIST(const char *) Texts;

typedef struct {
    char *source, *name;
    Texts headers, header_names, expressions;
} Program;

// A process may hold two releases, as when PyTorch and CuPy each bring their own.
enum { MOST_LIBRARIES = 4 };

static Nvrtc libraries[MOST_LIBRARIES];
static uintptr_t library_maps[MOST_LIBRARIES];
static int library_count;
static HandleMap programs = HANDLE_MAP_INIT;

static Program *program_for(const void *handle) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds an address
    return (Program *)(uintptr_t)handle_map_get(&programs, (uintptr_t)handle);
}

static int create(const Nvrtc *nvrtc, void **handle, const char *source, const char *name,
                  int header_count, const char *const *headers, const char *const *header_names) {
    int result = nvrtc->create(handle, source, name, header_count, headers, header_names);
    if (result)
        return result;
    Program *program = allocate(sizeof *program);
    program->source = copy_text(source);
    program->name = copy_text(name && *name ? name : "default_program");
    for (int i = 0; i < header_count; i++) {
        LIST_PUSH(&program->headers, copy_text(headers[i]));
        LIST_PUSH(&program->header_names, copy_text(header_names[i]));
    }
    handle_map_set(&programs, (uintptr_t)*handle, (uintptr_t)program);
    return result;
}

static int add_name(const Nvrtc *nvrtc, void *handle, const char *expression) {
    int result = nvrtc->add_name(handle, expression);
    Program *program = program_for(handle);
    if (!result && program)
        LIST_PUSH(&program->expressions, copy_text(expression));
    return result;
}

static void free_texts(const Texts *texts) {
    LIST_EACH (text, texts)
        free((void *)*text);
    free(texts->items);
}

static int destroy(const Nvrtc *nvrtc, void **handle) {
    Program *program = handle ? program_for(*handle) : NULL;
    if (program) {
        handle_map_set(&programs, (uintptr_t)*handle, 0);
        free_texts(&program->headers);
        free_texts(&program->header_names);
        free_texts(&program->expressions);
        free(program->source);
        free(program->name);
        free(program);
    }
    return nvrtc->destroy(handle);
}

// The caller frees its data.
static Field output_of(void *handle, int (*get_size)(void *, size_t *),
                       int (*get)(void *, char *)) {
    size_t size = 0;
    if (!get_size || !get || get_size(handle, &size))
        size = 0;
    char *data = allocate(size);
    return (Field){data, size && !get(handle, data) ? size : 0};
}

// Compiled a second time, so that the program's own result stays as it was.
static Field ptx_with_lines(const Nvrtc *nvrtc, const Program *program, int option_count,
                            const char *const *options) {
    Texts all = {0};
    for (int i = 0; i < option_count; i++)
        LIST_PUSH(&all, options[i]);
    LIST_PUSH(&all, "-lineinfo");
    void *handle = NULL;
    Field ptx = {NULL, 0};
    if (!nvrtc->create(&handle, program->source, program->name, (int)program->headers.count,
                       program->headers.items, program->header_names.items)) {
        LIST_EACH (expression, &program->expressions)
            nvrtc->add_name(handle, *expression);
        if (!nvrtc->compile(handle, (int)all.count, all.items))
            ptx = output_of(handle, nvrtc->ptx_size, nvrtc->ptx);
        nvrtc->destroy(&handle);
    }
    free(all.items);
    return ptx;
}

static int compile(const Nvrtc *nvrtc, void *handle, int option_count, const char *const *options) {
    int result = nvrtc->compile(handle, option_count, options);
    const Program *program = program_for(handle);
    if (result || !program)
        return result;
    Field ptx = output_of(handle, nvrtc->ptx_size, nvrtc->ptx);
    Field cubin = output_of(handle, nvrtc->cubin_size, nvrtc->cubin);
    Field with_lines = strstr(ptx.data, "\t.loc")
                           ? (Field){NULL, 0}
                           : ptx_with_lines(nvrtc, program, option_count, options);
    LIST(Field) fields = {0};
    const Field fixed[] = {text_field(program->name), text_field(program->source), ptx, cubin,
                           with_lines.length ? with_lines : ptx};
    for (int i = 0; i < COMPILED_OPTIONS; i++)
        LIST_PUSH(&fields, fixed[i]);
    for (int i = 0; i < option_count; i++)
        if (*options[i])
            LIST_PUSH(&fields, text_field(options[i]));
    LIST_PUSH(&fields, text_field(""));
    for (size_t i = 0; i < program->headers.count; i++) {
        LIST_PUSH(&fields, text_field(program->header_names.items[i]));
        LIST_PUSH(&fields, text_field(program->headers.items[i]));
    }
    host_tell(SAY_COMPILED, fields.items, fields.count);
    free(fields.items);
    free((void *)ptx.data);
    free((void *)cubin.data);
    free((void *)with_lines.data);
    return result;
}

// C has no closures, so each library gets stand-ins of its own.
#define STAND_INS(n)                                                                               \
    static int create_##n(void **handle, const char *source, const char *name, int count,          \
                          const char *const *headers, const char *const *names) {                  \
        return create(&libraries[n], handle, source, name, count, headers, names);                 \
    }                                                                                              \
    static int add_name_##n(void *handle, const char *expression) {                                \
        return add_name(&libraries[n], handle, expression);                                        \
    }                                                                                              \
    static int compile_##n(void *handle, int count, const char *const *options) {                  \
        return compile(&libraries[n], handle, count, options);                                     \
    }                                                                                              \
    static int destroy_##n(void **handle) {                                                        \
        return destroy(&libraries[n], handle);                                                     \
    }

STAND_INS(0)
STAND_INS(1)
STAND_INS(2)
STAND_INS(3)

#define STAND_INS_OF(n)                                                                            \
    {                                                                                              \
        .create = create_##n, .add_name = add_name_##n, .compile = compile_##n,                    \
        .destroy = destroy_##n                                                                     \
    }

static const Nvrtc stand_ins[MOST_LIBRARIES] = {STAND_INS_OF(0), STAND_INS_OF(1), STAND_INS_OF(2),
                                                STAND_INS_OF(3)};

// The dynamic linker asks about these lookups too.
static _Thread_local bool is_looking_up;

// A link map serves as a handle for dlsym.
static bool look_up(Nvrtc *nvrtc, void *library) {
    is_looking_up = true;
    *nvrtc =
        (Nvrtc){dlsym(library, "nvrtcCreateProgram"),  dlsym(library, "nvrtcAddNameExpression"),
                dlsym(library, "nvrtcCompileProgram"), dlsym(library, "nvrtcDestroyProgram"),
                dlsym(library, "nvrtcGetPTXSize"),     dlsym(library, "nvrtcGetPTX"),
                dlsym(library, "nvrtcGetCUBINSize"),   dlsym(library, "nvrtcGetCUBIN")};
    is_looking_up = false;
    return nvrtc->create && nvrtc->add_name && nvrtc->compile && nvrtc->destroy;
}

EXPORTED unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
    (void)space;
    bool is_nvrtc = strstr(map->l_name, "libnvrtc") && !strstr(map->l_name, "libnvrtc-builtins");
    if (is_nvrtc && library_count < MOST_LIBRARIES)
        library_maps[library_count++] = *cookie;
    return is_nvrtc ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie) {
    for (int i = 0; i < library_count; i++)
        if (library_maps[i] == *cookie)
            library_maps[i] = 0;
    while (library_count && !library_maps[library_count - 1])
        libraries[--library_count] = (Nvrtc){0};
    return 0;
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to,
                                unsigned *flags, const char *name) {
    (void)index, (void)from, (void)flags;
    int n = 0;
    while (n < library_count && library_maps[n] != *to)
        n++;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a cookie starts out as its link map
    if (n == library_count || is_looking_up ||
        (!libraries[n].create && !look_up(&libraries[n], (void *)*to)))
        return symbol->st_value;
    if (strcmp(name, "nvrtcCreateProgram") == 0)
        return (uintptr_t)stand_ins[n].create;
    if (strcmp(name, "nvrtcAddNameExpression") == 0)
        return (uintptr_t)stand_ins[n].add_name;
    if (strcmp(name, "nvrtcCompileProgram") == 0)
        return (uintptr_t)stand_ins[n].compile;
    return strcmp(name, "nvrtcDestroyProgram") == 0 ? (uintptr_t)stand_ins[n].destroy
                                                    : symbol->st_value;
}
