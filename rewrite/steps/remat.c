// `remat`: computes values again at their uses, instead of keeping them in registers.
//
// ptxas would see that the copy equals the original, and keep the register after all. So the copy
// starts from `prmt x, 0, 0x3210`, which is x in a form that ptxas does not see through.
#include "analysis/dead_code.h"
#include "rewrite/candidates.h"
#include "rewrite/legality.h"
#include "rewrite/steps/chosen_values.h"

enum { LONGEST_FORMULA = 8 };

// How to compute a value again.
typedef struct {
    uint32_t steps[LONGEST_FORMULA]; // instructions, operands before their users
    uint32_t step_count;
    uint32_t extra_slots; // of the inputs that must now live longer
} Formula;

typedef struct {
    Site *site;
    const Webs *webs;
    bool *is_at_hand; // by web: live at the peak anyway, and staying so
} Remat;

// The one write of an operand's register, if it always runs before the reader; else NONE. Such a
// register holds the same value wherever the reader's result is used.
static uint32_t settled_writer(const Remat *r, uint32_t reader, const Operand *operand) {
    uint32_t writer = facts_only_writers(r->site->facts)[operand->id];
    return writer != NONE && always_precedes(r->site->facts, writer, reader) ? writer : NONE;
}

// Why an instruction cannot be run again elsewhere; NULL if it can.
static const char *why_unrepeatable(const Remat *r, uint32_t index) {
    Site *site = r->site;
    const Instruction *instruction = instruction_at(site->facts, index);
    if (!is_pure(site->function, instruction))
        return "it depends on more than its operands";
    OPERANDS_OF (operand, instruction) {
        if (operand->flags & IS_WRITTEN &&
            (operand != instruction->operands || operand->flags & IN_VECTOR))
            return "it has several results";
        if (reads_register(operand) && settled_writer(r, index, operand) == NONE)
            return "an operand may have changed by then";
        if (operand->kind == OPERAND_REGISTER && !is_plain_register(site->function, operand->id))
            return "it has a vector or 8-bit operand";
    }
    return NULL;
}

static bool in_formula(const Formula *formula, uint32_t index) {
    return list_contains((IdList){formula->steps, formula->step_count}, index);
}

// Adds an instruction, after those of its operands that are cheaper to compute than to keep.
// The depth is at most LONGEST_FORMULA.
// NOLINTNEXTLINE(misc-no-recursion)
static void add_step(const Remat *r, Formula *formula, uint32_t index, uint32_t room) {
    Site *site = r->site;
    OPERANDS_OF (operand, instruction_at(site->facts, index)) {
        uint32_t writer = reads_register(operand) ? settled_writer(r, index, operand) : NONE;
        uint32_t web = web_read(r->webs, index, operand);
        if (writer == NONE || in_formula(formula, writer) ||
            (r->is_at_hand[web] && !is_free_value(site, web)))
            continue;
        Formula longer = *formula;
        uint32_t slots = MAX(register_slots(site->function, operand->id), 1);
        bool may_expand = formula->step_count + 1 < room && !why_unrepeatable(r, writer) &&
                          instruction_at(site->facts, writer)->opcode->latency != LATENCY_SPECIAL &&
                          !handles_loose_product(site, writer);
        if (may_expand)
            add_step(r, &longer, writer, room - 1);
        if (may_expand && longer.extra_slots < formula->extra_slots + slots)
            *formula = longer;
        else
            formula->extra_slots += slots;
    }
    formula->steps[formula->step_count++] = index;
}

static Formula formula_for(const Remat *r, ChosenValue value) {
    Formula formula = {0};
    add_step(r, &formula, sole_writer(r->site->facts, value.web), LONGEST_FORMULA);
    return formula;
}

// The webs that a formula reads and does not compute.
static void add_inputs(const Remat *r, const Formula *formula, IdVec *inputs) {
    for (uint32_t i = 0; i < formula->step_count; i++)
        OPERANDS_OF (operand, instruction_at(r->site->facts, formula->steps[i]))
            if (reads_register(operand) &&
                !in_formula(formula, settled_writer(r, formula->steps[i], operand)))
                VEC_PUSH(r->site->arena, inputs, web_read(r->webs, formula->steps[i], operand));
}

