/* Reads a process's memory, and leaves its page tables as they were.
 *
 * Only pages that are present are read. Any other would be brought in, or might block or be a
 * device's. One that the process shares with its parent or a child is read through /proc/PID/mem.
 * The faster process_vm_readv pins a page, and a pin would give the process a copy of its own. */
#ifndef LINEFILL_WINDOW_PROC_MEMORY_H
#define LINEFILL_WINDOW_PROC_MEMORY_H

#include "window/proc/mappings.h"

struct proc_memory {
    pid_t pid;
    int contents, pagemap;
    GArray *mappings, *own_mappings; /* struct vma: the process's, and linefill's */
    uint64_t resident_bytes;
};

/* On failure it sets errno. It must be closed either way. */
bool proc_memory_open(struct proc_memory *memory, pid_t pid);

/* The same, from mappings that were read earlier, and without the vdso's pages. */
bool proc_memory_open_with(struct proc_memory *memory, pid_t pid, GArray *mappings);
void proc_memory_close(struct proc_memory *memory);

/* Pointers to its mappings no longer hold. */
void proc_memory_reread_mappings(struct proc_memory *memory);

enum { MOST_PAGES_READ = 64 };

/* Reads those of the 64 pages from `start` that have a bit in `wanted`, all within `vma`, into
 * `bytes` one after another. Memory that was never touched is zeros. Returns the bits of those that
 * it could read; the others take no room. */
uint64_t proc_memory_read(const struct proc_memory *memory, const struct vma *vma, uint64_t start,
                          uint64_t wanted, uint8_t *bytes);

/* Within one page. */
bool proc_memory_peek(const struct proc_memory *memory, uint64_t address, void *bytes,
                      size_t count);

#endif
