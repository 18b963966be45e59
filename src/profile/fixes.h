/* What the model says that a change to the program would gain. */
#ifndef LINEFILL_PROFILE_FIXES_H
#define LINEFILL_PROFILE_FIXES_H

#include "ledger/attribution.h"
#include "profile/objects.h"

/* One kind of fix, to one function or its use of one object. It is kept even if it gains nothing.
 */
struct fix {
    enum fix_kind kind;
    enum fix_form form;
    const struct instruction *instruction; /* the costliest of those that it is for */
    const struct object *object;           /* NULL unless it is for data */
    double function_saving, run_saving;    /* cycles; under 0 if it is slower */
    /* As in struct fix_detail. The loops may be NULL. */
    uint64_t before, after, used_mask;
    const struct instruction *inner_loop, *outer_loop;
    const struct instruction *related[FIX_RELATED];
    double figures[FIX_FIGURES];
};

/* Threads share lines in whatever functions they run, and a type is the same in all. */
static inline bool fix_spans_functions(enum fix_kind kind)
{
    return kind == FIX_SEPARATE || kind == FIX_SHRINK || fix_is_widespread(kind);
}

/* It is made to all the objects that its function waits for. `object` is the costliest. */
static inline bool fix_spans_objects(enum fix_kind kind)
{
    return kind == FIX_HUGE_PAGES;
}

/* Whether they are the same change to the program, wherever in the function each was seen. */
bool fixes_are_same(const struct fix *a, const struct fix *b);

/* For `pack` and `cluster`: the bytes in use of each element of the object's type. 0 if it has no
 * type, or the model saw elements of an unrelated size. */
uint64_t fix_used_bytes(const struct fix *fix);

/* "huge-pages" */
const char *fix_kind_name(enum fix_kind kind);

/* FIX_NONE for a name that a later release brought in. */
enum fix_kind fix_kind_named(const char *name);

#endif
