/* The two searches through a set's ways, in portable C and in SIMD. */
#ifndef LINEFILL_MODEL_WAYS_H
#define LINEFILL_MODEL_WAYS_H

#include <stdbool.h>
#include <stdint.h>

enum { TAG_FLAGS = 0x7f }; /* a tag's low bits, which a match ignores */

struct way_search {
    /* The way whose tag is `tag`, or -1. At most one is. */
    int (*match)(const uint64_t *tags, uint32_t ways, uint64_t tag);
    /* The first way with the least stamp. Stamps are under 2^56. */
    uint32_t (*oldest)(const uint64_t *stamps, uint32_t ways);
};

/* The fastest that this CPU has for so many ways. */
struct way_search way_search_for(uint32_t ways, bool portable);

#endif
