// What a step is given for each function, and how it answers.
//
// A step looks at the function, records edits, and counts what it acted on. If anything is
// refused, all its edits are dropped.
#pragma once

#include "analysis/dependence_graph.h"
#include "analysis/estimate/gpus.h"
#include "analysis/leeway.h"
#include "rewrite/clone.h"
#include "rewrite/effect.h"
#include "rewrite/insertion.h"
#include "rewrite/script.h"

// Something to tell the user about a place in their file.
typedef struct {
    const char *message; // NULL if there is nothing
    uint32_t line;
} Remark;

// What came of one step, over all functions.
typedef struct {
    uint32_t acted_on;
    const char *unit;   // what `acted_on` counts, in the singular; NULL if it is not worth saying
    const char *detail; // more on what it did, or NULL
    Remark refusal;
    Remark passed_over; // something that it left alone, and the reason if it finds nothing else
    bool sought_place, found_place; // the one that the step is confined to
    VEC(Remark) forced;
    Effects effects;
    IdVec chosen; // for each value that it picked, where the user's instruction begins that made it
} StepOutcome;

struct Site {
    Arena *arena;
    const Draft *draft;
    const Step *step;
    bool force, any_fusion, no_alias;
    int64_t dynamic_shared; // bytes, or UNKNOWN
    IdList architectures;   // use site_gpus()
    const char *linking;    // why the module is one to be linked with others; NULL if it is not
    const Strings *registers_set; // the kernels whose registers an earlier step chose
    const Reach *reach;
    int64_t *shared_added;   // by kernel: the bytes that this step has added so far
    uint32_t *peaks;         // by function: its pressure, or NONE until a step has needed it
    Strings *module_options; // that ptxas gets for the function's module; a step may add one
    const Function *function;
    Facts *facts;
    Editor editor;
    Edits *copies;   // if a step makes any of these, they alone are applied, and it is tried again
    bool has_copied; // this is such a further try
    StepOutcome *outcome;
    const Leeway *leeway;         // made on first use
    DependenceGraph *dependences; // use site_dependences()
};

// In these, `at` is the instruction in the way, or NONE for the function as a whole.

// The step cannot be carried out. Returns false.
bool refuse(Site *site, uint32_t at, const char *format, ...) PRINTF_LIKE(3);

// The step can be carried out, but may change results. Returns true if --force says to go on.
bool unsafe(Site *site, uint32_t at, const char *format, ...) PRINTF_LIKE(3);

// There is nothing to do here, which matters only if that is so everywhere. Returns false.
bool pass_over(Site *site, uint32_t at, const char *format, ...) PRINTF_LIKE(3);

void acted(Site *site, const char *unit);

// "`ld.global.f32 %f1, [%rd2];` (line 31)", in the user's line numbers.
const char *quote(const Site *site, uint32_t instruction);

// One more place where the machine code should show the step's kind of effect.
void expect(Site *site, Effect effect);

// The user's lines of those among these instructions that are easiest to find in machine code.
IdVec witness_lines(Site *site, const IdVec *instructions);

const DependenceGraph *site_dependences(Site *site);

typedef VEC(const Gpu *) Gpus;

// Those that the result is built for, as far as the table knows them.
Gpus site_gpus(const Site *site);

// Whether it loads from global memory or a texture.
bool is_long_load(Site *site, uint32_t instruction);

// Whether a value, or one that an instruction reads or writes, is a product that ptxas may fuse
// with an add. Steps that choose for themselves leave these alone, so that there is less to pin. It
// is only a hint: tool/arithmetic has the verdict. False after `assume any-fusion`.
bool holds_loose_product(Site *site, uint32_t web);
bool handles_loose_product(Site *site, uint32_t instruction);

// Whether no instruction in `root` or its callees passes the test. One that does makes the step
// unsafe, and `objection` follows its text.
bool tree_lacks(Site *site, const Function *root, InstructionTest *test, const char *objection);
