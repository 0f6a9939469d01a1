#include "tool/timing/replayer.h"

#include <errno.h>
#include <inttypes.h>

typedef VEC(Field) Fields;

// Waits for an answer. If the request is done, its result goes to `result`.
static VariantStatus await(Replayer *replayer, double seconds, Field result, const char **reason) {
    Arena *arena = replayer->session->arena;
    struct pollfd line = {replayer->tour->peer, POLLIN, 0};
    int ready;
    while ((ready = poll(&line, 1, (int)MIN(1000 * seconds, 2e9))) < 0 && errno == EINTR)
        continue;
    if (ready == 0) {
        *reason = format_string(arena, "it was still running after %.1f s", seconds);
        return VARIANT_TIMED_OUT;
    }
    Message answer;
    *reason = "the program died";
    if (!wire_receive(replayer->tour->peer, &answer))
        return VARIANT_FAULTED;
    VariantStatus status = answer.kind == SAY_REFUSED ? VARIANT_REFUSED : VARIANT_FAULTED;
    if (answer.kind == SAY_DONE && message_value(&answer, (void *)result.data, result.length))
        status = VARIANT_OK;
    else
        *reason = slice_copy(arena, slice_of(message_text(&answer, 0)));
    message_free(&answer);
    return status;
}

static VariantStatus ask(Replayer *replayer, MessageKind kind, const Fields *fields, double seconds,
                         Field result, const char **reason) {
    // If the program is gone, no answer comes.
    wire_send(replayer->tour->peer, kind, fields->items, fields->count);
    return await(replayer, seconds, result, reason);
}

static Fields fields_of(Arena *arena, const Field *first, size_t count, const Strings *texts) {
    Fields fields = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &fields, first[i]);
    VEC_EACH (text, texts)
        VEC_PUSH(arena, &fields, text_field(*text));
    return fields;
}

// For all but a variant's run, which has a limit of its own.
static double patience(const Replayer *replayer) {
    enum { SECONDS = 300 };
    return MAX(replayer->job->timeout, SECONDS);
}

static void abandon(Replayer *replayer) {
    tour_abandon(replayer->tour);
    replayer->is_held = false;
}

static void refuse_launch(Replayer *replayer, const char *reason) {
    replayer->has_failed = true;
    fail(replayer->errors, STATUS_BAD_INPUT, "launch %u of %s cannot be replayed: %s",
         replayer->stop->pick.number, kernel_label(replayer->kernel), reason);
}

static void stop_here(Replayer *replayer) {
    Tour *tour = replayer->tour;
    if (tour->peer < 0) {
        refuse_launch(replayer, format_string(replayer->session->arena,
                                              "it did not come again in the next run, which %s",
                                              program_ending(&tour->workload->program)));
        return;
    }
    Arena scratch = {0};
    ReplayPlan plan = {0};
    Strings variables = {0};
    VEC_EACH (subject, &replayer->kernel->subjects) {
        plan.floats |= subject->plan.floats;
        plan.prints |= subject->plan.prints;
        plan.calls_unread_code |= subject->plan.calls_unread_code;
        VEC_EACH (variable, &subject->variables)
            VEC_PUSH(&scratch, &variables, *variable);
    }
    const char *reason;
    Fields fields = fields_of(&scratch, &FIELD_OF(plan), 1, &variables);
    replayer->is_held = true;
    replayer->shape = tour->shape;
    replayer->own->loaded_in = replayer->arrival = tour->arrivals;
    VariantStatus status =
        ask(replayer, ASK_STOP, &fields, patience(replayer), FIELD_OF(replayer->facts), &reason);
    arena_free(&scratch);
    replayer->facts.device[sizeof replayer->facts.device - 1] = '\0';
    if (status != VARIANT_OK)
        refuse_launch(replayer, reason);
    if (status != VARIANT_OK && status != VARIANT_REFUSED)
        abandon(replayer);
}

bool replayer_hold(Replayer *replayer) {
    if (!replayer->has_failed && !replayer->is_held) {
        tour_return_to(replayer->tour, replayer->stop);
        stop_here(replayer);
    }
    return !replayer->has_failed;
}

static void take_facts(TimedVariant *variant, KernelFacts facts) {
    variant->report.registers = facts.registers;
    variant->report.shared = facts.shared;
    variant->report.stack = facts.stack;
}

bool replayer_begin(Replayer *replayer, const TimedKernel *kernel, Stop *stop,
                    Diagnostics *errors) {
    Session *session = kernel->session;
    *replayer = (Replayer){session,
                           kernel->job,
                           kernel,
                           kernel->tour,
                           stop,
                           errors,
                           .own = variant_new(session->arena, "original")};
    stop_here(replayer);
    if (replayer->has_failed)
        return false;
    take_facts(replayer->own, replayer->facts.kernel);
    if (replayer->facts.host_pointer_in)
        diagnose(session->diagnostics, SEVERITY_WARNING, NULL,
                 "parameter %u of %s holds what may be a pointer to ordinary host memory; if the "
                 "kernel writes there, that is neither compared nor undone",
                 replayer->facts.host_pointer_in, kernel_label(kernel));
    if (!replayer->facts.bytes_changed && kernel->job->inputs.count)
        diagnose(session->diagnostics, SEVERITY_WARNING, NULL,
                 "launch %u changes no memory, so a variant that does nothing would seem right; "
                 "try another with --launch",
                 stop->pick.number);
    return true;
}

