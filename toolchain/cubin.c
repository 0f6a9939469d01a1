#include "toolchain/cubin.h"

#include "support/files.h"

#include <elf.h>

static bool holds_table(Slice file, uint64_t offset, uint64_t count, uint64_t entry_size) {
    return offset <= file.length && count * entry_size <= file.length - offset;
}

// The tables of sections and of segments come last.
static bool is_whole_elf(Slice file) {
    Elf64_Ehdr header;
    if (file.length < sizeof header || !slice_starts_with(file, ELFMAG))
        return false;
    memcpy(&header, file.data, sizeof header);
    return header.e_ident[EI_CLASS] != ELFCLASS64 ||
           (holds_table(file, header.e_shoff, header.e_shnum, header.e_shentsize) &&
            holds_table(file, header.e_phoff, header.e_phnum, header.e_phentsize));
}

bool cubin_read(Arena *arena, const Ptxas *ptxas, const Assembly *assembly, Slice *cubin,
                Diagnostics *diagnostics) {
    *cubin = slice_of("");
    if (is_regular_file(assembly->cubin) && !file_read(arena, assembly->cubin, cubin, diagnostics))
        return false;
    return is_whole_elf(*cubin) || fail(diagnostics, STATUS_TOOL_FAILED,
                                        "%s wrote no cubin, or only a part of one", ptxas->path);
}
