#include "tool/json/advice.h"

#include "tool/json/machine_peak.h"

static json_t *values_to_json(const Advice *advice) {
    json_t *array = json_array();
    VEC_EACH (values, &advice->values)
        json_array_append_new(array,
                              json_pack("{s:s, s:i, s:o, s:o, s:o}", "action", values->action,
                                        "count", values->count, "name", json_text(values->name),
                                        "line", json_figure(values->made.line), "source",
                                        whence_to_json(&values->made)));
    return array;
}

static json_t *advice_to_json(const Advice *advice) {
    if (!advice)
        return json_null();
    bool assembled = advice->before.registers != UNKNOWN;
    return json_pack(
        "{s:o, s:o, s:f, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "steps", json_texts(&advice->steps),
        "ptxas", resources_to_json(&advice->ptxas), "occupancy_percent", advice->occupancy,
        "before", assembled ? resources_to_json(&advice->before) : json_null(),
        "occupancy_percent_before", assembled ? json_real(advice->occupancy_before) : json_null(),
        "command", json_text(advice->command), "in_source", json_text(advice->in_source),
        "condition", json_text(advice->condition), "cures", json_texts(&advice->cures), "values",
        values_to_json(advice));
}

static json_t *bound_effect_to_json(const BoundEffect *effect) {
    if (!effect)
        return json_null();
    return json_pack("{s:o, s:o, s:o, s:o}", "in_source", json_text(effect->in_source), "blocks",
                     json_figure(effect->blocks), "with", resources_to_json(&effect->with),
                     "without", resources_to_json(&effect->without));
}

static json_t *untimed_to_json(const Explanation *explanation) {
    json_t *array = json_array();
    VEC_EACH (item, &explanation->worth_timing)
        json_array_append_new(array, json_pack("{s:o, s:o, s:o}", "step", json_text(item->step),
                                               "when", json_text(item->when), "in_source",
                                               json_text(item->in_source)));
    return array;
}

void add_advice_json(json_t *function, const Explanation *explanation) {
    static const char *const reasons[] = {
        [SEARCH_OUT_OF_RUNS] = "runs", [SEARCH_OUT_OF_TIME] = "budget"};
    json_t *advice = json_array();
    VEC_EACH (item, &explanation->advice)
        json_array_append_new(advice, advice_to_json(item));
    json_object_set_new(function, "rewrites_tried", json_figure(explanation->rewrites_tried));
    json_object_set_new(function, "search_cut_short", json_text(reasons[explanation->search_end]));
    json_object_set_new(function, "advice", advice);
    json_object_set_new(function, "advice_refused", json_text(explanation->refusal));
    json_object_set_new(function, "worth_timing", untimed_to_json(explanation));
    json_object_set_new(function, "source_language", json_text(explanation->source_language));
    json_object_set_new(function, "bounds_only", advice_to_json(explanation->bounds_only));
    json_object_set_new(function, "bound_effect", bound_effect_to_json(explanation->bound_effect));
}
