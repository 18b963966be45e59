/* Turns measurements into the model's parameters. */
#include "probe/output.h"

#include "base/text.h"
#include "machine/host.h"
#include "probe/dram_refresh.h"

#include <inttypes.h>
#include <math.h>

#define MEASURED "measured"

/* A stated size stands if the measured one is within this factor, since the edge of a real cache
 * is not sharp. */
#define SIZE_TOLERANCE 1.45

/* Updating costs twice as much as reading where writes share the path, and as much where not. */
#define DUPLEX_UPDATE_COST 1.5

/* The usual ratio between one length in EACH_FILLER and the next. */
#define FILLER_STEP 1.2

/* A sweep that takes clearly less time than reading every line cannot have fetched them all. */
#define UNFILLED_SKIP_COST 0.8

/* How far past latency x bandwidth a prefetcher must run for queueing not to make it late. */
#define PREFETCH_MARGIN 1.25

enum { ENTRY_BYTES = 8, ENTRIES_PER_LINE = PROBE_LINE / ENTRY_BYTES }; /* of a page table */

static const struct {
    enum quantity quantity;
    const char *key;
} core_keys[] = {
    {QUANTITY_MISPREDICT, "mispredict"},
    {QUANTITY_WIDTH, "width"},
    {QUANTITY_LOADS, "loads_per_cycle"},
    {QUANTITY_STORES, "stores_per_cycle"},
    {QUANTITY_FORWARD, "forward"},
    {QUANTITY_FORWARD_FAIL, "forward_fail"},
    {QUANTITY_SPLIT_LOAD, "split_load"},
    {QUANTITY_LINE_STORE, "line_store"},
    {QUANTITY_SPLIT_STORE, "split_store"},
    {QUANTITY_PAGE_SPLIT_STORE, "page_split_store"},
    {QUANTITY_NEAR_FETCH, "near_fetch"},
    {QUANTITY_FAR_FETCH, "far_fetch"},
    {QUANTITY_CALL, "call"},
    {QUANTITY_DIVIDE_INTERVAL, "divide_interval"},
    {QUANTITY_FP_DIVIDE_INTERVAL, "fp_divide_interval"},
    {QUANTITY_MULTIPLY, "multiply"},
    {QUANTITY_DIVIDE, "divide"},
    {QUANTITY_VECTOR_ADD, "vector_add"},
    {QUANTITY_FP_ADD, "fp_add"},
    {QUANTITY_FP_MULTIPLY, "fp_multiply"},
    {QUANTITY_FP_DIVIDE, "fp_divide"},
    {QUANTITY_ATOMIC, "atomic"},
    {QUANTITY_ORDERED_LOADS, "ordered_loads"},
    {QUANTITY_STORE_WAIT, "store_wait"},
    {QUANTITY_ALU_PORTS, "alu_ports"},
    {QUANTITY_MULTIPLY_PORTS, "multiply_ports"},
    {QUANTITY_FP_ADD_PORTS, "fp_add_ports"},
    {QUANTITY_FP_MULTIPLY_PORTS, "fp_multiply_ports"},
    {QUANTITY_VECTOR_LOAD_PORTS, "vector_load_ports"},
};

struct target {
    struct probe *probe;
    struct machine_draft *draft;
    struct machine assumed;
    double cycles_per_ns;
};

static double value_of(const struct target *target, enum quantity quantity)
{
    return target->probe->figures[quantity].value;
}

/* Fillers come in steps, so an assumed size that lies within the last step is the finer figure. */
static void apply_queue(const struct target *target, const char *key, double found,
                        uint32_t assumed)
{
    bool agrees = assumed <= found && assumed * FILLER_STEP > found;
    draft_put(target->draft, SECTION_CORE, key, agrees ? "as assumed, and " MEASURED : MEASURED,
              "%.0f", agrees ? assumed : found);
}

