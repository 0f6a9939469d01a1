// Chooses the command, runs it, and cleans up however it ends.
#include "cli/command.h"
#include "toolchain/hook.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void print_overview(FILE *out) {
    fputs("ptxlive: why a CUDA kernel needs its registers, and how to change that\n\n"
          "usage: ptxlive COMMAND [OPTION]... INPUT...\n"
          "       ptxlive INPUT...        (short for report)\n\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`ptxlive COMMAND --help` gives its options and an example.\n", out);
}

static void print_help(const CommandSpec *command) {
    printf("usage: ptxlive %s %s\n\n%s\n\n", command->name, command->usage, command->summary);
    options_print_help(stdout, command->option_groups);
    if (command->details)
        printf("\n%s", command->details);
    printf("\nexample: ptxlive %s %s\n", command->name, command->example);
}

static const CommandSpec *find_command(const char *name) {
    for (size_t i = 0; commands[i]; i++)
        if (string_is(name, commands[i]->name))
            return commands[i];
    return NULL;
}

static bool wants_color(ColorChoice choice, FILE *file) {
    const char *veto = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (choice != COLOR_AUTO)
        return choice == COLOR_ALWAYS;
    return isatty(fileno(file)) && !(veto && *veto) && !(terminal && string_is(terminal, "dumb"));
}

static void run_command(const CommandSpec *command, int argc, char **argv, Invocation *invocation) {
    Session *session = &invocation->session;
    Options *options = &invocation->options;
    if (!options_parse(session->arena, argc, argv, command->option_groups, options,
                       session->diagnostics))
        return;
    uint32_t operands = options->operands.count;
    if (options->help) {
        print_help(command);
    } else if (operands < command->fewest_operands || operands > command->most_operands) {
        fail(session->diagnostics, STATUS_BAD_CALL, "%s; usage: ptxlive %s %s",
             operands < command->fewest_operands ? "an input is missing" : "too many inputs",
             command->name, command->usage);
    } else {
        session->settings = options->settings;
        pool_init(&session->pool, session->settings.threads);
        invocation->out =
            terminal_open(session->arena, stdout, wants_color(options->color, stdout));
        command->run(invocation);
    }
}

static void dispatch(int argc, char **argv, Invocation *invocation) {
    Diagnostics *diagnostics = invocation->session.diagnostics;
    const char *first = argc > 1 ? argv[1] : "";
    if (argc < 2) {
        print_overview(stderr);
        diagnostics->status = STATUS_BAD_CALL;
    } else if (string_is(first, "--help") || string_is(first, "-h") || string_is(first, "help")) {
        argc > 2 && find_command(argv[2]) ? print_help(find_command(argv[2]))
                                          : print_overview(stdout);
    } else if (string_is(first, "--version")) {
        printf("ptxlive %s\n", ptxlive_version);
    } else if (find_command(first)) {
        run_command(find_command(first), argc - 1, argv + 1, invocation);
    } else if (first[0] == '-' ||
               strpbrk(first, "/.")) { // A new command never takes a path's place.
        argv[0] = (char *)report_command.name;
        run_command(&report_command, argc, argv, invocation);
    } else {
        fail(diagnostics, STATUS_BAD_CALL,
             "there is no command '%s'; see `ptxlive --help`, or write ./%s for a file", first,
             first);
    }
}

static sigset_t ending_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, numbers[i]);
    }
    return signals;
}

// A thread of its own takes the signals, so cleaning up is ordinary code and not a handler.
static void *await_signal(void *workspace) {
    sigset_t signals = ending_signals();
    int number = SIGTERM;
    sigwait(&signals, &number);
    workspace_close(workspace);
    dprintf(STDERR_FILENO, "ptxlive: interrupted\n");
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
    return NULL;
}

static void watch_signals(Workspace *workspace) {
    sigset_t signals = ending_signals();
    pthread_t watcher;
    signal(SIGPIPE, SIG_IGN); // A failed write is seen and handled where it happens.
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    if (pthread_create(&watcher, NULL, await_signal, workspace) == 0)
        pthread_detach(watcher);
    else
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

int main(int argc, char **argv) {
    if (hook_is_called(argv))
        return hook_main(argv);
    static Workspace workspace; // The watcher may still look at it after main returns.
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Invocation invocation = {
        .session = {.arena = &arena, .diagnostics = &diagnostics, .workspace = &workspace}};
    workspace_init(&workspace);
    watch_signals(&workspace);

    dispatch(argc, argv, &invocation);

    // A reader that has seen enough, such as `head`, is not an error.
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        fail(&diagnostics, STATUS_BAD_INPUT, "cannot write the results: %s", strerror(errno));
    diagnostics_flush(&diagnostics, stderr, wants_color(invocation.options.color, stderr));
    workspace_close(&workspace);
    arena_free(&arena);
    return diagnostics.status ? (int)diagnostics.status : invocation.passed_exit_code;
}
