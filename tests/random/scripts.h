// Random scripts, drawn from the forms in the table of steps.
#pragma once

#include "rewrite/rewriter.h"
#include "tests/random/launches.h"
#include "tests/random/specimen.h"

// How an argument names an instruction.
typedef enum { BY_LINE, BY_LABEL, BY_SOURCE_LINE, BY_RESULT } Naming;

// An argument is kept as its instruction, so that it can be found again in a smaller kernel.
typedef struct {
    const char *text;     // what comes before the argument
    uint32_t instruction; // counted through the module; NONE if there is only text
    Naming naming;
} StepPiece;

typedef struct {
    const StepSpec *spec;
    VEC(StepPiece) pieces;
} DrawnStep;

typedef VEC(DrawnStep) DrawnSteps;

typedef struct {
    Specimen specimen;
    DrawnSteps steps;
} Experiment;

typedef enum { OBJECT_TO_ALL, ALLOW_ANY_FUSION, FORCE_STEPS } Leniency;

typedef struct {
    Script script;
    Draft draft;
    Strings registers_set; // as in a Rewrite
    bool edits_code;   // all steps were applied, and they changed more than a kernel's directives
    const char *fault; // an error that is no refusal, or NULL
} Application;

// A few steps that are applied, or that end in a fault. Every assumption among them is true.
// They hold the `favourite`, if there is one, or else there are none.
DrawnSteps draw_steps(Arena *arena, const Specimen *specimen, TestLaunches launches,
                      const StepSpec *favourite, Leniency leniency, Random *random);

// The same steps for another version of the kernel, as far as their instructions are still there.
DrawnSteps carry_steps(Arena *arena, const Experiment *from, const Specimen *to, Random *random);

// One step to a line, the first of which selects the kernel.
const char *script_text(Arena *arena, const Experiment *experiment, Leniency leniency);

Application apply_steps(Arena *arena, const Experiment *experiment, Leniency leniency);

bool has_step(const DrawnSteps *steps, const StepSpec *spec);

// The most threads that the script lets a kernel of the specimen be launched with.
uint32_t threads_allowed(const Script *script, const Specimen *specimen, const char *kernel);
