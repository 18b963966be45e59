/* The pages of the program that a window uses, as they were when it began.
 *
 * They are read one by one as a copy asks for them, while the program is paused. Once it has gone
 * on, it has made the writes that the copy is about to make. So a page is then read only if it is
 * code or a file's constants, or if its mapping is seen to stay as it was.
 *
 * One snapshot serves all the windows of a program in turn, and keeps the code between them. */
#ifndef LINEFILL_WINDOW_COPY_SNAPSHOT_H
#define LINEFILL_WINDOW_COPY_SNAPSHOT_H

#include "base/containers/int_map.h"
#include "base/shared_memory.h"
#include "window/proc/memory.h"

/* Pages that lie together both in the program and in the snapshot's file. */
struct page_run {
    uint64_t address;
    uint32_t slot, pages;
    int protection;
    uint64_t inode, file_offset; /* of constant pages */
};

struct snapshot {
    struct proc_memory memory;
    struct shared_memory slots;
    GArray *runs;           /* struct page_run, in the order in which they were read */
    uint32_t varying_slots; /* the pages that are not kept */
    /* The rest is private. */
    struct int_map slot_of;   /* by page number */
    struct int_map held;      /* a bit for each page, by groups of 64 */
    GHashTable *mapping_uses; /* by the mapping's start */
    uint32_t constant_slots, touched_constants, touched_varying;
    bool may_reread_mappings;
    int64_t mappings_us; /* that reading them takes */
};

/* NULL, with errno, on failure. */
struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snapshot);

/* Before the pause. `tid` is any thread of the program. On failure it sets errno. */
bool snapshot_begin(struct snapshot *snapshot, pid_t tid);
void snapshot_end(struct snapshot *snapshot);

/* While the program is paused: adds the page at `address`, and neighbours if many near it have been
 * wanted. False if it is held already, or cannot be had. */
bool snapshot_read(struct snapshot *snapshot, uint64_t address);

/* Before the pause: adds the pages from `start` that have a bit in `pages`, so that a copy can map
 * them meanwhile. */
void snapshot_expect(struct snapshot *snapshot, uint64_t start, uint64_t pages);

/* Before the pause: adds the code that the program has in memory, as far as there is room. */
void snapshot_expect_code(struct snapshot *snapshot);

/* At the start of the pause: reads those again. False if the deadline comes first. */
bool snapshot_refresh(struct snapshot *snapshot, int64_t deadline_us);

/* After the program has run on in the middle of a pause. */
void snapshot_expect_new_mappings(struct snapshot *snapshot);

/* As snapshot_read, once the program has gone on. */
bool snapshot_read_late(struct snapshot *snapshot, uint64_t address);

/* NULL if it is not held. */
const uint8_t *snapshot_page(const struct snapshot *snapshot, uint64_t address);

#endif
