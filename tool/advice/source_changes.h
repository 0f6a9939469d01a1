// Steps and choices as changes to the kernel's source.
#pragma once

#include "tool/advice/choices.h"

// "CUDA", "Triton" or "Warp".
const char *language_name(SourceLanguage language);

// The kernel's bound or limit as its source has it: "__launch_bounds__(128, 1)".
const char *bounds_in_source(Arena *arena, const Function *kernel, SourceLanguage language);

// NULL if none of it can be made there.
const char *choice_in_source(Arena *arena, const Function *kernel, SourceLanguage language,
                             const Choice *choice);

// Of a step that is well-formed, and no bound. NULL if it cannot be made there.
const char *step_in_source(Arena *arena, const Function *kernel, SourceLanguage language,
                           const char *text);

// One for each step; NULL likewise. All bounds have the same words. With these steps, an SM holds
// so many blocks.
Strings steps_in_source(Arena *arena, const Function *kernel, SourceLanguage language,
                        const Strings *steps, uint32_t blocks);
