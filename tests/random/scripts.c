#include "tests/random/scripts.h"

#include "rewrite/steps/table.h"
#include "support/map.h"
#include "tests/random/launches.h"

typedef struct {
    const Function *function;
    uint32_t index;
} Spot;

static uint32_t spot_count(const Specimen *specimen) {
    uint32_t count = 0;
    VEC_EACH (function, &specimen->file->modules.items[0]->functions)
        count += (*function)->code.count;
    return count;
}

static Spot spot_at(const Specimen *specimen, uint32_t number) {
    Function *const *function = specimen->file->modules.items[0]->functions.items;
    for (; number >= (*function)->code.count; function++)
        number -= (*function)->code.count;
    return (Spot){*function, number};
}

// The line of the specimen's source that an instruction comes from; 0 if there is none.
static uint32_t cuda_line(Spot spot) {
    uint32_t id = spot.function->code.items[spot.index].location;
    if (id == NONE)
        return 0;
    const Location *locations = spot.function->locations.items;
    while (locations[id].inlined_at != NONE)
        id = locations[id].inlined_at;
    return locations[id].line;
}

// It falls back on the line where the instruction has no such name.
static const char *name_spot(Arena *arena, Spot spot, Naming naming) {
    const Function *function = spot.function;
    if (naming == BY_LABEL)
        VEC_EACH (label, &function->labels)
            if (label->kind == LABEL_CODE && label->instruction == spot.index)
                return slice_copy(arena, function_text(function, label->name));
    if (naming == BY_SOURCE_LINE && cuda_line(spot))
        return format_string(arena, CUDA_FILE_NAME ":%u", cuda_line(spot));
    if (naming != BY_RESULT)
        return format_string(arena, "%u", instruction_line(function, spot.index));
    OPERANDS_OF (operand, &function->code.items[spot.index])
        if (operand->kind == OPERAND_REGISTER)
            return register_name(arena, function, operand->id);
    return "%none";
}

const char *script_text(Arena *arena, const Experiment *experiment, Leniency leniency) {
    const Specimen *specimen = &experiment->specimen;
    Buffer text = {.arena = arena};
    buffer_print(&text, "kernel %s\n%s", specimen->name,
                 leniency == ALLOW_ANY_FUSION ? "assume any-fusion\n" : "");
    VEC_EACH (step, &experiment->steps) {
        VEC_EACH (piece, &step->pieces)
            buffer_print(
                &text, "%s%s", piece->text,
                piece->instruction == NONE
                    ? ""
                    : name_spot(arena, spot_at(specimen, piece->instruction), piece->naming));
        buffer_print(&text, "\n");
    }
    return buffer_string(&text);
}

static uint64_t hash_bodies(const PtxFile *file) {
    uint64_t hash = 0;
    VEC_EACH (function, &file->modules.items[0]->functions)
        hash =
            hash_mix(hash, hash_slice(function_text(*function, (*function)->scopes.items[0].span)));
    return hash;
}

static Application try_steps(Arena *arena, const Experiment *experiment, Leniency leniency,
                             bool *succeeded) {
    const PtxFile *file = experiment->specimen.file;
    Application application = {.draft = draft_of_original(file)};
    Diagnostics diagnostics = {.arena = arena};
    *succeeded =
        script_parse(arena, &all_steps, "steps", slice_of(script_text(arena, experiment, leniency)),
                     &application.script, &diagnostics);
    if (!*succeeded)
        return application;
    RewriteOptions options = {.force = leniency == FORCE_STEPS};
    Rewrite rewrite = rewrite_file(arena, file, &application.script, &options, &diagnostics);
    arena_adopt(arena, &rewrite.storage);
    *succeeded = rewrite.succeeded;
    application.registers_set = rewrite.registers_set;
    application.edits_code = *succeeded && hash_bodies(rewrite.draft.file) != hash_bodies(file);
    if (application.edits_code)
        application.draft = rewrite.draft;
    VEC_EACH (said, &diagnostics.list)
        if (said->severity == SEVERITY_ERROR && !strstr(said->message, "is refused"))
            application.fault = said->message;
    return application;
}

Application apply_steps(Arena *arena, const Experiment *experiment, Leniency leniency) {
    bool succeeded;
    return try_steps(arena, experiment, leniency, &succeeded);
}

typedef struct {
    Arena *arena;
    const Specimen *specimen;
    Random *random;
    DrawnStep step;
    uint32_t anchor;          // the instruction that the step's places lie near
    const TestLaunch *launch; // that the step's values and sizes are those of
} Drawing;

static void add_piece(Drawing *drawing, const char *text, uint32_t instruction, Naming naming) {
    VEC_PUSH(drawing->arena, &drawing->step.pieces, (StepPiece){text, instruction, naming});
}

