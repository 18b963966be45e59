/* The pass that takes a batch through the hierarchy. It does the commonest accesses itself, and
 * leaves the others to access.h, whose results it must equal:
 *
 * - a hit that the shortcut covers, about 95% of accesses;
 * - any other plain hit, and a plain miss that the next level serves. These look everything up
 *   before they change anything, so that the real CPU can overlap the lookups. */
#ifndef LINEFILL_MODEL_TUNED_H
#define LINEFILL_MODEL_TUNED_H

#include "model/hierarchy.h"

/* Puts the batch's accesses from `first` to before `end` through `core`. */
void tuned_run(struct hierarchy *h, struct caches *core, struct batch *batch, uint32_t first,
               uint32_t end);

void tuned_end_batch(struct caches *core);

#endif
