#include "record/recorder.h"

#include "base/error.h"
#include "base/text.h"
#include "counters/pmu/permissions.h"
#include "record/accounts.h"
#include "record/sampling/perf_sampler.h"
#include "record/sampling/polling_sampler.h"
#include "record/sampling/thread_poller.h"
#include "record/schedule/scheduler.h"
#include "window/proc/proc.h"
#include "window/proc/ptrace_access.h"
#include "window/source.h"

#include <errno.h>
#include <unistd.h>

enum {
    FEW_SAMPLES = 100,    /* with fewer, a share of one half is known only to within 10 points */
    ACCOUNTS_US = 100000, /* between looks at an attached process's, which go when it does */
    SLEEP_RATIO = 100,    /* to the time that a look takes */
};

static const double WELL_EXPLAINED = 0.8, NOTABLY_DOUBTFUL = 0.05, NOTABLY_IN_KERNEL = 0.2;
static const double NOTABLY_UNKNOWN = 0.05;

struct recorder {
    const struct recorder_options *options;
    struct recording_totals *totals;
    struct profile_writer *writer;
    struct sampler *sampler;
    struct image_table *images;
    struct scheduler *scheduler; /* NULL if it takes no windows */
    const struct window_summary *windows;
    struct thread_poller *poller; /* NULL until the samples count */
    struct accounts first, last;
    int64_t opened_us, began_us, ended_us, next_look_us;
    bool has_program_ended;
    unsigned left_alive;
};

static bool may_trace(const struct sampled_program *program, char **cause)
{
    int refusal = 0;
    if (program->is_running) {
        /* It takes the same right, and does not disturb the process. */
        int memory = proc_open(proc_live_thread(program->pid), "mem");
        refusal = memory < 0 ? errno : 0;
        if (memory >= 0)
            close(memory);
    }
    refusal = refusal ? refusal : ptrace_probe(false);
    *cause = refusal ? ptrace_explain(program->pid, refusal) : NULL;
    return !refusal;
}

static struct sampler *open_sampler(const struct recorder_options *options,
                                    struct profile_writer *writer, GError **error)
{
    g_autofree char *refusal = permissions_explain(permissions_probe(NEED_OWN_PROGRAM));
    g_autofree char *cause = NULL;
    if (!refusal) {
        enum trigger best = options->takes_windows ? TRIGGER_CYCLES : TRIGGER_MEMORY;
        return perf_sampler_open(&options->program, options->has_trigger ? options->trigger : best,
                                 options->has_trigger ? options->trigger : TRIGGER_TIMER,
                                 options->hertz, error);
    }
    if (window_unsupported() || (options->has_trigger && options->trigger != TRIGGER_TIMER)) {
        error_set(error, "cannot sample. %s (`linefill run` works without it.)", refusal);
        return NULL;
    }
    if (!may_trace(&options->program, &cause)) {
        error_set(error,
                  "cannot sample. %s Nor can ptrace stand in: %s. (`linefill run` needs neither.)",
                  refusal, cause);
        return NULL;
    }
    profile_writer_note(writer,
                        "The samples were taken through ptrace, which is slower and misses "
                        "short-lived processes. %s",
                        refusal);
    return polling_sampler_open(&options->program, options->hertz);
}

static struct report_scale scale_for(const struct sampler *sampler, const struct machine *machine)
{
    double cycles = sampler->hertz > 0 ? machine->core.clock_hz / sampler->hertz : 0;
    return (struct report_scale){.period = sampler->period,
                                 .clock_hz = cycles > 0 ? machine->core.clock_hz : 0,
                                 .cycles_per_sample = cycles,
                                 .user_factor = 1,
                                 .kernel_factor = 1,
                                 .fault_factor = 1,
                                 .instruction_factor = 1,
                                 .cycles_per_kernel_sample = sampler->samples_kernel ? cycles : 0,
                                 .width = machine->core.width};
}

