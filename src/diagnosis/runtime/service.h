/* The time in one of the runtime's services, such as its allocator: in the functions by which it is
 * entered, and in all that they call. */
#ifndef LINEFILL_DIAGNOSIS_RUNTIME_SERVICE_H
#define LINEFILL_DIAGNOSIS_RUNTIME_SERVICE_H

#include "diagnosis/common/kind.h"

enum { SERVICE_LINES = 3 };

/* One of the user's lines that call it. */
struct service_line {
    const struct instruction *call; /* NULL if there are fewer */
    double share;                   /* of the service's time */
};

struct service {
    struct cost cost; /* of its functions, as far as their time is on its paths */
    double calls;     /* into it; 0 if unknown */
    unsigned line_count;
    struct service_line lines[SERVICE_LINES]; /* those with most of its time */
    double function_share;                    /* of its time, for the first line's function */
};

/* `names` ends in NULL. */
struct service service_of(const struct profile *profile, const char *const *names);

/* Adds a finding at its first line, with the evidence and a sentence on its lines. */
struct finding *service_finding(const struct service *service, const struct finding_kind *kind,
                                double cycles, GPtrArray *findings);

/* One that saves so many of its cycles, evenly over the lines. */
struct fix service_fix(const struct service *service, enum fix_kind kind, double saving);

/* For two instructions: as place_equal, but in whatever functions. */
gboolean source_lines_equal(const void *left, const void *right);

/* Whether the function has one of the names, less leading underscores and any parameters, version
 * or "@plt". A name that ends in `*` is a prefix. */
bool function_is_named(const struct function *function, const char *const *names);

#endif