static const char *why_impossible(const Remat *r, ChosenValue value) {
    Site *site = r->site;
    uint32_t writer = sole_writer(site->facts, value.web);
    const char *name = register_name(site->facts->arena, site->function, value.reg), *why;
    if (writer == NONE)
        return format_string(site->arena,
                             "%s gets its value in more than one place, or under a guard", name);
    if ((why = why_unrepeatable(r, writer)))
        return format_string(site->arena, "%s cannot be run again: %s", quote(site, writer), why);
    Formula formula = formula_for(r, value);
    EACH_ID (reader, lists_at(r->webs->readers, value.web)) {
        if (!always_precedes(site->facts, writer, reader))
            return format_string(site->arena, "%s does not always run before %s",
                                 quote(site, writer), quote(site, reader));
        for (uint32_t i = 0; i < formula.step_count; i++)
            if (name_lost_at(site->function, formula.steps[i],
                             point_before(&site->editor, reader).offset)
                    .length)
                return format_string(site->arena, "the names in %s mean something else at %s",
                                     quote(site, formula.steps[i]), quote(site, reader));
    }
    return why_untouchable(site, value);
}

// Ranks values by the work to recompute them for each register saved. An input that many of them
// share is cheap to keep.
static void rank_by_gain(const Remat *r, ChosenValues *values) {
    Site *site = r->site;
    uint32_t *sharers = ARENA_ARRAY(site->facts->arena, uint32_t, r->webs->count), kept = 0;
    IdVec *inputs = ARENA_ARRAY(site->arena, IdVec, values->count);
    for (uint32_t i = 0; i < values->count; i++) {
        Formula formula = formula_for(r, values->items[i]);
        add_inputs(r, &formula, &inputs[i]);
        EACH_ID (input, inputs[i])
            sharers[input]++;
    }
    for (uint32_t i = 0; i < values->count; i++) {
        ChosenValue value = values->items[i];
        Formula formula = formula_for(r, value);
        double gain = register_slots(site->function, value.reg), work = 0,
               least_shared = site->step->count;
        EACH_ID (input, inputs[i])
            if (!r->is_at_hand[input])
                least_shared = MIN(least_shared, sharers[input]);
        gain -= formula.extra_slots / least_shared;
        EACH_ID (reader, lists_at(r->webs->readers, value.web))
            work += run_weight(site->facts, reader) * formula.step_count;
        value.cost = work / gain;
        if (gain > 0 && !is_free_value(site, value.web))
            values->items[kept++] = value;
    }
    values->count = kept;
}

static ChosenValues choose(Remat *r) {
    Site *site = r->site;
    ChosenValues candidates = candidate_values(site), chosen = {0};
    bool by_name = site->step->names.count;
    if (by_name)
        VEC_EACH (value, &candidates)
            r->is_at_hand[value->web] = false;
    VEC_EACH (value, &candidates)
        if (value_is_usable(site, *value, why_impossible(r, *value)))
            VEC_PUSH(site->arena, &chosen, *value);
    if (!by_name)
        rank_by_gain(r, &chosen);
    keep_best(site, &chosen);
    return chosen;
}

// A copy of a register that ptxas cannot tell from another value; none for a narrow one.
// The selector ignores the second operand, so `salt` only keeps one place's copy apart from
// another's.
static Term disguise(Builder out, Term value, uint32_t salt) {
    if (value.type.bits < 32)
        return NO_TERM;
    bool is_wide = value.type.bits == 64;
    Term low = temporary(out.editor, 32), high = is_wide ? temporary(out.editor, 32) : NO_TERM;
    if (is_wide)
        build_move(out, pair_term(low, high), value);
    build(commented(out, "a copy that ptxas will not merge"), "prmt", B32, low,
          is_wide ? low : value, immediate(salt), hexadecimal(0x3210));
    if (!is_wide)
        return low;
    Term whole = temporary(out.editor, 64);
    build_move(out, whole, pair_term(low, high));
    return whole;
}

static uint32_t bits_of(const Site *site, const Operand *operand) {
    return register_declaration(site->function, operand->id)->type.bits;
}

