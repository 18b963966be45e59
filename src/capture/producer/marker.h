/* The markers of include/linefill.h, as either emulator finds them. Needs no libc. */
#ifndef LINEFILL_CAPTURE_MARKER_H
#define LINEFILL_CAPTURE_MARKER_H

#include "stream/writer.h"

enum marker { MARKER_BEGIN = 'L' << 24 | 'F' << 16, MARKER_END, MARKER_CACHING };

enum { MARKER_WORDS = 4 };

/* False if the words are some other tool's request. */
static inline bool marker_put(struct stream_writer *stream, const uint64_t words[MARKER_WORDS])
{
    if (words[0] == MARKER_BEGIN || words[0] == MARKER_END)
        stream_put(stream, STREAM_REGION, words[0] == MARKER_BEGIN, 0);
    else if (words[0] == MARKER_CACHING && words[3] <= MEMORY_UNCACHED - MEMORY_CACHED)
        stream_put_range(stream, STREAM_MEMORY, MEMORY_CACHED + words[3], words[1], words[2]);
    else
        return false;
    return true;
}

#endif
