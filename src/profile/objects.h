/* The data that a modelled run used. Each instruction's ledger is shared out by what the timed
 * sample saw it touch, so every figure here is an estimate. The fields of all objects sum to the
 * total, and each one's ledger balances. */
#ifndef LINEFILL_PROFILE_OBJECTS_H
#define LINEFILL_PROFILE_OBJECTS_H

#include "profile/code.h"

/* Heap blocks from one line, a variable, a stack, or one of the rows that hold the rest. */
struct object {
    unsigned id;
    enum object_kind kind;
    const char *name;               /* "malloc at list.c:54", "table", "stack of thread 2" */
    const struct instruction *site; /* of a heap object: the call that allocates it; or NULL */
    const struct frame *frame;      /* that call's line, past inlined wrappers; or NULL */
    uint64_t bytes;                 /* the most that it held at once; 0 if unknown */
    uint64_t blocks;                /* how many were allocated in all; 0 if not on the heap */
    const char *type;               /* of its elements, or NULL */
    uint64_t element_bytes;         /* the type's size, or the period of the accesses; or 0 */
    double line_use;                /* of each line fetched into the first level; 0 if unknown */
    GPtrArray *fields; /* struct object_field: a type's members by offset, then any others */
};

/* With a type, every member is there, used or not, and what lies between them is padding. Nested
 * members are flattened: "pos.x". With no type, they are the offsets that were used: "+16". */
struct object_field {
    unsigned id;
    const struct object *object;
    const char *name; /* NULL for the accesses to the object that fit no field */
    const char *type; /* or NULL */
    uint64_t offset;  /* within an element */
    uint64_t bytes;
    struct packed_cost *cost; /* NULL if it was not used */
};

/* How one instruction uses one object. It is kept if it takes much time. Shares are from 0 to 1. */
struct pattern {
    const struct instruction *instruction;
    const struct object_field *field; /* the one that it uses most */
    double share;                     /* of the instruction's stall, or else of its accesses */
    int64_t stride;                   /* the usual step from one access to the next, in bytes */
    double strided;                   /* the share of the stall at accesses that took that step */
    double dependent;                 /* and at those whose address came from an earlier miss */
    uint64_t period;                  /* all its offsets differ by multiples of this */
    double line_use;                  /* of the lines that it fetched; 0 if unknown */
    bool is_prefetch;
};

/* One side of a line that goes back and forth between cores. */
struct sharer {
    const struct instruction *instruction;
    const struct object_field *field;
    uint64_t offset; /* in its block or variable, in one of the cases */
    uint32_t thread;
};

struct contention {
    struct sharer victim; /* it missed */
    struct sharer writer; /* its store had taken the line */
    bool is_true;         /* the victim wanted bytes that were written */
    uint64_t misses;
};

struct padding {
    uint64_t bytes;         /* in each element */
    uint64_t ordered_bytes; /* of an element with its widest fields first */
};

/* All zeros unless that order would save an eighth of the type. */
struct padding object_padding(const struct object *object);

/* Of the objects that share a line with this one, itself included, the one that stands for all. */
const struct object *object_line_mate(const GPtrArray *contentions, const struct object *object);

/* "heap", "global" */
const char *object_kind_name(enum object_kind kind);

/* OBJECT_OTHER for a name that a later release brought in. */
enum object_kind object_kind_named(const char *name);

#endif
