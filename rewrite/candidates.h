// How a step proposes itself to `explain` and `tune`: what it is told of a kernel, and how it
// answers.
//
// Each candidate has a rank. Lower ones are tried first, and equal ones in the table's order.
#pragma once

#include "analysis/estimate/occupancy.h"
#include "analysis/local_memory.h"
#include "analysis/roles/role_splits.h"
#include "rewrite/step.h"

enum { FEWEST_REGISTERS = 24 }; // ptxas raises a lower limit to this

// The step that bounds a block to this many threads, for the candidates that need one.
const char *block_bound_step(Arena *arena, uint32_t threads);

// For the search that `explain` shows and `tune` starts from: what an idea is for, which decides
// when it is tried and with what others.
typedef enum {
    AIM_LAUNCH,   // that the kernel assembles and launches at all; the first that does so stays
    AIM_ROLES,    // that ptxas heeds setmaxnreg
    AIM_STACK,    // fewer objects on the stack
    AIM_PRESSURE, // fewer values in registers, so that they fit a limit
    AIM_LIMIT,    // the registers of one level of occupancy
    AIM_BOUNDS,   // other bounds or budgets, to see what ptxas makes of them
} Aim;

// A step, and the words for it. Ideas that are combined apply in the order of their ranks.
typedef struct {
    Aim aim;
    uint32_t rank;
    const char *step;   // NULL if it is the block bound alone
    uint32_t most;      // if not 0, the step has a "%u" for a number of values up to this
    uint32_t blocks;    // that its limit is meant for
    uint32_t distance;  // from the kernel as it is; of equal results, the nearest is shown
    uint32_t registers; // that it sets .maxnreg to; else 0
    uint32_t block;     // the threads that it needs the block bound to; 0 if it needs no bound
    bool takes_shared;  // for each thread
    bool moves_spills;  // out of the stack, which can make ptxas count too few of those that stay
    bool lifts_bounds;  // so it shows what they cost
    bool is_rough;      // its change in the source is only like the step, so it gives other figures
    const char *value_action; // what that change does with the values that the step picks, or NULL
    const char *assumption;   // what must hold for it to be right, or NULL
} Idea;

// A step whose gain only a timing can show. `explain` names it, and its change in the source.
typedef struct {
    const char *step;
    const char *when; // it pays; completes "if ..."
} Hunch;

// A step of occupancy, and the most registers that reach it.
typedef struct {
    uint32_t blocks, registers;
} OccupancyLevel;

struct Adviser {
    Arena *arena;
    const Function *kernel;
    const Gpu *gpu;
    Launch launch;           // its registers are UNKNOWN if ptxas has too few to assemble it
    bool launches;           // as it is
    bool spills;             // likewise
    SourceLanguage language; // Triton's can set .maxnreg, and no other directive
    bool ignores_roles;      // as ptxas said
    bool hangs;              // for want of registers in the pool, so it counts as not launching
    RoleNeeds role_needs;    // may be empty
    bool has_loops;          // that ptxas may unroll
    uint32_t peak;           // the values live there
    bool costs_stack[CAUSE_COUNT];
    VEC(OccupancyLevel) levels; // those worth having, from the lowest
    VEC(Idea) ideas;
    VEC(Hunch) hunches;
};

void add_idea(Adviser *adviser, Idea idea);

// For an idea's `block`, where shared memory is sized by it: 0 if the kernel's own bound will do.
uint32_t bound_for_shared(const Adviser *adviser);

// For `tune`: a variant takes at most one move from each slot. Their steps apply in this order.
typedef enum {
    SLOT_ORDER, // of threads and blocks
    SLOT_SPECIALIZE,
    SLOT_LOCAL,
    SLOT_WIDE,
    SLOT_LOOPS,
    SLOT_PLACE, // narrows the move of SLOT_LOOPS to one loop
    SLOT_LOADS,
    SLOT_COARSEN,
    SLOT_CACHE,  // hints on loads
    SLOT_STORES, // and on stores
    SLOT_PRESSURE,
    SLOT_LIMIT, // from here on, all can be had by flags alone
    SLOT_LEVEL, // of ptxas's optimisation
    SLOT_USAGE, // of registers, by ptxas's option
    SLOT_COUNT,
} Slot;

// How likely a move is to gain at this launch, which decides how soon it is tried.
typedef enum { ODDS_LONG = -1, ODDS_FAIR, ODDS_GOOD } Odds;

typedef struct {
    Slot slot;
    uint32_t rank;
    const char *step;   // empty if it is the block bound alone
    const char *family; // moves that differ only in their number
    bool needs_block;
    Odds odds;
    uint32_t size; // that number; one of a family is tried first, and its neighbours if it gains
} Move;

// What the launch that is timed shares with most of those that it stands for, in another run too.
typedef struct {
    Slice arguments;            // its parameters' bytes, end to end; empty if they are not known
    const bool *arguments_stay; // by byte
    bool block_stays, grid_stays;
} Steady;

// A launch that is timed.
typedef struct {
    uint32_t grid[3], block[3];
    double microseconds; // in the program's own run; negative if that is not known
    uint32_t sms;
    bool is_cooperative;
    Steady steady;
} TunedLaunch;

// The figures are over the kernel and all that it calls.
struct Proposer {
    Arena *arena;
    const Function *kernel;
    IdList functions; // in its module
    const Gpu *gpu;
    TunedLaunch launch;
    VEC(TunedLaunch) other_launches; // of other kinds, at which only the finalists are timed
    bool is_for_run;                 // so a step may need `run` to change the launch
    uint32_t registers;              // that ptxas gives it now
    uint32_t block;                  // the most threads that it is launched with
    uint32_t most_blocks;            // that an SM holds, with few enough registers
    uint32_t peak;                   // the highest of any one function
    bool lacks_registers;            // they limit its occupancy
    bool has_loops, has_local_arrays;
    uint32_t most_loads;    // that wait on memory, in one block
    uint32_t lightest_loop; // the fewest slots that such loads fill in an innermost loop, or NONE
    VEC(Move) moves;
};

// A move without a family is one of its own.
void add_move(Proposer *proposer, Move move);

// The move's step is its family, with this number for the "%u".
void add_sized_move(Proposer *proposer, Move move, uint32_t size);
