// `cache loads ...` and `cache stores streaming`: hints on global accesses. They change no value.
#include "ptx/target.h"
#include "rewrite/candidates.h"
#include "rewrite/places.h"

enum { PREFETCH_VERSION = 74, OLDEST_RAISED_VERSION = 70 };

typedef struct {
    const char *keyword, *modifier;
    const char *in_machine_code;
    uint32_t first_target; // 0 for the one that is no prefetch size
} CacheHint;

static const CacheHint cache_hints[] = {{"l2-128", ".L2::128B", "LTC128B", 75},
                                        {"l2-256", ".L2::256B", "LTC256B", 80},
                                        {"streaming", ".cs", "EF", 0}};

static const CacheHint *hint_of(const Step *step) {
    const CacheHint *hint = cache_hints;
    while (!step_has(step, hint->keyword))
        hint++;
    return hint;
}

// Code may rely on the operator that it has, as on .cg to see another block's stores. ptxas takes
// none beside an eviction priority.
static bool has_rival(const Opcode *opcode, const CacheHint *hint) {
    static const char *const operators[] = {"ca", "cg", "cs", "lu", "wb", "wt", "L1", "L2"};
    if (hint->first_target)
        return strstr(opcode->text, "::64B") || strstr(opcode->text, "::128B") ||
               strstr(opcode->text, "::256B");
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (opcode_has(opcode, operators[i]) &&
            (operators[i][0] != 'L' || strstr(opcode->text, "::evict_") ||
             strstr(opcode->text, "::no_allocate")))
            return true;
    return false;
}

static bool is_global_access(Facts *facts, uint32_t index, Op op) {
    const Opcode *opcode = instruction_at(facts, index)->opcode;
    return opcode->op == op && is_reachable(facts, index) &&
           (opcode->space == SPACE_GENERIC ? space_touched(facts_values(facts), index)
                                           : opcode->space) == SPACE_GLOBAL;
}

// The manual's place for it: a cache operator follows the space, and a size precedes the type.
static size_t place_for(const Opcode *opcode, const CacheHint *hint) {
    Slice rest = slice_of(opcode->text), part;
    slice_next(&rest, '.', &part);
    size_t length = part.length;
    while (slice_next(&rest, '.', &part) &&
           (hint->first_target ? type_named(part).kind == TYPE_NONE && !lanes_named(part)
                               : slice_is(part, "weak") || slice_is(part, "global")))
        length += 1 + part.length;
    return length;
}

static bool add_hint(Site *site, uint32_t index, const CacheHint *hint) {
    const Instruction *access = instruction_at(site->facts, index);
    if (access->opcode->traits & (ATOMIC | FENCE))
        return pass_over(site, index, "%s is volatile or ordered", quote(site, index));
    if (has_rival(access->opcode, hint))
        return pass_over(site, index, "%s has a hint of its own", quote(site, index));
    const Operand *guard = instruction_guard(access);
    Span span = {guard ? guard->span.end : access->span.begin, access->span.end};
    Slice text = slice_trim(function_text(site->function, span));
    if (!slice_starts_with(text, access->opcode->text))
        return pass_over(site, index, "%s has a gap or a comment in its name", quote(site, index));
    uint32_t at = span.end - (uint32_t)(text.length - place_for(access->opcode, hint));
    replace_text(&site->editor, (Span){at, at}, hint->modifier);
    return true;
}

static bool module_allows(Site *site, const CacheHint *hint) {
    const Module *module = site->function->module;
    uint32_t target = module_target(module).number;
    if ((target ? target : DEFAULT_TARGET.number) < hint->first_target)
        return refuse(site, NONE, "%s needs .target sm_%u or later", hint->modifier,
                      hint->first_target);
    if (hint->first_target && module->version && module->version < OLDEST_RAISED_VERSION)
        return refuse(site, NONE,
                      "%s needs .version 7.4, and raising one this old could change what the code "
                      "means",
                      hint->modifier);
    if (hint->first_target && raise_version(&site->editor, PREFETCH_VERSION))
        site->outcome->detail = ".version was raised to 7.4 for the hint";
    return true;
}

static void apply_cache(Site *site) {
    const CacheHint *hint = hint_of(site->step);
    bool is_load = step_has(site->step, "loads");
    const bool *in_range = instructions_in_range(site);
    uint32_t acted_before = site->outcome->acted_on;
    for (uint32_t i = 0; i < site->function->code.count; i++)
        if (in_range[i] && is_global_access(site->facts, i, is_load ? OP_LD : OP_ST) &&
            add_hint(site, i, hint))
            acted(site, is_load ? "load" : "store");
    if (site->outcome->acted_on > acted_before && module_allows(site, hint))
        expect(site, (Effect){.mnemonic = is_load ? "LD" : "ST",
                              .modifier = hint->in_machine_code,
                              .if_missing = "no access in the machine code has the hint"});
}

static const char *cache_in_source(const SourceQuery *query) {
    const CacheHint *hint = hint_of(query->step);
    bool is_load = step_has(query->step, "loads");
    if (query->language == IN_TRITON && !hint->first_target)
        return is_load ? "eviction_policy=\"evict_first\" in tl.load"
                       : "cache_modifier=\".cs\" in tl.store";
    if (query->language != IN_CUDA)
        return NULL;
    if (hint->first_target)
        return format_string(query->arena, "load with asm(\"ld.global%s ...\")", hint->modifier);
    return is_load ? "load with __ldcs(p)" : "store with __stcs(p, value)";
}

static bool may_hint(const Proposer *proposer, Op op, const CacheHint *hint) {
    EACH_ID (index, proposer->functions)
        VEC_EACH (access, &proposer->kernel->module->functions.items[index]->code)
            if (access->opcode->op == op && !has_traits(access, ATOMIC | FENCE) &&
                (access->opcode->space == SPACE_GLOBAL || access->opcode->space == SPACE_GENERIC) &&
                !has_rival(access->opcode, hint))
                return true;
    return false;
}

static void propose_load_hints(Proposer *proposer) {
    const CacheHint *larger = &cache_hints[1], *streaming = &cache_hints[2];
    if (module_target(proposer->kernel->module).number >= larger->first_target &&
        may_hint(proposer, OP_LD, larger)) {
        add_sized_move(proposer, (Move){SLOT_CACHE, 10, .family = "cache loads l2-%u"}, 256);
        add_sized_move(proposer, (Move){SLOT_CACHE, 40, .family = "cache loads l2-%u"}, 128);
    }
    if (may_hint(proposer, OP_LD, streaming))
        add_move(proposer, (Move){SLOT_CACHE, 30, .step = "cache loads streaming"});
}

static void propose_store_hints(Proposer *proposer) {
    if (may_hint(proposer, OP_ST, &cache_hints[2]))
        add_move(proposer, (Move){SLOT_STORES, 20, .step = "cache stores streaming"});
}

const StepSpec step_cache_loads = {
    .form = "cache loads l2-128|l2-256|streaming [in RANGE]",
    .apply = apply_cache,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such load of global memory",
    .effect = EFFECT_INSTRUCTION,
    .in_source = cache_in_source,
    .for_tune = propose_load_hints,
};

const StepSpec step_cache_stores = {
    .form = "cache stores streaming [in RANGE]",
    .apply = apply_cache,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such store to global memory",
    .effect = EFFECT_INSTRUCTION,
    .in_source = cache_in_source,
    .for_tune = propose_store_hints,
};
