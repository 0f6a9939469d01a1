#include "tool/explain/advised_values.h"

#include "analysis/facts.h"
#include "tool/peak/value_names.h"

#include <stdlib.h>

static uint32_t position_of(const Locator *locator, const AdvisedValues *value) {
    uint32_t position = 0;
    while (position + 1 < locator->tree.count &&
           !string_is(tree_function(locator, position)->name, value->function))
        position++;
    return position;
}

// A line makes addresses and operands too, on the way to its result. Those it also uses.
static bool is_used_by_its_line(Locator *locator, Facts *facts, const AdvisedValues *value) {
    const Webs *webs = facts_webs(facts);
    ACCESSES_OF (access, &facts->accesses, value->instruction) {
        uint32_t web = access->kind == ACCESS_READ ? NONE : web_of(webs, access);
        if (web == NONE)
            continue;
        EACH_ID (reader, lists_at(webs->readers, web)) {
            Whence use = locate_instruction(locator, position_of(locator, value), reader);
            if (reader != value->instruction && same_user_line(&use, &value->made))
                return true;
        }
    }
    return false;
}

static const char *name_of(Locator *locator, Facts *facts, const AdvisedValues *value) {
    if (!value->made.text)
        return NULL;
    Assignment assignment = assignment_on(slice_of(value->made.text),
                                          slice_ends_with(slice_of(value->made.file), ".py"));
    bool is_load = has_traits(instruction_at(facts, value->instruction), LOADS);
    // A loop's head makes counters and offsets that are no variable's.
    bool is_result = is_load ? assignment.is_copy : !assignment.is_in_for;
    return assignment.name.length && is_result && !is_used_by_its_line(locator, facts, value)
               ? slice_copy(locator->arena, assignment.name)
               : NULL;
}

static bool are_alike(const AdvisedValues *a, const AdvisedValues *b) {
    return string_is(a->action, b->action) && same_user_line(&a->made, &b->made) &&
           !a->name == !b->name;
}

static int compare_groups(const void *first, const void *second) {
    const AdvisedValues *a = first, *b = second;
    int order = strcmp(b->action, a->action);
    order = order ? order : ORDER(b->count, a->count);
    return order ? order : ORDER(a->instruction, b->instruction);
}

// `facts` is by position in the tree, and is filled in as needed.
static void place_values(Locator *locator, Facts **facts, Advice *advice) {
    AdvisedValues *groups = advice->values.items;
    uint32_t count = 0;
    VEC_EACH (value, &advice->values) {
        uint32_t position = position_of(locator, value);
        if (!facts[position])
            facts[position] = facts_new(locator->scratch, tree_function(locator, position));
        value->made = locate_instruction(locator, position, value->instruction);
        value->name = name_of(locator, facts[position], value);
        uint32_t group = 0;
        while (group < count && !are_alike(&groups[group], value))
            group++;
        if (group == count)
            groups[count++] = *value;
        else
            groups[group].count++;
    }
    advice->values.count = count;
    VEC_SORT(&advice->values, compare_groups);
}

void place_advised_values(Locator *locator, Explanation *explanation) {
    Facts **facts = ARENA_ARRAY(locator->scratch, Facts *, locator->tree.count);
    VEC_EACH (advice, &explanation->advice)
        place_values(locator, facts, advice);
}
