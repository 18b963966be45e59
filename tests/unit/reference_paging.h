/* The reference model's page table. */
#ifndef LINEFILL_TESTS_REFERENCE_PAGING_H
#define LINEFILL_TESTS_REFERENCE_PAGING_H

#include "scenario.h"

struct naive_pages {
    const struct machine *machine;
    GHashTable *spans;
};

void naive_pages_init(struct naive_pages *pages, const struct machine *machine);
void naive_pages_destroy(struct naive_pages *pages);

/* Takes a STREAM_MAP, or a STREAM_MEMORY that is not from linefill.h. */
void naive_pages_change(struct naive_pages *pages, const struct scenario_step *step);

bool naive_is_huge(struct naive_pages *pages, uint64_t address);

/* Whether reads go to the zero page. They never do on a machine with no TLB. */
bool naive_is_unwritten(struct naive_pages *pages, uint64_t address);
void naive_write_page(struct naive_pages *pages, uint64_t address);

/* The address by which levels below the first choose a set. */
uint64_t naive_physical(struct naive_pages *pages, uint64_t address);

#endif
