#include "cli/options.h"

#include "analysis/gpus.h"
#include "support/files.h"

#include <getopt.h>
#include <stdlib.h>

// An option with a letter has that letter as its key.
enum {
    KEY_OPERAND = 1,
    KEY_ARCH = 256,
    KEY_BARRIERS,
    KEY_BASELINE,
    KEY_BLOCK,
    KEY_COLOR,
    KEY_CUBIN,
    KEY_DYNAMIC_SHARED,
    KEY_FORCE,
    KEY_GRID,
    KEY_JSON,
    KEY_MAX_REGISTERS,
    KEY_MAX_SPILL,
    KEY_MAX_STACK,
    KEY_MIN_OCCUPANCY,
    KEY_MODULE,
    KEY_NO_PTXAS,
    KEY_NVCC,
    KEY_PTX,
    KEY_PTXAS,
    KEY_PTXAS_LOG,
    KEY_REGISTERS,
    KEY_SHARED,
    KEY_SMS,
    KEY_SOURCE,
    KEY_SOURCE_DIR,
    KEY_SORT,
    KEY_TOP,
    KEY_VIEW,
    KEY_XNVCC,
    KEY_XPTXAS,
};

typedef struct {
    int key;
    uint32_t group;       // OptionGroup bits
    const char *name;     // NULL if it has only a letter; one starting with X takes a single dash
    const char *argument; // NULL if it takes none
    const char *help;
} OptionSpec;

// clang-format off
static const OptionSpec specs[] = {
    {KEY_PTX, OPTIONS_BUILD, "ptx", "FILE", "put this PTX in place of nvcc's own; repeatable"},
    {'e', OPTIONS_STEPS, NULL, "STEP", "apply a step; repeatable"},
    {'f', OPTIONS_STEPS, NULL, "SCRIPT", "apply the steps in a file, one to a line"},
    {KEY_FORCE, OPTIONS_STEPS, "force", NULL, "apply steps that cannot be proved safe"},
    {'o', OPTIONS_OUTPUT, "output", "FILE", "write the result here"},
    {KEY_CUBIN, OPTIONS_CUBIN, "cubin", "FILE", "write the machine code here"},
    {KEY_MAX_REGISTERS, OPTIONS_BUDGET, "max-registers", "N", "fail above N registers per thread"},
    {KEY_MAX_SPILL, OPTIONS_BUDGET, "max-spill", "BYTES", "fail above this many spill stores or loads"},
    {KEY_MAX_STACK, OPTIONS_BUDGET, "max-stack", "BYTES", "fail above this much stack"},
    {KEY_MIN_OCCUPANCY, OPTIONS_BUDGET, "min-occupancy", "PERCENT", "fail below this occupancy"},
    {KEY_BASELINE, OPTIONS_BUDGET, "baseline", "FILE", "fail if worse than in this saved report"},
    {KEY_VIEW, OPTIONS_VIEW, "view", "VIEW", "ptx, source or sass"},
    {KEY_SOURCE, OPTIONS_SOURCE, "source", "FILE", "the source of run-time-compiled code"},
    {KEY_SOURCE_DIR, OPTIONS_SOURCE, "source-dir", "DIR", "where moved source is now; repeatable"},
    {'k', OPTIONS_INPUT | OPTIONS_BUILD, "kernel", "GLOB", "only these functions; repeatable"},
    {KEY_MODULE, OPTIONS_INPUT, "module", "N", "only this module of a binary"},
    {KEY_ARCH, OPTIONS_ARCH, "arch", "sm_XX", "for this GPU, not the .target; repeatable"},
    {KEY_REGISTERS, OPTIONS_CALCULATOR, "registers", "N", "registers per thread"},
    {KEY_SHARED, OPTIONS_CALCULATOR, "shared", "BYTES", "static shared memory per block"},
    {KEY_BARRIERS, OPTIONS_CALCULATOR, "barriers", "N", "named barriers per block (default: 1)"},
    {KEY_BLOCK, OPTIONS_LAUNCH, "block", "N|X,Y,Z", "threads per block"},
    {KEY_DYNAMIC_SHARED, OPTIONS_LAUNCH, "dynamic-shared", "BYTES", "dynamic shared memory per block"},
    {KEY_GRID, OPTIONS_LAUNCH, "grid", "N|X,Y,Z", "blocks in the launch; needs --sms"},
    {KEY_SMS, OPTIONS_LAUNCH, "sms", "N", "multiprocessors on the GPU"},
    {KEY_NO_PTXAS, OPTIONS_PTXAS, "no-ptxas", NULL, "analysis only; start no assembler"},
    {KEY_PTXAS, OPTIONS_PTXAS, "ptxas", "PATH", "the assembler to run"},
    {KEY_XPTXAS, OPTIONS_PTXAS, "Xptxas", "ARG", "pass this on to ptxas; repeatable"},
    {KEY_PTXAS_LOG, OPTIONS_LOG, "ptxas-log", "FILE", "take ptxas's figures from a saved build log"},
    {KEY_NVCC, OPTIONS_INPUT, "nvcc", "PATH", "the compiler for .cu files"},
    {'I', OPTIONS_INPUT, NULL, "DIR", "where nvcc looks for headers; repeatable"},
    {'D', OPTIONS_INPUT, NULL, "NAME[=VALUE]", "a macro for nvcc; repeatable"},
    {KEY_XNVCC, OPTIONS_INPUT, "Xnvcc", "ARG", "pass this on to nvcc; repeatable"},
    {KEY_SORT, OPTIONS_RANKING, "sort", "FIELD", "the worst kernels first"},
    {KEY_TOP, OPTIONS_RANKING, "top", "N", "only the N worst (default field: registers)"},
    {KEY_JSON, OPTIONS_JSON, "json", NULL, "print JSON"},
    {'j', OPTIONS_INPUT, "jobs", "N", "use N threads (default: one for each core)"},
    {KEY_COLOR, OPTIONS_COMMON, "color", "WHEN", "auto, always or never"},
    {'h', OPTIONS_COMMON, "help", NULL, "show this text"},
};
// clang-format on

