/* One thing to change in the program, and the numbers that say why. */
#ifndef LINEFILL_DIAGNOSIS_COMMON_FINDING_H
#define LINEFILL_DIAGNOSIS_COMMON_FINDING_H

#include "profile/profile.h"

enum evidence_unit {
    UNIT_COUNT,   /* "3.2 M" */
    UNIT_BYTES,   /* "4 KiB" */
    UNIT_SHARE,   /* from 0 to 1: "88%" */
    UNIT_NUMBER,  /* a small one, written whole */
    UNIT_DECIMAL, /* "4.5" */
    UNIT_SECONDS, /* "1.2 s" */
    UNIT_LEVEL,   /* an enum level */
    UNIT_NAME,    /* not a number: the subject is a string, which is the user's text */
    UNIT_SHARER,  /* not a number: the subject is a struct sharer */
    /* Nor are these, whose subject is a struct instruction, or a fix with related ones. */
    UNIT_LINE,         /* "list.c:40" */
    UNIT_FUNCTION,     /* its name */
    UNIT_INSTRUCTION,  /* "`mov (%rdi),%rax`" */
    UNIT_INSTRUCTIONS, /* "`xor %rax,%rdx`, `imul %rsi,%rdx`" */
    UNIT_TARGETS,      /* their functions or, within one, their lines */
};

struct evidence {
    const char *name; /* its key in JSON, and its slot in a wording */
    enum evidence_unit unit;
    double value;
    const void *subject; /* lives as long as the profile */
};

struct range {
    double low, high;
};

/* A fix that the model found worth making. A speed-up is the time before over the time after. */
struct offer {
    const struct fix *fix;
    double function_speedup, run_speedup;
    double possible_share; /* of the run: other time that it may save too */
    struct range function_range, run_range;
};

/* Why a finding's share is much larger than the one that its place is shown with. */
enum excess { EXCESS_NONE, EXCESS_OTHER_LINES, EXCESS_NOT_WAITING };

enum { MOST_FURTHER = 4 };

struct finding {
    const struct finding_kind *kind;
    const struct instruction *instruction; /* the costliest of those that it covers */
    const struct object *object;           /* NULL if it is not about data */
    uint64_t cycles;                       /* that it accounts for */
    double callee_cycles; /* of a service: its user time under this line, where that is shown */
    GArray *evidence;
    const char *wording; /* sentences, with {name} wherever a report is to write that evidence */
    const char *further[MOST_FURTHER]; /* more of the same, as far as they are not NULL */
    bool names_data;                   /* a sentence on the object follows them */
    struct fix own_fix; /* for an offer that comes from measured time, and not from the profile */

    /* The rest is worked out once all have been found. */
    double share; /* of the time */
    enum excess excess;
    GArray *offers;                      /* best first */
    const char *untested_advice;         /* its kind's, or NULL if the offers replace that */
    const struct instruction *user_call; /* that leads to it, if it is in a library; or NULL */
    const struct finding *overlapped;    /* a better one that saves the same time; or NULL */
};

/* Appends a finding with no evidence yet to `findings`, which owns it. */
struct finding *finding_add(GPtrArray *findings, const struct finding_kind *kind,
                            const struct instruction *instruction, const struct object *object,
                            double cycles);
void finding_free(void *finding);

void finding_number(struct finding *finding, const char *name, enum evidence_unit unit,
                    double value);
void finding_subject(struct finding *finding, const char *name, enum evidence_unit unit,
                     const void *subject);

/* Adds to its wording. */
void finding_say(struct finding *finding, const char *sentence);

/* NULL if it has none of that name. */
const struct evidence *finding_evidence(const struct finding *finding, const char *name);

#endif
