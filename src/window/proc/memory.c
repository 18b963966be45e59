#include "window/proc/memory.h"

#include "window/proc/proc.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* Bits of an entry in /proc/PID/pagemap. */
static const uint64_t PAGE_PRESENT = UINT64_C(1) << 63, PAGE_SWAPPED = UINT64_C(1) << 62,
                      PAGE_IN_FILE = UINT64_C(1) << 61, PAGE_MAPPED_ONCE = UINT64_C(1) << 56;

enum { LARGEST_STACK_GROWTH = 1 << 20 }; /* at one step: the kernel's guard gap */

enum page_source {
    PAGE_UNWANTED,
    PAGE_PINNABLE,
    PAGE_COPY_ON_WRITE,
    PAGE_OF_ZEROS,
    PAGE_FROM_KERNEL
};

/* The kernel extends the first thread's stack at a fault below it. */
static void allow_stack_growth(GArray *mappings)
{
    struct vma *stack = (struct vma *)vma_named(mappings, "[stack]");
    if (stack && stack != (struct vma *)mappings->data)
        stack->start = MAX(stack->start - LARGEST_STACK_GROWTH, stack[-1].end);
}

void proc_memory_reread_mappings(struct proc_memory *memory)
{
    g_clear_pointer(&memory->mappings, g_array_unref);
    memory->mappings = proc_mappings(memory->pid);
    allow_stack_growth(memory->mappings);
}

static bool open_files(struct proc_memory *memory)
{
    memory->contents = proc_open(memory->pid, "mem");
    memory->pagemap = memory->contents < 0 ? -1 : proc_open(memory->pid, "pagemap");
    return memory->pagemap >= 0;
}

bool proc_memory_open(struct proc_memory *memory, pid_t pid)
{
    g_autofree char *status = proc_read(pid, "status");
    *memory = (struct proc_memory){
        pid, .own_mappings = proc_mappings(getpid()),
        .resident_bytes =
            (proc_number(status, "VmRSS:", 10) + proc_number(status, "HugetlbPages:", 10)) << 10};
    proc_memory_reread_mappings(memory);
    return open_files(memory);
}

bool proc_memory_open_with(struct proc_memory *memory, pid_t pid, GArray *mappings)
{
    *memory = (struct proc_memory){pid, .mappings = g_array_ref(mappings),
                                   .own_mappings = g_array_new(FALSE, FALSE, sizeof(struct vma))};
    return open_files(memory);
}

void proc_memory_close(struct proc_memory *memory)
{
    if (!memory->mappings)
        return;
    if (memory->contents >= 0)
        close(memory->contents);
    if (memory->pagemap >= 0)
        close(memory->pagemap);
    g_array_unref(memory->mappings);
    g_array_unref(memory->own_mappings);
    *memory = (struct proc_memory){0};
}

static enum page_source source_of(const struct vma *vma, uint64_t entry)
{
    if (*vma->path == '[' &&
        (g_str_equal(vma->path, "[vdso]") || g_str_has_prefix(vma->path, "[vvar")))
        return PAGE_FROM_KERNEL;
    if (entry & PAGE_PRESENT)
        return entry & (PAGE_IN_FILE | PAGE_MAPPED_ONCE) ? PAGE_PINNABLE : PAGE_COPY_ON_WRITE;
    return vma->inode || vma->is_shared || entry & PAGE_SWAPPED ? PAGE_UNWANTED : PAGE_OF_ZEROS;
}

/* Another process cannot read the vdso's data, but linefill has the same pages. The kernel does the
 * reading, since some of them are not there. */
static bool read_own(const struct proc_memory *memory, const struct vma *vma, uint64_t address,
                     uint8_t *bytes, size_t count)
{
    const struct vma *own = vma_named(memory->own_mappings, vma->path);
    if (!own || own->end - own->start != vma->end - vma->start)
        return false;
    struct iovec from = {GSIZE_TO_POINTER(own->start + address - vma->start), count},
                 to = {bytes, count};
    return process_vm_writev(getpid(), &from, 1, &to, 1, 0) == (ssize_t)count;
}

static bool read_run(const struct proc_memory *memory, const struct vma *vma,
                     enum page_source source, uint64_t address, uint8_t *bytes, size_t count)
{
    struct iovec here = {bytes, count}, there = {GSIZE_TO_POINTER(address), count};
    if (source == PAGE_PINNABLE && vma->protection & PROT_READ)
        return process_vm_readv(memory->pid, &here, 1, &there, 1, 0) == (ssize_t)count;
    if (source == PAGE_PINNABLE || source == PAGE_COPY_ON_WRITE)
        return pread(memory->contents, bytes, count, (off_t)address) == (ssize_t)count;
    if (source == PAGE_OF_ZEROS)
        return memset(bytes, 0, count);
    return source == PAGE_FROM_KERNEL && read_own(memory, vma, address, bytes, count);
}

static bool read_entries(const struct proc_memory *memory, uint64_t address, uint64_t *entries,
                         size_t count)
{
    return pread(memory->pagemap, entries, count * sizeof *entries,
                 (off_t)(address / PAGE_BYTES * sizeof *entries)) ==
           (ssize_t)(count * sizeof *entries);
}

uint64_t proc_memory_read(const struct proc_memory *memory, const struct vma *vma, uint64_t start,
                          uint64_t wanted, uint8_t *bytes)
{
    if (!wanted)
        return 0;
    unsigned first = __builtin_ctzll(wanted), end = MOST_PAGES_READ - __builtin_clzll(wanted);
    uint64_t entries[MOST_PAGES_READ], done = 0;
    enum page_source sources[MOST_PAGES_READ];
    if (!read_entries(memory, start + first * PAGE_BYTES, entries + first, end - first))
        return 0;
    for (unsigned page = first; page < end; page++)
        sources[page] = wanted >> page & 1 ? source_of(vma, entries[page]) : PAGE_UNWANTED;
    for (unsigned page = first, count; page < end; page += count) {
        for (count = 1; page + count < end && sources[page + count] == sources[page] &&
                        sources[page] != PAGE_FROM_KERNEL;)
            count++;
        if (read_run(memory, vma, sources[page], start + page * PAGE_BYTES, bytes,
                     count * PAGE_BYTES)) {
            done |= UINT64_MAX >> (MOST_PAGES_READ - count) << page;
            bytes += count * PAGE_BYTES;
        }
    }
    return done;
}

bool proc_memory_peek(const struct proc_memory *memory, uint64_t address, void *bytes, size_t count)
{
    const struct vma *vma = vma_at(memory->mappings, address);
    uint64_t entry;
    return vma && read_entries(memory, address, &entry, 1) &&
           read_run(memory, vma, source_of(vma, entry), address, bytes, count);
}
