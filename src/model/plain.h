/* The commonest accesses that the shortcut does not cover, on the commonest machines: a hit, and a
 * miss that the next level serves. They look everything up before they change anything, so that
 * the real CPU can overlap the lookups. The results equal those of access.h. */
#ifndef LINEFILL_MODEL_PLAIN_H
#define LINEFILL_MODEL_PLAIN_H

#include "model/hierarchy.h"

enum { PLAIN_SHIFT = 6, PLAIN_LINE = 1 << PLAIN_SHIFT };

/* Whether a first level is write-back and LRU, over one that keeps lines for it, both of the usual
 * shape. */
bool plain_suits(const struct hierarchy *h, const struct node *node);

/* Takes any access of the batch in hand, whose id is `id`. */
void plain_take(struct hierarchy *h, uint32_t place, uint64_t access, uint32_t id);

/* The same for a batch that is not unpacked, and whose events are not wanted. */
void plain_take_unlisted(struct hierarchy *h, uint64_t access, uint32_t id);

/* A plain miss is counted as one thing. This turns those counts into the ledger's. */
void plain_spell_out(const struct hierarchy *h, struct counts *counts);

#endif