/* draft_put refuses NAN, so whatever was not measured stays as it was assumed. */
static void apply_core(const struct target *target)
{
    struct machine_draft *draft = target->draft;
    draft_put(draft, SECTION_CORE, "clock", MEASURED, "%.0fMHz", target->cycles_per_ns * 1e3);
    for (size_t i = 0; i < G_N_ELEMENTS(core_keys); i++)
        draft_put(draft, SECTION_CORE, core_keys[i].key, MEASURED, "%.*f",
                  quantity_names[core_keys[i].quantity].measure == MEASURE_CYCLES,
                  value_of(target, core_keys[i].quantity));
    apply_queue(target, "window", value_of(target, QUANTITY_WINDOW), target->assumed.core.window);
    apply_queue(target, "scheduler", value_of(target, QUANTITY_SCHEDULER),
                target->assumed.core.scheduler);
    draft_put(draft, SECTION_PAGING, "fault", MEASURED, "%.0fns",
              value_of(target, QUANTITY_PAGE_FAULT) / target->cycles_per_ns);
    draft_put(draft, SECTION_CORE, "transfer", MEASURED, "%.1fns",
              value_of(target, QUANTITY_TRANSFER) / target->cycles_per_ns);
}

/* Where a way is larger than a page, lines a page apart have several sets among them. */
static void apply_sets(const struct target *target)
{
    const struct machine_level *levels = target->assumed.levels;
    const struct machine_level *first = &levels[levels[LEVEL_L1].size ? LEVEL_L1 : LEVEL_L1D];
    double sets = first->size ? fmax((double)first->size / first->ways / MACHINE_PAGE, 1) : 1;
    double fill = sets * value_of(target, QUANTITY_COLUMN_LOAD);
    double dirty = sets * value_of(target, QUANTITY_COLUMN_STORE);
    draft_put(target->draft, SECTION_CORE, "set_fill", MEASURED, "%.1f", fill);
    draft_put(target->draft, SECTION_CORE, "set_writeback", MEASURED, "%.1f",
              dirty < fill ? 0 : dirty - fill);
}

static void apply_size(const struct target *target, enum level which, uint64_t usable)
{
    const struct machine_level *level = &target->assumed.levels[which];
    enum section section = level_section(which);
    if (usable * SIZE_TOLERANCE > level->size && usable < level->size * SIZE_TOLERANCE)
        return;
    /* What seems to be more is the next level, which noise has hidden. */
    if (usable > level->size &&
        g_strcmp0(draft_get(target->draft, section, "size")->note, HOST_REPORTED) == 0)
        return;
    /* Whole pages in each way keep a random page mapping even over the sets. */
    uint64_t ways = level->size ? level->ways : 16, grain = ways * MACHINE_PAGE;
    if (usable < 8 * grain)
        grain = ways * (level->size ? level->line : PROBE_LINE);
    g_autofree char *note =
        level->size ? g_strdup_printf(MEASURED " as usable, of %s", text_bytes(level->size).text)
                    : g_strdup(MEASURED);
    draft_put(target->draft, section, "size", note, "%" PRIu64,
              MAX((usable + grain / 2) / grain, 1) * grain);
    if (!level->size) {
        draft_put(target->draft, section, "ways", "assumed", "%" PRIu64, ways);
        draft_put(target->draft, section, "line", "assumed", "%d", PROBE_LINE);
    }
}

/* Returns whether the rings were large enough for that to mean that it does not serve. */
static bool apply_unseen(const struct target *target, enum level which)
{
    struct probe *probe = target->probe;
    uint64_t stated = target->assumed.levels[which].size;
    uint64_t largest = (uint64_t)probe->curve[probe->point_count - 1].pages * MACHINE_PAGE;
    bool was_passed = largest >= 2 * stated;
    if (stated)
        probe_note(probe,
                   was_passed
                       ? "The %s of %s did not show in the timings, so it is not saved."
                       : "The %s of %s is too large to get past: what is shown as memory may "
                         "be that cache, so neither is saved as measured.",
                   level_name(which), text_bytes(stated).text);
    if (was_passed)
        draft_remove(target->draft, level_section(which));
    return was_passed;
}

