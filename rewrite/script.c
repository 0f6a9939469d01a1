// Steps are matched against the same forms that the help shows.
#include "rewrite/script.h"

#include "ptx/model.h"
#include "support/unicode.h"
#include "support/words/words.h"

typedef struct {
    Arena *arena;
    const Words *words;
    uint32_t next; // the word to match
    Step step;
    const char *wanted;  // after a mismatch
    const char *refusal; // what was wanted of the latest word that was meant as an argument
    uint32_t refused;    // that word
} FormMatch;

bool is_ptx_name(const char *word) {
    for (const char *at = word + (word[0] == '%'); *at; at++)
        if (!is_name_character(*at))
            return false;
    return word[0] && !is_digit(word[0]);
}

static bool parse_place(Arena *arena, Slice word, Place *place) {
    const char *text = unquote(arena, word), *colon = strrchr(text, ':');
    int64_t line;
    if (slice_to_number(slice_of(text), 1, INT32_MAX, &line))
        *place = (Place){PLACE_LINE, NULL, (uint32_t)line};
    else if (colon && colon > text && slice_to_number(slice_of(colon + 1), 1, INT32_MAX, &line))
        *place = (Place){PLACE_SOURCE, slice_copy(arena, (Slice){text, (size_t)(colon - text)}),
                         (uint32_t)line};
    else if (is_ptx_name(text))
        *place = (Place){PLACE_LABEL, text, 0};
    else
        return false;
    return true;
}

static bool parse_range(Arena *arena, Slice word, Range *range) {
    size_t dots = find_unquoted(word, "..");
    if (dots == word.length)
        return parse_place(arena, word, &range->from);
    return parse_place(arena, (Slice){word.data, dots}, &range->from) &&
           parse_place(arena, slice_from(word, dots + 2), &range->to) &&
           (range->from.kind != PLACE_LINE || range->to.kind != PLACE_LINE ||
            range->from.line <= range->to.line);
}

// A keyword that follows the count may be in the singular.
static bool match_keyword(FormMatch *match, Slice choices, Slice word) {
    for (Slice choice; slice_next(&choices, '|', &choice);) {
        Slice singular = {choice.data,
                          choice.length - (match->step.count && slice_ends_with(choice, "s"))};
        if (slice_equals(choice, word) || slice_equals(singular, word)) {
            VEC_PUSH(match->arena, &match->step.keywords, slice_copy(match->arena, choice));
            return true;
        }
    }
    return false;
}

static const ArgumentKind *own_argument(const StepSpec *spec, Slice part) {
    for (size_t i = 0; i < COUNT_OF(spec->arguments); i++)
        if (spec->arguments[i] && slice_is(part, spec->arguments[i]->part))
            return spec->arguments[i];
    return NULL;
}

static bool refuse_word(FormMatch *match) {
    match->refusal = match->wanted;
    match->refused = match->next;
    return false;
}

static bool match_argument(FormMatch *match, Slice part, Slice word) {
    Arena *arena = match->arena;
    Step *step = &match->step;
    const ArgumentKind *own = own_argument(step->spec, part);
    if (own) {
        match->wanted = own->wanted;
        if (!own->accepts(unquote(arena, word)))
            return refuse_word(match);
        VEC_PUSH(arena, &step->names, unquote(arena, word));
        return true;
    }
    if (slice_is(part, "PLACE")) {
        match->wanted = "a place: a line number, a label or FILE:LINE";
        return find_unquoted(word, "..") == word.length && parse_place(arena, word, &step->place);
    }
    if (slice_is(part, "RANGE")) {
        match->wanted = "a place, or FIRST..LAST";
        return parse_range(arena, word, &step->range);
    }
    int64_t number;
    match->wanted = format_string(arena, "a number from 1 to %u", step->spec->largest);
    if (!slice_to_number(word, 1, step->spec->largest, &number))
        return word.length && is_digit(word.data[0]) ? refuse_word(match) : false;
    step->count = (uint32_t)number;
    return true;
}

static bool match_part(FormMatch *match, Slice part) {
    Slice word =
        match->next < match->words->count ? match->words->items[match->next].text : slice_of("");
    bool is_argument = part.data[0] >= 'A' && part.data[0] <= 'Z';
    match->wanted = format_string(match->arena, "'%.*s'", SLICE_ARG(part));
    if (!(is_argument ? match_argument(match, part, word) : match_keyword(match, part, word)))
        return false;
    match->next++;
    return true;
}

