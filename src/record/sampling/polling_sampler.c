#include "record/sampling/polling_sampler.h"

#include "window/proc/proc.h"
#include "window/tracee/ptrace_sampler.h"

enum {
    MOST_HERTZ = 499,
    SCAN_US = 20000,
    REREAD_US = 100000, /* of the mappings, for a sample in code with no file */
    IDLE_POLLS = 16,    /* after which a thread is looked at only in scans */
    SLEEP_RATIO = 20,   /* to the time that a scan takes */
};

static const double STOP_SECONDS = 40e-6; /* measured in a guest */

struct polled_thread {
    uint64_t ran_ns;
    unsigned idle_polls;
    int64_t seen_us;
};

struct polled_process {
    char *program;       /* to tell an exec by */
    GHashTable *threads; /* struct polled_thread, by id */
    int64_t seen_us, read_us;
};

struct polling_sampler {
    struct sampler base;
    const struct sampled_program *program;
    struct ptrace_sampler *stops;
    GHashTable *processes; /* by pid */
    int64_t next_poll_us, next_scan_us, scan_us;
};

static void free_process(void *data)
{
    struct polled_process *process = data;
    g_free(process->program);
    g_hash_table_unref(process->threads);
    g_free(process);
}

static void note_program(struct polling_sampler *sampler, struct image_table *images, pid_t pid,
                         struct polled_process *process)
{
    g_autofree char *program = proc_link(proc_live_thread(pid), "exe");
    if (process->program && (!program || g_str_equal(program, process->program)))
        return;
    g_autofree char *command = proc_command(pid);
    bool is_first = !process->program && pid == sampler->program->pid;
    image_table_exec(images, pid, is_first ? sampler->program->command : command ? command : "");
    g_free(process->program);
    process->program = g_strdup(program ? program : "");
    process->read_us = 0;
}

static void scan_process(struct polling_sampler *sampler, struct image_table *images, pid_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    struct polled_process *process = g_hash_table_lookup(sampler->processes, GINT_TO_POINTER(pid));
    bool has_ended = tids->len == 0 || (tids->len == 1 && proc_thread_state(pid) == 'Z');
    if (has_ended || (process && process->seen_us == sampler->scan_us))
        return;
    if (!process) {
        process = g_new0(struct polled_process, 1);
        process->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(sampler->processes, GINT_TO_POINTER(pid), process);
    }
    process->seen_us = sampler->scan_us;
    note_program(sampler, images, pid, process);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        struct polled_thread *thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));
        if (!thread) {
            thread = g_new0(struct polled_thread, 1);
            thread->ran_ns = proc_schedule(tid).ran_ns;
            g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
        }
        thread->seen_us = sampler->scan_us;
        thread->idle_polls = MIN(thread->idle_polls, IDLE_POLLS - 1);
    }
}

static void forget_unseen(struct polling_sampler *sampler, struct image_table *images)
{
    GHashTableIter processes, threads;
    struct polled_process *process;
    struct polled_thread *thread;
    g_hash_table_iter_init(&processes, sampler->processes);
    for (void *pid; g_hash_table_iter_next(&processes, &pid, (void **)&process);) {
        g_hash_table_iter_init(&threads, process->threads);
        for (void *tid; g_hash_table_iter_next(&threads, &tid, (void **)&thread);) {
            if (thread->seen_us == sampler->scan_us)
                continue;
            image_table_exit(images, GPOINTER_TO_UINT(pid), GPOINTER_TO_UINT(tid));
            g_hash_table_iter_remove(&threads);
        }
        if (process->seen_us != sampler->scan_us) {
            image_table_end(images, GPOINTER_TO_UINT(pid));
            g_hash_table_iter_remove(&processes);
        }
    }
}

static void scan(struct polling_sampler *sampler, struct image_table *images)
{
    sampler->scan_us = g_get_monotonic_time();
    g_autoptr(GArray) pids = proc_family(sampler->program->pid);
    for (guint i = 0; i < pids->len; i++)
        scan_process(sampler, images, g_array_index(pids, pid_t, i));
    forget_unseen(sampler, images);
    int64_t now_us = g_get_monotonic_time();
    sampler->next_scan_us = now_us + MAX(SCAN_US, SLEEP_RATIO * (now_us - sampler->scan_us));
}

