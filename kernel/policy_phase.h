/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the policy knows of a CPU. A phase is a stretch of time in which the CPU
 * behaves alike. For each step of the clock, this keeps the instruction rate that
 * the phase reached there, and it notices when the phase ends. It chooses nothing.
 */
#ifndef LINEFILL_POLICY_PHASE_H
#define LINEFILL_POLICY_PHASE_H

#include "policy_math.h"

/* Means weigh at most this many samples. */
#define MAX_SAMPLES 32
/* Under one miss in 1,000 instructions, misses say nothing about a phase. */
#define FEW_MISSES (ONE / 1000)
/* A check gives up one period's saving, so this costs 3% of it. */
#define CHECK_PERIODS 32
/* Unspent budget is kept for this many periods, which bounds a run of trials. */
#define CREDIT_PERIODS 20

/* What holds for every CPU in one decision. */
struct frame {
	const struct policy_config *config;
	u32 bottom, top; /* the steps that the limits allow */
	u32 ran;	 /* the step of the last period */
	u32 budget;
	u32 board_uw; /* each busy CPU's part of it */
};

/* One period's counts, as ratios. */
struct reading {
	u32 rate, ipc, miss_ratio, misses_per_cycle;
};

/* False if @sample is no measurement. */
bool phase_read_sample(const struct policy_sample *sample, struct reading *reading);

/* Returns whether the period belongs to a phase whose full speed is known. */
bool phase_learn(const struct frame *frame, struct policy_cpu *cpu, const struct reading *reading);

/* The progress measured at @step, as a share of the top step's. */
u32 phase_speed(const struct frame *frame, const struct policy_cpu *cpu, u32 step);

/* The budget that a period at @speed leaves unspent; negative if it overspends. */
s32 phase_slack(const struct frame *frame, u32 speed);

/* Whether @step was measured to be within the budget. */
bool phase_fits(const struct frame *frame, const struct policy_cpu *cpu, u32 step);

/* Whether noise could have put @step on the wrong side of the budget. */
bool phase_in_doubt(const struct frame *frame, const struct policy_cpu *cpu, u32 step);

/* The share of time at the top step that does not follow the clock, judged by @step. */
u32 phase_stall_share(const struct frame *frame, const struct policy_cpu *cpu, u32 step);

/* The same, if every miss costs what misses have cost so far. */
u32 phase_guessed_stall_share(const struct frame *frame, const struct policy_cpu *cpu);

#endif
