/* A set of the code that windows have run, by the keys of record/estimate/code_key.h. */
#ifndef LINEFILL_RECORD_SCHEDULE_COVERAGE_H
#define LINEFILL_RECORD_SCHEDULE_COVERAGE_H

#include "base/containers/int_map.h"
#include "window/window.h"

/* All zeros is an empty one. */
struct coverage {
    struct int_map bytes; /* a bit for each, by 64s */
};

/* The code that runs after its warm-up. `gained`, unless NULL, gets the part that is new. */
void coverage_add(struct coverage *coverage, const struct window *window, struct coverage *gained);
void coverage_clear(struct coverage *coverage);

bool coverage_has(const struct coverage *coverage, uint64_t key);

#endif
