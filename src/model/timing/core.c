#include "model/timing/core.h"

#include "model/timing/run_ahead.h"

enum {
    /* An op that waits less than this is gone before the scheduler could fill. */
    SHORT_WAIT = 16 * TICKS_PER_CYCLE,
    /* An out-of-order front end fetches about this far ahead of dispatch. */
    FETCH_LEAD = 16 * TICKS_PER_CYCLE,
    /* A branch that resolves sooner has waited for no more than the second level, and its wrong
     * path gains less than the misprediction costs. */
    LONG_WRONG_PATH = 48 * TICKS_PER_CYCLE,
    /* Timed runs of a block after which more warming teaches the predictor nothing about it. */
    OFTEN_TIMED = 500,
};

/* One batch's pass. */
struct pass {
    struct core *core;
    const struct code *code;
    struct batch *batch;
    struct sample sample;
    const struct event *event;
    uint32_t access;
    ticks dispatched, retired;
    ticks compute; /* of the current block */
    ticks stalled;
};

struct core *core_new(const struct machine *machine)
{
    const struct machine_core *spec = &machine->core;
    struct core *core = g_new0(struct core, 1);
    core->spec = spec;
    core->data_level = data_level(machine);
    core->fetch_level = fetch_level(machine);
    core->mispredict = ticks_of(spec->mispredict);
    core->forward = ticks_of(spec->forward);
    /* Its load and its add are ops of their own. */
    core->atomic = ticks_of(MAX(spec->atomic - source_cycles(machine, core->data_level) - 1, 0));
    core->store_interval = TICKS_PER_CYCLE / spec->stores_per_cycle;
    core->forward_fail = ticks_of(spec->forward_fail);
    core->split_load = ticks_of(spec->split_load);
    core->line_store = ticks_of(spec->line_store);
    core->split_store = ticks_of(spec->split_store);
    core->page_split_store = ticks_of(spec->page_split_store);
    core->near_fetch = ticks_of(spec->near_fetch);
    core->far_fetch = ticks_of(spec->far_fetch);
    core->taken = TICKS_PER_CYCLE;
    core->transfer = ticks_of(spec->call / 2);
    core->page_shift = __builtin_ctz(MAX(machine->paging.page, MACHINE_PAGE));
    core->reorder_buffer.size = spec->window;
    core->scheduler.size = spec->scheduler;
    core->loads.size = spec->load_queue;
    core->stores.size = spec->store_queue;
    memory_timing_init(&core->memory, machine);
    core->line_shift = core->memory.line_shift[core->data_level];
    return core;
}

static uint32_t oldest_place(const struct queue *queue)
{
    return (queue->next - queue->size) % MACHINE_MAX_WINDOW;
}

static ticks has_room_at(const struct queue *queue)
{
    return queue_room_at(queue, 0);
}

static void enqueue(struct queue *queue, ticks leaves)
{
    queue->leaves[queue->next++ % MACHINE_MAX_WINDOW] = leaves;
}

/* Holds retirement up until `until`, and splits the wait as the access's own time was split. */
static void stall_until(struct pass *pass, const struct slow_access *slow, ticks from, ticks until)
{
    if (until <= from)
        return;
    const struct delivery *delivery = &slow->delivery;
    struct waits *waits = counts_waits(pass->batch->counts, slow->site);
    double stall = (until - from) * pass->sample.weight;
    ticks hit = pass->core->memory.latency[pass->core->data_level];
    ticks whole = later(later(delivery->time - slow->start - hit, delivery->walking), 1);
    ticks queueing = MIN(delivery->queueing, whole - delivery->walking);
    waits->stall[STALL_WALK] += stall * delivery->walking / whole;
    waits->stall[STALL_BANDWIDTH] += stall * queueing / whole;
    waits->stall[stall_of(delivery->source)] +=
        stall * (whole - delivery->walking - queueing) / whole;
    waits->in_flight += stall * delivery->in_flight;
    waits->unsampled_stall += pass->sample.weight == 1 ? stall : 0;
    waits->own_stall += slow->is_own ? stall : 0;
    waits->replicates.figure[pass->sample.group] += stall - (until - from);
    pass->retired += until - from;
    pass->stalled += until - from;
    if (slow->access < pass->access && pass->batch->delay_count < BATCH_ACCESSES)
        pass->batch->delays[pass->batch->delay_count++] =
            (struct delay){slow->access, (float)(until - from)};
}

