#include "tests/mock/program/program.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static const char *const defaults[] = {
    "by=data",        "handle=kernel", "times=1",       "grid=4",        "dynamic=0", "us=100",
    "noisy=0",        "call=plain",    "stream=legacy", "shared=0.5",    "outside=0", "mishap=none",
    "input=0",        "sets=1",        "cold=0",        "cold-shared=1", "in=device", "when=always",
    "deaf=0",         "ints=256",      "address=asked", "O1=1",          "level10=1", "hinted=1",
    "after-hinted=1", "rows=1"};

typedef struct {
    char **words;
    size_t count;
    const char *options[COUNT_OF(defaults)];
} Script;

static _Thread_local Script *script;
static CUcontext context;
static pthread_t second_thread;

void check(CUresult result, const char *call) {
    const char *name = "an unknown error";
    if (!result)
        return;
    cuGetErrorName(result, &name);
    printf("%.*s failed: %s\n", (int)strcspn(call, "("), call, name);
    exit(EXIT_FAILURE);
}

static const char **option_slot(const char *name) {
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (strncmp(defaults[i], name, length) == 0 && defaults[i][length] == '=')
            return &script->options[i];
    STOP("there is no setting %s", name);
}

const char *option(const char *name) {
    return *option_slot(name) + strlen(name) + 1;
}

double amount(const char *name) {
    return strtod(option(name), NULL);
}

static void enter_context(void) {
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
}

static bool act_on_process(Word word) {
    if (is(word.name, "sync")) {
        CHECK(cuCtxSynchronize());
    } else if (is(word.name, "reset")) {
        CHECK(cuDevicePrimaryCtxReset(0));
        forget_modules();
        forget_memory();
        enter_context();
    } else if (is(word.name, "clock")) {
        printf("kernels took %.0f us\n", mock_kernel_microseconds());
    } else if (is(word.name, "trace")) {
        mock_trace();
    } else if (is(word.name, "join")) {
        pthread_join(second_thread, NULL);
    } else if (is(word.name, "stdin")) {
        for (int c; (c = getchar()) != EOF;)
            putchar(c);
    } else if (is(word.name, "crash")) {
        raise(SIGKILL);
    } else if (is(word.name, "hang")) {
        for (;;)
            pause();
    } else if (is(word.name, "exit") || is(word.name, "_exit")) {
        (*word.name == '_' ? _exit : exit)((int)word.number);
    } else {
        return false;
    }
    return true;
}

static Word parse(char *text) {
    Word word = {.name = strsep(&text, ":")};
    word.value = text ? strsep(&text, ":") : "";
    word.number = (unsigned)strtoul(text ? text : word.value, NULL, 10);
    return word;
}

static void *follow(void *given) {
    script = given;
    CHECK(cuCtxSetCurrent(context));
    for (size_t i = 0; i < script->count; i++) {
        if (strchr(script->words[i], '=')) {
            *option_slot(script->words[i]) = script->words[i];
            continue;
        }
        Word word = parse(script->words[i]);
        if (is(word.name, "thread") && word.number < script->count - i) {
            static Script part;
            part = *script;
            part.words += i + 1;
            part.count = word.number;
            i += word.number;
            pthread_create(&second_thread, NULL, follow, &part);
        } else if (!act_on_process(word) && !act_on_code(word) && !act_on_memory(word) &&
                   !act_on_writer(word) && !act_on_graph(word)) {
            if (!word.number)
                STOP("%s means nothing", word.name);
            launch(word.name, word.number);
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    static Script whole;
    whole = (Script){argv + 1, .count = (size_t)argc - 1};
    memcpy(whole.options, defaults, sizeof defaults);
    setlinebuf(stdout);
    CHECK(cuInit(0));
    enter_context();
    puts("the program starts");
    follow(&whole);
    CHECK(cuCtxSynchronize());
    puts("the program ends");
    return 0;
}
