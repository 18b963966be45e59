#include "machine/keys.h"

#include "base/error.h"

#include <string.h>

#define WORDS(...)                                                                                 \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define LATENCY .max = MACHINE_MAX_LATENCY
#define UP_TO(most) .min = 1, .max = (most)

/* Leaves room for the key on one of inih's lines of 200 bytes. */
enum { MAX_DESCRIPTION = 180 };

#define AT(field) offsetof(struct machine, field)
static const struct key machine_keys[] = {
    {"name", VALUE_TEXT, AT(name), "", .max = G_SIZEOF_MEMBER(struct machine, name) - 1},
    {"description", VALUE_TEXT, AT(description), "", .max = MAX_DESCRIPTION},
    {"events", VALUE_NAME, AT(events), "none", .max = G_SIZEOF_MEMBER(struct machine, events) - 1},
    {"isa", VALUE_CHOICE, AT(isa), "any", WORDS("any", "x86", "arm")},
    {0},
};
#undef AT

/* The defaults are round figures for an out-of-order core of the 2010s. */
#define AT(field) offsetof(struct machine_core, field)
static const struct key core_keys[] = {
    {"clock", VALUE_CLOCK, AT(clock_hz), "3GHz", .min = 1e6, .max = 100e9},
    {"in_order", VALUE_FLAG, AT(in_order), .fallback = "no"},
    {"blocking", VALUE_FLAG, AT(blocking), .fallback = "no"},
    {"ordered_loads", VALUE_FLAG, AT(ordered_loads), .fallback = "no"},
    {"store_wait", VALUE_COUNT, AT(store_wait), "0", .max = UINT8_MAX},
    {"width", VALUE_COUNT, AT(width), "4", UP_TO(MACHINE_MAX_WIDTH)},
    {"window", VALUE_COUNT, AT(window), "192", UP_TO(MACHINE_MAX_WINDOW)},
    {"scheduler", VALUE_COUNT, AT(scheduler), "64", UP_TO(MACHINE_MAX_WINDOW)},
    {"load_queue", VALUE_COUNT, AT(load_queue), "72", UP_TO(MACHINE_MAX_WINDOW)},
    {"store_queue", VALUE_COUNT, AT(store_queue), "48", UP_TO(MACHINE_MAX_WINDOW)},
    {"loads_per_cycle", VALUE_COUNT, AT(loads_per_cycle), "2", UP_TO(MACHINE_MAX_WIDTH)},
    {"stores_per_cycle", VALUE_COUNT, AT(stores_per_cycle), "1", UP_TO(MACHINE_MAX_WIDTH)},
    {"alu_ports", VALUE_COUNT, AT(alu_ports), "0", .max = MACHINE_MAX_WIDTH},
    {"multiply_ports", VALUE_COUNT, AT(multiply_ports), "0", .max = MACHINE_MAX_WIDTH},
    {"fp_add_ports", VALUE_COUNT, AT(fp_add_ports), "0", .max = MACHINE_MAX_WIDTH},
    {"fp_multiply_ports", VALUE_COUNT, AT(fp_multiply_ports), "0", .max = MACHINE_MAX_WIDTH},
    {"vector_load_ports", VALUE_COUNT, AT(vector_load_ports), "0", .max = MACHINE_MAX_WIDTH},
    {"vector", VALUE_COUNT, AT(vector), "16", .max = MACHINE_MAX_VECTOR},
    {"mispredict", VALUE_CYCLES, AT(mispredict), "15", LATENCY},
    {"forward", VALUE_CYCLES, AT(forward), "5", LATENCY},
    {"forward_fail", VALUE_CYCLES, AT(forward_fail), "15", LATENCY},
    {"split_load", VALUE_CYCLES, AT(split_load), "1", LATENCY},
    {"line_store", VALUE_CYCLES, AT(line_store), "0", LATENCY},
    {"split_store", VALUE_CYCLES, AT(split_store), "2", LATENCY},
    {"page_split_store", VALUE_CYCLES, AT(page_split_store), "24", LATENCY},
    {"near_fetch", VALUE_CYCLES, AT(near_fetch), "0", LATENCY},
    {"far_fetch", VALUE_CYCLES, AT(far_fetch), "0", LATENCY},
    {"call", VALUE_CYCLES, AT(call), "2", LATENCY},
    {"multiply", VALUE_CYCLES, AT(multiply), "3", LATENCY},
    {"divide", VALUE_CYCLES, AT(divide), "20", LATENCY},
    {"divide_interval", VALUE_CYCLES, AT(divide_interval), "0", LATENCY},
    {"fp_divide_interval", VALUE_CYCLES, AT(fp_divide_interval), "0", LATENCY},
    {"vector_add", VALUE_CYCLES, AT(vector_add), "1", LATENCY},
    {"fp_add", VALUE_CYCLES, AT(fp_add), "4", LATENCY},
    {"fp_multiply", VALUE_CYCLES, AT(fp_multiply), "4", LATENCY},
    {"fp_divide", VALUE_CYCLES, AT(fp_divide), "14", LATENCY},
    {"atomic", VALUE_CYCLES, AT(atomic), "20", LATENCY},
    {"set_fill", VALUE_CYCLES, AT(set_fill), "0", LATENCY},
    {"set_writeback", VALUE_CYCLES, AT(set_writeback), "0", LATENCY},
    {"transfer", VALUE_DURATION, AT(transfer), "80", LATENCY},
    {"speculation", VALUE_CHOICE, AT(speculation), "off", WORDS("off", "cancel", "fill")},
    {"wrong_path_loads", VALUE_COUNT, AT(wrong_path_loads), "8", .max = MACHINE_MAX_WRONG_PATH},
    {0},
};
#undef AT

