#include "tool/results/timing.h"

const char *variant_status_name(VariantStatus status) {
    static const char *const names[] = {"ok", "refused", "faulted", "timed-out"};
    return names[status];
}

static const char *extent_text(Arena *arena, const uint32_t extent[3]) {
    if (extent[2] > 1)
        return format_string(arena, "(%u, %u, %u)", extent[0], extent[1], extent[2]);
    return extent[1] > 1 ? format_string(arena, "(%u, %u)", extent[0], extent[1])
                         : format_string(arena, "%u", extent[0]);
}

const char *shape_text(Arena *arena, const Shape *shape) {
    const char *shared = shape->dynamic_shared
                             ? format_string(arena, ", %u B dynamic shared", shape->dynamic_shared)
                             : "";
    return format_string(arena, "%s x %s%s", extent_text(arena, shape->grid),
                         extent_text(arena, shape->block), shared);
}

double overall_speedup(const TimingReport *report, uint32_t variant) {
    double before = 0, after = 0;
    VEC_EACH (launch, &report->timed) {
        const VariantReport *there = &launch->variants.items[variant];
        double weight = launch->share > 0 ? launch->share : 1;
        if (!is_sound(there) || there->speedup.median <= 0)
            return 0;
        before += weight;
        after += weight / there->speedup.median;
    }
    return before / after;
}

// The timer's own time hides much of a short kernel's gain, which the program's own run then shows.
static bool gains_enough(const LaunchTiming *launch, const VariantReport *variant) {
    const double clear = 0.03;
    double saved = launch->variants.items[0].microseconds.median - variant->microseconds.median;
    return variant->pace == PACE_FASTER || (variant->speedup.low > 1 && launch->in_program > 0 &&
                                            saved > clear * launch->in_program);
}

bool is_faster_overall(const TimingReport *report, uint32_t variant) {
    bool is_sure = false;
    VEC_EACH (launch, &report->timed)
        is_sure |= gains_enough(launch, &launch->variants.items[variant]);
    return is_sure && overall_speedup(report, variant) > 1.01;
}

const char *passed_over_text(Arena *arena, const TimingReport *report) {
    VEC_EACH (variant, &report->timed.items[0].variants)
        if (variant->passed_over)
            return format_string(arena, "`%s` is passed over: %s", variant->name,
                                 variant->passed_over);
    return NULL;
}

const char *tuned_section(Arena *arena, const TimingReport *report, const Strings *steps) {
    Buffer text = {.arena = arena};
    buffer_print(&text, "kernel %s%s%s\n", report->glob, report->fingerprint ? " ptx " : "",
                 report->fingerprint ? report->fingerprint : "");
    VEC_EACH (step, steps)
        if (!slice_starts_with(slice_trim(slice_of(*step)), "kernel"))
            buffer_print(&text, "%s\n", *step);
    return buffer_string(&text);
}

const char *duration_text(Arena *arena, double microseconds) {
    double scale = microseconds < 999.5 ? 1 : microseconds < 999500 ? 1e3 : 1e6;
    double value = microseconds / scale;
    return format_string(arena, "%.*f %s", (value < 9.995) + (value < 99.95), value,
                         scale == 1     ? "us"
                         : scale == 1e3 ? "ms"
                                        : "s");
}

const char *change_text(Arena *arena, TimeChange change) {
    return format_string(arena, "%s to %s (%.2fx)", duration_text(arena, change.before),
                         duration_text(arena, change.after), gain_of(change));
}
