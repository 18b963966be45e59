// SPDX-License-Identifier: GPL-2.0-or-later
/* Readers take no lock: hotplug removes these files with its own lock held, and waits for them. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "counter.h"
#include "cpu_files.h"

typedef ssize_t format_fn(const struct linefill_snapshot *snapshot, unsigned int event, char *buf);

struct cpu_file {
	struct kobj_attribute attr;
	format_fn *format;
	unsigned int event;
};

static const struct linefill_settings *settings;

static bool get_total(const struct linefill_snapshot *snapshot, unsigned int event, u64 *total)
{
	static const struct linefill_value at_epoch;

	return linefill_value_delta(&at_epoch, &snapshot->values[event], snapshot->enabled_ns,
				    total);
}

static bool get_interval(const struct linefill_snapshot *snapshot, unsigned int event, u64 *count)
{
	u64 total;

	*count = snapshot->interval.counts[event];
	return snapshot->interval.known[event] && get_total(snapshot, event, &total);
}

static ssize_t format_state(const struct linefill_snapshot *snapshot, unsigned int event, char *buf)
{
	return sysfs_emit(buf, "%s\n", linefill_state_name(snapshot->values[event].state));
}

static ssize_t format_total(const struct linefill_snapshot *snapshot, unsigned int event, char *buf)
{
	u64 total;

	return get_total(snapshot, event, &total) ? sysfs_emit(buf, "%llu\n", total) : -ENODATA;
}

static ssize_t format_interval(const struct linefill_snapshot *snapshot, unsigned int event,
			       char *buf)
{
	u64 count;

	return get_interval(snapshot, event, &count) ? sysfs_emit(buf, "%llu\n", count) : -ENODATA;
}

static ssize_t format_share(const struct linefill_snapshot *snapshot, unsigned int event, char *buf)
{
	const struct linefill_value *value = &snapshot->values[event];
	unsigned int hundredths = 10000;

	if (value->state == LINEFILL_SCALED)
		hundredths = mul_u64_u64_div_u64(value->running_ns, 10000, snapshot->enabled_ns);
	else if (value->state != LINEFILL_COUNTING)
		return -ENODATA;
	return sysfs_emit(buf, "%u.%02u\n", hundredths / 100, hundredths % 100);
}

static ssize_t format_code(const struct linefill_snapshot *snapshot, unsigned int event, char *buf)
{
	const struct linefill_event *chosen = &settings->events.list[event];

	if (chosen->id == EVENT_RAW)
		return sysfs_emit(buf, "0x%llx\n", chosen->raw_code);
	if (!snapshot->core->codes[chosen->id])
		return -ENODATA;
	return sysfs_emit(buf, "0x%x\n", snapshot->core->codes[chosen->id]);
}

static int append_event(const struct linefill_snapshot *snapshot, unsigned int event, char *buf,
			int at)
{
	const struct linefill_value *value = &snapshot->values[event];
	u64 count;

	at += sysfs_emit_at(buf, at, "event=%s state=%s", settings->events.list[event].name,
			    linefill_state_name(value->state));
	if (get_total(snapshot, event, &count)) {
		at += sysfs_emit_at(buf, at, " total=%llu", count);
		if (get_interval(snapshot, event, &count))
			at += sysfs_emit_at(buf, at, " interval=%llu", count);
		at += sysfs_emit_at(buf, at, " count=%llu running_ns=%llu", value->count,
				    value->running_ns);
	}
	return at + sysfs_emit_at(buf, at, "\n");
}

static ssize_t format_snapshot(const struct linefill_snapshot *snapshot, unsigned int event,
			       char *buf)
{
	int at = sysfs_emit(buf, "cpu=%u epoch_ns=%llu time_ns=%llu enabled_ns=%llu", snapshot->cpu,
			    settings->epoch_ns, snapshot->time_ns, snapshot->enabled_ns);

	if (snapshot->interval.length_ns)
		at += sysfs_emit_at(buf, at, " interval_ns=%llu", snapshot->interval.length_ns);
	at += sysfs_emit_at(buf, at, "\n");
	for (event = 0; event < settings->events.count; event++)
		at = append_event(snapshot, event, buf, at);
	return at;
}

static ssize_t show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	const struct cpu_file *file = container_of(attr, struct cpu_file, attr);
	struct linefill_snapshot *snapshot = kmalloc(sizeof(*snapshot), GFP_KERNEL);
	ssize_t ret;

	if (!snapshot)
		return -ENOMEM;
	ret = linefill_sampler_snapshot(kobj_to_dev(folder->parent)->id, snapshot);
	if (!ret)
		ret = file->format(snapshot, file->event, buf);
	kfree(snapshot);
	return ret;
}

#define CPU_FILE(_name)                                                                            \
	{                                                                                          \
		.attr = __ATTR(_name, 0400, show, NULL), .format = format_##_name                  \
	}

static struct cpu_file snapshot_file = CPU_FILE(snapshot);

static const struct cpu_file event_files[] = {
	CPU_FILE(state), CPU_FILE(total), CPU_FILE(interval), CPU_FILE(share), CPU_FILE(code),
};

/* All CPUs share these. */
static struct event_folder {
	struct attribute_group group;
	struct attribute *attrs[ARRAY_SIZE(event_files) + 1];
	struct cpu_file files[ARRAY_SIZE(event_files)];
} event_folders[LINEFILL_MAX_EVENTS];

static const struct attribute_group *groups[LINEFILL_MAX_EVENTS + 1];
static DEFINE_PER_CPU(struct kobject *, cpu_folder);

static const struct attribute_group *prepare_event_folder(unsigned int event, umode_t mode)
{
	struct event_folder *folder = &event_folders[event];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(event_files); i++) {
		folder->files[i] = event_files[i];
		folder->files[i].event = event;
		folder->files[i].attr.attr.mode = mode;
		folder->attrs[i] = &folder->files[i].attr.attr;
	}
	folder->group.name = settings->events.list[event].name;
	folder->group.attrs = folder->attrs;
	return &folder->group;
}

void linefill_cpu_files_prepare(const struct linefill_settings *new_settings, umode_t mode)
{
	unsigned int event;

	settings = new_settings;
	snapshot_file.attr.attr.mode = mode;
	for (event = 0; event < settings->events.count; event++)
		groups[event] = prepare_event_folder(event, mode);
	groups[event] = NULL;
}

int linefill_cpu_files_add(unsigned int cpu)
{
	struct kobject *folder = kobject_create_and_add("linefill", &get_cpu_device(cpu)->kobj);
	int err;

	if (!folder)
		return -ENOMEM;
	per_cpu(cpu_folder, cpu) = folder;
	err = sysfs_create_groups(folder, groups);
	if (!err)
		err = sysfs_create_file(folder, &snapshot_file.attr.attr);
	if (err)
		linefill_cpu_files_remove(cpu);
	return err;
}

void linefill_cpu_files_remove(unsigned int cpu)
{
	kobject_del(per_cpu(cpu_folder, cpu));
	kobject_put(per_cpu(cpu_folder, cpu));
}
