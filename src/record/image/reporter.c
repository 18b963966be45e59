#include "record/image/reporter.h"

#include <string.h>

union record {
    struct record_cost cost;
    char bytes[RECORD_MAX_BYTES];
};

void reporter_put(const struct reporter *reporter, enum record_kind kind, const void *record,
                  size_t bytes)
{
    reporter->sink->put(reporter->sink->context, reporter->image->number, kind, record, bytes);
}

void reporter_put_text(const struct reporter *reporter, enum record_kind kind, const void *head,
                       size_t offset, const char *text)
{
    union record record;
    memcpy(record.bytes, head, offset);
    g_strlcpy(record.bytes + offset, text, sizeof record - offset);
    reporter_put(reporter, kind, &record, offset + strlen(record.bytes + offset) + 1);
}

void reporter_announce(const struct reporter *reporter, uint32_t id)
{
    struct image_mapping *mapping =
        id ? &g_array_index(reporter->image->mappings, struct image_mapping, id - 1) : NULL;
    if (!mapping || mapping->is_announced)
        return;
    reporter_put_text(reporter, RECORD_MAPPING,
                      &(struct record_mapping){id, mapping->start, mapping->end,
                                               mapping->file_offset, mapping->source->key},
                      offsetof(struct record_mapping, path), mapping->source->path);
    mapping->is_announced = true;
}

void reporter_put_cost(const struct reporter *reporter, uint32_t thread, struct record_place place,
                       const struct cost *cost)
{
    union record record;
    record.cost = (struct record_cost){thread, place.mapping, place.address,
                                       .uncertainty = cost->uncertainty};
    for (enum metric metric = cost_next(cost, 0); metric < METRIC_COUNT;
         metric = cost_next(cost, metric + 1))
        record.cost.values[record.cost.count++] =
            (struct metric_value){metric, cost->values[metric]};
    if (record.cost.count == 0)
        return;
    const uint64_t *values = cost->values;
    struct report_totals *totals = reporter->totals;
    totals->samples += values[METRIC_SAMPLES];
    totals->instructions += (double)values[METRIC_INSTRUCTIONS];
    totals->user_cycles +=
        values[METRIC_CYCLES] - values[METRIC_KERNEL_CYCLES] - values[METRIC_UNSAMPLED_CYCLES];
    totals->kernel_cycles += values[METRIC_KERNEL_CYCLES];
    totals->page_faults += values[METRIC_PAGE_FAULTS];
    totals->blocked_ns += values[METRIC_BLOCKED_NS];
    reporter_announce(reporter, place.mapping);
    reporter_put(reporter, RECORD_COST, &record,
                 sizeof record.cost + record.cost.count * sizeof(struct metric_value));
}

void reporter_name_placeless(const struct reporter *reporter, uint64_t address)
{
    reporter_put_text(reporter, RECORD_FUNCTION, &(struct record_function){address, address},
                      offsetof(struct record_function, name),
                      address == KERNEL_ADDRESS ? KERNEL_FUNCTION : UNSAMPLED_FUNCTION);
}
