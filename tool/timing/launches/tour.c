#include "tool/timing/launches/tour.h"

Stop *tour_add(Tour *tour, LaunchPick pick, void *owner) {
    Arena *arena = tour->workload->session->arena;
    Stop *stop = ARENA_NEW(arena, Stop);
    *stop = (Stop){pick, .owner = owner};
    VEC_PUSH(arena, &tour->stops, stop);
    return stop;
}

static uint32_t goal_of(const Stop *stop) {
    return stop->pick.is_by_number ? stop->pick.number : stop->pick.ordinal;
}

// By its shape, as an autotuner makes more or fewer launches from run to run.
static bool counts_towards(const LaunchPick *pick, uint64_t code, const LaunchShape *launch) {
    Shape shape = shape_of_launch(launch);
    return pick->is_by_number ||
           (code == pick->kernel->identity.code &&
            (launch->origin == LAUNCH_IN_GRAPH) == (pick->group->route == ROUTE_GRAPH) &&
            memcmp(&shape, &pick->group->shape, sizeof shape) == 0);
}

// Returns the stop that this launch is. Otherwise the process goes on, and asks again for a kernel
// only while a stop of that name lies ahead.
static Stop *hear_launch(Tour *tour, int peer, const Message *message, const Stop *only) {
    LaunchShape launch;
    if (!message_value(message, &launch, sizeof launch) || !launch.awaits_answer)
        return NULL;
    KernelIdentity identity = workload_identify(tour->workload, peer, &launch, message);
    Interest interest = INTEREST_NONE;
    Stop *reached = NULL;
    VEC_EACH (each, &tour->stops) {
        Stop *stop = *each;
        if (!string_is(stop->pick.kernel->identity.name, identity.name))
            continue;
        if (counts_towards(&stop->pick, identity.code, &launch) && ++stop->seen == goal_of(stop) &&
            (only ? stop == only : stop->is_wanted))
            reached = stop;
        if (stop->seen < goal_of(stop) && (stop == only || !stop->is_over))
            interest = INTEREST_ASK;
    }
    if (!reached) {
        wire_send(peer, ASK_GO_ON, &FIELD_OF(interest), 1);
        return NULL;
    }
    reached->arguments = arguments_in(message);
    reached->arguments.data = slice_copy(tour->workload->session->arena, reached->arguments);
    tour->peer = peer;
    tour->shape = shape_of_launch(&launch);
    tour->arrivals++;
    return reached;
}

// NULL if the run ends first.
static Stop *follow_program(Tour *tour, const Stop *only) {
    Workload *workload = tour->workload;
    Stop *reached = NULL;
    Message message;
    tour->peer = -1;
    for (int peer; !reached && program_hear(&workload->program, &peer, &message);
         message_free(&message))
        if (message.kind == SAY_IMAGE)
            image_store_add(&workload->images, peer, &message);
        else if (message.kind == SAY_LAUNCH)
            reached = hear_launch(tour, peer, &message, only);
    tour->has_run_to_end = !reached;
    if (!reached && workload->program.exit_code != workload->exit_code &&
        workload->session->diagnostics->status != STATUS_TOOL_FAILED)
        diagnose(workload->session->diagnostics, SEVERITY_WARNING, NULL,
                 "the program went on, and %s", program_ending(&workload->program));
    return reached;
}

static bool start_run(Tour *tour) {
    VEC_EACH (stop, &tour->stops)
        (*stop)->seen = 0;
    tour->has_run_to_end = false;
    return tour->workload->session->diagnostics->status != STATUS_TOOL_FAILED &&
           program_start(&tour->workload->program, DUTY_LAUNCHES | DUTY_REPLAY);
}

static Stop *missed_stop(const Tour *tour) {
    VEC_EACH (stop, &tour->stops)
        if (tour->has_run_to_end && (*stop)->is_wanted && (*stop)->seen < goal_of(*stop))
            return *stop;
    return NULL;
}

static bool is_any_wanted(const Tour *tour) {
    VEC_EACH (stop, &tour->stops)
        if ((*stop)->is_wanted)
            return true;
    return false;
}

Stop *tour_next(Tour *tour) {
    const Workload *workload = tour->workload;
    Stop *stop = NULL;
    do {
        if (workload->program.child)
            stop = follow_program(tour, NULL);
        if (workload->session->diagnostics->status == STATUS_TOOL_FAILED)
            return NULL;
        stop = stop ? stop : missed_stop(tour);
    } while (!stop && is_any_wanted(tour) && start_run(tour));
    if (stop) {
        stop->is_wanted = false;
        stop->is_over = true;
    }
    return stop;
}

void tour_abandon(Tour *tour) {
    program_kill(&tour->workload->program);
    tour->peer = -1;
}

bool tour_return_to(Tour *tour, Stop *stop) {
    tour->restarts++;
    return start_run(tour) && follow_program(tour, stop);
}
