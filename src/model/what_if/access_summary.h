/* What each access of an excerpt's code did over the excerpt: its stride, and how its addresses
 * came about.
 *
 * A value's depth is the number of irregular loads, one after another, that it took to work out.
 * A load is regular if it repeats its step or moves by a line at most. So an index read from an
 * array has depth 0 and could be had early, and the depth of a list's next node keeps growing. A
 * link comes from the last nodes alone. An address that mixes in all earlier loads, as a hash's
 * state does, is stored in no node, and so no order of the nodes could change it. */
#ifndef LINEFILL_MODEL_WHAT_IF_ACCESS_SUMMARY_H
#define LINEFILL_MODEL_WHAT_IF_ACCESS_SUMMARY_H

#include "ledger/access_class.h"
#include "model/what_if/excerpt.h"

struct access_summary {
    uint32_t count;
    uint32_t bytes;
    uint64_t first, last; /* addresses */
    uint64_t lowest, highest;
    int64_t step;    /* the latest */
    int64_t stride;  /* the commonest step */
    uint32_t copies; /* of it in an unrolled loop, which share `stride`; 0 until that is steady */
    uint32_t last_place; /* among the excerpt's accesses */
    int32_t lead;        /* of `stride` over all other steps */
    uint32_t irregular;  /* accesses */
    uint32_t indexed;    /* of those, with an address of depth 0 that came from an array */
    uint32_t pointed;    /* the part of `indexed` where that array held the address itself */
    uint32_t computed;   /* with one of depth 0 that came from none */
    uint32_t chained;    /* with a link at the end of a long chain */
    bool is_store;
};

struct access_summaries {
    GArray *all;
    uint32_t *of_access;   /* a place in `all`, for each of the excerpt's accesses */
    struct int_map places; /* by id, plus 1 */
};

void access_summaries_init(struct access_summaries *summaries, const struct excerpt *excerpt,
                           const struct code *code);
void access_summaries_destroy(struct access_summaries *summaries);

static inline struct access_summary *summary_at(const struct access_summaries *summaries,
                                                uint32_t access)
{
    return &g_array_index(summaries->all, struct access_summary, summaries->of_access[access]);
}

static inline struct access_summary *summary_of_id(const struct access_summaries *summaries,
                                                   uint32_t id)
{
    return &g_array_index(summaries->all, struct access_summary,
                          *int_map_find(&summaries->places, id) - 1);
}

/* Its stride counts as steady if it takes it at least three times in four. */
static inline struct access_evidence summary_evidence(const struct access_summary *summary)
{
    enum { TOO_FEW = 4 }; /* accesses, for a step to be more than chance */
    return (struct access_evidence){
        .stride = summary->stride / (int64_t)MAX(summary->copies, 1),
        .strided = summary->count > TOO_FEW ? (double)summary->lead / summary->count : 0};
}

/* That it and its copies took. */
static inline uint64_t summary_elements(const struct access_summary *summary)
{
    return (uint64_t)summary->count * MAX(summary->copies, 1);
}

static inline uint64_t summary_stride(const struct access_summary *summary)
{
    return access_step(summary_evidence(summary));
}

#endif
