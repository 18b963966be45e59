/* Finds induction variables in memory: words that change in step with the instructions that a
 * replay has run, such as a count of lines or a position in the input. Reading one of them in the
 * program itself then counts its instructions, for as long as it runs that code. */
#ifndef LINEFILL_WINDOW_INDUCTION_H
#define LINEFILL_WINDOW_INDUCTION_H

#include "window/footprint.h"

#include <sys/types.h>

enum induction_kind {
    INDUCTION_WORD,   /* 32 bits of memory. Of a wider variable, the low half serves */
    INDUCTION_DOUBLE, /* the whole part of one, as an interpreter counts in. Its word is the high
                         half */
    /* See kernel_counts.h. */
    INDUCTION_PAGE_FAULTS,
    INDUCTION_TRANSFERS,
};

struct induction_variable {
    uint64_t address; /* of a word */
    double step;      /* for each instruction */
    enum induction_kind kind;
};

/* Of a variable in memory, modulo 2^32. `word` lies in a copy of its whole line. */
uint32_t induction_value(enum induction_kind kind, const uint32_t *word);

enum { INDUCTION_READINGS = 4 };

struct induction_reading {
    uint64_t instructions;
    size_t count;
    uint32_t *words; /* of the footprint's first lines */
};

/* All zeros is a new one. */
struct induction_search {
    struct induction_reading readings[INDUCTION_READINGS]; /* the latest last */
};

/* After each turn of the process `copy`. It reads only once the instructions have doubled, and
 * after the last turn. */
void induction_search_note(struct induction_search *search, pid_t copy,
                           const struct footprint *footprint, uint64_t instructions, bool is_last);

/* Ends it. Returns the steadiest, by address. */
GArray *induction_search_finish(struct induction_search *search, const struct footprint *footprint);

#endif
