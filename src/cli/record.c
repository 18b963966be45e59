/* linefill record: measure a program at full speed, and explain it from short windows. */
#include "base/child.h"
#include "base/error.h"
#include "capture/environment.h"
#include "cli/machine_options.h"
#include "cli/output_check.h"
#include "cli/save_profile.h"
#include "model/model.h"
#include "record/recorder.h"
#include "report/text/summary.h"
#include "window/proc/proc.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_HERTZ = 997,  /* a prime, so that it does not keep step with the program's timers */
    ATTACHED_HERTZ = 331, /* leaves a busy service's budget room for windows */
    MOST_HERTZ = 50000,
    DEFAULT_OVERHEAD = 10, /* percent */
    MOST_REPETITIONS = 1000,
    MOST_SECONDS = 100000000,
};

enum {
    OPTION_DELAY = 0x100,
    OPTION_SECONDS,
    OPTION_OVERHEAD,
    OPTION_SAMPLES_ONLY,
    OPTION_KEEP,
    OPTION_REPEAT
};

static const char help[] =
    "Usage: linefill record [OPTION]... [--] CMD...\n"
    "       linefill record [OPTION]... -p PID\n"
    "\n"
    "Measure where a program's time goes, at full speed, and say why. Samples give the time. Now\n"
    "and then a copy of the program runs for a short window, and a model explains it.\n"
    "\n"
    "Options:\n"
    "  -p, --pid PID      attach to a running process and its threads, until Ctrl-C\n"
    "  --seconds S        record for S seconds\n"
    "  --delay S          skip the first S seconds\n"
    "  --repeat N         run CMD N times into one profile, so that diff knows the noise\n"
    "  --overhead PERCENT  how much it may slow the program (10); with 100, windows\n"
    "                     follow one another without a pause\n"
    "  --samples-only     take no windows: say where, and not why\n" MACHINE_OPTIONS_HELP
    "  -e, --event memory|cycles|timer  what to sample (the first that works here); memory gives\n"
    "                     no windows, and is the first only with --samples-only\n"
    "  -F, --frequency HZ  samples a second, for cycles and the timer (997; 331 with -p)\n"
    "  --keep-arguments   store the arguments of children and of PID, which may hold secrets\n"
    "  -o, --output PROFILE  default linefill.%p.db, where %p is a process id\n"
    "\n"
    "Examples:\n"
    "  linefill record ./prog input.txt\n"
    "  linefill record -p $(pidof redis-server) --seconds 10\n"
    "  linefill record --delay 5 --overhead 3 ./server\n";

struct recording {
    struct recorder_options options;
    struct machine_options machine_options;
    struct machine machine;
    const char *output;
    unsigned repetitions;
    bool keeps_arguments;
    struct recording_totals totals;
    char **words; /* of the command; NULL when attaching */
    char *command;
    struct profile_writer *writer;
    struct recorder *recorder;
    struct child child;
};

static volatile sig_atomic_t order = RECORDER_GO_ON;
static volatile sig_atomic_t worker;

static double seconds_of(const char *option, const char *value)
{
    char *end;
    double seconds = g_ascii_strtod(value, &end);
    g_autofree char *unit = g_strstrip(g_ascii_strdown(end, -1));
    if (end == value || (*unit && !g_str_equal(unit, "s")) || !(seconds >= 0) ||
        seconds > MOST_SECONDS)
        cli_usage_error(&record_command,
                        "%s takes a number of seconds, such as 10 or 0.5, not '%s'", option, value);
    return seconds;
}

static unsigned whole_number_of(const char *option, const char *value, unsigned most)
{
    guint64 number;
    g_autofree char *bare = g_strstrip(g_strdup(value));
    if (!g_ascii_string_to_unsigned(bare, 10, 1, most, &number, NULL))
        cli_usage_error(&record_command, "%s takes one whole number from 1 to %u, not '%s'", option,
                        most, value);
    return number;
}

static void apply_option(struct recording *recording, int letter)
{
    static const char *const triggers[] = {"memory", "cycles", "timer", NULL};
    struct recorder_options *options = &recording->options;
    if (letter == 'e') {
        options->trigger = cli_choice(&record_command, "-e", optarg, triggers);
        options->has_trigger = true;
    } else if (letter == 'F') {
        options->hertz = whole_number_of("-F", optarg, MOST_HERTZ);
    } else if (letter == 'p') {
        options->program.pid = (pid_t)whole_number_of("-p", optarg, INT32_MAX);
        options->program.is_running = true;
    } else if (letter == 'o') {
        recording->output = optarg;
    } else if (letter == OPTION_DELAY) {
        options->delay_seconds = seconds_of("--delay", optarg);
    } else if (letter == OPTION_SECONDS) {
        options->seconds = seconds_of("--seconds", optarg);
        if (options->seconds == 0)
            cli_usage_error(&record_command, "--seconds must be more than 0");
    } else if (letter == OPTION_OVERHEAD) {
        options->program.overhead = cli_percent(&record_command, "--overhead", optarg) / 100;
    } else if (letter == OPTION_SAMPLES_ONLY) {
        options->takes_windows = false;
    } else if (letter == OPTION_REPEAT) {
        recording->repetitions = whole_number_of("--repeat", optarg, MOST_REPETITIONS);
    } else if (letter == OPTION_KEEP) {
        recording->keeps_arguments = true;
    } else {
        machine_options_parse(&recording->machine_options, &record_command, letter);
    }
}

