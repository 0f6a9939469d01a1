#include "tool/timing/inject/swap/loading.h"

#include "tool/timing/inject/image.h"
#include "tool/timing/inject/swap/new_code.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    NewModule *module; // NULL if the call is left alone
    uint32_t number;
    void **result;
    const void *source; // these two are the program's
    void *handle;       // where the driver is told to put its result
    int file;
    char path[32];
} PendingSwap;

static _Thread_local PendingSwap pending;
static Message unrelated;

void pass_over_places(Message *answer) {
    unrelated = *answer;
    *answer = (Message){0};
}

static uint64_t common_arch(void) {
    int count = 0, arch = 0;
    cuda.cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++) {
        int major = 0, minor = 0;
        cuda.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
        cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
        int own = 10 * major + minor;
        if (device && arch != own)
            return 0;
        arch = own;
    }
    return (uint64_t)arch;
}

typedef struct {
    uintptr_t address;
    LoadFacts *facts;
} PlaceSearch;

static int look_in_object(struct dl_phdr_info *object, size_t size, void *context) {
    const PlaceSearch *search = context;
    uintptr_t offset = search->address - object->dlpi_addr;
    bool is_inside = false;
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        is_inside |= part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_filesz;
    struct stat file;
    if (!is_inside || stat(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &file) != 0)
        return is_inside;
    const uint64_t marks[] = {file.st_ino,
                              (uint64_t)file.st_size,
                              (uint64_t)file.st_ctim.tv_sec,
                              (uint64_t)file.st_ctim.tv_nsec,
                              offset,
                              search->facts->arch};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        uint64_t mixed = (search->facts->place ^ marks[i]) * 0x9e3779b97f4a7c15U;
        search->facts->place = mixed ^ mixed >> 32;
    }
    return true;
}

static int compare_places(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

// A framework's libraries hold hundreds of megabytes, which are not even read a second time.
static bool is_worth_asking(const void *image, LoadFacts *facts) {
    if (is_wrapper(image))
        dl_iterate_phdr(look_in_object, &(PlaceSearch){(uintptr_t)unwrapped(image), facts});
    Field places = message_field(&unrelated, 0);
    return !facts->place || !bsearch(&facts->place, places.data, places.length / sizeof(uint64_t),
                                     sizeof(uint64_t), compare_places);
}

static bool ask_for_swap(Field image, const char *path, Message *answer) {
    LoadFacts facts = {.arch = common_arch()};
    if (!image.data || !is_worth_asking(image.data, &facts))
        return false;
    host_lock();
    bool is_answered = image_send(SAY_LOADING, FIELD_OF(facts), image.data, image.length, path) &&
                       host_receive(answer);
    host_unlock();
    return is_answered && answer->kind == ASK_SWAP;
}

static void tell_outcome(const char *failure) {
    host_tell(SAY_SWAPPED, (Field[]){FIELD_OF(pending.number), text_field(failure)}, 2);
}

// It has no name in any folder, so nothing is left if the program dies.
static bool make_file(Field image) {
    pending.file = memfd_create("ptxlive", MFD_CLOEXEC);
    snprintf(pending.path, sizeof pending.path, "/proc/self/fd/%d", pending.file);
    if (write(pending.file, image.data, image.length) == (ssize_t)image.length)
        return true;
    close(pending.file);
    tell_outcome("there was no room for a file in memory");
    return false;
}

void before_load(LoadArguments arguments) {
    pending = (PendingSwap){.result = *arguments.result, .source = *arguments.source};
    const char *path = arguments.is_file ? pending.source : NULL;
    Field image = arguments.is_file ? image_read(path) : (Field){pending.source, 0};
    Message answer = {0};
    if (pending.result && ask_for_swap(image, path, &answer) &&
        message_value(&answer, &pending.number, sizeof pending.number)) {
        Field replacement = message_field(&answer, 1);
        if (!arguments.is_file || make_file(replacement)) {
            pending.module = new_module(&answer, image.data, image.length);
            *arguments.source = arguments.is_file ? pending.path : replacement.data;
            *arguments.result = &pending.handle;
        }
    }
    message_free(&answer);
    if (arguments.is_file)
        free((void *)image.data);
}

// CUPTI does not promise that changed arguments are used. If the result has come to where we
// pointed, they were.
void after_load(LoadArguments arguments, bool has_succeeded, const char *error) {
    if (pending.module) {
        *arguments.result = pending.result;
        *arguments.source = pending.source;
        if (arguments.is_file)
            close(pending.file);
        if (has_succeeded && pending.handle) {
            *pending.result = pending.handle;
            tell_outcome("");
        } else {
            tell_outcome(has_succeeded ? "this driver does not let a call's arguments be changed"
                                       : error);
            new_module_free(pending.module);
            pending.module = NULL;
        }
    }
    if (has_succeeded)
        module_loaded(**arguments.result, arguments.is_library, pending.module);
    pending.module = NULL;
}
