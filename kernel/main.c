// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counter module's settings and lifecycle.
 *
 * A CPU starts and stops counting in one way only: through its hotplug callbacks. Loading,
 * unloading, a new choice of events and suspend all install or remove those.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/suspend.h>
#include <linux/timekeeping.h>

#include "cores.h"
#include "cpu_files.h"
#include "sampler.h"

#define MAX_PERIOD_MS 60000

/* Guards the three below, and is taken before the hotplug lock. */
static DEFINE_MUTEX(settings_lock);
static struct linefill_settings settings = { .period_ms = 100 };
static enum cpuhp_state hotplug_state = CPUHP_INVALID;
static bool suspending;

static struct kobject *settings_folder;

static char *initial_events = "default";
module_param_named(events, initial_events, charp, 0);
MODULE_PARM_DESC(events, "Names or raw codes, with commas between: cycles,l2.fills,r19");

module_param_named(period_ms, settings.period_ms, uint, 0);
MODULE_PARM_DESC(period_ms, "Length of an interval, from 1 to 60000 (default: 100)");

module_param_named(multiplex, settings.multiplex, bool, 0);
MODULE_PARM_DESC(multiplex, "Let events take turns on the counters (default: no)");

static bool world_readable;
module_param(world_readable, bool, 0444);
MODULE_PARM_DESC(world_readable, "Let every user read the counts (default: only root)");

static int start_cpu(unsigned int cpu)
{
	int err;

	linefill_sampler_start();
	err = linefill_cpu_files_add(cpu);
	if (err)
		linefill_sampler_stop();
	return err;
}

static int stop_cpu(unsigned int cpu)
{
	linefill_cpu_files_remove(cpu);
	linefill_sampler_stop();
	return 0;
}

static int start_counting(void)
{
	int ret;

	if (suspending || hotplug_state != CPUHP_INVALID)
		return 0;
	linefill_cpu_files_prepare(&settings, world_readable ? 0444 : 0400);
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "linefill:online", start_cpu, stop_cpu);
	if (ret < 0) {
		pr_err("cannot start counting: error %d\n", ret);
		return ret;
	}
	hotplug_state = ret;
	return 0;
}

static void stop_counting(void)
{
	if (hotplug_state != CPUHP_INVALID)
		cpuhp_remove_state(hotplug_state);
	hotplug_state = CPUHP_INVALID;
}

static int start_from_zero(void)
{
	/* A coarse clock must not give two epochs one name. */
	settings.epoch_ns = max(ktime_get_ns(), settings.epoch_ns + 1);
	return start_counting();
}

/* Suspend takes every CPU offline but the first, whose PMU may lose its state all the same. */
static int power_changed(struct notifier_block *block, unsigned long action, void *unused)
{
	mutex_lock(&settings_lock);
	suspending = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
		     action == PM_RESTORE_PREPARE;
	if (suspending)
		stop_counting();
	else
		start_counting();
	mutex_unlock(&settings_lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changed };

/* The parsers stop at a NUL, and would take half of such a write for the whole. */
static bool is_text(const char *buf, size_t size)
{
	return strlen(buf) == size;
}

static bool is_valid_period(unsigned int period_ms)
{
	return period_ms >= 1 && period_ms <= MAX_PERIOD_MS;
}

static int parse_number(const char *buf, size_t size, unsigned int *number)
{
	char text[32];

	if (!is_text(buf, size) || strscpy(text, buf, sizeof(text)) < 0)
		return -EINVAL;
	return kstrtouint(strim(text), 10, number) ? -EINVAL : 0;
}

static ssize_t events_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	unsigned int i;
	int at = 0;

	mutex_lock(&settings_lock);
	for (i = 0; i < settings.events.count; i++)
		at += sysfs_emit_at(buf, at, "%s ", settings.events.list[i].name);
	mutex_unlock(&settings_lock);
	buf[at - 1] = '\n';
	return at;
}

