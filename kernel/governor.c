// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The linefill cpufreq governor: measures each period, asks policy.c, and sets the clock.
 *
 * As in ondemand, the scheduler's hook notices that a period is over, so an idle system is not
 * woken. An idle CPU never calls the hook, though, so while the clock is above its minimum a
 * timer stands in for it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "governor.h"

#define CREATE_TRACE_POINTS
#include "governor_trace.h"

#define DEFAULT_PERIOD_US 10000
/* A change of frequency takes at most 2% of the period that measures its effect. */
#define PERIOD_IN_TRANSITIONS 50
/* The timer waits this many periods, so that it fires only when the hook has not. */
#define IDLE_PERIODS 3
/* A CPU busy for less than one part in this is not interrupted for its counts. */
#define IDLE_PARTS 32
/* Choosing events anew or hotplug spoils a period or two; more means dead counters. */
#define BLIND_PERIODS 3

static const char *const signal_names[LINEFILL_SIGNALS] = {
	[LINEFILL_CYCLES] = "cycles",
	[LINEFILL_INSTRUCTIONS] = "instructions",
	[LINEFILL_REFILLS] = "refills",
};

/* Kept under the first of a policy's CPUs. */
static DEFINE_PER_CPU(struct governor_settings, saved_settings) = {
	.budget_percent = POLICY_DEFAULT_BUDGET,
	.up_threshold = POLICY_UP_THRESHOLD,
	.period_us = DEFAULT_PERIOD_US,
};

/* Measure */

/* Returns the first signal that is not being counted, or LINEFILL_SIGNALS. */
static enum linefill_signal dead_signal(const struct linefill_reading *reading)
{
	enum linefill_signal signal;

	for (signal = 0; signal < LINEFILL_SIGNALS; signal++)
		if (reading->values[signal].state != LINEFILL_COUNTING &&
		    reading->values[signal].state != LINEFILL_SCALED)
			break;
	return signal;
}

bool governor_is_blind(struct governor *governor, char *why, size_t size)
{
	struct governor_cpu *cpu;

	for (cpu = governor->cpus; cpu < governor->cpus + governor->count; cpu++) {
		struct linefill_reading reading;
		enum linefill_signal signal;

		linefill_read(cpu->id, &reading);
		signal = dead_signal(&reading);
		if (signal < LINEFILL_SIGNALS) {
			snprintf(why, size, "cpu%u %s: %s", cpu->id, signal_names[signal],
				 linefill_state_name(reading.values[signal].state));
			return true;
		}
		if (cpu->blind_periods >= BLIND_PERIODS) {
			snprintf(why, size, "cpu%u: busy, but nothing is counted", cpu->id);
			return true;
		}
	}
	return false;
}

static void log_blindness(struct governor *governor)
{
	char why[GOVERNOR_WHY_SIZE];

	if (governor_is_blind(governor, why, sizeof(why)))
		pr_notice_once("behaving like ondemand (%s); see `linefill doctor`\n", why);
}

static void mark_time(unsigned int cpu, struct governor_mark *mark)
{
	mark->idle_us = get_cpu_idle_time(cpu, &mark->wall_us, 0);
}

/* Runs on the CPU itself, so that its times and its counts are of one instant. */
static void mark_this_cpu(void *argument)
{
	struct governor_mark *mark = argument;

	mark_time(smp_processor_id(), mark);
	linefill_read_this_cpu(&mark->reading);
}

static struct policy_sample time_between(const struct governor_mark *from,
					 const struct governor_mark *to)
{
	u64 elapsed_us = to->wall_us - from->wall_us;
	/* Another CPU's idle time can be seen to step back. */
	u64 idle_us = to->idle_us > from->idle_us ? to->idle_us - from->idle_us : 0;

	return (struct policy_sample){ .elapsed_us = elapsed_us,
				       .busy_us = elapsed_us - min(idle_us, elapsed_us) };
}

/* Leaves the cycles at 0 unless all three counts are known. */
static bool count_between(const struct linefill_reading *from, const struct linefill_reading *to,
			  struct policy_sample *sample)
{
	return linefill_delta(from, to, LINEFILL_REFILLS, &sample->misses) &&
	       linefill_delta(from, to, LINEFILL_INSTRUCTIONS, &sample->instructions) &&
	       linefill_delta(from, to, LINEFILL_CYCLES, &sample->cycles) && sample->instructions &&
	       sample->cycles;
}

/*
 * What a CPU counted while it was left alone lands in its first busy period. The policy takes
 * that for a phase of its own, and measures afresh.
 */
