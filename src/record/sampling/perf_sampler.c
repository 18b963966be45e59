#include "record/sampling/perf_sampler.h"

#include "counters/pmu/sysfs.h"
#include "machine/cpu.h"
#include "record/sampling/duty_cycle.h"
#include "record/sampling/perf_records.h"
#include "record/sampling/ring_reader.h"
#include "window/proc/proc.h"

#include <string.h>

/* The interrupt and the copy of the stack, as measured in a guest, where they are dearest. */
static const double SAMPLE_SECONDS = 15e-6;

/* A record is in its ring well within this of the time that it bears. */
enum { SETTLING_US = 10000 };

struct perf_sampler {
    struct sampler base;
    const struct sampled_program *program;
    GPtrArray *tables, *pmus;
    struct trigger_events *events;
    struct ring_reader *reader;
    GPtrArray *waiting; /* records that an earlier one in another ring might still precede */
    bool has_begun;     /* the program's first image */
    bool has_thread_timers;
    struct duty_cycle duty;
    int64_t clock_offset_us;     /* of our time namespace: perf keeps the host's time */
    uint64_t early_instructions; /* before the samples count */
    pid_t busy_thread;
    struct proc_watch watch;
};

/* The kernel gives 15 letters of the name. A process that is still running has its arguments. */
static void on_exec(struct perf_sampler *sampler, struct image_table *images,
                    const struct comm_record *record)
{
    g_autofree char *words = sampler->has_begun ? proc_command((pid_t)record->pid) : NULL;
    image_table_exec(images, record->pid,
                     !sampler->has_begun                    ? sampler->program->command
                     : words && strstr(words, record->name) ? words
                                                            : record->name);
    image_table_name(images, record->pid, record->tid, record->name);
    sampler->has_begun = true;
}

static void on_map(const struct perf_sampler *sampler, struct image_table *images,
                   const struct mmap_record *record)
{
    struct file_sighting sighting = mmap_record_sighting(record, sampler->clock_offset_us);
    image_table_map(images, &sighting);
}

static enum sample_kind kind_of(const struct perf_sampler *sampler,
                                const struct sample_record *record, bool is_in_kernel)
{
    const struct sampled_registers *registers = sample_record_registers(record);
    if (record->fault_address && sampler->base.hertz > 0)
        return SAMPLE_OF_FAULTS;
    return !is_in_kernel                                          ? SAMPLE_OF_USER
           : registers && registers->call_return == registers->pc ? SAMPLE_OF_CALL
                                                                  : SAMPLE_OF_KERNEL;
}

static void on_sample(struct perf_sampler *sampler, struct image_table *images,
                      const struct sample_record *record)
{
    bool is_in_kernel =
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    enum sample_kind kind = kind_of(sampler, record, is_in_kernel);
    int64_t time_us = (int64_t)(record->time / 1000) + sampler->clock_offset_us;
    /* A late interrupt can carry a sample into the kernel, though that is excluded. */
    if ((is_in_kernel && !sampler->base.samples_kernel) || time_us < sampler->base.from_us)
        return;
    /* In its last moments a thread has no id. */
    if ((pid_t)record->tid < 0)
        return;
    sampler->busy_thread = (pid_t)record->tid;
    image_table_sample(
        images,
        &(struct sample){
            record->pid, record->tid, sample_record_stack(record, is_in_kernel),
            record->header.misc & PERF_RECORD_MISC_EXACT_IP,
            (double)record->period * (kind == SAMPLE_OF_FAULTS ? 1 : sampler->duty.weight), kind,
            NO_CALL, time_us,
            sampler->duty.weight == 1 && sampler->base.hertz > 0 ? 1 / sampler->base.hertz : 0});
}

/* Events that follow CPUs also tell of other programs, and of the command before its exec. */
static bool is_of_program(const struct perf_sampler *sampler, const struct image_table *images,
                          const struct perf_event_header *record)
{
    const struct task_record *task = (const void *)record;
    if (!sampler->events->set->follows_cpus || record->type == PERF_RECORD_LOST ||
        record->type == PERF_RECORD_THROTTLE)
        return true;
    if (!sampler->has_begun)
        return record->type == PERF_RECORD_COMM && (pid_t)task->pid == sampler->program->pid;
    return g_hash_table_contains(image_table_running(images),
                                 GUINT_TO_POINTER(record->type == PERF_RECORD_SAMPLE
                                                      ? ((const struct sample_record *)record)->pid
                                                  : record->type == PERF_RECORD_FORK
                                                      ? task->parent_pid
                                                      : task->pid));
}

static void handle(struct perf_sampler *sampler, struct image_table *images, const void *record)
{
    const struct perf_event_header *header = record;
    const struct task_record *task = record;
    const struct comm_record *comm = record;
    if (!is_of_program(sampler, images, header))
        return;
    if (header->type == PERF_RECORD_SAMPLE)
        on_sample(sampler, images, record);
    else if (header->type == PERF_RECORD_MMAP2)
        on_map(sampler, images, record);
    else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
        on_exec(sampler, images, record);
    else if (header->type == PERF_RECORD_COMM)
        image_table_name(images, comm->pid, comm->tid, comm->name);
    else if (header->type == PERF_RECORD_FORK)
        image_table_fork(images, task->pid, task->tid, task->parent_pid, task->parent_tid);
    else if (header->type == PERF_RECORD_EXIT)
        image_table_exit(images, task->pid, task->tid);
    else if (header->type == PERF_RECORD_LOST)
        sampler->base.lost += ((const struct lost_record *)record)->lost;
    else if (header->type == PERF_RECORD_THROTTLE)
        sampler->base.is_throttled = true;
}

