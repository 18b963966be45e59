#include "mappings.h"

#include "capture/producer/producer.h"
#include "moved_text.h"
#include "private.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vki.h"

enum { MAX_ALLOCATORS = 4 * MAX_HOOKS };

static struct hook allocators[MAX_ALLOCATORS];
static UInt allocator_count;
static Bool mapping_is_shared;

void mappings_expect(Bool shared)
{
    mapping_is_shared = shared;
}

const struct hook *mappings_allocator_at(Addr address)
{
    for (UInt i = 0; i < allocator_count; i++)
        if (allocators[i].address == address)
            return &allocators[i];
    return NULL;
}

static void forget_allocators(Addr start, SizeT bytes)
{
    for (UInt i = allocator_count; i-- > 0;)
        if (allocators[i].address - start < bytes)
            allocators[i] = allocators[--allocator_count];
}

/* Valgrind trusts code from a file not to change, and would run a stale copy. */
static void watch_for_rewrites(Addr start, SizeT bytes)
{
    private_check_all_code(start, bytes);
    producer_notice(NOTICE_REWRITABLE_CODE, 0, "");
}

/* Valgrind keeps the name that a file had when it was mapped. One that has lost its name is marked
 * as the kernel marks it. */
static const HChar *present_path(const NSegment *segment, const HChar *path)
{
    static HChar marked[REQUEST_MAX_PATH];
    struct vg_stat status;
    if (sr_isError(VG_(stat)(path, &status)) || status.ino == segment->ino)
        return path;
    VG_(snprintf)(marked, sizeof marked, "%s (deleted)", path);
    return marked;
}

static void report(Addr start, SizeT bytes, UInt flags)
{
    const NSegment *segment = VG_(am_find_nsegment)(start);
    const HChar *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    if (!segment || segment->kind != SkAnonC)
        flags &= ~MAPPED_ZEROED;
    ULong offset = path ? segment->offset + (start - segment->start) : 0;
    if (path && (flags & MAPPED_CODE)) {
        moved_text_remember(start, bytes);
        path = present_path(segment, path);
    }
    forget_allocators(start, bytes);
    const struct hook *hook = producer_map(start, bytes, flags, offset, path ? path : "");
    for (; hook->address && allocator_count < MAX_ALLOCATORS; hook++)
        allocators[allocator_count++] = *hook;
}

static Bool is_file(Addr address)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    return segment && segment->kind == SkFileC;
}

static void on_startup(Addr start, SizeT bytes, Bool readable, Bool writable, Bool executable,
                       ULong debug_info)
{
    Bool is_stack = (Addr)VG_(client_envp) - start < bytes;
    report(start, bytes, (executable ? MAPPED_CODE : 0) | (is_stack ? 0 : MAPPED_ZEROED));
}

static void on_mmap(Addr start, SizeT bytes, Bool readable, Bool writable, Bool executable,
                    ULong debug_info)
{
    if (executable && (writable || mapping_is_shared) && is_file(start))
        watch_for_rewrites(start, bytes);
    report(start, bytes, (executable ? MAPPED_CODE : 0) | (mapping_is_shared ? 0 : MAPPED_ZEROED));
}

static void on_mprotect(Addr start, SizeT bytes, Bool readable, Bool writable, Bool executable)
{
    if (!executable || !is_file(start))
        return;
    /* Whether another mapping can write it is not known here. */
    watch_for_rewrites(start, bytes);
    report(start, bytes, MAPPED_CODE);
}

static void on_brk(Addr start, SizeT bytes, ThreadId thread)
{
    Addr first = VG_PGROUNDUP(start), end = VG_PGROUNDUP(start + bytes);
    if (first < end)
        producer_map(first, end - first, MAPPED_ZEROED, 0, "");
}

static void on_remap(Addr from, Addr to, SizeT bytes)
{
    report(to, bytes, MAPPED_ZEROED);
    stream_put_range(&producer_stream, STREAM_MEMORY, MEMORY_KERNEL_WROTE, to, bytes);
}

static void on_munmap(Addr start, SizeT bytes)
{
    forget_allocators(start, bytes);
    stream_put_range(&producer_stream, STREAM_MEMORY, MEMORY_UNMAPPED, start, bytes);
}

static void on_kernel_write(CorePart part, ThreadId thread, Addr start, SizeT bytes)
{
    stream_put_range(&producer_stream, STREAM_MEMORY, MEMORY_KERNEL_WROTE, start, bytes);
}

void mappings_track(void)
{
    VG_(track_new_mem_startup)(on_startup);
    VG_(track_new_mem_mmap)(on_mmap);
    VG_(track_change_mem_mprotect)(on_mprotect);
    VG_(track_new_mem_brk)(on_brk);
    VG_(track_copy_mem_remap)(on_remap);
    VG_(track_die_mem_munmap)(on_munmap);
    VG_(track_post_mem_write)(on_kernel_write);
}
