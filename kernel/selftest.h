/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LINEFILL_SELFTEST_H
#define LINEFILL_SELFTEST_H

#include <linux/perf_event.h>

/*
 * Causes every event that has a name here, until @event moves. Returns whether it did.
 * Call it on the event's CPU. It sleeps, and is longest for a dead counter.
 */
bool linefill_selftest(struct perf_event *event);

#endif