static void begin_running_processes(struct perf_sampler *sampler, struct image_table *images)
{
    for (guint i = 0; i < sampler->events->set->pids->len; i++) {
        pid_t pid = g_array_index(sampler->events->set->pids, pid_t, i);
        g_autofree char *words = i ? proc_command(pid) : g_strdup(sampler->program->command);
        image_table_exec(images, pid, words ? words : "");
        image_table_read_process(images, pid);
    }
    sampler->has_begun = true;
}

/* Handles the records from before `settled_ns`. */
static void handle_until(struct perf_sampler *sampler, struct image_table *images,
                         uint64_t settled_ns)
{
    GPtrArray *waiting = sampler->waiting;
    if (sampler->program->is_running && !sampler->has_begun)
        begin_running_processes(sampler, images);
    perf_records_sort(waiting);
    unsigned done = 0;
    for (; done < waiting->len && perf_record_time(waiting->pdata[done]) < settled_ns; done++)
        handle(sampler, images, waiting->pdata[done]);
    if (done)
        g_ptr_array_remove_range(waiting, 0, done);
}

static void pace_timers(struct perf_sampler *sampler)
{
    struct proc_schedule lately = proc_watch(&sampler->watch, sampler->busy_thread);
    duty_cycle_note(&sampler->duty, lately.ran_ns, lately.switches);
    if (duty_cycle_advance(&sampler->duty, g_get_monotonic_time()))
        event_set_run_timers(sampler->events->set, !sampler->duty.is_off);
    if (sampler->duty.is_off)
        sampler->base.remark =
            "The program switches threads so often that it was sampled for only a part of the "
            "time, to keep within --overhead.";
}

static void read_samples(struct sampler *base, struct image_table *images)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    if (g_get_monotonic_time() < base->from_us)
        sampler->early_instructions = event_set_count(sampler->events->set);
    int64_t read_us = ring_reader_take(sampler->reader, sampler->waiting);
    handle_until(sampler, images, (read_us - sampler->clock_offset_us - SETTLING_US) * 1000);
    if (sampler->has_thread_timers)
        pace_timers(sampler);
    base->cost =
        base->hertz * SAMPLE_SECONDS / sampler->duty.weight + duty_cycle_cost(&sampler->duty);
}

static void finish(struct sampler *base, struct image_table *images)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    uint64_t count =
        sampler->events->counts_instructions ? event_set_count(sampler->events->set) : 0;
    base->instructions = count - MIN(sampler->early_instructions, count);
    ring_reader_stop(g_steal_pointer(&sampler->reader), sampler->waiting);
    handle_until(sampler, images, UINT64_MAX);
    g_clear_pointer(&sampler->events, trigger_close);
}

static void free_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    if (sampler->reader)
        ring_reader_stop(sampler->reader, sampler->waiting);
    g_clear_pointer(&sampler->events, trigger_close);
    g_clear_pointer(&sampler->pmus, g_ptr_array_unref);
    g_clear_pointer(&sampler->tables, g_ptr_array_unref);
    g_ptr_array_unref(sampler->waiting);
    g_free(sampler);
}

/* Reading the event tables takes 8 ms, and the timer needs none of them. */
static bool find_pmus(struct perf_sampler *sampler, enum trigger first, GError **error)
{
    g_autoptr(GPtrArray) no_tables = g_ptr_array_new();
    sampler->pmus = pmu_discover(SYSFS_ROOT, no_tables);
    if (!((struct pmu *)sampler->pmus->pdata[0])->present || first == TRIGGER_TIMER)
        return true;
    sampler->tables = dictionary_load(NULL, error);
    if (!sampler->tables)
        return false;
    g_ptr_array_unref(sampler->pmus);
    sampler->pmus = pmu_discover(SYSFS_ROOT, sampler->tables);
    return true;
}

struct sampler *perf_sampler_open(const struct sampled_program *program, enum trigger first,
                                  enum trigger last, unsigned hertz, GError **error)
{
    struct perf_sampler *sampler = g_new(struct perf_sampler, 1);
    *sampler = (struct perf_sampler){{read_samples, finish, .free = free_sampler},
                                     program,
                                     .waiting = g_ptr_array_new_with_free_func(perf_record_free)};
    bool has_pmus = find_pmus(sampler, first, error);
    for (enum trigger trigger = first; has_pmus && trigger <= last; trigger++) {
        sampler->events =
            trigger_open(trigger, sampler->pmus, program, hertz, trigger == last ? error : NULL);
        if (!sampler->events)
            continue;
        sampler->reader = ring_reader_start(sampler->events->set, error);
        if (!sampler->reader)
            break;
        sampler->base.has_small_rings = sampler->events->set->has_small_rings;
        sampler->base.event = sampler->events->name;
        sampler->base.hertz = trigger == TRIGGER_MEMORY ? 0 : hertz;
        sampler->base.samples_kernel = sampler->events->samples_kernel;
        sampler->clock_offset_us = proc_clock_offset_us();
        sampler->base.period = trigger == TRIGGER_TIMER ? 1e9 / hertz : 0;
        sampler->has_thread_timers =
            trigger == TRIGGER_TIMER && !sampler->events->set->follows_cpus;
        sampler->duty =
            duty_cycle_new(program->overhead, sampler->has_thread_timers && cpu_is_x86_guest());
        if (sampler->events->leaves_out_cores)
            sampler->base.remark = "Only some kinds of core can sample this event; what ran on "
                                   "the others is missing.";
        return &sampler->base;
    }
    free_sampler(&sampler->base);
    return NULL;
}
