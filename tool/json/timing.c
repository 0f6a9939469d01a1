#include "tool/json/documents.h"

static json_t *extent_to_json(const uint32_t extent[3]) {
    return json_pack("[III]", (json_int_t)extent[0], (json_int_t)extent[1], (json_int_t)extent[2]);
}

json_t *add_shape_to_json(json_t *object, const Shape *shape) {
    json_object_set_new(object, "grid", extent_to_json(shape->grid));
    json_object_set_new(object, "block", extent_to_json(shape->block));
    json_object_set_new(object, "dynamic_shared", json_integer(shape->dynamic_shared));
    return object;
}

static json_t *real_if(bool is_known, double value) {
    return is_known ? json_real(value) : json_null();
}

static json_t *source_changes_to_json(const VariantReport *variant) {
    json_t *array = json_array();
    VEC_EACH (change, &variant->in_source)
        json_array_append_new(array, json_text(*change));
    return array;
}

static json_t *variant_to_json(const VariantReport *variant) {
    static const char *const paces[] = {"none", "faster", "slower"};
    bool is_ok = variant->status == VARIANT_OK;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"name", json_text(variant->name)},
        {"steps", json_texts(&variant->steps)},
        {"in_source", source_changes_to_json(variant)},
        {"status", json_string(variant_status_name(variant->status))},
        {"microseconds", real_if(is_ok, variant->microseconds.median)},
        {"low", real_if(is_ok, variant->microseconds.low)},
        {"high", real_if(is_ok, variant->microseconds.high)},
        {"speedup", real_if(is_ok, variant->speedup.median)},
        {"speedup_low", real_if(is_ok, variant->speedup.low)},
        {"speedup_high", real_if(is_ok, variant->speedup.high)},
        {"change", json_text(is_ok ? paces[variant->pace] : NULL)},
        {"identical", is_ok ? json_boolean(variant->is_identical) : json_null()},
        {"matches", is_ok ? json_boolean(variant->matches) : json_null()},
        {"difference", real_if(is_ok && variant->difference >= 0, variant->difference)},
        {"reason", json_text(variant->reason)},
        {"ptxas_flag", json_text(variant->ptxas_flag)},
        {"passed_over", json_text(variant->passed_over)},
        {"registers", json_figure(variant->registers)},
        {"shared", json_figure(variant->shared)},
        {"stack", json_figure(variant->stack)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    return object;
}

static json_t *change_to_json(TimeChange change) {
    return json_pack("{so so so}", "before", real_if(change.before > 0, change.before), "after",
                     real_if(change.after > 0, change.after), "speedup",
                     real_if(change.before > 0 && change.after > 0, gain_of(change)));
}

static json_t *program_run_to_json(const ProgramRun *run) {
    static const char *const verdicts[] = {NULL, "kept", "dropped", "not-run"};
    if (run->verdict == RUN_NOT_NEEDED)
        return json_null();
    return json_pack("{ss so so so so}", "verdict", verdicts[run->verdict], "steps",
                     json_texts(&run->steps), "reason", json_text(run->reason), "kernel_time",
                     change_to_json(run->kernel), "gpu_time", change_to_json(run->gpu));
}

static json_t *trial_to_json(const TrialRecord *trial) {
    static const char *const results[RESULT_COUNT] = {"timed",     "duplicate", "refused",
                                                      "differing", "failed",    "built"};
    return json_pack("{so ss so so si so so sb so sf sf}", "steps", json_texts(&trial->steps),
                     "result", results[trial->result], "reason", json_text(trial->reason),
                     "speedup", real_if(trial->speedup > 0, trial->speedup), "runs", trial->runs,
                     "registers", json_figure(trial->registers), "stack", json_figure(trial->stack),
                     "checked", trial->is_checked, "at",
                     real_if(trial->result != RESULT_BUILT, trial->settled_at), "build_seconds",
                     trial->build_seconds, "check_seconds", trial->check_seconds);
}

static json_t *search_to_json(const SearchSummary *search) {
    json_t *trials = json_array();
    VEC_EACH (trial, &search->trials)
        json_array_append_new(trials, trial_to_json(trial));
    return json_pack("{si si si si si si sf sf sf sf sb so}", "tried", search->tried, "refused",
                     search->refused, "duplicates", search->duplicates, "timed", search->timed,
                     "differing", search->differing, "failed", search->failed, "seconds",
                     search->seconds, "screening_seconds", search->screening_seconds,
                     "waiting_seconds", search->waiting_seconds, "final_seconds",
                     search->final_seconds, "out_of_budget", search->ran_out, "trials", trials);
}

static void add_search(json_t *document, const TimingReport *report) {
    json_object_set_new(document, "best", variant_to_json(variant_of(report, report->best)));
    json_object_set_new(document, "best_of_flags",
                        report->best_of_flags == NONE
                            ? json_null()
                            : variant_to_json(variant_of(report, report->best_of_flags)));
    json_object_set_new(document, "ptx_hash", json_text(report->fingerprint));
    json_object_set_new(document, "source_language", json_text(report->source_language));
    json_object_set_new(document, "limit", json_text(report->limit));
    json_object_set_new(document, "program_run", program_run_to_json(&report->program_run));
    json_object_set_new(document, "search", search_to_json(report->search));
}

