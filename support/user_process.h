#pragma once
#include "support/process.h"
pid_t process_start(Workspace *workspace, Arena *arena, const Command *command,
                    Diagnostics *diagnostics);
bool process_has_ended(pid_t child);
int process_end(Workspace *workspace, pid_t child);
