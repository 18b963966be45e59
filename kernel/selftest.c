// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A line that is flushed and then loaded must be refilled at every level, however large the caches
 * are. The buffer's size only has to force TLB misses, and write-backs from L1 and L2.
 */
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "selftest.h"

#define BUFFER_BYTES SZ_4M /* twice the Exynos 5422's larger L2 */
#define CHUNK_BYTES SZ_64K /* between looks at the counter */
#define LINE_BYTES 64

/* Cleans and invalidates a line, all the way to memory. */
static void flush_line(const char *line)
{
#if defined(CONFIG_ARM64)
	asm volatile("dc civac, %0" : : "r"(line) : "memory");
#elif defined(CONFIG_CPU_V7)
	asm volatile("mcr p15, 0, %0, c7, c14, 1" : : "r"(line) : "memory");
#elif defined(CONFIG_X86_64)
	asm volatile("clflush %0" : : "m"(*line) : "memory");
#endif
}

static void miss_every_line(char *chunk)
{
	char *line;

	for (line = chunk; line < chunk + CHUNK_BYTES; line += LINE_BYTES)
		flush_line(line);
	mb(); /* the flushes finish before the loads begin */
	for (line = chunk; line < chunk + CHUNK_BYTES; line += LINE_BYTES)
		WRITE_ONCE(*line, READ_ONCE(*line) + 1);
}

static bool has_moved(struct perf_event *event)
{
	u64 enabled_ns, running_ns;

	return perf_event_read_value(event, &enabled_ns, &running_ns);
}

bool linefill_selftest(struct perf_event *event)
{
	size_t offset;
	char *buffer;

	if (has_moved(event))
		return true;
	buffer = vmalloc(BUFFER_BYTES);
	if (!buffer)
		return false;
	for (offset = 0; offset < BUFFER_BYTES && !has_moved(event); offset += CHUNK_BYTES) {
		miss_every_line(buffer + offset);
		cond_resched();
	}
	vfree(buffer);
	return has_moved(event);
}
