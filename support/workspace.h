// Everything that must not outlive the program: temporary files and child processes.
// Safe to use from any thread.
#pragma once

#include "support/diagnostics.h"

#include <pthread.h>
#include <sys/types.h>

typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    const char *folder; // made on first use
    uint32_t names_given;
    Strings partial_outputs; // half-written files beside their destinations
    VEC(pid_t) children;     // each leads a process group
} Workspace;

void workspace_init(Workspace *workspace);

// A new, empty temporary folder, or NULL after an error.
const char *workspace_folder(Workspace *workspace, Arena *arena, Diagnostics *diagnostics);

// Removes a folder and all in it. Links are not followed.
void remove_tree(const char *path);

// Ends the children and removes the files. It keeps the lock, so that threads which are still
// running can add nothing before the program ends.
void workspace_close(Workspace *workspace);
