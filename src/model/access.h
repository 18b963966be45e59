/* From an instruction's access to the first level.
 *
 * - An access that spans lines is an access to each.
 * - A software prefetch is an access, with the cause `prefetch`.
 * - A non-temporal store flushes its line and goes to memory, once for each line that it fills.
 * - A read of a page that was never written goes to the zero page's lines. */
#ifndef LINEFILL_MODEL_ACCESS_H
#define LINEFILL_MODEL_ACCESS_H

#include "model/hierarchy.h"

/* Puts the batch's accesses from `first` to before `end` through `core`. */
void access_run(struct hierarchy *h, struct caches *core, struct batch *batch, uint32_t first,
                uint32_t end);

/* A load by `site` on a wrong path, just before the batch's access `place`. */
void access_wrong_path(struct hierarchy *h, struct caches *core, struct batch *batch,
                       uint32_t place, uint32_t site, uint64_t address);

void access_end_batch(struct caches *core);

/* The cause that an access of this kind has at the first level; CAUSE_COUNT if it is none there. */
enum cause access_cause(enum op_kind kind);

#endif
