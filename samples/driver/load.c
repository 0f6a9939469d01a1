// Loads a cubin with the driver API, and runs the kernel of ../gather.cu in it on ones.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUresult result, const char *action) {
    const char *message = "unknown error";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorString(result, &message);
    fprintf(stderr, "load: cannot %s: %s\n", action, message);
    exit(1);
}

int main(int argc, char **argv) {
    enum { THREADS = 256, INPUTS = 32 * 4096, FLOAT_ONE = 0x3f800000 };
    if (argc != 2) {
        fputs("usage: load FILE.cubin\n", stderr);
        return 2;
    }
    CUdevice device;
    CUcontext context;
    check(cuInit(0), "start the driver");
    check(cuDeviceGet(&device, 0), "find a GPU");
    check(cuDevicePrimaryCtxRetain(&context, device), "make a context");
    check(cuCtxSetCurrent(context), "use the context");

    // An NVRTC program calls cuModuleLoadData on NVRTC's output here. Nothing else differs.
    CUmodule module;
    CUfunction kernel;
    check(cuModuleLoad(&module, argv[1]), "load the cubin");
    check(cuModuleGetFunction(&kernel, module, "gather"), "find the kernel");

    CUdeviceptr in, out;
    float result;
    int registers;
    check(cuMemAlloc(&in, INPUTS * sizeof result), "allocate the input");
    check(cuMemAlloc(&out, THREADS * sizeof result), "allocate the output");
    check(cuMemsetD32(in, FLOAT_ONE, INPUTS), "fill the input");
    check(cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, (void *[]){&out, &in}, NULL),
          "launch the kernel");
    check(cuMemcpyDtoH(&result, out, sizeof result), "read the result");
    check(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel), "count registers");
    printf("%g, with %d registers\n", result, registers);
    return 0;
}
