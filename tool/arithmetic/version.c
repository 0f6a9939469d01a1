#include "tool/arithmetic/version.h"

#include "ptx/coarse.h"

struct Survey {
    bool is_made, has_product;
    uint32_t choice;  // the first instruction that leaves one, or NONE
    uint32_t far_sum; // the first sum that a product from another function could reach, or NONE
};

ModuleVersion *version_new(Arena *arena, Lineage lineage, uint32_t module) {
    const Module *own = lineage.draft.file->modules.items[module];
    uint32_t count = own->functions.count;
    ModuleVersion *version = ARENA_NEW(arena, ModuleVersion);
    *version = (ModuleVersion){.arena = arena,
                               .lineage = lineage,
                               .module = own,
                               .options = draft_options(&lineage.draft, module),
                               .graph = call_graph_build(arena, own),
                               .tree = set_new(arena, count),
                               .surveys = ARENA_ARRAY(arena, Survey, count),
                               .leeways = ARENA_ARRAY(arena, Leeway *, count)};
    VEC_EACH (function, &own->functions)
        *name_map_slot(arena, &version->functions, slice_of((*function)->name)) =
            (*function)->index;
    return version;
}

const Function *version_function(const ModuleVersion *version, const char *name) {
    uint32_t index = name_map_get(&version->functions, slice_of(name));
    if (index == NONE)
        index = name_map_get(&version->functions, name_before_coarsening(name));
    return index == NONE ? NULL : version->module->functions.items[index];
}

IdVec version_tree(ModuleVersion *version, const Function *root) {
    set_clear(&version->tree);
    set_add(&version->tree, root->index);
    add_callees(&version->graph, &version->tree);
    IdVec tree = {version->tree.items, version->tree.count, 0};
    VEC_SEAL(version->arena, &tree);
    return tree;
}

bool *changed_functions(const ModuleVersion *original, const ModuleVersion *rewritten) {
    bool *is_changed = ARENA_ARRAY(rewritten->arena, bool, rewritten->module->functions.count);
    VEC_EACH (function, &rewritten->module->functions) {
        const Function *twin = version_function(original, (*function)->name);
        is_changed[(*function)->index] = !twin || rewritten->options.count ||
                                         !slice_equals(function_text(twin, twin->span),
                                                       function_text(*function, (*function)->span));
    }
    return is_changed;
}

bool runs_any(ModuleVersion *version, const Function *root, const bool *is_marked) {
    IdVec tree = version_tree(version, root);
    EACH_ID (member, tree)
        if (is_marked[member])
            return true;
    return false;
}

const Leeway *version_leeway(ModuleVersion *version, uint32_t function) {
    if (!version->leeways[function])
        version->leeways[function] =
            leeway_analyse(facts_new(version->arena, version->module->functions.items[function]));
    return version->leeways[function];
}

static void find_choices(Survey *survey, const Function *function) {
    Arena scratch = {0};
    const Leeway *leeway = leeway_analyse(facts_new(&scratch, function));
    for (uint32_t i = function->code.count; i--;) {
        if (leaves_a_choice(leeway, i))
            survey->choice = i;
        if (leeway_kind(function->code.items[i].opcode) == LEEWAY_SUM &&
            (prospects_at(leeway, i, 1) | prospects_at(leeway, i, 2)) & MAY_CROSS_CALL)
            survey->far_sum = i;
    }
    arena_free(&scratch);
}

// Most functions are never read in the machine code, so their analyses are not kept.
static const Survey *survey_of(ModuleVersion *version, uint32_t index) {
    const Function *function = version->module->functions.items[index];
    Survey *survey = &version->surveys[index];
    if (survey->is_made)
        return survey;
    *survey = (Survey){.is_made = true, .choice = NONE, .far_sum = NONE};
    bool has_leeway = false;
    VEC_EACH (instruction, &function->code) {
        LeewayKind kind = leeway_kind(instruction->opcode);
        survey->has_product |= kind == LEEWAY_PRODUCT;
        has_leeway |= kind > LEEWAY_SUM ||
                      (kind == LEEWAY_SUM && (!function->is_kernel || function->calls.count));
    }
    if (has_leeway)
        find_choices(survey, function);
    return survey;
}

InstructionIn first_choice(ModuleVersion *version, const Function *root) {
    IdVec tree = version_tree(version, root);
    InstructionIn far_sum = {0};
    uint32_t with_products = 0;
    EACH_ID (index, tree) {
        const Survey *survey = survey_of(version, index);
        if (survey->choice != NONE)
            return (InstructionIn){version->module->functions.items[index], survey->choice};
        with_products += survey->has_product;
    }
    EACH_ID (index, tree) {
        const Survey *survey = survey_of(version, index);
        if (!far_sum.function && survey->far_sum != NONE && with_products > survey->has_product)
            far_sum = (InstructionIn){version->module->functions.items[index], survey->far_sum};
    }
    return far_sum;
}

uint32_t version_origin(const ModuleVersion *version, const Instruction *instruction) {
    const Lineage *lineage = &version->lineage;
    uint32_t offset = draft_original_offset(&lineage->draft, instruction);
    if (offset == NONE || !lineage->pinned_original)
        return offset;
    return draft_original_offset(lineage->pinned_original,
                                 &(Instruction){.span = {offset, offset}});
}