static void add_sample(struct polling_sampler *sampler, struct image_table *images,
                       struct polled_process *process, const struct sample *sample)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us < sampler->base.from_us)
        return;
    if (!image_table_knows_code(images, sample->pid, sample->stack.pc)) {
        note_program(sampler, images, (pid_t)sample->pid, process);
        if (now_us - process->read_us > REREAD_US) {
            image_table_read_process(images, sample->pid);
            process->read_us = now_us;
        }
    }
    image_table_sample(images, sample);
}

/* The time of a thread that is asleep is left for the next sample that finds it running. */
static void poll_thread(struct polling_sampler *sampler, struct image_table *images,
                        struct polled_process *process, struct sample sample,
                        struct polled_thread *thread)
{
    pid_t pid = (pid_t)sample.pid, tid = (pid_t)sample.tid;
    if (thread->idle_polls >= IDLE_POLLS)
        return;
    bool is_running = proc_thread_state(tid) == 'R';
    thread->idle_polls = is_running ? 0 : thread->idle_polls + 1;
    enum sample_outcome outcome =
        is_running ? ptrace_sampler_take(sampler->stops, pid, tid, &sample.stack) : SAMPLE_MISSED;
    if (outcome == SAMPLE_MISSED)
        return;
    uint64_t now_ns = proc_schedule(tid).ran_ns;
    now_ns = MAX(now_ns, thread->ran_ns);
    sample.period = (double)(now_ns - thread->ran_ns);
    sample.seconds = 1e-9 * sample.period;
    sample.time_us = g_get_monotonic_time();
    thread->ran_ns = now_ns;
    if (outcome == SAMPLE_TAKEN && sample.period > 0)
        add_sample(sampler, images, process, &sample);
}

static void poll_all(struct polling_sampler *sampler, struct image_table *images)
{
    GHashTableIter processes, threads;
    g_hash_table_iter_init(&processes, sampler->processes);
    for (void *pid, *process; g_hash_table_iter_next(&processes, &pid, &process);) {
        g_hash_table_iter_init(&threads, ((struct polled_process *)process)->threads);
        for (void *tid, *thread; g_hash_table_iter_next(&threads, &tid, &thread);)
            poll_thread(sampler, images, process,
                        (struct sample){GPOINTER_TO_UINT(pid), .tid = GPOINTER_TO_UINT(tid)},
                        thread);
    }
}

static void read_samples(struct sampler *base, struct image_table *images)
{
    struct polling_sampler *sampler = (struct polling_sampler *)base;
    int64_t end_us = g_get_monotonic_time() + sampler_round_us(sampler->program),
            period_us = (int64_t)base->period / 1000;
    if (g_get_monotonic_time() >= sampler->next_scan_us)
        scan(sampler, images);
    while (sampler->next_poll_us < end_us) {
        ptrace_sampler_sleep(sampler->stops, sampler->next_poll_us);
        poll_all(sampler, images);
        sampler->next_poll_us =
            MAX(sampler->next_poll_us + period_us, g_get_monotonic_time() + period_us / 2);
    }
    ptrace_sampler_sleep(sampler->stops, end_us);
}

static void finish(struct sampler *base, struct image_table *images)
{
    struct polling_sampler *sampler = (struct polling_sampler *)base;
    base->has_call_to_finish = !ptrace_sampler_leave(sampler->stops);
    if (!sampler->scan_us)
        image_table_exec(images, sampler->program->pid, sampler->program->command);
    scan(sampler, images);
}

static void finish_calls(struct sampler *base)
{
    g_clear_pointer(&((struct polling_sampler *)base)->stops, ptrace_sampler_free);
}

static void free_sampler(struct sampler *base)
{
    struct polling_sampler *sampler = (struct polling_sampler *)base;
    finish_calls(base);
    g_hash_table_unref(sampler->processes);
    g_free(sampler);
}

struct sampler *polling_sampler_open(const struct sampled_program *program, unsigned hertz)
{
    struct polling_sampler *sampler = g_new(struct polling_sampler, 1);
    hertz = MIN(hertz, MOST_HERTZ);
    *sampler = (struct polling_sampler){
        {read_samples, finish, free_sampler, "ptrace", 1e9 / hertz, .hertz = hertz,
         .finish_calls = finish_calls, .cost = hertz * STOP_SECONDS},
        program,
        ptrace_sampler_new(),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process)};
    return &sampler->base;
}
