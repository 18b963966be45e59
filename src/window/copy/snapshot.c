#include "window/copy/snapshot.h"

#include <string.h>
#include <sys/mman.h>

enum {
    GROUP_PAGES = MOST_PAGES_READ,
    GROUP_BYTES = GROUP_PAGES * PAGE_BYTES,
    CONSTANT_SLOTS = (32 << 20) / PAGE_BYTES,
    VARYING_SLOTS = (64 << 20) / PAGE_BYTES, /* twice a large last-level cache */
    FIRST_TOUCHED_SLOTS = 1024,              /* about as many faults as fit in a pause */
    MOST_TOUCHED_SLOTS = 4096,
    FAULT_AROUND_PAGES = 16, /* of constants, as the kernel's own */
    DENSITY = 4,             /* a fault costs as much as reading several pages more */
    MOST_STRIDES_AHEAD = 64,
    FAULTS_TO_FIND_STRIDE = 8,
    MOST_MAPPINGS_US = 1000, /* that reading them again may add to a pause */
    MOST_LATE_READS = 5000,  /* of a mapping: down a column of a large matrix, and back */
    FIRST_COMPARISONS = 32,  /* before a mapping is taken to stay as it was */
    COMPARISONS_PER_CHANGE = 32,
    LATE_READS_PER_COMPARISON = 8,
};

struct mapping_use {
    uint64_t last_address, stride; /* of its faults */
    unsigned strides_ahead;
    unsigned irregular_faults; /* in a row */
    /* Pages that were read earlier are compared with the program's, a few at a time. */
    guint next_run;
    unsigned compared, changed, late_reads;
};

struct snapshot *snapshot_new(void)
{
    struct shared_memory slots;
    if (!shared_memory_open(&slots, "linefill-snapshot",
                            (size_t)(CONSTANT_SLOTS + VARYING_SLOTS) * PAGE_BYTES))
        return NULL;
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){.slots = slots,
                                  .runs = g_array_new(FALSE, FALSE, sizeof(struct page_run)),
                                  .mapping_uses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    snapshot_end(snapshot);
    shared_memory_close(&snapshot->slots);
    g_array_unref(snapshot->runs);
    g_hash_table_unref(snapshot->mapping_uses);
    g_free(snapshot);
}

static uint8_t *bytes_of(const struct snapshot *snapshot, uint32_t slot)
{
    return snapshot->slots.bytes + (size_t)slot * PAGE_BYTES;
}

const uint8_t *snapshot_page(const struct snapshot *snapshot, uint64_t address)
{
    const uint64_t *slot = int_map_find(&snapshot->slot_of, address / PAGE_BYTES);
    return slot ? bytes_of(snapshot, *slot) : NULL;
}

static uint64_t held_in_group(const struct snapshot *snapshot, uint64_t address)
{
    const uint64_t *pages = int_map_find(&snapshot->held, address / GROUP_BYTES);
    return pages ? *pages : 0;
}

static bool is_constant(const struct vma *vma)
{
    return vma->inode && !vma->is_shared && !(vma->protection & PROT_WRITE);
}

static void index_run(struct snapshot *snapshot, const struct page_run *run)
{
    for (uint32_t i = 0; i < run->pages; i++) {
        uint64_t page = run->address / PAGE_BYTES + i;
        *int_map_get(&snapshot->slot_of, page) = run->slot + i;
        *int_map_get(&snapshot->held, page / GROUP_PAGES) |= UINT64_C(1) << page % GROUP_PAGES;
    }
}

static bool is_still_mapped(const struct snapshot *snapshot, const struct page_run *run)
{
    const struct vma *vma = vma_at(snapshot->memory.mappings, run->address);
    return vma && is_constant(vma) && vma->inode == run->inode &&
           vma->protection == run->protection &&
           vma->file_offset + run->address - vma->start == run->file_offset &&
           run->address + run->pages * PAGE_BYTES <= vma->end;
}

