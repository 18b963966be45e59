#include "model/results/estimate.h"

/* A site's own price for miss latency counts as much as the thread's after this many accesses. */
static const double TRUSTED_AFTER = 2;

/* A figure that is borrowed from other sites may be 100% off. This share of it, as the deviation of
 * one of uncertainty.h's groups, gives that error. */
static const double BORROWED_DEVIATION = 0.4;

/* Allowances for bias, from comparing real programs with --exact. A branch that the predictor has
 * met this often may be mispredicted twice as often as if it had seen the whole run. */
static const double BRANCH_LEARNT_AFTER = 500;
/* Mispredictions come in clusters, which makes their count this much less certain. */
static const double MISPREDICT_CLUSTERING = 4;
/* Loads on wrong paths change stalls most at the start of a run, among cold misses: all of them a
 * little, and a single site's by much, either way. */
static const double WRONG_PATH_AT_START = 0.04, WRONG_PATH_LATER = 0.005;
static const double WRONG_PATH_DEVIATION = 0.15;
/* Where a timed batch begins, the core has no work in flight that belongs to it. */
static const double COMPUTE_ALLOWANCE = 0.002;

static double ratio(double part, double whole, double otherwise)
{
    return whole > 0 ? part / whole : otherwise;
}

static double sum(const double *values, int count)
{
    double total = 0;
    while (count-- > 0)
        total += values[count];
    return total;
}

/* Adds how each group differs from the ratio of all, times `scale`. */
static void add_deviation(float *deviation, const struct replicates *replicates, double scale)
{
    double figure = sum(replicates->figure, REPLICATES), base = sum(replicates->base, REPLICATES);
    for (int group = 0; group < REPLICATES; group++) {
        double share = ratio(replicates->base[group], base, 1.0 / REPLICATES);
        deviation[group] += (replicates->figure[group] - figure * share) * scale;
    }
}

/* Adds an error that is the site's own, and so partly cancels in a sum. */
static void add_independent_error(float *deviation, uint32_t site, double amount)
{
    deviation[site % REPLICATES] += scramble(site) & 1 ? amount : -amount;
}

/* Of the blocks that were timed. */
struct branch_rates {
    double mispredicts;
    double ticks;
};

static uint64_t runs_of(const struct counts *counts, uint32_t id)
{
    return id < counts->run_room ? counts->runs[id] : 0;
}

static struct branch_rates branch_rates_of(const struct code *code, const struct counts *counts)
{
    double runs = 0, mispredicts = 0, lost = 0;
    for (uint32_t id = 0; id < code->blocks->len; id++) {
        const struct block_timing *timing =
            SPARSE_FIND(&counts->block_timings, struct block_timing, id);
        if (timing && ending_is_predicted(code_block(code, id)->ending)) {
            runs += timing->runs;
            mispredicts += timing->mispredicts;
            lost += timing->branch_ticks;
        }
    }
    return (struct branch_rates){ratio(mispredicts, runs, 0), ratio(lost, runs, 0)};
}

static struct site_runs *site_runs_of(struct estimator *estimator, uint32_t site)
{
    return SPARSE_GET(&estimator->sites, struct site_runs, site);
}

static void add_accesses(struct estimator *estimator, const struct code *code, uint32_t id,
                         uint64_t runs)
{
    const struct run_layout *layout = code_layout(code, id);
    for (uint32_t i = 0; i < (uint32_t)layout->fetches + layout->addresses; i++) {
        enum op_kind kind = access_kind(*CODE_AT(code, shapes, uint64_t, layout->first_access + i));
        kind = kind == OP_STREAMING_STORE ? OP_STORE : kind;
        if (kind <= OP_PREFETCH)
            site_runs_of(estimator, code_access_site(code, layout->first_access + i))
                ->accesses[kind] += runs;
    }
}

