/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TEST_PMU_H
#define TEST_PMU_H

/* Sets the clock that @cpu's workload runs at from now on, for a test cpufreq driver. */
void test_pmu_set_khz(unsigned int cpu, unsigned int khz);

#endif
