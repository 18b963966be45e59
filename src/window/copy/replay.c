#include "window/copy/replay.h"

#include "base/clock.h"
#include "base/error.h"
#include "window/copy/calls.h"
#include "window/isa/system_calls.h"

#include <errno.h>
#include <signal.h>

enum {
    CHECK_US = 1000,        /* between looks at the CPU time */
    SPIN_INSTRUCTIONS = 32, /* at most, in one round of a loop that only waits */
    SPINNER_RESTS = 15,     /* so that the trace goes to the threads that it waits for */
    TICK_US = 20000, /* only against a copy that has overwritten its cursor, and never halts */
    INTERLEAVED_BLOCKS =
        1000, /* the model lets threads whose turns are this short run side by side */
};

static const uint8_t *read_code(void *snapshot, uint64_t address)
{
    if (!snapshot_page(snapshot, address))
        snapshot_read_late(snapshot, address);
    return snapshot_page(snapshot, address);
}

bool window_replay_open(struct window_replay *replay, struct snapshot *snapshot,
                        const GArray *starts, struct translator *translator, GError **error)
{
    *replay = (struct window_replay){.translator = translator,
                                     .turn_words = ARENA_TURN_WORDS,
                                     .cpu_deadline_us = INT64_MAX,
                                     .threads = g_new(struct replayed_thread, starts->len),
                                     .count = starts->len};
    for (guint i = 0; i < starts->len; i++) {
        const struct thread_start *start = &g_array_index(starts, struct thread_start, i);
        replay->threads[i] =
            (struct replayed_thread){start, start->state, .turn = g_new0(struct turn, 1)};
        g_bytes_ref(start->state.vectors);
    }
    int arena = translator_enter(translator, (struct code_reader){read_code, snapshot},
                                 copy_arena_address(snapshot));
    if (arena < 0)
        return failure(error, "there is no memory for its translated code: %s", g_strerror(errno));
    translator_set_clock(translator, replay->threads->start->clock_ticks);
    return copy_open(&replay->copy, snapshot, arena, TICK_US, error);
}

void window_replay_close(struct window_replay *replay)
{
    copy_close(&replay->copy);
    for (unsigned i = 0; i < replay->count; i++) {
        g_bytes_unref(replay->threads[i].state.vectors);
        g_free(replay->threads[i].turn);
    }
    g_free(replay->threads);
}

int64_t window_replay_cpu_us(const struct window_replay *replay)
{
    return copy_cpu_us(&replay->copy) + clock_us(CLOCK_THREAD_CPUTIME_ID);
}

static bool has_time(struct window_replay *replay)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us - replay->checked_us >= CHECK_US) {
        replay->checked_us = now_us;
        replay->is_out_of_time = window_replay_cpu_us(replay) >= replay->cpu_deadline_us;
    }
    return !replay->is_out_of_time;
}

static enum translated_stop run_to_stop(struct window_replay *replay, struct copy_thread *thread)
{
    struct copy_halt halt =
        copy_run(&replay->copy, thread, g_get_monotonic_time() + G_USEC_PER_SEC);
    if (halt.signal == SIGALRM)
        return STOP_RESUME;
    enum translated_stop stop =
        translator_handle_stop(replay->translator, &thread->registers, halt.signal, halt.address);
    bool is_mended = stop == STOP_FAULT && halt.signal == SIGSEGV &&
                     snapshot_read_late(replay->copy.snapshot, halt.address);
    return is_mended ? STOP_RESUME : stop;
}

static bool make_call(struct window_replay *replay, struct replayed_thread *thread)
{
    const GPtrArray *calls = thread->start->calls;
    long number = registers_next_call(&thread->state.registers).number;
    thread->transfers += system_call_transfer(number) != TRANSFER_KINDS;
    if (!call_needs_program(number))
        return call_emulate(&replay->copy, &thread->state);
    return thread->next_call < calls->len &&
           call_replay(calls->pdata[thread->next_call++], &replay->copy, &thread->state);
}

/* Returns whether it can have another. */
static bool take_turn(struct window_replay *replay, struct replayed_thread *thread)
{
    struct registers *registers = &thread->state.registers;
    enum translated_stop stop =
        translator_begin_turn(replay->translator, registers, replay->turn_words);
    while (stop == STOP_RESUME && has_time(replay))
        stop = run_to_stop(replay, &thread->state);
    if (stop == STOP_UNKNOWN_INSTRUCTION &&
        snapshot_page(replay->copy.snapshot, registers_pc(registers)))
        replay->unknown_instruction = registers_pc(registers);
    return translator_read_turn(replay->translator, registers, thread->turn) &&
           (stop == STOP_TURN_OVER || (stop == STOP_SYSTEM_CALL && make_call(replay, thread)));
}

static bool interleave(struct window_replay *replay, struct trace *trace)
{
    unsigned blocks = replay->count > 1 ? INTERLEAVED_BLOCKS : UINT_MAX;
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (unsigned i = 0; i < replay->count; i++) {
            const struct replayed_thread *thread = &replay->threads[i];
            if (thread->turn->converted == thread->turn->count)
                continue;
            if (trace && (blocks == INTERLEAVED_BLOCKS || trace->count == 0))
                trace->words[trace->count++] =
                    stream_header(STREAM_THREAD, thread->start->number, 0);
            if (!translator_convert(replay->translator, thread->turn, blocks, trace) ||
                (trace && trace_is_full(trace)))
                return false;
            has_more = true;
        }
    }
    return true;
}

static void account_turns(struct window_replay *replay, bool are_traced)
{
    replay->working_lately = 0;
    for (unsigned i = 0; i < replay->count; i++) {
        struct replayed_thread *thread = &replay->threads[i];
        uint64_t ran = thread->turn->instructions - thread->earlier_instructions;
        bool has_spun = ran > 0 && thread->turn->spins * SPIN_INSTRUCTIONS >= ran;
        replay->traced_instructions += are_traced ? ran : 0;
        thread->working_instructions += are_traced && !has_spun ? ran : 0;
        thread->rests = has_spun && replay->count > 1 ? SPINNER_RESTS : thread->rests;
        replay->has_spinner |= thread->rests > 0;
        replay->working_lately += ran > 0 && !has_spun;
    }
}

bool window_replay_round(struct window_replay *replay, struct trace *trace)
{
    bool has_run = false;
    for (unsigned i = 0; i < replay->count; i++) {
        struct replayed_thread *thread = &replay->threads[i];
        thread->turn->count = thread->turn->converted = 0;
        thread->earlier_instructions = thread->turn->instructions;
        /* The program had made the logged calls before it was sampled. */
        thread->turn->is_watched = i == 0 && thread->next_call == thread->start->calls->len;
        if (thread->rests > 0) {
            thread->rests--;
            has_run = true;
        } else if (!thread->state.has_ended && call_is_over(&replay->copy, &thread->state)) {
            thread->state.has_ended = !take_turn(replay, thread);
            has_run = true;
        }
    }
    bool goes_on = has_run && interleave(replay, trace);
    account_turns(replay, trace != NULL);
    return goes_on;
}

unsigned window_replay_working_threads(const struct window_replay *replay)
{
    unsigned working = 0;
    for (unsigned i = 0; i < replay->count; i++)
        working += 2 * replay->count * replay->threads[i].working_instructions >=
                   replay->traced_instructions;
    return working;
}
