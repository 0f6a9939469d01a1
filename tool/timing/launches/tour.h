// Bringing the program to each of some launches, in as few runs as their order allows.
#pragma once

#include "tool/timing/launches/picks.h"
#include "tool/timing/launches/workload.h"

typedef struct {
    LaunchPick pick;
    void *owner;     // for whoever added it
    bool is_wanted;  // it may be set later, as when another stop has been visited
    bool is_over;    // it has been visited, or will never be
    uint32_t seen;   // launches in this run that count towards it
    Slice arguments; // of its launch, at the latest visit
} Stop;

typedef VEC(Stop *) Stops;

// Initialise with {workload, .peer = -1}.
typedef struct {
    Workload *workload;
    Stops stops;
    int peer;    // the process that waits at a stop, or -1
    Shape shape; // of that launch
    uint32_t arrivals, restarts;
    bool has_run_to_end;
} Tour;

Stop *tour_add(Tour *tour, LaunchPick pick, void *owner);

// The next stop that is wanted. The program waits there for an ASK_STOP, unless `peer` is -1: then
// a whole run has gone by without that launch. NULL when the last run has ended, or after an error.
Stop *tour_next(Tour *tour);

// Ends the program, as its CUDA context is ruined.
void tour_abandon(Tour *tour);

// Starts it again, and brings it back to a stop. False if it does not get there.
bool tour_return_to(Tour *tour, Stop *stop);
