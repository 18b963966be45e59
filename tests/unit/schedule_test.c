/* The budget and the need for windows, on a simulated clock. */
#include "unit.h"

#include "record/sampling/duty_cycle.h"
#include "record/schedule/budget.h"
#include "window/source.h"

static const double ROUND_SECONDS = 0.01, PAUSE_SECONDS = 1e-6 * WINDOW_LONGEST_PAUSE_US;

static const struct uncovered ALL = {LATEST_SAMPLES, RECENT_SAMPLES},
                              SOME = {2, RECENT_SAMPLES / 8}, NONE = {0};
static const struct window_outcome USEFUL = {true, false, 100, 100, false},
                                   USELESS = {true, false, 100, 0, true};

/* A program whose windows each cost the most that they may. */
struct simulation {
    struct budget budget;
    struct window_need need;
    double now, lost;
    double sampling; /* the share of the time that the samples cost */
    double worst;    /* the most by which the loss has exceeded the share of the time so far */
    unsigned windows;
};

static struct simulation simulation_new(double share, bool is_attached, double cpu_price)
{
    struct simulation simulation = {.budget = budget_new(share, is_attached), .sampling = 0.015};
    simulation.budget.cpu_price = cpu_price;
    return simulation;
}

static void lose(struct simulation *simulation, double seconds)
{
    budget_charge(&simulation->budget, seconds);
    simulation->lost += seconds;
    simulation->worst =
        MAX(simulation->worst, simulation->lost - simulation->budget.share * simulation->now);
}

/* Returns how many windows it took. */
static unsigned simulate(struct simulation *simulation, double seconds, struct uncovered uncovered,
                         struct window_outcome outcome)
{
    unsigned before = simulation->windows;
    for (int round = 0; round < (int)(seconds / ROUND_SECONDS + 0.5); round++) {
        simulation->now += ROUND_SECONDS;
        simulation->need.cpu_seconds += ROUND_SECONDS;
        budget_earn(&simulation->budget, ROUND_SECONDS);
        lose(simulation, simulation->sampling * ROUND_SECONDS);
        enum urgency urgency = window_urgency(&simulation->need, uncovered, simulation->now);
        double replay = urgency ? budget_window(&simulation->budget, urgency,
                                                window_replay_seconds(&simulation->need))
                                : 0;
        if (replay == 0)
            continue;
        lose(simulation, PAUSE_SECONDS + replay * simulation->budget.cpu_price);
        window_need_update(&simulation->need, outcome, simulation->now);
        simulation->windows++;
    }
    return simulation->windows - before;
}

static void test_an_attached_program_never_loses_more_than_it_has_earned(void **state)
{
    g_autoptr(GRand) draws = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++) {
        struct simulation simulation =
            simulation_new(g_rand_double_range(draws, 0.03, 0.9), true, 1);
        for (int phase = 0; phase < 20; phase++) {
            const struct uncovered phases[] = {ALL, SOME, NONE};
            simulation.budget.cpu_price = g_rand_double_range(draws, 0.01, 1);
            simulate(&simulation, g_rand_double_range(draws, 0.05, 3),
                     phases[g_rand_int_range(draws, 0, 3)],
                     g_rand_boolean(draws) ? USEFUL : USELESS);
        }
        assert_true(simulation.worst == 0 && simulation.windows > 0);
    }
}

static void test_a_command_borrows_at_most_two_seconds_of_its_share(void **state)
{
    struct simulation simulation = simulation_new(0.1, false, 1);
    assert_int_equal(simulate(&simulation, ROUND_SECONDS, ALL, USEFUL), 1);
    simulate(&simulation, 10, ALL, USEFUL);
    assert_true(simulation.worst > 0 && simulation.worst <= 0.2);
    assert_true(simulation.lost <= 0.1 * simulation.now);
}

static void test_the_samples_may_use_up_the_budget(void **state)
{
    struct simulation simulation = simulation_new(0.015, true, 0.05);
    assert_int_equal(simulate(&simulation, 100, ALL, USEFUL), 0);
}

static void test_a_busy_machine_gets_fewer_windows_and_no_modelling(void **state)
{
    struct simulation idle = simulation_new(0.1, true, 0.05), busy = simulation_new(0.1, true, 1);
    assert_true(simulate(&idle, 5, ALL, USEFUL) > 3 * simulate(&busy, 5, ALL, USEFUL));
    assert_true(busy.windows > 0 && !budget_allows_modelling(&busy.budget, 0.1, false));
}

