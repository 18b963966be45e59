#include "record/schedule/rate_meter.h"

#include "record/schedule/coverage.h"
#include "window/induction.h"
#include "window/proc/memory.h"
#include "window/proc/proc.h"

#include <math.h>

enum {
    INTERVAL_SAMPLES = 8,
    FEWEST_INTERVALS = 4, /* noise rises so many times running once in 120 */
    INTERVALS_PER_LAPSE = 4,
};

static const double MOSTLY_INSIDE = 0.7;
/* Of user time, for each. Fewer page faults may as well come from other code, or be of huge pages.
 */
static const double MOST_SECONDS_PER_PAGE = 5e-6;
static const double AGREEMENT = 1.3; /* between two rates, from a window that is a little unusual */
static const double OUT_OF_DATE = 2; /* a newer meter's rate over an older one's */

struct variable {
    struct induction_variable found;
    struct window_pace sum;
    unsigned intervals, lapses; /* in which it advanced, and in which it went back or leapt */
};

/* The end of an interval, whose samples come a little later. */
struct reading {
    int64_t time_us;
    double inside_seconds, outside_seconds;
    bool is_void;
    uint32_t values[];
};

struct rate_meter {
    pid_t pid, tid;
    struct proc_memory memory;
    struct coverage code;
    double most_a_second;
    struct variable *variables;
    unsigned count;
    GQueue readings;      /* the first only starts an interval */
    struct reading *next; /* that is not taken yet */
    unsigned samples;     /* since the last was */
    struct window_pace *result;
};

static struct reading *reading_new(const struct rate_meter *meter)
{
    return g_malloc0(sizeof(struct reading) + meter->count * sizeof(uint32_t));
}

struct rate_meter *rate_meter_new(const struct window *window, pid_t pid,
                                  double most_instructions_a_second)
{
    const GArray *found = window->induction_variables;
    if (!found || found->len == 0)
        return NULL;
    struct rate_meter *meter = g_new(struct rate_meter, 1);
    *meter = (struct rate_meter){pid,
                                 window->first_thread,
                                 .most_a_second = most_instructions_a_second,
                                 .variables = g_new0(struct variable, found->len),
                                 .count = found->len,
                                 .samples = INTERVAL_SAMPLES,
                                 .result = g_atomic_rc_box_new0(struct window_pace)};
    meter->next = reading_new(meter);
    for (guint i = 0; i < found->len; i++)
        meter->variables[i].found = g_array_index(found, struct induction_variable, i);
    coverage_add(&meter->code, window, NULL);
    if (!proc_memory_open_with(&meter->memory, meter->tid, window->mappings))
        g_clear_pointer(&meter, rate_meter_free);
    return meter;
}

void rate_meter_free(void *data)
{
    struct rate_meter *meter = data;
    proc_memory_close(&meter->memory);
    coverage_clear(&meter->code);
    g_queue_clear_full(&meter->readings, g_free);
    g_atomic_rc_box_release(meter->result);
    g_free(meter->next);
    g_free(meter->variables);
    g_free(meter);
}

struct window_pace *rate_meter_result(const struct rate_meter *meter)
{
    return g_atomic_rc_box_acquire(meter->result);
}

static bool is_given_up(const struct variable *variable)
{
    return variable->lapses > 1 + variable->intervals / INTERVALS_PER_LAPSE;
}

/* 0 if it cannot be trusted. */
static double rate_of(const struct variable *variable)
{
    return variable->intervals >= FEWEST_INTERVALS * MAX(variable->lapses, 1)
               ? (double)variable->sum.instructions / variable->sum.seconds
               : 0;
}

static double readings_per_wrap(const struct variable *variable)
{
    enum induction_kind kind = variable->found.kind;
    return kind == INDUCTION_PAGE_FAULTS || kind == INDUCTION_TRANSFERS
               ? INFINITY
               : (double)variable->intervals / MAX(variable->lapses, 1);
}

static struct window_pace mean_of_fastest(const struct rate_meter *meter)
{
    const struct variable *end = meter->variables + meter->count;
    double fastest = 0;
    for (const struct variable *one = meter->variables; one < end; one++)
        fastest = MAX(fastest, rate_of(one));
    struct window_pace sum = {0};
    unsigned count = 0;
    for (const struct variable *one = meter->variables; one < end; one++) {
        if (AGREEMENT * rate_of(one) <= fastest)
            continue;
        sum.instructions += one->sum.instructions;
        sum.seconds += one->sum.seconds;
        sum.readings_per_wrap = MAX(sum.readings_per_wrap, readings_per_wrap(one));
        count++;
    }
    sum.instructions /= MAX(count, 1);
    sum.seconds /= MAX(count, 1);
    return sum;
}

