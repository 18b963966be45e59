/* What a window's caches are taken to have held, judged by where the model then finds its loads. */
#include "unit.h"

#include "machine/file.h"
#include "profile/cost.h"
#include "window/modelling.h"
#include "window/regions.h"
#include "window/warm_up.h"

enum { L2_LINES = 1024, L3_LINES = 16384, DATA = 1 << 20, CODE = 64 };

static const char THREE_LEVELS[] =
    "[l1d]\nsize=4K\nways=4\nline=64\n[l2]\nsize=64K\nways=16\nline=64\n"
    "[l3]\nsize=1M\nways=16\nline=64\n";

/* A loop of one load, in a region of `region_lines`. */
static struct window *window_of(unsigned region_lines, unsigned most_loads)
{
    struct window *window = window_new(2 * most_loads);
    window->regions = regions_new();
    window->stacks = regions_new();
    window->resident_bytes = UINT64_C(1) << 40;
    g_array_append_vals(window->regions,
                        &(struct region){.range = {DATA, region_lines * UINT64_C(64)}}, 1);
    g_autofree struct block_builder *builder = g_new(struct block_builder, 1);
    block_begin(builder, CODE, 0);
    block_add_instruction(builder, 1);
    block_add_op(builder, OP_LOAD, 1, SLOT_NONE, SLOT_NONE, SLOT_NONE);
    uint64_t words[1 + STREAM_MAX_PAYLOAD];
    g_array_append_vals(window->trace.definitions, words,
                        block_encode(builder, 0, ENDS_PLAIN, words));
    g_array_append_vals(window->trace.blocks, &(struct trace_block){.address = CODE}, 1);
    return window;
}

static void add_load(struct window *window, uint64_t line)
{
    struct trace *trace = &window->trace;
    trace->words[trace->count++] = stream_header(STREAM_RUN, 0, 1);
    trace->words[trace->count++] = DATA + line * 64;
}

static void add_to_total(void *total, uint32_t image, enum record_kind kind, const void *record,
                         size_t bytes)
{
    if (kind == RECORD_COST)
        cost_add_record(total, record);
}

/* Frees the window. */
static struct cost total_of(struct window *window, const struct machine *machine)
{
    struct cost total = {0};
    atomic_bool is_cancelled = false;
    assert_true(
        window_model(window, machine, &is_cancelled, &(struct record_sink){add_to_total, &total}));
    window_free(window);
    return total;
}

struct shares {
    double past_l2, from_memory; /* of the loads */
};

/* Frees the window. */
static struct shares shares_of(struct window *window, struct history *history)
{
    struct machine machine;
    assert_true(machine_parse(THREE_LEVELS, "small", &machine, NULL));
    struct footprint footprint;
    footprint_init(&footprint, last_level_lines(&machine));
    footprint_update(&footprint, &window->trace);
    warm_up_plan(window, &footprint, history, &machine);
    history_add(history, &footprint);
    footprint_destroy(&footprint);
    struct cost total = total_of(window, &machine);
    double counted = (double)total.values[METRIC_LOADS];
    return (struct shares){(double)total.values[level_metric(LEVEL_L2, TALLY_MISSES)] / counted,
                           (double)total.values[METRIC_MEMORY_READS] / counted};
}

/* The loads go round `lines` of the region's in a scattered order, from the `first`th on. */
static struct shares run_window(struct history *history, unsigned region_lines, unsigned lines,
                                unsigned first, unsigned loads)
{
    enum { PRIME_STEP = 7919 };
    struct window *window = window_of(region_lines, loads);
    for (uint64_t i = first; i < first + loads; i++)
        add_load(window, i * PRIME_STEP % lines);
    return shares_of(window, history);
}

static struct shares first_window(unsigned region_lines, unsigned lines, unsigned loads)
{
    struct history history = {0};
    struct shares shares = run_window(&history, region_lines, lines, 0, loads);
    history_clear(&history);
    return shares;
}

static void test_a_working_set_that_is_seen_to_fit_is_loaded(void **state)
{
    assert_true(first_window(1000 * L3_LINES, L3_LINES / 2, 3 * L3_LINES / 2).from_memory == 0);
    assert_true(first_window(1000 * L3_LINES, L2_LINES / 2, 3 * L2_LINES / 2).past_l2 == 0);
}

