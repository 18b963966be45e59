#include "model/batch.h"

#include <string.h>

enum { FIRST_EVENT_ROOM = 1024 };

/* The compiler makes AVX2, SSE2 or NEON of these. */
enum { LANES = ACCESS_GROUP / 2 };
typedef uint64_t lanes __attribute__((vector_size(LANES * 8), aligned(8)));
typedef uint32_t ids __attribute__((vector_size(ACCESS_GROUP * 4), aligned(4)));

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

static inline void unpack_long(struct batch *batch, size_t at, const uint64_t *shapes,
                               struct outline outline, const uint64_t *addresses)
{
    for (size_t i = 0; i < (size_t)outline.fetches + outline.addresses; i++) {
        uint64_t address = i < outline.fetches ? 0 : addresses[i - outline.fetches];
        batch->accesses[at + i] = access_address(address) | shapes[outline.first_access + i];
        batch->access_ids[at + i] = outline.first_access + i;
    }
}

/* Copies a fixed amount, and so a little too much, which the next block overwrites. Nearly all
 * blocks then take the same branches whatever their length. */
static inline void unpack_accesses(struct batch *batch, size_t at, const uint64_t *shapes,
                                   struct outline outline, const uint64_t *addresses)
{
    static const ids ascending = {0, 1, 2, 3, 4, 5, 6, 7};
    if (G_UNLIKELY(outline.fetches > LANES || outline.addresses > ACCESS_GROUP)) {
        unpack_long(batch, at, shapes, outline, addresses);
        return;
    }
    const lanes *fetch_shapes = (const lanes *)&shapes[outline.first_access];
    const lanes *data_shapes = (const lanes *)&shapes[outline.first_access + outline.fetches];
    lanes fetches = *fetch_shapes;
    lanes low = (((const lanes *)addresses)[0] & STREAM_ADDRESS_MASK) | data_shapes[0];
    lanes high = (((const lanes *)addresses)[1] & STREAM_ADDRESS_MASK) | data_shapes[1];
    ids numbers = ascending + outline.first_access;
    *(lanes *)&batch->accesses[at] = fetches;
    *(lanes *)&batch->accesses[at + outline.fetches] = low;
    *(lanes *)&batch->accesses[at + outline.fetches + LANES] = high;
    *(ids *)&batch->access_ids[at] = numbers;
    *(ids *)&batch->access_ids[at + ACCESS_GROUP] = numbers + ACCESS_GROUP;
}

/* Unpacks runs that end by `limit`. ACCESS_GROUP words after it can be read. */
HOT_LOOP static const uint64_t *unpack(struct batch *batch, const struct code *code,
                                       const uint64_t *words, const uint64_t *limit, unsigned watch)
{
    const struct outline *outlines = code_outline(code, 0);
    const uint64_t *shapes = CODE_AT(code, shapes, uint64_t, 0);
    uint32_t known = code->outlines->len, instructions = 0;
    uint64_t *runs = counts_runs(batch->counts, known);
    size_t blocks = batch->block_count, accesses = batch->access_count;
    size_t transfers = batch->transfer_count;
    for (uint64_t header = *words; blocks < BATCH_BLOCKS && accesses < BATCH_ACCESSES;) {
        uint32_t id = stream_argument(header);
        const uint64_t *addresses = words + 1, *next = addresses + stream_words(header);
        if (G_UNLIKELY(id >= known || next > limit))
            break;
        struct outline outline = outlines[id];
        /* Any other type makes the header's low half too large. */
        if (G_UNLIKELY((uint32_t)header != outline.words || outline.watch & watch))
            break;
        /* Loads go before stores, for the reason given in tuned.c. */
        header = *next;
        uint64_t times = runs[id];
        struct transfer transfer;
        memcpy(&transfer, addresses + outline.addresses, sizeof transfer);
        unpack_accesses(batch, accesses, shapes, outline, addresses);
        runs[id] = times + 1;
        /* Written for every block, and kept for a call or a return. */
        batch->transfers[transfers] = transfer;
        batch->transfer_marks[transfers] = blocks << TRANSFER_PLACE_SHIFT | outline.watch;
        transfers += outline.watch >= WATCH_CALL;
        accesses += outline.fetches + outline.addresses;
        instructions += outline.instructions;
        batch->blocks[blocks++] = id;
        words = next;
    }
    batch->block_count = blocks;
    batch->transfer_count = transfers;
    batch->access_count = accesses;
    batch->instructions += instructions;
    return words;
}

const uint64_t *batch_unpack(struct batch *batch, const struct code *code, const uint64_t *words,
                             const uint64_t *end, unsigned watch)
{
    size_t length = 1 + stream_words(*words);
    if ((size_t)(end - words) >= length + ACCESS_GROUP)
        return unpack(batch, code, words, end - ACCESS_GROUP, watch);
    uint64_t padded[1 + STREAM_MAX_PAYLOAD + ACCESS_GROUP];
    if (length > (size_t)(end - words) || length > 1 + STREAM_MAX_PAYLOAD)
        return words;
    memcpy(padded, words, length * sizeof *padded);
    memset(padded + length, 0, ACCESS_GROUP * sizeof *padded);
    return words + (unpack(batch, code, padded, padded + length, watch) - padded);
}
