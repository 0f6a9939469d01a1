#include "cli/command.h"

const CommandSpec check_command = {.name = "check"};
