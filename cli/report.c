#include "cli/command.h"
#include "driver/measure.h"
#include "report/views.h"
#include "results/json.h"

static void run(Invocation *invocation) {
    Session *session = &invocation->session;
    if (!session_find_ptxas(session))
        return;
    Inputs inputs = inputs_find(session, &invocation->options.operands);
    Report report = measure_inputs(session, &inputs, (Detail){0});
    if (invocation->options.json)
        json_print(stdout, report_to_json("report", &report));
    else
        print_report(&invocation->out, &report);
}

const CommandSpec report_command = {
    .name = "report",
    .summary = "How many registers are declared, live and used? What limits occupancy?",
    .usage = "[OPTION]... INPUT...",
    .example = "--arch sm_90 -k 'scan*' kernels.ptx",
    .option_groups = OPTIONS_INPUT | OPTIONS_ARCH | OPTIONS_LAUNCH | OPTIONS_PTXAS | OPTIONS_JSON,
    .fewest_operands = 1,
    .most_operands = NONE,
    .run = run,
};
