#include "record/sampling/ring_reader.h"

#include "base/error.h"
#include "record/sampling/file_catcher.h"
#include "record/sampling/perf_records.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Past this much that has not been taken, samples keep only the top of their stacks. */
    MOST_BACKLOG_BYTES = 128 << 20,
    SHORT_STACK_BYTES = 256,
    SHORTEST_SLICE_NS = 100000, /* that sched_setattr(2) grants, since Linux 6.12 */
};

struct ring_reader {
    GArray *rings;
    struct file_catcher *catcher;
    int round_ms;
    pthread_t thread;
    int stop, program; /* an eventfd and a pidfd, each of which ends a round early */
    atomic_size_t backlog_bytes;
    GMutex lock; /* of the rest */
    GCond has_read;
    GPtrArray *records;
    int64_t read_us, taken_us;
};

/* The kernel's struct sched_attr, which glibc lacks before 2.41. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

/* Among a thousand busy threads, an ordinary turn comes once in seconds. A short slice brings it
 * sooner and takes no privilege; a lower nice value is refused without. */
static void ask_to_run_promptly(void)
{
    struct scheduling own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) == 0 && own.policy == SCHED_OTHER) {
        own.runtime_ns = SHORTEST_SLICE_NS;
        syscall(SYS_sched_setattr, 0, &own, 0);
    }
    setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
}

/* Returns how many bytes it has appended. */
static size_t empty_rings(GArray *rings, GPtrArray *records, size_t backlog_bytes)
{
    size_t bytes = 0;
    for (guint i = 0; i < rings->len; i++) {
        struct ring *ring = &g_array_index(rings, struct ring, i);
        /* At most a ringful, since the kernel may be writing as fast. */
        for (size_t until = bytes + ring->bytes; bytes < until && !ring_is_empty(ring);) {
            struct perf_event_header *record = perf_record_take(
                ring, backlog_bytes < MOST_BACKLOG_BYTES ? UINT64_MAX : SHORT_STACK_BYTES);
            bytes += record->size;
            g_ptr_array_add(records, record);
        }
    }
    return bytes;
}

/* Never waits for the lock, whose holder may get no CPU for seconds. */
static void hand_over(struct ring_reader *reader, GPtrArray **records, int64_t read_us)
{
    if (!g_mutex_trylock(&reader->lock))
        return;
    g_ptr_array_extend_and_steal(reader->records, *records);
    *records = g_ptr_array_new();
    reader->read_us = read_us;
    g_mutex_unlock(&reader->lock);
    g_cond_signal(&reader->has_read);
}

/* Returns the records that it has not handed over. */
static void *read_rings(void *data)
{
    struct ring_reader *reader = data;
    GPtrArray *records = g_ptr_array_new();
    ask_to_run_promptly();
    struct pollfd events[] = {{reader->stop, .events = POLLIN},
                              {reader->program, .events = POLLIN}};
    while (!events[0].revents) {
        poll(events, G_N_ELEMENTS(events), reader->round_ms);
        events[1].fd = events[1].revents ? -1 : events[1].fd;
        int64_t read_us = g_get_monotonic_time();
        guint first = records->len;
        reader->backlog_bytes += empty_rings(reader->rings, records, reader->backlog_bytes);
        file_catcher_look(reader->catcher, records, first);
        hand_over(reader, &records, read_us);
    }
    return records;
}

static void free_reader(struct ring_reader *reader)
{
    file_catcher_free(reader->catcher);
    g_mutex_clear(&reader->lock);
    g_cond_clear(&reader->has_read);
    close(reader->stop);
    close(reader->program);
    g_free(reader);
}

struct ring_reader *ring_reader_start(const struct event_set *set, GError **error)
{
    struct ring_reader *reader = g_new(struct ring_reader, 1);
    *reader = (struct ring_reader){
        set->rings,
        file_catcher_new(set->pids),
        (int)(set->round_us / 1000),
        .stop = eventfd(0, EFD_CLOEXEC),
        .program = (int)syscall(SYS_pidfd_open, g_array_index(set->pids, pid_t, 0), 0),
        .records = g_ptr_array_new()};
    g_mutex_init(&reader->lock);
    g_cond_init(&reader->has_read);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int refusal =
        reader->stop < 0 ? EMFILE : pthread_create(&reader->thread, NULL, read_rings, reader);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!refusal)
        return reader;
    error_set(error, "cannot start a thread to read the samples: %s", g_strerror(refusal));
    g_ptr_array_unref(reader->records);
    free_reader(reader);
    return NULL;
}

int64_t ring_reader_take(struct ring_reader *reader, GPtrArray *records)
{
    GPtrArray *empty = g_ptr_array_new();
    g_mutex_lock(&reader->lock);
    while (reader->read_us == reader->taken_us)
        g_cond_wait(&reader->has_read, &reader->lock);
    GPtrArray *taken = reader->records;
    int64_t read_us = reader->taken_us = reader->read_us;
    reader->records = empty;
    reader->backlog_bytes = 0;
    g_mutex_unlock(&reader->lock);
    g_ptr_array_extend_and_steal(records, taken);
    return read_us;
}

void ring_reader_stop(struct ring_reader *reader, GPtrArray *records)
{
    eventfd_write(reader->stop, 1);
    void *rest;
    pthread_join(reader->thread, &rest);
    g_ptr_array_extend_and_steal(records, reader->records);
    g_ptr_array_extend_and_steal(records, rest);
    empty_rings(reader->rings, records, 0);
    free_reader(reader);
}
