// PTX is often pasted, or printed by another tool, and arrives wrapped in other text.
#pragma once

#include "support/text.h"

// Blanks out Markdown fences and the prose around them, cuobjdump's banners, preprocessor line
// markers and NUL padding. Every byte keeps its offset and its line. Clean text is not copied.
Slice blank_wrapping(Arena *arena, Slice text);
