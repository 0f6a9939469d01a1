// What comes before any allocator, in a form to be shown: the rounds in which the textbook's
// iteration finds liveness, each variable's interval, and the interference graph.
//
// All three are bounded, since no one can read them for a large kernel. Predicates appear only in
// the liveness.
#pragma once

#include "analysis/facts.h"

// Blocks have the numbers that `cfg` gives them. Unreachable ones are left out.
typedef struct {
    uint32_t number, from_line, to_line;
    IdVec successors;
    Strings use, def;
} LessonBlock;

typedef struct {
    uint32_t block;
    bool changed;
    Strings live_in, live_out;
} BlockVisit;

// In the order of the visits. Nothing changes in the last round.
typedef VEC(BlockVisit) LivenessRound;

typedef struct {
    uint32_t from_line, to_line;
} LineRange;

typedef struct {
    const char *variable, *name;
    uint32_t width;
    VEC(LineRange) ranges;
} VariableInterval;

typedef struct {
    VEC(LessonBlock) blocks;
    VEC(LivenessRound) rounds;       // none for a large function
    VEC(VariableInterval) intervals; // by start; all, or those nearest to the peak
    uint32_t variable_count;
    IdVec nodes;    // indexes into `intervals`; again all, or those nearest to the peak
    KeyedIds edges; // pairs of indexes into `nodes`
    Strings notes;  // what was left out
} Lesson;

Lesson *lesson_prepare(Arena *arena, Facts *facts);

// liveness_rounds.c
void iterate_liveness(Arena *arena, Facts *facts, Lesson *lesson);
