#include "model/what_if/order_fixes.h"

#include "model/what_if/loops.h"
#include "model/what_if/placement.h"

#include <stdlib.h>

enum {
    MOST_VISITS = 4, /* to a node in one walk; a search comes back to its root more often */
    MALLOC_ALIGNMENT = 16,
    MALLOC_HEADER = 8,
    RECORDS_AT_ONCE = 8, /* whose loads an unrolled loop mixes */
};

static const double MOST = 0.5;

/* 0 unless the access moves steadily, in the loop of the main one. */
static uint64_t stride_in_loop(const struct subject *subject, uint32_t access)
{
    const struct access_summary *summary = summary_at(subject->summaries, access);
    bool is_in_loop = 2 * summary->count >= subject->summary->count &&
                      access_is_data(subject->excerpt->accesses[access]);
    return is_in_loop ? summary_stride(summary) : 0;
}

/* A swap would only make the sweep stride instead, as in a transpose. */
static bool needs_tiles(const struct subject *subject)
{
    bool has_sweep = false, has_store = false;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        uint64_t stride = stride_in_loop(subject, access);
        has_store |= stride && summary_at(subject->summaries, access)->is_store;
        has_sweep |= stride && stride < subject_line(subject);
    }
    return has_sweep && has_store;
}

static uint64_t element_at(const struct subject *subject, uint32_t access)
{
    uint64_t period = subject->is_in_object[access] ? subject->access.period : 0;
    return MAX(period, summary_at(subject->summaries, access)->bytes);
}

/* Each access that strode walks along the row in which it began. */
static void swap_loops(const struct subject *subject, struct change *change, uint32_t *steps)
{
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        if (stride_in_loop(subject, access) < subject_line(subject))
            continue;
        uint64_t along =
            steps[subject->summaries->of_access[access]]++ * element_at(subject, access);
        change->accesses[access] =
            placed(subject, summary_at(subject->summaries, access)->first + along,
                   subject->footprint + subject->others);
    }
}

/* The inner loop stops after `side` elements, and goes over them again in the next column. Both
 * arrays are then used in short runs, which no prefetcher follows far. The sweep's rows are taken
 * to have as many elements as the others. */
static void work_in_tiles(const struct subject *subject, struct change *change, uint32_t *steps,
                          uint64_t side)
{
    uint64_t row_elements = subject->access.step / subject->access.period;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        const struct access_summary *summary = summary_at(subject->summaries, access);
        uint64_t stride = stride_in_loop(subject, access);
        if (!stride)
            continue;
        uint64_t step =
            (uint64_t)steps[subject->summaries->of_access[access]]++ * MAX(summary->copies, 1);
        uint64_t inner = step % side + step / (side * side) * side, outer = step / side % side;
        uint64_t across =
            stride < subject_line(subject) ? stride * row_elements : element_at(subject, access);
        change->accesses[access] = placed(subject, summary->first + inner * stride + outer * across,
                                          subject->footprint + subject->others);
        if (stride >= subject_line(subject))
            change->accesses[access].page_place =
                residency_page(subject->residency, subject_address(subject, access));
    }
}

bool plan_loop_interchange(const struct subject *subject, struct change *change,
                           struct fix_detail *detail)
{
    if (subject->access.shape != SHAPE_COLUMN || !loops_find(subject, detail))
        return false;
    g_autofree uint32_t *steps = g_new0(uint32_t, subject->summaries->all->len);
    uint64_t element = subject->access.period;
    detail->form = needs_tiles(subject) ? FORM_TILES : FORM_LOOPS;
    detail->before = subject->access.step;
    detail->after = element;
    if (detail->form == FORM_TILES)
        work_in_tiles(subject, change, steps, tile_side(element));
    else
        swap_loops(subject, change, steps);
    change->reuse_time =
        subject->footprint / (double)(summary_elements(subject->summary) * element);
    reductions_cut(subject, change);
    return true;
}

static uint64_t node_bytes(const struct subject *subject)
{
    const struct space_object *object = subject->object;
    if (object->blocks > 1 && object->block_bytes && object->block_bytes <= LARGEST_ELEMENT)
        return (object->block_bytes + MALLOC_HEADER + MALLOC_ALIGNMENT - 1) & -MALLOC_ALIGNMENT;
    /* Among blocks that were not seen, a period is only their alignment. */
    uint64_t period = object->block_bytes ? subject->access.period : 0;
    return period && period <= LARGEST_ELEMENT ? period : subject_line(subject);
}

