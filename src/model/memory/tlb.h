/* Data TLBs and page walks. Both TLBs are LRU, and are filled on a miss. Fetches, hardware
 * prefetches and loads on a wrong path are not translated. A read of a page that was never written
 * goes to the zero page.
 *
 * A walk reads the page's 8-byte entry through the levels below the first; the tables above it are
 * taken to be in the walker's own cache. In a guest it reads the host's entry too, which for all
 * pages that were never written is the zero page's. */
#ifndef LINEFILL_MODEL_MEMORY_TLB_H
#define LINEFILL_MODEL_MEMORY_TLB_H

#include "model/memory/levels.h"

enum { PAGE_TABLE_ENTRY_BYTES = 8 };

/* Tells a huge page's number from a small one's. */
#define HUGE_KEY (UINT64_C(1) << 40)

struct translation {
    struct address address; /* of the lines that hold the data */
    uint32_t slot;          /* of the TLB's entry, in the filter */
};

static inline void read_page_table(struct hierarchy *h, uint64_t table, uint64_t number)
{
    uint64_t address = table + number * PAGE_TABLE_ENTRY_BYTES;
    const struct cache *first = h->core->data;
    unsigned source = read_line(h, first->next, address_of(h, address), CAUSE_WALK, true).source;
    add_event(h, EVENT_WALK_READ, first->level, source, address);
    add_read_latency(h, CAUSE_WALK, source);
}

static NEVER_INLINE void walk(struct hierarchy *h, uint64_t address, const struct span *span)
{
    bool is_huge = span->huge;
    const struct machine_paging *paging = &h->machine->paging;
    uint64_t page = address >> h->page_shift, huge_page = HUGE_KEY | address / MACHINE_HUGE_PAGE;
    count(h, METRIC_WALKS);
    /* A nested walk translates two things on the host: the guest's table, and the page. The walker
     * knows the zero page, and needs no table of the guest's for a huge one. */
    bool is_unwritten = paging->nested && span_state(span, address) & PAGE_UNWRITTEN;
    bool is_half = is_unwritten || (paging->nested && is_huge);
    add_event(h, is_half ? EVENT_HALF_WALK : EVENT_WALK, 0, 0, address);
    add_miss_latency(h, STALL_WALK, machine_cycles(h->machine, paging->walk) / (1 + is_half));
    /* A guest's entry for a huge page is among those that the walker keeps. */
    if (!is_huge || !paging->nested)
        read_page_table(h, PAGE_TABLE_ADDRESS, is_huge ? huge_page : page);
    if (!paging->nested)
        return;
    if (is_unwritten)
        read_page_table(h, HOST_TABLE_ADDRESS, ZERO_PAGE_ADDRESS / MACHINE_PAGE);
    else
        read_page_table(h, HOST_TABLE_ADDRESS, is_huge && paging->huge_reach ? huge_page : page);
}

/* Returns whether it hit. */
static ALWAYS_INLINE bool use_stlb(struct hierarchy *h, uint64_t key)
{
    struct tag_array *stlb = &h->core->stlb;
    return stlb->tags && tag_array_use(stlb, tag_array_set(stlb, key), key, ++h->clock);
}

static ALWAYS_INLINE uint64_t tlb_key(const struct hierarchy *h, uint64_t address,
                                      const struct span *span)
{
    return span->huge && h->machine->paging.huge_reach ? HUGE_KEY | address / MACHINE_HUGE_PAGE
                                                       : address >> h->page_shift;
}

/* Returns the entry's slot. */
static ALWAYS_INLINE uint32_t use_dtlb(struct hierarchy *h, uint64_t address,
                                       const struct span *span)
{
    struct tag_array *dtlb = &h->core->dtlb;
    uint64_t key = tlb_key(h, address, span);
    size_t set = tag_array_set(dtlb, key);
    uint64_t victim = 0, *way = tag_array_find(dtlb, set, key);
    if (!way) {
        count_dtlb_miss(h);
        if (use_stlb(h, key)) {
            add_event(h, EVENT_STLB_HIT, 0, 0, address);
            add_stlb_latency(h);
        } else {
            walk(h, address, span);
        }
        way = tag_array_victim(dtlb, set, &victim);
    }
    uint32_t slot = FIRST_TLB_SLOT + tag_array_index(dtlb, way);
    if (victim) {
        /* The filter's pages are always of MACHINE_PAGE bytes. */
        unsigned pages =
            tag_key(victim) & HUGE_KEY ? SPAN_PAGES : h->machine->paging.page / MACHINE_PAGE;
        l0_filter_drop_pages(h->core->filter, slot, (tag_key(victim) & ~HUGE_KEY) * pages, pages);
    }
    tag_array_put(dtlb, way, key, 0, ++h->clock);
    return slot;
}

static NEVER_INLINE struct translation translate_unfiltered(struct hierarchy *h, enum op_kind kind,
                                                            uint64_t address)
{
    uint32_t slot = NO_SLOT;
    if (kind != OP_FETCH && h->has_paging) {
        const struct span *span = pages_span(&h->pages, address);
        slot = use_dtlb(h, address, span);
        if (UNLIKELY(span_state(span, address) & PAGE_UNWRITTEN)) {
            if (access_cause(kind) != CAUSE_STORE) {
                count(h, METRIC_ZERO_PAGE_READS);
                return (struct translation){
                    address_of(h, ZERO_PAGE_ADDRESS + address % MACHINE_PAGE), slot};
            }
            if (!span->huge)
                count(h, METRIC_FIRST_WRITES);
            pages_change(&h->pages, (struct stream_range){address, 1}, PAGE_UNWRITTEN, 0);
        }
    }
    struct translation translation = {address_of(h, address), slot};
    struct l0_filter_page page = {l0_filter_page_key(kind, address),
                                  translation.address.physical & -(uint64_t)MACHINE_PAGE, slot};
    l0_filter_add_page(h->core->filter, page, filter_shift(h->core->filter));
    return translation;
}

static ALWAYS_INLINE struct translation translate(struct hierarchy *h, struct l0_filter *filter,
                                                  enum op_kind kind, uint64_t address)
{
    uint64_t key = l0_filter_page_key(kind, address);
    const struct l0_filter_page *page = l0_filter_page(filter, key);
    if (UNLIKELY(page->key != key))
        return translate_unfiltered(h, kind, address);
    filter->last_use[page->slot] = ++h->clock;
    return (struct translation){{address, page->frame | address % MACHINE_PAGE}, page->slot};
}

#endif
