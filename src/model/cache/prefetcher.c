#include "model/cache/prefetcher.h"

#include "stream/format.h"

#include <glib.h>
#include <stdlib.h>

enum {
    MOST_PER_STEP = 4,             /* requests that one access may set off */
    STREAM_REACH = 4,              /* lines that a stream may skip */
    KEPT_REACH = MACHINE_PAGE / 2, /* bytes, once it has started */
    /* In fifths of a line. Where gaps are not filled, a stride of a line and a half still makes a
     * stream, and one of two lines does not. */
    WHOLE_LINE = 5,
    LEAST_USED = 3,
    MOST_SURPLUS = 8 * WHOLE_LINE,
    WIDEST_SEARCH = 16, /* larger tables are set-associative */
};

void prefetcher_init(struct prefetch_unit *prefetcher, const struct machine_level *level,
                     bool portable)
{
    *prefetcher = (struct prefetch_unit){.level = level, .kind = level->prefetch};
    if (level->prefetch == PREFETCH_STRIDE) {
        /* Indexed by the low bits of the instruction, of which about one in four is a load. */
        prefetcher->site_mask = (1U << g_bit_storage(4 * MAX(level->prefetch_streams, 1) - 1)) - 1;
        prefetcher->streams = g_new0(struct prefetch_stream, prefetcher->site_mask + 1);
    }
    if (level->prefetch != PREFETCH_STREAM)
        return;
    uint32_t streams = MAX(level->prefetch_streams, 1), ways = MIN(streams, WIDEST_SEARCH);
    uint32_t sets = (streams + ways - 1) / ways;
    tag_array_init(&prefetcher->keys, sets, ways, REPLACE_LRU, portable);
    prefetcher->streams = g_new0(struct prefetch_stream, sets * ways);
}

void prefetcher_destroy(struct prefetch_unit *prefetcher)
{
    tag_array_destroy(&prefetcher->keys);
    g_free(prefetcher->streams);
}

/* The stream under `key`, which starts at `address` if it is new. */
static struct prefetch_stream *stream_of(struct prefetch_unit *prefetcher, uint64_t key,
                                         uint64_t address)
{
    struct tag_array *keys = &prefetcher->keys;
    size_t set = tag_array_set(keys, key * UINT32_C(0x9e3779b9) >> 24);
    uint64_t old, *way = tag_array_find(keys, set, key);
    if (!way) {
        way = tag_array_victim(keys, set, &old);
        tag_array_put(keys, way, key, 0, 1);
        prefetcher->streams[tag_array_index(keys, way)] = (struct prefetch_stream){.last = address};
    }
    tag_array_touch(keys, way, ++prefetcher->clock);
    return &prefetcher->streams[tag_array_index(keys, way)];
}

/* The stream has moved `steps` on, to `address`. */
static struct prefetch_run advance(struct prefetch_stream *stream, uint64_t address, int64_t steps,
                                   int64_t distance)
{
    int64_t ahead = MAX(stream->ahead - steps, 0);
    int64_t count = CLAMP(distance - ahead, 0, MOST_PER_STEP);
    stream->last = address;
    stream->ahead = (int16_t)(ahead + count);
    return (struct prefetch_run){address + (ahead + 1) * stream->step, stream->step, count};
}

static struct prefetch_run restart(struct prefetch_stream *stream, uint64_t address, int64_t step)
{
    *stream = (struct prefetch_stream){.last = address, .step = step};
    return (struct prefetch_run){0};
}

static struct prefetch_run train_stride(struct prefetch_unit *prefetcher, uint32_t site,
                                        uint64_t address)
{
    int64_t line = prefetcher->level->line;
    if (prefetcher_stride_broke(prefetcher, site, address, line))
        return (struct prefetch_run){0};
    int64_t step;
    struct prefetch_stream *stream = prefetcher_stride(prefetcher, site, address, line, &step);
    int64_t steps = 1;
    if (step != stream->step) {
        steps = llabs((int64_t)((address & -line) - (stream->last & -line))) / line;
        stream->ahead = llabs(stream->step) == line ? stream->ahead : 0;
        stream->step = step > 0 ? line : -line;
    }
    stream->repeats = steps > 1 && steps == stream->skipped ? stream->repeats + 1 : 0;
    stream->skipped = steps;
    return advance(stream, address, steps, prefetcher->level->prefetch_distance);
}

/* Unless an earlier request has taken the stream there, and it has gone on since. */
static void carry(struct prefetch_unit *prefetcher, struct prefetch_stream stream, uint64_t page)
{
    struct prefetch_stream *next = stream_of(prefetcher, page, stream.last);
    int64_t lead = (int64_t)(next->last - stream.last) * (stream.step < 0 ? -1 : 1);
    if (next->ahead == 0 || lead <= 0 || lead > KEPT_REACH)
        *next = stream;
}

static struct prefetch_run train_stream(struct prefetch_unit *prefetcher, uint64_t address)
{
    const struct machine_level *level = prefetcher->level;
    int64_t line = level->line;
    address &= -line;
    struct prefetch_stream *stream = stream_of(prefetcher, address / MACHINE_PAGE, address);
    int64_t moved = (int64_t)(address - stream->last);
    if (moved == 0 && stream->step == 0)
        return (struct prefetch_run){0};
    if (llabs(moved) >
        (stream->ahead > 0 ? MAX(KEPT_REACH, STREAM_REACH * line) : STREAM_REACH * line))
        return restart(stream, address, 0);
    int64_t step = moved > 0 ? line : moved < 0 ? -line : stream->step;
    if (step != stream->step && stream->ahead == 0)
        return restart(stream, address, step);
    int64_t passed = step == stream->step ? moved / step : 0;
    stream->surplus = (int32_t)CLAMP(stream->surplus + WHOLE_LINE - LEAST_USED * passed,
                                     -MOST_SURPLUS, MOST_SURPLUS);
    if (step != stream->step)
        return (struct prefetch_run){0};

    bool is_wanted = level->prefetch_fills_gaps || stream->surplus >= 0;
    struct prefetch_run run =
        advance(stream, address, passed, is_wanted ? level->prefetch_distance : 0);
    uint64_t next_page = (address + MAX(STREAM_REACH, passed) * step) / MACHINE_PAGE;
    if (level->prefetch_crosses_pages && next_page != address / MACHINE_PAGE)
        carry(prefetcher, *stream, next_page);
    return run;
}

static bool may_reach(const struct machine_level *level, uint64_t from, uint64_t to)
{
    return level->prefetch_crosses_pages ? to <= STREAM_ADDRESS_MASK
                                         : to / MACHINE_PAGE == from / MACHINE_PAGE;
}

struct prefetch_run prefetcher_train(struct prefetch_unit *prefetcher, uint32_t site,
                                     uint64_t address)
{
    const struct machine_level *level = prefetcher->level;
    struct prefetch_run run = {address + level->line, level->line, level->prefetch_distance};
    if (level->prefetch == PREFETCH_STRIDE)
        run = train_stride(prefetcher, site, address);
    else if (level->prefetch == PREFETCH_STREAM)
        run = train_stream(prefetcher, address);
    while (run.count > 0 && !may_reach(level, address, run.first + (run.count - 1) * run.step))
        run.count--;
    return run;
}
