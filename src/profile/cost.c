#include "profile/cost.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MORE = 0x80 }; /* LEB128's continuation bit */

G_STATIC_ASSERT(sizeof(struct uncertainty) == UNCERTAINTY_TERMS * sizeof(float));

union terms {
    struct uncertainty uncertainty;
    float values[UNCERTAINTY_TERMS];
    uint32_t bits[UNCERTAINTY_TERMS];
};

/* A file holds whole numbers, so this one is not stored in the unit that its metric is named for.
 */
static const char BLOCKED_SLOT[] = "blocked_ns";

char *slot_name(unsigned slot)
{
    if (slot == metric_slot(METRIC_BLOCKED_NS))
        return g_strdup(BLOCKED_SLOT);
    if (slot >= UNCERTAINTY_TERMS)
        return g_strdup(metric_name(slot - UNCERTAINTY_TERMS));
    static const char *const single[SINGLE_TERMS] = {"branch_misses.variance", "cycles.allowance",
                                                     "stall_cycles.allowance",
                                                     "branch_misses.allowance"};
    if (slot >= UNCERTAINTY_TERMS - SINGLE_TERMS)
        return g_strdup(single[slot - (UNCERTAINTY_TERMS - SINGLE_TERMS)]);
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
    if (strcmp(name, BLOCKED_SLOT) == 0)
        return metric_slot(METRIC_BLOCKED_NS);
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
static inline uint64_t read_number(const uint8_t **at)
{
    if (G_LIKELY(!(**at & MORE)))
        return *(*at)++;
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & ~MORE) << shift % 64;
        if (!(byte & MORE))
            return number;
    }
}

static uint8_t *begin(union cost_room *room)
{
    room->cost = (struct packed_cost){0};
    return room->cost.bytes;
}

static inline uint8_t *put(union cost_room *room, uint8_t *at, unsigned slot, uint64_t value)
{
    if (slot == metric_slot(METRIC_CYCLES))
        room->cost.cycles += value;
    if (slot == metric_slot(METRIC_STALL_CYCLES))
        room->cost.stall_cycles += value;
    room->cost.touches_data |=
        value && (slot == metric_slot(METRIC_LOADS) || slot == metric_slot(METRIC_STORES));
    return value ? put_number(put_number(at, slot), value) : at;
}

static uint8_t *put_uncertainty(uint8_t *at, const struct uncertainty *uncertainty)
{
    union terms terms = {*uncertainty};
    uint32_t any = 0;
    for (unsigned slot = 0; slot < UNCERTAINTY_TERMS; slot++)
        any |= terms.bits[slot];
    for (unsigned slot = 0; any && slot < UNCERTAINTY_TERMS; slot++)
        if (terms.values[slot] != 0 && isfinite(terms.values[slot]))
            at = put_number(put_number(at, slot), terms.bits[slot]);
    return at;
}

static const struct packed_cost *end(union cost_room *room, const uint8_t *at)
{
    room->cost.size = at - room->cost.bytes;
    return &room->cost;
}

const struct packed_cost *cost_pack(const struct cost *cost, union cost_room *room)
{
    uint8_t *at = begin(room);
    for (enum metric metric = cost_next(cost, 0); metric < METRIC_COUNT;
         metric = cost_next(cost, metric + 1))
        at = put(room, at, metric_slot(metric), cost->values[metric]);
    return end(room, put_uncertainty(at, &cost->uncertainty));
}

const struct packed_cost *cost_pack_record(const struct record_cost *record, union cost_room *room)
{
    uint8_t *at = begin(room);
    for (uint32_t i = 0; i < record->count; i++)
        at = put(room, at, metric_slot(record->values[i].metric), record->values[i].value);
    return end(room, put_uncertainty(at, &record->uncertainty));
}

static bool is_float(uint64_t value)
{
    union terms terms = {.bits = {(uint32_t)value}};
    return value <= UINT32_MAX && isfinite(terms.values[0]);
}

bool cost_import(const uint8_t *bytes, size_t size, const uint16_t *slots, size_t slot_count,
                 union cost_room *room)
{
    if (size > 0 && (bytes[size - 1] & MORE))
        return false;
    uint8_t *to = begin(room);
    for (const uint8_t *at = bytes; size > 0 && at < bytes + size;) {
        uint64_t theirs = read_number(&at);
        if (at == bytes + size || theirs >= slot_count ||
            to + LONGEST_PAIR > room->cost.bytes + SLOT_COUNT * LONGEST_PAIR)
            return false;
        uint64_t value = read_number(&at);
        if (slots[theirs] < UNCERTAINTY_TERMS && !is_float(value))
            return false;
        if (slots[theirs] != SLOT_UNKNOWN)
            to = put(room, to, slots[theirs], value);
    }
    end(room, to);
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
    bool is_uncertain = false;
    for (const uint8_t *at = part->bytes, *stop = at + part->size; at < stop;) {
        unsigned slot = read_number(&at);
        is_uncertain |= slot < UNCERTAINTY_TERMS;
        if (slot < UNCERTAINTY_TERMS)
            terms.bits[slot] = read_number(&at);
        else
            sum->values[slot - UNCERTAINTY_TERMS] += read_number(&at);
    }
    if (is_uncertain)
        uncertainty_add(&sum->uncertainty, &terms.uncertainty);
}

static size_t bytes_in(const struct packed_cost *cost)
{
    return MAX(offsetof(struct packed_cost, bytes) + cost->size, sizeof *cost);
}

void cost_merge(struct packed_cost **sum, const struct packed_cost *part)
{
    if (!part || !part->size)
        return;
    union cost_room room;
    if (*sum) {
        struct cost both = {0};
        cost_add_packed(&both, *sum);
        cost_add_packed(&both, part);
        cost_free(*sum);
        part = cost_pack(&both, &room);
    }
    *sum = g_memdup2(part, bytes_in(part));
    (*sum)->is_pooled = false;
}

struct packed_cost *cost_copy_to_pool(const struct packed_cost *cost, struct pool *pool)
{
    if (!cost->size)
        return NULL;
    struct packed_cost *copy = memcpy(pool_alloc(pool, bytes_in(cost)), cost, bytes_in(cost));
    copy->is_pooled = true;
    return copy;
}

void cost_free(struct packed_cost *cost)
{
    if (cost && !cost->is_pooled)
        g_free(cost);
}

uint64_t cost_value(const struct packed_cost *packed, enum metric metric)
{
    if (!packed)
        return 0;
    if (metric == METRIC_CYCLES || metric == METRIC_STALL_CYCLES)
        return metric == METRIC_CYCLES ? packed->cycles : packed->stall_cycles;
    for (const uint8_t *at = packed->bytes; at < packed->bytes + packed->size;) {
        unsigned slot = read_number(&at);
        uint64_t value = read_number(&at);
        if (slot == metric_slot(metric))
            return value;
    }
    return 0;
}

uint64_t cost_user_cycles(const struct cost *cost)
{
    const uint64_t *values = cost->values;
    uint64_t others = values[METRIC_KERNEL_CYCLES] + values[METRIC_UNSAMPLED_CYCLES];
    return values[METRIC_CYCLES] - MIN(others, values[METRIC_CYCLES]);
}

uint64_t cost_modelled_cycles(const struct cost *cost)
{
    uint64_t user = cost_user_cycles(cost);
    return user - MIN(cost->values[METRIC_UNEXPLAINED_CYCLES], user);
}