typedef struct {
    Arena *arena;
    Options *options;
    Diagnostics *diagnostics;
    const OptionSpec *spec; // the option being read
} Reader;

static const char *spelling(Arena *arena, const OptionSpec *spec) {
    if (!spec->name)
        return format_string(arena, "-%c", spec->key);
    return format_string(arena, "%s%s", spec->name[0] == 'X' ? "-" : "--", spec->name);
}

static bool bad_value(Reader *reader, const char *value, const char *wanted) {
    return fail(reader->diagnostics, STATUS_BAD_CALL, "%s takes %s, not '%s'",
                spelling(reader->arena, reader->spec), wanted, value);
}

static bool read_number(Reader *reader, const char *value, int64_t low, int64_t high,
                        int64_t *number) {
    return slice_to_number(slice_of(value), low, high, number) ||
           bad_value(reader, value,
                     format_string(reader->arena, "a number from %lld to %lld", (long long)low,
                                   (long long)high));
}

// Returns the word's place in "a, b, c", or -1 after an error.
static int read_choice(Reader *reader, const char *value, const char *choices) {
    Slice rest = slice_of(choices), choice;
    for (int place = 0; slice_next(&rest, ',', &choice); place++)
        if (slice_is(slice_trim(choice), value))
            return place;
    bad_value(reader, value, format_string(reader->arena, "one of %s", choices));
    return -1;
}

static bool read_target(Reader *reader, const char *value) {
    Settings *settings = &reader->options->settings;
    Target target;
    if (!target_parse(slice_of(value), &target))
        return bad_value(reader, value, "an architecture such as sm_90");
    if (!gpu_find(target.number))
        return bad_value(reader, value,
                         format_string(reader->arena, "one of %s", gpu_names(reader->arena)));
    VEC_EACH (earlier, &settings->targets)
        if (target_equals(*earlier, target))
            return true;
    VEC_PUSH(reader->arena, &settings->targets, target);
    return true;
}

