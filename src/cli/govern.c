#include "cli/cli.h"
#include "govern/output.h"

enum { DEFAULT_NOISE_PERCENT = 2, DEFAULT_SEED = 1 };

static const char help[] =
    "Usage: linefill govern --replay TABLE [OPTION]...\n"
    "\n"
    "Runs the cpufreq governor's policy over measurements, 1,000 periods for each workload, and\n"
    "compares it with ondemand and with the best fixed frequency. It changes no setting.\n"
    "\n"
    "  --replay TABLE      CSV with the columns workload, mhz, cycles, instructions, misses and\n"
    "                      watts; counts are per second\n"
    "  --budget PERCENT    the slowdown to allow (default 5%)\n"
    "  --noise PERCENT     put each count off by up to this much (default 2%)\n"
    "  --switch-every N    let the workloads take turns of N periods on one CPU\n"
    "  --seed N            for the noise (default 1)\n"
    "  --format text|json\n"
    "\n"
    "Example:\n"
    "  linefill govern --replay examples/governor/cortex-a15-modelled.csv --budget 10%\n";

struct request {
    const char *table;
    struct replay_options options;
    bool json;
};

static double share_option(const char *option)
{
    double percent = cli_percent(&govern_command, option, optarg);
    if (percent > 100)
        cli_usage_error(&govern_command, "%s takes at most 100%%, not '%s'", option, optarg);
    return percent / 100;
}

static uint32_t whole_option(const char *option, uint32_t least, uint32_t most)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(optarg, 10, least, most, &value, NULL))
        cli_usage_error(&govern_command, "%s takes a whole number from %u to %u, not '%s'", option,
                        least, most, optarg);
    return value;
}

static struct request parse_request(int argc, char **argv)
{
    static const struct option options[] = {
        {"replay", required_argument, NULL, 'r'},
        {"budget", required_argument, NULL, 'b'},
        {"noise", required_argument, NULL, 'n'},
        {"switch-every", required_argument, NULL, 'w'},
        {"seed", required_argument, NULL, 's'},
        {"format", required_argument, NULL, 'f'},
        {0},
    };
    static const char *const formats[] = {"text", "json", NULL};
    struct request request = {.options = {.budget = POLICY_DEFAULT_BUDGET / 100.0,
                                          .noise = DEFAULT_NOISE_PERCENT / 100.0,
                                          .seed = DEFAULT_SEED}};
    for (int letter; (letter = cli_next_option(&govern_command, argc, argv, "", options)) != -1;) {
        if (letter == 'r')
            request.table = optarg;
        else if (letter == 'b')
            request.options.budget = share_option("--budget");
        else if (letter == 'n')
            request.options.noise = share_option("--noise");
        else if (letter == 'w')
            request.options.switch_every = whole_option("--switch-every", 1, REPLAY_PERIODS);
        else if (letter == 's')
            request.options.seed = whole_option("--seed", 0, UINT32_MAX);
        else
            request.json = cli_choice(&govern_command, "--format", optarg, formats) == 1;
    }
    if (!request.table)
        cli_usage_error(&govern_command, "govern needs --replay TABLE");
    if (optind < argc)
        cli_usage_error(&govern_command, "govern takes one table, and '%s' is extra", argv[optind]);
    return request;
}

static int govern_main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    GError *error = NULL;
    g_autoptr(GPtrArray) workloads = table_read(request.table, &error);
    if (!workloads)
        return cli_fail(STATUS_FAILED, error);
    g_autofree struct replay *replay = replay_run(workloads, &request.options, &error);
    if (!replay)
        return cli_fail(STATUS_FAILED, error);
    if (request.json)
        replay_write_json(replay, stdout);
    else
        replay_write_text(replay, stdout);
    return STATUS_OK;
}

const struct command govern_command = {
    .name = "govern",
    .summary = "Try the frequency governor's policy on a table of measurements",
    .help = help,
    .main = govern_main,
};
