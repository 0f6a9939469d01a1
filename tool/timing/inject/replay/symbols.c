#include "tool/timing/inject/replay/symbols.h"

#include <elf.h>
#include <stdlib.h>

enum { IS_KERNEL = 0x10 }; // in st_other

typedef struct {
    const char *bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
    const char *section_names, *names;
    const Elf64_Sym *symbols;
    size_t symbol_count;
} Cubin;

uint64_t name_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return hash | 1;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static Cubin cubin_of(const char *bytes, size_t size) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)bytes;
    if (size < sizeof *file || memcmp(bytes, ELFMAG, SELFMAG) != 0 || !file->e_shoff)
        return (Cubin){0};
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(bytes + file->e_shoff);
    size_t names = file->e_shstrndx == SHN_XINDEX ? sections->sh_link : file->e_shstrndx;
    Cubin cubin = {bytes, sections, file->e_shnum ? file->e_shnum : sections->sh_size,
                   .section_names = bytes + sections[names].sh_offset};
    for (const Elf64_Shdr *table = sections; table < sections + cubin.section_count; table++)
        if (table->sh_type == SHT_SYMTAB) {
            cubin.names = bytes + sections[table->sh_link].sh_offset;
            cubin.symbols = (const Elf64_Sym *)(bytes + table->sh_offset);
            cubin.symbol_count = table->sh_size / sizeof(Elf64_Sym);
        }
    return cubin;
}

// libcu++, Thrust and CuTe put dozens of empty objects, such as cuda::std::begin, in each module.
static bool is_empty_object(const char *name, const Elf64_Sym *symbol) {
    return symbol->st_size == 1 && starts_with(name, "_ZN") &&
           (strstr(name, "4cuda3std") || strstr(name, "4cuda3__") || strstr(name, "6thrust") ||
            strstr(name, "4cute"));
}

// The compiler's own strings and tables are in global memory too, but are never written.
static bool is_variable(const Cubin *cubin, const Elf64_Sym *symbol) {
    const char *name = cubin->names + symbol->st_name;
    if (!symbol->st_size || symbol->st_shndx == SHN_UNDEF ||
        ELF64_ST_TYPE(symbol->st_info) == STT_FUNC || starts_with(name, "$str") ||
        starts_with(name, "__unnamed_") || starts_with(name, "__cudart_") ||
        is_empty_object(name, symbol))
        return false;
    return symbol->st_shndx >= SHN_LORESERVE ||
           starts_with(cubin->section_names + cubin->sections[symbol->st_shndx].sh_name,
                       ".nv.global");
}

static bool is_allocator(const char *name, const Elf64_Sym *symbol) {
    return symbol->st_shndx == SHN_UNDEF &&
           (strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0 ||
            (starts_with(name, "__cuda_syscall") && strstr(name, "malloc")));
}

static bool is_kernel(const Elf64_Sym *symbol) {
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_other & IS_KERNEL;
}

// The call graph is pairs of symbols. Returns whether any caller was not yet marked.
static bool mark_callers(const Cubin *cubin, bool *is_marked) {
    bool any_is_new = false;
    for (size_t i = 0; i < cubin->section_count; i++) {
        const Elf64_Shdr *section = &cubin->sections[i];
        if (strcmp(cubin->section_names + section->sh_name, ".nv.callgraph") != 0)
            continue;
        uint32_t call[2];
        for (size_t at = 0; at + sizeof call <= section->sh_size; at += sizeof call) {
            memcpy(call, cubin->bytes + section->sh_offset + at, sizeof call);
            if (call[0] && call[0] < cubin->symbol_count && call[1] < cubin->symbol_count &&
                is_marked[call[1]] && !is_marked[call[0]])
                is_marked[call[0]] = any_is_new = true;
        }
    }
    return any_is_new;
}

// If the call graph leads to no kernel, any may get there through a pointer.
static void list_allocating(const Cubin *cubin, bool *allocates, CubinSymbols *found) {
    while (mark_callers(cubin, allocates))
        continue;
    for (size_t i = 0; i < cubin->symbol_count; i++)
        if (allocates[i] && is_kernel(&cubin->symbols[i]))
            LIST_PUSH(&found->allocating, name_hash(cubin->names + cubin->symbols[i].st_name));
    if (!found->allocating.count)
        LIST_EACH (kernel, &found->kernels)
            LIST_PUSH(&found->allocating, *kernel);
}

CubinSymbols symbols_read(const char *bytes, size_t size) {
    Cubin cubin = cubin_of(bytes, size);
    CubinSymbols found = {0};
    bool *allocates = allocate(cubin.symbol_count), any_allocates = false;
    for (size_t i = 0; i < cubin.symbol_count; i++) {
        const Elf64_Sym *symbol = &cubin.symbols[i];
        const char *name = cubin.names + symbol->st_name;
        if (is_variable(&cubin, symbol)) {
            LIST_PUSH(&found.variables, copy_text(name));
        } else if (is_allocator(name, symbol)) {
            allocates[i] = any_allocates = true;
        } else if (is_kernel(symbol)) {
            LIST_PUSH(&found.kernels, name_hash(name));
            found.kernel = found.kernel ? found.kernel : copy_text(name);
        }
    }
    if (any_allocates)
        list_allocating(&cubin, allocates, &found);
    free(allocates);
    return found;
}

void symbols_free(CubinSymbols *symbols) {
    LIST_EACH (name, &symbols->variables)
        free(*name);
    free(symbols->variables.items);
    free(symbols->kernels.items);
    free(symbols->kernel);
    free(symbols->allocating.items);
}