#define AT(field) offsetof(struct machine_level, field)
static const struct key level_keys[] = {
    {"size", VALUE_SIZE, AT(size), NULL, .max = (double)MACHINE_MAX_LINES * MACHINE_PAGE},
    {"ways", VALUE_WAYS, AT(ways), NULL, UP_TO(MACHINE_MAX_LINES)},
    {"line", VALUE_LINE, AT(line), NULL, .min = MACHINE_MIN_LINE, .max = MACHINE_PAGE},
    {"latency", VALUE_DURATION, AT(latency), "4", LATENCY},
    {"bandwidth", VALUE_BANDWIDTH, AT(bandwidth), .fallback = "none"},
    {"buffers", VALUE_COUNT, AT(buffers), "10", .max = MACHINE_MAX_BUFFERS},
    {"replacement", VALUE_CHOICE, AT(replacement), "lru", WORDS("lru", "fifo", "plru", "random")},
    {"write", VALUE_FLAG, AT(write_through), "back", WORDS("back", "through")},
    {"allocate", VALUE_FLAG, AT(allocate), .fallback = "yes"},
    {"inclusion", VALUE_CHOICE, AT(inclusion), "non-inclusive",
     WORDS("non-inclusive", "inclusive", "exclusive")},
    {"shared", VALUE_FLAG, AT(shared), .fallback = "no"},
    {"lifetime", VALUE_DURATION, AT(lifetime), "0", .max = MACHINE_MAX_LIFETIME},
    {"prefetch", VALUE_CHOICE, AT(prefetch), "none",
     WORDS("none", "next-line", "stride", "stream")},
    {"prefetch_distance", VALUE_COUNT, AT(prefetch_distance), "1", UP_TO(MACHINE_MAX_BUFFERS)},
    {"prefetch_streams", VALUE_COUNT, AT(prefetch_streams), "16", UP_TO(MACHINE_MAX_BUFFERS)},
    {"prefetch_crosses_pages", VALUE_FLAG, AT(prefetch_crosses_pages), .fallback = "no"},
    {"prefetch_fills_gaps", VALUE_FLAG, AT(prefetch_fills_gaps), .fallback = "yes"},
    {0},
};
#undef AT