// "256", "16,16" or "8,8,4".
static bool read_shape(Reader *reader, const char *value, int64_t largest, uint32_t shape[3]) {
    Slice rest = slice_of(value), part;
    bool sound = rest.length && !slice_ends_with(rest, ",");
    for (int axis = 0; axis < 3; axis++) {
        int64_t size = 1;
        sound = sound && (!slice_next(&rest, ',', &part) ||
                          slice_to_number(slice_trim(part), 1, largest, &size));
        shape[axis] = (uint32_t)size;
    }
    return (sound && !rest.length) || bad_value(reader, value, "a size above 0, as N or X,Y,Z");
}

static bool read_launch_option(Reader *reader, const char *value) {
    enum { LARGEST_SIDE = 1 << 16, MOST_BARRIERS = 16 };
    Options *options = reader->options;
    Settings *settings = &options->settings;
    uint32_t grid[3];
    switch (reader->spec->key) {
    case KEY_BARRIERS:
        return read_number(reader, value, 0, MOST_BARRIERS, &options->barriers);
    case KEY_BLOCK:
        return read_shape(reader, value, LARGEST_SIDE, settings->block);
    case KEY_DYNAMIC_SHARED:
        return read_number(reader, value, 0, INT32_MAX, &settings->dynamic_shared);
    case KEY_GRID:
        if (!read_shape(reader, value, INT32_MAX, grid))
            return false;
        settings->grid = (int64_t)MIN((double)grid[0] * grid[1] * grid[2], 1e15);
        return true;
    case KEY_REGISTERS:
        return read_number(reader, value, 0, LARGEST_SIDE, &options->registers);
    case KEY_SHARED:
        return read_number(reader, value, 0, INT32_MAX, &options->shared);
    default:
        return read_number(reader, value, 1, LARGEST_SIDE, &settings->sms);
    }
}

// "62.5" or "62.5%".
static bool read_percent(Reader *reader, const char *value, double *percent) {
    char *end;
    *percent = strtod(value, &end);
    return (is_digit(*value) && *percent <= 100 && (!*end || string_is(end, "%"))) ||
           bad_value(reader, value, "a percentage from 0 to 100");
}

static bool read_budget_option(Reader *reader, const char *value) {
    Budgets *budgets = &reader->options->budgets;
    switch (reader->spec->key) {
    case KEY_MAX_REGISTERS:
        return read_number(reader, value, 0, INT32_MAX, &budgets->registers);
    case KEY_MAX_SPILL:
        return read_number(reader, value, 0, INT32_MAX, &budgets->spill);
    case KEY_MAX_STACK:
        return read_number(reader, value, 0, INT32_MAX, &budgets->stack);
    case KEY_MIN_OCCUPANCY:
        return read_percent(reader, value, &budgets->occupancy);
    default:
        VEC_PUSH(reader->arena, &reader->options->baselines, value);
        return *value || bad_value(reader, value, "a file's name");
    }
}

// As for nvcc, "-Xptxas -O1,-v" is two arguments.
static void add_tool_arguments(Arena *arena, Strings *arguments, const char *value) {
    Slice rest = slice_of(value);
    for (Slice group, word; slice_next(&rest, ',', &group);)
        while (slice_next(&group, ' ', &word))
            if (word.length)
                VEC_PUSH(arena, arguments, slice_copy(arena, word));
}

// "-Xnvcc '-maxrregcount 32'" and "-Xnvcc -O3,-G" are two arguments each. Other commas and spaces
// belong to a value, as in "arch=compute_90,code=sm_90" and "-I/My Headers".
static void add_nvcc_arguments(Arena *arena, Strings *arguments, const char *value) {
    for (const char *word = value + strspn(value, " "), *end; *word;
         word = end + strspn(end, ", ")) {
        bool holds_spaces = word[0] != '-' || word[1] == 'I' || word[1] == 'D';
        bool holds_options = word[0] == '-' && word[1] == 'X';
        for (end = word + 1; *end; end++)
            if (*end == ' ' ? !holds_spaces || end[1] == '-'
                            : *end == ',' && end[1] == '-' && !holds_options)
                break;
        VEC_PUSH(arena, arguments, slice_copy(arena, (Slice){word, (size_t)(end - word)}));
    }
}