static void test_a_sweep_that_overflows_the_last_level_always_misses(void **state)
{
    assert_true(first_window(2 * L3_LINES, 2 * L3_LINES, 8 * L3_LINES).from_memory == 1);
}

/* A level holds a line of a region by the ratio of their sizes. */
static void test_a_short_window_is_a_sample_of_its_region(void **state)
{
    struct shares large = first_window(4 * L3_LINES, 4 * L3_LINES, 2000),
                  small = first_window(4 * L2_LINES, 4 * L2_LINES, 600);
    assert_float_equal(large.from_memory, 0.75, 0.04);
    assert_true(large.past_l2 > 0.96);
    assert_true(small.from_memory == 0);
    assert_float_equal(small.past_l2, 0.75, 0.08);
}

static void test_scattered_loads_that_keep_to_few_pages_are_cached(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned loads = L3_LINES / 8; loads < L3_LINES; loads += L3_LINES / 8) {
        struct history history = {0};
        struct window *window = window_of(1000 * L3_LINES, loads);
        for (unsigned i = 0; i < loads; i++)
            add_load(window, g_rand_int_range(random, 0, L3_LINES / 2));
        assert_true(shares_of(window, &history).from_memory < 0.01);
        history_clear(&history);
    }
}

static void test_a_walk_down_columns_will_leave_its_pages(void **state)
{
    enum { ROWS = 128, ROW_LINES = 4096, COLUMNS = 16 };
    struct history history = {0};
    struct window *window = window_of(ROWS * ROW_LINES, ROWS * COLUMNS);
    for (uint64_t i = 0; i < (uint64_t)ROWS * COLUMNS; i++)
        add_load(window, i % ROWS * ROW_LINES + i / ROWS);
    assert_true(shares_of(window, &history).from_memory > 0.9);
    history_clear(&history);
}

static void test_lines_that_an_earlier_window_touched_are_in_steady_use(void **state)
{
    enum { REGION = 1000 * L3_LINES, LINES = 4000 };
    struct history history = {0};
    struct window *sweep = window_of(REGION, LINES);
    for (uint64_t line = 0; line < LINES; line++)
        add_load(sweep, line);
    assert_true(shares_of(sweep, &history).from_memory > 0.99);
    struct shares again = run_window(&history, REGION, LINES, 1234, 600);
    assert_true(again.from_memory == 0);
    assert_float_equal(again.past_l2, 1 - (double)L2_LINES / LINES, 0.08);
    history_clear(&history);
}

static void test_prefetchers_add_nothing_to_the_warm_lines(void **state)
{
    enum { LINES = 1024, WARM_EVERY = 4, COLD_LINES = LINES - LINES / WARM_EVERY };
    struct machine machine;
    assert_true(machine_parse("[l1d]\nsize=128K\nways=8\nline=64\nprefetch=next-line\n", "small",
                              &machine, NULL));
    struct window *window = window_of(LINES, LINES);
    for (uint64_t line = 0; line < LINES; line++) {
        add_load(window, line);
        if (line % WARM_EVERY == WARM_EVERY - 1)
            g_array_append_vals(window->warm_lines, &(uint64_t){DATA + line * 64}, 1);
    }
    struct cost total = total_of(window, &machine);
    assert_int_equal(total.values[METRIC_MEMORY_READS], COLD_LINES);
    assert_true(total.values[level_metric(LEVEL_L1D, TALLY_PREFETCHES)] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_working_set_that_is_seen_to_fit_is_loaded),
        cmocka_unit_test(test_a_sweep_that_overflows_the_last_level_always_misses),
        cmocka_unit_test(test_a_short_window_is_a_sample_of_its_region),
        cmocka_unit_test(test_scattered_loads_that_keep_to_few_pages_are_cached),
        cmocka_unit_test(test_a_walk_down_columns_will_leave_its_pages),
        cmocka_unit_test(test_lines_that_an_earlier_window_touched_are_in_steady_use),
        cmocka_unit_test(test_prefetchers_add_nothing_to_the_warm_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
