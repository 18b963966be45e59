#include "model/what_if/latency_fixes.h"

#include <math.h>

enum {
    NEAREST_PREFETCH = 4,   /* iterations */
    FURTHEST_PREFETCH = 64, /* more would outrun the fill buffers of any core */
    STEADY_LOOP = 16,       /* iterations for each mispredicted branch */
};

static const double MOST = 0.5;
static const double NEARLY_ALL = 0.9;

static uint32_t count_mispredicts(const struct excerpt *excerpt)
{
    uint32_t mispredicts = 0;
    for (uint32_t place = 0; place < excerpt->block_count; place++)
        mispredicts += excerpt->mispredicted[place];
    return mispredicts;
}

/* An address that comes from no array may still hang on a branch, as in a binary search. */
static bool is_known_early(const struct subject *subject, const struct access_summary *summary)
{
    uint32_t mispredicts = count_mispredicts(subject->excerpt);
    uint32_t known =
        summary->indexed + (mispredicts * STEADY_LOOP < summary->count ? summary->computed : 0);
    return summary->irregular >= MOST * summary->count && known >= NEARLY_ALL * summary->irregular;
}

/* An unrolled loop has as many copies of the gather as of the load of its index. */
static uint32_t unrolling(const struct subject *subject)
{
    const GArray *all = subject->summaries->all;
    uint32_t gathers = 0, indexes = 1;
    for (guint i = 0; i < all->len; i++) {
        const struct access_summary *one = &g_array_index(all, struct access_summary, i);
        if (one->is_store || ABS((int64_t)one->count - subject->summary->count) > 1)
            continue;
        gathers += one->bytes == subject->summary->bytes && is_known_early(subject, one);
        indexes = MAX(indexes, one->copies);
    }
    return CLAMP(gathers, 1, MIN(indexes, FURTHEST_PREFETCH));
}

/* The iterations whose work covers the slowest miss, as a power of two. */
static uint32_t prefetch_distance(const struct subject *subject, uint32_t iterations)
{
    const struct excerpt *excerpt = subject->excerpt;
    const struct progress *whole = excerpt_whole(excerpt);
    double slowest = 0, latency = 0;
    for (uint32_t i = 0; i < excerpt->event_count; i++) {
        const struct event *event = &excerpt->events[i];
        latency = (i && event->access == event[-1].access ? latency : 0) + event->miss_latency;
        slowest = fmax(slowest, latency);
    }
    slowest = fmax(slowest, source_cycles(subject->code->machine, SOURCE_MEMORY));
    double work = (double)(whole->elapsed - whole->stalled) / TICKS_PER_CYCLE / iterations;
    uint32_t distance = NEAREST_PREFETCH;
    while (distance * work < slowest && distance < FURTHEST_PREFETCH &&
           2 * distance <= iterations / REPLAY_TAIL)
        distance *= 2;
    return distance;
}

static void prefetch_ahead(const struct subject *subject, struct change *change, uint32_t id,
                           uint32_t distance)
{
    uint32_t recent[FURTHEST_PREFETCH], count = 0;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        if (subject->excerpt->access_ids[access] != id || !subject->is_in_object[access])
            continue;
        if (count >= distance)
            change->accesses[recent[count % distance]].prefetched =
                subject_address(subject, access);
        recent[count++ % distance] = access;
    }
}

bool plan_prefetch(const struct subject *subject, struct change *change, struct fix_detail *detail)
{
    const struct excerpt *excerpt = subject->excerpt;
    if (subject->summary->count < NEAREST_PREFETCH * REPLAY_TAIL ||
        !is_known_early(subject, subject->summary))
        return false;
    uint32_t copies = unrolling(subject);
    detail->after = prefetch_distance(subject, subject->summary->count * copies);
    for (const struct costly_access *one = excerpt->costly;
         one < excerpt->costly + excerpt->costly_count; one++)
        if (one->object == subject->main->object && one->stall > 0 &&
            is_known_early(subject, summary_of_id(subject->summaries, one->id)))
            prefetch_ahead(subject, change, one->id, MAX(detail->after / copies, 1));
    return true;
}

