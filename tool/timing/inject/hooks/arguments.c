#include "tool/timing/inject/hooks/arguments.h"

static void ask_driver(ArgumentLayout *layout, CUfunction handle, uint32_t image) {
    layout->handle = handle;
    layout->image = image;
    layout->places.count = 0;
    CUmodule module;
    bool is_function = cuda.cuFuncGetModule(&module, handle) == CUDA_SUCCESS;
    size_t bytes = 0;
    for (ParameterPlace place;
         !(is_function
               ? cuda.cuFuncGetParamInfo(handle, layout->places.count, &place.offset, &place.size)
               : cuda.cuKernelGetParamInfo((CUkernel)handle, layout->places.count, &place.offset,
                                           &place.size));
         bytes += place.size)
        LIST_PUSH(&layout->places, place);
    layout->bytes = reallocate(layout->bytes, bytes + 1);
}

Field launch_arguments(ArgumentLayout *layout, const KernelLaunch *launch, uint32_t image) {
    if (layout->handle != launch->handle || layout->image != image)
        ask_driver(layout, launch->handle, image);
    size_t length = 0;
    for (size_t i = 0; i < layout->places.count; i++) {
        ParameterPlace place = layout->places.items[i];
        const char *argument = launch_argument_bytes(launch, i, place.offset, place.size);
        if (!argument)
            return (Field){layout->bytes, 0};
        memcpy(layout->bytes + length, argument, place.size);
        length += place.size;
    }
    return (Field){layout->bytes, length};
}
