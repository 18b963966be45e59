/* Tries fixes to data on the run's own work, and reports how long each block took with and without
 * them. model/bottleneck/ does the same for fixes to code.
 *
 *   excerpt.c          keeps a sample of the timed batches
 *   access_summary.c   finds strides, gathers and chains in one
 *   residency.c        and what the caches held when it began
 *   layout_fixes.c     change its accesses as a fix would
 *   order_fixes.c
 *   latency_fixes.c
 *   replay.c           runs it again */
#ifndef LINEFILL_MODEL_WHAT_IF_WHAT_IF_H
#define LINEFILL_MODEL_WHAT_IF_WHAT_IF_H

#include "model/what_if/trial.h"

/* Puts RECORD_TRIALs. */
void what_if_report(const struct excerpts *excerpts, struct finished_run run);

#endif
