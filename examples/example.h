/* What the examples share. Build one with: cc -O2 -g -Iinclude examples/NAME.c -o NAME */
#ifndef LINEFILL_EXAMPLE_H
#define LINEFILL_EXAMPLE_H

#include <linefill.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 64, PAGE = 4096, KIB = 1024, MIB = 1024 * KIB };

/* Memory that is in no cache. It is written first, or every page would read as the zero page. */
static inline const volatile char *cold_memory(size_t bytes)
{
    char *memory = aligned_alloc(PAGE, bytes);
    if (!memory)
        abort();
    memset(memory, 1, bytes);
    /* Changing how memory is cached flushes it. */
    LINEFILL_UNCACHED(memory, bytes);
    LINEFILL_CACHED(memory, bytes);
    return memory;
}

static inline void read_every(size_t step, const volatile char *memory, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += step)
        (void)memory[at];
}

#endif
