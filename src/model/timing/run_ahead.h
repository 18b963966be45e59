/* While a mispredicted branch waits for a miss, a real core runs on down the wrong path. Its two
 * ways soon join, so most loads there are the right ones, and their misses overlap with the
 * branch's (control independence: Rotenberg, Jacobson and Smith, 1999). That is why a hash join or
 * a breadth-first search is far faster than one miss for each misprediction.
 *
 * The right path stands in for the wrong one, until the branch resolves or the reorder buffer or
 * the scheduler is full. A load there starts its miss as soon as its address is known. What the
 * branch selects is not known: a register that is written now in one way and now in another, and
 * whatever the block after the branch stores. So a binary search gains little.
 *
 * It moves misses in time, and adds none. */
#ifndef LINEFILL_MODEL_TIMING_RUN_AHEAD_H
#define LINEFILL_MODEL_TIMING_RUN_AHEAD_H

#include "model/timing/core_state.h"

/* Where the core has got to: the block at `place` is the first after the branch. */
struct wrong_turn {
    const struct code *code;
    struct batch *batch;
    struct sample sample;
    uint32_t place, access;
    const struct event *event;
    ticks dispatched;
};

/* Fills `core->early`. */
void run_ahead(struct core *core, const struct wrong_turn *turn);

/* Names where a register's value comes from when its block ends; never 0. All counters are named
 * alike, since a compiler copies them into both arms of a branch. */
uint32_t write_origin(const struct code *code, const struct block *block, struct block_write write);

#endif
