#include "model/timing/batch_sampler.h"

#include <math.h>

static const double FULLY_TIMED_BLOCKS = 160000; /* about 1 M instructions */
static const double LEAST_SHARE = 1.0 / 256;
static const double MOST_FAVOUR = 16;
static const double LEAST_SHARE_TO_WARM = 0.02;
static const double AVERAGED_BATCHES = 8; /* in the moving average of `seldom_timed` */

static double chance_of(const struct sampler *sampler, double fully_timed)
{
    if (sampler->blocks <= fully_timed)
        return 1;
    double share = MAX(fully_timed / sampler->blocks, LEAST_SHARE);
    /* A cycle a block is added to both, so that a few misses in a quiet program count for little.
     */
    double usual = 1 + (double)sampler->miss_latency / sampler->blocks;
    double now = 1 + sampler->recent_latency;
    return MIN(share * MIN(0.5 + 0.5 * now / usual, MOST_FAVOUR), 1);
}

/* Where in its stretch the draw falls, from 0 to under 1. */
static double draw_of(uint64_t stretch)
{
    return ldexp(scramble(stretch + 1) >> 11, -53);
}

static double distance_to_draw(const struct sampler *sampler)
{
    double ahead = draw_of(sampler->stretch) - sampler->progress;
    return ahead >= 0 ? ahead : 1 - sampler->progress + draw_of(sampler->stretch + 1);
}

struct sample sampler_choose(struct sampler *sampler, const struct model_options *options)
{
    double chance =
        options->exact ? 1 : chance_of(sampler, options->least_timed ? 0 : FULLY_TIMED_BLOCKS);
    struct sample sample = {.weight = 1, .group = sampler->stretch % REPLICATES};
    if (chance < 1) {
        double from = sampler->progress, to = from + chance, draw = draw_of(sampler->stretch);
        unsigned draws = draw >= from && draw < to;
        if (to >= 1) {
            to -= 1;
            draws += draw_of(++sampler->stretch) < to;
        }
        sampler->progress = to;
        sample.weight = draws / chance;
        sample.warms = sampler->seldom_timed > LEAST_SHARE_TO_WARM &&
                       distance_to_draw(sampler) < WARMING_BATCHES * chance;
    }
    return sample;
}

void sampler_note(struct sampler *sampler, const struct batch *batch, struct sample sample)
{
    sampler->blocks += batch->block_count;
    sampler->timed_blocks += sample.weight > 0 ? batch->block_count : 0;
    if (sample.weight > 0)
        sampler->seldom_timed +=
            ((double)batch->seldom_timed / batch->block_count - sampler->seldom_timed) /
            AVERAGED_BATCHES;
    sampler->miss_latency += batch->miss_latency;
    sampler->recent_latency = (double)batch->miss_latency / batch->block_count;
}
