// Stands in for libcuda.so.1, as far as ptxlive itself asks: there is one GPU, an sm_90, unless
// MOCK_NO_GPU is set.
#include <stdlib.h>

enum { NO_DEVICE = 100, CAPABILITY_MAJOR = 75 };

int cuInit(unsigned flags);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuGetErrorString(int error, const char **text);

int cuInit(unsigned flags) {
    (void)flags;
    return getenv("MOCK_NO_GPU") ? NO_DEVICE : 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    (void)device;
    *value = attribute == CAPABILITY_MAJOR ? 9 : 0;
    return 0;
}

int cuGetErrorString(int error, const char **text) {
    (void)error;
    *text = "no CUDA-capable device is detected";
    return 0;
}
