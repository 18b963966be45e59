/* What the parts of an image's report share. */
#ifndef LINEFILL_RECORD_IMAGE_REPORTER_H
#define LINEFILL_RECORD_IMAGE_REPORTER_H

#include "record/image/image.h"

struct report_scale {
    double period;            /* that counts as one sample */
    double clock_hz;          /* 0 if the samples do not stand for time */
    double cycles_per_sample; /* in user code */
    double user_factor;       /* by which the accounts have corrected that */
    double kernel_factor;     /* from the kernel's time as it was sampled or polled */
    double fault_factor;
    double instruction_factor;
    double cycles_per_kernel_sample; /* before that factor; 0 if the kernel is not sampled */
    unsigned width;                  /* of the modelled core */
};

/* Sums over all images. */
struct report_totals {
    uint64_t samples, explained, doubtful;
    double rated;     /* samples whose rate of instructions was measured */
    double cut_short; /* samples whose stack was too deep to follow */
    double nameless;  /* samples in code with no file that no perf map names */
    double instructions;
    uint64_t user_cycles, kernel_cycles, page_faults, blocked_ns;
    uint64_t most_doubtful;
    char *doubtful_place; /* the name of the stretch that has those; or NULL */
};

struct reporter {
    struct image *image;
    struct report_scale scale;
    const struct record_sink *sink;
    struct report_totals *totals;
};

void reporter_put(const struct reporter *reporter, enum record_kind kind, const void *record,
                  size_t bytes);

/* Puts a record that is the first `offset` bytes of `head`, and then `text`. */
void reporter_put_text(const struct reporter *reporter, enum record_kind kind, const void *head,
                       size_t offset, const char *text);

/* Before a record names a mapping. */
void reporter_announce(const struct reporter *reporter, uint32_t mapping);

void reporter_put_cost(const struct reporter *reporter, uint32_t thread, struct record_place place,
                       const struct cost *cost);

/* For KERNEL_ADDRESS or UNSAMPLED_ADDRESS. */
void reporter_name_placeless(const struct reporter *reporter, uint64_t address);

#endif
