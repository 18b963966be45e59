/* Finds the levels in the curve of latency by size: each is a plateau, and its size is where
 * latency is half way to the next one. */
#include "probe/experiments.h"

#include <math.h>

#define FLAT 1.10     /* the most that latency rises from one size to the next on a plateau */
#define DISTINCT 1.55 /* the least that it rises from one level to the next */
#define NEAR_MEMORY 0.85
#define NEGLIGIBLE 0.015 /* of a latency */

enum { MEMORY_POINTS = 3, BISECTIONS = 3, BUSY_CHAINS = 16 };
enum { INSIDE = 3 }; /* a ring of so many times a level's size seldom hits in it */

struct plateau {
    unsigned first, last; /* points */
    double latency;
};

/* Without noise, a largest ring that costs nothing to translate halves the work for the rest. */
static struct load_cost cost_at(struct harness *harness, uint32_t pages)
{
    struct ring ring = full_ring(pages, true);
    if (!harness->backend->is_noisy) {
        struct load_cost largest =
            harness_load_cost(harness, full_ring(harness->backend->pages, true));
        struct pattern chase = {LOOP_CHASE, ring, .chains = 1};
        if (largest.translation.value < NEGLIGIBLE * largest.data.value)
            return (struct load_cost){harness_cycles(harness, chase), {NAN, NAN}};
    }
    return harness_load_cost(harness, ring);
}

static void sweep(struct harness *harness, struct probe *probe, double *latencies)
{
    uint32_t most = harness->backend->pages;
    unsigned count = 0;
    for (uint32_t pages = 1; pages + pages / 8 < most; pages = next_size(pages))
        probe->curve[count++].pages = pages;
    probe->curve[count++].pages = most;
    probe->point_count = count;
    for (unsigned i = 0; i < count; i++) {
        probe->curve[i].cost = cost_at(harness, probe->curve[i].pages);
        latencies[i] = probe->curve[i].cost.data.value;
    }
    /* A running median of three takes out a point that noise has moved either way. */
    for (unsigned i = 1; i + 1 < count; i++) {
        const struct curve_point *at = &probe->curve[i];
        latencies[i] = median(
            (double[]){at[-1].cost.data.value, at->cost.data.value, at[1].cost.data.value}, 3);
    }
}

static struct plateau plateau_of(const double *latencies, unsigned first, unsigned last)
{
    double values[MAX_POINTS];
    memcpy(values, latencies + first, (last - first + 1) * sizeof *values);
    return (struct plateau){first, last, median(values, last - first + 1)};
}

/* Every size whose latency is near that of the largest ones, which alone are noisy. */
static struct plateau memory_plateau(const double *latencies, unsigned count)
{
    unsigned first = count - MEMORY_POINTS;
    double top = plateau_of(latencies, first, count - 1).latency;
    while (first > 0 && latencies[first - 1] > NEAR_MEMORY * top)
        first--;
    return plateau_of(latencies, first, count - 1);
}

/* The slope into a level can have a short ledge, so of two near plateaus the wider one counts. */
static unsigned add_plateau(struct plateau *plateaus, unsigned count, struct plateau next)
{
    struct plateau *last = count ? &plateaus[count - 1] : NULL;
    if (last && next.latency < DISTINCT * last->latency) {
        if (next.last - next.first > last->last - last->first)
            *last = next;
    } else if (count < MAX_CACHES) {
        plateaus[count++] = next;
    }
    return count;
}

/* Returns how many there are, with memory's. */
static unsigned find_plateaus(const double *latencies, unsigned count, struct plateau *plateaus)
{
    struct plateau memory = memory_plateau(latencies, count);
    unsigned found = 0;
    for (unsigned first = 0, last; first < memory.first; first = last + 1) {
        for (last = first; last + 1 < count && latencies[last + 1] < FLAT * latencies[last];)
            last++;
        struct plateau next = plateau_of(latencies, first, last);
        if ((last > first || first == 0) && next.latency * DISTINCT < memory.latency)
            found = add_plateau(plateaus, found, next);
    }
    plateaus[found++] = memory;
    return found;
}

static uint64_t size_of(struct harness *harness, const struct probe *probe, const double *latencies,
                        const struct plateau *plateau)
{
    double half_way = (plateau[0].latency + plateau[1].latency) / 2;
    unsigned beyond = plateau->first + 1;
    while (beyond + 1 < probe->point_count && latencies[beyond] < half_way)
        beyond++;
    uint32_t fits = probe->curve[beyond - 1].pages, spills = probe->curve[beyond].pages;
    for (int i = 0; i < BISECTIONS && spills - fits > 1; i++) {
        uint32_t middle = (fits + spills) / 2;
        if (cost_at(harness, middle).data.value < half_way)
            fits = middle;
        else
            spills = middle;
    }
    return (uint64_t)fits * MACHINE_PAGE;
}