#define AT(field) offsetof(struct machine_tlb, field)
static const struct key tlb_keys[] = {
    {"entries", VALUE_COUNT, AT(entries), NULL, .max = MACHINE_MAX_LINES},
    {"ways", VALUE_WAYS, AT(ways), "full", UP_TO(MACHINE_MAX_LINES)},
    {"latency", VALUE_CYCLES, AT(latency), "0", LATENCY},
    {0},
};
#undef AT

#define AT(field) offsetof(struct machine_paging, field)
static const struct key paging_keys[] = {
    {"page", VALUE_LINE, AT(page), "4K", .min = MACHINE_PAGE, .max = MACHINE_MAX_PAGE},
    {"walk", VALUE_DURATION, AT(walk), "10", LATENCY},
    {"walkers", VALUE_COUNT, AT(walkers), "2", UP_TO(MACHINE_MAX_BUFFERS)},
    {"interval", VALUE_CYCLES, AT(interval), "0", LATENCY},
    {"tables", VALUE_COUNT, AT(tables), "32", UP_TO(MACHINE_MAX_BUFFERS)},
    {"find", VALUE_DURATION, AT(find), "0", LATENCY},
    {"fault", VALUE_DURATION, AT(fault), "0", .max = MACHINE_MAX_LIFETIME},
    {"huge_pages", VALUE_CHOICE, AT(huge_pages), "madvise", WORDS("never", "madvise", "always")},
    {"nested", VALUE_FLAG, AT(nested), .fallback = "no"},
    {"huge_reach", VALUE_FLAG, AT(huge_reach), .fallback = "yes"},
    {"seed", VALUE_COUNT, AT(seed), "1", .max = UINT32_MAX},
    {0},
};
#undef AT

#define AT(field) offsetof(struct machine_memory, field)
static const struct key memory_keys[] = {
    {"latency", VALUE_DURATION, AT(latency), "80ns", LATENCY},
    {"bandwidth", VALUE_BANDWIDTH, AT(bandwidth), .fallback = "none"},
    {"background", VALUE_BANDWIDTH, AT(background), .fallback = "none"},
    {"total_bandwidth", VALUE_BANDWIDTH, AT(total_bandwidth), .fallback = "none"},
    {"cores", VALUE_COUNT, AT(cores), "1", UP_TO(4096)},
    {"refresh", VALUE_SHARE, AT(refresh), "0%", .max = 0.49},
    {"duplex", VALUE_FLAG, AT(duplex), .fallback = "no"},
    {"ranks", VALUE_COUNT, AT(ranks), "1", UP_TO(MACHINE_MAX_RANKS)},
    {0},
};
#undef AT

G_STATIC_ASSERT(G_N_ELEMENTS(core_keys) <= SECTION_MAX_KEYS);
G_STATIC_ASSERT(G_N_ELEMENTS(level_keys) <= SECTION_MAX_KEYS);

static const struct {
    const char *name;
    const struct key *keys;
    size_t offset;
} sections[SECTION_COUNT] = {
    {"machine", machine_keys, 0},
    {"core", core_keys, offsetof(struct machine, core)},
    {"l1i", level_keys, offsetof(struct machine, levels[LEVEL_L1I])},
    {"l1d", level_keys, offsetof(struct machine, levels[LEVEL_L1D])},
    {"l1", level_keys, offsetof(struct machine, levels[LEVEL_L1])},
    {"l2", level_keys, offsetof(struct machine, levels[LEVEL_L2])},
    {"l3", level_keys, offsetof(struct machine, levels[LEVEL_L3])},
    {"dtlb", tlb_keys, offsetof(struct machine, dtlb)},
    {"stlb", tlb_keys, offsetof(struct machine, stlb)},
    {"paging", paging_keys, offsetof(struct machine, paging)},
    {"memory", memory_keys, offsetof(struct machine, memory)},
};

