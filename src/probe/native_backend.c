/* Times patterns on this CPU. A timing comes from a few bursts, each far shorter than the
 * scheduler's time slice, so that most of them run undisturbed even on a busy machine. */
#include "probe/backends.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "probe/arena.h"
#include "probe/harness.h"
#include "probe/loops.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

#define MIB (UINT64_C(1) << 20)

enum {
    BURSTS = 5,
    COMPUTE_STEPS = 1 << 16,
    CHASE_STEPS = 1 << 12,
    STREAM_LINES = 1 << 17,
    /* Laying a ring leaves the caches as a lap would, but dirty. This many steps clean them. */
    MAX_WARMING_STEPS = 1 << 18,
    MAX_WARMING_NS = 15000000, /* only a ring that no cache holds takes this long */
    MAX_NEIGHBOURS = 15,
    NEIGHBOUR_LINES = 1 << 12, /* between looks at the signal to stop */
};

struct native {
    struct backend backend;
    struct arena arenas[2]; /* by ring.huge */
    struct route route;
    size_t next_line; /* of a stream */
    int other_cores[MAX_NEIGHBOURS];
    unsigned other_core_count;
};

struct neighbour {
    const struct native *native;
    GThread *thread;
    unsigned index;
    enum neighbours job;
    const struct arena *arena; /* that it streams: the one that is not being timed */
    atomic_bool ready, stop;
};

static void pin_to(int core)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    sched_setaffinity(0, sizeof only, &only);
}

static void *node_at(const struct native *native, size_t index)
{
    return native->arenas[native->route.ring.huge].start + native->route.offsets[index];
}

static void lay_ring(const struct native *native)
{
    size_t count = native->route.count;
    for (size_t i = 0; i < count; i++)
        *(void **)node_at(native, i) = node_at(native, i + 1 < count ? i + 1 : 0);
}

static void *be_neighbour(void *context)
{
    struct neighbour *self = context;
    const struct native *native = self->native;
    const struct arena *other = self->arena;
    size_t chunk = NEIGHBOUR_LINES * PROBE_LINE, chunks = other->bytes / chunk;
    pin_to(native->other_cores[self->index]);
    if (self->job == NEIGHBOUR_WROTE)
        lay_ring(native);
    self->ready = true;
    /* A writer stays awake, since a core that sleeps may flush its caches. */
    for (size_t at = chunks * self->index / native->other_core_count; !self->stop; at++)
        if (self->job == NEIGHBOURS_STREAM)
            loop_stream(other->start + at % chunks * chunk, NEIGHBOUR_LINES);
    return NULL;
}

/* Returns how many were started. */
static unsigned start_neighbours(const struct native *native, const struct pattern *pattern,
                                 struct neighbour *neighbours)
{
    enum neighbours job = pattern->neighbours;
    unsigned wanted =
        job == NEIGHBOUR_WROTE ? MIN(1, native->other_core_count) : native->other_core_count;
    for (unsigned i = 0; i < wanted; i++) {
        neighbours[i] = (struct neighbour){.native = native,
                                           .index = i,
                                           .job = job,
                                           .arena = &native->arenas[!pattern->ring.huge]};
        neighbours[i].thread = g_thread_try_new("neighbour", be_neighbour, &neighbours[i], NULL);
        if (!neighbours[i].thread)
            return i;
        while (!neighbours[i].ready)
            g_thread_yield();
    }
    return wanted;
}

static void stop_neighbours(struct neighbour *neighbours, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        neighbours[i].stop = true;
    for (unsigned i = 0; i < count; i++)
        g_thread_join(neighbours[i].thread);
}

/* One lap in the chase's own order, so that caches and TLBs end as they would after the chase. The
 * loads overlap, which makes it many times quicker. */
static void read_ring(const struct native *native)
{
    const struct route *route = &native->route;
    for (size_t i = route->cursor; i < route->count; i++)
        (void)*(void *volatile *)node_at(native, i);
    for (size_t i = 0; i < route->cursor; i++)
        (void)*(void *volatile *)node_at(native, i);
}

static double chase_burst(struct native *native, const struct pattern *pattern, size_t steps)
{
    if (pattern->ring.rewarm)
        read_ring(native);
    void *heads[MAX_CHAINS];
    size_t each = MAX(steps / pattern->chains / LOOP_UNROLL, 1) * LOOP_UNROLL;
    for (unsigned i = 0; i < pattern->chains; i++)
        heads[i] = node_at(native, route_advance(&native->route, each));
    double start = now_ns();
    loop_chase(pattern, heads, each);
    return (now_ns() - start) / (each * pattern->chains);
}

