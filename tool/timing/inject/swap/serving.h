// Which code runs a launch of a kernel that was swapped: the coarse kernel if that can, or else the
// new one, or else the original.
#pragma once

#include "tool/timing/inject/swap/new_code.h"

typedef struct {
    Server server;
    CUfunction handle;
    const char *why_not_coarse; // NULL if there is no such kernel, or it was chosen
} ChosenServer;

// `held` is what the node runs that the launch is to replace, or NO_SERVER. It stays if it can:
// with another function the driver frees the node's values, to which the program may still point.
#define NO_SERVER SERVERS
ChosenServer choose_server(KernelBinding *binding, const KernelLaunch *launch, Server held);
ChosenServer choose_uncoarsened(KernelBinding *binding, const KernelLaunch *launch,
                                const char *why);

// Whether the launch is known to stay as it is, with no call of the driver. It is not cooperative.
bool surely_stays(const KernelBinding *binding, const CUlaunchConfig *config);

// The coarse kernel, if it is known to serve such a launch and there is nothing new to tell.
CUfunction sure_coarse_kernel(const KernelBinding *binding, const CUlaunchConfig *config);

// The launch to make in place of `launch`, which is told its service. It may point into `*coarse`,
// which the caller then frees.
Redirection carry_out(KernelBinding *binding, ChosenServer choice, KernelLaunch *launch,
                      CoarseLaunch **coarse);

// What to set on one of a kernel's servers when the program sets this value.
int attribute_for(KernelBinding *binding, Server server, CUfunction_attribute attribute, int value);
