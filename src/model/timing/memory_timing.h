/* How long the hierarchy's events take, for one core: latencies, MSHRs (fill buffers), walkers, the
 * bandwidth of each link, and memory's refresh and background load.
 *
 * Requests come in program order, but their times do not rise: a young independent load may start
 * before an old dependent one. Buffers and links are therefore booked, not queued for. A request
 * for a line that is still on its way merges with it. A link between caches carries lines both ways
 * at once, and memory's does so if it is duplex. Other cores may leave it less of memory's
 * bandwidth than it could use.
 *
 * Memory's ranks refresh by turns, and each page lies in one. A lone miss seldom meets a refresh,
 * but of a reorder buffer full of misses one often does, and holds up all those behind it.
 *
 * A set of the first data level takes fills at a limited rate, with as many waiting as it has ways.
 * So a walk down a column whose lines share a set is slow, however well it is prefetched. The
 * rate is probed for each line that is used, so a prefetched line is charged at its first use.
 *
 * Walks start at a limited rate. The walkers remember where the last few page tables lie, each of
 * which maps 2 MiB, and take longer over any other: that is why walks slow down as the footprint
 * grows, long after the TLBs have given out. */
#ifndef LINEFILL_MODEL_TIMING_MEMORY_TIMING_H
#define LINEFILL_MODEL_TIMING_MEMORY_TIMING_H

#include "model/decode/batch.h"

enum { ARRIVALS = 1024, LINK_PERIODS = 4096, TIMED_SETS = 1024 };

/* When a line can be used, and why not sooner. */
struct delivery {
    ticks time;
    ticks walking;
    ticks queueing; /* for bandwidth */
    uint8_t source;
    uint8_t in_flight; /* misses, this one included */
};

struct arrival {
    uint64_t line; /* plus 1 */
    struct delivery delivery;
};

struct mshrs {
    unsigned size; /* 0 for no limit */
    ticks free_at[MACHINE_MAX_BUFFERS];
};

struct link {
    ticks per_line;                /* 0 for no limit */
    int64_t full_from, full_until; /* a stretch of periods that has no room */
    struct period {
        int64_t number;
        unsigned lines;
    } periods[LINK_PERIODS];
};

struct set_timing {
    ticks fill, writeback;
    ticks backlog;  /* that holds nothing up */
    unsigned count; /* 0 for no limit. Past TIMED_SETS, some share a timing */
    struct busy_stretch {
        ticks from, until;
    } busy[TIMED_SETS];
};

/* First in, first out. */
struct known_tables {
    unsigned next;
    uint64_t numbers[MACHINE_MAX_BUFFERS];
};

struct memory_timing {
    const struct machine *machine;
    ticks latency[SOURCE_COUNT];
    ticks stlb_latency, walk_latency, find_latency;
    ticks refresh_period, refresh_length, background_wait;
    ticks alone_per_line;  /* from memory */
    double total_lines;    /* that memory moves in a tick, for all cores; 0 for no limit */
    uint64_t memory_lines; /* read and written so far */
    unsigned line_shift[LEVEL_COUNT];
    struct mshrs mshrs[LEVEL_COUNT], walkers;
    struct link links[SOURCE_COUNT]; /* from each source to the level above it */
    struct link walk_starts;
    struct known_tables tables;
    struct set_timing sets;
    struct arrival arrivals[LEVEL_COUNT][ARRIVALS];
};

/* Where an access's merges and late prefetches are added up. */
struct observer {
    struct waits *waits;
    double weight;
    unsigned group; /* of the replicates */
};

/* `memory` starts as zeros. */
void memory_timing_init(struct memory_timing *memory, const struct machine *machine);

/* Leaves the core its share of `total_bandwidth`, while `others` cores take `taken` lines a tick.
 * It gets what they leave, or an equal share if that is more. */
void memory_timing_share(struct memory_timing *memory, unsigned others, double taken);

static inline struct arrival *memory_timing_arrival(struct memory_timing *memory, enum level level,
                                                    uint64_t address)
{
    /* Hashed, or the lines of a power-of-two stride would take each other's entries. */
    uint64_t line = address >> memory->line_shift[level];
    return &memory
                ->arrivals[level][(line ^ line / ARRIVALS ^ line / ARRIVALS / ARRIVALS) % ARRIVALS];
}

/* The line's delivery to `level`, if that comes after `time`. */
static inline const struct delivery *
memory_timing_pending(struct memory_timing *memory, enum level level, uint64_t address, ticks time)
{
    const struct arrival *arrival = memory_timing_arrival(memory, level, address);
    bool is_same = arrival->line == (address >> memory->line_shift[level]) + 1;
    return (is_same & (arrival->delivery.time > time)) ? &arrival->delivery : NULL;
}

/* Times the events of one access to `first`, a first level, that starts at `start`. Moves `event`
 * past them. */
struct delivery memory_timing_access(struct memory_timing *memory, const struct event **event,
                                     enum level first, uint64_t address, ticks start,
                                     struct observer observer);

#endif