static void end_period(struct governor_cpu *cpu, struct policy_sample *sample)
{
	struct governor_mark from = cpu->mark;

	mark_time(cpu->id, &cpu->mark);
	*sample = time_between(&from, &cpu->mark);
	if (sample->busy_us <= sample->elapsed_us / IDLE_PARTS)
		return;

	smp_call_function_single(cpu->id, mark_this_cpu, &cpu->mark, true);
	*sample = time_between(&from, &cpu->mark);
	if (count_between(&from.reading, &cpu->mark.reading, sample))
		cpu->blind_periods = 0;
	else if (cpu->blind_periods < BLIND_PERIODS && ++cpu->blind_periods == BLIND_PERIODS)
		log_blindness(cpu->governor);
}

static void end_periods(struct governor *governor)
{
	unsigned int i;

	for (i = 0; i < governor->count; i++)
		end_period(&governor->cpus[i], &governor->samples[i]);
}

/* Decide. All of this holds governor->lock, but for the hook and its irq_work. */

unsigned int governor_min_period_us(struct cpufreq_policy *policy)
{
	unsigned int latency_us = policy->cpuinfo.transition_latency / NSEC_PER_USEC;
	unsigned int period_us =
		max(cpufreq_policy_transition_delay_us(policy), jiffies_to_usecs(2));

	/* A driver that does not know its latency gives all ones. */
	if (policy->cpuinfo.transition_latency != UINT_MAX)
		period_us = max(period_us, PERIOD_IN_TRANSITIONS * latency_us);
	return min_t(unsigned int, period_us, GOVERNOR_MAX_PERIOD_US);
}

static void stand_in(struct governor *governor)
{
	unsigned long period = usecs_to_jiffies(governor->settings->period_us);

	if (governor->count && governor->policy->cur > governor->policy->min)
		queue_delayed_work(system_highpri_wq, &governor->work, IDLE_PERIODS * period);
}

static void begin_period(struct governor *governor)
{
	WRITE_ONCE(governor->due, jiffies + usecs_to_jiffies(governor->settings->period_us));
	stand_in(governor);
}

static void update_config(struct governor *governor)
{
	const struct governor_settings *settings = governor->settings;
	struct policy_config *config = &governor->config;

	config->min_khz = READ_ONCE(governor->policy->min);
	config->max_khz = READ_ONCE(governor->policy->max);
	config->budget = settings->budget_percent * POLICY_ONE / 100;
	config->up_threshold = settings->up_threshold * POLICY_ONE / 100;
	config->board_uw = governor->power_is_in_uw ? settings->board_power_mw * 1000 : 0;
}

static void decide(struct governor *governor)
{
	struct policy_decision *decision = &governor->decision;
	struct cpufreq_policy *policy = governor->policy;
	const struct policy_sample *sample;

	end_periods(governor);
	update_config(governor);
	*decision = policy_decide(&governor->config, policy->cur, governor->memories,
				  governor->samples, governor->count);
	sample = &governor->samples[decision->cpu];
	decision->cpu = governor->cpus[decision->cpu].id;
	trace_linefill_decision(cpumask_first(policy->related_cpus), decision, sample);

	/* The time that this takes falls in the next period, and so comes out of the budget. */
	__cpufreq_driver_target(policy, decision->khz, CPUFREQ_RELATION_C);
	begin_period(governor);
}

static void governor_work(struct work_struct *work)
{
	struct governor *governor = container_of(to_delayed_work(work), struct governor, work);

	mutex_lock(&governor->lock);
	/* A change of limits may have begun a new period since this was queued. */
	if (governor->count && time_after_eq(jiffies, governor->due))
		decide(governor);
	else
		stand_in(governor);
	mutex_unlock(&governor->lock);
}

static void governor_irq_work(struct irq_work *irq_work)
{
	struct governor *governor = container_of(irq_work, struct governor, irq_work);

	mod_delayed_work(system_highpri_wq, &governor->work, 0);
}

/* Runs under a runqueue's lock, where work cannot be queued directly. */
static void governor_hook(struct update_util_data *hook, u64 time, unsigned int flags)
{
	struct governor *governor = container_of(hook, struct governor_cpu, hook)->governor;
	unsigned long due = READ_ONCE(governor->due);

	/* A CPU outside the policy may be going offline, and would strand the irq_work. */
	if (time_before(jiffies, due) ||
	    !cpumask_test_cpu(smp_processor_id(), governor->policy->cpus))
		return;
	/* Only the first to notice asks. */
	if (xchg(&governor->asked_for, due) != due)
		irq_work_queue(&governor->irq_work);
}

/* Lifecycle. The cpufreq core calls these one at a time for a policy. */

