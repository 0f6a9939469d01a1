// The program's calls of the driver, as CUPTI shows them, and who follows each kind.
#pragma once

#include "tool/timing/inject/coarse_launch.h"

#include <cupti.h>

#define ID(function) CUPTI_DRIVER_TRACE_CBID_##function

// Functions that differ only in their default stream, or in arguments at their end, share a struct.
#define ARGUMENTS(function) ((const function##_params *)call->functionParams)

// The driver takes a call's arguments from that struct after the callback at its entry.
#define CHANGEABLE_ARGUMENTS(function) ((function##_params *)call->functionParams)

// ID(INVALID) ends each. They are all that swapping code needs to hear of.
extern const CUpti_CallbackId launching_calls[], swapping_calls[];

// launch_calls.c. The launch's handle is NULL if the call launches nothing.
void read_launch(KernelLaunch *launch, CUpti_CallbackId id, const CUpti_CallbackData *call);
bool kernel_node_in(CUpti_CallbackId id, const CUpti_CallbackData *call,
                    CUDA_KERNEL_NODE_PARAMS *kernel);
// What `to` points to must outlast the call.
void redirect_launch(CUpti_CallbackId id, const CUpti_CallbackData *call, const Redirection *to);
void follow_captures(CUpti_CallbackId id, CUresult result);

// graph_calls.c: before and after any call.
void walk_launched_graph(CUpti_CallbackId id, const CUpti_CallbackData *call);
void follow_graphs(CUpti_CallbackId id, const CUpti_CallbackData *call, CUresult result);

// probe.c: whether the driver takes every change that redirect_launch() makes to such a call.
// `coarse` is a coarse kernel that could serve `launch`.
bool is_redirection_taken(CUpti_CallbackId id, CUfunction coarse, const CoarseLayout *layout,
                          const KernelLaunch *launch);
bool was_redirection_taken(CUpti_CallbackId id); // false if it was never tried
bool is_probing_call(CUpti_CallbackId id, const CUpti_CallbackData *call); // then it is dealt with

bool is_probe_running(void);

// quick_launch.c, for a run that only swaps: deals with the entry or exit of a launch, and returns
// true, if that takes no call of the driver.
bool swap_launch_quickly(CUpti_CallbackId id, const CUpti_CallbackData *call);

// swap_calls.c: before and after any call. The launch is told its service.
void swap_before_call(CUpti_CallbackId id, const CUpti_CallbackData *call, KernelLaunch *launch);
void swap_after_call(CUpti_CallbackId id, const CUpti_CallbackData *call, CUresult result);
void free_lent_arguments(void); // of the call that this thread has just made

// memory_calls.c: after a call that succeeded, and before any call.
void follow_memory(CUpti_CallbackId id, const CUpti_CallbackData *call);
void follow_frees(CUpti_CallbackId id, const CUpti_CallbackData *call);
void follow_resources(CUpti_CallbackId id, const CUpti_ResourceData *resource);

// code_calls.c: after a call that succeeded.
void follow_code(CUpti_CallbackId id, const CUpti_CallbackData *call);

// link_calls.c: after a call that succeeded.
extern const CUpti_CallbackId linking_calls[]; // ends with 0
void follow_links(CUpti_CallbackId id, const CUpti_CallbackData *call);