static ssize_t events_store(struct kobject *folder, struct kobj_attribute *attr, const char *buf,
			    size_t size)
{
	struct linefill_events *events = kzalloc(sizeof(*events), GFP_KERNEL);
	int err;

	if (!events)
		return -ENOMEM;
	/* sysfs cuts a longer write at a page. */
	err = size < PAGE_SIZE && is_text(buf, size) ? linefill_events_parse(buf, events) : -EINVAL;
	if (!err) {
		mutex_lock(&settings_lock);
		stop_counting();
		settings.events = *events;
		err = start_from_zero();
		mutex_unlock(&settings_lock);
	}
	kfree(events);
	return err ?: size;
}

static ssize_t available_events_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	const struct linefill_core *core = linefill_this_core();
	struct linefill_event event = {};
	struct linefill_code code;
	int at = 0;

	for (event.id = EVENT_CYCLES; event.id < EVENT_RAW; event.id++)
		if (linefill_core_encode(core, &event, &code))
			at += sysfs_emit_at(buf, at, "%s ", linefill_event_name(event.id));
	buf[at - 1] = '\n';
	return at;
}

static ssize_t period_ms_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(settings.period_ms));
}

static ssize_t period_ms_store(struct kobject *folder, struct kobj_attribute *attr, const char *buf,
			       size_t size)
{
	unsigned int period_ms, cpu;

	if (parse_number(buf, size, &period_ms) || !is_valid_period(period_ms))
		return -EINVAL;

	mutex_lock(&settings_lock);
	WRITE_ONCE(settings.period_ms, period_ms);
	cpus_read_lock();
	for_each_online_cpu(cpu)
		linefill_sampler_period_changed(cpu);
	cpus_read_unlock();
	mutex_unlock(&settings_lock);
	return size;
}

static ssize_t multiplex_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(settings.multiplex));
}

static ssize_t multiplex_store(struct kobject *folder, struct kobj_attribute *attr, const char *buf,
			       size_t size)
{
	unsigned int multiplex;
	int err = 0;

	if (parse_number(buf, size, &multiplex) || multiplex > 1)
		return -EINVAL;

	mutex_lock(&settings_lock);
	if (settings.multiplex != multiplex) {
		stop_counting();
		WRITE_ONCE(settings.multiplex, multiplex);
		err = start_from_zero();
	}
	mutex_unlock(&settings_lock);
	return err ?: size;
}

static struct kobj_attribute events_attr = __ATTR_RW(events);
static struct kobj_attribute available_events_attr = __ATTR_RO(available_events);
static struct kobj_attribute period_ms_attr = __ATTR_RW(period_ms);
static struct kobj_attribute multiplex_attr = __ATTR_RW(multiplex);

static struct attribute *settings_attrs[] = {
	&events_attr.attr,
	&available_events_attr.attr,
	&period_ms_attr.attr,
	&multiplex_attr.attr,
	NULL,
};

static const struct attribute_group settings_group = { .attrs = settings_attrs };

static int __init check_parameters(void)
{
	if (linefill_events_parse(initial_events, &settings.events)) {
		pr_err("events=%s: give 1 to %d names such as l2.fills, or codes such as r17\n",
		       initial_events, LINEFILL_MAX_EVENTS);
		return -EINVAL;
	}
	if (!is_valid_period(settings.period_ms)) {
		pr_err("period_ms=%u: give 1 to %d\n", settings.period_ms, MAX_PERIOD_MS);
		return -EINVAL;
	}
	return 0;
}

static void shut_down(void)
{
	kobject_del(settings_folder);
	kobject_put(settings_folder);
	unregister_pm_notifier(&power_notifier);
	stop_counting();
	linefill_sampler_exit();
}

static int __init linefill_init(void)
{
	int err = check_parameters() ?: linefill_sampler_init(&settings);

	if (err)
		return err;
	err = start_from_zero() ?: register_pm_notifier(&power_notifier);
	if (!err) {
		settings_folder = kobject_create_and_add("linefill", kernel_kobj);
		err = settings_folder ? sysfs_create_group(settings_folder, &settings_group) :
					-ENOMEM;
	}
	if (err)
		shut_down();
	return err;
}
module_init(linefill_init);

static void __exit linefill_exit(void)
{
	shut_down();
}
module_exit(linefill_exit);

MODULE_DESCRIPTION("Cache and cycle counts for every CPU in sysfs, each with its state");
MODULE_LICENSE("GPL");