/* One library may have taken another's place, and then all start afresh. */
static void keep_constants(struct snapshot *snapshot)
{
    struct page_run *runs = (struct page_run *)snapshot->runs->data;
    bool are_valid = snapshot->constant_slots + GROUP_PAGES <= CONSTANT_SLOTS;
    guint kept = 0;
    for (guint i = 0; are_valid && i < snapshot->runs->len; i++) {
        if (runs[i].slot >= CONSTANT_SLOTS)
            continue;
        are_valid = is_still_mapped(snapshot, &runs[i]);
        runs[kept++] = runs[i];
    }
    g_array_set_size(snapshot->runs, are_valid ? kept : 0);
    snapshot->constant_slots = are_valid ? snapshot->constant_slots : 0;
    for (guint i = 0; i < snapshot->runs->len; i++)
        index_run(snapshot, &runs[i]);
}

static void touch_slots(struct snapshot *snapshot, uint32_t first, uint32_t *touched,
                        uint32_t wanted)
{
    for (; *touched < wanted; ++*touched)
        (void)*(volatile uint8_t *)bytes_of(snapshot, first + *touched);
}

/* Our own page faults would take up much of the pause. */
static void prepare_slots(struct snapshot *snapshot)
{
    touch_slots(snapshot, 0, &snapshot->touched_constants,
                MIN(snapshot->constant_slots + FIRST_TOUCHED_SLOTS, CONSTANT_SLOTS));
    touch_slots(snapshot, CONSTANT_SLOTS, &snapshot->touched_varying,
                CLAMP(2 * snapshot->varying_slots, FIRST_TOUCHED_SLOTS, MOST_TOUCHED_SLOTS));
    snapshot->varying_slots = 0;
}

bool snapshot_begin(struct snapshot *snapshot, pid_t tid)
{
    prepare_slots(snapshot);
    int64_t began_us = g_get_monotonic_time();
    if (!proc_memory_open(&snapshot->memory, tid))
        return false;
    snapshot->mappings_us = g_get_monotonic_time() - began_us;
    snapshot_expect_new_mappings(snapshot);
    keep_constants(snapshot);
    return true;
}

void snapshot_end(struct snapshot *snapshot)
{
    proc_memory_close(&snapshot->memory);
    int_map_clear(&snapshot->slot_of);
    int_map_clear(&snapshot->held);
    g_hash_table_remove_all(snapshot->mapping_uses);
}

void snapshot_expect_new_mappings(struct snapshot *snapshot)
{
    snapshot->may_reread_mappings = snapshot->mappings_us <= MOST_MAPPINGS_US;
}

static uint64_t bits_between(uint64_t first, uint64_t end)
{
    return first < end ? UINT64_MAX >> (GROUP_PAGES - (end - first)) << first : 0;
}

static void add_run(struct snapshot *snapshot, const struct vma *vma, uint64_t address,
                    uint32_t slot, uint32_t pages)
{
    struct page_run run = {address,         slot,       pages,
                           vma->protection, vma->inode, vma->file_offset + address - vma->start};
    g_array_append_val(snapshot->runs, run);
    index_run(snapshot, &run);
}

/* Those of the group's `wanted` pages that lie in the mapping. */
static void read_pages(struct snapshot *snapshot, const struct vma *vma, uint64_t start,
                       uint64_t wanted)
{
    bool is_kept = is_constant(vma) && snapshot->constant_slots + GROUP_PAGES <= CONSTANT_SLOTS;
    uint32_t *used = is_kept ? &snapshot->constant_slots : &snapshot->varying_slots;
    uint32_t first_slot = is_kept ? 0 : CONSTANT_SLOTS;
    if (!is_kept && *used + GROUP_PAGES > VARYING_SLOTS)
        return;
    wanted &= ~held_in_group(snapshot, start) &
              bits_between((MAX(vma->start, start) - start) / PAGE_BYTES,
                           MIN((vma->end - start) / PAGE_BYTES, GROUP_PAGES));
    uint64_t read = proc_memory_read(&snapshot->memory, vma, start, wanted,
                                     bytes_of(snapshot, first_slot + *used));
    while (read) {
        unsigned first = __builtin_ctzll(read);
        unsigned count = ~(read >> first) ? __builtin_ctzll(~(read >> first)) : GROUP_PAGES;
        add_run(snapshot, vma, start + first * PAGE_BYTES, first_slot + *used, count);
        *used += count;
        read &= ~bits_between(first, first + count);
    }
}

