/* Scaling a window's figures to the samples. */
#include "unit.h"

#include "record/estimate/mixture.h"
#include "record/estimate/scaling.h"
#include "record/image/settlement.h"

static void test_a_scaled_ledger_balances(void **state)
{
    GRand *draws = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        struct cost cost = {0};
        uint64_t *l2 = &cost.values[level_metric(LEVEL_L2, 0)];
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            l2[TALLY_MISSES] += l2[TALLY_MISSES_BY + cause] = g_rand_int_range(draws, 0, 4);
            l2[TALLY_MERGED] += g_rand_int_range(draws, 0, 2);
            l2[TALLY_ACCESSES] += l2[TALLY_ACCESSES_BY + cause] = l2[TALLY_MISSES_BY + cause] + 1;
        }
        l2[TALLY_COLD] = l2[TALLY_MISSES] / 2;
        l2[TALLY_CONFLICT] = l2[TALLY_MISSES] - l2[TALLY_COLD];
        double factor = g_rand_double_range(draws, 0.1, 9), accesses = (double)l2[TALLY_ACCESSES];
        cost_scale_counts(&cost, factor);
        assert_float_equal(l2[TALLY_ACCESSES], accesses * factor, CAUSE_COUNT / 2.0);
        assert_int_equal(l2[TALLY_ACCESSES], l2[TALLY_HITS] + l2[TALLY_MERGED] + l2[TALLY_MISSES]);
        assert_true(l2[TALLY_HITS] <= l2[TALLY_ACCESSES] && l2[TALLY_COLD] == 0);
        assert_int_equal(l2[TALLY_MISSES], l2[TALLY_CAPACITY] + l2[TALLY_CONFLICT]);
    }
    g_rand_free(draws);
}

enum {
    LOOP_START = 0x1000,
    LOOP_LENGTH = 12,
    SPACING = 4,
    SLOW_LOAD = 2,
    OTHER_LOAD = 9,
    RUNS = 40,
    CLOCK_HZ = 1000000000
};

static void add_cost(void *context, uint32_t thread, uint64_t key, const struct cost *cost)
{
    union cost_room room;
    cost_add_packed((struct cost *)context + (key - LOOP_START) / SPACING, cost_pack(cost, &room));
}

/* A loop that ran 40 times, and a function after it. Each instruction takes a cycle, and one load
 * waits 88 more. The program was seen to take `measured_cpi`, unless that is 0. */
static struct modelled_costs *model_loop(double measured_cpi)
{
    struct modelled_costs *modelled = modelled_costs_new();
    struct window_mix *mix = g_new(struct window_mix, 1);
    *mix = (struct window_mix){g_array_new(FALSE, FALSE, sizeof(struct mix_part)), .weight = 1,
                               .is_steady = true,
                               .pace = {measured_cpi > 0 ? CLOCK_HZ : 0, .seconds = measured_cpi}};
    g_ptr_array_add(modelled->mixes, mix);
    for (unsigned i = 0; i <= LOOP_LENGTH; i++) {
        uint64_t stall = i == SLOW_LOAD ? 88 * RUNS : 0;
        struct cost cost = {
            .values = {[METRIC_INSTRUCTIONS] = RUNS,
                       [METRIC_LOADS] = i == SLOW_LOAD || i == OTHER_LOAD ? RUNS : 0,
                       [METRIC_COMPUTE_CYCLES] = RUNS,
                       [METRIC_STALL_MEMORY] = stall,
                       [METRIC_STALL_CYCLES] = stall,
                       [METRIC_CYCLES] = RUNS + stall}};
        struct modelled_instruction one = {LOOP_START + i * SPACING,
                                           .flow = i == LOOP_LENGTH - 1 ? FLOWS_AWAY : FLOWS_ON};
        union cost_room room;
        cost_merge(&one.cost, cost_pack(&cost, &room));
        g_array_append_val(modelled->instructions, one);
        if (i < LOOP_LENGTH)
            window_mix_add(mix, (struct mix_part){one.key, RUNS, RUNS, RUNS + stall}, false);
    }
    return modelled;
}

/* Returns whether the model is in doubt, given 100 samples of 500 cycles at one instruction. */
static bool scale_modelled(struct modelled_costs *modelled, unsigned sampled_at, struct cost *costs)
{
    g_autoptr(GArray) sampled = g_array_new(FALSE, FALSE, sizeof(struct sampled));
    g_array_append_vals(sampled, &(struct sampled){LOOP_START + sampled_at * SPACING, 0, 100}, 1);
    g_autoptr(GArray) stretches = stretches_find(modelled, sampled, 4);
    const struct stretch *stretch = (struct stretch *)stretches->data;
    assert_true(stretches->len == 1 && stretch->count == LOOP_LENGTH);
    mixture_fit(stretches, modelled, (struct mixture_scale){500, CLOCK_HZ, 1});
    stretch_report(stretch, 500, &(struct cost_sink){add_cost, .context = costs});
    modelled_costs_unref(modelled);
    return stretch->is_doubtful;
}

static bool scale_loop(unsigned sampled_at, double measured_cpi, struct cost *costs)
{
    return scale_modelled(model_loop(measured_cpi), sampled_at, costs);
}

static uint64_t sum_of(const struct cost *costs, enum metric metric)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < LOOP_LENGTH; i++)
        sum += costs[i].values[metric];
    return sum;
}

