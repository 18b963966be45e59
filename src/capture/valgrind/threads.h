/* Tells the model which thread runs, and makes threads take short turns. */
#ifndef LINEFILL_VALGRIND_THREADS_H
#define LINEFILL_VALGRIND_THREADS_H

#include "guest.h"

void threads_track(void);

/* In a forked child, which has just the one. */
void threads_keep_only(ThreadId survivor);

#endif