/* If many chases at once keep more of the last cache than one does, it is time that they run out of
 * and not room. One chase then loses its lines when a lap takes too long. */
static bool is_contested(const struct probe *probe, const struct probed_level *last)
{
    return probe->figures[QUANTITY_BUSY_SIZE].value > SIZE_TOLERANCE * last->size;
}

static double lap_cycles(const struct probed_level *level)
{
    return (double)level->size / PROBE_LINE * level->latency.value;
}

/* Returns the room. */
static uint64_t apply_lifetime(const struct target *target, enum section section,
                               const struct probed_level *last)
{
    bool contested = is_contested(target->probe, last);
    draft_put(target->draft, section, "lifetime", "from the two measured sizes", "%.0fns",
              contested ? lap_cycles(last) / target->cycles_per_ns : 0);
    return contested ? value_of(target, QUANTITY_BUSY_SIZE) : last->size;
}

/* Returns whether the probe's last level is known to be memory. */
static bool apply_caches(const struct target *target)
{
    const struct probe *probe = target->probe;
    const struct machine_level *assumed = target->assumed.levels;
    const enum level order[] = {assumed[LEVEL_L1].size ? LEVEL_L1 : LEVEL_L1D, LEVEL_L2, LEVEL_L3};
    unsigned found = MIN(probe->level_count - 1, MAX_CACHES);
    for (unsigned i = 0; i < found; i++) {
        const struct probed_level *level = &probe->levels[i];
        enum section section = level_section(order[i]);
        bool is_exclusive = i > 0 && assumed[order[i]].inclusion == INCLUSION_EXCLUSIVE;
        bool is_private = i == 0 || (assumed[order[i]].size && !assumed[order[i]].shared);
        uint64_t size =
            is_private || i + 1 < found ? level->size : apply_lifetime(target, section, level);
        apply_size(target, order[i], size - (is_exclusive ? level[-1].size : 0));
        draft_put(target->draft, section, "latency", MEASURED, "%.1f", level->latency.value);
        if (i > 0)
            draft_put(target->draft, section, "bandwidth", MEASURED, "%.1fB/cycle",
                      level->bandwidth.value);
    }
    draft_put(target->draft, level_section(order[0]), "buffers", MEASURED, "%.0f",
              value_of(target, QUANTITY_IN_FLIGHT));
    bool reached_memory = true;
    for (unsigned i = MAX(found, 1); i < MAX_CACHES; i++)
        reached_memory &= apply_unseen(target, order[i]);
    return reached_memory;
}

static void apply_memory(const struct target *target)
{
    const struct probed_level *memory = probed_memory(target->probe);
    draft_put(target->draft, SECTION_MEMORY, "latency", MEASURED, "%.1fns",
              memory->latency.value / target->cycles_per_ns);
    draft_put(
        target->draft, SECTION_MEMORY, "bandwidth", MEASURED ", plus refresh's share", "%.2fGB/s",
        memory->bandwidth.value * target->cycles_per_ns / (1 - target->assumed.memory.refresh));
    draft_put(target->draft, SECTION_MEMORY, "background", "what there was is in the bandwidth",
              "none");
    draft_put(target->draft, SECTION_MEMORY, "cores", MEASURED, "%.0f",
              value_of(target, QUANTITY_CORES));
    draft_put(target->draft, SECTION_MEMORY, "total_bandwidth", MEASURED, "%.2fGB/s",
              memory->bandwidth.value * target->cycles_per_ns *
                  value_of(target, QUANTITY_TOTAL_BANDWIDTH));
    draft_put(target->draft, SECTION_MEMORY, "duplex", MEASURED, "%d",
              value_of(target, QUANTITY_UPDATE_COST) < DUPLEX_UPDATE_COST);
    if (target->assumed.levels[LEVEL_L2].prefetch == PREFETCH_STREAM &&
        target->probe->level_count > 2)
        draft_put(target->draft, level_section(LEVEL_L2), "prefetch_fills_gaps", MEASURED, "%d",
                  !(value_of(target, QUANTITY_SKIP_COST) < UNFILLED_SKIP_COST));
    /* Little's law: the stream that was measured had this many lines on their way. */
    double lines = memory->latency.value * memory->bandwidth.value / PROBE_LINE;
    if (target->probe->level_count > 2 && target->assumed.levels[LEVEL_L2].prefetch)
        draft_put(target->draft, level_section(LEVEL_L2), "prefetch_distance",
                  "from the measured latency and bandwidth", "%.0f",
                  fmin(ceil(PREFETCH_MARGIN * lines), MACHINE_MAX_BUFFERS));
}

