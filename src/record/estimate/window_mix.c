#include "record/estimate/window_mix.h"

#include "record/estimate/code_key.h"
#include "stream/block.h"

#include <math.h>

enum { KEPT_WAYS = 4, FEWEST_PASSES = 8 }; /* into one block, and along one of them */

static const double MOST_DRIFT = 0.1; /* of the runs, from one half to the other */

static bool is_steady(const struct window *window)
{
    const struct trace *trace = &window->trace;
    g_autofree double *runs = g_new0(double, 2 * trace->blocks->len);
    double all[2] = {0}, drift = 0;
    size_t middle = (window->warm_up_words + trace->count) / 2;
    for (size_t at = window->warm_up_words; at < trace->count;
         at += 1 + stream_words(trace->words[at])) {
        if (stream_type(trace->words[at]) != STREAM_RUN)
            continue;
        runs[2 * stream_argument(trace->words[at]) + (at >= middle)]++;
        all[at >= middle]++;
    }
    for (guint id = 0; id < trace->blocks->len; id++)
        drift += fabs(runs[2 * id] / all[0] - runs[2 * id + 1] / all[1]) / 2;
    return drift <= MOST_DRIFT;
}

/* For some milliseconds after a pause, a compiler or an interpreter runs up to twice as slowly as
 * usual, and a small loop does not. The model errs the other way on such code, since a window is
 * too short to crowd its predictors and caches. So the truth is taken to lie midway. */
static double pause_share(const struct window *window)
{
    static const double FEW_BRANCHES = 100, MANY_BRANCHES = 500;
    double branches = 0;
    for (guint i = 0; i < window->trace.blocks->len; i++)
        branches +=
            g_array_index(window->trace.blocks, struct trace_block, i).ending == ENDS_CONDITIONAL;
    return CLAMP((branches - FEW_BRANCHES) / (MANY_BRANCHES - FEW_BRANCHES), 0, 1) / 2;
}

struct window_mix *window_mix_new(const struct window *window, double weight,
                                  struct window_pace *later_pace)
{
    struct window_mix *mix = g_new(struct window_mix, 1);
    *mix =
        (struct window_mix){g_array_new(FALSE, FALSE, sizeof(struct mix_part)),
                            .weight = weight,
                            .is_steady = is_steady(window),
                            .pace = window->pace,
                            .later_pace = later_pace ? g_atomic_rc_box_acquire(later_pace) : NULL,
                            .pause_share = pause_share(window),
                            .refill_cycles = window->refill_cycles};
    return mix;
}

void window_mix_free(void *data)
{
    struct window_mix *mix = data;
    g_array_unref(mix->parts);
    g_clear_pointer(&mix->later_pace, g_atomic_rc_box_release);
    g_free(mix);
}

void window_mix_add(struct window_mix *mix, struct mix_part instruction, bool starts_part)
{
    struct mix_part *last =
        mix->parts->len ? &g_array_index(mix->parts, struct mix_part, mix->parts->len - 1) : NULL;
    mix->instructions += instruction.instructions;
    mix->cycles += instruction.cycles;
    if (!last || starts_part || last->runs != instruction.runs) {
        g_array_append_val(mix->parts, instruction);
    } else {
        last->instructions += instruction.instructions;
        last->cycles += instruction.cycles;
    }
}

struct way {
    uint32_t from, count;
};

/* Of more ways than it keeps, the commonest stay (Misra and Gries, 1982). */
static void count_way(struct way *ways, uint32_t from)
{
    struct way *unused = NULL;
    for (struct way *way = ways; way < ways + KEPT_WAYS; way++) {
        if (way->count && way->from == from) {
            way->count++;
            return;
        }
        unused = way->count ? unused : way;
    }
    for (struct way *way = ways; !unused && way < ways + KEPT_WAYS; way++)
        way->count--;
    if (unused)
        *unused = (struct way){from, 1};
}

static int by_ends(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->to != b->to ? (a->to > b->to) - (a->to < b->to)
                          : (a->from > b->from) - (a->from < b->from);
}

static void merge_edges(GArray *edges)
{
    g_array_sort(edges, by_ends);
    struct edge *all = (struct edge *)edges->data;
    guint kept = 0;
    for (guint i = 0; i < edges->len; i++) {
        if (kept && by_ends(&all[kept - 1], &all[i]) == 0)
            all[kept - 1].count += all[i].count;
        else
            all[kept++] = all[i];
    }
    g_array_set_size(edges, kept);
}

void edges_add_window(GArray *edges, const struct window *window, double weight)
{
    const struct trace *trace = &window->trace;
    const struct trace_block *blocks = (struct trace_block *)trace->blocks->data;
    g_autofree struct way *ways = g_new0(struct way, KEPT_WAYS * trace->blocks->len);
    uint64_t before = stream_header(STREAM_THREAD, 0, 0);
    for (size_t at = window->warm_up_words; at < trace->count; at += 1 + stream_words(before)) {
        uint64_t header = trace->words[at];
        if (stream_type(header) == STREAM_RUN && stream_type(before) == STREAM_RUN)
            count_way(&ways[KEPT_WAYS * stream_argument(header)], stream_argument(before));
        before = header;
    }
    for (guint i = 0; i < KEPT_WAYS * trace->blocks->len; i++) {
        const struct trace_block *from = &blocks[ways[i].from];
        if (ways[i].count >= FEWEST_PASSES)
            g_array_append_vals(
                edges,
                &(struct edge){code_key_in_window(window, blocks[i / KEPT_WAYS].address),
                               code_key_in_window(window, from->address) + from->bytes -
                                   from->last_bytes,
                               weight * ways[i].count},
                1);
    }
    merge_edges(edges);
}
