#include "tests/random/gpu/runner.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool start(GpuRunner *runner) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char name[] = "random-rewrites", option[] = SERVE_OPTION, *arguments[] = {name, option, NULL};
    int error = posix_spawn(&runner->process, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    runner->socket = ends[0];
    if (error) {
        close(ends[0]);
        runner->process = 0;
    }
    return !error;
}

void runner_stop(GpuRunner *runner) {
    if (!runner->process)
        return;
    close(runner->socket);
    kill(runner->process, SIGKILL);
    waitpid(runner->process, NULL, 0);
    runner->process = 0;
}

static LaunchRecord exchange(const GpuRunner *runner, const LaunchOrder *request, int seconds) {
    LaunchRecord reply;
    if (send(runner->socket, request, sizeof *request, MSG_NOSIGNAL) != sizeof *request)
        return (LaunchRecord){.error = "the GPU's process has ended"};
    if (poll(&(struct pollfd){.fd = runner->socket, .events = POLLIN}, 1, seconds * 1000) == 0)
        return (LaunchRecord){.error = "it hangs"};
    if (recv(runner->socket, &reply, sizeof reply, 0) != sizeof reply)
        return (LaunchRecord){.error = "the GPU's process has ended"};
    return reply;
}

LaunchRecord runner_run(GpuRunner *runner, const char *cubin, const char *kernel,
                        uint32_t largest_block, Coarsening coarse) {
    // A kernel takes about a millisecond, but another process's hung one slows it down.
    enum { SECONDS_TO_START = 60, SECONDS_TO_RUN = 10 };
    LaunchOrder request = {
        .largest_block = largest_block, .factor = coarse.factor, .axis = coarse.axis};
    snprintf(request.cubin, sizeof request.cubin, "%s", cubin);
    snprintf(request.kernel, sizeof request.kernel, "%s", kernel);
    bool is_new = !runner->process;
    if (is_new && !start(runner))
        return (LaunchRecord){.error = "the GPU's process cannot be started"};
    LaunchRecord reply = exchange(runner, &request, is_new ? SECONDS_TO_START : SECONDS_TO_RUN);
    if (*reply.error)
        runner_stop(runner);
    return reply;
}