// What to read, and how much of it to show.
static bool read_input_option(Reader *reader, const char *value) {
    Arena *arena = reader->arena;
    Options *options = reader->options;
    Settings *settings = &options->settings;
    int64_t number = 0;
    switch (reader->spec->key) {
    case 'D':
    case 'I':
        VEC_PUSH(arena, &settings->nvcc_arguments,
                 format_string(arena, "-%c%s", reader->spec->key, value));
        return *value || bad_value(reader, value, reader->spec->argument);
    case 'j':
        if (!read_number(reader, value, 1, 4096, &number))
            return false;
        settings->threads = (int)number;
        return true;
    case 'k':
        VEC_PUSH(arena, &settings->kernels, value);
        return true;
    case KEY_MODULE:
        if (!read_number(reader, value, 1, INT32_MAX, &number))
            return false;
        settings->module = (uint32_t)number;
        return true;
    case KEY_NVCC:
        settings->nvcc = value;
        return true;
    case KEY_PTXAS_LOG:
        VEC_PUSH(arena, &settings->ptxas_logs, value);
        return true;
    case KEY_SORT:
        options->sort = sort_field_named(value);
        return options->sort ||
               bad_value(reader, value, format_string(arena, "one of %s", sort_field_names(arena)));
    case KEY_TOP:
        return read_number(reader, value, 1, INT32_MAX, &options->top);
    default:
        add_nvcc_arguments(arena, &settings->nvcc_arguments, value);
        return true;
    }
}

static bool read_option(Reader *reader, const char *value) {
    Arena *arena = reader->arena;
    Options *options = reader->options;
    Settings *settings = &options->settings;
    int choice;
    if (reader->spec->group & (OPTIONS_LAUNCH | OPTIONS_CALCULATOR))
        return read_launch_option(reader, value);
    if (reader->spec->group & OPTIONS_BUDGET)
        return read_budget_option(reader, value);
    if (reader->spec->group & (OPTIONS_INPUT | OPTIONS_LOG | OPTIONS_RANKING))
        return read_input_option(reader, value);
    switch (reader->spec->key) {
    case 'e':
    case 'f':
        VEC_PUSH(arena, &options->steps, (StepSource){reader->spec->key == 'f', value});
        return true;
    case 'h':
        return options->help = true;
    case 'o':
    case KEY_CUBIN:
        *(reader->spec->key == 'o' ? &options->output : &options->cubin) = value;
        return *value || bad_value(reader, value, "a file's name");
    case KEY_ARCH:
        return read_target(reader, value);
    case KEY_COLOR:
        choice = read_choice(reader, value, "auto, always, never");
        options->color = (ColorChoice)MAX(choice, 0);
        return choice >= 0;
    case KEY_FORCE:
        return options->force = true;
    case KEY_JSON:
        return options->json = true;
    case KEY_NO_PTXAS:
        return settings->no_ptxas = true;
    case KEY_PTX:
        VEC_PUSH(arena, &options->edited_ptx, value);
        return true;
    case KEY_PTXAS:
        settings->ptxas = value;
        VEC_PUSH(arena, &options->assemblers, value);
        return true;
    case KEY_VIEW:
        choice = read_choice(reader, value, "ptx, source, sass");
        options->view = (View)MAX(choice, 0);
        return choice >= 0;
    case KEY_SOURCE:
        VEC_PUSH(arena, &settings->sources, value);
        return file_read(arena, value, &(Slice){0}, reader->diagnostics);
    case KEY_SOURCE_DIR:
        VEC_PUSH(arena, &settings->source_folders, value);
        return is_folder(value) || bad_value(reader, value, "a folder");
    default:
        add_tool_arguments(arena, &settings->ptxas_arguments, value);
        return true;
    }
}

// The option that a word names in full. Abbreviations are refused, as a later option could make
// them ambiguous and break a script.
static const OptionSpec *find_spec(const char *word) {
    bool is_long = word[1] == '-' || word[1] == 'X';
    Slice name = slice_of(word + 1 + (word[1] == '-'));
    name.length = strcspn(name.data, "=");
    for (size_t i = 0; i < COUNT_OF(specs); i++)
        if (is_long ? specs[i].name && slice_is(name, specs[i].name) : specs[i].key == word[1])
            return &specs[i];
    return NULL;
}