/* Whether the next access is slower than a hit at `start`. If so, fills `slow`. */
static inline bool is_slow(struct pass *pass, enum level level, uint32_t site, ticks start,
                           struct slow_access *slow)
{
    struct memory_timing *memory = &pass->core->memory;
    uint64_t address = access_address(pass->batch->accesses[pass->access]);
    bool is_own = pass->event->access == pass->access++;
    const struct delivery *pending =
        memory_timing_pending(memory, level, address, start + memory->latency[level]);
    if (LIKELY(!is_own && !pending))
        return false;

    struct observer observer = {counts_waits(pass->batch->counts, site), pass->sample.weight,
                                pass->sample.group};
    *slow = (struct slow_access){
        .start = start, .site = site, .access = pass->access - 1, .is_own = is_own};
    struct early_load *early = &pass->core->early.loads[slow->access % EARLY_LOADS];
    if (is_own && early->end) {
        slow->start = early->start;
        slow->delivery = early->delivery;
        pass->event = g_steal_pointer(&early->end);
    } else if (is_own) {
        slow->delivery =
            memory_timing_access(memory, &pass->event, level, address, start, observer);
    } else {
        observer.waits->merged[level] += observer.weight;
        slow->delivery = *pending;
        slow->delivery.walking = 0;
    }
    return true;
}

/* Whether the next access loads a line that another core has taken since a recent load of it. */
static bool breaks_load_order(const struct pass *pass)
{
    bool is_taken = false;
    for (const struct event *event = pass->event; event->access == pass->access; event++)
        is_taken |= event->type == EVENT_DEMAND && event->source == SOURCE_OTHER_CORE;
    if (LIKELY(!is_taken) || pass->core->spec->in_order)
        return false;
    const uint64_t *load = &pass->batch->accesses[pass->access];
    unsigned shift = pass->core->line_shift;
    int32_t in_queue = (int32_t)MIN(pass->access, pass->core->loads.size);
    for (int32_t back = 1; back <= in_queue; back++)
        if (access_kind(load[-back]) == OP_LOAD &&
            access_address(load[-back]) >> shift == access_address(*load) >> shift)
            return true;
    return false;
}

static bool waits_for_addresses(struct core *core, uint32_t site, bool overtakes_its_store)
{
    uint8_t *left = &core->store_waits[site % STORE_WAITS];
    *left = overtakes_its_store ? core->spec->store_wait : MAX(*left, 1U) - 1;
    return *left > 0 || core->spec->ordered_loads;
}

/* When a load that overlaps `store` can have its bytes. */
static ticks forwarded_at(const struct core *core, const struct recent_store *store, uint64_t load)
{
    if (UNLIKELY(store_blocks(store, load)))
        return later(store->retired + core->forward_fail, store->forwarded);
    return store ? store->forwarded : 0;
}

static ticks time_load(struct pass *pass, const struct uop *uop, ticks ready)
{
    struct core *core = pass->core;
    uint64_t load = pass->batch->accesses[pass->access];
    pass->dispatched = later(pass->dispatched, has_room_at(&core->loads));
    ready = later(ready, pass->dispatched);
    if (UNLIKELY(access_is_split(load, core->line_shift))) {
        core->split_loaded = later(core->split_loaded, pass->dispatched) + core->split_load;
        ready = later(ready, core->split_loaded);
    }
    const struct recent_store *store = recent_stores_find(&core->recent, load);
    if (waits_for_addresses(core, uop->site, store && store->addressed > ready))
        ready = later(ready, core->addressed);
    ticks done = later(ready + core->memory.latency[core->data_level] - uop->latency,
                       forwarded_at(core, store, load));
    /* A machine clear: the load had run early, and runs again when it is the oldest. */
    if (UNLIKELY(breaks_load_order(pass)))
        ready = pass->dispatched = later(ready, pass->retired) + core->mispredict;
    struct slow_access slow;
    /* A store that is still in the queue has the data, even if its line is not here yet. */
    if (is_slow(pass, core->data_level, uop->site, ready, &slow) && (slow.is_own || !store)) {
        stall_until(pass, &slow, later(pass->retired + uop->dispatch, done), slow.delivery.time);
        done = later(done, slow.delivery.time);
        pass->dispatched = later(pass->dispatched, core->spec->blocking ? done : 0);
    }
    enqueue(&core->loads, later(pass->retired, done));
    return done;
}

/* Waits for stores to leave the queue, until `time`. */
static void wait_for_stores(struct pass *pass, const struct slow_access *slow, ticks time)
{
    if (time <= pass->dispatched)
        return;
    stall_until(pass, slow, pass->retired, MIN(time, slow->delivery.time));
    pass->dispatched = time;
}

