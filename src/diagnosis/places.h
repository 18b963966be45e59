/* The few places to look at first. A place is a line, however it was inlined; with no line, a
 * function; with no symbol, an instruction. The kernel's time counts at the user's line that caused
 * it, and so does that of the allocator or a lock at the line of its finding. */
#ifndef LINEFILL_DIAGNOSIS_PLACES_H
#define LINEFILL_DIAGNOSIS_PLACES_H

#include "diagnosis/common/kind.h"

struct ranked_place {
    const struct instruction *instruction; /* its first finding's, or else any of its own */
    struct cost cost;
    double share;          /* of the whole time: that which it is ranked by */
    double sampled_share;  /* of the samples */
    double waiting;        /* the share of its own time; it means nothing unless `is_explained` */
    bool is_explained;     /* false if no window ran it */
    bool is_about_waiting; /* its misses are worth telling */
    double in_kernel, unexplained;         /* shares of its own time */
    const struct kernel_cost *kernel_site; /* that has most of the first; or NULL */
    GPtrArray *findings;                   /* best first */

    /* Only with no findings, which have their own. Either may be NULL. */
    const struct object *data;           /* that most of its stall is on */
    const struct instruction *user_call; /* that leads to it, if it is in a library */
};

/* An array of struct ranked_place, which the caller unrefs. Every finding is in one. Those with a
 * fix come first, in the order of `findings`, and the others by `order`: stall cycles or the time's
 * metric.
 */
GPtrArray *places_of(const struct examination *examination, const GPtrArray *findings,
                     enum metric order);

#endif
