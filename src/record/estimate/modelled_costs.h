/* What the model made of a program's windows, summed by instruction. A process shares them with
 * those that it forks. Where a record has an instruction's address, it holds the key of code_key.h.
 */
#ifndef LINEFILL_RECORD_ESTIMATE_MODELLED_COSTS_H
#define LINEFILL_RECORD_ESTIMATE_MODELLED_COSTS_H

#include "ledger/attribution.h"
#include "profile/cost.h"
#include "record/estimate/window_mix.h"

enum { FLOWS_ON = 0, FLOWS_AWAY = UINT8_MAX };

struct modelled_instruction {
    uint64_t key;
    struct packed_cost *cost;
    uint8_t flow; /* one of those two, or at a block's end the bytes to the next instruction */
    bool is_system_call;
};

struct modelled_costs {
    unsigned references;
    GMutex
        lock; /* for all that follows: a process may be reported while its relative has a window */
    GArray *instructions;    /* struct modelled_instruction, by key */
    GPtrArray *objects;      /* struct record_object; an id is the index */
    GHashTable *touches;     /* a set of struct record_touch */
    GHashTable *contentions; /* a set of struct record_contention */
    GPtrArray *trials;       /* struct record_trial */
    GPtrArray *mixes;        /* struct window_mix, of the latest windows */
    GArray *edges;
};

struct modelled_costs *modelled_costs_new(void);
struct modelled_costs *modelled_costs_ref(struct modelled_costs *modelled);
void modelled_costs_unref(struct modelled_costs *modelled);

/* NULL if no window ran it. */
const struct modelled_instruction *modelled_at(const struct modelled_costs *modelled, uint64_t key);

/* The one just before it in memory, if that may go on to it; else NULL. */
const struct modelled_instruction *modelled_above(const struct modelled_costs *modelled,
                                                  const struct modelled_instruction *instruction);

/* Takes one window's records, each `weight` times. */
struct window_results;

struct window_results *window_results_new(struct modelled_costs *modelled,
                                          const struct window *window, unsigned weight);
void window_results_free(struct window_results *results);
struct record_sink window_results_sink(struct window_results *results);

/* Adds their costs to the program's. Returns the window's instructions. For `later_pace`, see
 * struct window_mix. */
uint64_t window_results_commit(struct window_results *results, struct window_pace *later_pace);

#endif
