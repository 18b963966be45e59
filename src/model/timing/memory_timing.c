#include "model/timing/memory_timing.h"

/* JEDEC DDR3 and DDR4: the refresh interval tREFI, and the row cycle tRC for which a bank is busy.
 */
static const double REFRESH_PERIOD_NS = 7800;
static const double BANK_BUSY_NS = 45;

enum { LINES_PER_PERIOD = 4 };

static ticks ticks_of_ns(const struct machine *machine, double ns)
{
    return ticks_of(machine_cycles(machine, (struct duration){.ns = ns}));
}

static ticks line_time(double bytes, double bytes_per_cycle)
{
    return bytes_per_cycle > 0 ? later(ticks_of(bytes / bytes_per_cycle), 1) : 0;
}

static void init_memory(struct memory_timing *memory, unsigned line)
{
    const struct machine *machine = memory->machine;
    double all = machine_bytes_per_cycle(machine, machine->memory.bandwidth);
    double taken = all > 0 ? machine_bytes_per_cycle(machine, machine->memory.background) : 0;
    memory->links[SOURCE_MEMORY].per_line = memory->alone_per_line = line_time(line, all - taken);
    memory->total_lines = machine_bytes_per_cycle(machine, machine->memory.total_bandwidth) /
                          (1 - machine->memory.refresh) / line / TICKS_PER_CYCLE;
    /* The mean wait of an M/D/1 queue. */
    if (taken > 0)
        memory->background_wait = ticks_of_ns(machine, BANK_BUSY_NS / 2 * taken / (all - taken));
    memory->refresh_period = later(ticks_of_ns(machine, REFRESH_PERIOD_NS), 1);
    memory->refresh_length = memory->refresh_period * machine->memory.refresh;
    /* The stated latency includes refresh, which is added back as it happens: a miss may be
     * interrupted by one, or, unless it follows one to the same rank, arrive in the middle. */
    double refresh = machine->memory.refresh, others = 1 - 1.0 / MAX(machine->memory.ranks, 1);
    ticks *latency = &memory->latency[SOURCE_MEMORY];
    *latency = later(*latency * (1 - refresh) - others * refresh * memory->refresh_length / 2,
                     *latency / 2);
}

static void init_sets(struct set_timing *sets, const struct machine *machine)
{
    const struct machine_level *first = &machine->levels[data_level(machine)];
    if (!first->size || machine->core.set_fill + machine->core.set_writeback == 0)
        return;
    sets->count = MIN(first->size / first->line / first->ways, TIMED_SETS);
    sets->fill = ticks_of(machine->core.set_fill);
    sets->writeback = ticks_of(machine->core.set_writeback);
    sets->backlog = first->ways * sets->fill;
}

void memory_timing_init(struct memory_timing *memory, const struct machine *machine)
{
    memory->machine = machine;
    for (unsigned source = 0; source < SOURCE_COUNT; source++)
        memory->latency[source] = ticks_of(source_cycles(machine, source));
    unsigned line_above = 0;
    for (int level = 0; level < LEVEL_COUNT; level++) {
        const struct machine_level *spec = &machine->levels[level];
        if (!spec->size)
            continue;
        memory->line_shift[level] = __builtin_ctz(spec->line);
        memory->mshrs[level].size = spec->buffers;
        memory->links[level].per_line =
            line_time(line_above, machine_bytes_per_cycle(machine, spec->bandwidth));
        line_above = spec->line;
    }
    init_memory(memory, line_above);
    init_sets(&memory->sets, machine);
    memory->stlb_latency = ticks_of(machine->stlb.latency);
    memory->walk_latency = ticks_of(machine_cycles(machine, machine->paging.walk));
    memory->find_latency = ticks_of(machine_cycles(machine, machine->paging.find));
    memory->walk_starts.per_line = ticks_of(machine->paging.interval);
    memory->walkers.size = machine->paging.walkers;
}