/* Where a section's default is not that of its table. */
static const struct {
    unsigned section;
    const char *key, *fallback;
} own_defaults[] = {
    {SECTION_LEVELS + LEVEL_L2, "latency", "12"}, {SECTION_LEVELS + LEVEL_L2, "buffers", "0"},
    {SECTION_LEVELS + LEVEL_L3, "latency", "40"}, {SECTION_LEVELS + LEVEL_L3, "buffers", "0"},
    {SECTION_LEVELS + LEVEL_L3, "shared", "yes"}, {SECTION_STLB, "latency", "7"},
};

const char *section_name(enum section section)
{
    return sections[section].name;
}

static const struct machine_level *level_of(const struct machine *machine, enum section section)
{
    return &machine->levels[section - SECTION_LEVELS];
}

bool section_is_optional(enum section section)
{
    return !sections[section].keys[0].fallback;
}

uint64_t section_slots(const struct machine *machine, enum section section)
{
    if (section == SECTION_DTLB || section == SECTION_STLB)
        return (section == SECTION_DTLB ? machine->dtlb : machine->stlb).entries;
    return level_of(machine, section)->size / level_of(machine, section)->line;
}

bool section_exists(const struct machine *machine, enum section section)
{
    if (sections[section].keys == level_keys)
        return level_of(machine, section)->size > 0;
    return !section_is_optional(section) || section_slots(machine, section) > 0;
}

const struct key *section_keys(enum section section)
{
    return sections[section].keys;
}

bool section_find(const char *name, enum section *section, GError **error)
{
    g_autofree char *wanted = g_strstrip(g_ascii_strdown(name, -1));
    g_autoptr(GString) known = g_string_new(NULL);
    for (*section = 0; *section < SECTION_COUNT; (*section)++) {
        if (strcmp(wanted, section_name(*section)) == 0)
            return true;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", section_name(*section));
    }
    return failure(error, "there is no section [%s]; the sections are %s", name, known->str);
}

const struct key *key_find(enum section section, const char *name, GError **error)
{
    g_autofree char *wanted = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "- ", '_');
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct key *key = section_keys(section); key->name; key++) {
        if (strcmp(wanted, key->name) == 0)
            return key;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", key->name);
    }
    error_set(error, "[%s] has no key '%s'; its keys are %s", section_name(section), name,
              known->str);
    return NULL;
}

size_t key_offset(enum section section, const struct key *key)
{
    return sections[section].offset + key->offset;
}

const char *key_default(const struct machine *machine, enum section section, const struct key *key)
{
    static const char *const distances[] = {
        [PREFETCH_NONE] = "1",
        [PREFETCH_NEXT_LINE] = "1",
        [PREFETCH_STRIDE] = "4",
        [PREFETCH_STREAM] = "16",
    };
    if (strcmp(key->name, "prefetch_distance") == 0)
        return distances[level_of(machine, section)->prefetch];
    for (size_t i = 0; i < G_N_ELEMENTS(own_defaults); i++)
        if (own_defaults[i].section == section && strcmp(own_defaults[i].key, key->name) == 0)
            return own_defaults[i].fallback;
    return key->fallback;
}

bool key_applies(const struct machine *machine, enum section section, const struct key *key)
{
    if (section == SECTION_PAGING)
        return machine->dtlb.entries > 0;
    if (section == SECTION_DTLB)
        return strcmp(key->name, "latency") != 0;
    if (strcmp(key->name, "prefetch_fills_gaps") == 0)
        return level_of(machine, section)->prefetch == PREFETCH_STREAM;
    if (g_str_has_prefix(key->name, "prefetch_"))
        return level_of(machine, section)->prefetch != PREFETCH_NONE;
    if (strcmp(key->name, "inclusion") == 0 || strcmp(key->name, "shared") == 0)
        return section >= level_section(LEVEL_L2);
    return true;
}