/* A node is known by the address that the main access has in it. */
struct node_walk {
    uint64_t bytes;
    struct int_map places, visits;
};

/* Gives the nodes their places. False if they are not walked in one order. */
static bool number_nodes(const struct subject *subject, struct node_walk *walk, GArray *nodes)
{
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        uint64_t node = subject_address(subject, access);
        if (subject->excerpt->access_ids[access] != subject->main->id)
            continue;
        if (++*int_map_get(&walk->visits, node) > MOST_VISITS)
            return false;
        uint64_t *place = int_map_get(&walk->places, node);
        *place = *place ? *place : walk->places.count;
        g_array_append_val(nodes, node);
    }
    return true;
}

/* At `offset` from the first node. A line that was near by chance, in a random order, is not in a
 * sweep. */
static struct access_change placed_in_sweep(const struct subject *subject, uint64_t offset,
                                            uint32_t access)
{
    struct access_change change =
        placed_as_before(subject, subject->summary->first + offset, access);
    change.level = MAX(change.level, level_holding(subject->code->machine, subject->footprint / 2));
    return change;
}

static void move_nodes(const struct subject *subject, const struct node_walk *walk,
                       const GArray *nodes, struct change *change)
{
    guint next = 0;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        uint64_t address = subject_address(subject, access);
        next += subject->excerpt->access_ids[access] == subject->main->id;
        if (!subject->is_in_object[access])
            continue;
        uint64_t behind = g_array_index(nodes, uint64_t, next ? next - 1 : 0);
        uint64_t ahead = g_array_index(nodes, uint64_t, MIN(next, nodes->len - 1));
        uint64_t node =
            llabs((int64_t)(address - ahead)) < llabs((int64_t)(address - behind)) ? ahead : behind;
        uint64_t place = *int_map_find(&walk->places, node);
        if ((uint64_t)llabs((int64_t)(address - node)) < walk->bytes)
            change->accesses[access] =
                placed_in_sweep(subject, place * walk->bytes + (address - node), access);
    }
}

bool plan_node_order(const struct subject *subject, struct change *change,
                     struct fix_detail *detail)
{
    /* Only links that the nodes hold change with their order. A chain that mixes in earlier loads,
     * as a hash's state does, has no steady step. */
    bool follows_links =
        subject->access.step > 0 || subject->summary->chained >= MOST * subject->summary->count;
    if (subject->access.shape != SHAPE_CHAINED || !follows_links)
        return false;
    struct node_walk walk = {.bytes = node_bytes(subject)};
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool has_one_order = number_nodes(subject, &walk, nodes);
    if (has_one_order)
        move_nodes(subject, &walk, nodes, change);
    int_map_clear(&walk.places);
    int_map_clear(&walk.visits);
    detail->form = FORM_NODES;
    return has_one_order;
}

/* The place, in the order of the visits, of the record that `address` lies in. */
static guint record_at(GArray *records, uint64_t address, uint64_t bytes)
{
    for (guint back = 1; back <= MIN(records->len, RECORDS_AT_ONCE); back++)
        if ((uint64_t)llabs(
                (int64_t)(address - g_array_index(records, uint64_t, records->len - back))) < bytes)
            return records->len - back;
    return g_array_append_val(records, address)->len - 1;
}

static bool is_pointed_to(const struct access_summary *summary)
{
    return summary->pointed > MOST * summary->count;
}

/* An index into a variable looks like a pointer where the variable's address is a constant. */
bool plan_pointer_order(const struct subject *subject, struct change *change,
                        struct fix_detail *detail)
{
    if (subject->access.shape != SHAPE_SCATTERED || !is_pointed_to(subject->summary) ||
        subject->object->kind == OBJECT_GLOBAL)
        return false;
    uint64_t bytes = node_bytes(subject);
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        if (!subject->is_in_object[access] ||
            !is_pointed_to(summary_at(subject->summaries, access)))
            continue;
        uint64_t address = subject_address(subject, access);
        guint place = record_at(records, address, bytes);
        change->accesses[access] = placed_in_sweep(
            subject, place * bytes + (address - g_array_index(records, uint64_t, place)), access);
    }
    detail->form = FORM_POINTERS;
    return true;
}
