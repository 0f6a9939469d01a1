#include "tool/timing/launches/workload.h"

#include "ptx/names.h"
#include "tool/machine/cubin.h"

bool workload_open(Workload *workload, Session *session, const char *command,
                   const Strings *arguments) {
    *workload = (Workload){session, .images = {session->arena, .workspace = session->workspace}};
    return program_prepare(&workload->program, session, command, arguments, &workload->gpu) &&
           session_find_ptxas(session);
}

void workload_close(Workload *workload) {
    program_close(&workload->program);
}

// A cubin that is compiled as the program runs may record paths that change from run to run, so
// there only the kernel's code counts.
static uint64_t code_in(Slice image, const char *name) {
    if (elf_kind(image) != ELF_CUBIN)
        return hash_slice(image);
    Arena scratch = {0};
    FunctionHashes hashes = cubin_function_hashes(&scratch, image);
    uint64_t code = function_hash(&hashes, name);
    arena_free(&scratch);
    return code;
}

KernelIdentity workload_identify(Workload *workload, int peer, const LaunchShape *launch,
                                 const Message *message) {
    Arena *arena = workload->session->arena;
    KernelIdentity identity = {message_text(message, 1),
                               image_store_find(&workload->images, image_key(peer, launch->image)),
                               0};
    if (identity.image == NONE)
        return identity;
    Slice bytes = workload->images.all.items[identity.image].bytes;
    uint64_t of_name = elf_kind(bytes) == ELF_CUBIN ? hash_slice(slice_of(identity.name)) : 0;
    uint32_t *index =
        number_map_slot(arena, &workload->code_index, hash_mix(of_name, identity.image));
    if (*index == NONE) {
        *index = workload->codes.count;
        VEC_PUSH(arena, &workload->codes, code_in(bytes, identity.name));
    }
    identity.code = workload->codes.items[*index];
    return identity;
}

static void hear(Workload *workload, Profile *profile, int peer, const Message *message) {
    enum { BYTES_KEPT_OF_LAUNCH = 4 };
    LaunchShape launch;
    if (message->kind == SAY_IMAGE) {
        image_store_add(&workload->images, peer, message);
    } else if (message->kind == SAY_TIMES) {
        profile_add_times(profile, peer, message);
    } else if (message->kind == SAY_LAUNCH && message_value(message, &launch, sizeof launch)) {
        workload->session->workspace->input_size += BYTES_KEPT_OF_LAUNCH;
        profile_add_launch(profile, peer, workload_identify(workload, peer, &launch, message),
                           &launch, arguments_in(message));
    }
}

bool workload_time(Workload *workload, Swapping *swapping, Profile *profile) {
    enum { SLOWDOWN = 5, GRACE_SECONDS = 30 };
    UserProgram *program = &workload->program;
    *profile = (Profile){.arena = workload->session->arena};
    if (!program_start(program, DUTY_LAUNCHES | DUTY_TIMES | (swapping ? DUTY_SWAP : 0)))
        return false;
    if (swapping)
        program->deadline = seconds_now() + SLOWDOWN * workload->seconds + GRACE_SECONDS;
    Message message;
    for (int peer; program_hear(program, &peer, &message); message_free(&message)) {
        hear(workload, profile, peer, &message);
        if (!swapping)
            continue;
        double start = seconds_now();
        swapping_hear(swapping, peer, &message);
        program->deadline += seconds_now() - start;
    }
    return workload->session->diagnostics->status != STATUS_TOOL_FAILED;
}

static bool make_untouched_run(Workload *workload) {
    double start = seconds_now();
    bool has_run = workload_time(workload, NULL, &workload->profile);
    workload->seconds = seconds_now() - start;
    workload->exit_code = workload->program.exit_code;
    return has_run;
}

// Inductor times its configurations once, and from then on launches only the best. Numba's names
// depend on what it found in its cache.
static bool may_differ_next_time(const Workload *workload) {
    VEC_EACH (each, &workload->profile.kernels) {
        KernelIdentity kernel = (*each)->identity;
        if (has_numba_counter(kernel.name) ||
            (kernel.image != NONE &&
             elf_kind(workload->images.all.items[kernel.image].bytes) == ELF_CUBIN &&
             has_namesake(&workload->profile, *each)))
            return true;
    }
    return false;
}

static void warn_of_lost_times(const Workload *workload) {
    enum { ONE_IN = 10 };
    const Profile *profile = &workload->profile;
    if (profile->pending.count > profile->serial / ONE_IN)
        diagnose(workload->session->diagnostics, SEVERITY_WARNING, NULL,
                 "CUPTI gave no time for %u of the %u launches, as when the program runs a "
                 "profiler, or ends with _exit, by a signal or without waiting for the GPU; shares "
                 "and gains go by the others",
                 profile->pending.count, profile->serial);
}

bool workload_survey(Workload *workload) {
    Session *session = workload->session;
    tell_user(session, "the program will be run more than once; this first run is only timed");
    if (!make_untouched_run(workload))
        return false;
    if (may_differ_next_time(workload)) {
        tell_user(session, "it compiles as it runs, so it is timed again with its caches filled");
        if (!make_untouched_run(workload))
            return false;
    }
    warn_of_lost_times(workload);
    if (workload->exit_code && workload->profile.kernels.count)
        diagnose(session->diagnostics, SEVERITY_WARNING, NULL, "the program %s",
                 program_ending(&workload->program));
    return true;
}

static bool is_ever_seen(const ProfiledKernel *kernel) {
    VEC_EACH (group, &kernel->groups)
        if ((*group)->route != ROUTE_UNSEEN)
            return true;
    return false;
}

KernelSource workload_source(Workload *workload, const ProfiledKernel *kernel) {
    Session *session = workload->session;
    KernelIdentity identity = kernel->identity;
    if (identity.image == NONE)
        return (KernelSource){.obstacle = is_ever_seen(kernel)
                                              ? "its module was not seen as it was loaded"
                                              : LAUNCHED_UNSEEN};
    uint32_t *index = number_map_slot(session->arena, &workload->source_index, (uintptr_t)kernel);
    if (*index == NONE) {
        *index = workload->sources.count;
        VEC_PUSH(session->arena, &workload->sources,
                 kernel_source(session, &workload->images.all.items[identity.image], identity.name,
                               workload->gpu));
    }
    return workload->sources.items[*index];
}
