// Looking into a cubin, which is an ELF file.
#pragma once

#include "support/text.h"

bool is_cubin(Slice bytes);

// Equal for cubins with the same instructions and constants, whatever else they record.
uint64_t cubin_code_hash(Slice cubin);
