#include "tool/arithmetic/comparison.h"

#include "tool/results/findings.h"

// The two versions under one compilation.
typedef struct {
    ObjectCode *objects[2]; // NULL for a rewrite that leaves ptxas no choice
    bool is_read;
    bool lacks_options; // that the steps give
} ObjectPair;

typedef struct {
    const char *nvdisasm;
    ObjectPair *pairs;
} PairWork;

static void assemble_one(void *context, uint32_t index) {
    ObjectCode *object = ((PairWork *)context)->pairs[index / 2].objects[index % 2];
    if (object)
        object_assemble(object);
}

static void disassemble_one(void *context, uint32_t index) {
    const PairWork *work = context;
    ObjectCode *object = work->pairs[index / 2].objects[index % 2];
    if (object && work->pairs[index / 2].is_read)
        object_disassemble(object, work->nvdisasm);
}

static bool leaves_choices(const ModuleCheck *check) {
    VEC_EACH (stake, &check->stakes)
        if (stake->is_due && first_choice(check->rewritten,
                                          version_function(check->rewritten, stake->verdict.kernel))
                                 .function)
            return true;
    return false;
}

static ObjectPair *make_pairs(Arena *arena, const ModuleCheck *check,
                              const Compilations *compilations) {
    const ArithmeticJob *job = check->job;
    uint32_t originals = job->baseline->compilations.count;
    Strings kernels = kernels_due(check);
    bool needs_code = leaves_choices(check);
    ObjectPair *pairs = ARENA_ARRAY(arena, ObjectPair, compilations->count);
    for (uint32_t i = 0; i < compilations->count; i++) {
        pairs[i].objects[0] =
            baseline_object(job->baseline, check->module, i % originals, &kernels);
        pairs[i].lacks_options = i >= originals;
        if (needs_code)
            pairs[i].objects[1] =
                object_new(arena, job->baseline->session, check->rewritten->lineage.draft.file,
                           check->module, compilations->items[i], &kernels);
    }
    return pairs;
}

static bool has_same_code(const ModuleCheck *check, const ObjectPair *pair, const Stake *stake) {
    const char *name = stake->verdict.kernel;
    return pair->objects[1] && tree_hash(check->original, pair->objects[0], name) ==
                                   tree_hash(check->rewritten, pair->objects[1], name);
}

static const ObjectCode *failed_object(const ObjectPair *pair) {
    for (int side = 0; side < 2; side++)
        if (pair->objects[side] && object_failure(pair->objects[side]))
            return pair->objects[side];
    return NULL;
}

static const char *describe(PtxasChoice choice) {
    static const char *const words[] = {
        [CHOSE_NO_CODE] = "folds or merges it away",
        [CHOSE_AS_WRITTEN] = "computes it as it is written",
        [CHOSE_FIRST_PRODUCT] = "fuses it with the multiply that makes its first source",
        [CHOSE_SECOND_PRODUCT] = "fuses it with the multiply that makes its second source",
        [CHOSE_SOME_PRODUCT] = "fuses it with one of several multiplies",
        [CHOSE_SCALING] = "merges it with a later multiply by a power of two",
        [CHOSE_VARIOUSLY] = "treats its copies in different ways",
    };
    return words[choice];
}

static const char *describe_difference(Arena *arena, PtxasChoice before, PtxasChoice after) {
    if (before != after)
        return format_string(arena, "%s in the original, but %s in the rewrite", describe(before),
                             describe(after));
    if (before == CHOSE_SOME_PRODUCT || before == CHOSE_VARIOUSLY)
        return format_string(arena, "%s, and perhaps not in the rewrite as in the original",
                             describe(before));
    return "may fold or merge some of its copies away, and other ones in the rewrite";
}

