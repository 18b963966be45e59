/* The patterns' loops as this CPU's instructions. */
#ifndef LINEFILL_PROBE_LOOPS_H
#define LINEFILL_PROBE_LOOPS_H

#include "probe/pattern.h"

enum { LOOP_UNROLL = 64 }; /* every number of steps is a multiple of it, and not 0 */

/* Takes each of the pattern's chains `steps` nodes on from its head. */
void loop_chase(const struct pattern *pattern, void **heads, size_t steps);

void loop_stream(const char *start, size_t lines);
void loop_update(char *start, size_t lines);
void loop_skip(const char *start, size_t lines);

void loop_columns(const struct pattern *pattern, char *start, size_t laps);

/* From LOOP_ADD on. */
void loop_compute(enum loop loop, size_t steps);

/* Nanoseconds for each line, of code that fits the second level or, if `is_far`, does not. NAN on
 * any CPU but x86-64, and where memory may not be made executable. */
double loop_straight_code(bool is_far);

#endif
