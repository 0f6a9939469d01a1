#include "tool/timing/bench.h"
#include "tool/cli/timing.h"
#include "tool/timing/tuning/script_bench.h"

static const char *what_is_wrong(const Options *options) {
    const Settings *settings = &options->settings;
    if (!options->operands.count == !options->steps.count)
        return "bench needs either inputs, or steps from -e or -f";
    return options->steps.count &&
                   (options->launch || options->tolerance >= 0 || options->timeout > 0 ||
                    settings->targets.count || settings->module || settings->nvcc ||
                    settings->nvcc_arguments.count)
               ? "--launch, --tolerance, --timeout, --arch, --module and nvcc's options are for an "
                 "input, and there is none"
               : NULL;
}

static void time_script(Invocation *invocation) {
    Session *session = &invocation->session;
    const Options *options = &invocation->options;
    Script script = {0};
    ScriptTiming timing;
    if (!options_read_steps(session->arena, options, &script, session->diagnostics) ||
        !bench_script(session, &options->program, &script, &timing))
        return;
    if (options->json)
        json_print(invocation->out.file, script_timing_to_json(&timing));
    else
        print_script_timing(&invocation->out, &timing);
}

static void run(Invocation *invocation) {
    if (invocation->options.steps.count) {
        time_script(invocation);
        return;
    }
    TimingJob job = timing_job(&invocation->options);
    TimingReport report;
    if (bench(&invocation->session, &job, &report))
        show_timing(invocation, &report);
}

const CommandSpec bench_command = {
    .name = "bench",
    .summary = "Time PTX against the program's own kernel, and compare their results",
    .usage = "[OPTION]... [INPUT]... -- PROGRAM [ARG]...",
    .example = "edited.ptx -k scan -- ./app data.bin",
    .details = "The program is run once to time its launches. In a second run it is held at those\n"
               "that take the time, and then goes on with its results unchanged. After a variant\n"
               "faults or hangs, it is started again. With -e or -f and no input, it times whole\n"
               "runs with those steps and without.\n",
    .option_groups = TIMING_OPTION_GROUPS | OPTIONS_STEPS,
    .most_operands = NONE,
    .what_is_wrong = what_is_wrong,
    .run = run,
};
