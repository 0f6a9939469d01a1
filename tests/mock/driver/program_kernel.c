// What any kernel of the program does in place of its machine code; see Work. Its cubin has a say:
//
//   static shared memory               it is twice as fast
//   $coarse in its name                likewise; and with a count of 0 it does nothing
//   the options that it records        its time has the factors that the launch gives
//   a streaming store                  likewise, and so has that of the next launch
//   mock_faults, mock_hangs            variables of its module: it does that
//   mock_wrong, mock_slow              it spoils the first int; it takes half as long again
//   mock_step                          it adds this int, and not 1
//   mock_counter                       it adds 1 to this int too; to the last, if it is an array
#include "tests/mock/driver/code.h"

static const Work plain_work = {.microseconds = 100,
                                .with_shared = {0.5, 0.5, 1, MISHAP_NONE},
                                .with_option = {1, 1},
                                .with_hint = {1, 1}};

static uint32_t *variable(const Launch *launch, const char *name) {
    CUdeviceptr address;
    return module_variable(launch->function->module, name, &address, NULL)
               ? NULL
               : memory_at(address, sizeof(uint32_t));
}

static bool takes_work(const Launch *launch) {
    const Entry *entry = launch->function->entry;
    return entry->parameter_count == (coarse_count(launch) < 0 ? 3 : 4) &&
           entry->parameters[0].size == 8 && entry->parameters[1].size == 8 &&
           entry->parameters[2].size == 4;
}

static void count(uint32_t *counter) {
    if (counter)
        ++*counter;
}

// One part in a million off the first run's value, to either side.
static void write_noise(void *place) {
    static unsigned runs;
    float value = !runs ? 1e6f : runs % 2 ? 1e6f + 1 : 1e6f - 1;
    runs++;
    if (place)
        memcpy(place, &value, sizeof value);
}

static void write_results(const Launch *launch, const Work *work, bool is_wrong) {
    CUdeviceptr address = launch_argument(launch, 0);
    size_t length = launch_argument(launch, 2);
    uint32_t *out = length ? kernel_access(address, length * sizeof *out) : NULL;
    const uint32_t *step = variable(launch, "mock_step");
    for (size_t i = 0; out && i < length; i++)
        out[i] += step ? *step : 1;
    if (out && is_wrong)
        out[0] += 0x01010101;
    if (work->is_noisy)
        write_noise(kernel_access(address + length * sizeof *out, sizeof(float)));
    if (work->far_counter)
        count(kernel_access(work->far_counter + FAR_BIAS, sizeof(uint32_t)));
}

// Up to a part in 200. Replays have their own series, so the program's times do not depend on them.
static double jitter(bool is_replay) {
    static uint32_t series[2];
    uint32_t *state = &series[is_replay];
    *state = *state * 1664525 + 1013904223;
    return 1 + (*state >> 24) / 256.0 / 200;
}

// An STG.E.EF of sm_90, whatever its registers.
static bool has_streaming_store(const Code *code) {
    for (size_t at = 0; at + 16 <= code->bytes; at += 16) {
        uint32_t words[4];
        memcpy(words, code->cubin + at, sizeof words);
        if ((words[0] & 0xfff) == 0x986 && (words[2] & 0xfff00000) == 0x0c000000)
            return true;
    }
    return false;
}

static double factor_of_hints(const Launch *launch, const Work *work) {
    static bool follows_hint;
    bool has_hint = has_streaming_store(&launch->function->module->code);
    double factor = has_hint ? work->with_hint[0] : 1;
    if (!launch->is_replay) {
        factor *= follows_hint ? work->with_hint[1] : 1;
        follows_hint = has_hint;
    }
    return factor;
}

double program_kernel(const Launch *launch) {
    const Entry *entry = launch->function->entry;
    if (!coarse_count(launch))
        return 1;
    CUdeviceptr input = takes_work(launch) ? launch_argument(launch, 1) : 0;
    const Work *work = memory_at(input, sizeof *work);
    if (!work || work->magic != WORK_MAGIC)
        work = &plain_work;
    bool is_replay = launch->is_replay;
    Mishap mishap = variable(launch, "mock_faults")  ? MISHAP_FAULTS
                    : variable(launch, "mock_hangs") ? MISHAP_HANGS
                    : variable(launch, "mock_wrong") ? MISHAP_WRONG
                    : entry->shared && !is_replay    ? work->with_shared.mishap_outside
                                                     : MISHAP_NONE;
    double warm = work->microseconds * (variable(launch, "mock_slow") ? 1.5 : 1);
    warm *= coarse_count(launch) > 0 ? 0.5 : 1;
    const Code *code = &launch->function->module->code;
    static const char *const recorded[] = {"-O 1 ", "-regUsageLevel 10 "};
    for (size_t i = 0; i < COUNT_OF(recorded); i++)
        if (memmem(code->cubin, code->bytes, recorded[i], strlen(recorded[i])))
            warm *= work->with_option[i];
    warm *= factor_of_hints(launch, work);
    double cold = work->cold_microseconds * cache_touch(input, work->input_bytes);
    if (entry->shared) {
        warm *= is_replay ? work->with_shared.in_replay : work->with_shared.outside;
        cold *= work->with_shared.cold;
    }
    if (mishap == MISHAP_FAULTS || mishap == MISHAP_HANGS)
        context_fail(mishap);
    if (takes_work(launch))
        write_results(launch, work, mishap == MISHAP_WRONG);
    CUdeviceptr counter;
    size_t counter_bytes;
    if (!module_variable(launch->function->module, "mock_counter", &counter, &counter_bytes))
        count(memory_at(counter + counter_bytes - sizeof(uint32_t), sizeof(uint32_t)));
    if (is_replay)
        memory_count_anew();
    report_replay(REPLAY_RUNS);
    return (warm + cold) * jitter(is_replay);
}
