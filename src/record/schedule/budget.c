#include "record/schedule/budget.h"

#include "window/source.h"

/* The costs are estimates, so a part of the share is never spent. A service, whose clients wait for
 * it, loses more than the time that it is denied. */
static const double USABLE = 0.75, USABLE_ATTACHED = 0.6;

/* Savings are bounded, so that a quiet hour does not pay for a minute of windows. */
static const double SAVED_SECONDS = 2, LEAST_CAPACITY_SECONDS = 0.18;

static const double ADVANCE_SECONDS = 0.3, OVERDRAFT_SECONDS = 1.7; /* of running */
static const double PAUSE_SECONDS = 1e-6 * WINDOW_LONGEST_PAUSE_US;

/* Enough to fill a trace with new code. */
static const double LONGEST_REPLAY_SECONDS = 0.3;

/* Starting the copies, and what follows the replay, add about this much to it. */
static const double WINDOW_CPU_SECONDS = 0.01, REPLAY_CPU_RATIO = 1.3;

struct budget budget_new(double share, bool is_attached)
{
    double lent = is_attached ? 0 : share;
    return (struct budget){share, lent * ADVANCE_SECONDS, lent * OVERDRAFT_SECONDS, is_attached,
                           .cpu_price = 1};
}

static double capacity(const struct budget *budget)
{
    return MAX(budget->share * SAVED_SECONDS, LEAST_CAPACITY_SECONDS);
}

void budget_earn(struct budget *budget, double elapsed_seconds)
{
    double usable = budget->is_attached ? USABLE_ATTACHED : USABLE;
    budget->balance =
        MIN(budget->balance + usable * budget->share * elapsed_seconds, capacity(budget));
}

void budget_charge(struct budget *budget, double lost_seconds)
{
    budget->balance -= lost_seconds;
}

void budget_charge_cpu(struct budget *budget, double cpu_seconds)
{
    budget_charge(budget, cpu_seconds * budget->cpu_price);
}

/* Less urgent work leaves enough for hot code that is yet to come. */
static double available(const struct budget *budget, enum urgency urgency)
{
    return budget->balance - (urgency == URGENCY_HIGH     ? -budget->overdraft
                              : urgency == URGENCY_MEDIUM ? PAUSE_SECONDS
                                                          : LEAST_CAPACITY_SECONDS / 4);
}

double budget_window(const struct budget *budget, enum urgency urgency, double least_seconds)
{
    if (budget_is_unlimited(budget))
        return LONGEST_REPLAY_SECONDS;
    double cpu_seconds = (available(budget, urgency) - PAUSE_SECONDS) / budget->cpu_price;
    double seconds = (cpu_seconds - WINDOW_CPU_SECONDS) / REPLAY_CPU_RATIO;
    return seconds < least_seconds ? 0 : MIN(seconds, LONGEST_REPLAY_SECONDS);
}

bool budget_allows_pause(const struct budget *budget)
{
    return budget_is_unlimited(budget) ||
           available(budget, URGENCY_HIGH) >= PAUSE_SECONDS * (1 + budget->cpu_price);
}

/* What is put off keeps a command's user waiting for all of its time, so the balance is no reason.
 */
bool budget_allows_modelling(const struct budget *budget, double cpu_seconds,
                             bool would_rather_wait)
{
    bool has_room = cpu_seconds * budget->cpu_price <= available(budget, URGENCY_MEDIUM);
    return budget_is_unlimited(budget) ||
           (!would_rather_wait && (has_room || !budget->is_attached));
}

bool budget_allows_overlap(const struct budget *budget, unsigned cpus)
{
    return cpus > 2 || budget->share * cpus >= 1;
}
