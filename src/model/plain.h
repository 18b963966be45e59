/* The commonest accesses that the shortcut does not cover: a plain hit, and a plain miss that the
 * next level serves. They look everything up before they change anything, so that the real CPU can
 * overlap the lookups. The results equal those of access.h, which takes all the others. */
#ifndef LINEFILL_MODEL_PLAIN_H
#define LINEFILL_MODEL_PLAIN_H

#include "model/hierarchy.h"

/* Takes any access of the batch in hand. */
void plain_take(struct hierarchy *h, uint32_t place);

#endif
