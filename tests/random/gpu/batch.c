#include "tests/random/gpu/batch.h"

#include "tests/random/join.h"

static Strings kernels_of(Arena *arena, const Specimen *specimen) {
    Strings names = {0};
    VEC_EACH (function, &specimen->file->modules.items[0]->functions)
        if ((*function)->is_kernel)
            VEC_PUSH(arena, &names, (*function)->name);
    return names;
}

// As a user's ptxas would, but only the kernels of the specimens that are wanted.
static Assembly assemble(Arena *arena, const KernelBatch *batch, const PtxFile *file,
                         const IdVec *wanted, Diagnostics *diagnostics) {
    Session *session = batch->rig.session;
    AssemblyJob job = {.file = file, .module = file->modules.items[0], .target = batch->rig.target};
    EACH_ID (index, *wanted) {
        Strings kernels = kernels_of(arena, &batch->specimens.items[index]);
        VEC_EACH (kernel, &kernels) {
            VEC_PUSH(arena, &job.kernels, *kernel);
            if (coarsening_of(job.module, *kernel).kernel)
                VEC_PUSH(arena, &job.kernels, coarse_name(arena, *kernel));
        }
    }
    Assembly assembly = ptxas_assemble(session_open_ptxas(session, session->ptxas_path),
                                       session->workspace, arena, &job, diagnostics);
    if (!assembly.succeeded && !diagnostics->errors)
        fail(diagnostics, STATUS_TOOL_FAILED, "%s", VEC_LAST(&assembly.notes));
    return assembly;
}

static bool hash_machine_code(Arena *arena, const Assembly *assembly, FunctionHashes *hashes,
                              Diagnostics *diagnostics) {
    Slice cubin;
    if (!assembly->succeeded || !cubin_read(arena, assembly->cubin, &cubin, diagnostics))
        return false;
    *hashes = cubin_function_hashes(arena, cubin);
    return true;
}

static Harm compare_runs(Arena *arena, const char *kernel, const LaunchRecord *original,
                         const LaunchRecord *reply, uint32_t threads_promised) {
    if (*reply->error)
        return (Harm){.kind = HARM_BROKEN,
                      .message = format_string(arena, "%s fails: %s", kernel, reply->error)};
    for (uint32_t i = 0; i < SHAPE_COUNT; i++)
        if (reply->launches[i].threads && original->launches[i].threads &&
            reply->launches[i].output != original->launches[i].output)
            return (Harm){.kind = HARM_CHANGED_BITS,
                          .message =
                              format_string(arena, "%s gives other bits in a block of %u threads",
                                            kernel, reply->launches[i].threads)};
    if (reply->largest_block < MIN(original->largest_block, threads_promised))
        return (Harm){.kind = HARM_LOST_LAUNCH,
                      .message =
                          format_string(arena, "%s took blocks of %u threads, and now takes %u",
                                        kernel, original->largest_block, reply->largest_block)};
    return (Harm){0};
}

// Each original runs twice, so that bits which vary by themselves are not blamed on a rewrite.
static void run_originals(Arena *arena, KernelBatch *batch, const char *cubin) {
    GpuRunner *runner = batch->rig.runner;
    pthread_mutex_lock(&runner->lock);
    for (uint32_t i = 0; i < batch->specimens.count; i++) {
        Strings kernels = kernels_of(arena, &batch->specimens.items[i]);
        VEC_EACH (kernel, &kernels) {
            LaunchRecord first = runner_run(runner, cubin, *kernel, 0, (Coarsening){0}),
                         second = *first.error
                                      ? first
                                      : runner_run(runner, cubin, *kernel, 0, (Coarsening){0});
            VEC_PUSH(arena, &batch->originals[i], first);
            if (!batch->flaws[i])
                batch->flaws[i] = compare_runs(arena, *kernel, &first, &second, 0).message;
        }
    }
    pthread_mutex_unlock(&runner->lock);
}

static Draft *original_drafts(Arena *arena, const Specimens *specimens) {
    Draft *drafts = ARENA_ARRAY(arena, Draft, specimens->count);
    for (uint32_t i = 0; i < specimens->count; i++)
        drafts[i] = draft_of_original(specimens->items[i].file);
    return drafts;
}

