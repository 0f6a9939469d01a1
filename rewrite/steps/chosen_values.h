// Choosing the values that `remat` and `demote` act on. A value is one web of a register.
#pragma once

#include "rewrite/site.h"

typedef struct {
    uint32_t web, reg;
    double cost; // for ranking; less is better
} ChosenValue;

typedef VEC(ChosenValue) ChosenValues;

// The "REG..." of their forms.
extern const ArgumentKind register_argument;

// The values of the registers that the step names, or else those live at the peak.
ChosenValues candidate_values(Site *site);

// `obstacle` is what stands against using the value, or NULL. For a register that the user named,
// it refuses the step. Other values are just left out, as are products that ptxas may fuse.
bool value_is_usable(Site *site, ChosenValue value, const char *obstacle);

// Keeps the cheapest N, if the step has an N, and lists them in the step's report.
void keep_best(Site *site, ChosenValues *values);

// How often an instruction is likely to run, relative to one outside all loops.
double run_weight(Facts *facts, uint32_t instruction);

// Whether a value that was at hand at `previous` is still worth keeping until `next`.
bool is_close(const Site *site, uint32_t previous, uint32_t next);

// ptxas keeps no register for it: it is a constant, a parameter, or a copy of one.
bool is_free_value(Site *site, uint32_t web);

// Why no code can be put around a value's uses; NULL if it can.
const char *why_untouchable(Site *site, ChosenValue value);
