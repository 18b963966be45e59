/* The reference model's page table. */
#ifndef LINEFILL_TESTS_REFERENCE_PAGING_H
#define LINEFILL_TESTS_REFERENCE_PAGING_H

#include "scenario.h"

struct plain_pages {
    const struct machine *machine;
    GHashTable *spans;
};

void plain_pages_init(struct plain_pages *pages, const struct machine *machine);
void plain_pages_destroy(struct plain_pages *pages);

/* Takes a STREAM_MAP, or a STREAM_MEMORY that is not from linefill.h. */
void plain_pages_change(struct plain_pages *pages, const struct scenario_step *step);

bool plain_is_huge(struct plain_pages *pages, uint64_t address);

/* Whether reads go to the zero page. They never do on a machine with no TLB. */
bool plain_is_unwritten(struct plain_pages *pages, uint64_t address);
void plain_write_page(struct plain_pages *pages, uint64_t address);

/* The address by which levels below the first choose a set. */
uint64_t plain_physical(struct plain_pages *pages, uint64_t address);

#endif