/* It comes last, since it runs the machine as measured. */
static bool apply_refresh(const struct target *target, GError **error)
{
    struct machine measured;
    if (!draft_finish(target->draft, &measured, error))
        return false;
    if (isnan(value_of(target, QUANTITY_VOLLEY)))
        return true;
    struct machine_memory memory =
        dram_refresh_to_match(&measured, value_of(target, QUANTITY_VOLLEY));
    const char *note = "from the measured delay of a volley";
    if (memory.refresh > 0)
        draft_put(target->draft, SECTION_MEMORY, "ranks", note, "%u", memory.ranks);
    if (memory.refresh > measured.memory.refresh)
        draft_put(target->draft, SECTION_MEMORY, "refresh", note, "%.1f%%", 100 * memory.refresh);
    return true;
}

static void apply_tlb(const struct target *target, enum section section,
                      const struct machine_tlb *assumed, double entries)
{
    if (isnan(entries) || (entries * SIZE_TOLERANCE > assumed->entries &&
                           entries < assumed->entries * SIZE_TOLERANCE))
        return;
    draft_put(target->draft, section, "entries", MEASURED, "%.0f", entries);
    draft_put(target->draft, section, "ways", "assumed", "%s",
              section == SECTION_STLB && fmod(entries, 8) == 0 ? "8" : "full");
}

/* The mean cycles to read one entry of a page table, in a ring of `pages` whose loads take `load`
 * cycles and `reads` entries each. */
static double entry_read_cycles(const struct probe *probe, double pages, double load, double reads)
{
    unsigned level = MIN(1, probe->level_count - 1);
    double cycles = probe->levels[level].latency.value, loads_kept = 0;
    for (; level + 1 < probe->level_count; level++) {
        const struct probed_level *cache = &probe->levels[level];
        if (level + 2 == probe->level_count && is_contested(probe, cache))
            loads_kept += lap_cycles(cache) / load;
        else
            loads_kept = (double)cache->size / PROBE_LINE / (reads + 1);
        /* A line's entries are used at random places in a round of the pages. This is the chance
         * that the gap between two of them is longer than the cache keeps the line. */
        double lost = pow(fmax(1 - loads_kept / pages, 0), ENTRIES_PER_LINE - 1);
        cycles += lost * (cache[1].latency.value - cache->latency.value);
    }
    return cycles;
}

/* The model reads a walk's entries itself. Returns the rest of a walk in a ring of `pages`. */
static double walk_less_reads(const struct target *target, enum quantity walk, double pages)
{
    const struct probe *probe = target->probe;
    double reads = target->assumed.paging.nested ? 2 : 1, cost = value_of(target, walk);
    double load = probed_memory(probe)->latency.value + cost;
    return fmax(cost - reads * entry_read_cycles(probe, pages, load, reads), 0);
}

/* Of random walks in a ring, the share 1 - reach / size must find their tables first. Two sizes
 * give both the reach and the cost. */
