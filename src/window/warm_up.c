#include "window/warm_up.h"

#include "window/regions.h"

#include <math.h>

enum { SHORT_WARM_UP = 400000 }; /* words: about a million instructions, which fill an L2 */

enum {
    PAGE_TABLE_RATIO = 256, /* of memory to its tables, a host's included */
    HUGE_PAGE_PAGES = MACHINE_HUGE_PAGE / PAGE_BYTES,
    BISECTIONS = 40,
};

static const double MOSTLY_SEEN = 0.9;
static const double ONE_WAY = 0.75; /* of the steps in a page, up or down, if they are a sweep's */
static const double LONGEST_LIFETIME = 1e12; /* in windows: the cache holds everything */

/* Where no program has memory. */
static const uint64_t FILLER_START = UINT64_C(0x900000000000);

enum store { IN_LAST_LEVEL, IN_INNER_LEVEL, IN_TLB, STORES };

/* Counts are of lines, and of pages for the TLB. */
struct line_class {
    double touched[STORES], size[STORES], chance[STORES];
};

struct region_use {
    double lines, early_lines; /* all, and those of the window's first half */
    double pages, early_pages;
    double steps_up, steps_down; /* from one newly used line of a page to the next */
    struct line_class steady, others;
};

struct plan {
    struct window *window;
    const struct footprint *footprint;
    const struct history *history;
    guint early_lines;
    struct region_use *uses; /* one for each region, and one for what lies outside them */
    guint use_count;
    struct line_class **classes; /* of each of the footprint's lines */
};

size_t last_level_lines(const struct machine *machine)
{
    uint64_t bytes = 0;
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        bytes = MAX(bytes, machine->levels[level].size);
    return bytes / FOOTPRINT_LINE_BYTES;
}

static size_t inner_level_lines(const struct machine *machine)
{
    uint64_t bytes = 0, last = last_level_lines(machine) * FOOTPRINT_LINE_BYTES;
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        bytes =
            machine->levels[level].size < last ? MAX(bytes, machine->levels[level].size) : bytes;
    return bytes / FOOTPRINT_LINE_BYTES;
}

static size_t tlb_entries(const struct machine *machine)
{
    return MAX(machine->dtlb.entries, machine->stlb.entries);
}

static uint64_t line_at(const struct plan *plan, guint index)
{
    return g_array_index(plan->footprint->lines, uint64_t, index);
}

static struct region_use *use_of(const struct plan *plan, uint64_t line)
{
    const GArray *regions = plan->window->regions;
    const struct region *region = region_at(regions, line * FOOTPRINT_LINE_BYTES);
    return &plan->uses[region ? region - (struct region *)regions->data : regions->len];
}

static void count_uses(struct plan *plan)
{
    struct int_map latest = {0}; /* by page: its newest line, plus 1 */
    for (guint i = 0; i < plan->footprint->lines->len; i++) {
        uint64_t line = line_at(plan, i), *before = int_map_get(&latest, line / PAGE_LINES);
        struct region_use *use = use_of(plan, line);
        use->lines++;
        use->early_lines += i < plan->early_lines;
        use->pages += !*before;
        use->early_pages += !*before && i < plan->early_lines;
        use->steps_up += *before && line >= *before;
        use->steps_down += line < *before;
        *before = line + 1;
    }
    int_map_clear(&latest);
}

/* A walk down columns also keeps to the same pages for a while, but it will go on to others. */
static bool keeps_to_its_pages(const struct plan *plan, const struct region_use *use)
{
    return !footprint_is_full(plan->footprint) && use->early_pages >= MOSTLY_SEEN * use->pages &&
           use->lines >= 2 * use->pages &&
           MAX(use->steps_up, use->steps_down) < ONE_WAY * (use->steps_up + use->steps_down);
}