static ticks commit_time(struct core *core, uint64_t store)
{
    bool goes_on = access_address(store) >> core->line_shift == core->stored_line;
    core->stored_line = access_last_byte(store) >> core->line_shift;
    ticks time = goes_on ? 0 : core->line_store;
    if (UNLIKELY(access_is_split(store, core->line_shift)))
        time = access_is_split(store, core->page_shift) ? core->page_split_store
               : goes_on                                ? core->line_store
                                                        : core->split_store;
    return later(time, core->store_interval);
}

static ticks time_store(struct pass *pass, const struct uop *uop, ticks ready)
{
    struct core *core = pass->core;
    wait_for_stores(pass, &core->slow_stores[oldest_place(&core->stores)],
                    has_room_at(&core->stores));
    ticks addressed =
        later(pass->dispatched, later(core->slots[uop->sources[0]], core->slots[uop->sources[1]]));
    ready = later(ready, addressed);
    /* An address takes as long to reach the loads as data does. */
    core->addressed = later(core->addressed, addressed + core->forward);
    uint64_t store = pass->batch->accesses[pass->access];
    core->committed =
        later(core->committed + commit_time(core, store), later(pass->retired, ready));
    recent_stores_add(&core->recent,
                      (struct recent_store){store, .addressed = addressed,
                                            .forwarded = ready + core->forward - uop->latency,
                                            .retired = later(pass->retired, ready)});
    struct slow_access slow;
    if (is_slow(pass, core->data_level, uop->site, addressed, &slow) &&
        slow.delivery.time > core->committed) {
        core->committed = slow.delivery.time;
        core->slow_store = slow;
        if (core->spec->blocking)
            wait_for_stores(pass, &slow, core->committed);
    }
    core->slow_stores[core->stores.next % MACHINE_MAX_WINDOW] = core->slow_store;
    enqueue(&core->stores, core->committed);
    return ready;
}

/* From the last line of code that missed to the next access's. */
static ticks fetch_interval(const struct pass *pass)
{
    ticks interval = 0;
    for (const struct event *event = pass->event; event->access == pass->access; event++) {
        bool is_miss = event->type == EVENT_DEMAND;
        if ((is_miss && event->source > LEVEL_L2) ||
            (event->type == EVENT_PREFETCH_HIT && event->level >= LEVEL_L2))
            return pass->core->far_fetch;
        interval = is_miss ? pass->core->near_fetch : interval;
    }
    return interval;
}

static void time_fetch(struct pass *pass, uint32_t site)
{
    struct core *core = pass->core;
    ticks hit = core->memory.latency[core->fetch_level];
    ticks lead = core->spec->in_order ? hit : hit + FETCH_LEAD;
    ticks start = later(pass->dispatched - lead, later(core->redirected - hit, 0));
    ticks interval = fetch_interval(pass);
    struct slow_access slow;
    if (is_slow(pass, core->fetch_level, site, start, &slow)) {
        if (interval)
            core->fetched = slow.delivery.time =
                later(slow.delivery.time, core->fetched + interval);
        stall_until(pass, &slow, later(pass->retired, pass->dispatched), slow.delivery.time);
        pass->dispatched = later(pass->dispatched, slow.delivery.time);
    }
}

static ticks time_rare_uop(struct pass *pass, const struct uop *uop, ticks ready)
{
    struct core *core = pass->core;
    struct slow_access ignored;
    if (uop->kind == OP_ATOMIC) {
        wait_for_stores(pass, &core->slow_store, core->committed);
        return pass->dispatched = later(pass->dispatched, pass->retired) + core->atomic;
    }
    if (uop->kind == OP_FETCH)
        time_fetch(pass, uop->site);
    else
        is_slow(pass, core->data_level, uop->site, ready, &ignored);
    return ready;
}

