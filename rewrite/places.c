#include "rewrite/places.h"

static bool *new_marks(const Site *site) {
    return ARENA_ARRAY(site->arena, bool, site->function->code.count);
}

static Runs runs_of(const Site *site, const bool *marks) {
    Runs runs = {0};
    for (uint32_t i = 0; i < site->function->code.count; i++)
        if (marks[i] && i > 0 && marks[i - 1])
            VEC_LAST(&runs).last = i;
        else if (marks[i])
            VEC_PUSH(site->arena, &runs, (Run){i, i});
    return runs;
}

// The instructions on these lines of the user's file, with what earlier steps put between them.
static Runs find_lines(const Site *site, uint32_t from, uint32_t to) {
    const Function *function = site->function;
    bool *marks = new_marks(site);
    uint32_t previous = NONE; // the user's latest instruction, if it was marked
    for (uint32_t i = 0; i < function->code.count; i++) {
        Span span = function->code.items[i].span;
        uint32_t first = draft_origin(site->draft, span.begin);
        if (!first)
            continue;
        marks[i] = first <= to && MAX(first, draft_origin(site->draft, span.end - 1)) >= from;
        for (uint32_t between = previous; marks[i] && between < i; between++)
            marks[between] = true;
        previous = marks[i] ? i : NONE;
    }
    return runs_of(site, marks);
}

// A label's copy in a specialised body comes after it, and has its name behind a stem.
static bool is_copy_of(const Site *site, const Label *label, const Label *original) {
    Slice name = function_text(site->function, label->name),
          own = function_text(site->function, original->name);
    return draft_origin(site->draft, label->name.begin) ==
               draft_origin(site->draft, original->name.begin) &&
           name.length > own.length &&
           slice_equals(slice_from(name, name.length - own.length), own);
}

// A label by its name, or by its line.
static Runs find_labels(const Site *site, Place place) {
    const Function *function = site->function;
    const Label *original = NULL;
    Runs runs = {0};
    VEC_EACH (label, &function->labels) {
        if (place.name && slice_is(function_text(function, label->name), place.name))
            original = label;
        bool named = place.name
                         ? original && (label == original || is_copy_of(site, label, original))
                         : draft_origin(site->draft, label->name.begin) == place.line;
        uint32_t next = label->instruction;
        // A label means the user's own instruction, not what a step has put in front of it.
        while (named && next + 1 < function->code.count &&
               !draft_origin(site->draft, function->code.items[next].span.begin) &&
               (!has_traits(&function->code.items[next], CONTROL) ||
                is_barrier_anchor(function, next)))
            next++;
        if (named && next < function->code.count && !(runs.count && VEC_LAST(&runs).first == next))
            VEC_PUSH(site->arena, &runs, (Run){next, next});
    }
    return runs;
}

// Whether one path ends with the other, in whole components.
static bool paths_agree(Slice a, Slice b) {
    while (slice_starts_with(b, "./") || slice_starts_with(b, "../"))
        slice_skip_past(&b, "/");
    Slice longer = a.length >= b.length ? a : b, shorter = a.length >= b.length ? b : a;
    size_t start = longer.length - shorter.length;
    return shorter.length && slice_equals(slice_from(longer, start), shorter) &&
           (start == 0 || longer.data[start - 1] == '/' || longer.data[start - 1] == '\\');
}

// Code from these source lines, and code that was inlined into them.
static Runs find_source_lines(Site *site, const char *path, uint32_t from, uint32_t to) {
    const Function *function = site->function;
    if (!function->locations.count)
        pass_over(site, NONE, "FILE:LINE needs line information; compile with -lineinfo");
    IdVec files = {0};
    VEC_EACH (file, &function->module->files)
        if (paths_agree(file->path, slice_of(path)))
            VEC_PUSH(site->arena, &files, file->number);

    bool *matches = ARENA_ARRAY(site->arena, bool, function->locations.count);
    for (uint32_t i = 0; i < function->locations.count; i++) {
        const Location *at = &function->locations.items[i];
        matches[i] =
            (at->line >= from && at->line <= to && list_contains(AS_LIST(files), at->file)) ||
            (at->inlined_at != NONE && matches[at->inlined_at]);
    }
    bool *marks = new_marks(site);
    for (uint32_t i = 0; i < function->code.count; i++)
        marks[i] =
            function->code.items[i].location != NONE && matches[function->code.items[i].location];
    return runs_of(site, marks);
}

Runs find_place(Site *site, Place place) {
    if (place.kind == PLACE_SOURCE)
        return find_source_lines(site, place.name, place.line, place.line);
    Runs runs = place.kind == PLACE_LINE ? find_lines(site, place.line, place.line) : (Runs){0};
    return runs.count ? runs : find_labels(site, place);
}

Runs find_range(Site *site, Range range) {
    Place from = range.from, to = range.to;
    if (to.kind == PLACE_NONE)
        return find_place(site, from);
    if (from.kind == PLACE_LINE && to.kind == PLACE_LINE)
        return find_lines(site, from.line, to.line);
    if (from.kind == PLACE_SOURCE && to.kind == PLACE_SOURCE && string_is(from.name, to.name))
        return find_source_lines(site, from.name, from.line, to.line);

    Runs starts =
        from.kind == PLACE_LINE ? find_lines(site, from.line, NONE) : find_place(site, from);
    Runs ends = to.kind == PLACE_LINE ? find_lines(site, 1, to.line) : find_place(site, to);
    Runs whole = {0};
    if (starts.count && ends.count && starts.items[0].first <= VEC_LAST(&ends).last)
        VEC_PUSH(site->arena, &whole, (Run){starts.items[0].first, VEC_LAST(&ends).last});
    return whole;
}

static void note_search(Site *site, const Runs *found) {
    site->outcome->sought_place = true;
    site->outcome->found_place |= found->count > 0;
}

bool *instructions_in_range(Site *site) {
    bool *marks = new_marks(site);
    if (site->step->range.from.kind == PLACE_NONE)
        return memset(marks, true, site->function->code.count);
    Runs runs = find_range(site, site->step->range);
    note_search(site, &runs);
    VEC_EACH (run, &runs)
        memset(marks + run->first, true, run->last - run->first + 1);
    return marks;
}

bool *loops_at_place(Site *site) {
    const Loops *loops = facts_loops(site->facts);
    bool *picked = ARENA_ARRAY(site->arena, bool, loops->list.count);
    if (site->step->place.kind == PLACE_NONE)
        return memset(picked, true, loops->list.count);
    Runs runs = find_place(site, site->step->place);
    note_search(site, &runs);
    VEC_EACH (run, &runs)
        for (uint32_t i = run->first; i <= run->last; i++) {
            uint32_t loop = loop_around(site->facts, i);
            if (loop != NONE)
                picked[loop] = true;
        }
    // The line of a `for` also holds its set-up, which belongs to the loop around it.
    for (uint32_t loop = 0; loop < loops->list.count; loop++)
        for (uint32_t outer = loops->list.items[loop].parent; picked[loop] && outer != NONE;
             outer = loops->list.items[outer].parent)
            picked[outer] = false;
    return picked;
}
