/* From an instruction's access to the first level.
 *
 * - An access that spans lines is an access to each.
 * - A software prefetch is an access, with the cause `prefetch`.
 * - A non-temporal store flushes its line and goes to memory, once for each line that it fills.
 * - A read of a page that was never written goes to the zero page's lines. */
#ifndef LINEFILL_MODEL_ACCESS_H
#define LINEFILL_MODEL_ACCESS_H

#include "model/hierarchy.h"

/* Takes any access of the batch in hand. */
void access_take(struct hierarchy *h, uint32_t place);

/* Lets later accesses of this kind to the line in `way` take the shortcut. */
static inline void access_remember(struct hierarchy *h, struct node *node, enum op_kind kind,
                                   uint64_t address, uint64_t *way)
{
    struct shortcut *shortcut = node->shortcut;
    uint64_t access = address | access_shape(kind, 1);
    size_t place = shortcut_line_place(access, shortcut->shift);
    /* To tell the kinds of miss, a followed line's uses must be seen: all, or one now and then. */
    if (kinds_follows(&node->kinds, cache_key(*way))) {
        if (h->options.exact || shortcut->passing_count == SHORTCUT_PASSING)
            return;
        shortcut->passing[shortcut->passing_count++] = place;
    }
    bool is_fifo = node->cache.replacement == REPLACE_FIFO;
    uint64_t *stamp = is_fifo ? &shortcut->unused_stamp : cache_stamp(&node->cache, way);
    shortcut_add_line(shortcut, place, access, (struct stamps){stamp, h->page_stamp});
}

/* A load by `site` on a wrong path, just before the batch's access `place`. */
void access_wrong_path(struct hierarchy *h, struct caches *core, struct batch *batch,
                       uint32_t place, uint32_t site, uint64_t address);

/* The cause that an access of this kind has at the first level; CAUSE_COUNT if it is none there. */
enum cause access_cause(enum op_kind kind);

#endif
