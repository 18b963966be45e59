/* The model of one process: it takes a stream, and gives the ledger of each instruction.
 * It does no I/O and has no globals. */
#ifndef LINEFILL_MODEL_MODEL_H
#define LINEFILL_MODEL_MODEL_H

#include "ledger/record.h"
#include "machine/machine.h"
#include "model/common/options.h"
#include "model/common/program.h"
#include "stream/writer.h"

#include <glib.h>

struct model;

struct model *model_new(const struct machine *machine, const struct model_options *options);
void model_free(struct model *model);

/* Reads whole messages. False if they are malformed; the model then ignores all further ones. */
bool model_consume(struct model *model, const uint64_t *words, size_t count);

/* A writer that feeds this model, for streams made in the same process. The model owns it, and
 * drains it before it answers a question. STREAM_START may be left out. */
struct stream_writer *model_writer(struct model *model);

/* For `only_function`: the address at which such a function is entered. */
void model_add_function(struct model *model, uint64_t entry);

/* So that its variables are told apart. Everything is copied. */
void model_add_program(struct model *model, const struct model_program *program);

/* For what is written from now on. They start enabled. */
void model_enable_prefetchers(struct model *model, bool are_enabled);

struct model_notice {
    enum notice kind;
    uint64_t value;
    char *text;
};

/* As of the last whole batch. Asking changes nothing. */
struct model_status {
    uint32_t pid;
    uint64_t instructions;
    bool is_complete;
    bool is_marked; /* it has met LINEFILL_BEGIN */
    bool function_ran;
    const struct model_notice *notices;
    unsigned notice_count;
};

struct model_status model_status(const struct model *model);

uint64_t model_instructions(struct model *model);

/* The uint64_t addresses of the instructions that have no file. The caller frees it. */
GArray *model_generated_code(const struct model *model);

/* The running thread's clock, in cycles. Only under `exact` does it cover the whole run. */
double model_cycles(struct model *model);

/* Ends the run, and puts all of the image's records. Only model_free may follow. */
void model_report(struct model *model, uint32_t image, const struct record_sink *sink);

/* The metrics that a model of this machine counts. */
struct metric_set model_metrics(const struct machine *machine, bool exact);

#endif