static void parse_options(struct recording *recording, int argc, char **argv)
{
    static const struct option known[] = {MACHINE_OPTIONS,
                                          {"event", required_argument, NULL, 'e'},
                                          {"frequency", required_argument, NULL, 'F'},
                                          {"pid", required_argument, NULL, 'p'},
                                          {"delay", required_argument, NULL, OPTION_DELAY},
                                          {"seconds", required_argument, NULL, OPTION_SECONDS},
                                          {"overhead", required_argument, NULL, OPTION_OVERHEAD},
                                          {"repeat", required_argument, NULL, OPTION_REPEAT},
                                          {"samples-only", no_argument, NULL, OPTION_SAMPLES_ONLY},
                                          {"keep-arguments", no_argument, NULL, OPTION_KEEP},
                                          {"output", required_argument, NULL, 'o'},
                                          {0}};
    for (int letter;
         (letter = cli_next_option(&record_command, argc, argv, "e:F:o:p:", known)) != -1;)
        apply_option(recording, letter);
    bool attaches = recording->options.program.is_running;
    if (attaches == (optind < argc))
        cli_usage_error(&record_command, attaches ? "record takes a command or one -p PID, not both"
                                                  : "record needs a command to run, or -p PID");
    if (attaches && recording->repetitions > 1)
        cli_usage_error(&record_command, "--repeat takes a command, not -p");
    if (!recording->options.hertz)
        recording->options.hertz = attaches ? ATTACHED_HERTZ : DEFAULT_HERTZ;
    recording->words = attaches ? NULL : argv + optind;
}

static bool prepare(struct recording *recording, GError **error)
{
    /* A probe would slow a live service, and the service would spoil the probe. */
    recording->machine_options.calibrates =
        recording->options.takes_windows && !recording->options.program.is_running;
    if (!machine_options_resolve(&recording->machine_options, &recording->machine, error))
        return false;
    recording->options.machine = &recording->machine;
    recording->options.program.command = recording->command;
    recording->writer = profile_writer_open(recording->output, error);
    if (!recording->writer)
        return false;
    if (recording->keeps_arguments)
        profile_writer_keep_arguments(recording->writer);
    g_auto(GStrv) variables =
        recording->words ? g_get_environ() : proc_environment(recording->options.program.pid);
    environment_store_native(variables, recording->writer);
    return output_check_command(profile_writer_path(recording->writer), recording->words, error);
}

/* A window cannot tell what the program has never touched. */
static struct metric_set window_metrics(const struct machine *machine,
                                        const struct metric_set *measured)
{
    struct metric_set metrics = model_metrics(machine, false);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        metrics.has[metric] |= measured->has[metric];
    metric_set_drop_page_states(&metrics);
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        metrics.has[level_metric(level, TALLY_COLD)] = false;
    return metrics;
}

static bool save(struct recording *recording, GError **error)
{
    struct run_facts facts = recording->totals.facts;
    recorder_add_notes(recording->recorder);
    if (facts.windows.count) {
        facts.metrics = window_metrics(&recording->machine, &facts.metrics);
        return save_profile_with_facts(recording->writer, &recording->machine, facts, stderr,
                                       error);
    }
    const struct profile *profile = profile_writer_finish(recording->writer, &facts, error);
    if (profile)
        summary_print_saved(profile, stderr);
    return profile;
}

static int run_once(struct recording *recording, const char *path)
{
    GError *error = NULL;
    g_clear_pointer(&recording->recorder, recorder_free);
    if (!child_prepare(&recording->child, path, recording->words, NULL, &error))
        return cli_fail(STATUS_OWN_FAILURE, error);
    recording->options.program.pid = recording->child.pid;
    recording->recorder =
        recorder_open(&recording->options, &recording->totals, recording->writer, &error);
    if (!recording->recorder) {
        child_abandon(&recording->child);
        return cli_fail(STATUS_OWN_FAILURE, error);
    }
    if (!child_release(&recording->child, path, &error))
        return cli_fail(STATUS_CANNOT_RUN, error);
    recorder_run(recording->recorder, &order);
    recorder_conclude(recording->recorder);
    return STATUS_OK;
}

/* Returns whether another run may follow. */
static bool await_child(struct recording *recording)
{
    recorder_finish_calls(recording->recorder);
    while (!child_ended(&recording->child, true) && errno == EINTR)
        continue;
    return recording->child.status == 0 && !child_was_told_to_end();
}

/* STATUS_OK if the command ran and its profile was saved, however it ended. A run that fails is the
 * last. */
