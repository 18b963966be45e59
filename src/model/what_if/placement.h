/* Where a line that a fix has moved would be found. */
#ifndef LINEFILL_MODEL_WHAT_IF_PLACEMENT_H
#define LINEFILL_MODEL_WHAT_IF_PLACEMENT_H

#include "model/what_if/subject.h"

static inline uint64_t moved(uint64_t address)
{
    return MOVED_DATA + address % MOVED_DATA_BYTES;
}

/* For a line that is used again after `distance` bytes of others. */
static inline struct access_change placed(const struct subject *subject, uint64_t address,
                                          double distance)
{
    const struct machine *machine = subject->code->machine;
    return (struct access_change){
        .address = moved(address),
        .level = level_holding(machine, distance),
        .page_place = tlb_holding(machine, distance / (double)machine->paging.page)};
}

/* For one that is as near as it was. */
static inline struct access_change placed_as_before(const struct subject *subject, uint64_t address,
                                                    uint32_t access)
{
    uint64_t before = subject_address(subject, access);
    return (struct access_change){.address = moved(address),
                                  .level = residency_line(subject->residency, before)->level,
                                  .page_place = residency_page(subject->residency, before)};
}

#endif