static void add_word(Drawing *drawing, Slice word) {
    add_piece(drawing,
              format_string(drawing->arena, "%s%.*s", drawing->step.pieces.count ? " " : "",
                            SLICE_ARG(word)),
              NONE, BY_LINE);
}

static uint32_t draw_count(Random *random, const StepSpec *spec) {
    static const uint32_t blocks[] = {64, 128, 128, 256}, small[] = {1, 1, 2, 2, 2, 2, 3, 3, 4};
    if (spec->bounds_block)
        return RANDOM_ITEM(random, blocks);
    uint32_t count = random_below(random, 8)
                         ? RANDOM_ITEM(random, small)
                         : 1 + random_below(random, spec->multiplies_code ? 16 : 96);
    return MIN(count, spec->largest);
}

static uint32_t draw_near(Drawing *drawing, int32_t low, int32_t high) {
    int64_t at = (int64_t)drawing->anchor + low + random_below(drawing->random, high - low + 1);
    return (uint32_t)MIN(MAX(at, 0), (int64_t)spot_count(drawing->specimen) - 1);
}

static void draw_sizes(Drawing *drawing) {
    bool is_block = strstr(VEC_LAST(&drawing->step.pieces).text, "block");
    const uint32_t *sizes = is_block ? drawing->launch->block : drawing->launch->grid;
    add_word(drawing,
             slice_of(format_string(drawing->arena, "%u,%u,%u", sizes[0], sizes[1], sizes[2])));
}

static void draw_argument(Drawing *drawing, Slice part) {
    static const int32_t lengths[] = {0, 0, 0, 0, 1, 2, 4, 40}, reaches[] = {4, 8, 8, 24};
    static const Naming namings[] = {BY_LINE, BY_LINE, BY_LABEL, BY_SOURCE_LINE};
    Random *random = drawing->random;
    Naming naming = RANDOM_ITEM(random, namings);
    int32_t length = RANDOM_ITEM(random, lengths), reach = RANDOM_ITEM(random, reaches);
    if (slice_is(part, "PLACE")) {
        add_piece(drawing, " ", draw_near(drawing, -reach, reach), naming);
    } else if (slice_is(part, "RANGE")) {
        add_piece(drawing, " ", drawing->anchor, naming);
        if (length)
            add_piece(drawing, "..", draw_near(drawing, length, length), naming);
    } else if (slice_starts_with(part, "P[")) {
        add_word(drawing, slice_of(format_string(drawing->arena, "4=%u", drawing->launch->trips)));
    } else if (slice_is(part, "X,Y,Z")) {
        draw_sizes(drawing);
    } else if (slice_starts_with(part, "REG")) {
        do
            add_piece(drawing, " ", draw_near(drawing, -reach, reach), BY_RESULT);
        while (slice_ends_with(part, "...") && !random_below(random, 3));
    } else {
        add_word(drawing, slice_of(format_string(drawing->arena, "%u",
                                                 draw_count(random, drawing->step.spec))));
    }
}

static Slice draw_keyword(Random *random, Slice choices) {
    Slice chosen = choices;
    uint32_t seen = 0;
    for (Slice choice; slice_next(&choices, '|', &choice);)
        if (!random_below(random, ++seen))
            chosen = choice;
    return chosen;
}

static DrawnStep draw_step(Arena *arena, const Specimen *specimen, const TestLaunch *launch,
                           const StepSpec *spec, Random *random) {
    Drawing drawing = {
        arena, specimen, random, {.spec = spec}, random_below(random, spot_count(specimen)),
        launch};
    Slice rest = slice_of(spec->form);
    for (Slice part; slice_next(&rest, ' ', &part);) {
        bool opens = slice_starts_with(part, "["), closes = slice_ends_with(part, "]");
        part = (Slice){part.data + opens, part.length - opens - closes};
        if (opens && random_below(random, 5) < (strstr(spec->form, "X,Y,Z") ? 1 : 3)) {
            if (!closes)
                slice_skip_past(&rest, "]");
            rest = slice_trim(rest);
        } else if (part.data[0] >= 'A' && part.data[0] <= 'Z') {
            draw_argument(&drawing, part);
        } else {
            add_word(&drawing, draw_keyword(random, part));
        }
    }
    return drawing.step;
}

// An assumption that is not named here is never made. An option is for a whole module, and one
// module holds many specimens.
static bool may_draw(const Specimen *specimen, const StepSpec *spec) {
    if (spec->grants == LICENCE_NO_ALIAS)
        return !has_word(specimen->source, "twin");
    return spec->is_assumption ? string_is(spec->form, "assume small-angles")
                               : !spec->selects_kernels && !spec->sets_option;
}