static void recompute_before(const Remat *r, const Formula *formula, uint32_t reader) {
    Site *site = r->site;
    Editor *editor = &site->editor;
    Insertion insertion = insertion_open(editor, point_before(editor, reader));
    Term results[LONGEST_FORMULA] = {0};
    bool disguised[LONGEST_FORMULA] = {0};
    for (uint32_t step = 0; step < formula->step_count; step++) {
        uint32_t index = formula->steps[step];
        const Instruction *instruction = instruction_at(site->facts, index);
        Term *names = ARENA_ARRAY(site->arena, Term, instruction->operand_count);
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            const Operand *operand = &instruction->operands[i];
            uint32_t writer = reads_register(operand) ? settled_writer(r, index, operand) : NONE;
            for (uint32_t earlier = 0; earlier < step; earlier++)
                if (formula->steps[earlier] == writer) {
                    names[i] = results[earlier];
                    disguised[step] |= disguised[earlier];
                }
            if (writer == NONE || disguised[step] ||
                is_free_value(site, web_read(r->webs, index, operand)))
                continue;
            Term value = is_present(names[i]) ? names[i] : register_term(editor, operand->id);
            Term copy = disguise(builder_at(editor, insertion.point), value,
                                 site->facts->cfg.block_of[reader]);
            disguised[step] = is_present(copy);
            names[i] = disguised[step] ? copy : names[i];
        }
        if (step + 1 < formula->step_count)
            names[0] = results[step] = temporary(editor, bits_of(site, &instruction->operands[0]));
        insert_copy(&insertion, index, NO_TERM, names);
    }
    insertion_close(&insertion);
}

static Remat start_remat(Site *site) {
    Facts *facts = site->facts;
    Remat r = {site, facts_webs(facts), ARENA_ARRAY(facts->arena, bool, facts_webs(facts)->count)};
    LiveValues live = values_live_before(facts, facts->pressure.peak_at);
    VEC_EACH (value, &live)
        if (value->web != NONE)
            r.is_at_hand[value->web] = true;
    return r;
}

static void apply_remat(Site *site) {
    if (!site->function->code.count)
        return;
    Remat r = start_remat(site);
    ChosenValues values = choose(&r);
    Formula *formulas = ARENA_ARRAY(site->arena, Formula, values.count);
    IdVec inputs = {0};
    for (uint32_t i = 0; i < values.count; i++) {
        formulas[i] = formula_for(&r, values.items[i]);
        add_inputs(&r, &formulas[i], &inputs);
    }

    // An original goes, with all that fed only it, unless it is used at once or by another formula.
    bool *gone = ARENA_ARRAY(site->facts->arena, bool, site->function->code.count);
    VEC_EACH (value, &values) {
        uint32_t writer = sole_writer(site->facts, value->web);
        gone[writer] = !list_contains(AS_LIST(inputs), value->web) &&
                       !is_close(site, writer, lists_at(r.webs->readers, value->web).items[0]);
    }
    const bool *dead = newly_dead(site->facts, gone, &inputs);
    for (uint32_t i = 0; i < site->function->code.count; i++)
        if ((gone[i] |= dead[i]))
            remove_instruction(&site->editor, i);

    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t writer = sole_writer(site->facts, values.items[i].web),
                 previous = gone[writer] ? NONE : writer;
        EACH_ID (reader, lists_at(r.webs->readers, values.items[i].web)) {
            if (gone[reader] || reader == previous)
                continue;
            if (!is_close(site, previous, reader))
                recompute_before(&r, &formulas[i], reader);
            previous = reader;
        }
        acted(site, "value");
    }
    if (values.count)
        expect(site, (Effect){0});
}

static void advise_remat(Adviser *adviser) {
    add_idea(adviser, (Idea){AIM_PRESSURE, 50, "remat %u", .most = adviser->peak, .is_rough = true,
                             .value_action = "recompute"});
}

static void propose_remats(Proposer *proposer) {
    static const uint32_t counts[] = {8, 16, 4};
    for (size_t i = 0; proposer->lacks_registers && i < COUNT_OF(counts); i++)
        if (counts[i] < proposer->peak)
            add_sized_move(proposer, (Move){SLOT_PRESSURE, 20, .family = "remat %u"}, counts[i]);
}

const StepSpec step_remat_best = {
    .form = "remat N",
    .largest = 1024,
    .apply = apply_remat,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "nothing that is live at the peak can be recomputed to advantage",
    .effect = EFFECT_OWN_CODE,
    .source_words = {[IN_CUDA] =
                         "compute addresses and indices where they are used, not once at the top",
                     [IN_TRITON] = "compute offsets and masks inside the loop, under tl.range(..., "
                                   "disable_licm=True)",
                     [IN_WARP] = "compute indices where they are used, not once at the top"},
    .for_explain = advise_remat,
    .for_tune = propose_remats,
};

const StepSpec step_remat = {
    .form = "remat REG...",
    .arguments = {&register_argument},
    .apply = apply_remat,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such register",
    .effect = EFFECT_OWN_CODE,
};
