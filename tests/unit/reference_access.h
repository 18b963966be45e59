/* One access in the reference model: translation, other cores, the first level and prefetchers. */
#ifndef LINEFILL_TESTS_REFERENCE_ACCESS_H
#define LINEFILL_TESTS_REFERENCE_ACCESS_H

#include "reference_levels.h"

void naive_access(struct reference *r, enum op_kind kind, struct stream_range range);

#endif