struct recorder *recorder_open(const struct recorder_options *options,
                               struct recording_totals *totals, struct profile_writer *writer,
                               GError **error)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    int64_t opened_us = g_get_monotonic_time();
    struct sampler *sampler = open_sampler(options, writer, error);
    if (!sampler)
        return NULL;
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder =
        (struct recorder){options,
                          totals,
                          writer,
                          sampler,
                          image_table_new(profile_writer_sink(writer), profile_writer_files(writer),
                                          scale_for(sampler, options->machine), totals->images),
                          .opened_us = opened_us};
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    recorder->sampler->free(recorder->sampler);
    g_clear_pointer(&recorder->scheduler, scheduler_free);
    g_clear_pointer(&recorder->poller, thread_poller_free);
    image_table_free(recorder->images);
    g_free(recorder);
}

static void start_scheduler(struct recorder *recorder)
{
    const struct recorder_options *options = recorder->options;
    g_autofree char *cause = g_strdup(window_unsupported());
    if (!options->takes_windows || recorder->sampler->hertz == 0)
        return;
    if (cause || !may_trace(&options->program, &cause)) {
        profile_writer_note(recorder->writer,
                            "The samples say where the time goes, but no window says why: %s.",
                            cause);
        return;
    }
    recorder->scheduler =
        scheduler_new(recorder->images,
                      (struct schedule_options){
                          options->machine, options->program.overhead, options->program.is_running,
                          !recorder->sampler->samples_kernel, recorder->sampler->hertz});
}

/* A first thread that has exited is a zombie while the others run. */
static bool process_has_ended(pid_t pid)
{
    char state = proc_thread_state(pid);
    g_autoptr(GArray) tids = state == 'Z' ? proc_threads(pid) : NULL;
    return !state || (tids && tids->len <= 1);
}

static void look_at_program(struct recorder *recorder)
{
    const struct sampled_program *program = &recorder->options->program;
    int64_t now_us = recorder->ended_us = g_get_monotonic_time();
    if (!program->is_running) {
        recorder->has_program_ended =
            accounts_read_ended(program->pid, recorder->images, &recorder->last);
        return;
    }
    recorder->has_program_ended = process_has_ended(program->pid);
    if (now_us < recorder->next_look_us)
        return;
    accounts_read(program->pid, recorder->images, &recorder->last);
    recorder->next_look_us =
        now_us + MAX(ACCOUNTS_US, SLEEP_RATIO * (g_get_monotonic_time() - now_us));
}

static void begin_counting(struct recorder *recorder)
{
    const struct recorder_options *options = recorder->options;
    bool has_past = options->program.is_running || options->delay_seconds > 0;
    if (has_past)
        accounts_read(options->program.pid, recorder->images, &recorder->first);
    recorder->began_us = g_get_monotonic_time();
    recorder->poller = thread_poller_new(has_past);
}

static void follow(struct recorder *recorder, const volatile sig_atomic_t *order)
{
    const struct recorder_options *options = recorder->options;
    struct sampler *sampler = recorder->sampler;
    int64_t until_us = options->seconds > 0
                           ? sampler->from_us + (int64_t)(options->seconds * G_USEC_PER_SEC)
                           : INT64_MAX;
    while (!recorder->has_program_ended && *order == RECORDER_GO_ON &&
           g_get_monotonic_time() < until_us) {
        sampler->read_samples(sampler, recorder->images);
        if (!recorder->poller && g_get_monotonic_time() >= sampler->from_us)
            begin_counting(recorder);
        look_at_program(recorder);
        if (!recorder->poller || recorder->has_program_ended)
            continue;
        thread_poller_round(recorder->poller, recorder->images);
        if (recorder->scheduler)
            scheduler_tick(recorder->scheduler, sampler->cost);
    }
    if (options->program.is_running || !recorder->has_program_ended)
        accounts_read(options->program.pid, recorder->images, &recorder->last);
}