void memory_timing_share(struct memory_timing *memory, unsigned others, double taken)
{
    /* Threads past the machine's cores take turns, and so do not compete. */
    unsigned running = MIN(others + 1, memory->machine->memory.cores);
    ticks per_line = memory->alone_per_line;
    if (memory->total_lines > 0 && running > 1) {
        double left = memory->total_lines - taken * (running - 1) / others;
        per_line = later(per_line, (ticks)(1 / MAX(left, memory->total_lines / running)));
    }
    struct link *link = &memory->links[SOURCE_MEMORY];
    if (per_line != link->per_line)
        *link = (struct link){.per_line = per_line};
}

/* Of the buffers free at `time`, the one freed last, so that a chain of dependent misses keeps to
 * one buffer. Failing that, the one freed first. NULL if there is no limit. */
static ticks *reserve_mshr(struct mshrs *mshrs, ticks time, uint8_t *in_flight)
{
    unsigned fitting = 0, earliest = 0, busy = 0;
    ticks fit = -1, soonest = INT64_MAX;
    for (unsigned i = 0; i < mshrs->size; i++) {
        ticks free_at = mshrs->free_at[i], if_free = free_at <= time ? free_at : -1;
        busy += free_at > time;
        fitting = if_free > fit ? i : fitting;
        fit = later(fit, if_free);
        earliest = free_at < soonest ? i : earliest;
        soonest = MIN(soonest, free_at);
    }
    *in_flight = busy + (busy < mshrs->size || mshrs->size == 0);
    return mshrs->size ? &mshrs->free_at[fit >= 0 ? fitting : earliest] : NULL;
}

/* When a line that is ready at `time` can cross. */
static ticks reserve_link(struct link *link, ticks time)
{
    if (!link->per_line)
        return time;
    ticks length = LINES_PER_PERIOD * link->per_line;
    int64_t first = time / length, number = first;
    struct period *period;
    for (;; number++) {
        if (number >= link->full_from && number < link->full_until) {
            first = MIN(first, link->full_from);
            number = link->full_until;
        }
        period = &link->periods[number % LINK_PERIODS];
        if (period->number != number)
            *period = (struct period){number, 0};
        if (period->lines < LINES_PER_PERIOD)
            break;
    }
    if (number > first) {
        link->full_from = first;
        link->full_until = number;
    }
    return later(time, number * length + period->lines++ * link->per_line);
}

static bool limits_sets(const struct memory_timing *memory, unsigned level)
{
    return memory->sets.count && level == data_level(memory->machine);
}

static struct busy_stretch *set_stretch(struct memory_timing *memory, const struct event *event)
{
    uint32_t line = event->address >> memory->line_shift[event->level];
    return &memory->sets.busy[line % memory->sets.count];
}

/* When its set can take a line that arrives at `time`. */
static ticks reserve_set(struct memory_timing *memory, const struct event *event, ticks time)
{
    struct busy_stretch *busy = set_stretch(memory, event);
    if (time >= busy->until)
        *busy = (struct busy_stretch){time, time};
    ticks taken = time < busy->from ? time : later(time, busy->until - memory->sets.backlog);
    busy->until += memory->sets.fill;
    return taken;
}

/* When `work` that starts at `time` is done, in a rank that stops at the end of each period. */
static ticks after_refresh(const struct memory_timing *memory, ticks phase, ticks time, ticks work)
{
    ticks period = memory->refresh_period, working = period - memory->refresh_length;
    ticks into = (time + phase) % period, until = MIN(into, working) + work;
    return time - into + until + until / working * memory->refresh_length;
}

static struct delivery use_memory(struct memory_timing *memory, uint64_t address, ticks time)
{
    unsigned ranks = MAX(memory->machine->memory.ranks, 1);
    ticks phase = memory->refresh_period / ranks *
                  (ticks)((scramble(address / MACHINE_PAGE) >> 32) * ranks >> 32);
    memory->memory_lines++;
    ticks asked = after_refresh(memory, phase, time, 0);
    ticks begun = reserve_link(&memory->links[SOURCE_MEMORY], asked) + memory->background_wait;
    return (struct delivery){
        .time = after_refresh(memory, phase, begun, memory->latency[SOURCE_MEMORY]),
        .queueing = begun - asked,
        .source = SOURCE_MEMORY};
}

