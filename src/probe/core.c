/* The core on its own, and how far it runs past a miss. */
#include "probe/experiments.h"

#include <math.h>

/* Two walks that overlap take about half the time of one, and two that do not take all of it. */
#define OVERLAP_LOST 0.85

static struct figure step(struct harness *harness, enum loop loop)
{
    return harness_cycles(harness, (struct pattern){.loop = loop});
}

static struct figure per_cycle(struct figure cycles)
{
    return (struct figure){1 / cycles.value, cycles.spread};
}

/* Loads that wait make a chain. With frequent collisions all do, and with rare ones, the few after
 * each. */
static struct figure store_wait(struct harness *harness, double never)
{
    double often = step(harness, LOOP_OFTEN_ALIASED).value;
    struct figure seldom = step(harness, LOOP_SELDOM_ALIASED);
    double share = often > 2 * never ? (seldom.value - never) / (often - never) : 0;
    return (struct figure){CLAMP(round(share * alias_period(LOOP_SELDOM_ALIASED)), 0, UINT8_MAX),
                           seldom.spread};
}

/* The same pages with their lines in all sets miss as often, and show what the next level allows.
 */
static struct figure column_step(struct harness *harness, enum loop loop)
{
    static const double CLEARLY_SLOWER = 1.5;
    enum { PAGES = 48 }; /* more than any first level holds of one offset; few enough for L2 */
    struct pattern pattern = {loop, .ring = {PAGES, .lines = LINES_PER_PAGE}};
    double spread_out = harness_cycles(harness, pattern).value;
    pattern.ring.lines = 1;
    struct figure aligned = harness_cycles(harness, pattern);
    return aligned.value > CLEARLY_SLOWER * spread_out ? aligned : (struct figure){0, NAN};
}

void measure_core(struct harness *harness, struct probe *probe)
{
    struct figure *figures = probe->figures;
    figures[QUANTITY_CLOCK] = harness_clock(harness);
    figures[QUANTITY_MULTIPLY] = step(harness, LOOP_MULTIPLY);
    figures[QUANTITY_DIVIDE] = step(harness, LOOP_DIVIDE);
    figures[QUANTITY_VECTOR_ADD] =
        PROBE_HAS_VECTORS ? step(harness, LOOP_VECTOR_ADD) : (struct figure){NAN, NAN};
    figures[QUANTITY_FP_ADD] = step(harness, LOOP_FP_ADD);
    figures[QUANTITY_FP_MULTIPLY] = step(harness, LOOP_FP_MULTIPLY);
    figures[QUANTITY_FP_DIVIDE] = step(harness, LOOP_FP_DIVIDE);
    figures[QUANTITY_ATOMIC] = step(harness, LOOP_ATOMIC);
    figures[QUANTITY_FORWARD_FAIL] = step(harness, LOOP_FORWARD_FAIL);
    figures[QUANTITY_SPLIT_LOAD] = step(harness, LOOP_SPLIT_LOAD);
    figures[QUANTITY_LINE_STORE] = step(harness, LOOP_LINE_STORE);
    figures[QUANTITY_SPLIT_STORE] = step(harness, LOOP_SPLIT_STORE);
    figures[QUANTITY_PAGE_SPLIT_STORE] = step(harness, LOOP_PAGE_SPLIT_STORE);
    figures[QUANTITY_NEAR_FETCH] = step(harness, LOOP_NEAR_CODE);
    figures[QUANTITY_FAR_FETCH] = step(harness, LOOP_FAR_CODE);
    figures[QUANTITY_CALL] = step(harness, LOOP_CALL);
    figures[QUANTITY_DIVIDE_INTERVAL] = step(harness, LOOP_DIVIDES);
    figures[QUANTITY_FP_DIVIDE_INTERVAL] = step(harness, LOOP_FP_DIVIDES);
    figures[QUANTITY_PAGE_FAULT] = step(harness, LOOP_FIRST_WRITE);
    figures[QUANTITY_COLUMN_LOAD] = column_step(harness, LOOP_COLUMN_LOAD);
    figures[QUANTITY_COLUMN_STORE] = column_step(harness, LOOP_COLUMN_STORE);
    figures[QUANTITY_WIDTH] = per_cycle(step(harness, LOOP_NOTHING));
    figures[QUANTITY_LOADS] = per_cycle(step(harness, LOOP_LOAD));
    figures[QUANTITY_STORES] = per_cycle(step(harness, LOOP_STORE));
    figures[QUANTITY_ALU_PORTS] = per_cycle(step(harness, LOOP_ADDS));
    figures[QUANTITY_MULTIPLY_PORTS] = per_cycle(step(harness, LOOP_MULTIPLIES));
    figures[QUANTITY_FP_ADD_PORTS] = per_cycle(step(harness, LOOP_FP_ADDS));
    figures[QUANTITY_FP_MULTIPLY_PORTS] = per_cycle(step(harness, LOOP_FP_MULTIPLIES));
    figures[QUANTITY_VECTOR_LOAD_PORTS] = per_cycle(step(harness, LOOP_VECTOR_LOADS));

    struct figure with_add = step(harness, LOOP_FORWARD);
    figures[QUANTITY_FORWARD] = (struct figure){fmax(with_add.value - 1, 0), with_add.spread};

    /* Only if each load waits for the store before it do the steps make a chain. */
    double never_aliased = step(harness, LOOP_NEVER_ALIASED).value;
    figures[QUANTITY_ORDERED_LOADS] =
        (struct figure){never_aliased > figures[QUANTITY_MULTIPLY].value + with_add.value, NAN};
    figures[QUANTITY_STORE_WAIT] = store_wait(harness, never_aliased);

    /* Half of the random branches are mispredicted. */
    struct figure random = step(harness, LOOP_RANDOM_BRANCH),
                  steady = step(harness, LOOP_STEADY_BRANCH);
    figures[QUANTITY_MISPREDICT] =
        (struct figure){2 * fmax(random.value - steady.value, 0), random.spread};
}

