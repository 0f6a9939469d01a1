// Runs two versions of a generated kernel on the interpreter, and compares what they do.
#pragma once

#include "ptx/model.h"
#include "tests/random/launches.h"

// NULL if each kernel of `original` does the same in `rewritten`: no fault, the same output, and no
// load of a word that the original left alone. Otherwise what differs. A fault in the original
// fails the test. A coarsened copy is compared over the whole grid, and others in its last block.
const char *compare_versions(Arena *arena, const PtxFile *original, const PtxFile *rewritten,
                             const TestLaunch *shape);