/* One that stands still may belong to a call that has returned, and says nothing. */
static void add_interval(struct rate_meter *meter, const struct reading *from,
                         const struct reading *to)
{
    double seconds = to->inside_seconds + to->outside_seconds;
    if (to->is_void || seconds == 0 || to->inside_seconds < MOSTLY_INSIDE * seconds)
        return;
    for (unsigned i = 0; i < meter->count; i++) {
        struct variable *variable = &meter->variables[i];
        int32_t change = (int32_t)(to->values[i] - from->values[i]);
        double instructions = change / variable->found.step;
        bool is_still = variable->found.kind == INDUCTION_PAGE_FAULTS
                            ? change * MOST_SECONDS_PER_PAGE < seconds
                            : change == 0;
        if (is_still || is_given_up(variable))
            continue;
        if (instructions < 0 || instructions > meter->most_a_second * seconds) {
            variable->lapses++;
        } else {
            variable->intervals++;
            variable->sum.instructions += (uint64_t)instructions;
            variable->sum.seconds += to->inside_seconds;
        }
    }
    *meter->result = mean_of_fastest(meter);
}

/* Ends the intervals before that time. NULL if it is before the first. */
static struct reading *interval_at(struct rate_meter *meter, int64_t time_us)
{
    struct reading *start = g_queue_peek_head(&meter->readings), *end;
    if (!start || time_us <= start->time_us)
        return NULL;
    for (; (end = g_queue_peek_nth(&meter->readings, 1)) && end->time_us < time_us; start = end) {
        add_interval(meter, start, end);
        g_free(g_queue_pop_head(&meter->readings));
    }
    return end ? end : meter->next;
}

/* With no variables left, the next poll ends it. */
static void withdraw(struct rate_meter *meter)
{
    meter->count = 0;
    *meter->result = (struct window_pace){0};
}

double rate_meter_add_sample(struct rate_meter *meter, const struct sample *sample, uint64_t key,
                             double newer_rate)
{
    struct reading *end =
        (pid_t)sample->pid == meter->pid ? interval_at(meter, sample->time_us) : NULL;
    if (!end)
        return newer_rate;
    const struct window_pace *result = meter->result;
    bool is_covered = coverage_has(&meter->code, key), is_inside = is_covered && newer_rate == 0;
    double rate = result->instructions > 0 ? (double)result->instructions / result->seconds : 0;
    if (is_covered && rate > 0 && newer_rate > OUT_OF_DATE * rate)
        withdraw(meter);
    meter->samples += (pid_t)sample->tid == meter->tid;
    end->is_void |= (pid_t)sample->tid != meter->tid || sample->seconds == 0;
    *(is_inside ? &end->inside_seconds : &end->outside_seconds) += sample->seconds;
    return is_inside ? rate : newer_rate;
}

static uint32_t transfers_of(pid_t pid)
{
    struct proc_transfers transfers = {0};
    uint32_t calls = 0;
    proc_transfers(pid, &transfers);
    for (enum transfer_kind kind = 0; kind < TRANSFER_KINDS; kind++)
        calls += transfers.calls[kind];
    return calls;
}

/* False if there is none to read, or its memory has gone. */
static bool read_variables(const struct rate_meter *meter, uint32_t *values)
{
    uint32_t line[FOOTPRINT_LINE_BYTES / sizeof(uint32_t)];
    uint64_t line_address = 0;
    bool has_any = false;
    for (unsigned i = 0; i < meter->count; i++) {
        enum induction_kind kind = meter->variables[i].found.kind;
        uint64_t address = meter->variables[i].found.address, offset = address % sizeof line;
        if (is_given_up(&meter->variables[i]))
            continue;
        has_any = true;
        if (kind == INDUCTION_PAGE_FAULTS)
            values[i] = proc_usage(meter->pid).faults;
        else if (kind == INDUCTION_TRANSFERS)
            values[i] = transfers_of(meter->pid);
        else if (line_address == address - offset ||
                 proc_memory_peek(&meter->memory, line_address = address - offset, line,
                                  sizeof line))
            values[i] = induction_value(kind, &line[offset / sizeof *line]);
        else
            return false;
    }
    return has_any;
}

bool rate_meter_poll(struct rate_meter *meter, int64_t now_us)
{
    if (meter->samples < INTERVAL_SAMPLES)
        return true;
    if (!read_variables(meter, meter->next->values))
        return false;
    meter->next->time_us = now_us;
    g_queue_push_tail(&meter->readings, meter->next);
    meter->next = reading_new(meter);
    meter->samples = 0;
    return true;
}