static void classify_lines(struct plan *plan)
{
    guint count = plan->footprint->lines->len;
    bool is_whole = !footprint_is_full(plan->footprint);
    for (guint i = 0; i < count; i++) {
        uint64_t line = line_at(plan, i);
        struct region_use *use = use_of(plan, line);
        bool is_steady =
            (is_whole && i < plan->early_lines && use->early_lines >= MOSTLY_SEEN * use->lines) ||
            history_has_line(plan->history, line);
        struct line_class *class = plan->classes[i] = is_steady ? &use->steady : &use->others;
        class->touched[IN_LAST_LEVEL]++;
        class->touched[IN_INNER_LEVEL]++;
        class->touched[IN_TLB] += footprint_is_first_of_page(plan->footprint, line);
    }
}

static void set_size(struct line_class *class, double lines, double pages, bool has_huge_reach)
{
    class->size[IN_LAST_LEVEL] = class->size[IN_INNER_LEVEL] =
        MAX(lines, class->touched[IN_LAST_LEVEL]);
    class->size[IN_TLB] =
        MAX(pages, class->touched[IN_TLB]) / (has_huge_reach ? HUGE_PAGE_PAGES : 1);
}

static void size_classes(struct plan *plan, const struct machine *machine)
{
    const struct int_map *earlier = &plan->history->lines;
    for (size_t i = 0; i < earlier->capacity; i++) {
        struct int_map_entry page = earlier->entries[i];
        if (!page.stored_key)
            continue;
        double *size = use_of(plan, (page.stored_key - 1) * PAGE_LINES)->steady.size;
        size[IN_LAST_LEVEL] += __builtin_popcountll(page.value);
        size[IN_TLB]++;
    }
    const struct window *window = plan->window;
    for (guint i = 0; i < plan->use_count; i++) {
        const struct region *region =
            i < window->regions->len ? &g_array_index(window->regions, struct region, i) : NULL;
        struct region_use *use = &plan->uses[i];
        double bytes = keeps_to_its_pages(plan, use)
                           ? use->pages * PAGE_BYTES
                           : (double)MIN(region ? region->range.bytes : 0, window->resident_bytes);
        bool has_huge_reach = region && region->is_in_huge_pages && machine->paging.huge_reach;
        set_size(&use->steady, use->steady.size[IN_LAST_LEVEL], use->steady.size[IN_TLB],
                 has_huge_reach);
        set_size(&use->others, bytes / FOOTPRINT_LINE_BYTES, bytes / PAGE_BYTES, has_huge_reach);
    }
}

/* Sets the chances for a lifetime, and returns how much they add up to. */
static double fill(const struct plan *plan, enum store store, double lifetime)
{
    double held = 0;
    for (guint i = 0; i < 2 * plan->use_count; i++) {
        struct line_class *class = i % 2 ? &plan->uses[i / 2].steady : &plan->uses[i / 2].others;
        if (class->touched[store] == 0)
            continue;
        class->chance[store] = 1 - exp(-lifetime * class->touched[store] / class->size[store]);
        held += class->chance[store] * class->size[store];
    }
    return held;
}

static void set_chances(const struct plan *plan, enum store store, size_t capacity)
{
    double low = 1 / LONGEST_LIFETIME, high = LONGEST_LIFETIME;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = sqrt(low * high);
        *(fill(plan, store, middle) > (double)capacity ? &high : &low) = middle;
    }
}

static void add_line(const struct plan *plan, uint64_t line)
{
    g_array_append_vals(plan->window->warm_lines, &(uint64_t){line * FOOTPRINT_LINE_BYTES}, 1);
}

static bool is_drawn(uint64_t key, double chance)
{
    return (double)(scramble(key) >> 32) < chance * (UINT32_MAX + 1.0);
}

/* By way of a line of the page that the window does not touch, and once for each page. */
static void add_page(const struct plan *plan, uint64_t line, double chance)
{
    uint64_t touched = footprint_page_lines(plan->footprint, line);
    if (~touched && footprint_is_first_of_page(plan->footprint, line) &&
        is_drawn(line / PAGE_LINES, chance))
        add_line(plan, line - line % PAGE_LINES + __builtin_ctzll(~touched));
}

