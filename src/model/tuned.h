/* The loops that take accesses through the hierarchy. They serve those that the shortcut covers,
 * about 95%, and pass the others on. */
#ifndef LINEFILL_MODEL_TUNED_H
#define LINEFILL_MODEL_TUNED_H

#include "model/hierarchy.h"

/* Puts the batch's accesses from `first` to before `end` through `core`. */
void tuned_run(struct hierarchy *h, struct caches *core, struct batch *batch, uint32_t first,
               uint32_t end);

/* As batch_unpack and tuned_run in one, for a batch whose accesses and events nothing will read. It
 * takes under half the instructions of the two. */
const uint64_t *tuned_stream(struct hierarchy *h, struct caches *core, struct batch *batch,
                             const uint64_t *words, const uint64_t *end, unsigned watch);

void tuned_end_batch(struct caches *core);

#endif
