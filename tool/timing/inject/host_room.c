#include "tool/timing/inject/host_room.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t unlimited = UINT64_MAX;

// The number on the first line that starts with `key`.
static uint64_t number_in(const char *folder, const char *name, const char *key,
                          uint64_t otherwise) {
    char path[2 * PATH_MAX], line[256], *end;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    uint64_t number = otherwise;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) {
            uint64_t found = strtoull(line + strlen(key), &end, 10);
            number = end == line + strlen(key) ? otherwise : found;
            break;
        }
    if (file)
        fclose(file);
    return number;
}

static uint64_t less(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

typedef struct {
    const char *mark; // in /proc/self/cgroup, before the group's path
    const char *mount, *limit, *usage, *cached;
} GroupFiles;

static const GroupFiles versions[] = {{"0::", "", "memory.max", "memory.current", "inactive_file "},
                                      {":memory:", "/memory", "memory.limit_in_bytes",
                                       "memory.usage_in_bytes", "total_inactive_file "}};

// A group is bound by all that are above it, too.
static uint64_t within_groups(uint64_t room, const char *root, const GroupFiles *files,
                              const char *group) {
    char folder[PATH_MAX];
    int top = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, files->mount);
    snprintf(folder + top, sizeof folder - (size_t)top, "%.*s", (int)strcspn(group, "\n"), group);
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + top, '/')) {
        *end = '\0';
        uint64_t limit = number_in(folder, files->limit, "", unlimited);
        uint64_t used = less(number_in(folder, files->usage, "", 0),
                             number_in(folder, "memory.stat", files->cached, 0));
        uint64_t left = less(limit - limit / 16, used);
        room = left < room ? left : room;
    }
    return room;
}

uint64_t host_room(const char *root) {
    char line[PATH_MAX];
    uint64_t room = 1024 * less(number_in(root, "proc/meminfo", "MemAvailable:", 0),
                                number_in(root, "proc/meminfo", "MemTotal:", 0) / 16);
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    while (groups && fgets(line, sizeof line, groups))
        for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
            const char *mark = strstr(line, versions[i].mark);
            if (mark)
                room = within_groups(room, root, &versions[i], mark + strlen(versions[i].mark));
        }
    if (groups)
        fclose(groups);
    return room;
}
