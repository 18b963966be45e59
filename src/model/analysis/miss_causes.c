#include "model/analysis/miss_causes.h"

#include <string.h>

enum {
    LONGEST_LOOP = 256, /* accesses between two of one instruction */
    STEADY_STEPS = 3,
    MOST_COPIES = 32,
    RECENT_MISSES = 4,
    SEARCHED_MISSES = 12, /* of any object, for those */
    LONGEST_SLICE = 48,   /* blocks */
    MOST_SPILLS = 8,
};

/* The nearest run of the same access in one direction, or `from` if there is none. */
static uint32_t neighbour(const struct batch *batch, uint32_t from, int direction)
{
    uint32_t at = from + direction;
    for (unsigned left = LONGEST_LOOP; left > 0 && at < batch->access_count; left--) {
        if (batch->access_ids[at] == batch->access_ids[from])
            return at;
        at += direction;
    }
    return from;
}

static int64_t step_between(const struct batch *batch, uint32_t from, uint32_t to)
{
    return (int64_t)(access_address(batch->accesses[to]) - access_address(batch->accesses[from]));
}

static bool fill_all_places(const uint64_t *offsets, unsigned count, uint64_t part, unsigned copies)
{
    uint64_t places = 1;
    for (unsigned i = 0; i < count; i++)
        places |= (uint64_t)(offsets[i] % part == 0) << offsets[i] / part;
    return places + 1 == UINT64_C(1) << copies;
}

unsigned access_copies(const uint64_t *accesses, uint32_t from, uint32_t to)
{
    int64_t step = ABS((int64_t)(accesses[to] - accesses[from]));
    if (step < 2 * (int64_t)access_bytes(accesses[from]) ||
        MAX(from, to) - MIN(from, to) > LONGEST_LOOP)
        return 1;
    uint64_t offsets[LONGEST_LOOP];
    unsigned count = 0;
    for (uint32_t at = MIN(from, to) + 1; at < MAX(from, to); at++) {
        if ((accesses[at] ^ accesses[from]) >> ACCESS_SIZE_SHIFT)
            continue;
        int64_t apart = (int64_t)(accesses[at] - accesses[from]);
        if (ABS(apart) < 2 * step && apart % step)
            offsets[count++] = (apart + 2 * step) % step;
    }
    for (unsigned copies = MIN(count + 1, MOST_COPIES); copies > 1; copies--)
        if (step % copies == 0 && step / copies >= access_bytes(accesses[from]) &&
            fill_all_places(offsets, count, step / copies, copies))
            return copies;
    return 1;
}

/* The step that the instruction takes STEADY_STEPS times running, in one direction from `access`.
 */
static int64_t steady_step(const struct batch *batch, uint32_t access, int direction)
{
    int64_t first = 0;
    uint32_t last = access;
    for (int steps = 0; steps < STEADY_STEPS; steps++) {
        uint32_t next = neighbour(batch, access, direction);
        int64_t step = direction * step_between(batch, access, next);
        if (step == 0 || (first && step != first))
            return 0;
        first = step;
        last = access;
        access = next;
    }
    return first / access_copies(batch->accesses, last, access);
}

int64_t access_stride(const struct batch *batch, uint32_t access)
{
    int64_t step = steady_step(batch, access, -1);
    return step ? step : steady_step(batch, access, 1);
}

/* A walk backwards through the ops that an address was made from. */
struct slice {
    const struct batch *batch;
    const struct code *code;
    unsigned line_shift;
    uint64_t missed[RECENT_MISSES]; /* lines */
    unsigned missed_count;
    uint64_t spills[MOST_SPILLS]; /* addresses whose stores are wanted */
    unsigned spill_count;
    bool wanted[SLOT_FIRST_OP + MAX_UOPS];
};

