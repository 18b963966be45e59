#include "window/copy/scout.h"

#include "window/copy/calls.h"

#include <signal.h>

enum {
    QUIET_US = 400, /* of computing with no new page or call */
    PAGES_PER_QUIET_US = 2,
    ENOUGH_US = 2500,       /* of computing, for each thread, which fills a trace */
    MOST_WAITED_US = 20000, /* for a lone thread's calls */
    WAKING_US = 100,        /* of a wait for the program, at most, are spent on waking it and us */
    FIRST_RESTART_CODE = -512,
};

struct scout_thread {
    struct copy_thread state;
    struct held *held;
    GPtrArray *calls;
    bool awaits_program;
};

struct scout {
    struct scouting *scouting;
    struct scout_thread *threads;
    unsigned count;
    int64_t cpu_us, computed_us, quiet_us, waited_us;
    bool is_over;
};

static void clear_start(void *data)
{
    struct thread_start *start = data;
    g_bytes_unref(start->state.vectors);
    g_ptr_array_unref(start->calls);
}

GArray *thread_starts_new(void)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(struct thread_start));
    g_array_set_clear_func(starts, clear_start);
    return starts;
}

/* Takes over `obstacle`. */
static void end_thread(struct scout *scout, struct scout_thread *thread, char *obstacle)
{
    if (scout->scouting->obstacle)
        g_free(obstacle);
    else
        scout->scouting->obstacle = obstacle;
    thread->state.has_ended = true;
    thread->awaits_program = false;
}

static void make_call(struct scout *scout, struct scout_thread *thread)
{
    long number = registers_next_call(&thread->state.registers).number;
    if (!call_needs_program(number)) {
        if (!call_emulate(scout->scouting->copy, &thread->state))
            end_thread(scout, thread, g_strdup_printf("system call %ld", number));
    } else if (thread->held->state == HELD_STOPPED) {
        thread->awaits_program = true;
        hold_follow(thread->held);
    } else {
        end_thread(scout, thread, NULL);
    }
}

/* The program's thread also makes the calls that the copy has answered for itself. If it has gone
 * another way than the copy, its memory is no longer what the copy needs. */
static void follow_program(struct scout *scout, struct scout_thread *thread)
{
    struct held *held = thread->held;
    struct copy *copy = scout->scouting->copy;
    if (held->state == HELD_FOLLOWED)
        return;
    if (held->state == HELD_STOPPED &&
        !call_needs_program(registers_entered_call(&held->registers).number)) {
        hold_follow(held);
        return;
    }
    thread->awaits_program = false;
    int64_t result = registers_result(&held->registers);
    bool is_in_step =
        held->state == HELD_STOPPED && result > FIRST_RESTART_CODE &&
        registers_pc(&held->registers) == registers_pc(&thread->state.registers) &&
        registers_stack(&held->registers) == registers_stack(&thread->state.registers);
    scout->is_over |=
        !is_in_step || !call_replay(call_log_add(thread->calls, copy->snapshot, &held->registers),
                                    copy, &thread->state);
    snapshot_expect_new_mappings(copy->snapshot);
    scout->quiet_us = 0;
}

static bool can_run(const struct scout *scout, struct scout_thread *thread)
{
    return !thread->state.has_ended && !thread->awaits_program &&
           call_is_over(scout->scouting->copy, &thread->state);
}

static bool has_time(const struct scout *scout)
{
    return !scout->is_over && g_get_monotonic_time() < scout->scouting->deadline_us;
}

/* By the copy's own CPU time, since on a busy machine it may have waited for most of its turn. */
static void account_turn(struct scout *scout, bool was_quiet)
{
    int64_t before_us = scout->cpu_us;
    scout->cpu_us = copy_cpu_us(scout->scouting->copy);
    int64_t computed_us = was_quiet ? scout->cpu_us - before_us : 0;
    scout->computed_us += computed_us;
    scout->quiet_us = was_quiet ? scout->quiet_us + computed_us : 0;
}

