/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /sys/devices/system/cpu/cpuN/linefill/, whose formats are in docs/kernel-module.md. */
#ifndef LINEFILL_CPU_FILES_H
#define LINEFILL_CPU_FILES_H

#include "sampler.h"

/* Lays out the folder for these settings. Call it while no CPU has one. */
void linefill_cpu_files_prepare(const struct linefill_settings *settings, umode_t mode);

/* Removal waits for readers, so the CPU's sampler may stop once it returns. */
int linefill_cpu_files_add(unsigned int cpu);
void linefill_cpu_files_remove(unsigned int cpu);

#endif