static void find_recent_misses(struct slice *slice, uint32_t access, struct object_test object)
{
    const struct batch *batch = slice->batch;
    uint32_t low = 0, high = batch->event_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (batch->events[middle].access < access)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t own = access_address(batch->accesses[access]) >> slice->line_shift;
    for (unsigned left = SEARCHED_MISSES;
         left && low-- > 0 && slice->missed_count < RECENT_MISSES;) {
        const struct event *event = &batch->events[low];
        uint64_t made = batch->accesses[event->access];
        uint64_t line = access_address(made) >> slice->line_shift;
        bool is_new = !slice->missed_count || slice->missed[slice->missed_count - 1] != line;
        if (event->type != EVENT_DEMAND || access_kind(made) != OP_LOAD || line == own || !is_new)
            continue;
        left--;
        if (object.holds(object.context, access_address(made)))
            slice->missed[slice->missed_count++] = line;
    }
}

static bool remove_spill(struct slice *slice, uint64_t address)
{
    for (unsigned i = 0; i < slice->spill_count; i++) {
        if (slice->spills[i] == address) {
            slice->spills[i] = slice->spills[--slice->spill_count];
            return true;
        }
    }
    return false;
}

/* Returns whether it reads a line that missed. */
static bool want_load(struct slice *slice, uint64_t address)
{
    for (unsigned i = 0; i < slice->missed_count; i++)
        if (slice->missed[i] == address >> slice->line_shift)
            return true;
    remove_spill(slice, address);
    if (slice->spill_count < MOST_SPILLS)
        slice->spills[slice->spill_count++] = address;
    return false;
}

/* From the registers that are wanted after the block to the slots that fill them. */
static void undo_writes(struct slice *slice, const struct block *block)
{
    const struct block_write *writes =
        CODE_AT(slice->code, writes, struct block_write, block->first_write);
    bool was_wanted[SLOT_FIRST_OP];
    memset(&slice->wanted[SLOT_FIRST_OP], 0, block->uop_count);
    for (unsigned i = 0; i < block->write_count; i++) {
        was_wanted[i] = slice->wanted[writes[i].reg];
        slice->wanted[writes[i].reg] = false;
    }
    for (unsigned i = 0; i < block->write_count; i++)
        slice->wanted[writes[i].slot] |= was_wanted[i];
}

static bool slice_block(struct slice *slice, uint32_t place, uint32_t target)
{
    const struct block *block = code_block(slice->code, slice->batch->blocks[place]);
    const struct uop *uops = code_uops(slice->code, block);
    uint32_t access = slice->batch->progress[place].accesses;
    undo_writes(slice, block);
    for (unsigned i = block->uop_count; i-- > 0;) {
        bool is_wanted = slice->wanted[SLOT_FIRST_OP + i];
        if (uops[i].kind < OP_ACCESS_KINDS) {
            uint64_t address = access_address(slice->batch->accesses[--access]);
            if (uops[i].kind == OP_STORE && remove_spill(slice, address))
                slice->wanted[uops[i].sources[OP_SOURCES - 1]] = true;
            if (uops[i].kind == OP_LOAD && is_wanted && want_load(slice, address))
                return true;
            is_wanted |= access == target;
        }
        for (int source = 0; is_wanted && source < OP_SOURCES; source++)
            slice->wanted[uops[i].sources[source]] = true;
    }
    return false;
}

bool access_is_chained(const struct batch *batch, const struct code *code, uint32_t access,
                       unsigned line_shift, struct object_test object)
{
    uint64_t made = batch->accesses[access];
    if (access_kind(made) != OP_LOAD ||
        step_between(batch, access, neighbour(batch, access, 1)) == (int64_t)access_bytes(made))
        return false;
    struct slice slice = {.batch = batch, .code = code, .line_shift = line_shift};
    find_recent_misses(&slice, access, object);
    uint32_t place = batch_block_of(batch, access);
    for (unsigned back = 0; slice.missed_count && back <= MIN(place, LONGEST_SLICE); back++)
        if (slice_block(&slice, place - back, access))
            return true;
    return false;
}
