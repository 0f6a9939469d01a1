// A recipe on its way to machine code.
//
// The checks of the arithmetic and of the launches cost many times what assembling does. So a
// candidate is first built without them, which is enough to rank it, and again with them if it
// leads. Only one that has been checked can be a finalist.
#pragma once

#include "rewrite/script.h"
#include "tool/timing/search/forecast.h"
#include "tool/timing/search/screening.h"

// What all candidates of one search share. It does not change while they are built.
typedef struct {
    const TimingSubject *subject;
    const Script *given; // the user's steps, which come first in every variant
    KernelTrial plain;   // what the steps apply to
    const Gpu *gpu;
    Launches launches;    // what a variant must be able to launch
    bool may_bound;       // a variant may be tied to the blocks of those
    int64_t least_blocks; // of them, that an SM must hold
    int64_t own_registers;
} CandidateTerms;

typedef struct {
    TimedVariant *variant;
    TimedVariant *bounded; // the same behind a block bound, if it has none and could; else NULL
    bool sets_registers;   // so ptxas is not held to fewer
    bool is_checked;       // asked for, and then whether it was
    double deadline;       // for ptxas; 0 for none
    double seconds;
} CandidateBuild;

typedef struct {
    Recipe recipe;
    Strings moves; // the searched steps, without a block bound
    bool needs_block, is_flags_only;
    TimedVariant *variant; // NULL until it is built
    Screening screening;
    bool is_duplicate; // it has the screening of another with the same machine code
    bool is_being_checked;
    double build_seconds, check_seconds, settled_at;
} Candidate;

typedef VEC(Candidate *) Candidates;

Candidate *candidate_new(Arena *arena, const CandidateTerms *terms, const Moves *moves,
                         Recipe recipe);

CandidateBuild plan_build(Arena *arena, const CandidateTerms *terms, const Candidate *candidate,
                          bool is_checked);

// Its `variant` is then the one to time. Safe to call from several threads.
void build_candidate(Arena *arena, const CandidateTerms *terms, CandidateBuild *build);

// Of the program's launches, on one SM.
int64_t resident_blocks(const CandidateTerms *terms, const TimedVariant *variant);

Variants variants_of(Arena *arena, const Candidates *candidates);

// The bound that the user's own steps set; 0 if they set none.
uint32_t given_block(const Script *given);
