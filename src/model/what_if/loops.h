/* The loops around an access, and the sums that they carry from one iteration to the next. */
#ifndef LINEFILL_MODEL_WHAT_IF_LOOPS_H
#define LINEFILL_MODEL_WHAT_IF_LOOPS_H

#include "model/what_if/subject.h"

/* Names the branches that close the main access's loop and the one around it, as far as the excerpt
 * shows them. False if its stride breaks with no end of a loop, as a gather's does: there is then
 * nothing to swap. */
bool loops_find(const struct subject *subject, struct fix_detail *detail);

/* Cuts each register to which the hot block does nothing but add floating-point numbers, if the
 * code around the loop starts the sum afresh: swapping the loops then makes neighbouring iterations
 * add to different sums. Returns how many it cut. */
unsigned reductions_cut(const struct subject *subject, struct change *change);

#endif
