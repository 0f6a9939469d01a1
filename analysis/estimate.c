// From a kernel's demand to the registers that ptxas will give it.
//
// ptxas finds the occupancy step that the kernel's least need fits in, and spends the rest of that
// step's registers on hiding latency. So the estimate is what the best schedule would like, cut
// down to the top of that step, and to any cap that the user has set.
#include "analysis/estimate.h"

enum { ASSUMED_BLOCK = 128, ABI_FLOOR = 24 };

typedef struct {
    uint32_t first_gpu;
    int32_t percent;        // of the scheduled peak, for alignment and fragmentation
    int32_t overhead;       // added to that
    int32_t least_overhead; // added to the least need
    int32_t low, high;      // the interval, in percent of the estimate
} Constants;

static const Constants fitted[] = {
    {0, 100, 6, 6, 84, 125},
    {90, 105, 7, 5, 84, 125},
    {100, 100, 8, 5, 84, 125},
};

static const Constants *constants_for(const Gpu *gpu) {
    size_t row = COUNT_OF(fitted) - 1;
    while (fitted[row].first_gpu > gpu->number)
        row--;
    return &fitted[row];
}

static int64_t whole(int64_t eighths) {
    return (eighths + EIGHTHS / 2) / EIGHTHS;
}

// Adds the term that takes the estimate to `registers`.
static void move_to(Estimate *estimate, int64_t registers, const char *name, const char *meaning) {
    if (registers != estimate->registers || !estimate->term_count)
        estimate->terms[estimate->term_count++] =
            (EstimateTerm){name, meaning, (int32_t)(registers - estimate->registers)};
    estimate->registers = registers;
}

static int64_t directive_value(const Function *kernel, DirectiveKind kind) {
    const Directive *directive = &kernel->directives[kind];
    return span_is_empty(directive->span) ? 0 : directive->values[0];
}

static int64_t cap_of(const EstimateQuestion *question) {
    const Function *kernel = question->kernel;
    int64_t cap = question->gpu->registers_per_thread, block = block_bound(kernel);
    int64_t asked = directive_value(kernel, MAXNREG);
    if (!asked && !block)
        asked = question->register_cap;
    if (asked > 0)
        cap = MIN(cap, MAX(asked, ABI_FLOOR));
    if (!block)
        return cap;
    int64_t blocks = MAX(directive_value(kernel, MINNCTAPERSM), 1);
    int64_t fitting = registers_for_blocks(question->gpu, block, blocks);
    return fitting ? MIN(cap, MAX(fitting, ABI_FLOOR)) : cap;
}

// The most registers that give the same occupancy as `registers`.
static int64_t top_of_step(const EstimateQuestion *question, int64_t registers) {
    int64_t block = block_bound(question->kernel);
    Launch launch = {.registers = registers, .block = block ? block : ASSUMED_BLOCK};
    int64_t blocks = blocks_per_sm(question->gpu, launch);
    return blocks ? registers_for_blocks(question->gpu, launch.block, blocks) : registers;
}

// What is live across the kernel's calls, and the most that any function below it needs.
static int64_t need_of_calls(const EstimateQuestion *question) {
    if (!question->kernel->calls.count)
        return 0;
    Arena scratch = {0};
    IdVec tree = call_tree(&scratch, question->graph, question->kernel->index);
    int64_t deepest = 0;
    EACH_ID (function, tree)
        if (function != question->kernel->index)
            deepest = MAX(deepest, question->demands[function].expanded);
    arena_free(&scratch);
    return question->demands[question->kernel->index].at_calls + deepest;
}

Estimate estimate_registers(const EstimateQuestion *question) {
    const Function *kernel = question->kernel;
    if (kernel->module->is_debug)
        return (Estimate){UNKNOWN, UNKNOWN, UNKNOWN,
                          .caveat = "debug code (-G) is not modelled, so there is no estimate"};
    const Demand *demand = &question->demands[kernel->index];
    const Constants *constants = constants_for(question->gpu);
    int64_t calls = need_of_calls(question), cap = cap_of(question);
    int64_t wish = MAX(demand->scheduled, calls), least = MAX(demand->least, calls);

    Estimate estimate = {0};
    move_to(&estimate, demand->peak_live, "peak_live", "live at the peak");
    move_to(&estimate, whole(demand->simplified), "folded",
            "constants, copies and folded addresses");
    move_to(&estimate, whole(demand->expanded), "temporaries", "temporaries of division and roots");
    move_to(&estimate, whole(demand->scheduled), "scheduling",
            "loads issued early to hide latency");
    move_to(&estimate, whole(wish), "calls", "called functions");
    move_to(&estimate, whole(wish * constants->percent / 100) + constants->overhead, "overhead",
            "reserved registers and alignment");
    if (!directive_value(kernel, MINNCTAPERSM) && !directive_value(kernel, MAXNREG)) {
        int64_t step = top_of_step(question, whole(least) + constants->least_overhead);
        move_to(&estimate, MIN(estimate.registers, step), "ceiling", "given up to keep occupancy");
    }
    move_to(&estimate, MIN(estimate.registers, cap), "cap", "over the register limit");
    estimate.low = estimate.registers * constants->low / 100;
    estimate.high = MIN(estimate.registers * constants->high / 100, cap);
    return estimate;
}