bool batch_open(Arena *arena, KernelBatch *batch, TestRig rig, Specimens specimens,
                Diagnostics *diagnostics) {
    Draft joined;
    if (!join_drafts(arena, original_drafts(arena, &specimens), specimens.count, NULL, &joined,
                     diagnostics))
        return false;
    *batch = (KernelBatch){.rig = rig,
                           .specimens = specimens,
                           .file = joined.file,
                           .originals = ARENA_ARRAY(arena, LaunchRecords, specimens.count),
                           .flaws = ARENA_ARRAY(arena, const char *, specimens.count)};
    Assembly assembly = assemble(arena, batch, batch->file, &(IdVec){0}, diagnostics);
    bool is_open = hash_machine_code(arena, &assembly, &batch->machine_code, diagnostics);
    if (is_open && rig.runner)
        run_originals(arena, batch, assembly.cubin);
    assembly_discard(&assembly);
    Compilations compilations = {0};
    VEC_PUSH(arena, &compilations,
             (Compilation){.target = rig.target,
                           .ptxas = session_open_ptxas(rig.session, rig.session->ptxas_path)});
    if (is_open)
        baseline_init(&batch->baseline, rig.session, batch->file, compilations);
    return is_open;
}

void batch_close(KernelBatch *batch) {
    baseline_free(&batch->baseline);
}

// `limit registers` may cost launches, as the user has asked for it.
static uint32_t threads_promised(const Script *script, const Specimen *specimen,
                                 const char *kernel) {
    VEC_EACH (step, script)
        if (step->spec->effect == EFFECT_REGISTERS && string_is(kernel, specimen->name))
            return 0;
    return threads_allowed(script, specimen, kernel);
}

typedef struct {
    Arena *arena;
    KernelBatch *batch;
    Application *checked, *unchecked; // by specimen
    RewriteFinding *findings;
} Round;

static Harm run_rewrite(const Round *round, uint32_t index, const Module *module,
                        const char *cubin) {
    const KernelBatch *batch = round->batch;
    const Specimen *specimen = &batch->specimens.items[index];
    Strings kernels = kernels_of(round->arena, specimen);
    Harm harm = {0};
    for (uint32_t i = 0; !harm.kind && i < kernels.count; i++) {
        const char *kernel = kernels.items[i];
        const LaunchRecord *original = &batch->originals[index].items[i];
        Coarsening coarse = coarsening_of(module, kernel);
        const char *launched = coarse.kernel ? coarse.kernel->name : kernel;
        LaunchRecord reply =
            runner_run(batch->rig.runner, cubin, launched, original->largest_block, coarse);
        harm = compare_runs(round->arena, launched, original, &reply,
                            threads_promised(&round->unchecked[index].script, specimen, kernel));
    }
    return harm;
}

static bool run_rewrites(const Round *round, const Draft *draft, const IdVec *wanted,
                         bool is_checked, Diagnostics *diagnostics) {
    if (!wanted->count)
        return true;
    GpuRunner *runner = round->batch->rig.runner;
    Assembly assembly = assemble(round->arena, round->batch, draft->file, wanted, diagnostics);
    FunctionHashes hashes;
    bool is_assembled = hash_machine_code(round->arena, &assembly, &hashes, diagnostics);
    for (uint32_t i = 0; is_assembled && is_checked && i < wanted->count; i++) {
        const char *kernel = round->batch->specimens.items[wanted->items[i]].name;
        round->findings[wanted->items[i]].changes_machine_code =
            coarsening_of(draft->file->modules.items[0], kernel).kernel ||
            function_hash(&hashes, kernel) != function_hash(&round->batch->machine_code, kernel);
    }
    if (is_assembled && runner) {
        pthread_mutex_lock(&runner->lock);
        EACH_ID (index, *wanted) {
            RewriteFinding *finding = &round->findings[index];
            finding->unchecked_harm =
                run_rewrite(round, index, draft->file->modules.items[0], assembly.cubin);
            if (is_checked)
                finding->harm = finding->unchecked_harm;
        }
        pthread_mutex_unlock(&runner->lock);
    }
    assembly_discard(&assembly);
    return is_assembled;
}

