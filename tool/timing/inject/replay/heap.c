#include "tool/timing/inject/replay/heap.h"

#include "tool/timing/inject/replay/modules.h"

__asm__(".pushsection .rodata\n"
        "heap_ptx: .incbin \"tool/timing/inject/replay/heap.ptx\"\n"
        ".byte 0\n"
        ".popsection");
extern const char heap_ptx[] __attribute__((visibility("hidden")));

typedef struct {
    CUdeviceptr start, end;
} FreeExtent;

static bool survey_heap(Queue *queue, uint64_t bytes, FreeExtent *extent) {
    const char *doing = "looking for the device heap";
    CUmodule module = NULL;
    CUfunction survey = NULL;
    CUdeviceptr answer = 0;
    loading_own_code(true);
    bool done =
        succeeds(&queue->failure, doing, cuda.cuModuleLoadData(&module, heap_ptx)) &&
        succeeds(&queue->failure, doing, cuda.cuModuleGetFunction(&survey, module, "survey"));
    loading_own_code(false);
    done = done && device_allocate(queue, &answer, sizeof *extent, "look for the device heap") &&
           succeeds(&queue->failure, doing,
                    cuda.cuLaunchKernel(survey, 1, 1, 1, 1, 1, 1, 0, queue->stream,
                                        (void *[]){&answer, &bytes}, NULL)) &&
           queue_download(queue, extent, answer, sizeof *extent);
    device_free(&answer);
    if (module)
        cuda.cuModuleUnload(module);
    return done;
}

// The heap starts on a page, so its free part places it unless a whole page is taken at one end.
bool add_heap_region(MemoryRegions *regions, Queue *queue) {
    const uint64_t page = (uint64_t)2 << 20;
    size_t bytes = 0;
    FreeExtent extent;
    if (!succeeds(&queue->failure, "asking for the size of the device heap",
                  cuda.cuCtxGetLimit(&bytes, CU_LIMIT_MALLOC_HEAP_SIZE)))
        return false;
    // Its size can be set only until its first use, and a survey would be one.
    if (cuda.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, bytes) == CUDA_SUCCESS)
        return true;
    if (!survey_heap(queue, bytes / 2, &extent))
        return false;
    MemoryRegion heap = {extent.start / page * page, bytes, .name = "the device heap"};
    if (bytes < page || !extent.end || heap.start + bytes < extent.end ||
        heap.start - page + bytes >= extent.end)
        return refuse(&queue->failure,
                      "too little of the device heap (malloc) is free to find its bounds; any "
                      "kernel may write there, and that could not be restored");
    LIST_PUSH(regions, heap);
    return true;
}