static void note_difference(const ModuleCheck *check, Stake *stake, const ObjectPair *pair,
                            PtxasChoice original, const Treatment *rewritten) {
    Arena *arena = check->arena;
    VEC_PUSH(arena, &stake->differences, rewritten->origin);
    if (stake->verdict.outcome != ARITHMETIC_REFUSED)
        refuse_stake(
            check, stake, rewritten->origin,
            format_string(arena, "may give other last bits: on %s%s, ptxas %s",
                          target_name(arena, pair->objects[0]->assembly.target),
                          pair->lacks_options ? ", should the PTX be assembled without the option"
                                              : "",
                          rewritten->is_unreadable
                              ? "may regroup it with the multiply of integers that takes its bits"
                              : describe_difference(arena, original, rewritten->choice)));
}

static void compare_stake(const ModuleCheck *check, Stake *stake, const ObjectPair *pair) {
    Arena scratch = {0};
    const char *name = stake->verdict.kernel;
    Treatments originals = read_treatments(&scratch, check->original, pair->objects[0], name);
    Treatments rewrites = read_treatments(&scratch, check->rewritten, pair->objects[1], name);
    VEC_EACH (rewritten, &rewrites.list) {
        const Treatment *original = treatment_of(&originals, rewritten->origin);
        if (!original || !treatments_agree(original, rewritten))
            note_difference(check, stake, pair, original ? original->choice : CHOSE_NO_CODE,
                            rewritten);
    }
    arena_free(&scratch);
}

static void give_up(ModuleCheck *check, const ObjectCode *failed) {
    diagnostics_merge(check->diagnostics, &failed->diagnostics);
    VEC_EACH (stake, &check->stakes)
        if (stake->is_due)
            stake->verdict.reason =
                format_string(check->arena, "%s, and %s", stake->verdict.reason, failed->failure);
}

// Then the original has no machine code, and so no bits to keep.
static bool lacked_registers(const ObjectPair *pair) {
    if (failed_object(pair) != pair->objects[0])
        return false;
    VEC_EACH (message, &pair->objects[0]->assembly.log.messages)
        if (message->severity == SEVERITY_ERROR &&
            code_of_message(message) == FINDING_TOO_FEW_REGISTERS)
            return true;
    return false;
}

static void judge(ModuleCheck *check, const ObjectPair *pairs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (failed_object(&pairs[i]) && !lacked_registers(&pairs[i])) {
            give_up(check, failed_object(&pairs[i]));
            return;
        }
    VEC_EACH (stake, &check->stakes) {
        if (!stake->is_due)
            continue;
        stake->verdict =
            (KernelVerdict){.kernel = stake->verdict.kernel, .pins = stake->verdict.pins};
        for (uint32_t i = 0; i < count; i++)
            if (!failed_object(&pairs[i]) && !has_same_code(check, &pairs[i], stake))
                compare_stake(check, stake, &pairs[i]);
    }
}

void compare_versions_of_module(ModuleCheck *check) {
    Baseline *baseline = check->job->baseline;
    Arena scratch = {0};
    Compilations compilations = compilations_of_rewrite(
        &scratch, baseline, &check->rewritten->lineage.draft, check->module);
    uint32_t count = compilations.count;
    VEC_EACH (stake, &check->stakes)
        stake->differences.count = 0;
    PairWork work = {baseline->nvdisasm, make_pairs(&scratch, check, &compilations)};
    pool_for(&baseline->session->pool, 2 * count, assemble_one, &work);
    for (ObjectPair *pair = work.pairs; pair != work.pairs + count; pair++)
        VEC_EACH (stake, &check->stakes)
            pair->is_read = pair->is_read || (stake->is_due && !failed_object(pair) &&
                                              !has_same_code(check, pair, stake));
    pool_for(&baseline->session->pool, 2 * count, disassemble_one, &work);
    judge(check, work.pairs, count);
    for (uint32_t i = 0; i < count; i++)
        if (work.pairs[i].objects[1])
            object_free(work.pairs[i].objects[1]);
    arena_free(&scratch);
}
