// What every job shares: the user's settings, the threads, the temporary files and the tools.
#pragma once

#include "support/pool.h"
#include "toolchain/ptxas.h"

typedef struct {
    Strings kernels; // globs; empty selects every function
    VEC(Target) targets;
    bool no_ptxas;
    const char *ptxas;
    Strings ptxas_arguments;
    uint32_t block[3];      // zeros if it was not given
    int64_t dynamic_shared; // UNKNOWN if it was not given
    int64_t grid, sms;      // 0 if they were not given
    int threads;            // 0: one for each core
} Settings;

typedef struct {
    Settings settings;
    Arena *arena;             // lives as long as the command; for its own thread only
    Diagnostics *diagnostics; // likewise
    Workspace *workspace;
    Pool pool;
    const Ptxas *ptxas; // NULL if there is none, or none is wanted
} Session;

// Looks for ptxas, unless the settings say not to. Its absence is an error only if the user named
// one. Returns false after an error.
bool session_find_ptxas(Session *session);

// Whether --kernel selects a function.
bool session_selects(const Session *session, const char *name, const char *demangled);

// The error for a --kernel that matched nothing. `names` are some that it could have matched.
void report_no_match(Diagnostics *diagnostics, const char *glob, const Strings *names);
