/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each CPU's counters and intervals. */
#ifndef LINEFILL_SAMPLER_H
#define LINEFILL_SAMPLER_H

#include "cores.h"
#include "linefill.h"

/* Only period_ms changes while any CPU is started. */
struct linefill_settings {
	struct linefill_events events;
	u64 epoch_ns; /* a new one starts the totals again */
	unsigned int period_ms;
	bool multiplex;
};

struct linefill_interval {
	u64 length_ns; /* 0 until one is complete */
	u64 counts[LINEFILL_MAX_EVENTS];
	bool known[LINEFILL_MAX_EVENTS];
};

struct linefill_snapshot {
	unsigned int cpu;
	const struct linefill_core *core;
	u64 time_ns;
	u64 enabled_ns;
	struct linefill_value values[LINEFILL_MAX_EVENTS];
	struct linefill_interval interval;
};

int linefill_sampler_init(const struct linefill_settings *settings);
void linefill_sampler_exit(void);

/* For the calling CPU, from its hotplug thread. */
void linefill_sampler_start(void);
void linefill_sampler_stop(void);

/* The caller keeps @cpu from starting or stopping meanwhile. */
void linefill_sampler_period_changed(unsigned int cpu);

/* Interrupts @cpu, which must be started and stay so. */
int linefill_sampler_snapshot(unsigned int cpu, struct linefill_snapshot *snapshot);

#endif
