#include "govern/replay.h"

#include "base/error.h"

#include <math.h>

enum { PERIOD_US = 10000 }; /* the module's default */

/* Rounding must not put a step that is exactly on the budget over it. */
static const double ROUNDING = 1e-9;

/* One CPU under the policy. */
struct loop {
    struct policy_config config;
    struct policy_cpu cpu;
    unsigned step;
};

/* What some work took. Times are in periods, and energy in watt-periods. */
struct cost {
    double instructions, time, energy;
};

static const struct measurement *top_of(const struct workload *workload)
{
    return &workload->at[workload->steps - 1];
}

static bool within(double slowdown, double budget)
{
    return slowdown <= budget + ROUNDING;
}

static bool step_fits(const struct workload *workload, unsigned step, double budget)
{
    return within(top_of(workload)->instructions / workload->at[step].instructions - 1, budget);
}

static void start_loop(struct loop *loop, const struct workload *workload, double budget)
{
    loop->config = (struct policy_config){
        .steps = workload->steps,
        .max_khz = top_of(workload)->khz,
        .budget = lround(budget * POLICY_ONE),
        .up_threshold = POLICY_UP_THRESHOLD * POLICY_ONE / 100,
    };
    for (unsigned step = 0; step < workload->steps; step++)
        loop->config.khz[step] = workload->at[step].khz;
    policy_reset(&loop->cpu);
    loop->step = workload->steps - 1;
}

static uint64_t noisy_count(double per_second, double noise, GRand *random)
{
    return llround(per_second * PERIOD_US / 1e6 * (1 + noise * (2 * g_rand_double(random) - 1)));
}

static enum policy_reason run_period(struct loop *loop, const struct workload *workload,
                                     double noise, GRand *random)
{
    const struct measurement *at = &workload->at[loop->step];
    struct policy_sample sample = {.elapsed_us = PERIOD_US, .busy_us = PERIOD_US};
    sample.cycles = noisy_count(at->cycles, noise, random);
    sample.instructions = noisy_count(at->instructions, noise, random);
    sample.misses = noisy_count(at->misses, noise, random);
    struct policy_decision decision = policy_decide(&loop->config, at->khz, &loop->cpu, &sample, 1);
    loop->step = 0;
    while (loop->config.khz[loop->step] != decision.khz)
        loop->step++;
    return decision.reason;
}

static void run_turn(struct loop *loop, struct replay_row *row, unsigned periods,
                     const struct replay_options *options, GRand *random)
{
    bool recovered = false;
    for (unsigned period = 0; period < periods; period++) {
        recovered = recovered || step_fits(row->workload, loop->step, options->budget);
        if (!recovered)
            row->recovery_periods = MAX(row->recovery_periods, period + 1);
        row->periods[loop->step]++;
        row->reasons[run_period(loop, row->workload, options->noise, random)]++;
    }
}

/* The noise is seeded by name, so that a workload's result does not depend on the other rows. */
static void run_apart(struct replay *replay)
{
    for (unsigned i = 0; i < replay->count; i++) {
        struct replay_row *row = &replay->rows[i];
        const guint32 seeds[] = {replay->options.seed, g_str_hash(row->workload->name)};
        g_autoptr(GRand) random = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
        struct loop loop;
        start_loop(&loop, row->workload, replay->options.budget);
        run_turn(&loop, row, REPLAY_PERIODS, &replay->options, random);
    }
}

static void run_in_turns(struct replay *replay)
{
    const struct replay_options *options = &replay->options;
    g_autoptr(GRand) random = g_rand_new_with_seed(options->seed);
    struct loop loop;
    start_loop(&loop, replay->rows[0].workload, options->budget);
    for (unsigned done = 0; done < REPLAY_PERIODS; done += options->switch_every)
        for (unsigned i = 0; i < replay->count; i++)
            run_turn(&loop, &replay->rows[i], MIN(options->switch_every, REPLAY_PERIODS - done),
                     options, random);
}

static bool check_same_steps(const GPtrArray *workloads, GError **error)
{
    const struct workload *first = workloads->pdata[0];
    for (unsigned i = 1; i < workloads->len; i++) {
        const struct workload *other = workloads->pdata[i];
        for (unsigned step = 0; step < POLICY_MAX_STEPS; step++)
            if (first->at[step].khz != other->at[step].khz)
                return failure(error,
                               "cannot switch between %s and %s: they were measured at "
                               "different frequencies",
                               first->name, other->name);
    }
    return true;
}

static void add_cost(struct cost *sum, struct cost part)
{
    sum->instructions += part.instructions;
    sum->time += part.time;
    sum->energy += part.energy;
}

static struct cost cost_at(const struct measurement *at, double instructions)
{
    double time = instructions / at->instructions;
    return (struct cost){instructions, time, time * at->watts};
}

static struct outcome compare(struct cost cost, struct cost top)
{
    return (struct outcome){cost.time / top.time - 1, 1 - cost.energy / top.energy,
                            cost.energy / cost.instructions * 1e9};
}

static unsigned best_fixed_step(const struct workload *workload, double budget)
{
    unsigned best = workload->steps - 1;
    for (unsigned step = best; step-- > 0;)
        if (step_fits(workload, step, budget) &&
            cost_at(&workload->at[step], 1).energy < cost_at(&workload->at[best], 1).energy)
            best = step;
    return best;
}

/* ondemand holds a saturated CPU at the top frequency, so that is its outcome. */
static void judge(struct replay *replay)
{
    struct cost all_ours = {0}, all_top = {0}, all_best = {0};
    for (unsigned i = 0; i < replay->count; i++) {
        struct replay_row *row = &replay->rows[i];
        const struct measurement *at = row->workload->at;
        struct cost ours = {0};
        for (unsigned step = 0; step < row->workload->steps; step++)
            add_cost(&ours, cost_at(&at[step], row->periods[step] * at[step].instructions));
        row->best_step = best_fixed_step(row->workload, replay->options.budget);
        struct cost top = cost_at(top_of(row->workload), ours.instructions);
        struct cost best = cost_at(&at[row->best_step], ours.instructions);
        row->linefill = compare(ours, top);
        row->ondemand = compare(top, top);
        row->best_fixed = compare(best, top);

        add_cost(&all_ours, ours);
        add_cost(&all_top, top);
        add_cost(&all_best, best);
        replay->within_budget += within(row->linefill.slowdown, replay->options.budget);
        replay->recovery_periods = MAX(replay->recovery_periods, row->recovery_periods);
    }
    replay->linefill = compare(all_ours, all_top);
    replay->ondemand = compare(all_top, all_top);
    replay->best_fixed = compare(all_best, all_top);
}

struct replay *replay_run(const GPtrArray *workloads, const struct replay_options *options,
                          GError **error)
{
    if (options->switch_every && !check_same_steps(workloads, error))
        return NULL;
    struct replay *replay = g_malloc0(sizeof *replay + workloads->len * sizeof replay->rows[0]);
    replay->options = *options;
    replay->count = workloads->len;
    for (unsigned i = 0; i < replay->count; i++)
        replay->rows[i].workload = workloads->pdata[i];
    if (options->switch_every)
        run_in_turns(replay);
    else
        run_apart(replay);
    judge(replay);
    return replay;
}
