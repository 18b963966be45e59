/* Hardware prefetchers. One learns from its level's misses, and from first uses of the lines that
 * were prefetched; other hits never reach it.
 *
 * - next-line asks for the lines after each of those.
 * - stride follows instructions, and starts when one has made the same step twice. Short steps that
 *   are uneven, but go one way, count as steps of a line. Where several loads sweep one array, each
 *   is the first to only some of its lines, and a real prefetcher also sees it hit the others.
 * - stream follows pages, and starts when two short steps in one have gone the same way. Once it
 *   has, it keeps to that way through steps of up to half a page, and ignores those backwards: the
 *   level above asks out of order, when several of its own streams sweep one array. One that does
 *   not fill gaps asks for nothing while the program uses few of the lines that it passes.
 *
 * The last two gain on the program a little with each step, until they are `distance` ahead. */
#ifndef LINEFILL_MODEL_CACHE_PREFETCHER_H
#define LINEFILL_MODEL_CACHE_PREFETCHER_H

#include "model/cache/tag_array.h"

enum {
    /* Lines: the longest uneven move that starts a stream, and that keeps one. Elements of whole
     * words, smaller than a line, repeat their places in a line within the second. */
    SHORT_MOVE = 5,
    KEPT_MOVE = 16,
    STEADY_REPEATS = 2, /* of a move of several lines, after which it is a stride of its own */
};

struct prefetch_stream {
    uint64_t last; /* the address that it last saw */
    int64_t step;
    union {
        uint32_t site;   /* for stride */
        int32_t surplus; /* for stream: lines used lately, over the least that keeps it going */
    };
    int16_t ahead; /* steps past `last` that have been asked for */
    /* For stride: the lines that its last move went, and how often running it has done the same. */
    uint8_t skipped, repeats;
};

struct prefetch_unit {
    const struct machine_level *level;
    enum prefetcher kind;
    struct tag_array keys;
    struct prefetch_stream *streams; /* beside `keys`; for stride, indexed by site */
    uint32_t site_mask;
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

/* The stream of `site`, and in `step` the move that it has just made: 0 if the stream is new. */
static inline struct prefetch_stream *prefetcher_stride(const struct prefetch_unit *prefetcher,
                                                        uint32_t site, uint64_t address,
                                                        int64_t line, int64_t *step)
{
    struct prefetch_stream *stream = &prefetcher->streams[site & prefetcher->site_mask];
    int64_t moved = (int64_t)(address - stream->last);
    /* Strides under a line show here as uneven steps from each line to the next. */
    int64_t between_lines = (int64_t)((address & -line) - (stream->last & -line));
    moved = ((moved != stream->step) & ((uint64_t)(between_lines + line) <= (uint64_t)(2 * line)))
                ? between_lines
                : moved;
    *step = stream->site == site ? moved : 0;
    return stream;
}

static inline bool prefetcher_is_uneven(const struct prefetch_stream *stream, int64_t move,
                                        int64_t line)
{
    /* As unsigned, what goes the other way is long. */
    int64_t way = move < 0 ? -1 : 1;
    uint64_t longest = (stream->ahead > 0 ? KEPT_MOVE : SHORT_MOVE) * line;
    return ((uint64_t)(move * way) <= longest) &
           ((uint64_t)(stream->step * way - 1) < (uint64_t)(SHORT_MOVE * line)) &
           (stream->repeats < STEADY_REPEATS);
}

/* Does prefetcher_train's work, and returns true, in the usual case that a stride is broken. */
static inline bool prefetcher_stride_broke(struct prefetch_unit *prefetcher, uint32_t site,
                                           uint64_t address, int64_t line)
{
    if (prefetcher->kind != PREFETCH_STRIDE)
        return false;
    int64_t step;
    struct prefetch_stream *stream = prefetcher_stride(prefetcher, site, address, line, &step);
    if ((step != 0) & ((step == stream->step) | prefetcher_is_uneven(stream, step, line)))
        return false;
    *stream = (struct prefetch_stream){.last = address, .step = step, .site = site};
    return true;
}

struct prefetch_run prefetcher_train(struct prefetch_unit *prefetcher, uint32_t site,
                                     uint64_t address);

#endif
