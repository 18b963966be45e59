/* What to change, and why. docs/findings.md gives the rule for each kind. */
#ifndef LINEFILL_REPORT_FINDINGS_H
#define LINEFILL_REPORT_FINDINGS_H

#include "profile/objects.h"

/* Its sentences hold users' text, unescaped. */
struct finding {
    const char *kind;                      /* "pointer-chase" */
    const struct instruction *instruction; /* the costliest of those that have the fault */
    const struct object *object;
    uint64_t cycles; /* at stake */
    char *evidence;
    char *advice; /* "Try: ..." */
};

/* An array of struct finding, most time first, which the caller unrefs. */
GPtrArray *findings_of(const struct profile *profile);

#endif
