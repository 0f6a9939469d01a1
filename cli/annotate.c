#include "cli/command.h"
#include "driver/measure.h"
#include "report/views.h"
#include "results/json.h"

static void run(Invocation *invocation) {
    Session *session = &invocation->session;
    if (!session_find_ptxas(session))
        return;
    Inputs inputs = inputs_find(session, &invocation->options.operands);
    Report report = measure_inputs(session, &inputs, (Detail){.listing = true});
    if (invocation->options.json)
        json_print(stdout, report_to_json("annotate", &report));
    else
        print_annotated(&invocation->out, &report);
}

const CommandSpec annotate_command = {
    .name = "annotate",
    .summary = "What is live at each line?",
    .usage = "[OPTION]... INPUT",
    .example = "-k scan kernels.ptx | less",
    .option_groups = OPTIONS_INPUT | OPTIONS_ARCH | OPTIONS_LAUNCH | OPTIONS_PTXAS | OPTIONS_JSON |
                     OPTIONS_VIEW | OPTIONS_LOG,
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
};
