/* The memory that the real CPU's rings lie in. */
#ifndef LINEFILL_PROBE_ARENA_H
#define LINEFILL_PROBE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arena {
    char *mapping;
    char *start; /* on a huge page's boundary */
    size_t bytes;
    bool is_huge; /* most of it did get huge pages */
};

/* The least of free memory, the address-space limit and every enclosing cgroup's limit. */
uint64_t arena_memory_limit(void);

/* Every page is written, so that none is the kernel's shared page of zeros. */
bool arena_map(struct arena *arena, size_t bytes, bool ask_for_huge);
void arena_unmap(struct arena *arena);

#endif
