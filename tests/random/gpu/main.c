// random-rewrites: applies random scripts to random kernels, and compares their bits on a GPU.
#include "tests/random/gpu/campaign.h"
#include "tool/toolchain/tools.h"

#include <getopt.h>
#include <sys/resource.h>

static const char usage[] =
    "usage: random-rewrites [OPTION]...\n"
    "  --seed N       chooses the kernels and the scripts (1)\n"
    "  --rewrites N   go on until so many have been applied (2000)\n"
    "  --seconds N    but begin nothing after this time (600)\n"
    "  --kernels N    to a module, at most 128 (128)\n"
    "  --scripts N    for each kernel (8)\n"
    "  --only N       just the kernel with this number\n"
    "  --with A,B     each script has one of these steps; name one twice to draw it twice as "
    "often\n"
    "  --shrink N     failures, at most (4)\n"
    "  --cases DIR    where they are written (random-cases)\n"
    "  --jobs N       threads (one for each core)\n"
    "  --unchecked    also fail for what changes without the check of the arithmetic\n"
    "  --checked      try nothing without that check\n"
    "  --no-gpu       only rewrite, check and assemble, for sm_90\n";

static bool read_number(int64_t low, int64_t high, int64_t *number) {
    return slice_to_number(slice_of(optarg), low, high, number);
}

static bool read_options(int count, char **arguments, CampaignOptions *options, int64_t *jobs) {
    static const struct option known[] = {
        {"seed", 1, NULL, 's'},      {"rewrites", 1, NULL, 'r'}, {"seconds", 1, NULL, 't'},
        {"kernels", 1, NULL, 'k'},   {"scripts", 1, NULL, 'n'},  {"only", 1, NULL, 'o'},
        {"shrink", 1, NULL, 'm'},    {"cases", 1, NULL, 'c'},    {"jobs", 1, NULL, 'j'},
        {"unchecked", 0, NULL, 'u'}, {"checked", 0, NULL, 'a'},  {"with", 1, NULL, 'w'},
        {"no-gpu", 0, NULL, 'g'},    {"help", 0, NULL, '?'},     {0}};
    for (int option; (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        options->fails_unchecked |= option == 'u';
        options->no_gpu |= option == 'g';
        options->skips_unchecked |= option == 'a';
        if (option == 'w')
            options->with = optarg;
        if (option == 'c')
            options->folder = optarg;
        if (option == '?' || (option == 's' && !read_number(0, INT32_MAX, &options->seed)) ||
            (option == 'r' && !read_number(1, INT32_MAX, &options->rewrites)) ||
            (option == 't' && !read_number(1, INT32_MAX, &options->seconds)) ||
            (option == 'k' && !read_number(1, SPECIMENS_PER_MODULE, &options->kernels)) ||
            (option == 'n' && !read_number(1, INT32_MAX, &options->scripts)) ||
            (option == 'o' && !read_number(0, INT32_MAX, &options->only)) ||
            (option == 'm' && !read_number(0, INT32_MAX, &options->shrunk)) ||
            (option == 'j' && !read_number(1, 1024, jobs)))
            return false;
    }
    return optind == count;
}

static bool find_tools(Campaign *campaign) {
    Session *session = campaign->session;
    Target target = {90, 0};
    if (!campaign->options.no_gpu) {
        LaunchRecord reply = runner_run(&campaign->runners[0], "", "", 0, (Coarsening){0});
        if (*reply.error)
            return fail(session->diagnostics, STATUS_TOOL_FAILED, "there is no GPU: %s",
                        reply.error);
        target.number = reply.sm;
    }
    campaign->generator = generator_new(session->arena, (uint64_t)campaign->options.seed, target);
    campaign->generator.workspace = session->workspace;
    campaign->generator.nvcc =
        tool_require(session->arena, "nvcc", "to compile the kernels", session->diagnostics);
    session->settings.ptxas = "ptxas";
    return campaign->generator.nvcc && session_find_ptxas(session) &&
           tool_require(session->arena, "nvdisasm", "to check the arithmetic",
                        session->diagnostics);
}

static double processor_seconds(int whose) {
    struct rusage used;
    getrusage(whose, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

static bool run(Campaign *campaign) {
    campaign_run(campaign);
    printf("\n");
    tally_print(&campaign->tally, !campaign->options.no_gpu, !campaign->options.skips_unchecked);
    printf("It took %.0f s on %d threads; of processor time, %.1f s here and %.1f s in tools.\n",
           seconds_now() - campaign->start, campaign->session->pool.threads,
           processor_seconds(RUSAGE_SELF), processor_seconds(RUSAGE_CHILDREN));
    report_casualties(campaign);
    return campaign->tally.all.applied && !campaign->casualties.count &&
           !campaign->tally.flawed_kernels && !campaign->session->diagnostics->errors;
}

int main(int count, char **arguments) {
    if (count == 2 && string_is(arguments[1], SERVE_OPTION))
        return serve_launches();
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Workspace workspace;
    Session session = {.arena = &arena, .diagnostics = &diagnostics, .workspace = &workspace};
    Campaign campaign = {.options = {.seed = 1,
                                     .rewrites = 2000,
                                     .seconds = 600,
                                     .kernels = SPECIMENS_PER_MODULE,
                                     .scripts = 8,
                                     .only = UNKNOWN,
                                     .shrunk = 4,
                                     .program = arguments[0],
                                     .folder = "random-cases"},
                         .session = &session,
                         .start = seconds_now(),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t jobs = 0;
    if (!read_options(count, arguments, &campaign.options, &jobs) ||
        (campaign.options.with && !steps_named(&arena, campaign.options.with).count)) {
        fputs(usage, stderr);
        arena_free(&arena);
        return STATUS_BAD_CALL;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    workspace_init(&workspace);
    pool_init(&session.pool, (int)jobs);
    campaign.tally = tally_new(&arena);
    for (uint32_t i = 0; i < RUNNER_COUNT; i++)
        campaign.runners[i] = (GpuRunner){.lock = PTHREAD_MUTEX_INITIALIZER};

    bool passed = find_tools(&campaign) && run(&campaign);

    diagnostics_flush(&diagnostics, stderr, false);
    for (uint32_t i = 0; i < RUNNER_COUNT; i++)
        runner_stop(&campaign.runners[i]);
    workspace_close(&workspace);
    session_close(&session);
    arena_free(&arena);
    return !passed;
}