static void time_uop(struct pass *pass, const struct uop *uop, ticks *result)
{
    struct core *core = pass->core;
    const ticks *slots = core->slots;
    core->reorder_buffer.next += uop->is_first;
    pass->dispatched =
        later(pass->dispatched + uop->dispatch,
              later(has_room_at(&core->reorder_buffer), has_room_at(&core->scheduler)));
    ticks ready = later(later(pass->dispatched, slots[uop->sources[0]]),
                        later(slots[uop->sources[1]], slots[uop->sources[2]]));
    pass->dispatched = core->spec->in_order ? ready : pass->dispatched;
    bool waits = ready > pass->dispatched + SHORT_WAIT;
    core->scheduler.leaves[core->scheduler.next % MACHINE_MAX_WINDOW] = waits ? ready : 0;
    core->scheduler.next += waits;

    ticks done = ready + uop->latency;
    if (uop->kind == OP_LOAD)
        done = time_load(pass, uop, ready);
    else if (uop->kind == OP_STORE || uop->kind == OP_STREAMING_STORE)
        done = time_store(pass, uop, ready);
    else if (UNLIKELY(uop->kind < OP_ACCESS_KINDS || uop->kind == OP_ATOMIC))
        done = time_rare_uop(pass, uop, ready);
    *result = done;
    core->resolved = uop->kind == OP_BRANCH ? done : core->resolved;

    ticks compute = later(uop->dispatch, done - pass->retired);
    *SPARSE_GET(&pass->batch->counts->compute, double, uop->site) += compute * pass->sample.weight;
    pass->compute += compute;
    pass->retired += compute;
    core->reorder_buffer.leaves[core->reorder_buffer.next % MACHINE_MAX_WINDOW] = pass->retired;
}

static struct block_timing *timing_of(const struct pass *pass, uint32_t id)
{
    return SPARSE_GET(&pass->batch->counts->block_timings, struct block_timing, id);
}

static void recover(struct pass *pass, uint32_t place)
{
    struct core *core = pass->core;
    if (core->resolved > pass->dispatched + LONG_WRONG_PATH && !core->spec->in_order &&
        core->spec->speculation == SPECULATION_FILL)
        run_ahead(core, &(struct wrong_turn){pass->code, pass->batch, pass->sample, place,
                                             pass->access, pass->event, pass->dispatched});
    core->redirected = later(core->resolved, pass->dispatched) + core->mispredict;
    pass->dispatched = core->redirected;
    ticks bubble = later(pass->dispatched - pass->retired, 0);
    pass->retired += bubble;
    struct block_timing *timing = timing_of(pass, core->last_block);
    timing->mispredicts += pass->sample.weight;
    timing->mispredict_variance += pass->sample.weight * (pass->sample.weight - 1);
    timing->branch_ticks += bubble * pass->sample.weight;
    timing->replicates.figure[pass->sample.group] += bubble * (pass->sample.weight - 1);
}

static void time_block(struct pass *pass, uint32_t id)
{
    struct core *core = pass->core;
    const struct block *block = code_block(pass->code, id);
    pass->dispatched = later(pass->dispatched, core->block_floor);
    for (unsigned left = code_layout(pass->code, id)->fetches; left > 0; left--)
        time_fetch(pass, code_access_site(pass->code, pass->batch->access_ids[pass->access]));
    /* The front end follows one taken branch a cycle. */
    bool was_taken = block->bytes && block->address != core->fall_through;
    ticks steering = block->ending >= ENDS_CALL ? core->transfer : 0;
    core->block_floor = pass->dispatched + later(later(block->shortest, block->dividing),
                                                 later(steering, was_taken ? core->taken : 0));
    core->fall_through = block->address + block->bytes;

    pass->compute = 0;
    const struct uop *uops = code_uops(pass->code, block);
    for (unsigned i = 0; i < block->uop_count; i++)
        time_uop(pass, &uops[i], &core->slots[SLOT_FIRST_OP + i]);
    slots_write_registers(core->slots, pass->code, block);

    struct block_timing *timing = timing_of(pass, id);
    timing->runs += pass->sample.weight;
    pass->batch->seldom_timed += timing->samples++ < OFTEN_TIMED;
    timing->replicates.figure[pass->sample.group] += pass->compute * (pass->sample.weight - 1);
    timing->replicates.base[pass->sample.group] += pass->sample.weight - 1;
    core->last_block = id;
}

__attribute__((flatten)) void core_time(struct core *core, const struct code *code,
                                        struct batch *batch, struct sample sample)
{
    batch->events[batch->event_count].access = UINT16_MAX;
    batch->seldom_timed = 0;
    core->early.barren_until = 0;
    core->early.knows_selected = false;
    struct pass pass = {.core = core,
                        .code = code,
                        .batch = batch,
                        .sample = sample,
                        .event = batch->events,
                        .dispatched = core->dispatched,
                        .retired = core->retired};
    for (uint32_t i = 0; i < batch->block_count; i++) {
        if (batch->mispredicted[i])
            recover(&pass, i);
        time_block(&pass, batch->blocks[i]);
        batch->progress[i] =
            (struct progress){pass.retired - core->retired, pass.stalled, pass.access};
    }
    core->dispatched = pass.dispatched;
    core->retired = pass.retired;
}
