/* How much more the recording may slow the program. It reads no clock: time is what it is told.
 *
 * It is a token bucket, in seconds that the program loses. Time fills it, and the samples, the
 * pauses and linefill's own CPU time drain it. Work starts only if the bucket holds the most that
 * it can cost. */
#ifndef LINEFILL_RECORD_SCHEDULE_BUDGET_H
#define LINEFILL_RECORD_SCHEDULE_BUDGET_H

#include "record/schedule/urgency.h"

struct budget {
    double share;     /* of the time; 1 or more for no limit */
    double balance;   /* seconds */
    double overdraft; /* that hot code with no window may run up */
    bool is_attached;
    double cpu_price; /* what a second of linefill's CPU time costs the program now */
};

/* Only a command that linefill starts gets an advance and an overdraft: it may be too short to earn
 * any window. */
struct budget budget_new(double share, bool is_attached);

void budget_earn(struct budget *budget, double elapsed_seconds);
void budget_charge(struct budget *budget, double lost_seconds);
void budget_charge_cpu(struct budget *budget, double cpu_seconds);

/* How much CPU time the replay of a window that starts now may have; 0 if less than
 * `least_seconds`. */
double budget_window(const struct budget *budget, enum urgency urgency, double least_seconds);

/* For an urgent stop that is no longer than a window's, and takes no more CPU time than that. */
bool budget_allows_pause(const struct budget *budget);

/* Whether to model a window now. If not, that waits for a better time, or until linefill has left.
 * `would_rather_wait` if the CPUs are wanted for something else, and there is room to keep it. */
bool budget_allows_modelling(const struct budget *budget, double cpu_seconds,
                             bool would_rather_wait);

/* Whether a capture may run beside the model. With only two CPUs, one would take the program's. */
bool budget_allows_overlap(const struct budget *budget, unsigned cpus);

static inline bool budget_is_unlimited(const struct budget *budget)
{
    return budget->share >= 1;
}

#endif
