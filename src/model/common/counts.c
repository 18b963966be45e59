#include "model/common/counts.h"

#include <string.h>

void counts_clear(struct counts *counts)
{
    for (uint32_t site = 0; site < counts->rows.page_count * SPARSE_PAGE; site++) {
        struct row *row = counts_find_row(counts, site);
        if (row)
            g_free(row->waits);
        g_free(row);
    }
    g_clear_pointer(&counts->runs, g_free);
    g_clear_pointer(&counts->frequent, g_free);
    counts->run_room = counts->access_room = 0;
    sparse_clear(&counts->block_timings);
    sparse_clear(&counts->compute);
    sparse_clear(&counts->rows);
    int_map_clear(&counts->carries);
}

void counts_grow_runs(struct counts *counts, uint32_t blocks)
{
    /* Pages that stay zero are never touched, so a thread pays only for the code that it runs. */
    uint64_t *runs = g_new0(uint64_t, 2 * (size_t)blocks);
    for (uint32_t id = 0; id < counts->run_room; id++)
        if (counts->runs[id])
            runs[id] = counts->runs[id];
    g_free(counts->runs);
    counts->runs = runs;
    counts->run_room = 2 * blocks;
}

void counts_grow_accesses(struct counts *counts, uint32_t accesses)
{
    static const struct frequent_counts none;
    struct frequent_counts *frequent = g_new0(struct frequent_counts, 2 * (size_t)accesses);
    for (uint32_t id = 0; id < counts->access_room; id++)
        if (memcmp(&counts->frequent[id], &none, sizeof none) != 0)
            frequent[id] = counts->frequent[id];
    g_free(counts->frequent);
    counts->frequent = frequent;
    counts->access_room = 2 * accesses;
}

struct row *counts_add_row(struct counts *counts, uint32_t site)
{
    struct row *row = g_new0(struct row, 1);
    row->site = site;
    return *SPARSE_GET(&counts->rows, struct row *, site) = row;
}

struct waits *counts_waits(struct counts *counts, uint32_t site)
{
    struct row *row = counts_row(counts, site);
    if (!row->waits)
        row->waits = g_new0(struct waits, 1);
    return row->waits;
}

static uint64_t carry_key(const struct row *row, unsigned counter)
{
    return (uint64_t)row->site * COUNTERS + counter;
}

void counts_carry(struct counts *counts, struct row *row, unsigned counter, uint64_t amount)
{
    row->has_carried[counter / 8] |= 1U << counter % 8;
    *int_map_get(&counts->carries, carry_key(row, counter)) += amount;
}

void counts_add_many(struct counts *counts, struct row *row, unsigned counter, uint64_t amount)
{
    if (row->low[counter].value + amount > UINT8_MAX)
        counts_carry(counts, row, counter, amount);
    else
        row->low[counter].value += amount;
}

uint64_t counts_carried(const struct counts *counts, const struct row *row, unsigned counter)
{
    return *int_map_find(&counts->carries, carry_key(row, counter));
}

unsigned counts_next(const struct row *row, unsigned counter)
{
    static const uint8_t zeros[8];
    for (; counter < COUNTERS; counter++) {
        /* Most of a row is 0, and is passed eight counters at a time. */
        while (counter % 8 == 0 && counter + 8 < COUNTERS && !row->has_carried[counter / 8] &&
               memcmp(&row->low[counter], zeros, sizeof zeros) == 0)
            counter += 8;
        if (row->low[counter].value || row->has_carried[counter / 8] >> counter % 8 & 1)
            break;
    }
    return counter;
}
