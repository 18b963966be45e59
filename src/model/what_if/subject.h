/* What a fix is tried on: one object in one excerpt. */
#ifndef LINEFILL_MODEL_WHAT_IF_SUBJECT_H
#define LINEFILL_MODEL_WHAT_IF_SUBJECT_H

#include "model/what_if/access_summary.h"
#include "model/what_if/replay.h"
#include "model/what_if/trial.h"

struct subject {
    const struct finished_run *run;
    const struct code *code;
    const struct excerpt *excerpt;
    const struct access_summaries *summaries;
    const struct residency *residency;
    const struct costly_access *main;     /* the object's costliest */
    const struct access_summary *summary; /* of `main` */
    const struct access_samples *seen;    /* what its instruction did with it in the whole run */
    struct access_class access;           /* of `main` */
    const struct space_object *object;
    const bool *is_in_object; /* beside the excerpt's accesses */
    double stall;             /* on the object, as a share of the excerpt's time */
    double footprint;         /* bytes of the object */
    double others;            /* bytes of the other objects that the excerpt stalls on */
};

/* Fills `change`, which is all zeros, and `detail`. False if the fix does not apply. */
typedef bool fix_planner(const struct subject *subject, struct change *change,
                         struct fix_detail *detail);

static inline unsigned subject_line(const struct subject *subject)
{
    return 1U << subject->residency->line_shift;
}

static inline uint64_t subject_address(const struct subject *subject, uint32_t access)
{
    return access_address(subject->excerpt->accesses[access]);
}

/* Bytes of a costly access's object. Of one of unknown size, as far as the access ranged. */
static inline double subject_footprint(const struct subject *subject,
                                       const struct costly_access *access)
{
    const struct access_summary *summary = summary_of_id(subject->summaries, access->id);
    uint64_t held = analysis_object(subject->run->analysis, access->object)->most_held;
    return (double)(held ? held : summary->highest - summary->lowest + summary->bytes);
}

#endif
