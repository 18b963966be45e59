/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The governor's policy: one period's counts in, the next period's frequency
 * out. Integers only, no clock, no allocation and no globals, so the module and
 * `linefill govern` compile the same code. docs/governor.md derives it.
 */
#ifndef LINEFILL_POLICY_H
#define LINEFILL_POLICY_H

#include <linux/types.h>

#ifndef __KERNEL__
#include <stdbool.h>

typedef __u8 u8;
typedef __u32 u32;
typedef __s32 s32;
typedef __u64 u64;
typedef __s64 s64;
#endif

/* Shares (load, speed, slowdown) are fixed point: this is 100%. */
#define POLICY_ONE 65536
#define POLICY_MAX_STEPS 32
#define POLICY_DEFAULT_BUDGET 5 /* percent */
#define POLICY_UP_THRESHOLD 95	/* percent; ondemand's, given exact idle times */

struct policy_config {
	u32 steps;			/* 1 to POLICY_MAX_STEPS */
	u32 khz[POLICY_MAX_STEPS];	/* ascending */
	u32 power_uw[POLICY_MAX_STEPS]; /* of one busy CPU; all 0 without an energy model */
	u32 board_uw;			/* of everything but these CPUs */
	u32 min_khz, max_khz;		/* policy and thermal limits; the maximum wins */
	u32 budget;			/* slowdown against max_khz, up to POLICY_ONE */
	u32 up_threshold;		/* a load above this share is saturation */
};

/* What one CPU did in one period. Absent counters are passed as zeros. */
struct policy_sample {
	u64 elapsed_us, busy_us;
	u64 cycles, instructions, misses;
};

enum policy_reason {
	POLICY_IDLE,	    /* next to no load */
	POLICY_LOAD,	    /* ondemand's choice for a partial load */
	POLICY_NO_COUNTERS, /* ondemand's choice, for want of counts */
	POLICY_BURST,	    /* the CPU has just become saturated */
	POLICY_NEW_PHASE,   /* what was measured may no longer hold */
	POLICY_TOP,	    /* no lower step is known to fit */
	POLICY_BUDGET,	    /* the lowest step measured to fit */
	POLICY_ENERGY,	    /* a lower step would cost more energy */
	POLICY_GUESS,	    /* trying the step that misses suggest */
	POLICY_TRIAL,	    /* trying a step to see */
	POLICY_CHECK,	    /* measuring full speed again */
	POLICY_REPAY,	    /* the budget was overspent */
	POLICY_REASON_COUNT
};

struct policy_decision {
	u32 khz;
	enum policy_reason reason;
	u32 cpu; /* index of the most demanding CPU; the rest is about it */
	u32 load;
	s32 slowdown; /* measured at khz in this phase, or POLICY_UNKNOWN */
};

#define POLICY_UNKNOWN (-1)

/* What the current phase did at one step. */
struct policy_step {
	u32 rate;	/* mean instructions per busy millisecond */
	u32 ipc;	/* mean instructions per POLICY_ONE cycles */
	u32 miss_ratio; /* mean misses per POLICY_ONE instructions */
	u8 samples;	/* weight of the means; 0 if never measured */
	bool confirmed; /* the top step, measured afterwards, showed the same phase */
	bool refused;	/* other CPUs kept a trial from coming down this far */
};

/* One CPU's memory, private to the policy. Set it up with policy_reset(). */
struct policy_cpu {
	/* Forgotten when the phase changes. */
	struct policy_step step[POLICY_MAX_STEPS];
	u32 age, since_top, since_trial; /* periods */
	u32 misses_per_cycle;		 /* a share, at the top step */
	u32 surprised_at;		 /* the step of an odd period that is not yet explained */

	u32 home;	  /* the step to stay at, between trials and checks */
	u32 asked;	  /* the step that this CPU last asked for */
	bool engaged;	  /* busy enough for the budget to decide, not the load */
	s32 credit;	  /* unspent budget, in shares of a period */
	u32 noise;	  /* mean deviation of a rate from its mean, a share */
	u32 miss_cost_ps; /* stall per miss, as learned */
};

void policy_reset(struct policy_cpu *cpu);

/*
 * Decides for @count CPUs that share a clock and spent the last period at
 * @ran_khz. Any sample is safe. The answer is a step within the limits or, if
 * they hold none, the highest step below them, or else the lowest step.
 */
struct policy_decision policy_decide(const struct policy_config *config, u32 ran_khz,
				     struct policy_cpu *cpus, const struct policy_sample *samples,
				     u32 count);

/* The word that sysfs, the tracepoint and JSON show. */
const char *policy_reason_name(enum policy_reason reason);

#endif
