// Answering a program as it loads its code.
#pragma once

#include "tool/timing/program/program.h"
#include "tool/timing/swap/swap.h"

typedef struct {
    const char *name;
    LaunchShape launch;
    const char *why_not_coarse; // may be empty
} ServedLaunch;

typedef struct {
    Session *session;
    Swapper *swapper;
    VEC(uint64_t) unrelated; // places in the program's files, from this run and earlier ones
    uint32_t unrelated_before;
    VEC(SwappedKernels) offers; // by the swap's number
    SwappedKernels replaced;    // as the program has confirmed
    SwapMisses failed;
    VEC(ServedLaunch) served; // the first of each kernel and server
    bool has_mixed_gpus;
} Swapping;

// False after an error.
bool swapping_open(Swapping *swapping, Session *session, SwapPlan plan);

// Deals with a message if it is about swapping.
void swapping_hear(Swapping *swapping, int peer, const Message *message);

// Once the program has ended. The summary has only what took effect as replaced.
SwapSummary swapping_finish(Swapping *swapping);
