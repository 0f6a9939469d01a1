#include "support/workspace.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void workspace_init(Workspace *workspace) {
    *workspace = (Workspace){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static const char *temporary_root(void) {
    const char *root = getenv("TMPDIR");
    return root && *root ? root : "/tmp";
}

static const char *make_top_folder(Arena *arena) {
    // Children may run in another directory, so the path is absolute.
    char *root = realpath(temporary_root(), NULL);
    if (!root)
        return NULL;
    char *pattern = format_string(arena, "%s/ptxlive-XXXXXX", root);
    free(root);
    return mkdtemp(pattern);
}

const char *workspace_folder(Workspace *workspace, Arena *arena, Diagnostics *diagnostics) {
    const char *path = NULL;
    pthread_mutex_lock(&workspace->lock);
    if (!workspace->folder)
        workspace->folder = make_top_folder(&workspace->arena);
    if (workspace->folder)
        path = format_string(arena, "%s/%u", workspace->folder, ++workspace->names_given);
    if (!path || mkdir(path, 0700) != 0) {
        fail(diagnostics, STATUS_TOOL_FAILED, "cannot make a temporary folder in %s: %s",
             temporary_root(), strerror(errno));
        path = NULL;
    }
    pthread_mutex_unlock(&workspace->lock);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path) {
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void workspace_close(Workspace *workspace) {
    pthread_mutex_lock(&workspace->lock);
    VEC_EACH (child, &workspace->children) {
        kill(-*child, SIGKILL);
        waitpid(*child, NULL, 0);
    }
    VEC_EACH (path, &workspace->partial_outputs)
        unlink(*path);
    if (workspace->folder)
        remove_tree(workspace->folder);
    arena_free(&workspace->arena);
}
