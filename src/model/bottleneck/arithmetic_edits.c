/* Arithmetic that is slow: chains, and divides. */
#include "model/bottleneck/planners.h"

enum {
    INTERLEAVED = 4,    /* chains at once: what most loops have the registers for */
    SHORTEST_CHAIN = 2, /* cycles; any loop has a counter that takes one */
    /* Besides the multiply, an exact quotient takes a subtraction, an addition and two shifts
     * (Granlund and Montgomery, 1994). Most need only half of those, but a remainder adds a
     * multiply and a subtraction, which the quotient does not wait for. */
    RECIPROCAL_STEPS = 2,
    RECIPROCAL_INSTRUCTIONS = 4,
};

static const double BINDING = 0.3; /* of its block's time; a shorter chain has little to give */
static const double MOST = 0.5;

static const struct link_op *longest_link(const struct study *study, guint place)
{
    return &g_array_index(study->chains.longest, struct link_op, place);
}

static bool is_divide(const struct uop *uop)
{
    return uop->kind == OP_DIVIDE || uop->kind == OP_FP_DIVIDE;
}

/* The longest chain's ticks in each kind of op. Returns their sum. */
static double latency_by_kind(const struct study *study, double *latencies)
{
    double whole = 0;
    for (guint i = 0; i < study->chains.longest->len; i++) {
        const struct link_op *link = longest_link(study, i);
        latencies[link_uop(study->code, link)->kind] += (double)link->latency;
        whole += (double)link->latency;
    }
    return whole;
}

/* Whether the block's access of this place among its data accesses keeps to one address. */
static bool stays_put(const struct study *study, uint32_t id, unsigned which)
{
    const struct excerpt *excerpt = study->excerpt;
    uint64_t last = 0;
    unsigned runs = 0, moves = 0;
    which += code_layout(study->code, id)->fetches;
    for (uint32_t place = 0; place < excerpt->block_count; place++) {
        if (excerpt->blocks[place] != id)
            continue;
        uint64_t access = excerpt->accesses[excerpt_first_access(excerpt, place) + which];
        moves += runs++ && access != last;
        last = access;
    }
    return moves < MOST * runs;
}

enum storing { NOT_STORED, STORED_IN_PLACE, STORED_AS_IT_GROWS };

static enum storing storing_of(const struct study *study, const struct link_op *link)
{
    const struct block *block = code_block(study->code, link->block);
    const struct uop *uops = code_uops(study->code, block);
    for (unsigned i = 0, access = 0; i < block->uop_count;
         access += uops[i++].kind < OP_ACCESS_KINDS)
        if (uops[i].kind == OP_STORE &&
            (i == link->uop || uops[i].sources[OP_SOURCES - 1] == SLOT_FIRST_OP + link->uop))
            return stays_put(study, link->block, access) ? STORED_IN_PLACE : STORED_AS_IT_GROWS;
    return NOT_STORED;
}

static bool only_adds(const struct study *study, const struct link_op *link)
{
    const struct uop *uop = link_uop(study->code, link);
    bool is_fused = uop->kind == OP_FP_MULTIPLY && uop->sources[OP_SOURCES - 1] != SLOT_NONE;
    return uop->kind == OP_FP_ADD || (is_fused && link->is_by_first);
}

/* Whether the chain does nothing but add floating-point numbers, in a register or in one variable.
 * A running total that is written out as it grows, as in a prefix sum, needs its order. */
static bool is_sum(const struct study *study, bool *is_stored)
{
    bool adds = false, loads = false;
    for (guint i = 0; i < study->chains.longest->len; i++) {
        const struct link_op *link = longest_link(study, i);
        enum op_kind kind = link_uop(study->code, link)->kind;
        enum storing storing = storing_of(study, link);
        bool moves = kind == OP_JOIN || kind == OP_LOAD || kind == OP_STORE;
        if (!(only_adds(study, link) || moves) || storing == STORED_AS_IT_GROWS)
            return false;
        adds |= only_adds(study, link);
        loads |= kind == OP_LOAD;
        *is_stored |= storing == STORED_IN_PLACE;
    }
    return adds && (*is_stored || !loads);
}

static void describe_chain(const struct study *study, struct record_trial *head)
{
    double *figures = head->detail.figures;
    const struct link_op *slowest = longest_link(study, 0);
    uint32_t last_site = 0;
    for (guint i = 0; i < study->chains.longest->len; i++) {
        const struct link_op *link = longest_link(study, i);
        const struct uop *uop = link_uop(study->code, link);
        slowest = link->latency > slowest->latency ? link : slowest;
        figures[CHAIN_LOADS] += uop->kind == OP_LOAD;
        figures[CHAIN_STORES] += uop->kind == OP_STORE;
        if (uop->site == last_site || uop->kind == OP_JOIN)
            continue;
        last_site = uop->site;
        unsigned place = (unsigned)figures[CHAIN_INSTRUCTIONS]++;
        if (place < FIX_RELATED)
            head->detail.related[place] = place_of_site(study->code, uop->site);
    }
    figures[CHAIN_CYCLES] = study->chains.latency / TICKS_PER_CYCLE;
    bool is_stored = false;
    head->fix = is_sum(study, &is_stored) ? FIX_ACCUMULATORS : FIX_INTERLEAVE;
    if (head->fix == FIX_ACCUMULATORS)
        figures[CHAIN_STORES] = MAX(figures[CHAIN_STORES], is_stored);
    head->place = place_of_site(study->code, link_uop(study->code, slowest)->site);
}

