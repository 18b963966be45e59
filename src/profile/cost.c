#include "profile/cost.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { LONGEST_PAIR = 2 + 10, MORE = 0x80 }; /* bytes; LEB128's continuation bit */

G_STATIC_ASSERT(sizeof(struct uncertainty) == UNCERTAINTY_TERMS * sizeof(float));

union terms {
    struct uncertainty uncertainty;
    float values[UNCERTAINTY_TERMS];
    uint32_t bits[UNCERTAINTY_TERMS];
};

struct packer {
    size_t size;
    uint8_t bytes[SLOT_COUNT * LONGEST_PAIR];
};

char *slot_name(unsigned slot)
{
    if (slot >= UNCERTAINTY_TERMS)
        return g_strdup(metric_name(slot - UNCERTAINTY_TERMS));
    if (slot < 2 * REPLICATES)
        return g_strdup_printf("%s.deviation.%u", slot < REPLICATES ? "cycles" : "stall_cycles",
                               slot % REPLICATES);
    slot -= 2 * REPLICATES;
    return g_strdup_printf("%s.%s.variance", level_name(slot % LEVEL_COUNT),
                           slot < LEVEL_COUNT ? "merged" : "kind");
}

unsigned slot_named(const char *name)
{
    enum metric metric;
    if (metric_find(name, &metric))
        return metric_slot(metric);
    for (unsigned slot = 0; slot < UNCERTAINTY_TERMS; slot++) {
        g_autofree char *term = slot_name(slot);
        if (strcmp(term, name) == 0)
            return slot;
    }
    return SLOT_UNKNOWN;
}

static uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= MORE; number >>= 7)
        *at++ = (uint8_t)number | MORE;
    *at++ = (uint8_t)number;
    return at;
}

/* The last byte within reach must end a number. */
static uint64_t take_number(const uint8_t **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & ~MORE) << shift % 64;
        if (!(byte & MORE))
            return number;
    }
}

static void put(struct packer *packer, unsigned slot, uint64_t value)
{
    if (value)
        packer->size =
            put_number(put_number(packer->bytes + packer->size, slot), value) - packer->bytes;
}

static void put_uncertainty(struct packer *packer, const struct uncertainty *uncertainty)
{
    union terms terms = {*uncertainty};
    for (unsigned slot = 0; slot < UNCERTAINTY_TERMS; slot++)
        if (terms.values[slot] != 0 && isfinite(terms.values[slot]))
            put(packer, slot, terms.bits[slot]);
}

static struct packed_cost *packed_from(const struct packer *packer)
{
    if (packer->size == 0)
        return NULL;
    struct packed_cost *packed = g_malloc(sizeof *packed + packer->size);
    packed->size = packer->size;
    memcpy(packed->bytes, packer->bytes, packer->size);
    return packed;
}

struct packed_cost *cost_pack(const struct cost *cost)
{
    struct packer packer;
    packer.size = 0;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        put(&packer, metric_slot(metric), cost->values[metric]);
    put_uncertainty(&packer, &cost->uncertainty);
    return packed_from(&packer);
}

struct packed_cost *cost_pack_record(const struct record_cost *record)
{
    struct packer packer;
    packer.size = 0;
    for (uint32_t i = 0; i < record->count; i++)
        put(&packer, metric_slot(record->values[i].metric), record->values[i].value);
    put_uncertainty(&packer, &record->uncertainty);
    return packed_from(&packer);
}

static bool is_float(uint64_t value)
{
    union terms terms = {.bits = {(uint32_t)value}};
    return value <= UINT32_MAX && isfinite(terms.values[0]);
}

bool cost_import(const uint8_t *bytes, size_t size, const uint16_t *slots, size_t slot_count,
                 struct packed_cost **packed)
{
    if (size > 0 && (bytes[size - 1] & MORE))
        return false;
    struct packer packer;
    packer.size = 0;
    for (const uint8_t *at = bytes; size > 0 && at < bytes + size;) {
        uint64_t theirs = take_number(&at);
        if (at == bytes + size || theirs >= slot_count ||
            packer.size + LONGEST_PAIR > sizeof packer.bytes)
            return false;
        uint64_t value = take_number(&at);
        if (slots[theirs] < UNCERTAINTY_TERMS && !is_float(value))
            return false;
        if (slots[theirs] != SLOT_UNKNOWN)
            put(&packer, slots[theirs], value);
    }
    *packed = packed_from(&packer);
    return true;
}

void cost_add_record(struct cost *sum, const struct record_cost *record)
{
    for (uint32_t i = 0; i < record->count; i++)
        sum->values[record->values[i].metric] += record->values[i].value;
    uncertainty_add(&sum->uncertainty, &record->uncertainty);
}

void cost_add_packed(struct cost *sum, const struct packed_cost *part)
{
    if (!part)
        return;
    union terms terms = {.bits = {0}};
    for (const uint8_t *at = part->bytes; at < part->bytes + part->size;) {
        unsigned slot = take_number(&at);
        if (slot < UNCERTAINTY_TERMS)
            terms.bits[slot] = take_number(&at);
        else
            sum->values[slot - UNCERTAINTY_TERMS] += take_number(&at);
    }
    uncertainty_add(&sum->uncertainty, &terms.uncertainty);
}

void cost_merge(struct packed_cost **sum, struct packed_cost *part)
{
    if (!*sum) {
        *sum = part;
        return;
    }
    struct cost both = {0};
    cost_add_packed(&both, *sum);
    cost_add_packed(&both, part);
    g_free(*sum);
    g_free(part);
    *sum = cost_pack(&both);
}

uint64_t cost_value(const struct packed_cost *packed, enum metric metric)
{
    if (!packed)
        return 0;
    for (const uint8_t *at = packed->bytes; at < packed->bytes + packed->size;) {
        unsigned slot = take_number(&at);
        uint64_t value = take_number(&at);
        if (slot == metric_slot(metric))
            return value;
    }
    return 0;
}