static void test_a_stretch_gets_the_time_of_its_samples(void **state)
{
    struct cost costs[LOOP_LENGTH] = {0};
    assert_false(scale_loop(SLOW_LOAD + 1, 0, costs));
    /* 50,000 cycles were measured, and 100 are modelled for a turn. */
    assert_int_equal(costs[0].values[METRIC_INSTRUCTIONS], 500);
    assert_in_range(costs[SLOW_LOAD].values[METRIC_STALL_MEMORY], 43999, 44001);
    double error;
    uncertainty_error(&costs[SLOW_LOAD].uncertainty, METRIC_CYCLES, &error);
    assert_float_equal(error / (double)costs[SLOW_LOAD].values[METRIC_CYCLES], 1.96 / 10, 0.002);
}

static void test_samples_that_contradict_the_model_are_trusted(void **state)
{
    struct cost costs[LOOP_LENGTH] = {0};
    assert_true(scale_loop(OTHER_LOAD, 0, costs));
    assert_int_equal(costs[OTHER_LOAD].values[METRIC_CYCLES], 50000);
    assert_int_equal(costs[SLOW_LOAD].values[METRIC_STALL_CYCLES], 0);
}

static void test_a_slower_rate_is_unexplained_time_and_no_more_instructions(void **state)
{
    struct cost costs[LOOP_LENGTH] = {0};
    scale_loop(SLOW_LOAD + 1, 400.0 / LOOP_LENGTH, costs);
    assert_int_equal(costs[0].values[METRIC_INSTRUCTIONS], 125);
    assert_in_range(sum_of(costs, METRIC_CYCLES), 49990, 50010);
    /* The model gives a quarter of it, and is allowed to be a fifth out. */
    assert_in_range(costs[SLOW_LOAD + 1].values[METRIC_UNEXPLAINED_CYCLES], 34990, 35010);
    assert_in_range(sum_of(costs, METRIC_STALL_MEMORY), 13190, 13210);
}

/* Of a loop that an induction variable shows to be 10 times slower than the model's 500 turns. */
static uint64_t turns_by_variable(double readings_per_wrap, bool is_steady)
{
    struct cost costs[LOOP_LENGTH] = {0};
    struct modelled_costs *modelled = model_loop(0);
    struct window_mix *mix = modelled->mixes->pdata[0];
    mix->is_steady = is_steady;
    mix->later_pace = g_atomic_rc_box_new(struct window_pace);
    *mix->later_pace = (struct window_pace){CLOCK_HZ, 1000.0 / LOOP_LENGTH, readings_per_wrap};
    scale_modelled(modelled, SLOW_LOAD + 1, costs);
    return costs[0].values[METRIC_INSTRUCTIONS];
}

static void test_a_variable_that_may_wrap_between_readings_is_not_believed(void **state)
{
    assert_int_equal(turns_by_variable(9, true), 500);
    assert_int_equal(turns_by_variable(30, true), 50);
}

static void test_a_great_slowdown_of_an_unsteady_window_is_not_believed(void **state)
{
    assert_int_equal(turns_by_variable(30, false), 500);
}

static void test_the_part_of_a_slowdown_that_cold_caches_explain_is_left_out(void **state)
{
    struct cost costs[LOOP_LENGTH] = {0};
    struct modelled_costs *modelled = model_loop(400.0 / LOOP_LENGTH);
    struct window_mix *mix = modelled->mixes->pdata[0];
    mix->refill_cycles = mix->cycles;
    scale_modelled(modelled, SLOW_LOAD + 1, costs);
    assert_int_equal(costs[0].values[METRIC_INSTRUCTIONS], 250);
}

static void test_a_quicker_rate_is_more_instructions(void **state)
{
    struct cost costs[LOOP_LENGTH] = {0};
    scale_loop(SLOW_LOAD + 1, 50.0 / LOOP_LENGTH, costs);
    assert_int_equal(costs[0].values[METRIC_INSTRUCTIONS], 1000);
    assert_int_equal(sum_of(costs, METRIC_UNEXPLAINED_CYCLES), 0);
    assert_in_range(sum_of(costs, METRIC_CYCLES), 49990, 50010);
}

static void test_samples_are_held_to_the_accounts_only_where_they_nearly_agree(void **state)
{
    struct accounts none = {0}, charged = {6, 4, 0};
    struct accounts near = settlement_factors(charged, none, (struct accounts){5, 4.8, 0});
    assert_float_equal(near.user, 1.2, 1e-6);
    assert_float_equal(near.kernel * 4.8, 4, 1e-6);
    /* What was never sampled is not spread over what was. */
    assert_float_equal(settlement_factors(charged, none, (struct accounts){3, 2, 0}).user, 1, 0);
    /* Nor are the samples of processes that the accounts leave out cut down. */
    assert_float_equal(settlement_factors(charged, none, (struct accounts){30, 2, 0}).user, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_scaled_ledger_balances),
        cmocka_unit_test(test_a_stretch_gets_the_time_of_its_samples),
        cmocka_unit_test(test_a_slower_rate_is_unexplained_time_and_no_more_instructions),
        cmocka_unit_test(test_a_variable_that_may_wrap_between_readings_is_not_believed),
        cmocka_unit_test(test_the_part_of_a_slowdown_that_cold_caches_explain_is_left_out),
        cmocka_unit_test(test_a_great_slowdown_of_an_unsteady_window_is_not_believed),
        cmocka_unit_test(test_a_quicker_rate_is_more_instructions),
        cmocka_unit_test(test_samples_are_held_to_the_accounts_only_where_they_nearly_agree),
        cmocka_unit_test(test_samples_that_contradict_the_model_are_trusted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
