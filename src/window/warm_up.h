/* Decides what the caches and the TLB held when a window began, which the window cannot show.
 *
 * Its start only warms the model, and is not counted. That serves the first level. For the others,
 * some of the lines that it touches are loaded beforehand. None are if they overflow the last level
 * within half the window: the warm-up then lasts until they do.
 *
 * Otherwise each region's lines fall in two classes. Those in steady use are the ones that an
 * earlier window touched, and all of a region to which the window's second half adds few: there are
 * as many of them as have been seen. The others are a sample of the whole region, or only of the
 * pages that were touched, if the second half adds few of those and their lines come in no order. A
 * line is loaded with the chance that an LRU cache has of holding one of its class, by Che's
 * approximation (Che, Tung and Wang, 2002): 1 - exp(-T * touched / size), where T is such that the
 * classes just fill the cache. */
#ifndef LINEFILL_WINDOW_WARM_UP_H
#define LINEFILL_WINDOW_WARM_UP_H

#include "machine/machine.h"
#include "window/history.h"
#include "window/window.h"

/* In lines of FOOTPRINT_LINE_BYTES. */
size_t last_level_lines(const struct machine *machine);

/* Sets the window's `warm_up_words` and `warm_lines`. The footprint is full at the size of the last
 * level. */
void warm_up_plan(struct window *window, const struct footprint *footprint,
                  const struct history *history, const struct machine *machine);

#endif