/* Backwards, so that what is left in the small levels goes to the warm-up. */
static void add_lines(const struct plan *plan, enum store store)
{
    for (guint i = plan->footprint->lines->len; i-- > 0;) {
        const double *chance = plan->classes[i]->chance;
        if (is_drawn(line_at(plan, i), chance[store]))
            add_line(plan, line_at(plan, i));
        else
            add_page(plan, line_at(plan, i),
                     store == IN_LAST_LEVEL ? chance[store] * PAGE_TABLE_RATIO : chance[IN_TLB]);
    }
}

/* Pushes the last level's lines out of the inner ones, and their pages out of the TLB. */
static void add_filler(const struct plan *plan, const struct machine *machine)
{
    uint64_t lines = 2 * inner_level_lines(machine);
    uint64_t pages = MAX(2 * tlb_entries(machine), lines / PAGE_LINES + 1);
    for (uint64_t i = 0; i < MAX(lines, pages); i++)
        add_line(plan, FILLER_START / FOOTPRINT_LINE_BYTES + i % pages * PAGE_LINES +
                           (scramble(i % pages) + i / pages) % PAGE_LINES);
}

static void add_code(const struct plan *plan)
{
    const GArray *blocks = plan->window->trace.blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const struct trace_block *block = &g_array_index(blocks, struct trace_block, i);
        for (uint64_t line = block->address / FOOTPRINT_LINE_BYTES;
             line * FOOTPRINT_LINE_BYTES < block->address + block->bytes; line++)
            add_line(plan, line);
    }
}

/* Those that no prefetcher would bring back, since none of the last few new lines lay near. */
static double scattered_cached_lines(const struct plan *plan)
{
    enum { STREAMS = 8, NEAR = 4 };
    double lines = 0;
    for (guint i = 0; i < plan->footprint->lines->len; i++) {
        bool is_swept = false;
        for (guint back = 1; back <= MIN(i, STREAMS); back++)
            is_swept |= line_at(plan, i) - line_at(plan, i - back) + NEAR <= 2 * (uint64_t)NEAR;
        lines += is_swept ? 0 : plan->classes[i]->chance[IN_LAST_LEVEL];
    }
    return lines;
}

static void add_data(struct plan *plan, const struct machine *machine)
{
    plan->use_count = plan->window->regions->len + 1;
    plan->uses = g_new0(struct region_use, plan->use_count);
    plan->classes = g_new(struct line_class *, plan->footprint->lines->len);
    count_uses(plan);
    classify_lines(plan);
    size_classes(plan, machine);
    set_chances(plan, IN_LAST_LEVEL, last_level_lines(machine));
    set_chances(plan, IN_INNER_LEVEL, inner_level_lines(machine));
    set_chances(plan, IN_TLB, tlb_entries(machine));
    add_lines(plan, IN_LAST_LEVEL);
    plan->window->refill_cycles =
        scattered_cached_lines(plan) * machine_cycles(machine, machine->memory.latency);
    add_filler(plan, machine);
    add_lines(plan, IN_INNER_LEVEL);
    g_free(plan->classes);
    g_free(plan->uses);
}

void warm_up_plan(struct window *window, const struct footprint *footprint,
                  const struct history *history, const struct machine *machine)
{
    const struct trace *trace = &window->trace;
    struct footprint_mark half = footprint_at(footprint, trace->count / 2);
    struct plan plan = {window, footprint, history, .early_lines = half.lines};
    size_t words = MIN(trace->count / 4, SHORT_WARM_UP);
    if (half.lines >= footprint->most_lines)
        words = MAX(words, half.words);
    else
        add_data(&plan, machine);
    add_code(&plan);
    window->warm_up_words = footprint_at(footprint, words).words;
    while (window->warm_up_words < words)
        window->warm_up_words += 1 + stream_words(trace->words[window->warm_up_words]);
}
