#include "reference_paging.h"

#include "model/table.h"

enum { PAGES_IN_HUGE = MACHINE_HUGE_PAGE / MACHINE_PAGE };

enum advice { ADVICE_NONE, ADVICE_HUGE, ADVICE_NOT_HUGE };

struct plain_page {
    bool is_anonymous;
    bool is_unwritten;
    enum advice advice;
};

struct plain_span {
    uint64_t number; /* the key */
    struct plain_page pages[PAGES_IN_HUGE];
};

void plain_pages_init(struct plain_pages *pages, const struct machine *machine)
{
    pages->machine = machine;
    pages->spans = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void plain_pages_destroy(struct plain_pages *pages)
{
    g_hash_table_unref(pages->spans);
}

static struct plain_page *page_at(struct plain_pages *pages, uint64_t address)
{
    uint64_t number = address / MACHINE_HUGE_PAGE;
    struct plain_span *span = g_hash_table_lookup(pages->spans, &number);
    if (!span) {
        span = g_new0(struct plain_span, 1);
        span->number = number;
        g_hash_table_add(pages->spans, span);
    }
    return &span->pages[address / MACHINE_PAGE % PAGES_IN_HUGE];
}

static void change_page(struct plain_page *page, const struct scenario_step *step)
{
    bool is_zeroed = step->type == STREAM_MAP && step->argument & MAPPED_ZEROED;
    if (step->type == STREAM_MAP || step->argument == MEMORY_UNMAPPED)
        *page = (struct plain_page){is_zeroed, is_zeroed, ADVICE_NONE};
    else if (step->argument == MEMORY_KERNEL_WROTE)
        page->is_unwritten = false;
    else if (step->argument == MEMORY_DISCARDED)
        page->is_unwritten = page->is_anonymous;
    else
        page->advice = step->argument == MEMORY_HUGE ? ADVICE_HUGE : ADVICE_NOT_HUGE;
}

void plain_pages_change(struct plain_pages *pages, const struct scenario_step *step)
{
    for (uint64_t offset = 0; offset < step->range.bytes; offset += MACHINE_PAGE)
        change_page(page_at(pages, step->range.start + offset), step);
}

bool plain_is_huge(struct plain_pages *pages, uint64_t address)
{
    enum huge_pages policy = pages->machine->paging.huge_pages;
    const struct plain_page *first = page_at(pages, address & -(uint64_t)MACHINE_HUGE_PAGE);
    for (const struct plain_page *page = first; page < first + PAGES_IN_HUGE; page++)
        if (policy == HUGE_NEVER || !page->is_anonymous || page->advice == ADVICE_NOT_HUGE ||
            (policy == HUGE_MADVISE && page->advice != ADVICE_HUGE))
            return false;
    return true;
}

bool plain_is_unwritten(struct plain_pages *pages, uint64_t address)
{
    return pages->machine->dtlb.entries && page_at(pages, address)->is_unwritten;
}

void plain_write_page(struct plain_pages *pages, uint64_t address)
{
    page_at(pages, address)->is_unwritten = false;
}

uint64_t plain_physical(struct plain_pages *pages, uint64_t address)
{
    const struct machine_paging *paging = &pages->machine->paging;
    if (!pages->machine->dtlb.entries)
        return address;
    uint64_t size =
        paging->huge_reach && plain_is_huge(pages, address) ? MACHINE_HUGE_PAGE : MACHINE_PAGE;
    /* Any random frame would do, but it has to be the one that the model draws. */
    uint64_t frame = scramble((address | (size - 1)) + ((uint64_t)paging->seed << 52)) / size;
    return frame * size + address % size;
}