static void add_branch(struct site_runs *site, const struct block_timing *timing, uint64_t runs,
                       struct branch_rates usual)
{
    double mispredicts = runs * ratio(timing->mispredicts, timing->runs, usual.mispredicts);
    double lost = runs * ratio(timing->branch_ticks, timing->runs, usual.ticks);
    double scale = ratio(runs, timing->runs, 0);
    double met = (double)timing->samples * (1 + WARMING_BATCHES);
    double unlearnt =
        BRANCH_LEARNT_AFTER / (BRANCH_LEARNT_AFTER + met) * (1 - (double)timing->samples / runs);
    site->mispredicts += mispredicts;
    site->branch_ticks += lost;
    site->mispredict_variance +=
        MISPREDICT_CLUSTERING * timing->mispredict_variance * scale * scale;
    site->mispredict_allowance += unlearnt * mispredicts;
    site->branch_allowance += unlearnt * lost;
}

static void add_block(struct estimator *estimator, const struct code *code, uint32_t id,
                      uint64_t runs, struct branch_rates usual)
{
    static const struct block_timing untimed;
    const struct block_timing *timing =
        SPARSE_FIND(&estimator->counts->block_timings, struct block_timing, id);
    timing = timing ? timing : &untimed;
    const struct block *block = code_block(code, id);
    const struct uop *uops = code_uops(code, block);
    unsigned instructions = code_layout(code, id)->instructions;
    float deviation[REPLICATES] = {0};
    add_deviation(deviation, &timing->replicates,
                  ratio(runs, timing->runs, 0) / MAX(instructions, 1));
    for (unsigned i = 0; i < block->uop_count; i++) {
        if (!uops[i].is_first)
            continue;
        struct site_runs *site = site_runs_of(estimator, uops[i].site);
        site->runs += runs;
        site->instructions += instructions ? runs : 0;
        site->timed_runs += timing->runs;
        for (int group = 0; group < REPLICATES; group++)
            site->deviation[group] += deviation[group];
    }
    struct site_runs *last = site_runs_of(estimator, code_last_site(code, block));
    last->branches += block->ending != ENDS_PLAIN ? runs : 0;
    if (ending_is_predicted(block->ending))
        add_branch(last, timing, runs, usual);
    add_accesses(estimator, code, id, runs);
}

static enum stall main_stall_kind(const struct row *row)
{
    enum stall most = STALL_MEMORY;
    for (enum stall kind = STALL_L2; kind < STALL_KINDS; kind++)
        most = row->miss_latency[kind] > row->miss_latency[most] ? kind : most;
    return most;
}

static void find_usual_prices(struct estimator *estimator, const struct code *code)
{
    double compute = 0, runs = 0, stall = 0, in_flight = 0;
    double own[STALL_KINDS] = {0}, miss_latency[STALL_KINDS] = {0};
    for (uint32_t site = 0; site < code->sites->len; site++) {
        const struct site_runs *ran = SPARSE_FIND(&estimator->sites, struct site_runs, site);
        const double *spent = SPARSE_FIND(&estimator->counts->compute, double, site);
        const struct row *row = counts_find_row(estimator->counts, site);
        runs += ran ? ran->timed_runs : 0;
        compute += spent ? *spent : 0;
        if (row && row->waits) {
            own[main_stall_kind(row)] += row->waits->own_stall;
            miss_latency[main_stall_kind(row)] += row->waits->miss_latency;
            stall += sum(row->waits->stall, STALL_KINDS);
            in_flight += row->waits->in_flight;
        }
    }
    estimator->ticks_per_run = ratio(compute, runs, TICKS_PER_CYCLE);
    estimator->in_flight = ratio(in_flight, stall, 1);
    double overall = ratio(sum(own, STALL_KINDS), sum(miss_latency, STALL_KINDS), TICKS_PER_CYCLE);
    for (int kind = 0; kind < STALL_KINDS; kind++)
        estimator->stall_per_latency[kind] = ratio(own[kind], miss_latency[kind], overall);
}

void estimator_init(struct estimator *estimator, const struct code *code,
                    const struct counts *counts, double timed_share, bool lacks_wrong_paths)
{
    *estimator = (struct estimator){
        .counts = counts, .timed_share = timed_share, .lacks_wrong_paths = lacks_wrong_paths};
    struct branch_rates usual = branch_rates_of(code, counts);
    for (uint32_t id = 0; id < code->blocks->len; id++)
        if (runs_of(counts, id))
            add_block(estimator, code, id, runs_of(counts, id), usual);
    find_usual_prices(estimator, code);
}

