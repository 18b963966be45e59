/* A thread that only empties the rings and opens newly mapped files, once in each round, so that no
 * record is lost while symbols are read or the program's threads crowd the CPUs. */
#ifndef LINEFILL_RECORD_SAMPLING_RING_READER_H
#define LINEFILL_RECORD_SAMPLING_RING_READER_H

#include "record/sampling/event_set.h"

struct ring_reader;

/* `set` must outlast it. NULL if no thread can be started. */
struct ring_reader *ring_reader_start(const struct event_set *set, GError **error);

/* Waits for a round that it has not had yet, and appends what has been read to `records`; see
 * perf_records.h. Returns when that round began, by g_get_monotonic_time. */
int64_t ring_reader_take(struct ring_reader *reader, GPtrArray *records);

/* Appends all the rest, and frees the reader. */
void ring_reader_stop(struct ring_reader *reader, GPtrArray *records);

#endif
