#include "cli/command.h"

static void run(Invocation *invocation) {
    fail(invocation->session.diagnostics, STATUS_BAD_CALL, "alloc is not built yet");
}

const CommandSpec alloc_command = {
    .name = "alloc",
    .summary = "Show register allocation, by three textbook algorithms",
    .usage = "[OPTION]... INPUT --registers K",
    .example = "sum.ptx --registers 8 --algorithm briggs --trace",
    .option_groups = OPTIONS_INPUT | OPTIONS_ARCH | OPTIONS_LAUNCH | OPTIONS_PTXAS | OPTIONS_JSON |
                     OPTIONS_OUTPUT | OPTIONS_ALLOCATOR | OPTIONS_HTML,
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
};