/* Reads on from where the last burst ended, round and round the pattern's pages. */
static double stream_burst(struct native *native, const struct pattern *pattern, size_t lines)
{
    size_t lap = (size_t)pattern->ring.pages * LINES_PER_PAGE, at = native->next_line % lap;
    char *first = native->arenas[pattern->ring.huge].start;
    double start = now_ns();
    for (size_t left = lines; left;) {
        size_t run = MIN(left, lap - at);
        if (pattern->loop == LOOP_UPDATE)
            loop_update(first + at * PROBE_LINE, run);
        else if (pattern->loop == LOOP_SKIP)
            loop_skip(first + at * PROBE_LINE, run);
        else
            loop_stream(first + at * PROBE_LINE, run);
        left -= run;
        at = at + run < lap ? at + run : 0;
    }
    native->next_line = at;
    return (now_ns() - start) / lines;
}

static double compute_burst(const struct pattern *pattern)
{
    double start = now_ns();
    loop_compute(pattern->loop, COMPUTE_STEPS);
    return (now_ns() - start) / COMPUTE_STEPS;
}

/* An operation's latency is that of its best burst. Issue slots, caches and memory are shared, and
 * no program runs for long at the speed of their best moment, so theirs is that of the median one.
 */
static double time_bursts(struct native *native, const struct pattern *pattern)
{
    double times[BURSTS];
    for (int i = 0; i < BURSTS; i++)
        times[i] = pattern->loop < LOOP_STREAM ? chase_burst(native, pattern, CHASE_STEPS)
                   : pattern->loop < LOOP_ADD  ? stream_burst(native, pattern, STREAM_LINES)
                                               : compute_burst(pattern);
    double middle = median(times, BURSTS);
    return pattern->loop < LOOP_ADD || loop_shares_core(pattern->loop) ? middle : times[0];
}

/* Here the least would be the burst in which the neighbours were not running. */
static double time_with_neighbours(struct native *native, const struct pattern *pattern)
{
    struct neighbour neighbours[MAX_NEIGHBOURS];
    unsigned count = start_neighbours(native, pattern, neighbours);
    size_t steps = MIN(native->route.count, BURSTS * CHASE_STEPS);
    double time = !count                        ? NAN
                  : pattern->loop < LOOP_STREAM ? chase_burst(native, pattern, steps)
                                                : time_bursts(native, pattern);
    stop_neighbours(neighbours, count);
    return time;
}

/* At the pattern's own pace, since a shared cache keeps more of a faster one. */
static void warm_ring(struct native *native, uint32_t chains)
{
    size_t steps = MIN(3 * native->route.count, (size_t)MAX_WARMING_STEPS * MIN(chains, 4));
    double end = now_ns() + MAX_WARMING_NS;
    for (size_t done = 0; done < steps && now_ns() < end; done += CHASE_STEPS)
        chase_burst(native, &(struct pattern){LOOP_CHASE, .chains = chains}, CHASE_STEPS);
}

static double time_first_writes(size_t page_bytes)
{
    struct arena arena;
    if (!arena_map(&arena, 2 * MACHINE_HUGE_PAGE, false))
        return NAN;
    madvise(arena.start, arena.bytes, MADV_DONTNEED);
    double start = now_ns();
    for (size_t at = 0; at < arena.bytes; at += page_bytes)
        ((volatile char *)arena.start)[at] = 1;
    double time = (now_ns() - start) * page_bytes / arena.bytes;
    arena_unmap(&arena);
    return time;
}

static double time_columns(const struct native *native, const struct pattern *pattern)
{
    enum { LAPS = 4 * LINES_PER_PAGE };
    double times[BURSTS];
    for (int i = 0; i < BURSTS; i++) {
        double start = now_ns();
        loop_columns(pattern, native->arenas[pattern->ring.huge].start, LAPS);
        times[i] = (now_ns() - start) / LAPS / pattern->ring.pages;
    }
    return median(times, BURSTS);
}

