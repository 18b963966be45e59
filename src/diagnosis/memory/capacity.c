/* Scattered accesses to more data than a cache holds. */
#include "diagnosis/memory/access_site.h"

/* A sweep in order is already the cheapest way through data that does not fit. */
static double access_cycles(const struct access_site *site)
{
    bool holds = site->access.step == 0 && site_is_fetched_again(site) &&
                 site_miss_share(site, site_level_outgrown(site), TALLY_CAPACITY) >= MOST;
    return holds ? site_stall(site) - site_value(site, METRIC_STALL_WALK) : 0;
}

/* A few misses to memory can outweigh many to a cache. And a shared level loses lines to other
 * tenants, which the time has and the counts do not. */
static bool waits_for_memory(const struct access_site *site)
{
    return site_value(site, METRIC_STALL_MEMORY) >= MOST * access_cycles(site);
}

static enum level last_level(const struct access_site *site)
{
    enum level level = site->first;
    while (level_below(site->profile, level) != LEVEL_MEMORY)
        level = level_below(site->profile, level);
    return level;
}

static void explain_last_level(const struct access_site *site, struct finding *finding)
{
    enum level level = last_level(site);
    uint64_t bytes = finding->object->bytes, room = site->machine->levels[level].size;
    finding_number(finding, "level", UNIT_LEVEL, level);
    finding_number(finding, "level_bytes", UNIT_BYTES, (double)room);
    finding_number(finding, "dram_share", UNIT_SHARE,
                   ratio(site_value(site, METRIC_STALL_MEMORY), site_stall(site)));
    finding->wording =
        bytes > 0 && bytes < room
            ? "This data would fit in the {level_bytes} of {level}, but between its uses other "
              "data "
              "or other programs push it out: {dram_share} of the wait is for dram."
            : "Not all of the data in use stays in the {level_bytes} of {level}: {dram_share} of "
              "the wait is for dram.";
}

static void explain_access(const struct access_site *site, struct finding *finding)
{
    enum level level = site_level_outgrown(site);
    if (level != last_level(site) && waits_for_memory(site)) {
        explain_last_level(site, finding);
        return;
    }
    uint64_t bytes = finding->object->bytes, room = site->machine->levels[level].size;
    finding_number(finding, "level", UNIT_LEVEL, level);
    finding_number(finding, "level_bytes", UNIT_BYTES, (double)room);
    finding_number(finding, "refetched_share", UNIT_SHARE,
                   1 - site_miss_share(site, level, TALLY_COLD));
    finding->wording =
        bytes > 0 && bytes < room
            ? "This data would fit, but between its uses other data pushes it out of the "
              "{level_bytes} of {level}: {refetched_share} of the misses there are of lines that "
              "it once held."
            : "The data in use does not fit in the {level_bytes} of {level}: {refetched_share} of "
              "the misses there are of lines that it once held.";
}

const struct finding_kind capacity_kind = {
    .name = "capacity",
    .advice = "Try: make the data smaller, or group the work so that each part is finished while "
              "it is cached.",
    .least_share = SHARE_GENERAL,
    .is_exclusive = true,
    .misses = MISSES_WAITED_FOR,
    .advice_rule = ADVICE_GENERAL,
    .access_cycles = access_cycles,
    .explain_access = explain_access,
};