struct figure overlapped_cycles(struct harness *harness, struct ring ring)
{
    struct figure least = {INFINITY, 0};
    for (uint32_t chains = 4; chains <= MAX_CHAINS; chains = next_size(chains)) {
        struct figure time =
            harness_cycles(harness, (struct pattern){LOOP_CHASE, ring, .chains = chains});
        if (time.value < least.value)
            least = time;
    }
    return least;
}

/* The least filler between two misses at which they stop overlapping, and do not start again. */
static struct figure overlap_limit(struct harness *harness, enum loop loop, struct ring ring,
                                   double alone)
{
#define ITEM(count) count,
    static const uint32_t fillers[] = {EACH_FILLER(ITEM)};
    struct figure limit = {NAN, NAN};
    for (size_t i = G_N_ELEMENTS(fillers); i-- > 0;) {
        struct figure time = harness_cycles(
            harness, (struct pattern){loop, ring, .chains = 2, .filler = fillers[i]});
        if (time.value < OVERLAP_LOST * alone)
            return limit;
        limit = (struct figure){fillers[i], time.spread};
    }
    return (struct figure){NAN, NAN};
}

struct figure volley_delay(struct harness *harness)
{
    struct ring ring = full_ring(harness->backend->pages, true);
    double alone = harness_cycles(harness, (struct pattern){LOOP_CHASE, ring, .chains = 1}).value;
    struct figure load =
        harness_cycles(harness, (struct pattern){LOOP_VOLLEY, ring, .chains = VOLLEY_CHAINS});
    return (struct figure){fmax(VOLLEY_CHAINS * load.value - alone, 0), load.spread};
}

void measure_overlap(struct harness *harness, struct probe *probe)
{
    struct ring ring = full_ring(harness->backend->pages, true);
    double alone = harness_cycles(harness, (struct pattern){LOOP_CHASE, ring, .chains = 1}).value;
    struct figure together = overlapped_cycles(harness, ring);
    probe->figures[QUANTITY_IN_FLIGHT] = (struct figure){alone / together.value, together.spread};
    probe->figures[QUANTITY_VOLLEY] = volley_delay(harness);
    probe->figures[QUANTITY_WINDOW] = overlap_limit(harness, LOOP_WINDOW, ring, alone);
    probe->figures[QUANTITY_SCHEDULER] = overlap_limit(harness, LOOP_SCHEDULER, ring, alone);
}

static void measure_total_bandwidth(struct harness *harness, struct probe *probe)
{
    struct pattern stream = {.loop = LOOP_STREAM, .ring.pages = harness->backend->pages};
    struct figure alone = harness_cycles(harness, stream);
    stream.neighbours = NEIGHBOURS_STREAM;
    struct figure among = harness_cycles(harness, stream);
    if (isnan(among.value))
        return;
    /* A timing with neighbours is a median, so it is set beside the other's median. */
    double cores = harness->backend->neighbours + 1;
    double total = cores * alone.value * (1 + alone.spread) / among.value;
    probe->figures[QUANTITY_CORES] = (struct figure){cores, NAN};
    probe->figures[QUANTITY_TOTAL_BANDWIDTH] =
        (struct figure){CLAMP(total, 1, cores), among.spread};
}

void measure_neighbours(struct harness *harness, struct probe *probe)
{
    enum { WRITTEN_PAGES = 32 }; /* in any L2, and in any TLB of a CPU with several cores */
    struct pattern chase = {LOOP_CHASE, full_ring(harness->backend->pages, true), .chains = 1};
    double idle = harness_cycles(harness, chase).value;
    chase.neighbours = NEIGHBOURS_STREAM;
    struct figure loaded = harness_cycles(harness, chase);
    loaded.value += probed_memory(probe)->latency.value - idle;
    probe->figures[QUANTITY_LOADED_LATENCY] = loaded;

    measure_total_bandwidth(harness, probe);

    struct ring written = {WRITTEN_PAGES, .lines = 8, .visit = 1, .huge = true};
    probe->figures[QUANTITY_TRANSFER] = harness_cycles(
        harness, (struct pattern){LOOP_CHASE, written, .chains = 1, .neighbours = NEIGHBOUR_WROTE});
}
