#include "window/kernel_counts.h"

#include "window/induction.h"

#include <string.h>

/* For a step that is known to a few percent. That of the transfers is exact if they come evenly. */
enum { FEWEST_PAGES = 32, FEWEST_TRANSFERS = 7 };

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

/* A turn ends at a call. */
void replayed_transfers_note(struct replayed_transfers *transfers,
                             const struct replayed_thread *thread)
{
    if (transfers->count == thread->transfers)
        return;
    transfers->last_instructions = thread->turn->instructions;
    if (transfers->count++ == 0)
        transfers->first_instructions = thread->turn->instructions;
}

static void add_count(GArray *variables, enum induction_kind kind, unsigned events,
                      uint64_t instructions)
{
    g_array_append_vals(
        variables, &(struct induction_variable){.step = events / (double)instructions, kind}, 1);
}

void kernel_counts_add(GArray *variables, const struct window_replay *replay,
                       const struct footprint *footprint,
                       const struct replayed_transfers *transfers)
{
    unsigned pages = new_pages(replay->copy.snapshot, footprint);
    uint64_t among_transfers = transfers->last_instructions - transfers->first_instructions;
    if (pages >= FEWEST_PAGES)
        add_count(variables, INDUCTION_PAGE_FAULTS, pages, replay->traced_instructions);
    /* A burst of them says nothing of the code around it. */
    if (transfers->count >= FEWEST_TRANSFERS &&
        2 * among_transfers > replay->threads->turn->instructions)
        add_count(variables, INDUCTION_TRANSFERS, transfers->count - 1, among_transfers);
}