// The steps that rearrange most have most ways to go wrong, and are refused most often.
static const StepSpec *draw_spec(const Specimen *specimen, Random *random) {
    for (;;) {
        const StepSpec *spec = all_steps.items[random_below(random, all_steps.count)];
        uint32_t weight = spec->multiplies_code ? 6 : spec->extent == ON_CALLEES_TOO ? 2 : 1;
        if (may_draw(specimen, spec) && random_below(random, 6) < weight)
            return spec;
    }
}

static const StepSpec *block_step(void) {
    const StepSpec *const *spec = all_steps.items;
    while (!(*spec)->bounds_block)
        spec++;
    return *spec;
}

// Adds a step of this kind, if a few tries find one that is applied or ends in a fault.
static bool extend(Arena *arena, Experiment *experiment, const TestLaunch *launch,
                   const StepSpec *spec, Leniency leniency, Random *random, bool *edits_code) {
    DrawnSteps *steps = &experiment->steps;
    uint32_t tries = strpbrk(spec->form, "NPR") ? 3 : !has_step(steps, spec);
    for (uint32_t i = 0; i < tries; i++) {
        VEC_PUSH(arena, steps, draw_step(arena, &experiment->specimen, launch, spec, random));
        Arena scratch = {0};
        bool succeeded;
        Application application = try_steps(&scratch, experiment, leniency, &succeeded);
        arena_free(&scratch);
        *edits_code |= application.edits_code || application.fault;
        if (succeeded || application.fault)
            return true;
        steps->count--;
    }
    return false;
}

DrawnSteps draw_steps(Arena *arena, const Specimen *specimen, TestLaunches launches,
                      const StepSpec *favourite, Leniency leniency, Random *random) {
    enum { MOST_KINDS = 24 };
    Experiment experiment = {*specimen, {0}};
    DrawnSteps *steps = &experiment.steps;
    const TestLaunch *launch = &launches.items[random_below(random, launches.count)];
    if (random_below(random, 2)) // The steps that take shared memory need a bound.
        VEC_PUSH(arena, steps, draw_step(arena, specimen, launch, block_step(), random));
    uint32_t wanted = steps->count + 1 + random_below(random, 3);
    bool edits_code = false;
    if (favourite && !extend(arena, &experiment, launch, favourite, leniency, random, &edits_code))
        return (DrawnSteps){0};
    for (uint32_t kind = 0; kind < MOST_KINDS && (steps->count < wanted || !edits_code); kind++)
        extend(arena, &experiment, launch, draw_spec(specimen, random), leniency, random,
               &edits_code);
    return *steps;
}

// What stays the same about an instruction when other statements are left out. nvcc numbers its
// registers afresh, so there it is the opcode and the text of the source line.
static uint64_t likeness(const Specimen *specimen, uint32_t number) {
    Spot spot = spot_at(specimen, number);
    const Instruction *instruction = &spot.function->code.items[spot.index];
    Slice rest = slice_of(specimen->source), line = slice_of("");
    if (specimen->dialect == WRITTEN_IN_PTX)
        line = function_text(spot.function, instruction->span);
    for (uint32_t i = cuda_line(spot); i > 0; i--)
        slice_next(&rest, '\n', &line);
    slice_skip_past(&line, specimen->name);
    return hash_mix(hash_slice(line), hash_slice(slice_of(instruction->opcode->text)));
}

static uint32_t carry_spot(const Specimen *from, uint32_t number, const Specimen *to,
                           Random *random) {
    uint64_t wanted = likeness(from, number);
    uint32_t twins_above = 0, count = spot_count(to), found = random_below(random, count);
    for (uint32_t i = 0; i < number; i++)
        twins_above += likeness(from, i) == wanted;
    for (uint32_t i = 0, seen = 0; i < count && seen <= twins_above; i++)
        if (likeness(to, i) == wanted) {
            found = i;
            seen++;
        }
    return found;
}

DrawnSteps carry_steps(Arena *arena, const Experiment *from, const Specimen *to, Random *random) {
    DrawnSteps steps = from->steps;
    VEC_SEAL(arena, &steps);
    VEC_EACH (step, &steps) {
        VEC_SEAL(arena, &step->pieces);
        VEC_EACH (piece, &step->pieces)
            if (piece->instruction != NONE)
                piece->instruction = carry_spot(&from->specimen, piece->instruction, to, random);
    }
    return steps;
}

bool has_step(const DrawnSteps *steps, const StepSpec *spec) {
    VEC_EACH (step, steps)
        if (step->spec == spec)
            return true;
    return false;
}

uint32_t threads_allowed(const Script *script, const Specimen *specimen, const char *kernel) {
    uint32_t threads = LARGEST_BLOCK;
    VEC_EACH (step, script)
        if (step->spec->bounds_block && string_is(kernel, specimen->name))
            threads = MIN(threads, step->count);
    return threads;
}
