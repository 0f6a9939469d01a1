#include "tool/timing/inject/hooks/images.h"

#include "tool/timing/inject/handles.h"
#include "tool/timing/inject/image.h"

#include <stdatomic.h>
#include <stdlib.h>

static HandleMap image_numbers = HANDLE_MAP_INIT; // by handle
static HandleMap unsent = HANDLE_MAP_INIT;        // wrappers, by number
static atomic_uint images_seen;

// Of the driver's call that this thread is in.
static _Thread_local uint32_t image_of_call;
static _Thread_local LIST(Field) cubins_of_call;

static void note_image(const void *owner, const void *image, uint64_t size, const char *path) {
    if (!has_duty(DUTY_LAUNCHES) || !image)
        return;
    uint32_t number = atomic_fetch_add(&images_seen, 1) + 1;
    handle_map_set(&image_numbers, (uintptr_t)owner, number);
    image_of_call = number;
    if (is_wrapper(image)) { // A framework has thousands, and runs a few.
        handle_map_set(&unsent, number, (uintptr_t)image);
        return;
    }
    host_lock();
    image_send(SAY_IMAGE, FIELD_OF(number), image, size, path);
    host_unlock();
}

void image_loaded(const void *owner, const void *image, uint64_t size) {
    note_image(owner, image, size, NULL);
}

void image_file_loaded(const void *owner, const char *path) {
    Field image = has_duty(DUTY_LAUNCHES) ? image_read(path) : (Field){NULL, 0};
    note_image(owner, image.data, image.length, path);
    free((void *)image.data);
}

void image_handle_derived(const void *handle, const void *owner) {
    image_of_call = (uint32_t)handle_map_get(&image_numbers, (uintptr_t)owner);
    handle_map_set(&image_numbers, (uintptr_t)handle, image_of_call);
}

void image_of_node(const void *function, const void *kernel) {
    if (kernel && handle_map_get(&image_numbers, (uintptr_t)kernel))
        image_handle_derived(function, kernel);
}

// It waits in a copy, as the driver may hold locks now that the holder of the line is waiting for.
void cubin_loaded(const void *cubin, uint64_t size) {
    if (has_duty(DUTY_CAPTURE) && cubin)
        LIST_PUSH(&cubins_of_call, ((Field){memcpy(allocate(size), cubin, size), size}));
}

void report_loaded_cubins(void) {
    for (size_t i = 0; i < cubins_of_call.count; i++) {
        host_tell(SAY_CUBIN, (Field[]){FIELD_OF(image_of_call), cubins_of_call.items[i]}, 2);
        free((void *)cubins_of_call.items[i].data);
    }
    cubins_of_call.count = 0;
    image_of_call = 0;
}

uint32_t image_of_launch(const void *handle) {
    uint32_t number = (uint32_t)handle_map_get(&image_numbers, (uintptr_t)handle);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds an address
    const void *image = (const void *)(uintptr_t)handle_map_get(&unsent, number);
    if (image) {
        handle_map_set(&unsent, number, 0);
        image_send(SAY_IMAGE, FIELD_OF(number), image, 0, NULL);
    }
    return image_of_call = number;
}
