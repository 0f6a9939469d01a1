#include "results/json.h"

#include "support/unicode.h"

json_t *json_document(const char *command) {
    return json_pack("{s:i, s:s}", "schema", JSON_SCHEMA, "command", command);
}

json_t *json_figure(int64_t figure) {
    return figure == UNKNOWN ? json_null() : json_integer(figure);
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    Arena arena = {0};
    string = json_string(valid_utf8(&arena, slice_of(text)));
    arena_free(&arena);
    return string;
}

json_t *json_texts(const Strings *texts) {
    json_t *array = json_array();
    VEC_EACH (text, texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *resources_to_json(const Resources *r) {
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "registers", json_figure(r->registers),
                     "stack", json_figure(r->stack), "spill_stores", json_figure(r->spill_stores),
                     "spill_loads", json_figure(r->spill_loads), "shared", json_figure(r->shared),
                     "barriers", json_figure(r->barriers));
}

// The names are shared, not copied: a large kernel lists each of them thousands of times.
static json_t *pick_names(json_t *names, IdList ids) {
    json_t *array = json_array();
    EACH_ID (id, ids)
        json_array_append(array, json_array_get(names, id));
    return array;
}

static json_t *code_to_json(const Listing *listing) {
    json_t *names = json_texts(&listing->registers), *code = json_array();
    VEC_EACH (line, &listing->code)
        json_array_append_new(
            code, json_pack("{s:i, s:o, s:o, s:i, s:i, s:o, s:o}", "line", line->line, "text",
                            json_text(line->text), "live_in", pick_names(names, line->live_in),
                            "registers", line->registers, "predicates", line->predicates, "born",
                            pick_names(names, line->born), "dies", pick_names(names, line->dying)));
    json_decref(names);
    return code;
}

json_t *function_to_json(const FunctionReport *f) {
    json_t *peak =
        json_pack("{s:o, s:o, s:o}", "registers", json_figure(f->peak.registers), "predicates",
                  json_figure(f->peak.predicates), "line", json_figure(f->peak.line));
    json_t *object = json_pack(
        "{s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "name", json_text(f->name), "demangled",
        json_text(f->demangled), "kind", f->is_kernel ? "kernel" : "function", "line",
        json_figure(f->line), "instructions", json_figure(f->instructions), "blocks",
        json_figure(f->blocks), "declared", json_figure(f->declared), "peak", peak, "ptxas",
        f->has_ptxas ? resources_to_json(&f->ptxas) : json_null());
    if (f->listing)
        json_object_set_new(object, "code", code_to_json(f->listing));
    return object;
}

static json_t *module_to_json(const ModuleReport *m) {
    json_t *functions = json_array();
    VEC_EACH (function, &m->functions)
        json_array_append_new(functions, function_to_json(function));
    return json_pack("{s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "file", json_text(m->file),
                     "index", m->index, "version", json_text(m->version), "target",
                     json_text(m->target), "arch", json_text(m->arch), "ptxas_version",
                     json_text(m->ptxas_version), "notes", json_texts(&m->notes), "functions",
                     functions);
}

json_t *report_to_json(const char *command, const Report *report) {
    json_t *document = json_document(command), *modules = json_array();
    VEC_EACH (module, report)
        json_array_append_new(modules, module_to_json(module));
    json_object_set_new(document, "modules", modules);
    return document;
}

json_t *rewrite_to_json(const RewriteReport *rewrite) {
    json_t *document = json_document("rewrite"), *steps = json_array();
    VEC_EACH (step, &rewrite->steps)
        json_array_append_new(steps,
                              json_pack("{s:o, s:b, s:o, s:o}", "step", json_text(step->text),
                                        "applied", step->applied, "honoured",
                                        step->honoured == VERDICT_UNCHECKED
                                            ? json_null()
                                            : json_boolean(step->honoured == VERDICT_YES),
                                        "reason", json_text(step->reason)));
    json_object_set_new(document, "steps", steps);
    json_object_set_new(document, "before", report_to_json("report", &rewrite->before));
    json_object_set_new(document, "after",
                        rewrite->was_refused ? json_null()
                                             : report_to_json("report", &rewrite->after));
    json_object_set_new(document, "warnings", json_texts(&rewrite->warnings));
    return document;
}

void json_print(FILE *out, json_t *document) {
    json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(8));
    fputc('\n', out);
    json_decref(document);
}
