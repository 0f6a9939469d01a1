// Collecting a running tool's output, without trusting the tool to end.
#pragma once

#include "support/process.h"

// Reads the pipes of standard output and standard error into the buffers, and leaves nothing of the
// child's process group running. Returns NULL, or why the child had to be stopped.
const char *tool_watch(const Command *command, pid_t child, uint32_t seconds, const int pipes[2],
                       Buffer buffers[2]);