static const char *describe_for_getopt(Arena *arena, struct option *long_options) {
    Buffer letters = {.arena = arena};
    buffer_print(&letters, "-:"); // Operands come in order, and the errors are ours to print.
    for (const OptionSpec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
        if (spec->key < KEY_ARCH)
            buffer_print(&letters, "%c%s", spec->key, spec->argument ? ":" : "");
        if (spec->name)
            *long_options++ = (struct option){spec->name, spec->argument != NULL, NULL, spec->key};
    }
    return buffer_string(&letters);
}

bool options_parse(Arena *arena, int argc, char **argv, uint32_t groups, Options *options,
                   Diagnostics *diagnostics) {
    struct option long_options[COUNT_OF(specs) + 1] = {0};
    const char *letters = describe_for_getopt(arena, long_options);
    Reader reader = {arena, options, diagnostics, NULL};
    *options = (Options){.settings.dynamic_shared = UNKNOWN,
                         .registers = UNKNOWN,
                         .barriers = 1,
                         .budgets = NO_BUDGETS};
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        int key = strncmp(word, "-X", 2) == 0
                      ? getopt_long_only(argc, argv, letters, long_options, NULL)
                      : getopt_long(argc, argv, letters, long_options, NULL);
        if (key == -1)
            break;
        if (key == KEY_OPERAND) {
            VEC_PUSH(arena, &options->operands, optarg);
            if (groups & OPTIONS_BUILD)
                break;
            continue;
        }
        reader.spec = find_spec(word);
        if (!reader.spec || !(reader.spec->group & (groups | OPTIONS_COMMON)) || key == '?')
            return fail(diagnostics, STATUS_BAD_CALL,
                        "%s has no option '%s'; see `ptxlive %s --help`", argv[0], word, argv[0]);
        if (key == ':')
            return fail(diagnostics, STATUS_BAD_CALL, "%s needs its %s", word,
                        reader.spec->argument);
        if (!read_option(&reader, optarg ? optarg : ""))
            return false;
    }
    for (; optind < argc; optind++) // Whatever follows "--", or belongs to another program.
        VEC_PUSH(arena, &options->operands, argv[optind]);
    return !options->settings.grid || options->settings.sms ||
           fail(diagnostics, STATUS_BAD_CALL, "--grid needs --sms, the number of multiprocessors");
}

bool options_read_steps(Arena *arena, const Options *options, Script *script,
                        Diagnostics *diagnostics) {
    bool sound = true;
    VEC_EACH (source, &options->steps) {
        Slice text = slice_of(source->text);
        const char *name = source->is_file ? file_display_name(source->text) : "-e";
        sound &= (!source->is_file || file_read(arena, source->text, &text, diagnostics)) &&
                 script_parse(arena, name, text, script, diagnostics);
    }
    return sound;
}

void options_print_help(FILE *out, uint32_t groups) {
    Arena arena = {0};
    for (const OptionSpec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
        if (!(spec->group & (groups | OPTIONS_COMMON)))
            continue;
        Buffer usage = {.arena = &arena};
        if (spec->name && spec->key < KEY_ARCH)
            buffer_print(&usage, "-%c, ", spec->key);
        buffer_print(&usage, "%s %s", spelling(&arena, spec), spec->argument ? spec->argument : "");
        fprintf(out, "  %-24s %s\n", buffer_string(&usage), spec->help);
    }
    if (groups & OPTIONS_RANKING)
        fprintf(out, "\nFields: %s\n", sort_field_names(&arena));
    if (groups & OPTIONS_STEPS)
        fprintf(out,
                "\nSteps:\n%s\n\nA PLACE is a line of the input, a label, or FILE:LINE in the "
                "source.\nA RANGE is PLACE or PLACE..PLACE.\n",
                script_forms(&arena));
    arena_free(&arena);
}