static void test_modelling_waits_only_where_that_is_cheaper(void **state)
{
    struct budget command = budget_new(0.1, false), attached = budget_new(0.1, true),
                  unlimited = budget_new(1, true);
    assert_true(budget_allows_modelling(&command, 10, false));
    assert_false(budget_allows_modelling(&command, 0.01, true));
    assert_false(budget_allows_modelling(&attached, 0.01, false));
    budget_earn(&attached, 1);
    assert_true(budget_allows_modelling(&attached, 0.01, false));
    assert_true(budget_allows_modelling(&unlimited, 10, true));
}

static void test_a_capture_runs_beside_the_model_only_if_a_cpu_can_be_had(void **state)
{
    struct budget usual = budget_new(0.1, false), generous = budget_new(0.5, false);
    assert_true(!budget_allows_overlap(&usual, 2) && budget_allows_overlap(&usual, 3));
    assert_true(!budget_allows_overlap(&generous, 1) && budget_allows_overlap(&generous, 2));
}

/* At 0.1 s of CPU time, and then each time that has doubled: 0.1 * 2^9 is under 60. */
static void test_code_that_is_explained_gets_ever_fewer(void **state)
{
    struct simulation simulation = simulation_new(0.9, false, 0.05);
    simulate(&simulation, ROUND_SECONDS, ALL, USEFUL);
    assert_int_equal(simulate(&simulation, 60, NONE, USEFUL), 10);
}

static void test_late_hot_code_gets_a_window_whatever_came_before(void **state)
{
    const struct uncovered before[] = {SOME, NONE, ALL};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(before); i++) {
        struct simulation simulation = simulation_new(0.1, true, i % 2 ? 1 : 0.05);
        simulate(&simulation, 600, before[i / 2], USELESS);
        assert_true(simulate(&simulation, 1, ALL, USEFUL) > 0);
    }
}

static void test_a_quiet_hour_pays_for_no_long_burst(void **state)
{
    struct simulation simulation = simulation_new(0.1, true, 0.05);
    simulate(&simulation, 3600, NONE, USEFUL);
    double before = simulation.lost;
    simulate(&simulation, 5, ALL, USEFUL);
    assert_true(simulation.lost - before <= 0.1 * (5 + 2));
}

static void test_a_missed_thread_is_retaken_but_not_for_ever(void **state)
{
    struct simulation simulation = simulation_new(0.9, false, 0.05);
    struct window_outcome missed = {.is_taken = true, .has_missed_thread = true};
    simulation.need.cpu_seconds = 100;
    simulate(&simulation, ROUND_SECONDS, ALL, missed);
    assert_int_equal(simulate(&simulation, 5, NONE, missed), 8);
}

/* Returns the share of the time for which the timers ran, and what the samples' weights make of it.
 */
static double run_timers(uint64_t switches_a_round, double *weighted)
{
    enum { ROUNDS = 2000, ROUND_US = 10000 };
    struct duty_cycle cycle = duty_cycle_new(0.1, true);
    double on = 0;
    *weighted = 0;
    for (int64_t round = 1; round <= ROUNDS; round++) {
        on += cycle.is_off ? 0 : 1.0 / ROUNDS;
        *weighted += cycle.is_off ? 0 : cycle.weight / ROUNDS;
        duty_cycle_note(&cycle, ROUND_US * 1000, switches_a_round);
        duty_cycle_advance(&cycle, round * ROUND_US);
    }
    return on;
}

static void test_timers_rest_only_in_a_program_that_switches_often(void **state)
{
    double weighted;
    assert_float_equal(run_timers(1, &weighted), 1, 1e-6);
    /* 20,000 switches a second, at 12 µs each, would cost it 24%. */
    assert_float_equal(0.24 * run_timers(200, &weighted), 0.03, 0.004);
    assert_float_equal(weighted, 1, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_attached_program_never_loses_more_than_it_has_earned),
        cmocka_unit_test(test_a_command_borrows_at_most_two_seconds_of_its_share),
        cmocka_unit_test(test_the_samples_may_use_up_the_budget),
        cmocka_unit_test(test_a_busy_machine_gets_fewer_windows_and_no_modelling),
        cmocka_unit_test(test_modelling_waits_only_where_that_is_cheaper),
        cmocka_unit_test(test_a_capture_runs_beside_the_model_only_if_a_cpu_can_be_had),
        cmocka_unit_test(test_code_that_is_explained_gets_ever_fewer),
        cmocka_unit_test(test_late_hot_code_gets_a_window_whatever_came_before),
        cmocka_unit_test(test_a_quiet_hour_pays_for_no_long_burst),
        cmocka_unit_test(test_timers_rest_only_in_a_program_that_switches_often),
        cmocka_unit_test(test_a_missed_thread_is_retaken_but_not_for_ever)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
