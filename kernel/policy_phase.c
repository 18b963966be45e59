// SPDX-License-Identifier: GPL-2.0-or-later
#include "policy_phase.h"

#define NO_STEP POLICY_MAX_STEPS /* above every step */
#define PS_PER_US 1000000ULL

/* Means lose half their weight this often. */
#define HALF_LIFE_PERIODS 256
/* A step that one sample ruled out is tried again this often. */
#define RESURVEY_PERIODS (4 * HALF_LIFE_PERIODS)

/* Noise is a mean absolute deviation: 4 of them are 3.2 sigma, and 3 are 2.4. */
#define PHASE_DEVIATIONS 4
#define DOUBT_DEVIATIONS 3
#define FIRST_NOISE PERCENT(2)
#define MIN_NOISE (PERCENT(1) / 2)
#define MAX_NOISE PERCENT(8)
#define NOISE_WEIGHT 16 /* samples */

/* A first guess only: 100 ns of DRAM latency, with four misses overlapping. */
#define FIRST_MISS_COST_PS 25000
#define MAX_MISS_COST_PS 1000000
#define MISS_COST_WEIGHT 4 /* trials */

/* What the phase has shown */

/* The speed of work that follows the clock, and so the worst to expect. */
static u32 clock_speed(const struct frame *frame, u32 step)
{
	return share(frame->config->khz[step], frame->config->khz[frame->top]);
}

/*
 * Progress as a share of the top step's. The same work makes the same misses,
 * so where half of the misses per instruction have gone, the instructions are
 * taken to be padded by spinning and the misses measure progress instead. A
 * smaller fall proves nothing: prefetchers and contention cause those too.
 */
static u32 progress(const struct policy_step *top, u32 rate, u32 miss_ratio)
{
	u64 speed = share(rate, top->rate);

	if (top->miss_ratio >= FEW_MISSES && miss_ratio < top->miss_ratio / 2)
		return speed * share(miss_ratio, top->miss_ratio) / ONE;
	return speed;
}

u32 phase_speed(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return progress(&cpu->step[frame->top], cpu->step[step].rate, cpu->step[step].miss_ratio);
}

s32 phase_slack(const struct frame *frame, u32 speed)
{
	return (s32)(speed * (ONE + frame->budget) / ONE) - POLICY_ONE;
}

bool phase_fits(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return cpu->step[step].samples && phase_slack(frame, phase_speed(frame, cpu, step)) >= 0;
}

/* The gap to the budget is under DOUBT_DEVIATIONS * noise * sqrt(1/n + 1/m), here squared. */
bool phase_in_doubt(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	s64 gap = phase_slack(frame, phase_speed(frame, cpu, step));
	u64 n = cpu->step[step].samples, m = cpu->step[frame->top].samples;
	u64 margin = DOUBT_DEVIATIONS * cpu->noise;

	return (u64)(gap * gap) * n * m < margin * margin * (n + m);
}

/* With c for the clock's speed, 1/speed = s + (1 - s)/c, so s = (1 - c/speed)/(1 - c). */
u32 phase_stall_share(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	u32 clock = least(clock_speed(frame, step), ONE);
	u32 working = least(share(clock, phase_speed(frame, cpu, step)), ONE);

	return least(share(ONE - working, ONE - clock), ONE);
}

/* Misses per microsecond on one core at the top step, in fixed point. */
static u64 miss_rate(const struct frame *frame, const struct policy_cpu *cpu)
{
	return (u64)cpu->misses_per_cycle * (frame->config->khz[frame->top] / 1000);
}

u32 phase_guessed_stall_share(const struct frame *frame, const struct policy_cpu *cpu)
{
	return least(div64_u64(miss_rate(frame, cpu) * cpu->miss_cost_ps, PS_PER_US), ONE);
}

/* Learning */

bool phase_read_sample(const struct policy_sample *sample, struct reading *reading)
{
	u64 rate;

	if (!sample->cycles || !sample->busy_us ||
	    (sample->cycles | sample->instructions | sample->misses) >= MAX_COUNT)
		return false;
	rate = div64_u64(sample->instructions * 1000, sample->busy_us);
	reading->rate = least(rate, MAX_RATE);
	reading->ipc = least(div64_u64(sample->instructions * ONE, sample->cycles), MAX_RATE);
	reading->miss_ratio = share(sample->misses, sample->instructions);
	reading->misses_per_cycle = share(sample->misses, sample->cycles);
	return rate && rate < MAX_RATE;
}

static void forget_phase(struct policy_cpu *cpu)
{
	u32 step;

	for (step = 0; step < POLICY_MAX_STEPS; step++)
		cpu->step[step] = (struct policy_step){ 0 };
	cpu->age = 0;
	cpu->since_top = 0;
	cpu->since_trial = 0;
	cpu->home = NO_STEP;
	cpu->surprised_at = NO_STEP;
}

/* Compares like with like, at one step, and learns how noisy that comparison is. */
static bool is_surprise(struct policy_cpu *cpu, const struct policy_step *known,
			const struct reading *reading)
{
	u32 limit = PHASE_DEVIATIONS * cpu->noise;
	u32 deviation, more, fewer;

	if (!known->samples)
		return false;
	deviation = share(distance(reading->rate, known->rate), known->rate);
	cpu->noise = blend(cpu->noise, least(deviation, limit), NOISE_WEIGHT);
	cpu->noise = least(most(cpu->noise, MIN_NOISE), MAX_NOISE);

	/* A mean of few samples is noisy itself. */
	limit += limit / (2 * known->samples);
	if (deviation > limit)
		return true;
	/* This ratio has the noise of two counters. */
	if (share(distance(reading->ipc, known->ipc), known->ipc) > 2 * limit)
		return true;
	more = most(reading->miss_ratio, known->miss_ratio);
	fewer = least(reading->miss_ratio, known->miss_ratio);
	return more >= FEW_MISSES && more > 2 * fewer;
}

