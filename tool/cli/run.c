#include "tool/timing/run/run.h"
#include "tool/cli/command.h"

static const char *what_is_wrong(const Options *options) {
    if (options->operands.count)
        return "the program comes after --, and edited PTX after --ptx";
    if (options->settings.kernels.count && options->edited_ptx.count && !options->steps.count)
        return "--kernel says where steps apply, and --ptx replaces a whole module";
    return options->steps.count || options->edited_ptx.count ? NULL : "run needs -e, -f or --ptx";
}

static void run(Invocation *invocation) {
    Session *session = &invocation->session;
    const Options *options = &invocation->options;
    Script script = {0};
    if (!options_read_steps(session->arena, options, &script, session->diagnostics))
        return;
    if (!script.count && !options->edited_ptx.count)
        diagnose(session->diagnostics, SEVERITY_NOTE, NULL, "there are no steps to apply");
    SwapPlan plan = {&script, options->edited_ptx, .force = options->force};
    invocation->passed_exit_code = run_with_swaps(session, &options->program, plan);
}

const CommandSpec run_command = {
    .name = "run",
    .summary = "Run your program, unchanged, with its kernels rewritten or replaced",
    .usage = "[--ptx EDITED.ptx]... [-e STEP]... [-f SCRIPT] -- PROGRAM [ARG]...",
    .example = "-f app.steps -- python3 train.py",
    .details = "It exits as the program does; but with 1 if the program succeeded and something\n"
               "was refused or never matched. Here a PLACE cannot be a line of the PTX.\n",
    .option_groups = OPTIONS_SWAP | OPTIONS_STEPS | OPTIONS_PROGRAM,
    .most_operands = NONE,
    .what_is_wrong = what_is_wrong,
    .run = run,
};