static void governor_release(struct kobject *kobj)
{
	struct governor *governor = container_of(kobj, struct governor, kobj);

	kfree(governor->samples);
	kvfree(governor->memories);
	kfree(governor->cpus);
	mutex_destroy(&governor->lock);
	kfree(governor);
}

static const struct kobj_type governor_type = {
	.release = governor_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = governor_groups,
};

static int governor_init(struct cpufreq_policy *policy)
{
	unsigned int cpus = cpumask_weight(policy->related_cpus);
	struct governor *governor = kzalloc(sizeof(*governor), GFP_KERNEL);
	struct governor_settings *settings;
	int error = -ENOMEM;

	if (!governor)
		return error;
	settings = per_cpu_ptr(&saved_settings, cpumask_first(policy->related_cpus));
	settings->period_us = max(settings->period_us, governor_min_period_us(policy));
	governor->settings = settings;
	governor->policy = policy;
	mutex_init(&governor->lock);
	init_irq_work(&governor->irq_work, governor_irq_work);
	INIT_DELAYED_WORK(&governor->work, governor_work);
	kobject_init(&governor->kobj, &governor_type);

	governor->cpus = kcalloc(cpus, sizeof(*governor->cpus), GFP_KERNEL);
	governor->memories = kvcalloc(cpus, sizeof(*governor->memories), GFP_KERNEL);
	governor->samples = kcalloc(cpus, sizeof(*governor->samples), GFP_KERNEL);
	if (governor->cpus && governor->memories && governor->samples)
		error = kobject_add(&governor->kobj, &policy->kobj, "linefill");
	if (error)
		kobject_put(&governor->kobj);
	else
		policy->governor_data = governor;
	return error;
}

static void governor_exit(struct cpufreq_policy *policy)
{
	struct governor *governor = policy->governor_data;

	policy->governor_data = NULL;
	/* Waits for readers and writers, which is why none of them takes the policy's lock. */
	kobject_del(&governor->kobj);
	kobject_put(&governor->kobj);
}

static void forget_all(struct governor *governor)
{
	unsigned int i;

	for (i = 0; i < governor->count; i++)
		policy_reset(&governor->memories[i]);
}

static int governor_start(struct cpufreq_policy *policy)
{
	struct governor *governor = policy->governor_data;
	unsigned int id, i;

	mutex_lock(&governor->lock);
	for_each_cpu(id, policy->cpus) {
		struct governor_cpu *cpu = &governor->cpus[governor->count++];

		*cpu = (struct governor_cpu){ .governor = governor, .id = id };
		mark_time(id, &cpu->mark);
		linefill_read(id, &cpu->mark.reading);
	}
	governor_read_steps(governor);
	forget_all(governor);
	governor->asked_for = jiffies;
	begin_period(governor);
	mutex_unlock(&governor->lock);

	for (i = 0; i < governor->count; i++)
		cpufreq_add_update_util_hook(governor->cpus[i].id, &governor->cpus[i].hook,
					     governor_hook);
	return 0;
}

static void governor_stop(struct cpufreq_policy *policy)
{
	struct governor *governor = policy->governor_data;
	unsigned int i;

	for (i = 0; i < governor->count; i++)
		cpufreq_remove_update_util_hook(governor->cpus[i].id);
	synchronize_rcu();
	irq_work_sync(&governor->irq_work);

	/* From here the work does nothing, and so does not queue itself again. */
	mutex_lock(&governor->lock);
	governor->count = 0;
	mutex_unlock(&governor->lock);
	cancel_delayed_work_sync(&governor->work);
}

static void governor_limits(struct cpufreq_policy *policy)
{
	struct governor *governor = policy->governor_data;
	unsigned int was_khz;

	mutex_lock(&governor->lock);
	/* Switching boost on or off moves the top. */
	if (governor_read_steps(governor))
		forget_all(governor);
	was_khz = policy->cur;
	cpufreq_policy_apply_limits(policy);
	/* A period spent at two frequencies measures neither. */
	if (policy->cur != was_khz) {
		end_periods(governor);
		begin_period(governor);
	}
	/* An idle policy has to follow a minimum that fell. */
	stand_in(governor);
	mutex_unlock(&governor->lock);
}

static struct cpufreq_governor linefill_governor = {
	.name = "linefill",
	.owner = THIS_MODULE,
	.flags = CPUFREQ_GOV_DYNAMIC_SWITCHING,
	.init = governor_init,
	.exit = governor_exit,
	.start = governor_start,
	.stop = governor_stop,
	.limits = governor_limits,
};

cpufreq_governor_init(linefill_governor);
cpufreq_governor_exit(linefill_governor);

MODULE_DESCRIPTION("cpufreq governor that slows the clock while the core waits for memory");
MODULE_LICENSE("GPL");
