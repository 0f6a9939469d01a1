// The driver's functions, found at run time so that the library loads where there is no driver.
#pragma once

#include "tool/timing/inject/host.h"

#include <cuda.h>

// clang-format off
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent)                    \
    X(cuCtxSynchronize) X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuEventCreate)                \
    X(cuEventDestroy) X(cuEventElapsedTime) X(cuEventRecord) X(cuFuncGetAttribute)                 \
    X(cuFuncGetModule) X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuFuncSetAttribute)                \
    X(cuFuncSetCacheConfig) X(cuGetErrorString) X(cuKernelGetFunction) X(cuKernelGetName) X(cuKernelGetParamInfo)          \
    X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuMemAlloc) X(cuMemFree) X(cuMemGetAccess)             \
    X(cuMemGetAddressRange) X(cuMemGetInfo) X(cuMemcpyAsync) X(cuCtxGetLimit) X(cuCtxSetLimit)   \
    X(cuMemcpyHtoDAsync) X(cuMemsetD32Async) X(cuModuleGetFunction) X(cuModuleGetGlobal)           \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuPointerGetAttribute) X(cuStreamGetCtx)               \
    X(cuStreamIsCapturing) X(cuStreamSynchronize)                                                  \
    X(cuDeviceGetCount) X(cuGraphAddHostNode) X(cuGraphClone) X(cuGraphDestroy)                    \
    X(cuGraphDestroyNode) X(cuGraphExecDestroy) X(cuGraphGetEdges_v2) X(cuGraphGetNodes)           \
    X(cuGraphInstantiateWithFlags) X(cuGraphKernelNodeGetAttribute) X(cuGraphKernelNodeGetParams)  \
    X(cuGraphKernelNodeSetParams) X(cuGraphLaunch) X(cuGraphNodeFindInClone) X(cuGraphNodeGetType) \
    X(cuKernelSetAttribute) X(cuKernelSetCacheConfig) X(cuLibraryGetKernel) X(cuLibraryLoadData)   \
    X(cuLibraryUnload) X(cuLibraryGetKernelCount) X(cuModuleGetFunctionCount)                      \
    X(cuLibraryGetModule) X(cuMemFreeHost) X(cuMemHostAlloc) X(cuEventQuery) X(cuStreamWaitEvent)  \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuLibraryEnumerateKernels)                    \
    X(cuModuleEnumerateFunctions) X(cuStreamCreate) X(cuStreamDestroy)
// clang-format on

typedef struct {
#define MEMBER(name) __typeof__(name) *name;
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
} DriverApi;

extern DriverApi cuda;

// The name of a function that the driver lacks, or NULL.
const char *driver_api_open(void);

// 0 if the driver does not say.
int function_attribute(CUfunction function, CUfunction_attribute attribute);

// Of the current context's GPU; 0 if the driver does not say.
int device_attribute(CUdevice_attribute attribute);

// Of a module or a library; 0 if the driver does not say.
unsigned kernel_count(const void *owner, bool is_module);

// Why a request failed. The first cause is kept.
typedef struct {
    char text[512];
} Failure;

// These return false after recording a failure, so that calls can be chained with &&.
bool refuse(Failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool succeeds(Failure *failure, const char *doing, CUresult result);