static int record_child(struct recording *recording)
{
    GError *error = NULL;
    bool missing;
    g_autofree char *path = child_find(recording->words[0], &missing, &error);
    if (!path)
        return cli_fail(missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, error);
    recording->command = g_strjoinv(" ", recording->words);
    if (!prepare(recording, &error))
        return cli_fail(STATUS_OWN_FAILURE, error);
    int status;
    unsigned left = recording->repetitions;
    while ((status = run_once(recording, path)) == STATUS_OK && --left > 0 &&
           await_child(recording))
        continue;
    if (status != STATUS_OK)
        return status;
    status = save(recording, &error) ? STATUS_OK : cli_fail(STATUS_OWN_FAILURE, error);
    if (left == 0)
        await_child(recording);
    return status;
}

static bool find_process(struct recording *recording, GError **error)
{
    pid_t *pid = &recording->options.program.pid;
    g_autofree char *status = proc_read(*pid, "status");
    if (!status)
        return failure(error, "cannot attach: there is no process %d", *pid);
    *pid = (pid_t)proc_number(status, "Tgid:", 10);
    g_autofree char *program = proc_link(*pid, "exe");
    int cause = errno;
    g_autofree char *words = proc_command(*pid);
    if (!words || *pid == getpid())
        return failure(error, "cannot attach: process %d runs no program that can be recorded",
                       *pid);
    if (!program && cause != ENOENT)
        return failure(error,
                       "cannot attach to process %d, which is another user's or has changed its "
                       "user. Use sudo",
                       *pid);
    /* Nobody typed these arguments just now, and they may hold a password. */
    g_autofree char *name = proc_read(*pid, "comm");
    recording->command =
        recording->keeps_arguments
            ? g_steal_pointer(&words)
            : g_strdup_printf("%s (process %d)", name ? g_strchomp(name) : "", *pid);
    return output_check_input(recording->output, program, "the program", error);
}

static void pass_on(int signal)
{
    if (worker)
        kill(worker, signal);
    else if (order != RECORDER_ABANDON)
        order = signal == SIGUSR1 ? RECORDER_ABANDON : RECORDER_STOP;
}

/* The work is done in a child in a session of its own. If this process is killed, or stopped by
 * Ctrl-Z, the child is still there to let go of the program cleanly. Returns in the child, with the
 * descriptor to give to report_to_front; or -1. */
static int hand_over_to_worker(GError **error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &action, NULL);
    signal(SIGCHLD, SIG_DFL);
    int ends[2];
    pid_t front = getpid(),
          child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(error, "cannot fork: %s", g_strerror(errno));
        return -1;
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0) {
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGUSR1);
        order = getppid() == front ? order : RECORDER_ABANDON;
        return ends[1];
    }
    int status = 0;
    worker = child;
    if (order != RECORDER_GO_ON)
        kill(child, SIGINT);
    if (read(ends[0], &status, sizeof status) == sizeof status)
        exit(status);
    waitpid(child, &status, 0);
    cli_end_as(status);
}

/* So that the user need not wait for a call of the program's that the worker has to see through. */
static void report_to_front(int front, int status)
{
    fflush(NULL);
    send(front, &status, sizeof status, MSG_NOSIGNAL);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
}

static int record_process(struct recording *recording)
{
    GError *error = NULL;
    int front = find_process(recording, &error) && prepare(recording, &error)
                    ? hand_over_to_worker(&error)
                    : -1;
    if (front < 0)
        return cli_fail(STATUS_OWN_FAILURE, error);
    recording->recorder =
        recorder_open(&recording->options, &recording->totals, recording->writer, &error);
    if (!recording->recorder)
        return cli_fail(STATUS_OWN_FAILURE, error);
    if (recording->options.seconds == 0)
        cli_say("recording %s; Ctrl-C ends it", recording->command);
    recorder_run(recording->recorder, &order);
    if (order != RECORDER_ABANDON)
        recorder_conclude(recording->recorder);
    int status = order == RECORDER_ABANDON ? STATUS_OWN_FAILURE
                 : save(recording, &error) ? STATUS_OK
                                           : cli_fail(STATUS_OWN_FAILURE, error);
    if (recorder_has_call_to_finish(recording->recorder))
        report_to_front(front, status);
    recorder_finish_calls(recording->recorder);
    return status;
}

static int record_main(int argc, char **argv)
{
    struct recording recording = {
        .options = {.program.overhead = DEFAULT_OVERHEAD / 100.0, .takes_windows = true},
        .repetitions = 1};
    parse_options(&recording, argc, argv);
    int status = recording.words ? record_child(&recording) : record_process(&recording);
    /* The user is waiting, and freeing a large profile takes 30 ms. */
    if (status == STATUS_OK && recording.words)
        cli_end_as(recording.child.status);
    g_clear_pointer(&recording.recorder, recorder_free);
    g_clear_pointer(&recording.writer, profile_writer_free);
    g_free(recording.command);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "Measure a program at full speed, or a running process, and say why it waits",
    .help = help,
    .runs_program = true,
    .main = record_main,
};
