/* Says on whose behalf, when and on which data the time was spent. It changes no count.
 *
 *   follow.c    every batch: the shadow stack (calls.c) and the address space (space.c, heap.c)
 *   attribution.c    timed batches: call chains, objects, access patterns (causes.c), line_use.c
 *   timeline.c  time over the run */
#ifndef LINEFILL_MODEL_ANALYSIS_ANALYSIS_H
#define LINEFILL_MODEL_ANALYSIS_ANALYSIS_H

#include "ledger/record.h"
#include "model/analysis/address_space.h"
#include "model/common/program.h"
#include "model/decode/batch.h"

struct analysis;

struct analysis *analysis_new(const struct code *code, bool exact);
void analysis_free(struct analysis *analysis);

/* Hears a well-formed message, other than a run, after the rest of the model has. `batch` is the
 * running thread's. */
void analysis_read_message(struct analysis *analysis, struct batch *batch, const uint64_t *message);

void analysis_add_program(struct analysis *analysis, const struct model_program *program);

/* A signal has interrupted `site`. No batch of the thread's is waiting. */
void analysis_enter_handler(struct analysis *analysis, uint32_t thread, uint64_t stack,
                            uint32_t site);

/* For a batch that has been through its passes. `weight` is 0 if it was not timed. */
void analysis_add_batch(struct analysis *analysis, const struct batch *batch, double weight,
                        bool is_counted);

/* As of the end of the latest batch. */
struct location analysis_locate(struct analysis *analysis, uint64_t address);

const struct space_object *analysis_object(const struct analysis *analysis, uint32_t id);

/* NULL if the instruction was never seen to touch the object. */
const struct access_samples *analysis_samples(const struct analysis *analysis, uint32_t site,
                                              uint32_t object);

/* Drops what was seen so far, and keeps the stacks and the heap. */
void analysis_forget(struct analysis *analysis);

/* Puts the records of ledger/attribution.h. */
void analysis_report(const struct analysis *analysis, uint32_t image,
                     const struct record_sink *sink);

#endif