void recorder_run(struct recorder *recorder, const volatile sig_atomic_t *order)
{
    const struct recorder_options *options = recorder->options;
    recorder->sampler->from_us =
        options->delay_seconds > 0
            ? g_get_monotonic_time() + (int64_t)(options->delay_seconds * G_USEC_PER_SEC)
            : recorder->opened_us;
    if (options->delay_seconds == 0)
        begin_counting(recorder);
    start_scheduler(recorder);
    follow(recorder, order);
    if (recorder->poller)
        thread_poller_finish(recorder->poller, recorder->images);
    recorder->sampler->finish(recorder->sampler, recorder->images);
    if (recorder->scheduler)
        recorder->windows = scheduler_finish(recorder->scheduler, *order != RECORDER_ABANDON);
    recorder->left_alive = image_table_end_all(recorder->images);
}

bool recorder_has_call_to_finish(const struct recorder *recorder)
{
    return recorder->sampler->has_call_to_finish || window_sources_have_calls();
}

void recorder_finish_calls(const struct recorder *recorder)
{
    if (recorder->sampler->finish_calls)
        recorder->sampler->finish_calls(recorder->sampler);
    window_sources_finish_calls();
}

static void note_sampling(const struct recorder *recorder, const struct report_totals *totals)
{
    struct profile_writer *writer = recorder->writer;
    const struct sampler *sampler = recorder->sampler;
    if (sampler->hertz == 0)
        profile_writer_note(writer, "These samples are loads that missed, not time. For time, and "
                                    "for windows, record with -e cycles.");
    if (sampler->remark)
        profile_writer_note(writer, "%s", sampler->remark);
    const struct run_facts *facts = &recorder->totals->facts;
    double of_kernel = sampler->samples_kernel ? facts->time.kernel * sampler->hertz : 0;
    if (!sampler->samples_kernel &&
        totals->kernel_cycles > NOTABLY_IN_KERNEL * (double)totals->user_cycles)
        profile_writer_note(
            writer,
            "The kernel could not be sampled, so its time is shared out by a few traced calls and "
            "by the count of page faults. As root, or with CAP_PERFMON, it is measured by place.");
    if (recorder->totals->samples + of_kernel < FEW_SAMPLES)
        profile_writer_note(writer, "There are too few samples to trust. Run for longer, raise -F, "
                                    "or use `linefill run`, which sees every instruction.");
    if (recorder->totals->lost)
        profile_writer_note(writer, "The kernel had no room for %s records, since %s.",
                            text_count((double)recorder->totals->lost).text,
                            sampler->has_small_rings
                                ? "this user may lock little memory for them. Raise `ulimit -l`"
                                : "linefill got no CPU in time to read them. Lower -F");
    if (sampler->is_throttled)
        profile_writer_note(writer, "The kernel paused the sampling at times. Lower -F.");
    if (recorder->left_alive && !sampler->lost && recorder->has_program_ended &&
        !recorder->options->program.is_running)
        profile_writer_note(writer, "Processes that outlived the command were sampled only until "
                                    "it ended.");
}

static void note_code(const struct recorder *recorder, const struct report_totals *totals)
{
    struct profile_writer *writer = recorder->writer;
    double samples = (double)totals->samples, notable = NOTABLY_UNKNOWN * MAX(samples, FEW_SAMPLES);
    if (totals->cut_short >= notable)
        profile_writer_note(
            writer,
            "The call paths of %.0f%% of the samples lack their outer callers, since only the top "
            "of the stack is copied.%s",
            100 * MIN(totals->cut_short / samples, 1),
            g_str_equal(recorder->sampler->event, "ptrace")
                ? ""
                : " Frame pointers lead further: build with -fno-omit-frame-pointer.");
    if (totals->nameless >= notable)
        profile_writer_note(
            writer,
            "%.0f%% of the samples are in generated code that no /tmp/perf-PID.map names. For such "
            "a map, run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (or with "
            "-p, "
            "run `jcmd PID Compiler.perfmap` first), node with --perf-basic-prof, and Python 3.12 "
            "or later with -X perf.",
            100 * totals->nameless / samples);
}

