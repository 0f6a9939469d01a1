// What `bench` and `tune` find.
#pragma once

#include "tool/results/reassembly.h"

typedef enum { VARIANT_OK, VARIANT_REFUSED, VARIANT_FAULTED, VARIANT_TIMED_OUT } VariantStatus;

// As in JSON: "ok", "refused", "faulted" or "timed-out".
const char *variant_status_name(VariantStatus status);

// A median, and an interval that holds the true one.
typedef struct {
    double median, low, high;
} Interval;

enum { FEWEST_ROUNDS = 9 }; // that give an interval; fewer give their whole range

typedef enum { PACE_SAME, PACE_FASTER, PACE_SLOWER } Pace;

// One build of the kernel. Its figures are measured only if its status is VARIANT_OK.
typedef struct {
    const char *name;
    Strings steps;
    Strings in_source;       // for each of a finalist's steps, the same change there, or NULL
    const char *ptxas_flag;  // the options of its `ptxas` steps, with spaces between; or NULL
    const char *passed_over; // why those or its hint keep it from being the best; or NULL
    bool has_guards;         // with those, its module needed pins or held registers
    bool has_hint;           // for the cache, among the searched steps
    VariantStatus status;
    const char *reason; // why it is not ok, or where its results differ; or NULL
    int64_t registers, shared, stack;

    Interval microseconds, speedup;
    Pace pace; // against the program's own kernel
    bool is_identical;
    bool matches;      // identical, or within the tolerance
    double difference; // the largest relative one; negative if it was not measured
} VariantReport;

typedef struct {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared;
} Shape;

typedef enum {
    RESULT_TIMED,
    RESULT_DUPLICATE, // of another's machine code
    RESULT_REFUSED,
    RESULT_DIFFERING,
    RESULT_FAILED, // it faulted or hung
    RESULT_BUILT,  // and no more, as likelier ones took the time
    RESULT_COUNT,
} TrialResult;

// One variant of a search.
typedef struct {
    Strings steps;
    TrialResult result;
    const char *reason; // why it was refused or failed; else NULL
    double speedup;     // from a few runs; 0 if it had none
    uint32_t runs;
    int64_t registers, stack;
    bool is_checked;   // its arithmetic
    double settled_at; // seconds into the search
    double build_seconds, check_seconds;
} TrialRecord;

typedef struct {
    uint32_t tried, refused, duplicates, timed, differing, failed;
    double seconds;
    double screening_seconds, waiting_seconds, final_seconds; // parts of those
    bool ran_out; // of budget, with variants left to try
    VEC(TrialRecord) trials;
} SearchSummary;

// The variants at one launch.
typedef struct {
    int64_t number;
    Shape shape;
    bool in_graph;
    bool is_cold;      // the cache was emptied before each run
    double share;      // of the kernel's time, in launches like it; negative if it is not known
    double in_program; // the microseconds that those take there; likewise
    uint32_t rounds;
    VEC(VariantReport) variants; // the program's own kernel first; in one order for all launches
} LaunchTiming;

// Microseconds in the untouched program and with the steps, for the same launches.
typedef struct {
    double before, after;
} TimeChange;

static inline double gain_of(TimeChange change) {
    return change.before / change.after;
}

typedef enum { RUN_NOT_NEEDED, RUN_KEPT, RUN_DROPPED, RUN_IMPOSSIBLE } RunVerdict;

// What the program's own run says of a kernel's best steps.
typedef struct {
    RunVerdict verdict;
    Strings steps;
    const char *reason; // why they were dropped or not tried; or NULL
    TimeChange kernel;  // `after` is 0 if it was not measured
    TimeChange gpu;     // all kernels together; likewise
} ProgramRun;

typedef struct {
    const char *device, *arch;
    const char *kernel, *demangled;
    int64_t launches;        // all that were seen
    VEC(LaunchTiming) timed; // the weightiest first
    uint32_t largest_block;
    uint32_t runs, restarts;      // of the program; the second after a fault or a hang
    double tolerance;             // negative if none was given
    const Reassembly *reassembly; // of the first input that has the kernel; or NULL

    // From `tune` alone.
    const SearchSummary *search;
    uint32_t best, best_of_flags; // among the variants; the second may be NONE
    uint32_t best_plain;          // the best with no option of ptxas
    uint32_t best_unhinted;       // the best with no cache hint
    const char *source_language;  // as in an Explanation
    const char *glob;             // that selects it in a script
    const char *fingerprint;      // if that is not enough to tell it from others; else NULL
    const char *limit;            // what plainly keeps it from being faster, or NULL
    ProgramRun program_run;
} TimingReport;

typedef enum { TUNED_FASTER, TUNED_NO_GAIN, TUNED_NO_PTX, TUNED_NOT } TuningOutcome;

typedef struct {
    const char *name, *demangled;
    const char *fingerprint; // as in a TimingReport
    int64_t launches;
    double microseconds;
    TuningOutcome outcome;
    const char *reason;         // may be NULL for the first two outcomes
    bool is_slight;             // it takes too little time to be looked at
    const TimingReport *timing; // NULL unless it was searched
    const char *module_options; // that the script gives ptxas for its module; or NULL
    TimeChange with_options;    // then its time in the program's own run
} TunedKernel;

// What `tune` finds with no input.
typedef struct {
    const char *device, *arch; // the first is NULL if no kernel was timed
    TimeChange gpu;            // `after` is 0 if no steps are kept
    uint32_t runs;
    VEC(TunedKernel) kernels; // the most time first
} ProgramTuning;

typedef struct {
    const char *name, *demangled;
    int64_t launches;
    TimeChange time;
    bool is_rewritten; // it, or another of that name
} ScriptedKernel;

// What `bench` finds with no input.
typedef struct {
    TimeChange gpu;
    uint32_t turns;              // runs with the steps, and as many without
    VEC(ScriptedKernel) kernels; // the most time first
} ScriptTiming;

static inline bool is_sound(const VariantReport *variant) {
    return variant->status == VARIANT_OK && variant->matches;
}

// At the weightiest launch.
static inline const VariantReport *variant_of(const TimingReport *report, uint32_t index) {
    return &report->timed.items[0].variants.items[index];
}

// Over the launches that were timed, each by its share. 0 unless it is sound in all of them.
double overall_speedup(const TimingReport *report, uint32_t variant);

// Surely so in some launch, and by a hundredth over all.
bool is_faster_overall(const TimingReport *report, uint32_t variant);

// "`ptxas -O1` is passed over: ...", of the fastest such variant; NULL if there is none.
const char *passed_over_text(Arena *arena, const TimingReport *report);

// The `kernel` step and the best steps, a line for each.
const char *tuned_section(Arena *arena, const TimingReport *report, const Strings *steps);

// "4.12 ms to 2.06 ms (2.00x)"
const char *change_text(Arena *arena, TimeChange change);

// "412 us", "4.12 ms" or "41.2 s".
const char *duration_text(Arena *arena, double microseconds);

// "64 x 128" or "(16, 33) x 256", and any dynamic shared memory.
const char *shape_text(Arena *arena, const Shape *shape);

static inline uint32_t shape_threads(const Shape *shape) {
    return shape->block[0] * shape->block[1] * shape->block[2];
}