void estimator_destroy(struct estimator *estimator)
{
    sparse_clear(&estimator->sites);
}

static void estimate_waits(const struct estimator *estimator, const struct row *row, double by_runs,
                           struct estimate *estimate, float *deviation)
{
    static const struct waits unseen;
    const struct waits *waits = row->waits ? row->waits : &unseen;
    double miss_latency = 0, seen = sum(waits->stall, STALL_KINDS);
    for (int kind = 0; kind < STALL_KINDS; kind++)
        miss_latency += row->miss_latency[kind];
    double usual = estimator->stall_per_latency[main_stall_kind(row)];
    double trust = waits->events / (waits->events + TRUSTED_AFTER);
    double price =
        trust * ratio(waits->own_stall, waits->miss_latency, usual) + (1 - trust) * usual;
    double lacking = estimator->timed_share < 1 ? miss_latency - waits->miss_latency : 0;
    double stall =
        MAX(waits->own_stall + lacking * price, 0) + MAX(seen - waits->own_stall, 0) * by_runs;
    stall /= TICKS_PER_CYCLE;

    for (int kind = 0; kind < STALL_KINDS; kind++)
        estimate->stall[kind] = stall * ratio(waits->stall[kind], seen,
                                              ratio(row->miss_latency[kind], miss_latency, 0));
    estimate->in_flight = stall * ratio(waits->in_flight, seen, estimator->in_flight);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        estimate->merged[level] = waits->merged[level] * by_runs;
        estimate->late[level] = waits->late[level] * by_runs;
    }
    add_deviation(deviation, &waits->replicates, ratio(stall, seen, 0));
    add_independent_error(deviation, row->site,
                          BORROWED_DEVIATION * (1 - trust) * lacking * usual / TICKS_PER_CYCLE);
}

static void add_allowances(const struct estimator *estimator, uint32_t site,
                           const struct site_runs *runs, const struct row *row,
                           const struct estimate *estimate, struct uncertainty *uncertainty)
{
    if (estimator->timed_share == 1 && !estimator->lacks_wrong_paths)
        return;
    if (estimator->lacks_wrong_paths) {
        /* Only the start of a run is timed in full. */
        double at_start = row && row->waits ? row->waits->unsampled_stall / TICKS_PER_CYCLE : 0;
        uncertainty->stall_allowance =
            WRONG_PATH_AT_START * at_start + WRONG_PATH_LATER * sum(estimate->stall, STALL_KINDS);
        add_independent_error(uncertainty->stall_cycles, site, WRONG_PATH_DEVIATION * at_start);
        add_independent_error(uncertainty->cycles, site, WRONG_PATH_DEVIATION * at_start);
    }
    uncertainty->cycles_allowance = uncertainty->stall_allowance +
                                    runs->branch_allowance / TICKS_PER_CYCLE +
                                    COMPUTE_ALLOWANCE * estimate->compute;
    uncertainty->branch_miss_variance = runs->mispredict_variance;
    uncertainty->branch_miss_allowance = runs->mispredict_allowance;
}

struct estimate estimator_site(const struct estimator *estimator, uint32_t site,
                               const struct site_runs *runs, const struct row *row,
                               struct uncertainty *uncertainty)
{
    const double *spent = SPARSE_FIND(&estimator->counts->compute, double, site);
    double per_run = ratio(spent ? *spent : 0, runs->timed_runs, estimator->ticks_per_run);
    struct estimate estimate = {.compute = runs->runs * per_run / TICKS_PER_CYCLE,
                                .branch = runs->branch_ticks / TICKS_PER_CYCLE,
                                .mispredicts = runs->mispredicts};
    if (row)
        estimate_waits(estimator, row, ratio(runs->runs, runs->timed_runs, 1), &estimate,
                       uncertainty->stall_cycles);
    for (int group = 0; group < REPLICATES; group++)
        uncertainty->cycles[group] =
            uncertainty->stall_cycles[group] + runs->deviation[group] / TICKS_PER_CYCLE;
    if (runs->timed_runs == 0)
        add_independent_error(uncertainty->cycles, site, BORROWED_DEVIATION * estimate.compute);
    add_allowances(estimator, site, runs, row, &estimate, uncertainty);
    return estimate;
}
