// A kind of step, described in one place. The parser, the help, the rewriter, `explain` and `tune`
// know of steps only what these descriptors say. steps/table.def lists them.
#pragma once

#include "ptx/model.h"
#include "rewrite/effect.h"

typedef struct Site Site;       // site.h
typedef struct Adviser Adviser; // candidates.h
typedef struct Proposer Proposer;
typedef struct Step Step; // script.h

typedef enum { IN_CUDA, IN_TRITON, IN_WARP, LANGUAGE_COUNT } SourceLanguage;

// A step, for the words that say how to make its change in the source.
typedef struct {
    Arena *arena;
    const Step *step;
    const Function *kernel; // before any step
    SourceLanguage language;
} SourceQuery;

// An argument of a step's own, beside N, PLACE and RANGE.
typedef struct {
    const char *part;   // as the form has it
    const char *wanted; // completes "expected ..."
    bool (*accepts)(const char *word);
} ArgumentKind;

typedef enum { ON_KERNELS, ON_CALLEES_TOO } Extent;

// What later steps may take for granted.
typedef enum { LICENCE_NONE, LICENCE_NO_ALIAS, LICENCE_ANY_FUSION } Licence;

typedef struct {
    // [ ] is optional, | separates choices, capitals stand for an argument and ... repeats it.
    const char *form;
    uint32_t largest;                 // of its N
    const ArgumentKind *arguments[2]; // their words go to Step.names

    void (*apply)(Site *site); // NULL if it only affects later steps
    Extent extent;
    const char *nothing_found;
    EffectKind effect; // what expect() looks for in the machine code

    bool selects_kernels; // for the steps that follow, by its first name
    bool bounds_block;    // to N threads
    bool sets_registers;  // so the user has chosen which blocks can launch
    bool frees_registers; // which takes that choice back
    bool sets_option;     // of ptxas, its first name, so every function of the module may change
    bool sizes_by_block;  // so it edits no function that other modules can call, only a copy
    bool multiplies_code; // by N
    bool changes_launch;  // so only `run` can put its result to use
    bool is_assumption;   // results stay the same only if the user is right
    Licence grants;

    // The same change in the source, as a short clause: "#pragma unroll 4 before the loop"; NULL if
    // the language has none. A step has one of the two, but for bounds, which are worded together.
    const char *(*in_source)(const SourceQuery *query);
    const char *source_words[LANGUAGE_COUNT];

    // The uses of it that are worth trying on a kernel. Either may be NULL.
    void (*for_explain)(Adviser *adviser);
    void (*for_tune)(Proposer *proposer);
} StepSpec;

// In the order of the help. The first form that matches a line wins.
typedef struct {
    const StepSpec *const *items;
    uint32_t count;
} StepTable;
