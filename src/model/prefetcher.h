/* Hardware prefetchers. One learns from its level's misses, and from first uses of the lines that
 * were prefetched; other hits never reach it.
 *
 * - next-line asks for the lines after each of those.
 * - stride follows instructions, and starts when one has made the same step twice.
 * - stream follows pages, and starts when two short steps in one have gone the same way.
 *
 * The last two gain on the program a little with each step, until they are `distance` ahead. */
#ifndef LINEFILL_MODEL_PREFETCHER_H
#define LINEFILL_MODEL_PREFETCHER_H

#include "model/cache.h"

struct prefetch_stream;

struct prefetch_unit {
    const struct machine_level *level;
    struct cache followed;
    struct prefetch_stream *streams; /* beside `followed` */
    uint64_t clock;
};

/* Addresses to prefetch: `first`, and so on by `step`. */
struct prefetch_run {
    uint64_t first;
    int64_t step;
    unsigned count;
};

void prefetcher_init(struct prefetch_unit *prefetcher, const struct machine_level *level,
                     bool portable);
void prefetcher_destroy(struct prefetch_unit *prefetcher);

struct prefetch_run prefetcher_learn(struct prefetch_unit *prefetcher, uint32_t site,
                                     uint64_t address);

#endif