static bool could_be_huge(const struct subject *subject, const struct costly_access *access)
{
    const struct space_object *object = analysis_object(subject->run->analysis, access->object);
    struct page_table *pages = &subject->run->hierarchy->pages;
    /* With `record`, anonymous memory is a file whose name is no path. */
    bool is_anonymous =
        object->kind != OBJECT_STACK && (object->kind != OBJECT_FILE || *object->text != '/');
    return is_anonymous && subject_footprint(subject, access) >= MACHINE_HUGE_PAGE &&
           !(pages->has_huge &&
             pages_span(pages, summary_of_id(subject->summaries, access->id)->first)->huge);
}

/* Marks the summaries of the costly accesses to such objects, and returns the objects' bytes. 0
 * unless the subject is the costliest of them, so that all are tried once. */
static double find_large_objects(const struct subject *subject, bool *is_huge, uint64_t *count)
{
    const struct excerpt *excerpt = subject->excerpt;
    double bytes = 0;
    for (const struct costly_access *one = excerpt->costly;
         one < excerpt->costly + excerpt->costly_count; one++) {
        if (!could_be_huge(subject, one))
            continue;
        if (*count == 0 && one != subject->main)
            return 0;
        is_huge[*int_map_find(&subject->summaries->places, one->id) - 1] = true;
        if (is_first_on_object(excerpt, one)) {
            bytes += subject_footprint(subject, one);
            ++*count;
        }
    }
    return bytes;
}

/* A search waits for several arrays in turn, and each alone would gain too little to be offered. */
bool plan_huge_pages(const struct subject *subject, struct change *change,
                     struct fix_detail *detail)
{
    const struct machine *machine = subject->code->machine;
    const struct excerpt *excerpt = subject->excerpt;
    g_autofree bool *is_huge = g_new0(bool, subject->summaries->all->len);
    double bytes = find_large_objects(subject, is_huge, &detail->after);
    if (bytes == 0)
        return false;
    enum page_place place =
        machine->paging.huge_reach ? tlb_holding(machine, bytes / MACHINE_HUGE_PAGE) : IN_NO_TLB;
    for (uint32_t access = 0; access < excerpt->access_count; access++)
        change->accesses[access] =
            (struct access_change){.is_huge = subject->is_in_object[access] ||
                                              (is_huge[subject->summaries->of_access[access]] &&
                                               access_is_data(excerpt->accesses[access])),
                                   .page_place = place};
    bool misses_tlb = false;
    for (const struct event *event = excerpt->events;
         event < excerpt->events + excerpt->event_count; event++)
        misses_tlb |= event->type < EVENT_WALK_READ && event->access < excerpt->access_count &&
                      change->accesses[event->access].is_huge;
    return misses_tlb;
}

/* A line becomes private if most of its coherence misses wanted none of the bytes written. */
bool plan_separate(const struct subject *subject, struct change *change, struct fix_detail *detail)
{
    const GArray *sharings = subject->excerpt->sharings;
    unsigned shift = subject->residency->line_shift;
    struct int_map leads = {0};
    for (guint i = 0; i < sharings->len; i++) {
        const struct sharing *sharing = &g_array_index(sharings, struct sharing, i);
        *int_map_get(&leads, subject_address(subject, sharing->access) >> shift) +=
            sharing->is_true ? -1 : 1;
    }
    bool applies = false;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        const uint64_t *lead = int_map_find(&leads, subject_address(subject, access) >> shift);
        change->accesses[access].is_private =
            subject->is_in_object[access] && lead && (int64_t)*lead > 0;
        applies |= change->accesses[access].is_private;
    }
    int_map_clear(&leads);
    detail->after = subject_line(subject);
    return applies;
}