static void apply_far_walks(const struct target *target, double near)
{
    const struct probe *probe = target->probe;
    double page = target->assumed.paging.page;
    double pages = (double)probe->curve[probe->point_count - 1].pages * MACHINE_PAGE / page;
    double far = walk_less_reads(target, QUANTITY_FAR_WALK, pages) - near;
    double middle = walk_less_reads(target, QUANTITY_MIDDLE_WALK, pages / MIDDLE_SHARE) - near;
    if (far <= 0)
        return;
    middle = CLAMP(middle, 0, far);
    double reads = target->assumed.paging.nested ? 2 : 1;
    double reach = (far - middle) / (MIDDLE_SHARE * far - middle); /* as a share of `pages` */
    double tables = reads * reach * pages / (page / ENTRY_BYTES);
    draft_put(target->draft, SECTION_PAGING, "tables", "from walks measured at two sizes", "%.0f",
              CLAMP(tables, 2 * reads, MACHINE_MAX_BUFFERS));
    draft_put(target->draft, SECTION_PAGING, "find", "from walks measured at two sizes", "%.1fns",
              far / (1 - reach) / reads / target->cycles_per_ns);
}

static void apply_paging(const struct target *target)
{
    struct machine_draft *draft = target->draft;
    if (isnan(value_of(target, QUANTITY_DTLB_ENTRIES)))
        return;
    apply_tlb(target, SECTION_DTLB, &target->assumed.dtlb, value_of(target, QUANTITY_DTLB_ENTRIES));
    apply_tlb(target, SECTION_STLB, &target->assumed.stlb, value_of(target, QUANTITY_STLB_ENTRIES));
    draft_put(draft, SECTION_STLB, "latency", MEASURED, "%.1f",
              value_of(target, QUANTITY_STLB_LATENCY));

    double near = walk_less_reads(target, QUANTITY_WALK, 1);
    /* What is left of a nested walk is mostly waiting for more tables, from outside the core. */
    bool is_nested = target->assumed.paging.nested;
    draft_put(draft, SECTION_PAGING, "walk", MEASURED ", less the reads of page tables", "%.1f%s",
              is_nested ? near / target->cycles_per_ns : near, is_nested ? "ns" : "");
    draft_put(draft, SECTION_PAGING, "interval", MEASURED, "%.1f",
              value_of(target, QUANTITY_WALK_INTERVAL));
    apply_far_walks(target, near);
    if (round(value_of(target, QUANTITY_WALKS_IN_FLIGHT)) > target->assumed.paging.walkers)
        draft_put(draft, SECTION_PAGING, "walkers", MEASURED ", at least", "%.0f",
                  value_of(target, QUANTITY_WALKS_IN_FLIGHT));
    draft_put(draft, SECTION_PAGING, "huge_reach", MEASURED, "%.0f",
              value_of(target, QUANTITY_HUGE_REACH));
}

bool probe_apply(struct probe *probe, struct machine_draft *draft, GError **error)
{
    struct target target = {probe, draft,
                            .cycles_per_ns = probe->figures[QUANTITY_CLOCK].value / 1e9};
    if (!draft_finish(draft, &target.assumed, error))
        return false;
    apply_core(&target);
    apply_sets(&target);
    bool reached_memory = apply_caches(&target);
    apply_paging(&target);
    if (!reached_memory)
        return true;
    apply_memory(&target);
    return apply_refresh(&target, error);
}

void probe_set_heading(const struct probe *probe, struct machine_draft *draft, const char *origin)
{
    GString *heading = g_string_new(NULL);
    g_string_printf(heading, "# %s\n# Each comment says whether its value was measured.\n", origin);
    for (unsigned i = 0; i < probe->notes->len; i++)
        g_string_append_printf(heading, "# %s\n", (const char *)probe->notes->pdata[i]);
    g_free(draft->heading);
    draft->heading = g_string_free(heading, FALSE);
}
