// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Uses linefill.ko as another module would. Reading /sys/module/test_reader/parameters/delta gives,
 * for the CPU in the parameter cpu, "STATE DELTA" for each signal since the last such read. DELTA
 * is "-" if unknown. Meanwhile a timer reads whichever CPU it fires on, from interrupt context.
 */
#include <linux/module.h>
#include <linux/sysfs.h>
#include <linux/timer.h>

#include "linefill.h"

static unsigned int cpu;
module_param(cpu, uint, 0444);

static int get_delta(char *buf, const struct kernel_param *param)
{
	static struct linefill_reading last;
	struct linefill_reading now;
	int signal, at = 0;
	u64 delta;

	linefill_read(cpu, &now);
	for (signal = 0; signal < LINEFILL_SIGNALS; signal++) {
		at += sysfs_emit_at(buf, at, "%s ", linefill_state_name(now.values[signal].state));
		if (linefill_delta(&last, &now, signal, &delta))
			at += sysfs_emit_at(buf, at, "%llu\n", delta);
		else
			at += sysfs_emit_at(buf, at, "-\n");
	}
	last = now;
	return at;
}
module_param_call(delta, NULL, get_delta, NULL, 0400);

static void read_in_interrupt(struct timer_list *timer)
{
	struct linefill_reading reading;

	linefill_read_this_cpu(&reading);
	mod_timer(timer, jiffies + 1);
}

static DEFINE_TIMER(timer, read_in_interrupt);

static int __init test_reader_init(void)
{
	mod_timer(&timer, jiffies);
	return 0;
}
module_init(test_reader_init);

static void __exit test_reader_exit(void)
{
	del_timer_sync(&timer);
}
module_exit(test_reader_exit);

MODULE_DESCRIPTION("Reads linefill's counters from inside the kernel");
MODULE_LICENSE("GPL");
