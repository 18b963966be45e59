/* Measures a thread's rate of instructions long after a window, and with no pause: it reads the
 * window's induction variables every few samples. Their change gives the instructions, and the
 * samples give the time.
 *
 * An interval counts only if the thread spent it in that window's code, and no other thread ran. A
 * variable counts only if it seldom goes back. Where they disagree, the fastest are believed: as a
 * program's data grows, so does the work for each step of a variable. */
#ifndef LINEFILL_RECORD_SCHEDULE_RATE_METER_H
#define LINEFILL_RECORD_SCHEDULE_RATE_METER_H

#include "record/image/image.h"
#include "window/window.h"

struct rate_meter;

/* NULL if the window has no variable, or the process has gone. */
struct rate_meter *rate_meter_new(const struct window *window, pid_t pid,
                                  double most_instructions_a_second);
void rate_meter_free(void *meter);

/* A new reference to a GAtomicRcBox, which the meter keeps up to date. It is 0 until it is known.
 */
struct window_pace *rate_meter_result(const struct rate_meter *meter);

/* Samples of user code come in the order of their times, each with its instruction's key. Returns
 * the meter's rate for that code, or else `newer_rate`: that of a later window's meter, or 0. An
 * older one leaves such samples out, since its steps are more likely to be out of date. If its rate
 * is far lower they were, and it withdraws its result. */
double rate_meter_add_sample(struct rate_meter *meter, const struct sample *sample, uint64_t key,
                             double newer_rate);

/* Reads the variables, if it is time. False once none is left. */
bool rate_meter_poll(struct rate_meter *meter, int64_t now_us);

#endif
