// What one kernel becomes under some steps. Advice, `bench` and `tune` all find out this way.
#pragma once

#include "analysis/flow/calls.h"
#include "ptx/coarse.h"
#include "tool/arithmetic/baseline.h"
#include "tool/inputs/inputs.h"
#include "tool/results/reassembly.h"

typedef struct {
    Session *session;
    const Input *input;
    const PtxFile *file;    // the input's, or the kernel isolated from it
    const Function *kernel; // in that file
    Target target;
    Strings steps;      // may be empty
    Baseline *baseline; // of the trial without them; needed if it has any
    bool skips_checks;  // so its code is only for choosing what is worth them
    bool *was_held;     // if not NULL, is told whether its registers had to be held down to launch
    uint32_t *pins;     // likewise, how many instructions had to be pinned
    Coarsening *coarsening; // likewise, its second kernel, which lives as long as the arena
    double deadline;        // for the tools, as a Command's
} KernelTrial;

// Starts the baseline that trials of one kernel share. The caller frees it.
void trial_baseline(Baseline *baseline, Arena *arena, const KernelTrial *trial);

// The unchanged kernel, as the baseline has it. NULL if ptxas refuses it, or there is none.
const ObjectCode *trial_original(const KernelTrial *plain);

// Its figures; all UNKNOWN in those cases.
Resources trial_original_figures(const KernelTrial *plain);

// The -maxrregcount that it is built with, and its figures without that. UNKNOWN if there is none.
Resources trial_uncapped_figures(const KernelTrial *plain, int64_t *cap);

// What the unchanged kernel is beside the one that ships. NULL if none does, or ptxas refuses it.
const Reassembly *trial_reassembly(Arena *arena, const KernelTrial *plain);

// A step that is refused is an error, and nothing is assembled. The caller discards the assembly.
// Safe to call from several threads.
Assembly rewrite_and_assemble(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics);

// The same in parts. The first two give the rewritten file, or NULL if a step is refused. Only the
// second runs the tools to check it, as `rewrite` does, and may then add pins and holds. A file
// does not carry the option of a `ptxas` step.
const PtxFile *trial_unchecked(Arena *arena, const KernelTrial *trial);
const PtxFile *trial_checked(Arena *arena, const KernelTrial *trial, Diagnostics *diagnostics);
Assembly trial_assemble(Arena *arena, const KernelTrial *trial, const PtxFile *file,
                        Diagnostics *diagnostics);

typedef VEC(InstructionIn) ValueMakers;

// For each value that the last step picks, the instruction of the unchanged PTX that made it.
ValueMakers trial_chosen_values(Arena *arena, const KernelTrial *trial);

// NULL if the file has none.
const Function *find_kernel(const PtxFile *file, const char *name);
