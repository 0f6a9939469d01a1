#include "tool/timing/search/settling.h"

#include "tool/timing/rounds.h"

#include <math.h>

void drop_id(IdVec *list, uint32_t id) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] != id)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static void follow(double *mean, double latest) {
    *mean += (latest - *mean) / 4;
}

// Other results may come of ptxas's rounding, until the check has pinned that.
static void conclude(Trials *trials, uint32_t index) {
    Candidate *candidate = trials->candidates.items[index];
    Trial *trial = search_edit(&trials->search, index);
    bool is_wrong = candidate->screening.differs && trial->check == CHECK_PASSED;
    bool has_time = variant_is_ok(candidate->variant) && candidate->screening.speedup > 0;
    trial->outcome = has_time && !is_wrong ? TRIAL_TIMED : TRIAL_REFUSED;
    trial->differs = candidate->screening.differs;
    trial->is_harmful = is_wrong || candidate->variant->report.status > VARIANT_REFUSED;
    trial->check = is_wrong ? CHECK_FAILED : trial->check;
    trial->speedup = has_time ? candidate->screening.speedup : trial->speedup;
    candidate->settled_at = seconds_now() - trials->start;
    drop_id(&trials->ready, index);

    trials->screener.lead = 0;
    VEC_EACH (each, &trials->search.trials)
        if (each->outcome == TRIAL_TIMED)
            trials->screener.lead = fmax(trials->screener.lead, each->speedup);
}

// Code that only an option has reached is still new without one, which spares the module.
static uint64_t code_key(const TimedVariant *variant, bool has_option) {
    return hash_mix(variant->fingerprint, has_option);
}

// False if no other has been timed with its machine code.
static bool take_twins_time(Trials *trials, uint32_t index) {
    Candidate *candidate = trials->candidates.items[index];
    const TimedVariant *variant = candidate->variant;
    uint32_t twin = number_map_get(&trials->screened, code_key(variant, false));
    if (twin == NONE && variant->report.ptxas_flag)
        twin = number_map_get(&trials->screened, code_key(variant, true));
    if (twin == NONE)
        return false;
    candidate->is_duplicate = true;
    candidate->screening = trials->screenings.items[twin];
    conclude(trials, index);
    return true;
}

static void take_variant(Trials *trials, uint32_t index, const CandidateBuild *build) {
    Candidate *candidate = trials->candidates.items[index];
    candidate->variant = build->variant;
    candidate->needs_block |= build->variant == build->bounded;
    candidate->is_flags_only &= !(build->variant->pins && build->variant->report.ptxas_flag);
    if (build->is_checked)
        search_edit(&trials->search, index)->check =
            variant_is_ok(build->variant) ? CHECK_PASSED : CHECK_FAILED;
}

void settle_build(Trials *trials, uint32_t index, const CandidateBuild *build) {
    trials->summary.tried++;
    trials->candidates.items[index]->build_seconds = build->seconds;
    take_variant(trials, index, build);
    if (!variant_is_ok(build->variant)) {
        conclude(trials, index);
        return;
    }
    follow(&trials->build_seconds, build->seconds);
    if (!take_twins_time(trials, index))
        VEC_PUSH(arena_of(trials), &trials->ready, index);
}

void settle_timing(Trials *trials, uint32_t index) {
    Candidate *candidate = trials->candidates.items[index];
    TimedVariant *variant = candidate->variant;
    const Trial *all = trials->search.trials.items;
    candidate->is_duplicate = false;
    candidate->screening = screen_variant(
        &trials->screener, variant, all[all[index].base == NONE ? 0 : all[index].base].speedup);
    trials->summary.timed++;
    trials->failures += variant->report.status > VARIANT_REFUSED;
    *number_map_slot(arena_of(trials), &trials->screened,
                     code_key(variant, variant->report.ptxas_flag)) = trials->screenings.count;
    VEC_PUSH(arena_of(trials), &trials->screenings, candidate->screening);
    conclude(trials, index);
    for (uint32_t i = trials->ready.count; i--;)
        take_twins_time(trials, trials->ready.items[i]);
}

// What the same steps make of the same machine code would be refused for the same reason.
static void refuse_twins(Trials *trials, uint64_t code, const Candidate *refused) {
    for (uint32_t i = 0; i < trials->candidates.count; i++) {
        const Candidate *twin = trials->candidates.items[i];
        const Trial *trial = &trials->search.trials.items[i];
        if (trial->outcome == TRIAL_TIMED && trial->check == CHECK_NOT_MADE &&
            !twin->is_being_checked && twin->variant->fingerprint == code &&
            !memcmp(twin->recipe.choice, refused->recipe.choice, SLOT_LIMIT) &&
            !refused->variant->report.ptxas_flag) {
            variant_refuse(twin->variant, refused->variant->report.reason);
            conclude(trials, i);
        }
    }
}

