#include "probe/harness.h"

#include <math.h>
#include <stdlib.h>

/* More lines in a visit would wake the prefetchers; fewer would magnify noise in the split. */
enum { FULL_RING_VISIT = 4 };

struct timings {
    GArray *ns;
    unsigned pass; /* of the latest */
};

static void free_timings(void *timings)
{
    g_array_unref(((struct timings *)timings)->ns);
    g_free(timings);
}

void harness_open(struct harness *harness, struct backend *backend)
{
    *harness = (struct harness){.backend = backend};
    harness->timings = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                             (GDestroyNotify)g_bytes_unref, free_timings);
}

void harness_close(struct harness *harness)
{
    g_hash_table_unref(harness->timings);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

bool harness_is_past_end(const struct harness *harness)
{
    return harness->end_us && g_get_monotonic_time() > harness->end_us;
}

static struct figure time_ns(struct harness *harness, const struct pattern *pattern)
{
    g_autoptr(GBytes) key = g_bytes_new(pattern, sizeof *pattern);
    struct timings *timings = g_hash_table_lookup(harness->timings, key);
    if (!timings) {
        timings = g_new0(struct timings, 1);
        timings->ns = g_array_new(FALSE, FALSE, sizeof(double));
        g_hash_table_insert(harness->timings, g_bytes_ref(key), timings);
    }
    if (!timings->ns->len || (timings->pass != harness->pass && !harness_is_past_end(harness))) {
        double ns = harness->backend->time(harness->backend, pattern);
        if (isnan(ns))
            return (struct figure){NAN, NAN};
        g_array_append_val(timings->ns, ns);
        timings->pass = harness->pass;
    }
    double *sorted = (double *)timings->ns->data, middle = median(sorted, timings->ns->len);
    /* With neighbours, the least is when they were not running. The core's other thread is seldom
     * idle throughout a program, but nor is it always as busy as in a bad minute. */
    double ns = pattern->neighbours
                    ? middle
                    : sorted[loop_shares_core(pattern->loop) ? timings->ns->len / 4 : 0];
    return (struct figure){ns, middle / sorted[0] - 1};
}

struct figure harness_clock(struct harness *harness)
{
    struct figure cycle = time_ns(harness, &(struct pattern){.loop = LOOP_ADD});
    harness->clock_hz = 1e9 / cycle.value;
    return (struct figure){harness->clock_hz, cycle.spread};
}

struct figure harness_cycles(struct harness *harness, struct pattern pattern)
{
    struct figure time = time_ns(harness, &pattern);
    return (struct figure){time.value * 1e-9 * harness->clock_hz, time.spread};
}

struct load_cost harness_load_cost(struct harness *harness, struct ring ring)
{
    struct ring scattered = ring;
    scattered.visit = 1;
    struct figure each =
        harness_cycles(harness, (struct pattern){LOOP_CHASE, scattered, .chains = 1});
    struct figure shared = harness_cycles(harness, (struct pattern){LOOP_CHASE, ring, .chains = 1});
    /* each = data + translation, and shared = data + translation / visit. Noise in `each` must not
     * be able to take more than a third off. */
    double translation = fmax(each.value - shared.value, 0) * ring.visit / (ring.visit - 1);
    double data = fmax(shared.value - translation / ring.visit, shared.value * 2 / 3);
    return (struct load_cost){{data, shared.spread}, {translation, each.spread}};
}

struct ring full_ring(uint32_t pages, bool huge)
{
    return (struct ring){pages, LINES_PER_PAGE, FULL_RING_VISIT, .huge = huge};
}

uint32_t next_size(uint32_t size)
{
    return size & (size - 1) ? size / 3 * 4 : size + (size + 1) / 2;
}
