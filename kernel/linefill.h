/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What linefill.ko offers other modules: a CPU's cycles, instructions and last-level refills, read
 * together with interrupts off.
 *
 * There is nothing to register and no lock to hold. Keep the previous reading, take another, and
 * ask linefill_delta() what happened between them. It says no when the answer would be false: the
 * events were chosen anew, the counter is dead, or the CPU was offline at either reading.
 */
#ifndef LINEFILL_H
#define LINEFILL_H

#include <linux/types.h>

enum linefill_state {
	LINEFILL_OFF, /* not among the chosen events, or the CPU is offline or suspending */
	LINEFILL_COUNTING,
	LINEFILL_SCALED, /* had a counter for only part of the time */
	LINEFILL_NO_COUNTER,
	LINEFILL_NOT_SUPPORTED,
	LINEFILL_NOT_PERMITTED,
	LINEFILL_SILENT, /* stayed 0 through the self-test, and ever since */
};

enum linefill_signal {
	LINEFILL_CYCLES,
	LINEFILL_INSTRUCTIONS,
	LINEFILL_REFILLS, /* of the last cache level that the core's PMU can see */
	LINEFILL_SIGNALS
};

struct linefill_value {
	u64 count;	/* as counted, not scaled */
	u64 running_ns; /* the part of enabled_ns for which it had a counter */
	enum linefill_state state;
};

struct linefill_reading {
	u64 time_ns;	/* ktime_get_ns() */
	u64 epoch_ns;	/* when counting began: readings compare only if this is the same */
	u64 enabled_ns; /* time online since then, idle included */
	struct linefill_value values[LINEFILL_SIGNALS];
};

/* Any context but NMI, the scheduler's cpufreq hook included. Takes no lock. */
void linefill_read_this_cpu(struct linefill_reading *reading);

/*
 * Process context. Interrupts @cpu unless it is the caller's, so skip CPUs that you know to be
 * idle. An offline CPU reads LINEFILL_OFF throughout.
 */
void linefill_read(unsigned int cpu, struct linefill_reading *reading);

/*
 * Sets @delta to the events between two readings of one CPU, scaled up if the counter was shared.
 * Returns false and leaves @delta alone if that is not known. @from may be all zeros.
 */
bool linefill_delta(const struct linefill_reading *from, const struct linefill_reading *to,
		    enum linefill_signal signal, u64 *delta);

/* The word that sysfs uses. */
const char *linefill_state_name(enum linefill_state state);

#endif