static struct delivery use_source(struct memory_timing *memory, const struct event *event,
                                  ticks time)
{
    unsigned source = event->source;
    if (source == SOURCE_MEMORY)
        return use_memory(memory, event->address, time);
    ticks begun = reserve_link(&memory->links[source], time);
    return (struct delivery){
        .time = begun + memory->latency[source], .queueing = begun - time, .source = source};
}

/* The next level that exists, on the way from `level` to memory. */
static unsigned below(const struct memory_timing *memory, unsigned level)
{
    for (level = MAX(level + 1, LEVEL_L2); level < LEVEL_COUNT; level++)
        if (memory->machine->levels[level].size)
            break;
    return level;
}

static struct delivery fill_level(struct memory_timing *memory, unsigned level,
                                  const struct event *event, ticks time, struct observer observer);

/* Asks `level` for the event's line, on behalf of the level above. */
static struct delivery request_from(struct memory_timing *memory, unsigned level,
                                    const struct event *event, ticks time, struct observer observer)
{
    if (level < MIN(event->source, SOURCE_MEMORY) && event->source != SOURCE_OTHER_CORE) {
        ticks begun = reserve_link(&memory->links[level], time);
        struct delivery delivery = fill_level(memory, level, event, begun, observer);
        delivery.queueing += begun - time;
        return delivery;
    }
    struct delivery delivery = use_source(memory, event, time);
    const struct delivery *pending =
        event->source < LEVEL_COUNT
            ? memory_timing_pending(memory, event->source, event->address, delivery.time)
            : NULL;
    if (!pending)
        return delivery;
    observer.waits->merged[event->source] += observer.weight;
    return *pending;
}

/* Brings the event's line into `level`, through one of its buffers. */
static struct delivery fill_level(struct memory_timing *memory, unsigned level,
                                  const struct event *event, ticks time, struct observer observer)
{
    uint8_t in_flight;
    ticks *mshr = reserve_mshr(&memory->mshrs[level], time, &in_flight);
    struct delivery delivery = request_from(memory, below(memory, level), event,
                                            mshr ? later(time, *mshr) : time, observer);
    if (event->type == EVENT_DEMAND && limits_sets(memory, level))
        delivery.time = reserve_set(memory, event, delivery.time);
    if (mshr)
        *mshr = delivery.time;
    delivery.in_flight = MAX(delivery.in_flight, in_flight);
    *memory_timing_arrival(memory, level, event->address) =
        (struct arrival){(event->address >> memory->line_shift[level]) + 1, delivery};
    return delivery;
}

/* In a direction of their own, write-backs are never a link's limit: each follows a fill. */
static void write_down(struct memory_timing *memory, const struct event *event, ticks time)
{
    if (limits_sets(memory, event->level))
        set_stretch(memory, event)->until += memory->sets.writeback;
    if (event->source == SOURCE_MEMORY && !memory->machine->memory.duplex)
        use_memory(memory, event->address, time);
}

/* How long it takes to find the page table that holds `entry`. */
static ticks find_table(struct memory_timing *memory, uint64_t entry)
{
    if (!memory->find_latency)
        return 0;
    struct known_tables *tables = &memory->tables;
    unsigned size = memory->machine->paging.tables;
    uint64_t table = entry & -(uint64_t)memory->machine->paging.page;
    bool is_known = false;
    for (unsigned i = 0; i < size; i++)
        is_known |= tables->numbers[i] == table;
    if (is_known)
        return 0;
    tables->numbers[tables->next] = table;
    tables->next = tables->next + 1 < size ? tables->next + 1 : 0;
    return memory->find_latency;
}

static ticks read_entry(struct memory_timing *memory, const struct event *event, ticks time,
                        struct observer observer)
{
    time += find_table(memory, event->address);
    return request_from(memory, below(memory, event->level), event, time, observer).time;
}

