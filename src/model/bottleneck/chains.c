#include "model/bottleneck/chains.h"

#include "model/timing/recent_stores.h"

enum {
    MOST_NODES = 4096,
    LONGEST_CHAIN = 512, /* ops */
    FEWEST_ITERATIONS = 4,
};

static const double AS_LONG = 0.75; /* of the longest chain */

/* One run of an op. Node 0 stands for whatever came before the stretch. */
struct node {
    struct link_op op;
    ticks done;
    uint32_t latest; /* the node of its input that came last */
    uint32_t iteration;
    bool is_on_chain;
};

struct graph {
    const struct code *code;
    const struct excerpt *excerpt;
    uint32_t count, iteration;
    uint32_t slots[SLOT_FIRST_OP + MAX_UOPS]; /* nodes */
    struct recent_stores stores;              /* tagged with their nodes */
    struct node nodes[MOST_NODES + MAX_UOPS];
};

static void follow(const struct graph *graph, struct node *node, uint32_t input, ticks latency)
{
    if (graph->nodes[input].done + latency < node->done)
        return;
    node->done = graph->nodes[input].done + latency;
    node->latest = input;
    node->op.latency = latency;
}

static void add_node(struct graph *graph, struct link_op op, uint64_t access)
{
    const struct machine *machine = graph->code->machine;
    const struct uop *uop = link_uop(graph->code, &op);
    struct node *node = &graph->nodes[++graph->count];
    *node = (struct node){op, .iteration = graph->iteration};
    ticks latency = uop->kind == OP_LOAD    ? ticks_of(source_cycles(machine, data_level(machine)))
                    : uop->kind == OP_STORE ? ticks_of(machine->core.forward)
                                            : uop->latency;
    for (int source = OP_SOURCES; source-- > 0;)
        if (source == OP_SOURCES - 1 || graph->slots[uop->sources[source]])
            follow(graph, node, graph->slots[uop->sources[source]], latency);
    node->op.is_by_first = node->latest == graph->slots[uop->sources[0]];
    const struct recent_store *store =
        uop->kind == OP_LOAD ? recent_stores_find(&graph->stores, access) : NULL;
    if (store)
        follow(graph, node, store->tag, 0);
    if (uop->kind == OP_STORE)
        recent_stores_add(&graph->stores, (struct recent_store){access, .tag = graph->count});
    graph->slots[SLOT_FIRST_OP + op.uop] = graph->count;
}

static void add_block(struct graph *graph, uint32_t place)
{
    uint32_t id = graph->excerpt->blocks[place];
    const struct block *block = code_block(graph->code, id);
    const uint64_t *access = graph->excerpt->accesses +
                             excerpt_first_access(graph->excerpt, place) +
                             code_layout(graph->code, id)->fetches;
    for (uint32_t i = 0; i < block->uop_count; i++)
        add_node(graph, (struct link_op){.block = id, .uop = i},
                 code_uops(graph->code, block)[i].kind < OP_ACCESS_KINDS ? *access++ : 0);
    const struct block_write *writes = code_writes(graph->code, block);
    uint32_t values[SLOT_FIRST_OP];
    for (unsigned i = 0; i < block->write_count; i++)
        values[i] = graph->slots[writes[i].slot];
    for (unsigned i = 0; i < block->write_count; i++)
        graph->slots[writes[i].reg] = values[i];
}

/* The same op's earlier run that the node's value comes from; 0 if there is none. */
static uint32_t earlier_self(const struct graph *graph, const struct node *node)
{
    uint32_t at = node->latest;
    for (unsigned steps = 0; at && steps < LONGEST_CHAIN; steps++, at = graph->nodes[at].latest)
        if (graph->nodes[at].op.block == node->op.block && graph->nodes[at].op.uop == node->op.uop)
            return at;
    return 0;
}

/* Returns the latency of the chain that ends at a node; 0 if there is no new one. */
static double add_chain(struct chains *chains, struct graph *graph, uint32_t last)
{
    struct node *nodes = graph->nodes;
    uint32_t first = nodes[last].is_on_chain ? 0 : earlier_self(graph, &nodes[last]);
    if (!first)
        return 0;
    double latency = (double)(nodes[last].done - nodes[first].done) /
                     (nodes[last].iteration - nodes[first].iteration);
    bool is_longest = latency > chains->latency;
    if (is_longest) {
        chains->latency = latency;
        g_array_set_size(chains->longest, 0);
    }
    for (uint32_t at = last; at != first; at = nodes[at].latest) {
        nodes[at].is_on_chain = true;
        g_array_append_val(chains->ops, nodes[at].op);
        if (is_longest)
            g_array_prepend_val(chains->longest, nodes[at].op);
    }
    return latency;
}

/* From the last op backwards, so that a chain is met at its end. */
static void add_chains(struct chains *chains, struct graph *graph, uint32_t first, uint32_t count)
{
    g_autofree double *latencies = g_new(double, count);
    for (uint32_t i = count; i-- > 0;)
        latencies[i] = add_chain(chains, graph, first + i);
    for (uint32_t i = 0; i < count; i++)
        chains->parallel += latencies[i] > 0 && latencies[i] >= AS_LONG * chains->latency;
}

void chains_find(struct chains *chains, const struct code *code, const struct excerpt *excerpt,
                 uint32_t hot_block)
{
    *chains = (struct chains){.ops = g_array_new(FALSE, FALSE, sizeof(struct link_op)),
                              .longest = g_array_new(FALSE, FALSE, sizeof(struct link_op))};
    g_autofree struct graph *graph = g_new0(struct graph, 1);
    graph->code = code;
    graph->excerpt = excerpt;
    uint32_t last_run = 0, last_place = 0, last_gap = 0;
    for (uint32_t place = 0; place < excerpt->block_count && graph->count < MOST_NODES; place++) {
        if (excerpt->blocks[place] == hot_block) {
            /* The first run after the loop has started afresh is on another chain. */
            if (++graph->iteration <= FEWEST_ITERATIONS || place - last_place <= last_gap)
                last_run = graph->count + 1;
            last_gap = place - last_place;
            last_place = place;
        }
        if (graph->iteration > 0)
            add_block(graph, place);
    }
    if (graph->iteration >= FEWEST_ITERATIONS)
        add_chains(chains, graph, last_run, code_block(code, hot_block)->uop_count);
}

void chains_destroy(struct chains *chains)
{
    g_array_unref(chains->ops);
    g_array_unref(chains->longest);
}
