/* Runs a window again from its snapshot, translated, after the program has gone on. It may get
 * further than the scout did, if it needs nothing that the snapshot cannot have. */
#ifndef LINEFILL_WINDOW_COPY_REPLAY_H
#define LINEFILL_WINDOW_COPY_REPLAY_H

#include "window/copy/scout.h"
#include "window/isa/translator.h"

struct replayed_thread {
    const struct thread_start *start;
    struct copy_thread state;
    guint next_call;
    unsigned transfers; /* reads and writes that it has come to */
    struct turn *turn;
    unsigned rests; /* rounds that it is to sit out, since it only spun in its last turn */
    uint64_t earlier_instructions; /* before this round */
    uint64_t working_instructions; /* of the turns in which it did more than spin */
};

struct window_replay {
    struct copy copy;
    struct translator *translator;
    size_t turn_words;
    int64_t cpu_deadline_us; /* see window_replay_cpu_us. It starts with none */
    int64_t checked_us;
    uint64_t traced_instructions;
    bool has_spinner;        /* a thread has spent a whole turn waiting for another */
    unsigned working_lately; /* threads that did more than that in the latest round */
    bool is_out_of_time;
    struct replayed_thread *threads;
    unsigned count;
    uint64_t unknown_instruction; /* the address of one that ended a thread; or 0 */
};

/* It refers to `starts`, and must be closed even if this fails. */
bool window_replay_open(struct window_replay *replay, struct snapshot *snapshot,
                        const GArray *starts, struct translator *translator, GError **error);
void window_replay_close(struct window_replay *replay);

/* The CPU time of the copy and of the calling thread. */
int64_t window_replay_cpu_us(const struct window_replay *replay);

/* Gives each thread a turn, which the deadline may cut short, and adds them to the trace unless
 * that is NULL. False once none can go on. */
bool window_replay_round(struct window_replay *replay, struct trace *trace);

/* Those that neither slept nor spun through most of the trace. */
unsigned window_replay_working_threads(const struct window_replay *replay);

#endif
