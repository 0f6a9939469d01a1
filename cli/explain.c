#include "cli/command.h"

const CommandSpec explain_command = {.name = "explain"};
