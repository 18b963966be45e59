#include "probe/output.h"

#include "base/text.h"

#include <math.h>

const struct quantity_name quantity_names[QUANTITY_COUNT] = {
    [QUANTITY_CLOCK] = {"clock_hz", "clock", MEASURE_HZ},
    [QUANTITY_BUSY_SIZE] = {"busy_size", "last cache, misses overlapped", MEASURE_BYTES},
    [QUANTITY_UPDATE_COST] = {"update_cost", "updating memory, over reading", MEASURE_RATIO},
    [QUANTITY_SKIP_COST] = {"skip_cost", "reading 1 line in 3, over all", MEASURE_RATIO},
    [QUANTITY_LOADED_LATENCY] = {"loaded_latency_cycles", "memory, other cores busy",
                                 MEASURE_CYCLES},
    [QUANTITY_CORES] = {"streaming_cores", "cores that stream at once", MEASURE_WHOLE},
    [QUANTITY_TOTAL_BANDWIDTH] = {"total_bandwidth", "  their bandwidth, over one's",
                                  MEASURE_RATIO},
    [QUANTITY_IN_FLIGHT] = {"misses_in_flight", "misses in flight", MEASURE_RATIO},
    [QUANTITY_VOLLEY] = {"volley_cycles", "  the last of 8 is later by", MEASURE_CYCLES},
    [QUANTITY_WINDOW] = {"window", "window, in instructions", MEASURE_WHOLE},
    [QUANTITY_SCHEDULER] = {"scheduler", "  of those, waiting for a miss", MEASURE_WHOLE},
    [QUANTITY_TRANSFER] = {"transfer_cycles", "line from another core", MEASURE_CYCLES},
    [QUANTITY_DTLB_ENTRIES] = {"dtlb_entries", "first TLB, in 4 KiB pages", MEASURE_WHOLE},
    [QUANTITY_STLB_ENTRIES] = {"stlb_entries", "second TLB, in 4 KiB pages", MEASURE_WHOLE},
    [QUANTITY_STLB_LATENCY] = {"stlb_latency_cycles", "  a hit there adds", MEASURE_CYCLES},
    [QUANTITY_WALK] = {"walk_cycles", "page walk, just out of reach", MEASURE_CYCLES},
    [QUANTITY_WALK_INTERVAL] = {"walk_interval_cycles", "  at most one in", MEASURE_CYCLES},
    [QUANTITY_MIDDLE_WALK] = {"middle_walk_cycles", "page walk, at a quarter size", MEASURE_CYCLES},
    [QUANTITY_FAR_WALK] = {"far_walk_cycles", "page walk, at the largest size", MEASURE_CYCLES},
    [QUANTITY_WALKS_IN_FLIGHT] = {"walks_in_flight", "walks in flight, at least", MEASURE_RATIO},
    [QUANTITY_HUGE_REACH] = {"huge_reach", "huge pages extend the reach", MEASURE_FLAG},
    [QUANTITY_MISPREDICT] = {"mispredict_cycles", "mispredicted branch", MEASURE_CYCLES},
    [QUANTITY_WIDTH] = {"width", "instructions a cycle", MEASURE_RATIO},
    [QUANTITY_LOADS] = {"loads_per_cycle", "loads a cycle", MEASURE_RATIO},
    [QUANTITY_STORES] = {"stores_per_cycle", "stores a cycle", MEASURE_RATIO},
    [QUANTITY_ALU_PORTS] = {"alu_ports", "integer adds a cycle", MEASURE_RATIO},
    [QUANTITY_MULTIPLY_PORTS] = {"multiply_ports", "multiplies a cycle", MEASURE_RATIO},
    [QUANTITY_FP_ADD_PORTS] = {"fp_add_ports", "floating-point adds a cycle", MEASURE_RATIO},
    [QUANTITY_FP_MULTIPLY_PORTS] = {"fp_multiply_ports", "floating-point multiplies a cycle",
                                    MEASURE_RATIO},
    [QUANTITY_VECTOR_LOAD_PORTS] = {"vector_load_ports", "vector loads a cycle", MEASURE_RATIO},
    [QUANTITY_FORWARD] = {"forward_cycles", "store to load", MEASURE_CYCLES},
    [QUANTITY_FORWARD_FAIL] = {"forward_fail_cycles", "  if it holds only a part", MEASURE_CYCLES},
    [QUANTITY_SPLIT_LOAD] = {"split_load_cycles", "load across two lines", MEASURE_CYCLES},
    [QUANTITY_LINE_STORE] = {"line_store_cycles", "store to another line", MEASURE_CYCLES},
    [QUANTITY_SPLIT_STORE] = {"split_store_cycles", "store across two lines", MEASURE_CYCLES},
    [QUANTITY_PAGE_SPLIT_STORE] = {"page_split_store_cycles", "store across two pages",
                                   MEASURE_CYCLES},
    [QUANTITY_NEAR_FETCH] = {"near_fetch_cycles", "line of code, of 128 KiB", MEASURE_CYCLES},
    [QUANTITY_FAR_FETCH] = {"far_fetch_cycles", "  and of 4 MiB", MEASURE_CYCLES},
    [QUANTITY_CALL] = {"call_cycles", "call and return", MEASURE_CYCLES},
    [QUANTITY_DIVIDE_INTERVAL] = {"divide_interval_cycles", "  at most one in", MEASURE_CYCLES},
    [QUANTITY_FP_DIVIDE_INTERVAL] = {"fp_divide_interval_cycles", "  at most one in",
                                     MEASURE_CYCLES},
    [QUANTITY_ORDERED_LOADS] = {"ordered_loads", "loads wait for store addresses", MEASURE_FLAG},
    [QUANTITY_STORE_WAIT] = {"store_wait", "  after a collision, so many do", MEASURE_WHOLE},
    [QUANTITY_MULTIPLY] = {"multiply_cycles", "multiply", MEASURE_CYCLES},
    [QUANTITY_DIVIDE] = {"divide_cycles", "divide", MEASURE_CYCLES},
    [QUANTITY_VECTOR_ADD] = {"vector_add_cycles", "vector add", MEASURE_CYCLES},
    [QUANTITY_FP_ADD] = {"fp_add_cycles", "floating-point add", MEASURE_CYCLES},
    [QUANTITY_FP_MULTIPLY] = {"fp_multiply_cycles", "floating-point multiply", MEASURE_CYCLES},
    [QUANTITY_FP_DIVIDE] = {"fp_divide_cycles", "floating-point divide", MEASURE_CYCLES},
    [QUANTITY_ATOMIC] = {"atomic_cycles", "atomic add", MEASURE_CYCLES},
    [QUANTITY_PAGE_FAULT] = {"page_fault_cycles", "page fault", MEASURE_CYCLES},
    [QUANTITY_COLUMN_LOAD] = {"column_load_cycles", "one set takes a load's miss in",
                              MEASURE_CYCLES},
    [QUANTITY_COLUMN_STORE] = {"column_store_cycles", "  and a store's in", MEASURE_CYCLES},
};

