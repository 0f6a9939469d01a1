#include "tool/timing/run/run.h"

#include "ptx/short_names.h"
#include "tool/timing/program/device.h"
#include "tool/timing/run/swapping.h"
#include "tool/timing/swap/matching.h"

static void tell_served(Session *session, const ServedLaunch *served) {
    Arena *arena = session->arena;
    Shape asked = shape_of_launch(&served->launch), made = shape_as_served(&served->launch);
    made.dynamic_shared = 0; // It is the same, and is said once.
    const char *name = name_in_message(arena, served->name), *first = shape_text(arena, &asked);
    if (served->launch.service.server == SERVER_COARSE)
        diagnose(session->diagnostics, SEVERITY_NOTE, NULL, "%s ran coarsened, first as %s for %s",
                 name, shape_text(arena, &made), first);
    else if (served->launch.service.server == SERVER_OWN)
        diagnose(session->diagnostics, SEVERITY_NOTE, NULL,
                 "%s ran without coarsening, first for %s: %s", name, first,
                 served->why_not_coarse);
    else
        diagnose(session->diagnostics, SEVERITY_NOTE, NULL,
                 "the original %s ran where the new code does not fit, first for %s", name, first);
}

static void tell_replaced(Session *session, const Swapping *swapping, const SwapSummary *summary) {
    Arena *arena = session->arena;
    Strings reasons = {0};
    VEC_EACH (kernel, &summary->replaced)
        if (is_bystander(kernel))
            strings_add_once(arena, &reasons, kernel->change);
        else
            diagnose(session->diagnostics, SEVERITY_NOTE, NULL, "replaced %s: %s",
                     name_in_message(arena, kernel->name), kernel->change);
    VEC_EACH (reason, &reasons) { // A module may have hundreds of kernels.
        Strings names = {0};
        VEC_EACH (kernel, &summary->replaced)
            if (string_is(kernel->change, *reason))
                VEC_PUSH(arena, &names, kernel->name);
        diagnose(session->diagnostics, SEVERITY_NOTE, NULL, "replaced %s: %s",
                 list_names(arena, &names), *reason);
    }
    VEC_EACH (note, &summary->notes)
        diagnose(session->diagnostics, SEVERITY_NOTE, NULL, "%s", *note);
    VEC_EACH (served, &swapping->served)
        tell_served(session, served);
}

static void tell_missed(const UserProgram *program, const SwapSummary *summary) {
    Diagnostics *diagnostics = program->session->diagnostics;
    Severity severity = program->exit_code ? SEVERITY_WARNING : SEVERITY_ERROR;
    const char *otherwise = program->has_used_cuda ? "the program loaded no such kernel"
                                                   : "the program never used CUDA";
    VEC_EACH (miss, &summary->refused)
        diagnose(diagnostics, severity, NULL, "no swap for %s: %s", miss->what, miss->why);
    VEC_EACH (miss, &summary->unmatched)
        diagnose(diagnostics, severity, NULL, "`%s` never matched: %s", miss->what,
                 miss->why ? miss->why : otherwise);
}

int run_with_swaps(Session *session, const Strings *arguments, SwapPlan plan) {
    UserProgram program;
    Swapping swapping;
    bool has_started = program_prepare_guest(&program, session, "run", arguments) &&
                       swapping_open(&swapping, session, plan);
    program.watches_compilers = true;
    has_started = has_started && program_start(&program, DUTY_SWAP);
    Message message;
    for (int peer; program_hear(&program, &peer, &message); message_free(&message))
        swapping_hear(&swapping, peer, &message);
    program_close(&program);
    if (!has_started || session->diagnostics->errors)
        return program.exit_code;
    SwapSummary summary = swapping_finish(&swapping);
    Target gpu;
    if (summary.replaced.count || device_probe("run", &gpu, session->diagnostics)) {
        tell_replaced(session, &swapping, &summary);
        tell_missed(&program, &summary);
    }
    return program.exit_code;
}
