// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A phase is a stretch of time in which a CPU behaves alike. For each step of
 * the clock the policy keeps the instruction rate that the phase reached there,
 * and its home is the lowest step whose rate is within the budget of the top
 * step's. Misses only suggest where to look; measured rates decide.
 *
 * Bounds that keep the arithmetic in 64 bits: counts are below 2^40, rates below
 * 2^30, frequencies and powers below 2^32, and shares at most 2^17.
 */
#include "policy.h"

#ifdef __KERNEL__
#include <linux/math64.h>
#else
static u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}
#endif

#define ONE ((u64)POLICY_ONE)
#define PERCENT(n) ((n)*ONE / 100)
#define NO_STEP POLICY_MAX_STEPS /* above every step */
#define PS_PER_US 1000000ULL

/* Beyond these a count is no measurement: its counter wrapped or was reset. */
#define MAX_COUNT (1ULL << 40)
#define MAX_RATE (1ULL << 30) /* instructions per ms */

/* No step is this much slower than the top; it keeps energies in 64 bits. */
#define MAX_STRETCH (1024 * ONE)

#define IDLE_LOAD PERCENT(5)

/* Means weigh at most this many samples, and lose half their weight this often. */
#define MAX_SAMPLES 32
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

/* Under one miss in 1,000 instructions, misses say nothing about a phase. */
#define FEW_MISSES (ONE / 1000)
/* A first guess only: 100 ns of DRAM latency, with four misses overlapping. */
#define FIRST_MISS_COST_PS 25000
#define MAX_MISS_COST_PS 1000000
#define MISS_COST_WEIGHT 4 /* trials */

/* A check gives up one period's saving, so this costs 3% of it. */
#define CHECK_PERIODS 32
/* Periods between trials of a step that is in doubt. */
#define RETRIAL_PERIODS 3
/* Trials of unseen steps are spaced to cost no more than this share of the time. */
#define SURVEY_COST PERCENT(1)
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

struct wish {
	u32 step;
	enum policy_reason reason;
};

static u64 least(u64 a, u64 b)
{
	return a < b ? a : b;
}

static u64 most(u64 a, u64 b)
{
	return a > b ? a : b;
}

static u64 distance(u64 a, u64 b)
{
	return most(a, b) - least(a, b);
}

/* @part / @whole, up to 200%. @part is below 2^48. */
static u32 share(u64 part, u64 whole)
{
	return least(div64_u64(part * ONE, most(whole, 1)), 2 * ONE);
}

/* Moves @mean towards @value by one part in @weight. */
static u32 blend(u32 mean, u32 value, u32 weight)
{
	u32 move = ((u32)distance(mean, value) + weight / 2) / weight;

	return value > mean ? mean + move : mean - move;
}

/* Load, as ondemand follows it */

static u32 load_of(const struct policy_sample *sample)
{
	u64 elapsed_us = least(sample->elapsed_us, MAX_COUNT);

	return share(least(sample->busy_us, elapsed_us), elapsed_us);
}

static u32 nearest_step(const struct policy_config *config, u64 khz)
{
	u32 step = config->steps - 1;

	while (step && distance(config->khz[step - 1], khz) < distance(config->khz[step], khz))
		step--;
	return step;
}

static u32 step_for_load(const struct frame *frame, u32 load)
{
	const struct policy_config *config = frame->config;
	u64 range = config->khz[config->steps - 1] - config->khz[0];
	u32 step;

	if (load > config->up_threshold)
		return frame->top;
	step = nearest_step(config, config->khz[0] + range * load / ONE);
	return most(least(step, frame->top), frame->bottom);
}

/* Energy */

/* For a given piece of work, of which @stalled does not follow the clock. In arbitrary units. */
static u64 energy(const struct frame *frame, u32 step, u32 stalled)
{
	const struct policy_config *config = frame->config;
	u64 working =
		div64_u64((ONE - stalled) * config->khz[frame->top], most(config->khz[step], 1));

	return ((u64)config->power_uw[step] + frame->board_uw) *
	       least(stalled + working, MAX_STRETCH);
}

