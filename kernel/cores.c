// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The codes come from Arm's and Intel's published event lists and, for AMD, from perf's tables.
 * The kernel's generic cache events are no substitute: on Arm, cache-misses counts L1 refills.
 */
#include <linux/perf_event.h>

#include "cores.h"

#if defined(CONFIG_ARM) || defined(CONFIG_ARM64)
#include <asm/cputype.h>

#define MIDR_PART(midr) ((midr)&0xff00fff0) /* implementer and part number */
#define NEOVERSE_N1 0x4100d0c0
#define NEOVERSE_V1 0x4100d400
#define IS_CORTEX_V7(midr) (((midr)&0xff00f000) == 0x4100c000)

/* The architecture fixes these, so they also serve cores that are not named here. */
#define ARM_COMMON_CODES                                                                           \
	[EVENT_CYCLES] = 0x11, [EVENT_INSTRUCTIONS] = 0x08, [EVENT_L1D_ACCESSES] = 0x13,           \
	[EVENT_L1D_FILLS] = 0x03, [EVENT_L1D_WRITEBACKS] = 0x15, [EVENT_L2_ACCESSES] = 0x16,       \
	[EVENT_L2_FILLS] = 0x17, [EVENT_L2_WRITEBACKS] = 0x18, [EVENT_DTLB_MISSES] = 0x05

static const struct linefill_core cortex_v7 = {
	.codes = { ARM_COMMON_CODES },
	.ignored_bits = ~0xffULL,
	.accesses = EVENT_L1D_ACCESSES,
	.last_level = EVENT_L2_FILLS,
};

static const struct linefill_core other_arm = {
	.codes = { ARM_COMMON_CODES },
	.ignored_bits = ~0xffffULL,
	.accesses = EVENT_L1D_ACCESSES,
	.last_level = EVENT_L2_FILLS,
};

static const struct linefill_core neoverse = {
	.codes = { ARM_COMMON_CODES, [EVENT_L3_MISSES] = 0x37, [EVENT_L3_FILLS] = 0x2a },
	.ignored_bits = ~0xffffULL,
	.accesses = EVENT_L1D_ACCESSES,
	.last_level = EVENT_L3_MISSES,
};

const struct linefill_core *linefill_this_core(void)
{
	u32 midr = read_cpuid_id();

	if (MIDR_PART(midr) == NEOVERSE_N1 || MIDR_PART(midr) == NEOVERSE_V1)
		return &neoverse;
	return IS_CORTEX_V7(midr) ? &cortex_v7 : &other_arm;
}

#else

static const struct linefill_core unknown = {
	.accesses = EVENT_L1D_ACCESSES,
	.last_level = EVENT_L2_FILLS,
};

#ifdef CONFIG_X86

/* Architectural: every Intel core has these. */
#define INTEL_COMMON_CODES                                                                         \
	[EVENT_CYCLES] = 0x003c, [EVENT_INSTRUCTIONS] = 0x00c0, [EVENT_L3_ACCESSES] = 0x4f2e,      \
	[EVENT_L3_MISSES] = 0x412e

#define INTEL_CORE(...)                                                                            \
	{                                                                                          \
		.codes = { INTEL_COMMON_CODES, __VA_ARGS__ }, .accesses = EVENT_LOADS,             \
		.last_level = EVENT_L3_MISSES                                                      \
	}

static const struct linefill_core other_intel = INTEL_CORE();

static const struct linefill_core nehalem = INTEL_CORE(
	[EVENT_LOADS] = 0x010b, [EVENT_STORES] = 0x020b, [EVENT_L1D_FILLS] = 0x0151,
	[EVENT_L2_ACCESSES] = 0xff24, [EVENT_L2_MISSES] = 0xaa24, [EVENT_L2_FILLS] = 0x07f1);

static const struct linefill_core sandy_bridge =
	INTEL_CORE([EVENT_LOADS] = 0x81d0, [EVENT_STORES] = 0x82d0, [EVENT_L1D_FILLS] = 0x0151,
		   [EVENT_L2_FILLS] = 0x07f1);

static const struct linefill_core skylake = INTEL_CORE(
	[EVENT_LOADS] = 0x81d0, [EVENT_STORES] = 0x82d0, [EVENT_L1D_FILLS] = 0x0151,
	[EVENT_L2_ACCESSES] = 0xff24, [EVENT_L2_MISSES] = 0x3f24, [EVENT_L2_FILLS] = 0x1ff1);

static const struct linefill_core golden_cove = INTEL_CORE(
	[EVENT_LOADS] = 0x81d0, [EVENT_STORES] = 0x82d0, [EVENT_L1D_FILLS] = 0x0151,
	[EVENT_L2_ACCESSES] = 0xff24, [EVENT_L2_MISSES] = 0x3f24, [EVENT_L2_FILLS] = 0x1f25);

/* Zen's L3 has a PMU of its own, so L2 is the last level that a core can see. */
static const struct linefill_core zen = {
	.codes = { [EVENT_CYCLES] = 0x0076,
		   [EVENT_INSTRUCTIONS] = 0x00c0,
		   [EVENT_LOADS] = 0x0129,
		   [EVENT_STORES] = 0x0229,
		   [EVENT_L2_ACCESSES] = 0xf960,
		   [EVENT_L2_MISSES] = 0x0964 },
	.accesses = EVENT_LOADS,
	.last_level = EVENT_L2_MISSES,
};

static const struct linefill_core *intel_core(unsigned int model)
{
	switch (model) {
	case 0x1a:
	case 0x1e:
	case 0x1f:
		return &nehalem;
	case 0x2a:
	case 0x2d:
		return &sandy_bridge;
	case 0x4e:
	case 0x55:
	case 0x5e:
	case 0x8e:
	case 0x9e:
	case 0xa5:
	case 0xa6:
		return &skylake;
	case 0x8f:
	case 0x97:
	case 0x9a:
		return &golden_cove;
	default:
		return &other_intel;
	}
}

const struct linefill_core *linefill_this_core(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	if (cpu->x86_vendor == X86_VENDOR_INTEL && cpu->x86 == 6)
		return intel_core(cpu->x86_model);
	if (cpu->x86_vendor == X86_VENDOR_AMD && (cpu->x86 == 0x17 || cpu->x86 == 0x19))
		return &zen;
	return &unknown;
}

#else

const struct linefill_core *linefill_this_core(void)
{
	return &unknown;
}

#endif
#endif

bool linefill_core_encode(const struct linefill_core *core, const struct linefill_event *event,
			  struct linefill_code *code)
{
	switch (event->id) {
	case EVENT_CYCLES: /* the generic events get a dedicated counter, where there is one */
		*code = (struct linefill_code){ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES };
		return true;
	case EVENT_INSTRUCTIONS:
		*code = (struct linefill_code){ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS };
		return true;
	case EVENT_RAW:
		*code = (struct linefill_code){ PERF_TYPE_RAW, event->raw_code };
		return !(event->raw_code & core->ignored_bits);
	default:
		*code = (struct linefill_code){ PERF_TYPE_RAW, core->codes[event->id] };
		return code->config;
	}
}

bool linefill_core_means(const struct linefill_core *core, const struct linefill_event *event,
			 enum linefill_event_id id)
{
	if (event->id == EVENT_RAW)
		return core->codes[id] && event->raw_code == core->codes[id];
	return event->id == id;
}