/* Times a walk and its reads, and leaves `event` at the last of them. */
static ticks walk(struct memory_timing *memory, const struct event **event, ticks time,
                  struct observer observer)
{
    uint8_t in_flight;
    time = reserve_link(&memory->walk_starts, time);
    ticks *walker = reserve_mshr(&memory->walkers, time, &in_flight);
    time = (walker ? later(time, *walker) : time) +
           memory->walk_latency / ((*event)->type == EVENT_HALF_WALK ? 2 : 1);
    for (uint16_t access = (*event)->access; (*event)[1].access == access;) {
        const struct event *next = *event + 1;
        if (next->type == EVENT_WALK_READ)
            time = read_entry(memory, next, time, observer);
        else if (next->type == EVENT_WRITE)
            write_down(memory, next, time);
        else
            break;
        observer.waits->miss_latency += observer.weight * next->miss_latency;
        *event = next;
    }
    if (walker)
        *walker = time;
    return time;
}

/* The store is done when it has a buffer, which it holds until the line is on its way. */
static struct delivery write_around(struct memory_timing *memory, const struct event *event,
                                    ticks time)
{
    uint8_t in_flight;
    ticks *mshr = reserve_mshr(&memory->mshrs[event->level], time, &in_flight);
    ticks begun = mshr ? later(time, *mshr) : time;
    struct delivery sent = use_memory(memory, event->address, begun);
    if (mshr)
        *mshr = begun + sent.queueing + memory->latency[below(memory, event->level)] / 2;
    return (struct delivery){begun, 0, begun - time, SOURCE_MEMORY, in_flight};
}

/* Returns when the line's set lets it be used, or 0. */
static ticks use_prefetched(struct memory_timing *memory, const struct event *event, ticks time,
                            struct observer observer)
{
    ticks as_hit = time + memory->latency[event->level];
    ticks taken = limits_sets(memory, event->level) ? reserve_set(memory, event, as_hit) : 0;
    if (taken > as_hit || memory_timing_pending(memory, event->level, event->address, as_hit))
        observer.waits->late[event->level] += observer.weight;
    return taken > as_hit ? taken : 0;
}

static struct delivery slower(struct delivery a, struct delivery b)
{
    return b.time > a.time ? b : a;
}

struct delivery memory_timing_access(struct memory_timing *memory, const struct event **event,
                                     enum level first, uint64_t address, ticks start,
                                     struct observer observer)
{
    ticks time = start;
    struct delivery slowest = {.source = below(memory, first), .in_flight = 1};
    bool has_missed = false;
    double before = observer.waits->miss_latency;
    for (uint16_t access = (*event)->access; (*event)->access == access; ++*event) {
        const struct event *e = *event;
        observer.waits->miss_latency += observer.weight * e->miss_latency;
        has_missed |= e->type == EVENT_DEMAND;
        if (e->type == EVENT_STLB_HIT)
            time += memory->stlb_latency;
        else if (e->type == EVENT_WALK || e->type == EVENT_HALF_WALK)
            time = walk(memory, event, time, observer);
        else if (e->type == EVENT_WALK_READ)
            time = read_entry(memory, e, time, observer);
        else if (e->type == EVENT_DEMAND)
            slowest = slower(slowest, fill_level(memory, e->level, e, time, observer));
        else if (e->type == EVENT_BACKGROUND)
            fill_level(memory, e->level, e, time, observer);
        else if (e->type == EVENT_WRITE)
            write_down(memory, e, time);
        else if (e->type == EVENT_WRITE_AROUND)
            slowest = slower(slowest, write_around(memory, e, time));
        else
            slowest.time = later(slowest.time, use_prefetched(memory, e, time, observer));
    }
    ticks as_hit = time + memory->latency[first];
    const struct delivery *pending = memory_timing_pending(memory, first, address, as_hit);
    if (pending && !has_missed) {
        observer.waits->merged[first] += observer.weight;
        slowest = slower(slowest, *pending);
    }
    slowest.time = later(slowest.time, as_hit);
    slowest.walking = time - start;
    observer.waits->events++;
    observer.waits->replicates.base[observer.group] +=
        (observer.waits->miss_latency - before) * (1 - 1 / observer.weight);
    return slowest;
}
