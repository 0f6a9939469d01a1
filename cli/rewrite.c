#include "cli/command.h"
#include "driver/compare.h"
#include "report/views.h"
#include "results/json.h"

static void run(Invocation *invocation) {
    Session *session = &invocation->session;
    const Options *options = &invocation->options;
    bool ptx_to_stdout = options->output && string_is(options->output, "-");
    if (ptx_to_stdout && options->json) {
        fail(session->diagnostics, STATUS_BAD_CALL, "--json and -o - cannot share standard output");
        return;
    }
    Script script = {0};
    if (!options_read_steps(session->arena, options, &script, session->diagnostics) ||
        !session_find_ptxas(session))
        return;

    Inputs inputs = inputs_find(session, &options->operands);
    RewriteJob job = {&inputs.items[0], &script, options->force, options->output};
    RewriteReport report = {0};
    if (!rewrite_and_compare(session, &job, &report))
        return;
    if (ptx_to_stdout)
        invocation->out = terminal_open(session->arena, stderr, false);
    if (options->json)
        json_print(stdout, rewrite_to_json(&report));
    else if (!session->diagnostics->errors)
        print_rewrite(&invocation->out, &report);
}

const CommandSpec rewrite_command = {
    .name = "rewrite",
    .summary = "Apply steps to the PTX, reassemble it, and compare",
    .usage = "[OPTION]... INPUT",
    .example = "gather.ptx -e 'barrier free every 4 loads' -o tuned.ptx",
    .details = "Without -o it compares and writes nothing.\n",
    .option_groups = OPTIONS_INPUT | OPTIONS_ARCH | OPTIONS_LAUNCH | OPTIONS_PTXAS | OPTIONS_JSON |
                     OPTIONS_OUTPUT | OPTIONS_STEPS,
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
};