// The batch with these specimens rewritten and guarded. NULL after an error.
static const GuardVerdict *guard_together(const Round *round, bool is_checked, const IdVec *wanted,
                                          Draft *joined, Diagnostics *diagnostics) {
    Arena *arena = round->arena;
    KernelBatch *batch = round->batch;
    GuardJob job = {&batch->baseline, &batch->specimens, .checks_arithmetic = is_checked};
    Draft *drafts = original_drafts(arena, &batch->specimens);
    EACH_ID (index, *wanted) {
        const Application *application = &(is_checked ? round->checked : round->unchecked)[index];
        drafts[index] = application->draft;
        VEC_EACH (kernel, &application->registers_set)
            VEC_PUSH(arena, &job.registers_set, *kernel);
    }
    return join_drafts(arena, drafts, batch->specimens.count, batch->file, joined, diagnostics)
               ? guard_rewrites(arena, job, joined, diagnostics)
               : NULL;
}

static bool try_unchecked(const Round *round, const IdVec *members, Diagnostics *diagnostics) {
    Draft joined;
    const GuardVerdict *verdicts = guard_together(round, false, members, &joined, diagnostics);
    if (!verdicts)
        return false;
    IdVec accepted = {0};
    EACH_ID (index, *members) {
        round->findings[index].unchecked_harm = (Harm){0};
        round->findings[index].is_refused_unchecked = verdicts[index].is_refused;
        if (!verdicts[index].is_refused)
            VEC_PUSH(round->arena, &accepted, index);
    }
    return run_rewrites(round, &joined, &accepted, false, diagnostics);
}

static bool try_together(const Round *round, const IdVec *members, Diagnostics *diagnostics) {
    Draft joined;
    const GuardVerdict *verdicts = guard_together(round, true, members, &joined, diagnostics);
    if (!verdicts)
        return false;
    // Where the check of the arithmetic has changed nothing, one run stands for both.
    IdVec accepted = {0}, altered = {0};
    EACH_ID (index, *members) {
        const Application *checked = &round->checked[index];
        GuardVerdict verdict = verdicts[index].is_refused || !checked->edits_code
                                   ? (GuardVerdict){.is_refused = true}
                                   : verdicts[index];
        round->findings[index] = (RewriteFinding){.edits_code = true, .verdict = verdict};
        if (!verdict.is_refused)
            VEC_PUSH(round->arena, &accepted, index);
        if (verdict.is_refused || verdict.is_pinned ||
            !slice_equals(checked->draft.file->code, round->unchecked[index].draft.file->code))
            VEC_PUSH(round->arena, &altered, index);
    }
    return run_rewrites(round, &joined, &accepted, true, diagnostics) &&
           (round->batch->rig.skips_unchecked || try_unchecked(round, &altered, diagnostics));
}

// A rewrite that a tool rejects spoils its whole module, so it is found by halving.
static void try_members(const Round *round, IdVec members) {
    VEC(IdVec) waiting = {0};
    VEC_PUSH(round->arena, &waiting, members);
    while (waiting.count) {
        IdVec part = VEC_POP(&waiting);
        Diagnostics diagnostics = {.arena = round->arena};
        if (!part.count || try_together(round, &part, &diagnostics))
            continue;
        if (part.count == 1) {
            round->findings[part.items[0]].harm =
                (Harm){.kind = HARM_BROKEN, .message = first_error(&diagnostics, "a tool failed")};
            continue;
        }
        uint32_t half = part.count / 2;
        VEC_PUSH(round->arena, &waiting, (IdVec){part.items, half, 0});
        VEC_PUSH(round->arena, &waiting, (IdVec){part.items + half, part.count - half, 0});
    }
}

RewriteFinding *batch_try(Arena *arena, KernelBatch *batch, const Experiment *experiments) {
    uint32_t count = batch->specimens.count;
    Round round = {arena, batch, ARENA_ARRAY(arena, Application, count),
                   ARENA_ARRAY(arena, Application, count),
                   ARENA_ARRAY(arena, RewriteFinding, count)};
    IdVec members = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (batch->flaws[i])
            continue;
        round.checked[i] = apply_steps(arena, &experiments[i], OBJECT_TO_ALL);
        round.unchecked[i] = apply_steps(arena, &experiments[i], ALLOW_ANY_FUSION);
        round.findings[i].edits_code = round.unchecked[i].edits_code;
        if (round.unchecked[i].fault)
            round.findings[i].harm =
                (Harm){.kind = HARM_BROKEN, .message = round.unchecked[i].fault};
        if (round.unchecked[i].edits_code)
            VEC_PUSH(arena, &members, i);
    }
    try_members(&round, members);
    return round.findings;
}
