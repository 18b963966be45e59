/* Stretches of memory that do not overlap, each part of an object. For things that are large and
 * few: mappings, stacks, big blocks. */
#ifndef LINEFILL_MODEL_ANALYSIS_RANGES_H
#define LINEFILL_MODEL_ANALYSIS_RANGES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;
    uint64_t origin; /* where it started before it was trimmed */
    uint32_t owner;
    bool is_live; /* a freed block stays until something covers it */
};

/* Hears of the live bytes that an owner has lost. */
struct loss_listener {
    void (*lose)(void *context, uint32_t owner, uint64_t bytes);
    void *context;
};

struct ranges {
    GTree *tree;
    struct range *latest; /* that was found */
    struct loss_listener listener;
};

/* The listener may be all zeros. */
void ranges_init(struct ranges *ranges, struct loss_listener listener);
void ranges_destroy(struct ranges *ranges);

/* Trims, splits or removes whatever lies between the two. */
void ranges_clear(struct ranges *ranges, uint64_t start, uint64_t end);

/* It covers what was there. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t owner);

/* NULL if there is none. */
struct range *ranges_find(struct ranges *ranges, uint64_t address);

#endif
