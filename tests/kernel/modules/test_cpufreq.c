// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A cpufreq driver for guests: clusters that run from 200 to 1800 MHz, and tell test_pmu their
 * clock. Its files are in /sys/module/test_cpufreq/parameters/.
 *
 *   cluster_cpus   CPUs that share a clock                            at load
 *   step_mhz       distance between frequencies; 0 for no table       at load
 *   latency_us     the transition latency that it declares            at load
 *   energy_model   1: register one, cubic, with 1 W at 1000 MHz       at load
 *   thermal_khz    caps the last cluster, as a cooling device would
 *   lowest_khz, highest_khz   the last cluster's range since these were last written
 */
#include <linux/cpu.h>
#include <linux/cpufreq.h>
#include <linux/energy_model.h>
#include <linux/module.h>
#include <linux/pm_qos.h>

#include "test_pmu.h"

#define BOTTOM_KHZ 200000
#define TOP_KHZ 1800000
#define MAX_STEPS 81

static unsigned int cluster_cpus = 2, step_mhz = 200, latency_us = 140;
module_param(cluster_cpus, uint, 0444);
module_param(step_mhz, uint, 0444);
module_param(latency_us, uint, 0444);
static bool energy_model;
module_param(energy_model, bool, 0444);
static unsigned int lowest_khz = UINT_MAX, highest_khz;
module_param(lowest_khz, uint, 0644);
module_param(highest_khz, uint, 0644);

static struct cpufreq_frequency_table table[MAX_STEPS + 1];
static unsigned int steps;
static DEFINE_PER_CPU(unsigned int, clock_khz);
static struct freq_qos_request cooling;

static int set_thermal(const char *text, const struct kernel_param *param)
{
	int khz;

	return kstrtoint(text, 10, &khz) ?: min(freq_qos_update_request(&cooling, khz), 0);
}
module_param_call(thermal_khz, set_thermal, NULL, NULL, 0200);

static void set_clock(const struct cpumask *cpus, unsigned int khz)
{
	unsigned int cpu;

	for_each_cpu(cpu, cpus) {
		per_cpu(clock_khz, cpu) = khz;
		test_pmu_set_khz(cpu, khz);
	}
	if (cpumask_test_cpu(nr_cpu_ids - 1, cpus)) {
		lowest_khz = min(lowest_khz, khz);
		highest_khz = max(highest_khz, khz);
	}
}

static int target_index(struct cpufreq_policy *policy, unsigned int index)
{
	set_clock(policy->related_cpus, table[index].frequency);
	return 0;
}

static int target(struct cpufreq_policy *policy, unsigned int khz, unsigned int relation)
{
	struct cpufreq_freqs change = { .old = policy->cur, .new = khz };

	cpufreq_freq_transition_begin(policy, &change);
	set_clock(policy->related_cpus, khz);
	cpufreq_freq_transition_end(policy, &change, 0);
	return 0;
}

static unsigned int get_clock(unsigned int cpu)
{
	return per_cpu(clock_khz, cpu);
}

static int verify(struct cpufreq_policy_data *policy)
{
	if (policy->freq_table)
		return cpufreq_generic_frequency_table_verify(policy);
	cpufreq_verify_within_cpu_limits(policy);
	return 0;
}

static int init_cluster(struct cpufreq_policy *policy)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (cpu / cluster_cpus == policy->cpu / cluster_cpus)
			cpumask_set_cpu(cpu, policy->cpus);
	policy->freq_table = steps ? table : NULL;
	policy->cpuinfo.min_freq = BOTTOM_KHZ;
	policy->cpuinfo.max_freq = TOP_KHZ;
	policy->min = BOTTOM_KHZ;
	policy->max = TOP_KHZ;
	policy->cpuinfo.transition_latency = latency_us * NSEC_PER_USEC;
	set_clock(policy->cpus, TOP_KHZ);
	return 0;
}

static int __maybe_unused active_power(struct device *device, unsigned long *microwatts,
				       unsigned long *khz)
{
	unsigned long tenths;

	*khz = roundup(max_t(unsigned long, *khz, BOTTOM_KHZ), step_mhz * 1000);
	tenths = *khz / 100000;
	*microwatts = 1000 * tenths * tenths * tenths;
	return 0;
}

static void register_energy_model(struct cpufreq_policy *policy)
{
	struct em_data_callback callback = EM_DATA_CB(active_power);

	if (energy_model)
		em_dev_register_perf_domain(get_cpu_device(policy->cpu), steps, &callback,
					    policy->related_cpus, true);
}

static struct cpufreq_driver driver = {
	.name = "test",
	.init = init_cluster,
	.verify = verify,
	.get = get_clock,
	.register_em = register_energy_model,
};

static int __init test_cpufreq_init(void)
{
	struct cpufreq_policy *policy;
	unsigned int khz;
	int error;

	/* Descending, as many drivers' tables are. */
	for (khz = TOP_KHZ; step_mhz && khz >= BOTTOM_KHZ && steps < MAX_STEPS;
	     khz -= step_mhz * 1000)
		table[steps++].frequency = khz;
	table[steps].frequency = CPUFREQ_TABLE_END;
	if (steps)
		driver.target_index = target_index;
	else
		driver.target = target;
	error = cpufreq_register_driver(&driver);
	if (error)
		return error;
	policy = cpufreq_cpu_get(nr_cpu_ids - 1);
	freq_qos_add_request(&policy->constraints, &cooling, FREQ_QOS_MAX, TOP_KHZ);
	cpufreq_cpu_put(policy);
	return 0;
}
module_init(test_cpufreq_init);

static void __exit test_cpufreq_exit(void)
{
	freq_qos_remove_request(&cooling);
	cpufreq_unregister_driver(&driver);
}
module_exit(test_cpufreq_exit);

MODULE_DESCRIPTION("A cpufreq driver that sets the test PMU's clock");
MODULE_LICENSE("GPL");
