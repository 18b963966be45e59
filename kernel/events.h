/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that a user asks for, as they are typed: no CPU's codes yet. */
#ifndef LINEFILL_EVENTS_H
#define LINEFILL_EVENTS_H

#include <linux/types.h>

#define LINEFILL_MAX_EVENTS 16 /* so that a snapshot fits in a page */
#define LINEFILL_NAME_SIZE 20  /* holds "r" and 16 digits */

enum linefill_event_id {
	EVENT_CYCLES,
	EVENT_INSTRUCTIONS,
	EVENT_MEM_ACCESS,
	EVENT_LOADS,
	EVENT_STORES,
	EVENT_L1D_ACCESSES,
	EVENT_L1D_FILLS,
	EVENT_L1D_WRITEBACKS,
	EVENT_L2_ACCESSES,
	EVENT_L2_MISSES,
	EVENT_L2_FILLS,
	EVENT_L2_WRITEBACKS,
	EVENT_L3_ACCESSES,
	EVENT_L3_MISSES,
	EVENT_L3_FILLS,
	EVENT_DTLB_MISSES,
	EVENT_RAW, /* follows the named events */
};

struct linefill_event {
	enum linefill_event_id id;
	u64 raw_code;
	char name[LINEFILL_NAME_SIZE];
};

struct linefill_events {
	unsigned int count;
	struct linefill_event list[LINEFILL_MAX_EVENTS];
};

/* An event given twice is listed once. On -EINVAL, @events holds nothing of use. */
int linefill_events_parse(const char *text, struct linefill_events *events);

const char *linefill_event_name(enum linefill_event_id id);

#endif
