#include "calls.h"

#include "stream/format.h"

#include <glib.h>

enum {
    FRAME_BYTES = 16,
    FIRST_ROOM = 256,
    /* A program that keeps leaving calls by longjmp must not use ever more memory or time. */
    MAX_DEPTH = 1 << 22,
    MAX_UNWOUND = 1024,
};

static uint64_t stack_pointer_at(size_t depth)
{
    return STREAM_ADDRESS_MASK - (uint64_t)depth * FRAME_BYTES;
}

uint64_t calls_enter(struct calls *calls, uint64_t return_address)
{
    if (calls->depth == MAX_DEPTH)
        return stack_pointer_at(MAX_DEPTH + 1);
    if (calls->depth == calls->room) {
        calls->room = MAX(2 * calls->room, FIRST_ROOM);
        calls->returns = g_renew(uint64_t, calls->returns, calls->room);
    }
    calls->returns[calls->depth++] = return_address;
    return stack_pointer_at(calls->depth);
}

/* After an exception or a longjmp, the next real return passes several calls. One that matches no
 * call, as a signal handler's does not, closes none. */
uint64_t calls_return(struct calls *calls, uint64_t target)
{
    for (size_t depth = calls->depth; depth > 0 && calls->depth - depth < MAX_UNWOUND; depth--) {
        if (calls->returns[depth - 1] == target) {
            calls->depth = depth - 1;
            return stack_pointer_at(depth);
        }
    }
    return stack_pointer_at(calls->depth + 1);
}

void calls_clear(struct calls *calls)
{
    g_free(calls->returns);
}