static double native_time(struct backend *backend, const struct pattern *pattern)
{
    struct native *native = (struct native *)backend;
    if (pattern->loop == LOOP_NEAR_CODE || pattern->loop == LOOP_FAR_CODE)
        return loop_straight_code(pattern->loop == LOOP_FAR_CODE);
    if (pattern->loop == LOOP_FIRST_WRITE)
        return time_first_writes(backend->page_bytes);
    if (pattern->loop >= LOOP_COLUMN_LOAD)
        return time_columns(native, pattern);
    if (pattern->loop < LOOP_STREAM && route_plan(&native->route, &pattern->ring)) {
        lay_ring(native);
        if (pattern->ring.rewarm)
            read_ring(native);
        else
            warm_ring(native, pattern->chains);
    }
    if (pattern->loop >= LOOP_STREAM && pattern->loop < LOOP_ADD)
        stream_burst(native, pattern, (size_t)pattern->ring.pages * LINES_PER_PAGE);
    return pattern->neighbours ? time_with_neighbours(native, pattern)
                               : time_bursts(native, pattern);
}

static void native_free(struct backend *backend)
{
    struct native *native = (struct native *)backend;
    arena_unmap(&native->arenas[0]);
    arena_unmap(&native->arenas[1]);
    route_clear(&native->route);
    g_ptr_array_unref(backend->notes);
    g_free(native);
}

/* Stays on the core that it is on, if that is of the right kind: it was free a moment ago. */
static void choose_cores(struct native *native, const struct cpu *cpu)
{
    int own = sched_getcpu();
    if (own >= 0 && !CPU_ISSET(own, &cpu->cores))
        own = -1;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cpu->cores) && own < 0)
            own = core;
        else if (CPU_ISSET(core, &cpu->cores) && core != own &&
                 native->other_core_count < MAX_NEIGHBOURS)
            native->other_cores[native->other_core_count++] = core;
    if (own >= 0)
        pin_to(own);
    native->backend.neighbours = native->other_core_count;
    if (!native->other_core_count)
        g_ptr_array_add(native->backend.notes,
                        g_strdup("Left out, with only one core to run on: memory latency under "
                                 "load, and transfer between cores."));
    if (cpu->kind_count > 1)
        g_ptr_array_add(native->backend.notes,
                        g_strdup_printf("This CPU has %d kinds of core, and core %d was measured. "
                                        "Choose another with taskset.",
                                        cpu->kind_count, own));
}

/* Far enough past the last cache that it holds next to nothing of a ring. */
static uint64_t wanted_bytes(const struct cpu *cpu)
{
    uint64_t cache = MAX(cpu->caches[LEVEL_L2].size, cpu->caches[LEVEL_L3].size);
    return CLAMP(8 * cache, 128 * MIB, MAX(3 * cache, 256 * MIB));
}

static bool allocate_memory(struct native *native, uint64_t wanted, GError **error)
{
    uint64_t limit = arena_memory_limit();
    /* The two arenas and a route then come to less than half of what there is. */
    size_t bytes = MIN(wanted, limit / 5) / MACHINE_HUGE_PAGE * MACHINE_HUGE_PAGE;
    if (bytes < 16 * MIB || !arena_map(&native->arenas[0], bytes, false) ||
        !arena_map(&native->arenas[1], bytes, true))
        return failure(error,
                       "cannot get the memory to probe in: the limit is %s, and it takes "
                       "80 MiB or more",
                       text_bytes(limit).text);
    native->backend.pages = bytes / MACHINE_PAGE;
    if (bytes + MACHINE_HUGE_PAGE <= wanted)
        g_ptr_array_add(
            native->backend.notes,
            g_strdup_printf("Left out, under a memory limit of %s: sizes from %s to %s.",
                            text_bytes(limit).text, text_bytes(bytes).text,
                            text_bytes(wanted).text));
    if (!native->arenas[1].is_huge)
        g_ptr_array_add(native->backend.notes,
                        g_strdup("Huge pages were refused, so sizes below L1 are less sharp."));
    native->backend.has_huge_pages = native->arenas[1].is_huge;
    return true;
}

struct backend *native_backend_new(const struct cpu *cpu, uint64_t most_ring_bytes, GError **error)
{
    struct native *native = g_new0(struct native, 1);
    native->backend = (struct backend){native_time, native_free, .is_noisy = true,
                                       .notes = g_ptr_array_new_with_free_func(g_free)};
    native->backend.page_bytes = cpu->page;
    choose_cores(native, cpu);
    if (allocate_memory(native, MIN(wanted_bytes(cpu), most_ring_bytes), error))
        return &native->backend;
    native_free(&native->backend);
    return NULL;
}
