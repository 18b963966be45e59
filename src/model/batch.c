#include "model/batch.h"

#include <string.h>

enum { FIRST_EVENT_ROOM = 1024 };

/* The compiler makes SSE2 or NEON of these. */
typedef uint64_t access_group __attribute__((vector_size(ACCESS_GROUP * 8), aligned(8), may_alias));
typedef uint32_t id_group __attribute__((vector_size(ACCESS_GROUP * 4), aligned(4), may_alias));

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
    batch->pressure = 0;
    g_array_set_size(batch->sharings, 0);
    g_array_set_size(batch->allocator_calls, 0);
    batch->transfer_count = batch->delay_count = 0;
}

void batch_grow_events(struct batch *batch)
{
    batch->event_room *= 2;
    batch->events = g_renew(struct event, batch->events, batch->event_room);
}

/* Copies whole groups, and so a little too much, which the next block overwrites. Most blocks then
 * take the same branches whatever their length. Reads up to a group past the addresses. */
static inline void unpack_accesses(struct batch *batch, uint32_t at, const uint64_t *shapes,
                                   const struct outline *outline, const uint64_t *addresses)
{
    static const id_group ascending = {0, 1, 2, 3};
    uint32_t id = outline->first_access, fetches = outline->fetches, count = outline->addresses;
    uint32_t i = 0;
    do {
        *(access_group *)&batch->accesses[at + i] = *(const access_group *)&shapes[id + i];
        *(id_group *)&batch->access_ids[at + i] = ascending + (id + i);
    } while (G_UNLIKELY((i += ACCESS_GROUP) < fetches));
    at += fetches;
    id += fetches;
    i = 0;
    do {
        *(access_group *)&batch->accesses[at + i] =
            (*(const access_group *)&addresses[i] & STREAM_ADDRESS_MASK) |
            *(const access_group *)&shapes[id + i];
        *(id_group *)&batch->access_ids[at + i] = ascending + (id + i);
    } while ((i += ACCESS_GROUP) < count);
}

HOT_LOOP const uint64_t *batch_unpack(struct batch *batch, const struct code *code,
                                      const uint64_t *words, const uint64_t *end, unsigned watch)
{
    const struct outline *outlines = code_outline(code, 0);
    const uint64_t *shapes = CODE_AT(code, shapes, uint64_t, 0);
    uint32_t known = code->outlines->len;
    uint32_t blocks = batch->block_count, accesses = batch->access_count, instructions = 0;
    uint32_t transfers = batch->transfer_count;
    while (words < end && blocks < BATCH_BLOCKS && accesses < BATCH_ACCESSES) {
        uint32_t id = stream_argument(*words), length = (uint32_t)*words;
        /* Any other type makes `length` too large. */
        if (id >= known || length != outlines[id].words || outlines[id].watch & watch)
            break;
        const uint64_t *addresses = words + 1;
        uint64_t padded[STREAM_MAX_PAYLOAD + ACCESS_GROUP];
        if (G_UNLIKELY(end - addresses < (ptrdiff_t)length + ACCESS_GROUP)) {
            if (end - addresses < (ptrdiff_t)length)
                break;
            memset(padded + length, 0, ACCESS_GROUP * sizeof *padded);
            addresses = memcpy(padded, addresses, length * sizeof *padded);
        }
        unpack_accesses(batch, accesses, shapes, &outlines[id], addresses);
        accesses += outlines[id].fetches + outlines[id].addresses;
        instructions += outlines[id].instructions;
        /* Written for every block, and kept for a call or a return. */
        memcpy(&batch->transfers[transfers], addresses + outlines[id].addresses,
               sizeof(struct transfer));
        batch->transfer_marks[transfers] = blocks << TRANSFER_PLACE_SHIFT | outlines[id].watch;
        transfers += outlines[id].watch >= WATCH_CALL;
        batch->blocks[blocks++] = id;
        words += 1 + length;
    }
    batch->block_count = blocks;
    batch->transfer_count = transfers;
    batch->access_count = accesses;
    batch->instructions += instructions;
    return words;
}
