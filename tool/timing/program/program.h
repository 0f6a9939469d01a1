// The user's program, run with the injected library in it and in each process that it starts.
#pragma once

#include "support/process.h"
#include "tool/results/timing.h"
#include "tool/session.h"
#include "tool/timing/inject/wire.h"
#include "tool/timing/program/input_tape.h"

#include <poll.h>

typedef struct {
    Session *session;
    Command command;
    const char *library;
    bool watches_compilers;     // set it to keep the PTX of what the program compiles as it runs
    VEC(struct pollfd) sockets; // the listener, then a line to each process
    InputTape input;
    unsigned duties; // of the latest run
    uint32_t runs;
    pid_t child;     // 0 unless it runs
    double deadline; // by seconds_now(), at which this run is ended; 0 for none
    bool is_overdue; // it was
    int exit_code;   // 128 + N after signal N
    bool has_used_cuda;
} UserProgram;

// Checks that there is a GPU, and gives its architecture. The program's standard output will go to
// standard error. False after an error.
bool program_prepare(UserProgram *program, Session *session, const char *command,
                     const Strings *arguments, Target *gpu);

// For one run, as if the user had started it. Starting CUDA here too would double the wait for it,
// so only the driver is looked for.
bool program_prepare_guest(UserProgram *program, Session *session, const char *command,
                           const Strings *arguments);

// `duties` is a sum of Duty. False after an error.
bool program_start(UserProgram *program, unsigned duties);

// Waits for a message from any of its processes. False once it has ended, or after an error.
bool program_hear(UserProgram *program, int *peer, Message *message);

// Ends it at once, with all that it started.
void program_kill(UserProgram *program);

void program_close(UserProgram *program);

// "ended with exit code 1", or "was ended by signal 11".
const char *program_ending(const UserProgram *program);

// Prints a note, and all messages before it, now: these jobs are long.
void tell_user(Session *session, const char *format, ...) PRINTF_LIKE(2);

static inline Shape shape_of_launch(const LaunchShape *launch) {
    Shape shape = {.dynamic_shared = launch->dynamic_shared};
    memcpy(shape.grid, launch->grid, sizeof shape.grid);
    memcpy(shape.block, launch->block, sizeof shape.block);
    return shape;
}

// What the GPU was given for it.
static inline Shape shape_as_served(const LaunchShape *launch) {
    Shape shape = shape_of_launch(launch);
    if (launch->service.server == SERVER_COARSE)
        memcpy(shape.grid, launch->service.grid, sizeof shape.grid);
    return shape;
}
