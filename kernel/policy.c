// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the next step. A phase's home is the lowest step whose instruction rate
 * is within the budget of the top step's. Misses only suggest where to look;
 * measured rates decide.
 */
#include "policy.h"
#include "policy_phase.h"

/* No step is this much slower than the top; it keeps energies in 64 bits. */
#define MAX_STRETCH (1024 * ONE)

#define IDLE_LOAD PERCENT(5)

/* Periods between trials of a step that is in doubt. */
#define RETRIAL_PERIODS 3
/* Trials of unseen steps are spaced to cost no more than this share of the time. */
#define SURVEY_COST PERCENT(1)

struct wish {
	u32 step;
	enum policy_reason reason;
};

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

/* Choosing */

/* The step of least energy for this phase, judged by the lowest step that was measured. */
static u32 energy_floor(const struct frame *frame, const struct policy_cpu *cpu)
{
	u32 step;

	for (step = frame->bottom; step < frame->top; step++)
		if (cpu->step[step].samples)
			return cheapest_step(frame, frame->bottom,
					     phase_stall_share(frame, cpu, step));
	/* Misses can be wrong about that, so one trial is always allowed. */
	step = cheapest_step(frame, frame->bottom, phase_guessed_stall_share(frame, cpu));
	return step == frame->top && step > frame->bottom ? step - 1 : step;
}

/* The lowest step that fits, or a check of the top if that step has yet to be confirmed. */
static struct wish find_home(const struct frame *frame, struct policy_cpu *cpu, u32 lowest)
{
	struct wish wish = { frame->top, POLICY_TOP };
	bool unconfirmed = false;
	u32 step;

	for (step = frame->top; step > lowest;) {
		if (!phase_fits(frame, cpu, --step))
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
	       (phase_in_doubt(frame, cpu, cpu->home) &&
		2 * cpu->step[frame->top].samples < cpu->step[cpu->home].samples);
}

/* The speed measured at @step, or else the worst to expect from the nearest measured above it. */
static u32 expected_speed(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	const u32 *khz = frame->config->khz;
	u32 above = step;

	while (above < frame->top && !cpu->step[above].samples)
		above++;
	return least(phase_speed(frame, cpu, above), ONE) * share(khz[step], khz[above]) / ONE;
}

static bool can_afford(const struct frame *frame, const struct policy_cpu *cpu, u32 step)
{
	return cpu->credit + phase_slack(frame, expected_speed(frame, cpu, step)) >= 0;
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
	u64 working = ONE - phase_guessed_stall_share(frame, cpu);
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
	       phase_speed(frame, cpu, step + 1) > ONE / 2 &&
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
		if (samples && samples < MAX_SAMPLES / 2 && phase_in_doubt(frame, cpu, step))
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
	if (!phase_read_sample(sample, &reading))
		return (struct wish){ step, POLICY_NO_COUNTERS };
	/* A dip in load must not raise the clock of a CPU that waits for memory. */
	if (!saturated && !(was_engaged && step > cpu->home))
		return wish_for_load(frame, step);

	cpu->engaged = true;
	if (!was_engaged && frame->ran != frame->top)
		return (struct wish){ frame->top, POLICY_BURST };
	if (!phase_learn(frame, cpu, &reading))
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
	speed = most(least(phase_speed(frame, cpu, step), ONE), 4);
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
