#include "model/decode/batch.h"

enum { FIRST_EVENT_ROOM = 1024 };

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