static json_t *add_launch_timing(json_t *object, const LaunchTiming *timing) {
    json_t *launch = json_pack("{sI sb sb so so}", "number", (json_int_t)timing->number, "in_graph",
                               timing->in_graph, "cold_cache", timing->is_cold, "share",
                               real_if(timing->share >= 0, timing->share), "in_program",
                               real_if(timing->in_program >= 0, timing->in_program));
    json_t *variants = json_array();
    VEC_EACH (variant, &timing->variants)
        json_array_append_new(variants, variant_to_json(variant));
    json_object_set_new(object, "launch", add_shape_to_json(launch, &timing->shape));
    json_object_set_new(object, "rounds", json_integer(timing->rounds));
    json_object_set_new(object, "variants", variants);
    return object;
}

static json_t *add_timing_report(json_t *document, const TimingReport *report) {
    json_t *others = json_array();
    json_object_set_new(document, "device", json_text(report->device));
    json_object_set_new(document, "arch", json_text(report->arch));
    json_object_set_new(document, "kernel", json_text(report->kernel));
    json_object_set_new(document, "demangled", json_text(report->demangled));
    add_launch_timing(document, report->timed.items);
    for (uint32_t i = 1; i < report->timed.count; i++)
        json_array_append_new(others, add_launch_timing(json_object(), &report->timed.items[i]));
    json_object_set_new(document, "other_launches", others);
    json_object_set_new(document, "launches", json_integer(report->launches));
    json_object_set_new(document, "largest_block", json_integer(report->largest_block));
    json_object_set_new(document, "runs", json_integer(report->runs));
    json_object_set_new(document, "restarts", json_integer(report->restarts));
    json_object_set_new(document, "tolerance", real_if(report->tolerance >= 0, report->tolerance));
    json_object_set_new(document, "reassembly", reassembly_to_json(report->reassembly));
    if (report->search)
        add_search(document, report);
    return document;
}

json_t *timing_to_json(const TimingReport *report) {
    return add_timing_report(json_document(report->search ? "tune" : "bench"), report);
}

static json_t *module_options_to_json(const TunedKernel *kernel) {
    return kernel->module_options
               ? json_pack("{so so}", "ptxas_flag", json_text(kernel->module_options),
                           "kernel_time", change_to_json(kernel->with_options))
               : json_null();
}

static json_t *tuned_kernel_to_json(const TunedKernel *kernel, double total) {
    static const char *const outcomes[] = {"faster", "no-gain", "no-ptx", "not-tuned"};
    bool is_faster = kernel->outcome == TUNED_FASTER;
    const ProgramRun *run = is_faster ? &kernel->timing->program_run : &(ProgramRun){0};
    return json_pack(
        "{so so so sI sf sf ss so so so so so}", "name", json_text(kernel->name), "demangled",
        json_text(kernel->demangled), "ptx_hash", json_text(kernel->fingerprint), "launches",
        (json_int_t)kernel->launches, "microseconds", kernel->microseconds, "share",
        kernel->microseconds / total, "outcome", outcomes[kernel->outcome], "reason",
        json_text(kernel->reason), "steps", json_texts(&run->steps), "speedup",
        real_if(is_faster, gain_of(run->kernel)), "module_options", module_options_to_json(kernel),
        "tuning", kernel->timing ? add_timing_report(json_object(), kernel->timing) : json_null());
}

json_t *program_tuning_to_json(const ProgramTuning *tuning) {
    json_t *document = json_document("tune"), *kernels = json_array();
    double total = 0;
    VEC_EACH (kernel, &tuning->kernels)
        total += kernel->microseconds;
    VEC_EACH (kernel, &tuning->kernels)
        json_array_append_new(kernels, tuned_kernel_to_json(kernel, total));
    json_object_set_new(document, "device", json_text(tuning->device));
    json_object_set_new(document, "arch", json_text(tuning->arch));
    json_object_set_new(document, "runs", json_integer(tuning->runs));
    json_object_set_new(document, "gpu_time", change_to_json(tuning->gpu));
    json_object_set_new(document, "kernels", kernels);
    return document;
}

json_t *script_timing_to_json(const ScriptTiming *timing) {
    json_t *document = json_document("bench"), *kernels = json_array();
    VEC_EACH (kernel, &timing->kernels)
        json_array_append_new(
            kernels, json_pack("{so so sI sb so}", "name", json_text(kernel->name), "demangled",
                               json_text(kernel->demangled), "launches",
                               (json_int_t)kernel->launches, "rewritten", kernel->is_rewritten,
                               "kernel_time", change_to_json(kernel->time)));
    json_object_set_new(document, "turns", json_integer(timing->turns));
    json_object_set_new(document, "gpu_time", change_to_json(timing->gpu));
    json_object_set_new(document, "kernels", kernels);
    return document;
}
