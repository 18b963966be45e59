#include "model/what_if/access_summary.h"

#include "model/analysis/miss_causes.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEARBY = 64,     /* bytes */
    LONG_CHAIN = 16, /* loads */
    STEADY_LEAD = 4, /* steps */
    STORED_WORDS = 1024,
};

/* What a value was made from. */
struct provenance {
    uint16_t depth;
    uint16_t least_depth; /* of the irregular loads that went into it directly; 0 for none */
    bool is_from_array;
    bool is_element; /* it is a word of that array, and no other value went into it */
};

struct dataflow {
    struct provenance slots[SLOT_FIRST_OP + MAX_UOPS];
    struct stored {
        uint64_t address;
        struct provenance value;
    } stored[STORED_WORDS];
};

static struct provenance joined(struct provenance a, struct provenance b)
{
    uint16_t least =
        a.depth && b.depth ? MIN(a.least_depth, b.least_depth) : MAX(a.least_depth, b.least_depth);
    return (struct provenance){MAX(a.depth, b.depth), least, a.is_from_array || b.is_from_array,
                               false};
}

/* Of an op's first `count` sources. */
static struct provenance joined_sources(const struct dataflow *flow, const struct uop *uop,
                                        int count)
{
    struct provenance value = {0};
    for (int source = 0, used = 0; source < count; source++) {
        struct provenance one = flow->slots[uop->sources[source]];
        if (uop->sources[source] != SLOT_NONE)
            value = used++ ? joined(value, one) : one;
    }
    return value;
}

/* Returns whether the access is regular. */
static bool add_step(struct access_summary *summary, const uint64_t *accesses, uint32_t place)
{
    uint64_t access = accesses[place];
    uint64_t address = access_address(access);
    if (summary->count++ == 0) {
        summary->first = summary->last = summary->lowest = address;
        summary->bytes = access_bytes(access);
        summary->is_store = access_cause(access_kind(access)) == CAUSE_STORE;
    }
    int64_t step = (int64_t)(address - summary->last);
    bool is_regular = step == summary->step || llabs(step) <= NEARBY;
    summary->stride = summary->lead == 0 ? step : summary->stride;
    summary->lead += step == summary->stride ? 1 : -1;
    if (summary->lead == STEADY_LEAD && step == summary->stride)
        summary->copies = access_copies(accesses, summary->last_place, place);
    summary->last_place = place;
    summary->step = step;
    summary->last = address;
    summary->lowest = MIN(summary->lowest, address);
    summary->highest = MAX(summary->highest, address);
    return is_regular;
}

static struct provenance follow_access(struct dataflow *flow, const struct uop *uop,
                                       struct access_summary *summary, const uint64_t *accesses,
                                       uint32_t place)
{
    bool is_regular = add_step(summary, accesses, place);
    struct provenance from = joined_sources(flow, uop, OP_SOURCES - summary->is_store);
    struct provenance last = flow->slots[uop->sources[OP_SOURCES - 1]];
    if (!is_regular) {
        summary->irregular++;
        summary->indexed += from.depth == 0 && from.is_from_array;
        summary->pointed += from.depth == 0 && from.is_element;
        summary->computed += from.depth == 0 && !from.is_from_array;
        summary->chained +=
            from.depth >= LONG_CHAIN && from.depth - from.least_depth < LONG_CHAIN / 2;
    }
    struct stored *stored = &flow->stored[summary->last / sizeof(uint32_t) % STORED_WORDS];
    if (summary->is_store)
        *stored = (struct stored){summary->last, last};
    uint16_t depth = from.depth + !is_regular;
    if (stored->address == summary->last && (is_regular || from.depth == 0))
        return joined(stored->value, (struct provenance){depth, depth, false, false});
    return (struct provenance){depth, depth, from.is_from_array || summary->step != 0,
                               depth == 0 && summary->step != 0 &&
                                   summary->bytes == sizeof(uint64_t)};
}

static void write_registers(struct dataflow *flow, const struct code *code,
                            const struct block *block)
{
    const struct block_write *writes =
        CODE_AT(code, writes, struct block_write, block->first_write);
    struct provenance values[SLOT_FIRST_OP];
    for (unsigned i = 0; i < block->write_count; i++)
        values[i] = flow->slots[writes[i].slot];
    for (unsigned i = 0; i < block->write_count; i++)
        flow->slots[writes[i].reg] = values[i];
}

static void follow_block(struct access_summaries *summaries, struct dataflow *flow,
                         const struct excerpt *excerpt, const struct code *code, uint32_t place)
{
    const struct block *block = code_block(code, excerpt->blocks[place]);
    const struct uop *uops = code_uops(code, block);
    uint32_t access =
        excerpt_first_access(excerpt, place) + code_layout(code, excerpt->blocks[place])->fetches;
    for (unsigned i = 0; i < block->uop_count; i++) {
        struct provenance value = joined_sources(flow, &uops[i], OP_SOURCES);
        if (uops[i].kind < OP_ACCESS_KINDS && access_is_data(excerpt->accesses[access++]))
            value = follow_access(flow, &uops[i], summary_at(summaries, access - 1),
                                  excerpt->accesses, access - 1);
        flow->slots[SLOT_FIRST_OP + i] = value;
    }
    write_registers(flow, code, block);
}

void access_summaries_init(struct access_summaries *summaries, const struct excerpt *excerpt,
                           const struct code *code)
{
    *summaries =
        (struct access_summaries){.all = g_array_new(FALSE, TRUE, sizeof(struct access_summary)),
                                  .of_access = g_new(uint32_t, excerpt->access_count)};
    uint32_t count = 0;
    for (uint32_t access = 0; access < excerpt->access_count; access++) {
        uint64_t *place = int_map_get(&summaries->places, excerpt->access_ids[access]);
        *place = *place ? *place : ++count;
        summaries->of_access[access] = *place - 1;
    }
    g_array_set_size(summaries->all, count);
    g_autofree struct dataflow *flow = g_new0(struct dataflow, 1);
    for (uint32_t place = 0; place < excerpt->block_count; place++)
        follow_block(summaries, flow, excerpt, code, place);
}

void access_summaries_destroy(struct access_summaries *summaries)
{
    g_array_unref(summaries->all);
    g_free(summaries->of_access);
    int_map_clear(&summaries->places);
}