static void note_windows(const struct recorder *recorder, const struct report_totals *totals)
{
    const struct window_summary *windows = recorder->windows;
    struct profile_writer *writer = recorder->writer;
    double samples = (double)totals->samples;
    const char *lead = windows->count ? "Some hot code is not explained" : "No window was taken";
    bool is_lacking = (double)totals->explained < WELL_EXPLAINED * samples;
    if (is_lacking && windows->hindrance)
        profile_writer_note(writer, "%s: %s.", lead, windows->hindrance);
    else if (is_lacking && samples >= FEW_SAMPLES)
        profile_writer_note(writer,
                            "%s: it ran too briefly for a window to catch it. `linefill run` sees "
                            "every instruction.",
                            lead);
    if (totals->doubtful_place && (double)totals->doubtful >= NOTABLY_DOUBTFUL * samples)
        profile_writer_note(
            writer,
            "The samples and the model disagree on which instructions are slow, for "
            "%.0f%% of the time and most of all in %s. The times there are the "
            "samples'; doubt the causes.",
            100 * (double)totals->doubtful / samples, totals->doubtful_place);
}

void recorder_add_notes(const struct recorder *recorder)
{
    const struct report_totals *totals = image_table_totals(recorder->images);
    note_sampling(recorder, totals);
    note_code(recorder, totals);
    if (recorder->windows)
        note_windows(recorder, totals);
}

static struct metric_set measured_metrics(const struct sampler *sampler)
{
    struct metric_set metrics = {0};
    for (enum metric metric = METRIC_SAMPLES; metric <= METRIC_UNEXPLAINED_CYCLES; metric++)
        metrics.has[metric] = sampler->hertz > 0 || metric <= METRIC_RAW_SAMPLES;
    metrics.has[METRIC_CYCLES] = sampler->hertz > 0;
    return metrics;
}

static void add_run(struct recording_totals *sums, const struct recorder *recorder,
                    struct time_facts time)
{
    const struct sampler *sampler = recorder->sampler;
    const struct report_totals *totals = image_table_totals(recorder->images);
    struct run_facts *facts = &sums->facts;
    facts->time =
        (struct time_facts){facts->time.elapsed + time.elapsed, facts->time.user + time.user,
                            facts->time.kernel + time.kernel, facts->time.blocked + time.blocked};
    facts->kernel.seconds = facts->time.kernel;
    if (sampler->hertz > 0 && !sampler->is_throttled)
        facts->measured_seconds += (double)totals->user_cycles / facts->clock_hz;
    sums->samples += (double)totals->samples;
    sums->rated_samples += totals->rated;
    if (recorder->windows && totals->explained > 0) {
        facts->windows.count += recorder->windows->count;
        facts->windows.instructions += recorder->windows->instructions;
    }
    facts->windows.rate_measured = sums->rated_samples / MAX(sums->samples, 1);
}

void recorder_conclude(struct recorder *recorder)
{
    const struct sampler *sampler = recorder->sampler;
    struct recording_totals *sums = recorder->totals;
    struct accounts charged =
        recorder->poller ? accounts_since(recorder->first, recorder->last) : (struct accounts){0};
    image_table_settle(recorder->images, &charged, (double)sampler->instructions);
    if (!sums->facts.recorded)
        sums->facts = (struct run_facts){
            .command = recorder->options->program.command,
            .complete = true,
            .metrics = measured_metrics(sampler),
            .clock_hz = sampler->hertz > 0 ? recorder->options->machine->core.clock_hz : 0,
            .recorded = true,
            .sample_event = sampler->event,
            .kernel.is_known = true};
    struct time_facts time = {
        recorder->poller ? 1e-6 * (double)(recorder->ended_us - recorder->began_us) : 0,
        charged.user, charged.kernel,
        1e-9 * (double)image_table_totals(recorder->images)->blocked_ns};
    profile_writer_repetition(recorder->writer, time);
    add_run(sums, recorder, time);
    sums->lost += sampler->lost;
    sums->facts.complete &= !sampler->lost;
    sums->facts.kernel.page_faults += (uint64_t)charged.faults;
    sums->images = image_table_count(recorder->images);
}