static double ns_of(const struct probe *probe, double cycles)
{
    return cycles * 1e9 / probe->figures[QUANTITY_CLOCK].value;
}

/* Empty where one pass cannot give any. */
static struct short_text spread_text(const struct probe *probe, struct figure figure)
{
    struct short_text out = {""};
    if (probe->passes > 1 && !isnan(figure.spread))
        snprintf(out.text, sizeof out.text, "%.0f%%", 100 * figure.spread);
    return out;
}

static void print_line(FILE *out, char *line)
{
    fprintf(out, "%s\n", g_strchomp(line));
    g_free(line);
}

static void print_levels(const struct probe *probe, FILE *out)
{
    const char *spread = probe->passes > 1 ? "spread" : "";
    print_line(out, g_strdup_printf("%-7s %11s %8s %8s %7s %8s %7s", "level", "usable size",
                                    "cycles", "ns", spread, "GB/s", spread));
    for (unsigned i = 0; i < probe->level_count; i++) {
        const struct probed_level *level = &probe->levels[i];
        print_line(out, g_strdup_printf("%-7s %11s %8.1f %8.2f %7s %8.1f %7s", level->name,
                                        level->size ? text_bytes(level->size).text : "",
                                        level->latency.value, ns_of(probe, level->latency.value),
                                        spread_text(probe, level->latency).text,
                                        level->bandwidth.value / ns_of(probe, 1),
                                        spread_text(probe, level->bandwidth).text));
    }
}

/* Bars on a log scale, so that every level's step shows. */
static void print_curve(const struct probe *probe, int columns, FILE *out)
{
    enum { LABEL_WIDTH = 18, WIDEST_BAR = 56, NARROWEST_BAR = 10 };
    int width = columns ? CLAMP(columns - LABEL_WIDTH, NARROWEST_BAR, WIDEST_BAR) : WIDEST_BAR;
    double longest = 2;
    for (unsigned i = 0; i < probe->point_count; i++)
        longest = fmax(longest, probe->curve[i].cost.data.value);
    fprintf(out, "\n%9s %7s (log scale, without translation)\n", "size", "cycles");
    for (unsigned i = 0; i < probe->point_count; i++) {
        const struct curve_point *point = &probe->curve[i];
        double cycles = point->cost.data.value;
        g_autofree char *bar = g_strnfill(fmax(1, round(width * log(cycles) / log(longest))), '#');
        fprintf(out, "%9s %7.1f %s\n", text_bytes((uint64_t)point->pages * MACHINE_PAGE).text,
                cycles, bar);
    }
}

static char *figure_text(const struct probe *probe, enum quantity quantity)
{
    double value = probe->figures[quantity].value;
    if (isnan(value))
        return g_strdup("not measured");
    switch (quantity_names[quantity].measure) {
    case MEASURE_HZ:
        return g_strdup_printf("%7.3f GHz", value / 1e9);
    case MEASURE_BYTES:
        return g_strdup_printf("%11s", text_bytes(value).text);
    case MEASURE_CYCLES:
        return g_strdup_printf("%7.1f cycles %7.2f ns", value, ns_of(probe, value));
    case MEASURE_FLAG:
        return g_strdup_printf("%7s", value ? "yes" : "no");
    default:
        return g_strdup_printf("%7.*f", quantity_names[quantity].measure == MEASURE_RATIO, value);
    }
}

void probe_print_text(const struct probe *probe, const char *title, int columns, FILE *out)
{
    fprintf(out, "%s\n\n", title);
    print_levels(probe, out);
    print_curve(probe, columns, out);
    fprintf(out, "\n");
    if (probe->passes > 1)
        fprintf(out, "%64s\n", "spread");
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        g_autofree char *value = figure_text(probe, quantity);
        print_line(out, g_strdup_printf("%-31s %-25s %6s", quantity_names[quantity].label, value,
                                        spread_text(probe, probe->figures[quantity]).text));
    }
    if (probe->passes > 1)
        fprintf(out,
                "\nEach figure is from the best of %u passes; the median was slower by its "
                "spread.\n",
                probe->passes);
    for (unsigned i = 0; i < probe->notes->len; i++)
        fprintf(out, "%s%s\n", i ? "" : "\n", (const char *)probe->notes->pdata[i]);
}