static double chase_cycles(struct harness *harness, uint32_t pages, uint32_t chains)
{
    struct pattern chases = {LOOP_CHASE, full_ring(pages, true), .chains = chains};
    return harness_cycles(harness, chases).value;
}

/* Of the last cache, which holds a ring of `fits` pages, at `hit` cycles a load. Where other cores
 * fill it too, a line stays for a limited time, so many chains, which come round again sooner, keep
 * more than one. */
static uint64_t usable_size(struct harness *harness, uint32_t fits, double hit, uint32_t chains)
{
    uint32_t most = harness->backend->pages, spills = 1;
    double half_way = (hit + chase_cycles(harness, most, chains)) / 2;
    while (spills <= fits)
        spills = next_size(spills);
    for (; spills < most && chase_cycles(harness, spills, chains) < half_way;
         spills = next_size(spills))
        fits = spills;
    for (int i = 0; i < BISECTIONS - 1 && spills < most; i++) {
        uint32_t middle = (fits + spills) / 2;
        *(chase_cycles(harness, middle, chains) < half_way ? &fits : &spills) = middle;
    }
    return (uint64_t)fits * MACHINE_PAGE;
}

/* Caches are read in huge pages, which fill them evenly, and memory in the small ones that most
 * programs have. */
static struct figure bandwidth_at(struct harness *harness, uint32_t pages, bool huge)
{
    struct figure line = harness_cycles(
        harness, (struct pattern){.loop = LOOP_STREAM, .ring = {pages, .huge = huge}});
    return (struct figure){PROBE_LINE / line.value, line.spread};
}

/* `inside` is a ring that the level holds, in pages. Memory has a size of 0, and comes last. */
static void add_level(struct harness *harness, struct probe *probe, uint64_t size,
                      struct figure latency, uint32_t inside)
{
    static const char *const names[MAX_CACHES] = {"l1d", "l2", "l3"};
    probe->levels[probe->level_count] = (struct probed_level){
        .name = size ? names[probe->level_count] : "memory",
        .size = size,
        .latency = latency,
        .bandwidth = bandwidth_at(harness, size ? inside : harness->backend->pages, size > 0),
    };
    probe->level_count++;
}

/* Of a sweep through memory, over that of reading all of it. */
static struct figure sweep_cost(struct harness *harness, const struct probe *probe, enum loop loop)
{
    struct figure line = harness_cycles(
        harness, (struct pattern){.loop = loop, .ring.pages = harness->backend->pages});
    line.value *= probed_memory(probe)->bandwidth.value / PROBE_LINE;
    return line;
}

/* `inside_last` is a ring that the last cache holds, in pages. */
static void measure_under_load(struct harness *harness, struct probe *probe, uint32_t inside_last)
{
    probe->figures[QUANTITY_UPDATE_COST] = sweep_cost(harness, probe, LOOP_UPDATE);
    probe->figures[QUANTITY_SKIP_COST] = sweep_cost(harness, probe, LOOP_SKIP);
    /* A model has no neighbours, and the first level is never shared with any. */
    if (harness->backend->is_noisy && probe->level_count > 2) {
        double hit = chase_cycles(harness, inside_last, BUSY_CHAINS);
        probe->figures[QUANTITY_BUSY_SIZE] =
            (struct figure){usable_size(harness, inside_last, hit, BUSY_CHAINS), NAN};
    }
}

/* The pages of a ring that a level of `size` bytes holds, and that is up to `times` the size of the
 * level above. */
static uint32_t ring_inside(const struct harness *harness, uint64_t above, uint64_t size,
                            unsigned times)
{
    uint64_t bytes = MIN((above + size) / 2, times * above);
    return CLAMP(bytes / MACHINE_PAGE, 1, harness->backend->pages);
}

/* Of a level below the first. One ring may still hit in the level above, or meet noise. */
static double latency_inside(struct harness *harness, uint64_t above, uint64_t size)
{
    double latencies[3];
    for (unsigned i = 0; i < G_N_ELEMENTS(latencies); i++) {
        struct ring ring = full_ring(ring_inside(harness, above, size, INSIDE - 1 + i), true);
        ring.rewarm = 1;
        latencies[i] = harness_load_cost(harness, ring).data.value;
    }
    return median(latencies, G_N_ELEMENTS(latencies));
}

