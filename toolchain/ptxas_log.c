// A kernel's lines come in this order, and its callees' blocks follow its "Used" line:
//
//   ptxas info    : Compiling entry function 'k' for 'sm_90'
//   ptxas info    : Function properties for k
//       40 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//   ptxas info    : Used 28 registers, used 0 barriers, 40 bytes cumulative stack size
#include "toolchain/ptxas_log.h"

typedef struct {
    Arena *arena;
    PtxasLog log;
    Target target;
    uint32_t kernel;    // waiting for its "Used" line
    uint32_t described; // waiting for its "stack frame" line
} Reader;

static uint32_t find_entry(const PtxasLog *log, Slice name, Target target) {
    for (uint32_t at = name_map_get(&log->latest, name); at != NONE;
         at = log->entries.items[at].same_name) {
        Target logged = log->entries.items[at].target;
        if (!logged.number || logged.number == target.number)
            return at;
    }
    return NONE;
}

static uint32_t entry_for(Reader *reader, Slice name) {
    PtxasLog *log = &reader->log;
    uint32_t found = find_entry(log, name, reader->target);
    if (found != NONE)
        return found;
    const char *copy = slice_copy(reader->arena, name);
    uint32_t *latest = name_map_slot(reader->arena, &log->latest, slice_of(copy));
    VEC_PUSH(reader->arena, &log->entries,
             (LogEntry){copy, reader->target, false, NO_RESOURCES, *latest});
    return *latest = log->entries.count - 1;
}

// Reads fields such as "used 3 barriers" and "512 bytes smem", and skips those it does not know.
static void read_fields(Slice fields, Resources *resources) {
    for (Slice field; slice_next(&fields, ',', &field);) {
        int64_t number;
        while (field.length && !is_digit(field.data[0]))
            field = slice_from(field, 1);
        if (!slice_take_number(&field, &number))
            continue;
        field = slice_trim(field);
        int64_t *figure = NULL;
        if (slice_starts_with(field, "register"))
            figure = &resources->registers;
        else if (slice_starts_with(field, "barrier"))
            figure = &resources->barriers;
        else if (slice_contains(field, "stack"))
            figure = &resources->stack;
        else if (slice_is(field, "bytes spill stores"))
            figure = &resources->spill_stores;
        else if (slice_is(field, "bytes spill loads"))
            figure = &resources->spill_loads;
        else if (slice_is(field, "bytes smem"))
            figure = &resources->shared;
        if (figure) // A callee is listed once for each kernel: keep its worst.
            *figure = MAX(*figure, number);
    }
}

static void start_kernel(Reader *reader, Slice rest) {
    Slice name, target;
    if (!slice_next(&rest, '\'', &name))
        return;
    reader->target = (Target){0};
    if (slice_skip_past(&rest, "'") && slice_next(&rest, '\'', &target))
        target_parse(target, &reader->target);
    reader->kernel = entry_for(reader, name);
    reader->log.entries.items[reader->kernel].is_kernel = true;
}

static void read_line(Reader *reader, Slice line) {
    if (slice_skip_past(&line, "Compiling entry function '")) {
        start_kernel(reader, line);
    } else if (slice_skip_past(&line, "Function properties for ")) {
        reader->described = entry_for(reader, slice_trim(line));
    } else if (reader->described != NONE && slice_contains(line, " bytes stack frame")) {
        read_fields(line, &reader->log.entries.items[reader->described].resources);
        reader->described = NONE;
    } else if (reader->kernel != NONE && slice_skip_past(&line, ": Used ")) {
        Resources *resources = &reader->log.entries.items[reader->kernel].resources;
        resources->shared = MAX(resources->shared, 0); // It is left out when it is zero.
        read_fields(line, resources);
        reader->kernel = NONE;
    }
}

PtxasLog ptxas_log_parse(Arena *arena, Slice text) {
    Reader reader = {.arena = arena, .kernel = NONE, .described = NONE};
    for (Slice line; slice_next(&text, '\n', &line);)
        read_line(&reader, line);
    return reader.log;
}

const LogEntry *ptxas_log_find(const PtxasLog *log, const char *name, Target target) {
    uint32_t found = find_entry(log, slice_of(name), target);
    return found == NONE ? NULL : &log->entries.items[found];
}