static bool binds(const struct chains *chains, const struct block_total *block)
{
    return chains->latency >= SHORTEST_CHAIN * TICKS_PER_CYCLE &&
           2 * chains->parallel <= INTERLEAVED &&
           chains->latency * block->runs >= BINDING * (double)block->time;
}

/* A compiler that unrolls an outer loop makes copies of the inner one, each with its own chain. */
static void add_ops_of_copies(const struct study *study, GArray *ops)
{
    for (const struct block_total *block = study->blocks;
         block < study->blocks + study->block_count; block++) {
        if (block == study->hot || (double)block->time < MOST * (double)study->hot->time ||
            !sites_are_near(study->code, site_of_ending(study, block->id),
                            site_of_ending(study, study->hot->id)))
            continue;
        struct chains chains;
        chains_find(&chains, study->code, study->excerpt, block->id);
        if (binds(&chains, block))
            g_array_append_vals(ops, chains.ops->data, chains.ops->len);
        chains_destroy(&chains);
    }
}

/* With n times as many chains at once, each op's latency is shared by n iterations. */
bool plan_chain(const struct study *study, struct rerun *rerun, struct record_trial *head)
{
    double latencies[OP_KINDS] = {0}, whole = latency_by_kind(study, latencies);
    if (!binds(&study->chains, study->hot) ||
        latencies[OP_DIVIDE] + latencies[OP_FP_DIVIDE] > MOST * whole)
        return false;
    describe_chain(study, head);
    g_autoptr(GArray) ops = g_array_copy(study->chains.ops);
    add_ops_of_copies(study, ops);
    struct int_map hastened = {0};
    for (guint i = 0; i < ops->len; i++) {
        const struct link_op *link = &g_array_index(ops, struct link_op, i);
        if (!(*int_map_get(&hastened, (uint64_t)link->block * MAX_UOPS + link->uop))++)
            uop_hasten(study->code->machine, &rerun_edit_uops(rerun, link->block)[link->uop],
                       1 - (double)study->chains.parallel / INTERLEAVED);
    }
    int_map_clear(&hastened);
    return true;
}

static void multiply_instead(const struct code *code, struct uop *uop, bool is_first)
{
    const struct machine_core *core = &code->machine->core;
    bool is_whole = uop->kind == OP_DIVIDE;
    double cycles = is_whole ? core->multiply + RECIPROCAL_STEPS : core->fp_multiply;
    uop->latency = MIN(ticks_of(cycles), uop->latency);
    uop->dispatch += is_whole && is_first ? dispatch_of(code, RECIPROCAL_INSTRUCTIONS) : 0;
}

/* Returns how many divides near `site` the block has. */
static unsigned replace_divides(const struct study *study, struct rerun *rerun, uint32_t id,
                                uint32_t site)
{
    if (!code_block(study->code, id)->dividing)
        return 0;
    struct block *block = rerun_edit_block(rerun, id);
    struct uop *uops = rerun_edit_uops(rerun, id);
    unsigned count = 0, last_site = 0;
    for (struct uop *uop = uops; uop < uops + block->uop_count; uop++) {
        if (is_divide(uop) && sites_are_near(study->code, uop->site, site)) {
            multiply_instead(study->code, uop, uop->site != last_site);
            block->dividing = 0;
            count += uop->site != last_site;
            last_site = uop->site;
        }
    }
    return count;
}

/* The first divide of the block whose dividers are busy longest; NULL if divides are rare. */
static const struct uop *busiest_divide(const struct study *study)
{
    const struct block *busiest = NULL;
    uint64_t most = 0;
    for (const struct block_total *total = study->blocks;
         total < study->blocks + study->block_count; total++) {
        const struct block *block = code_block(study->code, total->id);
        if (total->runs >= FEWEST_OCCURRENCES && (uint64_t)total->runs * block->dividing > most) {
            most = (uint64_t)total->runs * block->dividing;
            busiest = block;
        }
    }
    const struct uop *uop = busiest ? code_uops(study->code, busiest) : NULL;
    while (uop && !is_divide(uop))
        uop++;
    return uop;
}

bool plan_reciprocal(const struct study *study, struct rerun *rerun, struct record_trial *head)
{
    const struct uop *busiest = busiest_divide(study);
    if (!busiest)
        return false;
    uint32_t site = busiest->site;
    head->fix = FIX_RECIPROCAL;
    head->place = head->detail.related[0] = place_of_site(study->code, site);
    head->detail.figures[DIVIDE_IS_FLOATING] = busiest->kind == OP_FP_DIVIDE;
    double divides = 0, time = 0;
    for (unsigned i = 0; i < study->block_count; i++) {
        const struct block_total *total = &study->blocks[i];
        divides += replace_divides(study, rerun, total->id, site) * total->runs;
        if (sites_are_near(study->code, site_of_ending(study, total->id), site) ||
            total == study->hot)
            time += (double)total->time;
    }
    head->detail.figures[DIVIDE_CYCLES] = time / divides / TICKS_PER_CYCLE;
    return true;
}
