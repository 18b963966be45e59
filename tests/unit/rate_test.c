/* Counting instructions by induction variables. The test's own memory stands for the program's. */
#include "unit.h"

#include "record/schedule/rate_meter.h"
#include "window/induction.h"
#include "window/proc/mappings.h"

#include <unistd.h>

enum { CODE = 0x1000, OTHER_CODE = 0x2000, SAMPLE_US = 1000, SAMPLE_INSTRUCTIONS = 2000000 };

static _Alignas(FOOTPRINT_LINE_BYTES) struct {
    uint32_t lines, budget, in_buffer, distinct, noise, constant, refills;
    float single;
    double number;
} program;

/* What it holds after so many instructions. */
static void run_to(uint64_t instructions)
{
    program.lines = 0xfffffff0 + instructions / 100;
    program.budget = -(instructions / 8);
    program.in_buffer = instructions / 10 % 1000003;
    program.distinct = MIN(instructions, 1000000 + instructions / 50) / 1000;
    program.noise = g_int64_hash(&instructions) * 2654435761U;
    program.constant = 7;
    program.refills = instructions / 600000;
    uint64_t whole = 70000 + instructions / 1000;
    program.single = (float)whole;
    program.number = (double)whole;
}

static GArray *find_variables(void)
{
    struct footprint footprint;
    struct induction_search search = {0};
    footprint_init(&footprint, 2);
    const uint64_t lines[] = {0 /* a prefetch's */, (uintptr_t)&program / FOOTPRINT_LINE_BYTES};
    g_array_append_vals(footprint.lines, lines, 2);
    for (uint64_t instructions = 1000; instructions <= 1000000; instructions += 1000) {
        run_to(instructions);
        induction_search_note(&search, getpid(), &footprint, instructions, instructions == 1000000);
    }
    GArray *variables = induction_search_finish(&search, &footprint);
    footprint_destroy(&footprint);
    return variables;
}

static void test_words_that_keep_step_with_the_instructions_are_found(void **state)
{
    const double steps[] = {1.0 / 100, -1.0 / 8, 1.0 / 10, 1.0 / 1000};
    g_autoptr(GArray) variables = find_variables();
    assert_int_equal(variables->len, G_N_ELEMENTS(steps) + 1);
    for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
        struct induction_variable found = g_array_index(variables, struct induction_variable, i);
        assert_int_equal(found.address, (uintptr_t)&program + i * sizeof(uint32_t));
        assert_near(found.step / steps[i], 1, 1e-9);
    }
}

static void test_a_double_counts_by_its_value_and_not_by_its_bits(void **state)
{
    g_autoptr(GArray) variables = find_variables();
    struct induction_variable found =
        g_array_index(variables, struct induction_variable, variables->len - 1);
    assert_int_equal(found.kind, INDUCTION_DOUBLE);
    assert_near(found.step, 1.0 / 1000, 1e-9);
    run_to(5000000000);
    assert_int_equal(induction_value(found.kind, GSIZE_TO_POINTER(found.address)), 5070000);
}

static struct sample usual_sample(void)
{
    return (struct sample){getpid(), getpid(), .seconds = 1e-6 * SAMPLE_US};
}

/* Each sample comes a round late, as perf's do. One in `other_every` is like `other`. */
static struct window_pace measure(unsigned other_every, struct sample other, uint64_t other_key,
                                  double newer_rate, int64_t newer_from)
{
    struct window *window = window_new(1);
    window->induction_variables = find_variables();
    window->first_thread = getpid();
    window->mappings = proc_mappings(getpid());
    g_array_append_vals(window->trace.blocks, &(struct trace_block){CODE, .bytes = 16}, 1);
    struct rate_meter *meter = rate_meter_new(window, getpid(), 10e9);
    uint64_t instructions = 1000000;
    for (int64_t tick = 1; tick <= 1000; tick++) {
        bool is_other = (tick + 10) % other_every == 0;
        struct sample sample = is_other ? other : usual_sample();
        sample.time_us = (tick - 10) * SAMPLE_US;
        rate_meter_add_sample(meter, &sample, is_other ? other_key : CODE,
                              tick >= newer_from ? newer_rate : 0);
        run_to(instructions += tick % other_every ? SAMPLE_INSTRUCTIONS : 0);
        if (tick % 10 == 0)
            rate_meter_poll(meter, tick * SAMPLE_US);
    }
    struct window_pace *shared = rate_meter_result(meter);
    rate_meter_free(meter);
    window_free(window);
    struct window_pace result = *shared;
    g_atomic_rc_box_release(shared);
    return result;
}

static void test_the_rate_ignores_variables_that_wrap_or_slow_down(void **state)
{
    struct window_pace pace = measure(100000, usual_sample(), CODE, 0, 0);
    assert_near((double)pace.instructions / pace.seconds, 2e9, 0.001);
    assert_true(pace.seconds > 0.9);
    assert_in_range(pace.readings_per_wrap, 90, 100);
}

static void test_time_in_other_code_is_left_out(void **state)
{
    struct window_pace pace = measure(5, usual_sample(), OTHER_CODE, 0, 0);
    assert_near((double)pace.instructions / pace.seconds, 2e9, 0.001);
    assert_int_equal(measure(2, usual_sample(), OTHER_CODE, 0, 0).instructions, 0);
}

static void test_there_is_no_rate_where_the_time_or_the_thread_is_in_doubt(void **state)
{
    struct sample of_other_thread = usual_sample(), untimed = usual_sample();
    of_other_thread.tid++;
    untimed.seconds = 0;
    assert_int_equal(measure(10, of_other_thread, CODE, 0, 0).instructions, 0);
    assert_int_equal(measure(10, untimed, CODE, 0, 0).instructions, 0);
    assert_int_equal(measure(100000, usual_sample(), CODE, 2e9, 0).instructions, 0);
}

static void test_a_rate_far_below_a_later_windows_is_withdrawn(void **state)
{
    assert_near(measure(100000, usual_sample(), CODE, 3e9, 500).seconds, 0.5, 0.1);
    assert_int_equal(measure(100000, usual_sample(), CODE, 5e9, 500).instructions, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_words_that_keep_step_with_the_instructions_are_found),
        cmocka_unit_test(test_a_double_counts_by_its_value_and_not_by_its_bits),
        cmocka_unit_test(test_the_rate_ignores_variables_that_wrap_or_slow_down),
        cmocka_unit_test(test_a_rate_far_below_a_later_windows_is_withdrawn),
        cmocka_unit_test(test_time_in_other_code_is_left_out),
        cmocka_unit_test(test_there_is_no_rate_where_the_time_or_the_thread_is_in_doubt)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
