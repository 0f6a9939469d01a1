// How much more of the host's memory can be taken without the kernel killing a process for it.
#pragma once

#include <stdint.h>

// The least that the machine and each of this process's control groups have, less a sixteenth of
// their size. `root` is where /proc and /sys are: "" but in tests.
uint64_t host_room(const char *root);
