/* Why an access was slow, from what came before it in its batch. */
#ifndef LINEFILL_MODEL_ANALYSIS_MISS_CAUSES_H
#define LINEFILL_MODEL_ANALYSIS_MISS_CAUSES_H

#include "model/decode/batch.h"

/* How many accesses of one kind and size share evenly the step between two runs of an instruction,
 * as its copies in an unrolled loop do. 1 if it is alone. */
unsigned access_copies(const uint64_t *accesses, uint32_t from, uint32_t to);

/* The step that its instruction takes three times running, to or from this address, over its
 * copies. Otherwise 0. */
int64_t access_stride(const struct batch *batch, uint32_t access);

/* Whether an address lies in the object that the access in question is to. */
struct object_test {
    bool (*holds)(const void *context, uint64_t address);
    const void *context;
};

/* Whether it is a link of a chain: a load whose address was worked out from one of its own object's
 * last few lines to miss. Values are followed through registers and memory. A lookup in one array
 * by way of another is no chain, nor is the start of a scan. The batch has been timed. */
bool access_is_chained(const struct batch *batch, const struct code *code, uint32_t access,
                       unsigned line_shift, struct object_test object);

#endif
