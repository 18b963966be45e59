#include "model/decode/batch.h"

#include <string.h>

enum { FIRST_EVENT_ROOM = 1024, MOST_ARRAYS = 8 };

struct stored_batch {
    struct counts *counts;
    uint32_t thread, instructions;
    uint32_t blocks, accesses, events, sharings, transfers, allocator_calls;
};

struct array {
    void *data;
    size_t bytes;
};

void batch_init(struct batch *batch)
{
    batch->event_room = FIRST_EVENT_ROOM;
    batch->events = g_new(struct event, batch->event_room);
    batch->sharings = g_array_new(FALSE, FALSE, sizeof(struct sharing));
    batch->allocator_calls = g_array_new(FALSE, FALSE, sizeof(struct allocator_call));
    batch_empty(batch);
}

void batch_destroy(struct batch *batch)
{
    g_free(batch->events);
    g_array_unref(batch->sharings);
    g_array_unref(batch->allocator_calls);
}

void batch_empty(struct batch *batch)
{
    batch->block_count = batch->access_count = batch->instructions = batch->event_count = 0;
    batch->miss_latency = 0;
    batch->is_cut_short = false;
    g_array_set_size(batch->sharings, 0);
    g_array_set_size(batch->allocator_calls, 0);
    batch->transfer_count = batch->delay_count = 0;
}

void batch_grow_events(struct batch *batch)
{
    batch->event_room *= 2;
    batch->events = g_renew(struct event, batch->events, batch->event_room);
}

#define ARRAY(elements, count) ((struct array){elements, (count) * sizeof *(elements)})

/* Returns how many there are. */
static unsigned arrays_of(struct batch *batch, enum batch_detail detail,
                          struct array arrays[MOST_ARRAYS])
{
    unsigned count = 0;
    arrays[count++] = ARRAY(batch->transfers, batch->transfer_count);
    arrays[count++] =
        ARRAY((struct allocator_call *)batch->allocator_calls->data, batch->allocator_calls->len);
    if (detail >= BATCH_PATH)
        arrays[count++] = ARRAY(batch->blocks, batch->block_count);
    if (detail == BATCH_WHOLE) {
        arrays[count++] = ARRAY(batch->mispredicted, batch->block_count);
        arrays[count++] = ARRAY(batch->accesses, batch->access_count);
        arrays[count++] = ARRAY(batch->access_ids, batch->access_count);
        arrays[count++] = ARRAY(batch->events, batch->event_count);
        arrays[count++] = ARRAY((struct sharing *)batch->sharings->data, batch->sharings->len);
    }
    return count;
}

static size_t stored_bytes(struct array array)
{
    return stream_words_for(array.bytes) * sizeof(uint64_t);
}

void batch_store(struct batch *batch, GByteArray *bytes, enum batch_detail detail)
{
    struct stored_batch head = {
        batch->counts,        batch->thread,         batch->instructions,
        batch->block_count,   batch->access_count,   batch->event_count,
        batch->sharings->len, batch->transfer_count, batch->allocator_calls->len};
    g_byte_array_append(bytes, (const uint8_t *)&head, sizeof head);
    struct array arrays[MOST_ARRAYS];
    for (unsigned i = 0, count = arrays_of(batch, detail, arrays); i < count; i++) {
        guint at = bytes->len;
        g_byte_array_set_size(bytes, at + stored_bytes(arrays[i]));
        if (arrays[i].bytes)
            memcpy(bytes->data + at, arrays[i].data, arrays[i].bytes);
    }
}

const uint8_t *batch_load(struct batch *batch, const uint8_t *bytes, enum batch_detail detail)
{
    const struct stored_batch *head = (const struct stored_batch *)bytes;
    batch->counts = head->counts;
    batch->thread = head->thread;
    batch->instructions = head->instructions;
    batch->block_count = head->blocks;
    batch->access_count = head->accesses;
    batch->event_count = head->events;
    batch->transfer_count = head->transfers;
    batch->delay_count = 0;
    while (batch->event_room <= batch->event_count)
        batch_grow_events(batch);
    g_array_set_size(batch->sharings, head->sharings);
    g_array_set_size(batch->allocator_calls, head->allocator_calls);
    bytes += sizeof *head;
    struct array arrays[MOST_ARRAYS];
    for (unsigned i = 0, count = arrays_of(batch, detail, arrays); i < count; i++) {
        if (arrays[i].bytes)
            memcpy(arrays[i].data, bytes, arrays[i].bytes);
        bytes += stored_bytes(arrays[i]);
    }
    return bytes;
}