void settle_check(Trials *trials, uint32_t index, const CandidateBuild *build) {
    Candidate *candidate = trials->candidates.items[index];
    uint64_t timed_code = candidate->variant->fingerprint;
    candidate->is_being_checked = false;
    candidate->check_seconds = build->seconds;
    follow(&trials->builds_in_a_check, build->seconds / candidate->build_seconds);
    take_variant(trials, index, build);
    if (!variant_is_ok(build->variant))
        refuse_twins(trials, timed_code, candidate);
    if (!variant_is_ok(build->variant) || build->variant->fingerprint == timed_code)
        conclude(trials, index);
    else if (!take_twins_time(trials, index))
        settle_timing(trials, index);
}

const Candidate *try_starting_point(Trials *trials) {
    enum { VARIANTS_TO_AFFORD = 150, BUILDS_IN_A_CHECK = 4 };
    const double to_start_nvdisasm = 0.15;
    Arena *arena = arena_of(trials);
    Candidate *start = candidate_new(arena, &trials->terms, NULL, (Recipe){{0}});
    CandidateBuild build = plan_build(arena, &trials->terms, start, true);
    build_candidate(arena, &trials->terms, &build);
    trials->build_seconds = build.seconds;
    trials->builds_in_a_check = BUILDS_IN_A_CHECK + to_start_nvdisasm / build.seconds;
    trials->screener = (Screener){
        trials->replayer, .allowance = (trials->deadline - trials->start) / VARIANTS_TO_AFFORD};
    trials->search = (RecipeSearch){.arena = arena};
    search_start(&trials->search, 1);
    VEC_PUSH(arena, &trials->candidates, start);
    settle_build(trials, 0, &build);
    if (trials->ready.count)
        settle_timing(trials, 0);
    // A screening does not say how results differ, or by how much.
    double microseconds;
    if (start->screening.differs || trials->replayer->job->tolerance >= 0)
        check_variant(trials->replayer, start->variant, &microseconds);
    if (start->screening.differs && start->variant->report.matches) {
        start->variant->report.matches = false;
        start->variant->report.reason = "results differ in some runs";
    }
    return start;
}

static TrialRecord record_of(const Candidate *candidate, const Trial *trial) {
    const VariantReport *report = &candidate->variant->report;
    bool is_ok = report->status == VARIANT_OK;
    return (TrialRecord){.steps = report->steps,
                         .result = report->status > VARIANT_REFUSED        ? RESULT_FAILED
                                   : is_ok && candidate->screening.differs ? RESULT_DIFFERING
                                   : trial->outcome == TRIAL_REFUSED       ? RESULT_REFUSED
                                   : trial->outcome == TRIAL_WAITING       ? RESULT_BUILT
                                   : candidate->is_duplicate               ? RESULT_DUPLICATE
                                                                           : RESULT_TIMED,
                         .reason = report->reason,
                         .speedup = candidate->screening.speedup,
                         .runs = candidate->is_duplicate ? 0 : candidate->screening.runs,
                         .registers = report->registers,
                         .stack = report->stack,
                         .is_checked = trial->check != CHECK_NOT_MADE,
                         .settled_at = candidate->settled_at,
                         .build_seconds = candidate->build_seconds,
                         .check_seconds = candidate->check_seconds};
}

const SearchSummary *sum_up_trials(Trials *trials) {
    Arena *arena = arena_of(trials);
    SearchSummary *summary = arena_copy(arena, &trials->summary, sizeof *summary);
    uint32_t counts[RESULT_COUNT] = {0};
    for (uint32_t i = 0; i < trials->candidates.count; i++) {
        if (!trials->candidates.items[i]->variant)
            continue;
        TrialRecord record =
            record_of(trials->candidates.items[i], &trials->search.trials.items[i]);
        VEC_PUSH(arena, &summary->trials, record);
        counts[record.result]++;
    }
    summary->tried = summary->trials.count - counts[RESULT_BUILT];
    summary->timed = counts[RESULT_TIMED];
    summary->refused = counts[RESULT_REFUSED];
    summary->duplicates = counts[RESULT_DUPLICATE];
    summary->differing = counts[RESULT_DIFFERING];
    summary->failed = counts[RESULT_FAILED];
    summary->screening_seconds = trials->screener.seconds;
    summary->seconds = seconds_now() - trials->start;
    return summary;
}