static void take_turn(struct scout *scout, struct scout_thread *thread)
{
    struct copy *copy = scout->scouting->copy;
    guint runs = copy->snapshot->runs->len;
    bool has_pages_to_map = copy->mapped_runs < runs;
    for (struct copy_halt halt = {0};
         halt.signal != SIGALRM && can_run(scout, thread) && has_time(scout);) {
        halt = copy_run(copy, &thread->state, scout->scouting->deadline_us);
        if (!halt.signal)
            scout->is_over = true;
        else if (halt.signal == SIGSYS)
            make_call(scout, thread);
        else if (halt.signal != SIGALRM &&
                 (halt.signal != SIGSEGV || !snapshot_read(copy->snapshot, halt.address)))
            end_thread(scout, thread, g_strdup("a fault, or a page that is not in memory"));
    }
    account_turn(scout, !has_pages_to_map && copy->snapshot->runs->len == runs);
}

/* A thread that is alone loses nothing while it runs or waits. */
static void await_program(struct scout *scout)
{
    struct scouting *scouting = scout->scouting;
    int64_t began_us = g_get_monotonic_time();
    if (scout->count > 1) {
        tracee_nap(scouting->deadline_us);
        return;
    }
    scout->is_over |= !tracee_nap(began_us + MOST_WAITED_US - scout->waited_us);
    int64_t waited_us = MAX(g_get_monotonic_time() - began_us - WAKING_US, 0);
    scout->waited_us += waited_us;
    scouting->deadline_us += waited_us;
}

/* False once no thread can go on. */
static bool run_round(struct scout *scout)
{
    bool has_run = false, awaits_program = false;
    hold_tend(scout->scouting->hold);
    for (struct scout_thread *thread = scout->threads; thread < scout->threads + scout->count;
         thread++) {
        if (thread->awaits_program)
            follow_program(scout, thread);
        if (can_run(scout, thread)) {
            take_turn(scout, thread);
            has_run = true;
        }
        awaits_program |= thread->awaits_program;
    }
    if (!has_run && awaits_program)
        await_program(scout);
    return has_run || awaits_program;
}

static void add_thread(struct scout *scout, struct paused_thread paused)
{
    struct thread_start start = {
        paused.number, paused.held->tid,
        .state = {paused.held->registers, .vectors = tracee_get_vectors(paused.held->tid)},
        .clock_ticks = cpu_clock_ticks()};
    if (!start.state.vectors)
        return;
    start.calls = call_log_new();
    g_array_append_val(scout->scouting->starts, start);
    g_bytes_ref(start.state.vectors);
    scout->threads[scout->count++] =
        (struct scout_thread){start.state, paused.held, .calls = start.calls};
}

static void note_waits(struct scout *scout, struct scout_thread *thread)
{
    if (thread->state.futex)
        end_thread(scout, thread, g_strdup("a wait for another thread"));
    else if (thread->awaits_program && thread->held->is_in_call)
        end_thread(scout, thread, g_strdup("a system call that blocks"));
}

/* A program that has needed many pages is likely to need another soon. So are several threads, once
 * past a barrier. */
static bool is_quiet(const struct scout *scout)
{
    return scout->count == 1 &&
           scout->quiet_us >=
               QUIET_US + scout->scouting->copy->snapshot->varying_slots / PAGES_PER_QUIET_US;
}

void scout_run(struct scouting *scouting, const struct paused_thread *threads, unsigned count)
{
    struct scout scout = {scouting, .threads = g_new(struct scout_thread, count)};
    account_turn(&scout, false);
    for (unsigned i = 0; i < count; i++)
        add_thread(&scout, threads[i]);
    while (has_time(&scout) && scout.computed_us < (int64_t)ENOUGH_US * scout.count &&
           !is_quiet(&scout) && run_round(&scout))
        continue;
    for (unsigned i = 0; i < scout.count; i++) {
        note_waits(&scout, &scout.threads[i]);
        g_bytes_unref(scout.threads[i].state.vectors);
    }
    scouting->copy->loaded = NULL;
    g_free(scout.threads);
}