/* The largest aligned part of the group that is densely used, or all of it next to a full group. It
 * is at least a few pages where no stride says which are wanted. */
static uint64_t pages_around(const struct snapshot *snapshot, const struct vma *vma,
                             const struct mapping_use *use, uint64_t address)
{
    if (!~held_in_group(snapshot, address - GROUP_BYTES) ||
        !~held_in_group(snapshot, address + GROUP_BYTES))
        return UINT64_MAX;
    uint64_t held = held_in_group(snapshot, address), page = address / PAGE_BYTES % GROUP_PAGES;
    unsigned least = is_constant(vma)                                 ? FAULT_AROUND_PAGES
                     : use->irregular_faults >= FAULTS_TO_FIND_STRIDE ? DENSITY
                                                                      : 1;
    for (unsigned count = GROUP_PAGES;; count /= DENSITY) {
        uint64_t part = bits_between(page - page % count, page - page % count + count);
        if (count == least || (unsigned)__builtin_popcountll(held & part) * DENSITY >= count)
            return part;
    }
}

static const struct vma *readable_vma(const struct snapshot *snapshot, uint64_t address)
{
    const struct vma *vma = vma_at(snapshot->memory.mappings, address);
    return vma && vma->protection ? vma : NULL;
}

static struct mapping_use *use_of(struct snapshot *snapshot, const struct vma *vma)
{
    void *key = GSIZE_TO_POINTER(vma->start);
    struct mapping_use *use = g_hash_table_lookup(snapshot->mapping_uses, key);
    if (!use)
        g_hash_table_insert(snapshot->mapping_uses, key, use = g_new0(struct mapping_use, 1));
    return use;
}

/* As a stride prefetcher does, for a walk that meets a new page at every step. */
static void read_ahead(struct snapshot *snapshot, const struct vma *vma, uint64_t address)
{
    struct mapping_use *use = use_of(snapshot, vma);
    bool repeats = address - use->last_address == use->stride;
    use->strides_ahead = repeats ? MIN(2 * use->strides_ahead + 1, MOST_STRIDES_AHEAD) : 0;
    use->irregular_faults = repeats ? 0 : use->irregular_faults + 1;
    use->stride = address - use->last_address;
    for (unsigned i = 0;
         i < use->strides_ahead && address + use->stride - vma->start < vma->end - vma->start;
         i++) {
        address += use->stride;
        read_pages(snapshot, vma, address - address % GROUP_BYTES,
                   UINT64_C(1) << address / PAGE_BYTES % GROUP_PAGES);
    }
    use->last_address = address;
}

static bool read_around(struct snapshot *snapshot, const struct vma *vma, uint64_t address)
{
    if (snapshot_page(snapshot, address))
        return false;
    read_pages(snapshot, vma, address - address % GROUP_BYTES,
               pages_around(snapshot, vma, use_of(snapshot, vma), address));
    read_ahead(snapshot, vma, address);
    return snapshot_page(snapshot, address);
}

bool snapshot_read(struct snapshot *snapshot, uint64_t address)
{
    if (!readable_vma(snapshot, address) && snapshot->may_reread_mappings) {
        snapshot->may_reread_mappings = false;
        proc_memory_reread_mappings(&snapshot->memory);
    }
    const struct vma *vma = readable_vma(snapshot, address);
    return vma && read_around(snapshot, vma, address);
}