/* Books the last period against the budget. Outrunning the top earns nothing, beyond noise. */
static void account(const struct frame *frame, struct policy_cpu *cpu, u32 speed)
{
	s32 limit = CREDIT_PERIODS * frame->budget;

	cpu->credit += phase_slack(frame, least(speed, ONE + DOUBT_DEVIATIONS * cpu->noise));
	if (cpu->credit > limit)
		cpu->credit = limit;
	if (cpu->credit < -limit - POLICY_ONE)
		cpu->credit = -limit - POLICY_ONE;
}

static void learn_miss_cost(const struct frame *frame, struct policy_cpu *cpu, u32 step)
{
	u64 rate = miss_rate(frame, cpu);
	u64 cost_ps;

	if (cpu->step[frame->top].miss_ratio < FEW_MISSES || !rate)
		return;
	cost_ps = div64_u64(phase_stall_share(frame, cpu, step) * PS_PER_US, rate);
	cpu->miss_cost_ps =
		blend(cpu->miss_cost_ps, least(cost_ps, MAX_MISS_COST_PS), MISS_COST_WEIGHT);
}

/* The phase is the same at the top as before, so what was seen in between was of it too. */
static void confirm_steps(const struct frame *frame, struct policy_cpu *cpu)
{
	u32 step;

	for (step = 0; step < frame->top; step++) {
		if (!cpu->step[step].samples || cpu->step[step].confirmed)
			continue;
		cpu->step[step].confirmed = true;
		learn_miss_cost(frame, cpu, step);
	}
}

/* Old evidence fades, so that slow drift is followed and steps are tried again. */
static void fade(const struct frame *frame, struct policy_cpu *cpu)
{
	u32 step;

	for (step = 0; step < POLICY_MAX_STEPS; step++) {
		struct policy_step *known = &cpu->step[step];
		bool in_use = step == frame->top || step == cpu->home;

		known->samples -= known->samples / 2;
		known->refused = false;
		if (!in_use && cpu->age % RESURVEY_PERIODS == 0)
			*known = (struct policy_step){ 0 };
	}
}

static void record(const struct frame *frame, struct policy_cpu *cpu, const struct reading *reading)
{
	struct policy_step *known = &cpu->step[frame->ran];

	known->samples = least(known->samples + 1, MAX_SAMPLES);
	known->rate = blend(known->rate, reading->rate, known->samples);
	known->ipc = blend(known->ipc, reading->ipc, known->samples);
	known->miss_ratio = blend(known->miss_ratio, reading->miss_ratio, known->samples);

	cpu->since_top = least(cpu->since_top + 1, CHECK_PERIODS);
	cpu->since_trial = least(cpu->since_trial + 1, RESURVEY_PERIODS);
	if (frame->ran == frame->top) {
		cpu->since_top = 0;
		cpu->misses_per_cycle = reading->misses_per_cycle;
		confirm_steps(frame, cpu);
	} else if (frame->ran < cpu->home && !phase_fits(frame, cpu, frame->ran)) {
		cpu->since_trial = 0;
		cpu->step[cpu->asked].refused |= cpu->asked < frame->ran;
	}
	if (++cpu->age % HALF_LIFE_PERIODS == 0)
		fade(frame, cpu);
}

/*
 * One odd period may be an interrupt or another task, so it is only set aside,
 * with whatever awaited confirmation. A second ends the phase, unless the step
 * of the first has behaved in between.
 */
static void note_surprise(const struct frame *frame, struct policy_cpu *cpu)
{
	u32 step;

	if (cpu->surprised_at != NO_STEP) {
		forget_phase(cpu);
		return;
	}
	cpu->surprised_at = frame->ran;
	for (step = 0; step < frame->top; step++)
		if (!cpu->step[step].confirmed)
			cpu->step[step].samples = 0;
}

bool phase_learn(const struct frame *frame, struct policy_cpu *cpu, const struct reading *reading)
{
	const struct policy_step *top = &cpu->step[frame->top];

	if (top->samples && !is_surprise(cpu, &cpu->step[frame->ran], reading)) {
		account(frame, cpu,
			frame->ran < frame->top ?
				progress(top, reading->rate, reading->miss_ratio) :
				ONE);
		if (cpu->surprised_at == frame->ran)
			cpu->surprised_at = NO_STEP;
		record(frame, cpu, reading);
		return true;
	}

	account(frame, cpu, least(clock_speed(frame, frame->ran), ONE));
	if (top->samples)
		note_surprise(frame, cpu);
	else
		forget_phase(cpu);
	if (!top->samples && frame->ran == frame->top)
		record(frame, cpu, reading);
	return false;
}

void policy_reset(struct policy_cpu *cpu)
{
	*cpu = (struct policy_cpu){ .noise = FIRST_NOISE, .miss_cost_ps = FIRST_MISS_COST_PS };
	forget_phase(cpu);
}
