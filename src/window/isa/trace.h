/* What a window's copy did: a stream's runs, and the blocks that they name. */
#ifndef LINEFILL_WINDOW_ISA_TRACE_H
#define LINEFILL_WINDOW_ISA_TRACE_H

#include "stream/block.h"

#include <glib.h>

/* The model takes some 3 KiB for each. A compiler's window has up to 40,000. */
enum { TRACE_MOST_BLOCKS = 48 << 10 };

struct trace_block {
    uint64_t address;
    uint32_t last_run; /* an index into the words */
    uint16_t bytes;
    uint8_t last_bytes; /* of its last instruction */
    uint8_t ending;     /* enum block_ending */
    bool ends_in_system_call;
};

struct trace {
    uint64_t *words; /* STREAM_RUN and STREAM_THREAD messages */
    size_t count, capacity;
    GArray *blocks;      /* struct trace_block, by id */
    GArray *definitions; /* the words of their STREAM_BLOCK messages */
};

static inline bool trace_is_full(const struct trace *trace)
{
    return trace->count + 1 + STREAM_MAX_PAYLOAD > trace->capacity ||
           trace->blocks->len >= TRACE_MOST_BLOCKS;
}

#endif