static bool match_form(FormMatch *match) {
    Slice rest = slice_of(match->step.spec->form);
    bool could_go_on = slice_ends_with(rest, "...");
    for (Slice part; slice_next(&rest, ' ', &part);) {
        bool opens = slice_starts_with(part, "["), closes = slice_ends_with(part, "]");
        part = (Slice){part.data + opens, part.length - opens - closes};
        if (match_part(match, part)) {
            while (slice_ends_with(part, "...") && match_part(match, part))
                continue;
            continue;
        }
        if (!opens)
            return false;
        if (!closes)
            slice_skip_past(&rest, "]");
        rest = slice_trim(rest);
    }
    if (match->refusal && match->refused == match->next)
        match->wanted = match->refusal;
    else if (!could_go_on)
        match->wanted = "the end of the step";
    return match->next == match->words->count;
}

static const char *list_forms(Arena *arena, const StepTable *table, Slice first_word,
                              const char *separator) {
    Buffer list = {.arena = arena};
    VEC_EACH (spec, table) {
        const char *form = (*spec)->form;
        Slice head = {form, strcspn(form, " ")};
        if (!first_word.length || slice_equals(head, first_word))
            buffer_print(&list, "%s%s", list.length ? separator : "", form);
    }
    return buffer_string(&list);
}

const char *script_forms(Arena *arena, const StepTable *table) {
    return format_string(arena, "  %s", list_forms(arena, table, slice_of(""), "\n  "));
}

static bool parse_step(Arena *arena, const StepTable *table, const Source *source,
                       const Words *words, Script *script, Diagnostics *diagnostics) {
    Span whole = {words->items[0].span.begin, VEC_LAST(words).span.end};
    FormMatch best = {0};
    VEC_EACH (spec, table) {
        FormMatch match = {.arena = arena, .words = words, .step.spec = *spec};
        if (match_form(&match)) {
            match.step.text = slice_copy(arena, source_slice(source, whole));
            VEC_PUSH(arena, script, match.step);
            return true;
        }
        if (match.next > best.next)
            best = match;
    }
    Span at =
        best.next < words->count ? words->items[best.next].span : (Span){whole.end, whole.end};
    if (best.next)
        diagnose_at(diagnostics, SEVERITY_ERROR, source, at, "expected %s; the step is: %s",
                    best.wanted, list_forms(arena, table, words->items[0].text, ", or "));
    else
        diagnose_at(diagnostics, SEVERITY_ERROR, source, at,
                    "there is no step '%.*s'; `ptxlive rewrite --help` lists them",
                    SLICE_ARG(words->items[0].text));
    return false;
}

bool script_parse(Arena *arena, const StepTable *table, const char *name, Slice text,
                  Script *script, Diagnostics *diagnostics) {
    enum { MOST_ERRORS = 20 };
    if (text.length > SCRIPT_SIZE_LIMIT)
        return fail(diagnostics, STATUS_BAD_CALL, "%s is past the limit of %d MiB for a script",
                    name, SCRIPT_SIZE_LIMIT / MEBIBYTE);
    Source source = source_new(arena, name, saved_text(arena, text));
    Slice rest = source.text;
    uint32_t errors = 0;
    for (Slice line; errors < MOST_ERRORS && slice_next(&rest, '\n', &line);) {
        Words words = {0};
        if (!split_words(arena, &source, line, &words, diagnostics))
            errors++;
        else if (words.count)
            errors += !parse_step(arena, table, &source, &words, script, diagnostics);
    }
    if (errors)
        diagnostics->status = MAX(diagnostics->status, STATUS_BAD_CALL);
    return !errors;
}

Script script_of_steps(Arena *arena, const StepTable *table, const Strings *steps) {
    Script script = {0};
    VEC_EACH (step, steps)
        script_parse(arena, table, "steps", slice_of(*step), &script,
                     &(Diagnostics){.arena = arena});
    return script;
}

bool step_has(const Step *step, const char *keyword) {
    VEC_EACH (given, &step->keywords)
        if (string_is(*given, keyword))
            return true;
    return false;
}

bool step_has_place(const Step *step, PlaceKind kind) {
    return step->place.kind == kind || step->range.from.kind == kind || step->range.to.kind == kind;
}

bool script_has_place(const Script *script, PlaceKind kind) {
    VEC_EACH (step, script)
        if (step_has_place(step, kind))
            return true;
    return false;
}

bool script_sets_option(const Script *script) {
    VEC_EACH (step, script)
        if (step->spec->sets_option)
            return true;
    return false;
}
