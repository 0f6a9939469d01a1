#include "tool/timing/inject/image.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    uint32_t magic, version;
    const void *fat_binary;
    const void *const *linked_from; // in a wrapper of linked code; NULL ends the list
} Wrapper;

enum { WRAPPER_OF_LINKED_CODE = 2 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} FatHeader;

static const uint32_t wrapper_magic = 0x466243b1, fat_magic = 0xba55ed50;

static bool starts_with(const void *image, uint32_t magic) {
    return strncmp(image, (const char *)&magic, sizeof magic) == 0;
}

bool is_wrapper(const void *image) {
    return starts_with(image, wrapper_magic);
}

const void *unwrapped(const void *image) {
    return is_wrapper(image) ? ((const Wrapper *)image)->fat_binary : image;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

uint64_t image_size(const void *image) {
    if (starts_with(image, fat_magic)) {
        FatHeader header;
        memcpy(&header, image, sizeof header);
        return header.header_size + header.size;
    }
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return strlen(image);
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return larger(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize,
                  header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize);
}

Field image_read(const char *path) {
    struct stat status;
    // What is read from a pipe would be gone when the driver comes for it.
    FILE *file = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size
                     ? fopen(path, "rbe")
                     : NULL;
    if (!file)
        return (Field){NULL, 0};
    char *bytes = allocate((size_t)status.st_size);
    size_t length = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return (Field){bytes, length};
}

// Inductor sets the variable only when it compiles. With a warm cache it just loads
// CACHE/triton/DEVICE/HASH/NAME.cubin. The caller frees the result.
static char *triton_cache(const char *path) {
    const char *named = getenv("TRITON_CACHE_DIR");
    if (named || !path || fnmatch("*/triton/*/*/*.cubin", path, 0) != 0)
        return copy_text(named ? named : "");
    char *cache = copy_text(path);
    *strrchr(cache, '/') = 0;
    *strrchr(cache, '/') = 0;
    return cache;
}

bool image_send(MessageKind kind, Field first, const void *image, uint64_t size, const char *path) {
    char *cache = triton_cache(path);
    const void *code = unwrapped(image);
    LIST(Field) fields = {0};
    LIST_PUSH(&fields, first);
    LIST_PUSH(&fields, ((Field){code, size ? size : image_size(code)}));
    LIST_PUSH(&fields, text_field(cache));
    const Wrapper *wrapper = is_wrapper(image) ? image : NULL;
    if (wrapper && wrapper->version == WRAPPER_OF_LINKED_CODE)
        for (const void *const *part = wrapper->linked_from; part && *part; part++)
            LIST_PUSH(&fields, ((Field){*part, image_size(*part)}));
    bool is_sent = host_send(kind, fields.items, fields.count);
    free(fields.items);
    free(cache);
    return is_sent;
}