// Records what became of a request about a variant.
static bool settle(Replayer *replayer, TimedVariant *variant, VariantStatus status,
                   const char *reason) {
    if (status == VARIANT_OK)
        return true;
    variant->report.status = status;
    variant->report.reason = reason;
    if (variant == replayer->own)
        refuse_launch(replayer, reason);
    if (status == VARIANT_REFUSED)
        return false;
    abandon(replayer);
    if (variant != replayer->own)
        tell_user(replayer->session,
                  "`%s` %s (%s); that ruins the CUDA context, so the program is started again",
                  variant->report.name, status == VARIANT_FAULTED ? "faulted" : "hung", reason);
    return false;
}

static bool load(Replayer *replayer, TimedVariant *variant) {
    if (variant->loaded_in == replayer->arrival)
        return true;
    Arena scratch = {0};
    Loaded loaded = {0};
    const char *reason;
    const Field first[LOAD_VARIABLES] = {
        [LOAD_CUBIN] = {variant->cubin.data, variant->cubin.length},
        [LOAD_COARSE_RULE] = FIELD_OF(variant->rule),
        [LOAD_COARSE_NAME] =
            text_field(coarse_name(&scratch, replayer->kernel->subject->kernel->name))};
    Fields fields = fields_of(&scratch, first, COUNT_OF(first), variant->variables);
    VariantStatus status =
        ask(replayer, ASK_LOAD, &fields, patience(replayer), FIELD_OF(loaded), &reason);
    arena_free(&scratch);
    if (!settle(replayer, variant, status, reason))
        return false;
    variant->kernel = loaded.kernel;
    variant->loaded_in = replayer->arrival;
    variant->why_not_coarse = *loaded.why_not_coarse
                                  ? string_copy(replayer->session->arena, loaded.why_not_coarse)
                                  : NULL;
    take_facts(variant, loaded.facts);
    return true;
}

static double time_limit(const Replayer *replayer, const TimedVariant *variant) {
    enum { BASE_SECONDS = 2, SLOWDOWN = 50, LOOKS = 3 };
    if (variant == replayer->own)
        return patience(replayer);
    double seconds = replayer->job->timeout > 0
                         ? replayer->job->timeout
                         : BASE_SECONDS + SLOWDOWN * replayer->facts.microseconds / 1e6;
    return seconds + LOOKS * replayer->facts.look_seconds;
}

bool replayer_run(Replayer *replayer, TimedVariant *variant, RunCare care, double *microseconds,
                  RunResult *result) {
    if (!variant_is_ok(variant) || !replayer_hold(replayer) || !load(replayer, variant))
        return false;
    RunRequest request = {variant->kernel, care != RUN_TIMED, replayer->is_cold,
                          care == RUN_WATCHED};
    const char *reason;
    VariantStatus status = ask(replayer, ASK_RUN, &(Fields){&FIELD_OF(request), 1, 1},
                               time_limit(replayer, variant), FIELD_OF(*microseconds), &reason);
    if (status == VARIANT_OK)
        status = await(replayer, patience(replayer), FIELD_OF(*result), &reason);
    result->place[sizeof result->place - 1] = '\0';
    return settle(replayer, variant, status, reason);
}

void replayer_unload(Replayer *replayer, TimedVariant *variant) {
    const char *reason;
    if (replayer->is_held && variant != replayer->own && variant->loaded_in == replayer->arrival)
        ask(replayer, ASK_UNLOAD, &(Fields){&FIELD_OF(variant->kernel), 1, 1}, patience(replayer),
            text_field(""), &reason);
    variant->loaded_in = variant == replayer->own ? variant->loaded_in : 0;
}

void replayer_finish(Replayer *replayer) {
    Diagnostics *diagnostics = replayer->session->diagnostics;
    const char *reason;
    diagnostics_flush(diagnostics, stderr, false);
    if (replayer->is_held && ask(replayer, ASK_RESUME, &(Fields){0}, patience(replayer),
                                 text_field(""), &reason) != VARIANT_OK) {
        fail(diagnostics, STATUS_TOOL_FAILED,
             "the program's memory could not be restored (%s), so it was ended", reason);
        abandon(replayer);
    }
    replayer->is_held = false;
}

void add_timing(const Replayer *replayer, const Variants *variants, TimingReport *report) {
    Arena *arena = replayer->session->arena;
    const LaunchPick *pick = &replayer->stop->pick;
    LaunchTiming timing = {.number = pick->number,
                           .shape = replayer->shape,
                           .in_graph = pick->group->route == ROUTE_GRAPH,
                           .is_cold = replayer->is_cold,
                           .share = pick->share,
                           .in_program = pick->microseconds,
                           .rounds = replayer->own->times.count};
    VEC_PUSH(arena, &timing.variants, replayer->own->report);
    VEC_EACH (variant, variants)
        VEC_PUSH(arena, &timing.variants, (*variant)->report);
    VEC_PUSH(arena, &report->timed, timing);
    report->device = string_copy(arena, replayer->facts.device);
    report->arch = target_name(arena, (Target){replayer->facts.arch, 0});
}
