#include "window/kernel_counts.h"

#include "window/copy/calls.h"
#include "window/induction.h"
#include "window/isa/system_calls.h"

#include <string.h>

enum { FEWEST_EVENTS = 32 }; /* for a step that is known to a few percent */

/* A page of zeros is taken to be new. If it was not, the count stays too low to be believed. */
static unsigned new_pages(const struct snapshot *snapshot, const struct footprint *footprint)
{
    static const uint8_t zeros[PAGE_BYTES];
    unsigned pages = 0;
    for (guint i = 0; !footprint_is_full(footprint) && i < footprint->lines->len; i++) {
        uint64_t line = g_array_index(footprint->lines, uint64_t, i);
        const uint8_t *page = footprint_is_first_of_page(footprint, line)
                                  ? snapshot_page(snapshot, line * FOOTPRINT_LINE_BYTES)
                                  : NULL;
        pages += page && memcmp(page, zeros, sizeof zeros) == 0;
    }
    return pages;
}

static unsigned transfers(const struct replayed_thread *thread)
{
    unsigned count = 0;
    for (guint i = 0; i < thread->next_call; i++)
        count +=
            system_call_transfer(call_number(thread->start->calls->pdata[i])) != TRANSFER_KINDS;
    return count;
}

static void add_count(GArray *variables, uint64_t address, unsigned events, uint64_t instructions)
{
    if (events >= FEWEST_EVENTS)
        g_array_append_vals(
            variables, &(struct induction_variable){address, events / (double)instructions}, 1);
}

void kernel_counts_add(GArray *variables, const struct window_replay *replay,
                       const struct footprint *footprint)
{
    add_count(variables, COUNT_OF_PAGE_FAULTS, new_pages(replay->copy.snapshot, footprint),
              replay->traced_instructions);
    add_count(variables, COUNT_OF_TRANSFERS, transfers(replay->threads),
              replay->threads->turn->instructions);
}
