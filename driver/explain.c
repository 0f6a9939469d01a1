#include "driver/explain.h"

#include "driver/advice.h"
#include "driver/explain_peak.h"
#include "driver/explain_stack.h"
#include "toolchain/tools.h"

// Each kernel's advice costs several runs of ptxas, which nobody reading a whole library wants.
enum { MOST_KERNELS_ADVISED = 64 };

typedef struct {
    const Measured *measured;
    ModuleReport *report;
    const Sass *sass;      // NULL if it was not read
    const char *not_tried; // why there is no advice in this module, or NULL
    Arena *arenas;         // one for each function
} ExplainJob;

static void explain_function(void *context, uint32_t index) {
    const ExplainJob *job = context;
    const Function *function = job->measured->functions[index];
    FunctionReport *report = &job->report->functions.items[index];
    Arena *arena = &job->arenas[index], scratch = {0};
    Explanation *explanation = ARENA_NEW(arena, Explanation);
    Locator locator = {.measured = job->measured,
                       .arena = arena,
                       .scratch = &scratch,
                       .tree = call_tree(&scratch, job->measured->graph, function->index)};
    explanation->has_line_information = function->locations.count && function->module->files.count;
    explanation->not_tried = job->not_tried;
    explain_peak(&locator, facts_new(&scratch, function), explanation);
    explain_stack(&locator, job->sass, explanation);
    arena_free(&scratch);
    if (!job->not_tried && report->has_ptxas && report->occupancy)
        advise(arena, job->measured, function, report, explanation);
    report->explanation = explanation;
}

// Disassembling costs more than assembling, and has something to tell only about a stack frame.
static const Sass *read_machine_code(const Measured *measured, Arena *scratch, Arena *arena,
                                     ModuleReport *report) {
    if (!measured->cubin || !log_has_stack(measured->log))
        return NULL;
    const char *nvdisasm = tool_find(scratch, "nvdisasm");
    Sass *sass = ARENA_NEW(scratch, Sass);
    Diagnostics trouble = {.arena = scratch};
    if (nvdisasm && sass_disassemble(nvdisasm, measured->cubin, false, measured->session->workspace,
                                     scratch, sass, &trouble))
        return sass;
    add_note(arena, report,
             format_string(scratch, "the machine code was not read, so spills have no lines; %s",
                           trouble.list.count ? trouble.list.items[0].message
                                              : tool_advice(scratch, "nvdisasm")));
    return NULL;
}

static const char *why_no_advice(const Measured *measured, const ModuleReport *report) {
    uint32_t kernels = 0;
    VEC_EACH (function, &report->functions)
        kernels += function->is_kernel;
    if (!measured->cubin)
        return "that needs ptxas to assemble the module";
    if (measured->graph->module->is_debug)
        return "debug code (-G) is not optimised; build with -lineinfo instead";
    return kernels > MOST_KERNELS_ADVISED ? "there are many kernels; choose some with -k" : NULL;
}

static void explain_module(const Measured *measured, Arena *arena, ModuleReport *report) {
    Arena scratch = {0};
    uint32_t count = report->functions.count;
    ExplainJob job = {measured, report, read_machine_code(measured, &scratch, arena, report),
                      why_no_advice(measured, report), ARENA_ARRAY(&scratch, Arena, count)};
    pool_for(&measured->session->pool, count, explain_function, &job);
    for (uint32_t i = 0; i < count; i++)
        arena_adopt(arena, &job.arenas[i]);
    arena_free(&scratch);
}

Report explain_inputs(Session *session, const Inputs *inputs) {
    Inputs with_code = {0};
    VEC_EACH (input, inputs)
        if (input->kind == INPUT_PTX)
            VEC_PUSH(session->arena, &with_code, *input);
        else
            diagnose(session->diagnostics, SEVERITY_ERROR, input->name,
                     "a saved report or log has no code to explain; give the PTX or the source");
    return measure_inputs(session, &with_code, (Detail){.examine = explain_module});
}
