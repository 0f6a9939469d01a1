#include "tool/timing/swap/image/fallback.h"

#include "tool/machine/cubin_attributes.h"

bool is_compilers_constant(Slice name) {
    static const char *const starts[] = {
        "$str",          "_$_str",         "__unnamed_",           "__cudart_",
        "__const_$",     "switch_$_table", "__PRETTY_FUNCTION___", "printfFormat_",
        "printfPrefix_", "assertMessage_", "assertFile_",          "assertFunc_",
        "_cudapy_cmem",  "printf_format",  "__conststring__"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts_with(name, starts[i]))
            return true;
    return false;
}

static bool is_state(const Elf *elf, const ElfSymbol *symbol) {
    enum { FIRST_REFERENCE = 10, LAST_REFERENCE = 12 }; // to a texture, a sampler or a surface
    Slice section = elf_section_at(elf, symbol->section)->name;
    if (symbol->type >= FIRST_REFERENCE && symbol->type <= LAST_REFERENCE)
        return true;
    return (symbol->type == STT_OBJECT || symbol->type == STT_CUDA_OBJECT) &&
           (slice_starts_with(section, ".nv.global") || slice_is(section, ".nv.constant3")) &&
           !is_compilers_constant(symbol->name);
}

// A function's address is that of one load of the module.
bool can_be_loaded_twice(Arena *arena, Slice cubin, const CubinContents *contents) {
    Elf elf = elf_open(arena, cubin);
    ElfSymbols symbols = elf_symbols(arena, &elf);
    VEC_EACH (symbol, &symbols)
        if (is_state(&elf, symbol))
            return false;
    VEC_EACH (function, &contents->functions)
        if (function->calls_pointers)
            return false;
    return true;
}

bool may_be_launched_by_kernel(Makeup *makeup, const char *kernel) {
    if (!makeup->is_linked)
        return false;
    VEC_EACH (unit, &makeup->units) {
        VEC_EACH (name, &unit->contents.undefined)
            if (string_is(*name, kernel))
                return true;
        const PtxFile *file = unit->ptx.length && slice_contains(unit->ptx, kernel)
                                  ? unit_file(makeup, unit, &(Diagnostics){.arena = makeup->arena})
                                  : NULL;
        if (file)
            VEC_EACH (symbol, &file->modules.items[0]->symbols)
                if (symbol->address_taken && slice_is(symbol->name, kernel))
                    return true;
    }
    return false;
}
