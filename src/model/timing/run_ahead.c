#include "model/timing/run_ahead.h"

#include <string.h>

enum {
    /* Writes of a register for each change in their origin, at most, if branches select it. A
     * counter that an outer loop resets changes less often. */
    SELECTED_EVERY = 8,
    LOOKED_AT = 256,   /* blocks, to find them: a few dozen iterations of a loop */
    STORED_WORDS = 64, /* a few frames of the stack */
};

static const ticks NEVER = INT64_MAX / 2;

struct scan {
    struct core *core;
    const struct wrong_turn *turn;
    const struct event *event;
    uint32_t access;
    uint32_t instructions, waiting; /* that it has put in the reorder buffer, and the scheduler */
    ticks dispatched;
    ticks resolved; /* its own latest branch */
    bool is_in_arm; /* the block follows a branch that has not resolved */
    bool has_issued;
    struct stored_word {
        uint64_t address;
        ticks ready;
    } stored[STORED_WORDS];
};

uint32_t write_origin(const struct code *code, const struct block *block, struct block_write write)
{
    enum { COUNTER = SLOT_FIRST_OP + 1 };
    if (write.slot < SLOT_FIRST_OP)
        return write.slot + 1U;
    const struct uop *uop = &code_uops(code, block)[write.slot - SLOT_FIRST_OP];
    bool counts =
        uop->kind == OP_SIMPLE && uop->sources[0] == write.reg && uop->sources[1] == SLOT_NONE;
    return counts ? COUNTER : COUNTER + 1 + uop->site;
}

static void find_selected(struct early_loads *early, const struct wrong_turn *turn)
{
    struct {
        uint32_t origin, writes, changes;
    } seen[SLOT_FIRST_OP] = {0};
    uint32_t end = MIN(turn->place + LOOKED_AT, turn->batch->block_count);
    for (uint32_t place = end - MIN(end, LOOKED_AT); place < end; place++) {
        const struct block *block = code_block(turn->code, turn->batch->blocks[place]);
        for (unsigned i = 0; i < block->write_count; i++) {
            struct block_write write = code_writes(turn->code, block)[i];
            uint32_t origin = write_origin(turn->code, block, write);
            seen[write.reg].changes += seen[write.reg].writes++ && origin != seen[write.reg].origin;
            seen[write.reg].origin = origin;
        }
    }
    early->selected_count = 0;
    for (unsigned reg = 0; reg < SLOT_FIRST_OP; reg++)
        if (seen[reg].changes * SELECTED_EVERY > seen[reg].writes)
            early->selected[early->selected_count++] = reg;
    early->knows_selected = true;
}

/* Whether the queue takes `more` entries before the branch resolves. */
static bool has_room(const struct scan *scan, const struct queue *queue, uint32_t more)
{
    return more < queue->size && queue_room_at(queue, more) < scan->core->resolved;
}

/* Returns when the miss is served. */
static ticks issue(struct scan *scan, const struct uop *uop, uint64_t address, ticks ready)
{
    struct core *core = scan->core;
    struct early_load *load = &core->early.loads[scan->access % EARLY_LOADS];
    if (load->end)
        return later(load->delivery.time, ready);
    struct observer observer = {counts_waits(scan->turn->batch->counts, uop->site),
                                scan->turn->sample.weight, scan->turn->sample.group};
    load->end = scan->event;
    load->start = ready;
    load->delivery =
        memory_timing_access(&core->memory, &load->end, core->data_level, address, ready, observer);
    scan->has_issued = true;
    return load->delivery.time;
}

static ticks run_access(struct scan *scan, const struct uop *uop, ticks ready)
{
    struct core *core = scan->core;
    uint64_t address = access_address(scan->turn->batch->accesses[scan->access]);
    struct stored_word *stored = &scan->stored[address / sizeof(uint32_t) % STORED_WORDS];
    if (uop->kind == OP_STORE)
        *stored = (struct stored_word){address, scan->is_in_arm ? NEVER : ready};
    if (uop->kind != OP_LOAD || ready >= core->resolved)
        return ready;
    while (scan->event->access < scan->access)
        scan->event++;
    if (scan->event->access == scan->access)
        return issue(scan, uop, address, ready);
    if (stored->address == address)
        return later(ready, stored->ready);
    ticks as_hit = ready + core->memory.latency[core->data_level];
    const struct delivery *pending =
        memory_timing_pending(&core->memory, core->data_level, address, as_hit);
    return pending ? pending->time : as_hit;
}

static void run_block(struct scan *scan, uint32_t id)
{
    const struct code *code = scan->turn->code;
    const struct block *block = code_block(code, id);
    const struct uop *uops = code_uops(code, block);
    ticks *slots = scan->core->early.slots;
    scan->access += code_layout(code, id)->fetches;
    for (unsigned i = 0; i < block->uop_count; i++) {
        const struct uop *uop = &uops[i];
        scan->dispatched += uop->dispatch;
        ticks ready = later(later(scan->dispatched, slots[uop->sources[0]]),
                            later(slots[uop->sources[1]], slots[uop->sources[2]]));
        scan->waiting += ready >= scan->core->resolved;
        ticks done = ready + uop->latency;
        if (uop->kind < OP_ACCESS_KINDS) {
            done = run_access(scan, uop, ready);
            scan->access++;
        }
        slots[SLOT_FIRST_OP + i] = uop->kind == OP_ATOMIC ? NEVER : done;
        scan->resolved = uop->kind == OP_BRANCH ? done : scan->resolved;
        scan->dispatched = uop->kind == OP_ATOMIC ? NEVER : scan->dispatched;
    }
    slots_write_registers(slots, code, block);
}

/* A later branch that resolves in time steers the wrong path, as it would the right one. */
static void mispredict(struct scan *scan)
{
    struct early_loads *early = &scan->core->early;
    scan->is_in_arm = scan->resolved >= scan->core->resolved;
    if (!scan->is_in_arm)
        scan->dispatched = later(scan->dispatched, scan->resolved) + scan->core->mispredict;
    for (unsigned i = 0; scan->is_in_arm && i < early->selected_count; i++)
        early->slots[early->selected[i]] = NEVER;
}

static bool may_enter(struct scan *scan, uint32_t id)
{
    const struct run_layout *layout = code_layout(scan->turn->code, id);
    const struct core *core = scan->core;
    scan->instructions += layout->instructions;
    return scan->dispatched < core->resolved &&
           scan->access + layout->fetches + layout->addresses - scan->turn->access <= EARLY_LOADS &&
           has_room(scan, &core->reorder_buffer, scan->instructions) &&
           has_room(scan, &core->scheduler, scan->waiting);
}

void run_ahead(struct core *core, const struct wrong_turn *turn)
{
    const struct batch *batch = turn->batch;
    struct early_loads *early = &core->early;
    if (turn->place < early->barren_until || turn->event->access >= turn->access + EARLY_LOADS)
        return;
    if (!early->knows_selected)
        find_selected(early, turn);
    memcpy(early->slots, core->slots, SLOT_FIRST_OP * sizeof *core->slots);
    struct scan scan = {core,
                        turn,
                        turn->event,
                        turn->access,
                        .dispatched = turn->dispatched,
                        .resolved = core->resolved};
    uint32_t place = turn->place;
    for (; place < batch->block_count && may_enter(&scan, batch->blocks[place]); place++) {
        scan.is_in_arm = false;
        if (batch->mispredicted[place])
            mispredict(&scan);
        run_block(&scan, batch->blocks[place]);
    }
    early->barren_until = scan.has_issued ? 0 : place;
}
