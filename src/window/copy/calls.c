#include "window/copy/calls.h"

#include "stream/format.h"
#include "window/isa/system_calls.h"
#include "window/tracee/tracee.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALL_STRUCT_BYTES = 144,      /* struct stat, and struct rusage */
    MOST_WRITTEN_BYTES = 16 << 20, /* of one range, that are looked for in the snapshot */
    MOST_LOGGED_BYTES = 1 << 20,   /* of one call: more would not fit in a pause */
};

struct logged_call {
    long number;
    int64_t result;
    bool is_whole;
    GArray *ranges; /* struct stream_range, each within a page */
    GByteArray *bytes;
};

bool call_needs_program(long number)
{
    enum call_kind kind = call_rule_of(number).kind;
    return kind == CALL_FOLLOWED || kind == CALL_MEMORY;
}

static bool read_word(const struct copy *copy, uint64_t address, uint32_t *word)
{
    return pread(copy->memory, word, sizeof *word, (off_t)address) == sizeof *word;
}

static bool use_futex(const struct copy *copy, struct copy_thread *thread, struct system_call call,
                      int64_t *result)
{
    int operation = (int)call.arguments[1] & FUTEX_CMD_MASK;
    uint32_t value;
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET;
    if (!read_word(copy, call.arguments[0], &value))
        return false;
    if (value == (uint32_t)call.arguments[2]) {
        thread->futex = call.arguments[0];
        thread->futex_value = value;
    } else {
        *result = -EAGAIN;
    }
    return true;
}

static int64_t bytes_given(const struct copy *copy, struct system_call call)
{
    g_autoptr(GArray) buffers = tracee_call_buffers(copy->memory, call, INT64_MAX);
    uint64_t bytes = 0;
    for (guint i = 0; i < buffers->len; i++)
        bytes += g_array_index(buffers, struct stream_range, i).bytes;
    return (int64_t)bytes;
}

bool call_emulate(const struct copy *copy, struct copy_thread *thread)
{
    struct system_call call = registers_next_call(&thread->registers);
    enum call_kind kind = call_rule_of(call.number).kind;
    int64_t result = kind == CALL_OUTPUT ? bytes_given(copy, call) : 0;
    if (kind == CALL_FINAL || (kind == CALL_FUTEX && !use_futex(copy, thread, call, &result)))
        return false;
    registers_finish_call(&thread->registers, result);
    return true;
}

bool call_is_over(const struct copy *copy, struct copy_thread *thread)
{
    uint32_t value;
    if (thread->futex && read_word(copy, thread->futex, &value) && value != thread->futex_value)
        thread->futex = 0;
    return !thread->futex;
}

static void free_logged_call(void *data)
{
    struct logged_call *logged = data;
    g_array_unref(logged->ranges);
    g_byte_array_unref(logged->bytes);
    g_free(logged);
}

GPtrArray *call_log_new(void)
{
    return g_ptr_array_new_with_free_func(free_logged_call);
}

/* A page that is not held yet will be read as it is now. */
static void log_range(struct logged_call *logged, const struct snapshot *snapshot,
                      struct stream_range range)
{
    uint64_t end = range.start + MIN(range.bytes, MOST_WRITTEN_BYTES);
    for (struct stream_range part = {range.start, 0}; part.start < end && logged->is_whole;
         part.start += part.bytes) {
        part.bytes = MIN(end - part.start, PAGE_BYTES - part.start % PAGE_BYTES);
        uint8_t bytes[PAGE_BYTES];
        const struct vma *vma = vma_at(snapshot->memory.mappings, part.start);
        if (!vma || !(vma->protection & PROT_WRITE) || !snapshot_page(snapshot, part.start))
            continue;
        logged->is_whole = logged->bytes->len < MOST_LOGGED_BYTES &&
                           proc_memory_peek(&snapshot->memory, part.start, bytes, part.bytes);
        g_array_append_val(logged->ranges, part);
        g_byte_array_append(logged->bytes, bytes, part.bytes);
    }
}

static struct stream_range memory_replaced(struct system_call call, int64_t result)
{
    if (call.number == SYS_madvise)
        return (struct stream_range){call.arguments[0],
                                     call.arguments[2] == MADV_DONTNEED ? call.arguments[1] : 0};
    return (struct stream_range){result, call.arguments[call.number == SYS_mremap ? 2 : 1]};
}

static GArray *ranges_written(const struct snapshot *snapshot, struct system_call call,
                              int64_t result)
{
    struct call_rule rule = call_rule_of(call.number);
    GArray *ranges = tracee_call_buffers(snapshot->memory.contents, call, result);
    if (result >= 0 && rule.kind == CALL_MEMORY) {
        struct stream_range replaced = memory_replaced(call, result);
        g_array_append_val(ranges, replaced);
    } else if (result >= 0 && (rule.extent == EXTENT_UNKNOWN || rule.extent == EXTENT_MESSAGE)) {
        for (unsigned i = 0; i < CALL_ARGUMENTS; i++)
            g_array_append_vals(ranges,
                                &(struct stream_range){call.arguments[i], SMALL_STRUCT_BYTES}, 1);
    }
    return ranges;
}

const struct logged_call *call_log_add(GPtrArray *log, const struct snapshot *snapshot,
                                       const struct registers *after)
{
    struct system_call call = registers_entered_call(after);
    struct logged_call *logged = g_new(struct logged_call, 1);
    *logged = (struct logged_call){call.number, registers_result(after), true,
                                   g_array_new(FALSE, FALSE, sizeof(struct stream_range)),
                                   g_byte_array_new()};
    g_autoptr(GArray) written = ranges_written(snapshot, call, logged->result);
    for (guint i = 0; i < written->len; i++)
        log_range(logged, snapshot, g_array_index(written, struct stream_range, i));
    g_ptr_array_add(log, logged);
    return logged;
}

bool call_replay(const struct logged_call *logged, struct copy *copy, struct copy_thread *thread)
{
    if (!logged->is_whole || registers_next_call(&thread->registers).number != logged->number)
        return false;
    const uint8_t *bytes = logged->bytes->data;
    for (guint i = 0; i < logged->ranges->len; i++) {
        struct stream_range range = g_array_index(logged->ranges, struct stream_range, i);
        if (!copy_write(copy, range.start, bytes, range.bytes))
            return false;
        bytes += range.bytes;
    }
    registers_finish_call(&thread->registers, logged->result);
    return true;
}
