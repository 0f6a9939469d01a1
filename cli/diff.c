#include "cli/command.h"

const CommandSpec diff_command = {.name = "diff"};
