// `specialize`: a second body for one set of sizes, behind a test at entry.
#include "rewrite/steps/specialize/folded_body.h"
#include "rewrite/steps/specialize/proposals.h"

typedef struct {
    Builder out;
    Term matches;
    uint32_t count;
} EntryTest;

static void test_equal(EntryTest *test, Term value, uint64_t wanted) {
    Editor *editor = test->out.editor;
    Term matches = temporary(editor, 1), literal = immediate(as_signed(wanted, value.type.bits));
    if (test->count++)
        build(test->out, "setp.eq.and", value.type, matches, value, literal, test->matches);
    else
        build(test->out, "setp.eq", value.type, matches, value, literal);
    test->matches = matches;
}

static void test_sizes(EntryTest *test, const char *name, const GivenSize sizes[3]) {
    Editor *editor = test->out.editor;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!sizes[axis].is_used || sizes[axis].is_enforced)
            continue;
        Term size = temporary(editor, 32);
        build(test->out, "mov", U32, size,
              symbol_term(format_string(editor->arena, "%s.%c", name, 'x' + axis)));
        test_equal(test, size, sizes[axis].size);
    }
}

// Only what the body relies on is tested.
static EntryTest test_givens(Site *site, const Givens *givens) {
    Editor *editor = &site->editor;
    Point entry = point_at_entry(editor), first = point_before(editor, 0);
    EntryTest test = {.out = builder_at(editor, first.offset < entry.offset ? first : entry)};
    VEC_EACH (given, &givens->values) {
        ParameterPart member = given->member;
        if (!given->is_used)
            continue;
        Span name = site->function->declarations.items[member.parameter].name;
        Term parameter = symbol_term(slice_copy(site->arena, function_text(site->function, name)));
        Term value = temporary(editor, MAX(member.bits, 16));
        build(test.out, "ld.param", ((Type){TYPE_UNSIGNED, (uint8_t)member.bits}), value,
              address_term(parameter, member.offset));
        test_equal(&test, value, given->value);
    }
    test_sizes(&test, "%ntid", givens->block);
    test_sizes(&test, "%nctaid", givens->grid);
    return test;
}

static void apply_specialize(Site *site) {
    Givens givens;
    if (!read_givens(site, &givens))
        return;
    FoldPlan plan = plan_folds(site->facts, &givens);
    if (!needs_test(&givens)) {
        if (!plan.divisions && !plan.branches && !plan.narrowed)
            return;
        fold_in_place(site, &plan);
    } else if (can_copy_body(site)) {
        EntryTest test = test_givens(site, &givens);
        Term body = append_folded_body(site, &plan);
        build(guarded(test.out, test.matches), "bra.uni", UNTYPED, body);
    }
    acted(site, "kernel");
    site->outcome->detail =
        site->outcome->acted_on > 1
            ? NULL
            : format_string(site->arena, "%u division%s and %u condition%s folded", plan.divisions,
                            plural(plan.divisions), plan.branches, plural(plan.branches));
    if (needs_test(&givens))
        expect(site, (Effect){0});
}

static bool is_setting(const char *word) {
    return parse_value_argument(word, &(ValueArgument){0});
}

static bool are_sizes(const char *word) {
    return parse_sizes(word, (uint32_t[3]){0});
}

static const ArgumentKind setting_argument = {
    "P[+OFFSET]=VALUE...", "a parameter's number from 1 and an integer, as in 3=1024 or 1+8=-1",
    is_setting};
static const ArgumentKind sizes_argument = {"X,Y,Z", "sizes from 1, as in 256,1,1", are_sizes};

const StepSpec step_specialize = {
    .form = "specialize [P[+OFFSET]=VALUE...] [block X,Y,Z] [grid X,Y,Z]",
    .arguments = {&setting_argument, &sizes_argument},
    .apply = apply_specialize,
    .extent = ON_KERNELS,
    .nothing_found = "the kernel reads none of these values, and has no division to fold",
    .effect = EFFECT_OWN_CODE,
    .in_source = specialize_in_source,
    .for_explain = advise_specialize,
    .for_tune = propose_specialize,
};
