/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which code counts which event on which core. */
#ifndef LINEFILL_CORES_H
#define LINEFILL_CORES_H

#include "events.h"

struct linefill_core {
	u32 codes[EVENT_RAW]; /* 0 where the core has no such event */
	u64 ignored_bits; /* of a raw code: its driver would drop them and count something else */
	enum linefill_event_id accesses;   /* the nearest that it has to data memory accesses */
	enum linefill_event_id last_level; /* its nearest to lines brought in from memory */
};

/* What perf calls an event. */
struct linefill_code {
	u32 type;
	u64 config;
};

/* The core that the caller runs on. Never NULL. */
const struct linefill_core *linefill_this_core(void);

/* False if the core has no such event. */
bool linefill_core_encode(const struct linefill_core *core, const struct linefill_event *event,
			  struct linefill_code *code);

/* Whether @event, chosen by name or by code, is @id on this core. */
bool linefill_core_means(const struct linefill_core *core, const struct linefill_event *event,
			 enum linefill_event_id id);

#endif