/* What one chase keeps of a shared cache, which may be no more than the level above holds. */
static uint64_t shared_size(struct harness *harness, uint64_t above, uint32_t inside, double hit)
{
    double miss = chase_cycles(harness, harness->backend->pages, 1);
    bool fits = chase_cycles(harness, inside, 1) < (hit + miss) / 2;
    return usable_size(harness, fits ? inside : MAX(above / MACHINE_PAGE, 1), hit, 1);
}

/* Other VMs can evict a third cache's lines before one chase comes round again. It then has no
 * plateau, but still serves faster programs. `l2` is followed by memory's plateau. Puts one between
 * them and returns a ring that the cache holds, or returns 0 if there is no such cache. */
static uint32_t insert_contested_plateau(struct harness *harness, const struct probe *probe,
                                         struct plateau *l2)
{
    uint64_t above = (uint64_t)probe->curve[l2->last].pages * MACHINE_PAGE, size = 8 * above;
    double latency = latency_inside(harness, above, size);
    if (latency < DISTINCT * l2->latency || latency * DISTINCT > l2[1].latency)
        return 0;
    l2[2] = l2[1];
    l2[1] = (struct plateau){l2->last, l2->last, latency};
    return ring_inside(harness, above, size, INSIDE);
}

void measure_levels(struct harness *harness, struct probe *probe)
{
    double latencies[MAX_POINTS] = {0};
    struct plateau plateaus[MAX_CACHES + 1];
    sweep(harness, probe, latencies);
    unsigned count = find_plateaus(latencies, probe->point_count, plateaus);
    uint32_t contested = harness->backend->is_noisy && count == MAX_CACHES
                             ? insert_contested_plateau(harness, probe, &plateaus[1])
                             : 0;
    count += contested > 0;
    probe->level_count = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct plateau *plateau = &plateaus[i];
        const struct curve_point *middle = &probe->curve[(plateau->first + plateau->last + 1) / 2];
        bool is_contested = contested && i + 2 == count;
        add_level(harness, probe, i + 1 < count ? size_of(harness, probe, latencies, plateau) : 0,
                  (struct figure){plateau->latency, is_contested ? NAN : middle->cost.data.spread},
                  is_contested ? contested : middle->pages);
    }
    uint32_t inside_last = probe->curve[plateaus[MAX(count, 2) - 2].first].pages;
    measure_under_load(harness, probe, contested ? contested : inside_last);
}

/* A ring small enough to stay while the core's other thread uses the cache too. */
static uint32_t add_first_level(struct harness *harness, struct probe *probe, uint64_t size)
{
    uint32_t inside = MAX(size / 8 / MACHINE_PAGE, 1);
    add_level(harness, probe, size, (struct figure){chase_cycles(harness, inside, 1), NAN}, inside);
    return inside;
}

/* The largest ring has the most to translate, and one timing may meet noise. Smaller rings serve as
 * well while they are far past the `cached` bytes that one chase keeps. */
static struct figure memory_latency(struct harness *harness, uint64_t cached)
{
    enum { RINGS = 3, STEP = 3, FAR_PAST = 4 };
    double latencies[RINGS];
    unsigned count = 0;
    uint32_t pages = harness->backend->pages;
    do
        latencies[count++] = cost_at(harness, pages).data.value;
    while (count < RINGS && (pages /= STEP) >= FAR_PAST * cached / MACHINE_PAGE);
    return (struct figure){median(latencies, count), NAN};
}

void measure_stated_levels(struct harness *harness, struct probe *probe,
                           const struct machine *stated)
{
    uint32_t most = harness->backend->pages;
    probe->curve[0] = (struct curve_point){most, cost_at(harness, most)};
    probe->point_count = 1;
    probe->level_count = 0;
    struct figure memory = probe->curve[0].cost.data;
    uint64_t above = MAX(stated->levels[LEVEL_L1D].size, stated->levels[LEVEL_L1].size);
    uint32_t inside = add_first_level(harness, probe, above);
    for (enum level which = LEVEL_L2; which < LEVEL_COUNT; which++) {
        const struct machine_level *level = &stated->levels[which];
        if (!level->size)
            continue;
        uint64_t size = level->size + (level->inclusion == INCLUSION_EXCLUSIVE ? above : 0);
        struct figure latency = {latency_inside(harness, above, size), NAN};
        if (latency.value * DISTINCT > memory.value)
            break;
        inside = ring_inside(harness, above, size, INSIDE);
        /* Only a shared cache can hold much less than the system says. */
        add_level(harness, probe,
                  level->shared ? shared_size(harness, above, inside, latency.value) : size,
                  latency, inside);
        above = size;
    }
    uint64_t cached = probe->levels[probe->level_count - 1].size;
    add_level(harness, probe, 0, memory_latency(harness, cached), most);
    measure_under_load(harness, probe, inside);
}