/* The step of least energy from @lowest up; without an energy model, @lowest. */
static u32 cheapest_step(const struct frame *frame, u32 lowest, u32 stalled)
{
	u32 best = lowest, step;
	u64 best_cost;

	if (!frame->config->power_uw[frame->top])
		return lowest;
	best_cost = energy(frame, lowest, stalled);
	for (step = lowest + 1; step <= frame->top; step++) {
		u64 cost = energy(frame, step, stalled);

		/* Steps at one voltage can cost the same but for rounding, which must not decide. */
		if (cost + cost / 128 < best_cost) {
			best = step;
			best_cost = cost;
		}
	}
	return best;
}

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

static u32 speed_at(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return progress(&cpu->step[frame->top], cpu->step[step].rate, cpu->step[step].miss_ratio);
}

/* The budget that a period at @speed leaves unspent; negative if it overspends. */
static s32 slack(const struct frame *frame, u32 speed)
{
	return (s32)(speed * (ONE + frame->budget) / ONE) - POLICY_ONE;
}

static bool fits(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return cpu->step[step].samples && slack(frame, speed_at(frame, cpu, step)) >= 0;
}

/*
 * Whether noise could have put @step on the wrong side of the budget: the gap
 * is under DOUBT_DEVIATIONS * noise * sqrt(1/n + 1/m), here squared.
 */
static bool in_doubt(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	s64 gap = slack(frame, speed_at(frame, cpu, step));
	u64 n = cpu->step[step].samples, m = cpu->step[frame->top].samples;
	u64 margin = DOUBT_DEVIATIONS * cpu->noise;

	return (u64)(gap * gap) * n * m < margin * margin * (n + m);
}

/*
 * The share s of time at the top step that does not follow the clock. With c
 * for the clock's speed, 1/speed = s + (1 - s)/c, so s = (1 - c/speed)/(1 - c).
 */
static u32 stall_share(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	u32 clock = least(clock_speed(frame, step), ONE);
	u32 working = least(share(clock, speed_at(frame, cpu, step)), ONE);

	return least(share(ONE - working, ONE - clock), ONE);
}

/* Misses per microsecond on one core at the top step, in fixed point. */
static u64 miss_rate(const struct frame *frame, const struct policy_cpu *cpu)
{
	return (u64)cpu->misses_per_cycle * (frame->config->khz[frame->top] / 1000);
}

/* The stall share if every miss costs what misses have cost so far. */
static u32 guessed_stall_share(const struct frame *frame, const struct policy_cpu *cpu)
{
	return least(div64_u64(miss_rate(frame, cpu) * cpu->miss_cost_ps, PS_PER_US), ONE);
}

/* Learning */

