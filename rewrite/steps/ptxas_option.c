// `ptxas OPTION`: edits no text, but has the kernel's whole module assembled with one more option.
#include "rewrite/candidates.h"
#include "rewrite/site.h"

static const char usage_level[] = "--register-usage-level=";

// Each has one spelling, so that equal options are equal words.
static bool is_option(const char *word) {
    if (!slice_starts_with(slice_of(word), usage_level))
        return string_is(word, "-O1") || string_is(word, "-O2");
    const char *level = word + strlen(usage_level);
    return string_is(level, "10") || (is_digit(level[0]) && !level[1]);
}

static bool are_of_one_kind(const char *first, const char *second) {
    return slice_starts_with(slice_of(first), usage_level) ==
           slice_starts_with(slice_of(second), usage_level);
}

static void set_option(Site *site) {
    const char *option = site->step->names.items[0];
    VEC_EACH (earlier, site->module_options)
        if (!string_is(*earlier, option) && are_of_one_kind(*earlier, option)) {
            refuse(site, NONE,
                   "an earlier step gives its module `ptxas %s`, and it cannot have both",
                   *earlier);
            return;
        }
    strings_add_once(site->arena, site->module_options, option);
    acted(site, NULL);
    site->outcome->detail = "for the whole module";
}

static void propose_options(Proposer *proposer) {
    static const uint32_t levels[] = {10, 0, 7, 3};
    add_move(proposer, (Move){SLOT_LEVEL, .step = "ptxas -O1"});
    add_move(proposer, (Move){SLOT_LEVEL, .step = "ptxas -O2", .odds = ODDS_LONG});
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        add_sized_move(proposer,
                       (Move){SLOT_USAGE, .family = "ptxas --register-usage-level=%u",
                              .odds = i ? ODDS_LONG : ODDS_FAIR},
                       levels[i]);
}

static const char *option_in_source(const SourceQuery *query) {
    return query->language == IN_WARP
               ? NULL
               : format_string(query->arena,
                               query->language == IN_TRITON ? "ptx_options=\"%s\" at the launch"
                                                            : "-Xptxas %s for its source file",
                               query->step->names.items[0]);
}

static const ArgumentKind option_argument = {
    "OPTION", "-O1, -O2 or --register-usage-level=N, with N from 0 to 10", is_option};

const StepSpec step_ptxas = {
    .form = "ptxas OPTION",
    .arguments = {&option_argument},
    .apply = set_option,
    .nothing_found = "no kernel is selected",
    .sets_option = true,
    .in_source = option_in_source,
    .for_tune = propose_options,
};
