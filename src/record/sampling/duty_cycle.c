#include "record/sampling/duty_cycle.h"

#include <glib.h>

/* Measured with two processes that wake each other: a guest leaves to its host to set the timer. On
 * bare metal it is one write to a register, and an estimate. */
static const double GUEST_SWITCH_NS = 12000, NATIVE_SWITCH_NS = 500;

static const double BUDGET_PART = 0.3;
static const double MOST_WEIGHT = 20;
static const double REMEMBERED_NS = 50e6;

enum { ON_US = 20000, JITTER_US = 2000 /* of a round */ };

struct duty_cycle duty_cycle_new(double overhead, bool is_guest)
{
    return (struct duty_cycle){BUDGET_PART * overhead,
                               is_guest ? GUEST_SWITCH_NS : NATIVE_SWITCH_NS, .weight = 1};
}

void duty_cycle_note(struct duty_cycle *cycle, uint64_t ran_ns, uint64_t switches)
{
    double kept = MIN(REMEMBERED_NS / (cycle->ran_ns + (double)ran_ns + 1), 1);
    cycle->ran_ns = kept * (cycle->ran_ns + (double)ran_ns);
    cycle->switches = kept * (cycle->switches + (double)switches);
}

/* Over all of the remembered time, so that a program that mostly sleeps is not taken to suffer. */
static double cost_when_on(const struct duty_cycle *cycle)
{
    return cycle->switches * cycle->switch_ns / REMEMBERED_NS;
}

double duty_cycle_cost(const struct duty_cycle *cycle)
{
    return cost_when_on(cycle) / cycle->weight;
}

bool duty_cycle_advance(struct duty_cycle *cycle, int64_t now_us)
{
    if (now_us - cycle->began_us + JITTER_US <
        (cycle->is_off ? (cycle->weight - 1) * ON_US : ON_US))
        return false;
    cycle->began_us = now_us;
    bool was_off = cycle->is_off;
    cycle->is_off = !was_off && cycle->weight > 1;
    /* In whole steps, since the parts end only between rounds. */
    if (!cycle->is_off)
        cycle->weight =
            (unsigned)CLAMP(cost_when_on(cycle) / MAX(cycle->allowed, 1e-6) + 1, 1, MOST_WEIGHT);
    return cycle->is_off != was_off;
}
