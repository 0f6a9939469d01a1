// One build of the kernel, on its way from PTX to a timing.
#pragma once

#include "tool/timing/statistics.h"
#include "tool/timing/subject.h"

typedef struct {
    VariantReport report;
    Slice cubin; // empty for the program's own kernel
    const Strings *variables;
    uint64_t fingerprint; // equal where the GPU would see no difference
    int64_t barriers;
    CoarseRule rule; // of its second kernel, which is timed where `run` would launch it
    uint32_t pins;   // instructions that were held to the original's rounding

    const char *why_not_coarse; // at the latest launch; or NULL
    uint32_t kernel;            // its number in the program
    uint32_t loaded_in; // the arrival at a launch after which it has that number; 0 for none
    Samples times;      // microseconds, one from each round of the latest timing
} TimedVariant;

typedef VEC(TimedVariant *) Variants;

TimedVariant *variant_new(Arena *arena, const char *name);

// The same builds, to be timed at another launch. Those that were not ok stay so.
Variants variants_afresh(Arena *arena, const Variants *variants);

static inline bool variant_is_ok(const TimedVariant *variant) {
    return variant->report.status == VARIANT_OK;
}

// The subject's kernel as `file` has it, for a GPU.
KernelTrial plain_trial(Session *session, const TimingSubject *subject, const PtxFile *file,
                        uint32_t arch);

// Assembles that with the variant's steps. What goes wrong makes the variant refused,
// and is in `diagnostics` too. Safe to call from several threads.
void variant_assemble(TimedVariant *variant, Arena *arena, const TimingSubject *subject,
                      KernelTrial trial, Diagnostics *diagnostics);

void variant_refuse(TimedVariant *variant, const char *reason);
