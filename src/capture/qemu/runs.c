#include "runs.h"

#include "calls.h"
#include "capture/producer/marker.h"
#include "capture/producer/producer.h"
#include "guest.h"
#include "turns.h"

#include <glib.h>
#include <string.h>

enum {
    TURN_WORDS = 4096, /* about as many blocks as a thread's turn under Valgrind */
    BUFFER_WORDS = TURN_WORDS + STREAM_MAX_PAYLOAD,
    CLEARED_AT_ONCE = 4, /* addresses; most blocks have no more, so they take no branch */
};

struct thread {
    uint64_t *run; /* the latest one's header */
    uint64_t *cursor;
    uint64_t *limit;
    uint64_t *start;
    const struct known_block *block;
    bool must_follow; /* the latest run ends in a call or a return */
    struct calls calls;
};

/* The usual way to a library's thread-local data costs a call. */
static _Thread_local struct thread self __attribute__((tls_model("initial-exec")));

/* The stream takes whole messages, and as many at once as fit before its limit. */
static void copy_to_stream(const uint64_t *words, const uint64_t *end)
{
    struct stream_writer *stream = &producer_stream;
    while (words < end) {
        if (stream->cursor > stream->limit)
            stream->drain(stream);
        size_t count = end - words;
        if (stream->limit - stream->cursor < end - words)
            count = 1 + stream_words(*words);
        memcpy(stream->cursor, words, count * sizeof *words);
        stream->cursor += count;
        words += count;
    }
}

/* Only the next block's address shows what a call or a return did. */
static void follow_latest(uint64_t target)
{
    const struct known_block *block = self.block;
    self.must_follow = false;
    if (block->untaken_header && target == block->following) {
        *self.run = block->untaken_header;
    } else if (block->ending == ENDS_RETURN) {
        *self.cursor++ = calls_return(&self.calls, target);
        *self.cursor++ = 0; /* the result is in a register */
    } else {
        *self.cursor++ = calls_enter(&self.calls, block->following);
    }
}

void runs_flush(unsigned cpu)
{
    /* Code that was taken for the wrong instruction set must still leave a whole message. */
    if (self.must_follow)
        follow_latest(0);
    if (!self.start) {
        self.cursor = self.start = g_new(uint64_t, BUFFER_WORDS);
        self.limit = self.start + TURN_WORDS;
    }
    turn_take();
    turn_announce(cpu);
    copy_to_stream(self.start, self.cursor);
    turn_end();
    self.cursor = self.start;
}

void runs_release(unsigned cpu)
{
    runs_flush(cpu);
    g_free(self.start);
    calls_clear(&self.calls);
    self = (struct thread){0};
}

static inline void begin_run(const struct known_block *block)
{
    uint64_t *run = self.cursor;
    unsigned count = block->access_count;
    self.run = run;
    self.cursor = run + 1 + count;
    self.block = block;
    self.must_follow = block->ending >= ENDS_CALL;
    *run++ = block->header;
    unsigned i = 0;
    do {
        for (unsigned lane = 0; lane < CLEARED_AT_ONCE; lane++)
            run[i + lane] = STREAM_NO_ACCESS;
    } while ((i += CLEARED_AT_ONCE) < count);
}

G_GNUC_NO_INLINE static void begin_run_slowly(unsigned cpu, const struct known_block *block)
{
    if (self.must_follow)
        follow_latest(block->address);
    if (self.cursor >= self.limit)
        runs_flush(cpu);
    begin_run(block);
}

void runs_on_block(unsigned cpu, void *block)
{
    if (G_UNLIKELY(self.must_follow || self.cursor >= self.limit))
        begin_run_slowly(cpu, block);
    else
        begin_run(block);
}

/* QEMU splits a wide access into parts, in any order. */
void runs_on_access(unsigned cpu, uint32_t kind, uint64_t address, void *index)
{
    uint64_t *lowest = &self.run[1 + GPOINTER_TO_UINT(index)];
    *lowest = MIN(*lowest, address & STREAM_ADDRESS_MASK);
}

void runs_on_load_and_store(unsigned cpu, uint32_t kind, uint64_t address, void *index)
{
    runs_on_access(cpu, kind, address, index);
    runs_on_access(cpu, kind, address, GUINT_TO_POINTER(GPOINTER_TO_UINT(index) + 1));
}

void runs_on_marker(unsigned cpu, uint32_t kind, uint64_t address, void *index)
{
    runs_on_access(cpu, kind, address, index);
    const void *request = guest_memory(address);
    uint64_t words[MARKER_WORDS];
    for (unsigned i = 0; i < MARKER_WORDS; i++)
        words[i] =
            guest.is_64_bit ? ((const uint64_t *)request)[i] : ((const uint32_t *)request)[i];
    runs_flush(cpu);
    turn_take();
    marker_put(&producer_stream, words);
    turn_end();
}

const struct known_block *runs_latest_block(void)
{
    return self.block;
}
