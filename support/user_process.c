#include "support/user_process.h"
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
pid_t process_start(Workspace *workspace, Arena *arena, const Command *command,
                    Diagnostics *diagnostics) {
    Strings all = {0}, args = {0};
    VEC_EACH (e, &command->environment)
        VEC_PUSH(arena, &all, *e);
    for (char **e = environ; *e; e++)
        VEC_PUSH(arena, &all, *e);
    VEC_PUSH(arena, &all, NULL);
    VEC_EACH (e, &command->arguments)
        VEC_PUSH(arena, &args, *e);
    VEC_PUSH(arena, &args, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, 2, 1);
    posix_spawnattr_t attributes;
    sigset_t none, restored;
    sigemptyset(&none);
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    pid_t child = 0;
    pthread_mutex_lock(&workspace->lock);
    int error = posix_spawn(&child, args.items[0], &actions, &attributes, (char **)args.items,
                            (char **)all.items);
    if (!error)
        VEC_PUSH(&workspace->arena, &workspace->children, child);
    pthread_mutex_unlock(&workspace->lock);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        fail(diagnostics, STATUS_BAD_INPUT, "cannot run %s: %s", args.items[0], strerror(error));
    return error ? 0 : child;
}
bool process_has_ended(pid_t child) {
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid;
}
int process_end(Workspace *workspace, pid_t child) {
    int status = 0;
    kill(-child, SIGKILL);
    pthread_mutex_lock(&workspace->lock);
    waitpid(child, &status, 0);
    for (uint32_t i = 0; i < workspace->children.count; i++)
        if (workspace->children.items[i] == child) {
            pid_t last = VEC_POP(&workspace->children);
            workspace->children.items[i] = last;
        }
    pthread_mutex_unlock(&workspace->lock);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
