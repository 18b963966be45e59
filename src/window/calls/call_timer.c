#include "window/calls/call_timer.h"

#include "counters/pmu/perf.h"
#include "counters/pmu/ring.h"
#include "symbols/x86.h"
#include "window/isa/stack_sample.h"

#include <linux/hw_breakpoint.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { CALLS = 48, FEWEST_CALLS = 12, LONGEST_MS = 30, TIMER_RING_BYTES = 8192 };

/* One interval in so many is left out of a mean, since an interrupt may have fallen in it. */
enum { TRIMMED_PART = 16 };

enum point { AT_CALL, AT_RETURN, AFTER_RETURN, POINTS };

struct hit_record {
    struct perf_event_header header;
    uint64_t pc, count, ran_ns;
};

static int open_breakpoint(pid_t tid, uint64_t address, int leader)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                   .bp_type = HW_BREAKPOINT_X,
                                   .bp_addr = address,
                                   .bp_len = sizeof(long),
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ,
                                   .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                   .wakeup_events = POINTS * (CALLS - 1),
                                   .disabled = leader < 0,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    return perf_open_in_group(&attr, tid, PERF_ANY, leader);
}

/* The first stops them all at its last hit, whether or not linefill has a CPU. */
static void collect_hits(pid_t tid, const uint64_t addresses[POINTS], GPtrArray *hits)
{
    struct ring ring;
    int fds[POINTS] = {open_breakpoint(tid, addresses[0], -1)};
    bool is_open = fds[0] >= 0 && ring_open(&ring, fds[0], TIMER_RING_BYTES, NULL);
    if (!is_open)
        return;
    for (enum point point = 1; point < POINTS; point++) {
        fds[point] = open_breakpoint(tid, addresses[point], ring.fd);
        is_open &= ioctl(fds[point], PERF_EVENT_IOC_SET_OUTPUT, ring.fd) == 0;
    }
    if (is_open && ioctl(ring.fd, PERF_EVENT_IOC_REFRESH, CALLS) == 0)
        poll(&(struct pollfd){ring.fd, .events = POLLIN}, 1, LONGEST_MS);
    for (enum point point = 1; point < POINTS; point++)
        close(fds[point]);
    ring_drain(&ring, hits);
    ring_close(&ring);
}

static int shortest_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* From the hit before to one at `address`; 0 if there are too few. */
static double mean_interval_ns(const GPtrArray *hits, uint64_t address)
{
    g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 1; i < hits->len; i++) {
        const struct hit_record *before = hits->pdata[i - 1], *hit = hits->pdata[i];
        if (before->header.type == PERF_RECORD_SAMPLE && hit->header.type == PERF_RECORD_SAMPLE &&
            hit->pc == address)
            g_array_append_vals(intervals, &(double){(double)(hit->ran_ns - before->ran_ns)}, 1);
    }
    g_array_sort(intervals, shortest_first);
    guint kept = intervals->len - intervals->len / TRIMMED_PART;
    double mean = 0;
    for (guint i = 0; kept >= FEWEST_CALLS && i < kept; i++)
        mean += g_array_index(intervals, double, i) / kept;
    return mean;
}

struct call_timing call_timer_run(pid_t tid, int memory, uint64_t return_address)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    struct x86_code next;
    ssize_t size = pread(memory, bytes, sizeof bytes, (off_t)return_address);
    if (size <= 0 || !x86_code_read(&next, true, bytes, size))
        return (struct call_timing){0};
    const uint64_t addresses[POINTS] = {return_address - frame_registers.call_bytes, return_address,
                                        return_address + next.decoded.length};
    g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func(g_free);
    collect_hits(tid, addresses, hits);
    double hit_ns = mean_interval_ns(hits, addresses[AFTER_RETURN]);
    double inside_ns = MAX(mean_interval_ns(hits, addresses[AT_RETURN]) - hit_ns, 0),
           outside_ns = MAX(mean_interval_ns(hits, addresses[AT_CALL]) - hit_ns, 1);
    return (struct call_timing){hit_ns > 0, inside_ns / (inside_ns + outside_ns),
                                1e-9 * hit_ns * hits->len};
}
