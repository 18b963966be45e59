/* The core says how long a batch takes, in one pass in program order.
 *
 * An instruction enters `width` a cycle, once it has room in the reorder buffer, the scheduler and
 * its queue. Each op starts when its sources are ready, so independent misses overlap and dependent
 * ones do not: that is the memory-level parallelism. A basic block takes at least as long as its
 * busiest execution ports do. An in-order core lets nothing pass an op that is not ready. A load
 * takes the data of a recent store that holds all its bytes. One that overlaps such a store only in
 * part waits until that has retired and reached the cache (AMD's Software Optimization Guide,
 * 25112, 5.5). Stores reach the cache in order, after they retire, and take longer for each line
 * that the one before did not write. Loads that straddle two lines go at a rate of their own, and
 * so do lines of code that miss. With ordered loads, a load also waits for the address of every
 * older store. Otherwise it does so for `store_wait` runs after it has overtaken a store to its own
 * word, as the memory dependence predictors of real cores make it. After a mispredicted branch
 * nothing enters until it has resolved, though misses may start early (run_ahead.h). Nor does it
 * after a machine clear, when another core takes a line from under loads that are in flight, until
 * all older instructions have retired.
 *
 * Time is charged as instructions retire, to the oldest unfinished one. The part by which a load is
 * later than a hit is its stall. While the store queue is full, the stall is the store's that
 * blocks it. The state carries over batches that are not timed, so a timed one starts warm. */
#ifndef LINEFILL_MODEL_TIMING_CORE_H
#define LINEFILL_MODEL_TIMING_CORE_H

#include "model/timing/core_state.h"

struct core *core_new(const struct machine *machine);

/* Times a batch whose events and mispredictions are known, into its counts. */
void core_time(struct core *core, const struct code *code, struct batch *batch,
               struct sample sample);

#endif