static bool read_sample(const struct policy_sample *sample, struct reading *reading)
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

	cpu->credit += slack(frame, least(speed, ONE + DOUBT_DEVIATIONS * cpu->noise));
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
	cost_ps = div64_u64(stall_share(frame, cpu, step) * PS_PER_US, rate);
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
	} else if (frame->ran < cpu->home && !fits(frame, cpu, frame->ran)) {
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

/* Returns whether the period belongs to a phase whose full speed is known. */
static bool learn(const struct frame *frame, struct policy_cpu *cpu, const struct reading *reading)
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

/* Choosing */

/* The step of least energy for this phase, judged by the lowest step that was measured. */
static u32 energy_floor(const struct frame *frame, const struct policy_cpu *cpu)
{
	u32 step;

	for (step = frame->bottom; step < frame->top; step++)
		if (cpu->step[step].samples)
			return cheapest_step(frame, frame->bottom, stall_share(frame, cpu, step));
	/* Misses can be wrong about that, so one trial is always allowed. */
	step = cheapest_step(frame, frame->bottom, guessed_stall_share(frame, cpu));
	return step == frame->top && step > frame->bottom ? step - 1 : step;
}

/* The lowest step that fits, or a check of the top if that step has yet to be confirmed. */
static struct wish find_home(const struct frame *frame, struct policy_cpu *cpu, u32 lowest)
{
	struct wish wish = { frame->top, POLICY_TOP };
	bool unconfirmed = false;
	u32 step;

	for (step = frame->top; step > lowest;) {
		if (!fits(frame, cpu, --step))
			continue;
		if (cpu->step[step].confirmed)
			wish = (struct wish){ step, POLICY_BUDGET };
		else
			unconfirmed = true;
	}
	cpu->home = wish.step;
	if (wish.step == lowest && lowest > frame->bottom)
		wish.reason = POLICY_ENERGY;
	return unconfirmed ? (struct wish){ frame->top, POLICY_CHECK } : wish;
}

static bool check_is_due(const struct frame *frame, const struct policy_cpu *cpu)
{
	if (cpu->home == frame->top)
		return false;
	/* While home is in doubt, the top needs a fair share of the samples. */
	return cpu->since_top >= CHECK_PERIODS ||
	       (in_doubt(frame, cpu, cpu->home) &&
		2 * cpu->step[frame->top].samples < cpu->step[cpu->home].samples);
}

/* The speed measured at @step, or else the worst to expect from the nearest measured above it. */
static u32 expected_speed(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	const u32 *khz = frame->config->khz;
	u32 above = step;

	while (above < frame->top && !cpu->step[above].samples)
		above++;
	return least(speed_at(frame, cpu, above), ONE) * share(khz[step], khz[above]) / ONE;
}

static bool can_afford(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return cpu->credit + slack(frame, expected_speed(frame, cpu, step)) >= 0;
}

static bool is_untried(const struct policy_cpu *cpu, u32 step)
{
	return !cpu->step[step].samples && !cpu->step[step].refused;
}

/*
 * The lowest affordable step that the misses suggest will fit; or home.
 * Slowdown is (1 - s)(1/c - 1), so it fits if c >= (1 - s)/(1 - s + budget).
 */
static u32 guess_step(const struct frame *frame, const struct policy_cpu *cpu, u32 lowest)
{
	u64 working = ONE - guessed_stall_share(frame, cpu);
	u64 khz =
		frame->config->khz[frame->top] * (u64)share(working, working + frame->budget) / ONE;
	u32 step = cpu->home;

	if (cpu->step[frame->top].miss_ratio < FEW_MISSES)
		return step;
	/* A step that has been measured overrules the guess from there down. */
	while (step > lowest && frame->config->khz[step - 1] >= khz && is_untried(cpu, step - 1) &&
	       can_afford(frame, cpu, step - 1))
		step--;
	return step;
}

/*
 * Whether to try an unseen step, judging by the one above it. A step that did
 * not fit does not end the search, because speed need not fall evenly with the
 * clock. Losing half of the speed does.
 */
static bool survey_is_due(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return is_untried(cpu, step) && cpu->step[step + 1].samples &&
	       speed_at(frame, cpu, step + 1) > ONE / 2 &&
	       expected_speed(frame, cpu, step) + cpu->since_trial * SURVEY_COST >= ONE;
}

/* The highest step below home that is due a trial; or home. */
static u32 trial_step(const struct frame *frame, const struct policy_cpu *cpu, u32 lowest)
{
	u32 step;

	if (cpu->since_trial < RETRIAL_PERIODS)
		return cpu->home;
	for (step = cpu->home; step > lowest;) {
		u32 samples = cpu->step[--step].samples;

		if (survey_is_due(frame, cpu, step))
			return step;
		if (samples && samples < MAX_SAMPLES / 2 && in_doubt(frame, cpu, step))
			return step;
	}
	return cpu->home;
}

static struct wish wish_within_budget(const struct frame *frame, struct policy_cpu *cpu)
{
	u32 lowest = energy_floor(frame, cpu), step;
	struct wish home = find_home(frame, cpu, lowest);

	if (home.reason == POLICY_CHECK || check_is_due(frame, cpu))
		return (struct wish){ frame->top, POLICY_CHECK };
	/* Half the credit's range is left to noise, which would otherwise cause repayments. */
	if (cpu->credit < -(s32)(CREDIT_PERIODS / 2 * frame->budget))
		return (struct wish){ frame->top, POLICY_REPAY };

	step = guess_step(frame, cpu, lowest);
	if (step < cpu->home)
		return (struct wish){ step, POLICY_GUESS };
	step = trial_step(frame, cpu, lowest);
	if (step < cpu->home && can_afford(frame, cpu, step))
		return (struct wish){ step, POLICY_TRIAL };
	return home;
}

static struct wish wish_for_load(const struct frame *frame, u32 step)
{
	/* Nothing is measured at a partial load, so the work is taken to follow the clock. */
	u32 cheapest = cheapest_step(frame, step, 0);

	return (struct wish){ cheapest, cheapest > step ? POLICY_ENERGY : POLICY_LOAD };
}

static struct wish wish_of(const struct frame *frame, struct policy_cpu *cpu,
			   const struct policy_sample *sample, u32 load)
{
	bool saturated = load > frame->config->up_threshold;
	bool was_engaged = cpu->engaged;
	u32 step = step_for_load(frame, load);
	struct reading reading;

	cpu->engaged = false;
	if (load < IDLE_LOAD && !saturated)
		return (struct wish){ step, POLICY_IDLE };
	if (!read_sample(sample, &reading))
		return (struct wish){ step, POLICY_NO_COUNTERS };
	/* A dip in load must not raise the clock of a CPU that waits for memory. */
	if (!saturated && !(was_engaged && step > cpu->home))
		return wish_for_load(frame, step);

	cpu->engaged = true;
	if (!was_engaged && frame->ran != frame->top)
		return (struct wish){ frame->top, POLICY_BURST };
	if (!learn(frame, cpu, &reading))
		return (struct wish){ frame->top, POLICY_NEW_PHASE };
	return wish_within_budget(frame, cpu);
}

static struct frame frame_of(const struct policy_config *config, u32 ran_khz,
			     const struct policy_sample *samples, u32 count)
{
	struct frame frame = {
		.config = config,
		.top = config->steps - 1,
		.ran = nearest_step(config, ran_khz),
		.budget = least(config->budget, ONE),
	};
	u32 busy = 0, i;

	while (frame.top && config->khz[frame.top] > config->max_khz)
		frame.top--;
	while (frame.bottom < frame.top && config->khz[frame.bottom] < config->min_khz)
		frame.bottom++;
	for (i = 0; i < count; i++)
		busy += samples[i].busy_us > samples[i].elapsed_us / 2;
	frame.board_uw = config->board_uw / (u32)most(busy, 1);
	return frame;
}

static s32 measured_slowdown(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	u32 speed;

	if (!cpu->engaged || !cpu->step[step].samples || !cpu->step[frame->top].samples)
		return POLICY_UNKNOWN;
	/* The floor on speed keeps the answer in 31 bits. */
	speed = most(least(speed_at(frame, cpu, step), ONE), 4);
	return div64_u64(ONE * ONE, speed) - ONE;
}

struct policy_decision policy_decide(const struct policy_config *config, u32 ran_khz,
				     struct policy_cpu *cpus, const struct policy_sample *samples,
				     u32 count)
{
	struct frame frame = frame_of(config, ran_khz, samples, count);
	struct policy_decision decision = { .reason = POLICY_IDLE, .slowdown = POLICY_UNKNOWN };
	u32 step = frame.bottom, i;

	for (i = 0; i < count; i++) {
		u32 load = load_of(&samples[i]);
		struct wish wish = wish_of(&frame, &cpus[i], &samples[i], load);

		cpus[i].asked = wish.step;
		if (wish.step < step || (wish.step == step && load < decision.load))
			continue;
		step = wish.step;
		decision.reason = wish.reason;
		decision.cpu = i;
		decision.load = load;
		decision.slowdown = measured_slowdown(&frame, &cpus[i], step);
	}
	decision.khz = config->khz[step];
	return decision;
}

void policy_reset(struct policy_cpu *cpu)
{
	*cpu = (struct policy_cpu){ .noise = FIRST_NOISE, .miss_cost_ps = FIRST_MISS_COST_PS };
	forget_phase(cpu);
}

const char *policy_reason_name(enum policy_reason reason)
{
	static const char *const words[POLICY_REASON_COUNT] = {
		[POLICY_IDLE] = "idle",
		[POLICY_LOAD] = "load",
		[POLICY_NO_COUNTERS] = "no-counters",
		[POLICY_BURST] = "burst",
		[POLICY_NEW_PHASE] = "new-phase",
		[POLICY_TOP] = "top",
		[POLICY_BUDGET] = "budget",
		[POLICY_ENERGY] = "energy",
		[POLICY_GUESS] = "guess",
		[POLICY_TRIAL] = "trial",
		[POLICY_CHECK] = "check",
		[POLICY_REPAY] = "repay",
	};

	return words[reason];
}
