/* What one window ran, in proportion: the part of its results that is not summed with the others'.
 */
#ifndef LINEFILL_RECORD_ESTIMATE_WINDOW_MIX_H
#define LINEFILL_RECORD_ESTIMATE_WINDOW_MIX_H

#include "window/window.h"

/* Instructions that follow one another, and ran equally often. */
struct mix_part {
    uint64_t key; /* of the first */
    float runs, instructions, cycles;
};

struct window_mix {
    GArray *parts;               /* by key */
    double instructions, cycles; /* as modelled */
    double weight;
    bool is_steady;          /* its second half ran much the same as its first */
    struct window_pace pace; /* just after the pause */
    /* A GAtomicRcBox with the pace of the same code later on, which may still be added to; or NULL.
     */
    struct window_pace *later_pace;
    double pause_share; /* of the logarithm of a slowdown, which the pause itself may have caused */
    double refill_cycles; /* the window's */
};

/* A way from the end of one block to the start of another. */
struct edge {
    uint64_t to, from; /* keys: of a first instruction, and of a last */
    double count;
};

struct window_mix *window_mix_new(const struct window *window, double weight,
                                  struct window_pace *later_pace);
void window_mix_free(void *mix);

/* In the order of their keys. `starts_part` if it does not follow the one before. */
void window_mix_add(struct window_mix *mix, struct mix_part instruction, bool starts_part);

/* Adds the window's common edges, each `weight` times, to an array that stays sorted by `to`. */
void edges_add_window(GArray *edges, const struct window *window, double weight);

#endif