void snapshot_expect(struct snapshot *snapshot, uint64_t start, uint64_t pages)
{
    while (pages) {
        uint64_t first = __builtin_ctzll(pages), end = first + 1;
        const struct vma *vma = readable_vma(snapshot, start + first * PAGE_BYTES);
        if (vma) {
            read_pages(snapshot, vma, start, pages);
            end = MIN((vma->end - start) / PAGE_BYTES, GROUP_PAGES);
        }
        pages &= ~bits_between(first, end);
    }
}

/* Half of the room is left for what the copy turns out to need. */
void snapshot_expect_code(struct snapshot *snapshot)
{
    const GArray *mappings = snapshot->memory.mappings;
    for (guint i = 0; i < mappings->len; i++) {
        const struct vma *vma = &g_array_index(mappings, struct vma, i);
        for (uint64_t start = vma->start - vma->start % GROUP_BYTES;
             is_constant(vma) && vma->protection & PROT_EXEC && start < vma->end &&
             snapshot->constant_slots < CONSTANT_SLOTS / 2;
             start += GROUP_BYTES)
            read_pages(snapshot, vma, start, UINT64_MAX);
    }
}

/* A page that has gone since is left with other bytes: the program no longer uses it. */
static void refresh_run(struct snapshot *snapshot, const struct page_run *run)
{
    const struct vma *vma = vma_at(snapshot->memory.mappings, run->address);
    uint64_t all = bits_between(0, run->pages);
    uint8_t *bytes = bytes_of(snapshot, run->slot);
    if (proc_memory_read(&snapshot->memory, vma, run->address, all, bytes) == all)
        return;
    for (uint64_t at = 0; at < (uint64_t)run->pages * PAGE_BYTES; at += PAGE_BYTES)
        proc_memory_read(&snapshot->memory, vma, run->address + at, 1, bytes + at);
}

bool snapshot_refresh(struct snapshot *snapshot, int64_t deadline_us)
{
    for (guint i = 0; i < snapshot->runs->len; i++) {
        const struct page_run *run = &g_array_index(snapshot->runs, struct page_run, i);
        if (g_get_monotonic_time() >= deadline_us)
            return false;
        if (run->slot >= CONSTANT_SLOTS)
            refresh_run(snapshot, run);
    }
    return true;
}

/* Takes the mapping's runs in turn, and the pages of each in a scattered order. False if it has
 * none. */
static bool compare_a_page(const struct snapshot *snapshot, const struct vma *vma,
                           struct mapping_use *use)
{
    for (guint tries = 0; tries < snapshot->runs->len; tries++) {
        const struct page_run *run =
            &g_array_index(snapshot->runs, struct page_run, use->next_run++ % snapshot->runs->len);
        if (run->address < vma->start || run->address >= vma->end)
            continue;
        uint64_t address = run->address + scramble(++use->compared) % run->pages * PAGE_BYTES;
        uint8_t now[PAGE_BYTES];
        use->changed += !proc_memory_peek(&snapshot->memory, address, now, sizeof now) ||
                        memcmp(now, snapshot_page(snapshot, address), sizeof now) != 0;
        return true;
    }
    return false;
}

/* The kernel joins neighbouring mappings, so a few pages may change in one that is only read. */
static bool stays_as_it_was(struct snapshot *snapshot, const struct vma *vma)
{
    struct mapping_use *use = use_of(snapshot, vma);
    while (use->compared < FIRST_COMPARISONS + use->late_reads / LATE_READS_PER_COMPARISON)
        if (!compare_a_page(snapshot, vma, use))
            return false;
    return ++use->late_reads <= MOST_LATE_READS &&
           use->changed * COMPARISONS_PER_CHANGE <= use->compared;
}

bool snapshot_read_late(struct snapshot *snapshot, uint64_t address)
{
    const struct vma *vma = readable_vma(snapshot, address);
    return vma &&
           (is_constant(vma) || vma->protection & PROT_EXEC || stays_as_it_was(snapshot, vma)) &&
           read_around(snapshot, vma, address);
}
