// What `explain` adds to a function's report.
#pragma once

#include "analysis/local_memory.h"
#include "tool/results/advice.h"
#include "tool/results/machine_peak.h"
#include "tool/results/reassembly.h"
#include "tool/results/report.h"
#include "tool/results/roles.h"

typedef struct {
    const char *name;
    uint32_t registers;
    const char *opcode; // that made it; NULL if no instruction did
    Whence defined, next_use;
    bool is_address;   // 64 bits of an address, or of an offset that is added to one
    bool idle_in_loop; // it is live through Explanation.loop, which neither reads nor writes it
} PeakValue;

typedef enum { PLACED_UNKNOWN, PLACED_IN_REGISTERS, PLACED_ON_STACK } Placement;

// The spill code at one line; with no line, in one loop of the machine code.
typedef struct {
    Whence whence;
    uint32_t stores, loads;
    int64_t address, loop_depth; // of its first instruction; UNKNOWN where it has a PTX line
} SpillSite;

typedef VEC(SpillSite) SpillSites;

typedef struct {
    Cause cause;
    int64_t bytes; // for recursion, those of one level; may be UNKNOWN
    Placement placement;
    const char *function, *demangled;
    Whence whence;
    SpillSites sites; // of a spill, the busiest first; none if the machine code was not read
} StackEntry;

static inline bool is_unbounded(const StackEntry *entry) {
    return entry->cause == CAUSE_RECURSION || entry->cause == CAUSE_ALLOCA;
}

typedef struct Explanation {
    bool has_line_information, peaks_in_loop;
    Whence peak;
    Whence loop; // the head of the loop that holds the most of the peak's values unused
    VEC(PeakValue) values;
    VEC(StackEntry) stack;
    // The bytes of ptxas's figure that no entry stands for; UNKNOWN where that cannot be told.
    int64_t padding, unexplained;
    uint32_t rewrites_tried;
    const char *not_tried; // why no rewrite could be tried, or NULL
    const char *refusal;   // why `rewrite` would refuse a gain, if that left no advice; or NULL
    SearchEnd search_end;
    VEC(Advice) advice;        // those that no other beats
    const Advice *bounds_only; // the best that changes nothing else, if another beats it; or NULL
    VEC(UntimedStep) worth_timing;
    const BoundEffect *bound_effect; // NULL unless a trial shows that they matter
    const char *source_language;     // of the advice's words; NULL if there are none
    const Reassembly *reassembly;    // NULL unless rewrites were tried, and machine code ships

    MachinePeak machine_peak;
    Spills spills;     // the costliest first
    bool knows_spills; // the machine code was read and tells them, or there are none
    Roles roles;

    // A function without PTX has no peak, values or advice, and these instead.
    bool lacks_ptx, was_disassembled;
    SpillSites other_accesses; // to local memory, which the cubin does not mark as spills
} Explanation;

// Values from one source line and inlined function; without line information, from one opcode.
typedef struct {
    const PeakValue *first;   // the one made first
    const PeakValue *soonest; // the one used next
    uint32_t values, registers;
    uint32_t address_registers, idle_registers;
} PeakGroup;

typedef VEC(PeakGroup) PeakGroups;

// The largest first.
PeakGroups group_peak_values(Arena *arena, const Explanation *explanation);
