#include "model/decode/code.h"

#include <string.h>

/* Where the machine does not say, a divider takes a new operand after this share of its latency
 * (uops.info: 0.3 to 0.7). */
static const double DIVIDER_BUSY = 0.4;

/* A STREAM_BLOCK, taken apart. */
struct definition {
    struct block_head head;
    const struct block_op *ops;
    const struct block_write *writes;
    const uint8_t *lengths;
    uint32_t sites[BLOCK_MAX_INSTRUCTIONS];
};

struct live_part {
    uint64_t start, end;
    uint32_t mapping;
};

/* Its data is never NULL, so that the end of an empty one can be worked out. */
static GArray *new_array(size_t element_size, unsigned length)
{
    return g_array_set_size(g_array_sized_new(FALSE, TRUE, element_size, 1), length);
}

void code_init(struct code *code, const struct machine *machine)
{
    *code = (struct code){
        .machine = machine,
        .layouts = new_array(sizeof(struct run_layout), 0),
        .plans = new_array(sizeof(struct unpack_plan), 0),
        .blocks = new_array(sizeof(struct block), 0),
        .shapes = new_array(sizeof(uint64_t), ACCESS_GROUP),
        .access_sites = new_array(sizeof(uint32_t), 0),
        .uops = new_array(sizeof(struct uop), 0),
        .writes = new_array(sizeof(struct block_write), 0),
        .sites = new_array(sizeof(struct site), 1),
        .mappings = new_array(sizeof(struct code_mapping), 1),
        .live = new_array(sizeof(struct live_part), 0),
    };
}

static struct code_mapping *mapping_of(const struct code *code, uint32_t id)
{
    return CODE_AT(code, mappings, struct code_mapping, id);
}

void code_destroy(struct code *code)
{
    for (uint32_t id = 0; id < code->mappings->len; id++)
        g_free(mapping_of(code, id)->path);
    GArray *arrays[] = {code->layouts,      code->plans, code->blocks, code->shapes,
                        code->access_sites, code->uops,  code->writes, code->sites,
                        code->mappings,     code->live};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    int_map_clear(&code->site_ids);
    int_map_clear(&code->entries);
}

static bool is_same_mapping(const struct code_mapping *a, const struct code_mapping *b)
{
    return a->range.start == b->range.start && a->range.bytes == b->range.bytes &&
           a->file_offset == b->file_offset && strcmp(a->path, b->path) == 0;
}

static void add_live_part(struct code *code, uint32_t mapping, uint64_t start, uint64_t end)
{
    struct live_part part = {start, end, mapping};
    if (start < end)
        g_array_append_val(code->live, part);
}

void code_map(struct code *code, struct stream_range range, uint64_t file_offset, const char *path)
{
    struct code_mapping mapping = {range, file_offset, (char *)path};
    uint32_t id = 1;
    while (id < code->mappings->len && !is_same_mapping(mapping_of(code, id), &mapping))
        id++;
    if (id == code->mappings->len) {
        mapping.path = g_strdup(path);
        g_array_append_val(code->mappings, mapping);
    }
    add_live_part(code, id, range.start, range.start + range.bytes);
}

void code_unmap(struct code *code, struct stream_range range)
{
    uint64_t end = range.start + range.bytes;
    for (unsigned i = code->live->len; i-- > 0;) {
        struct live_part part = *CODE_AT(code, live, struct live_part, i);
        if (part.start >= end || part.end <= range.start)
            continue;
        g_array_remove_index(code->live, i);
        add_live_part(code, part.mapping, part.start, range.start);
        add_live_part(code, part.mapping, end, part.end);
    }
}

void code_map_copy(struct code *code, struct stream_range range, uint64_t file_offset,
                   const char *path)
{
    for (uint32_t id = code->mappings->len; id-- > 1;) {
        const struct code_mapping *mapping = mapping_of(code, id);
        uint64_t into = range.start - mapping->range.start;
        if (into < mapping->range.bytes && mapping->file_offset + into == file_offset &&
            strcmp(mapping->path, path) == 0) {
            code_unmap(code, range);
            add_live_part(code, id, range.start, range.start + range.bytes);
            return;
        }
    }
}

static uint32_t mapping_at(const struct code *code, uint64_t address)
{
    for (unsigned i = code->live->len; i-- > 0;) {
        const struct live_part *part = CODE_AT(code, live, struct live_part, i);
        if (address >= part->start && address < part->end)
            return part->mapping;
    }
    return 0;
}

static uint32_t site_of(struct code *code, struct site site)
{
    if (site.address == 0)
        return 0;
    uint64_t *id = int_map_get(&code->site_ids, site.address ^ (uint64_t)site.mapping << 48);
    if (*id == 0) {
        *id = code->sites->len;
        g_array_append_val(code->sites, site);
    }
    return *id;
}

uint32_t code_site_at(struct code *code, uint64_t address)
{
    return site_of(code, (struct site){address, mapping_at(code, address)});
}

static bool ops_are_sound(const struct definition *d)
{
    for (unsigned i = 0; i < d->head.op_count; i++) {
        const struct block_op *op = &d->ops[i];
        bool size_fits = op->bytes >= 1 && op->bytes <= BLOCK_MAX_ACCESS;
        if (op->kind >= OP_KINDS || (op->kind < OP_ACCESS_KINDS && !size_fits) ||
            op->instruction >= d->head.instruction_count ||
            (i > 0 && op->instruction < op[-1].instruction))
            return false;
        for (int source = 0; source < OP_SOURCES; source++)
            if (op->sources[source] >= SLOT_FIRST_OP + i)
                return false;
    }
    for (unsigned i = 0; i < d->head.write_count; i++)
        if (d->writes[i].reg == SLOT_NONE || d->writes[i].reg >= SLOT_FIRST_OP ||
            d->writes[i].slot >= SLOT_FIRST_OP + d->head.op_count)
            return false;
    return true;
}

static bool parse_block(struct definition *d, const uint64_t *payload, unsigned words)
{
    if (words < stream_words_for(sizeof d->head))
        return false;
    memcpy(&d->head, payload, sizeof d->head);
    size_t bytes = sizeof d->head + d->head.op_count * sizeof *d->ops +
                   d->head.write_count * sizeof *d->writes + d->head.instruction_count;
    if (words != stream_words_for(bytes) || d->head.instruction_count == 0 ||
        d->head.op_count > BLOCK_MAX_OPS || d->head.write_count >= SLOT_FIRST_OP ||
        d->head.ending > ENDS_RETURN)
        return false;
    d->ops = (const struct block_op *)((const char *)payload + sizeof d->head);
    d->writes = (const struct block_write *)(d->ops + d->head.op_count);
    d->lengths = (const uint8_t *)(d->writes + d->head.write_count);
    unsigned code_bytes = 0;
    for (unsigned i = 0; i < d->head.instruction_count; i++)
        code_bytes += d->lengths[i];
    return code_bytes <= BLOCK_MAX_CODE && ops_are_sound(d);
}

static void add_access(struct code *code, uint64_t shape, uint32_t site)
{
    *CODE_AT(code, shapes, uint64_t, code->access_sites->len) = shape;
    g_array_append_val(code->shapes, (uint64_t){0});
    g_array_append_val(code->access_sites, site);
}

static void add_fetches(struct code *code, const struct definition *d)
{
    const struct machine_level *level = &code->machine->levels[fetch_level(code->machine)];
    if (!level->size || d->head.flags & BLOCK_NOT_FETCHED)
        return;
    uint64_t next = d->head.address & -(uint64_t)level->line, end = d->head.address;
    for (unsigned i = 0; i < d->head.instruction_count; i++)
        for (end += d->lengths[i]; next < end; next += level->line)
            add_access(code, access_shape(OP_FETCH, 1) | access_address(next), d->sites[i]);
}

static struct unpack_plan plan_of(const struct code *code, const struct run_layout *layout)
{
    unsigned accesses = layout->fetches + layout->addresses;
    return (struct unpack_plan){.header =
                                    layout->words | (accesses > ACCESS_GROUP ? PLAN_IS_LONG : 0) |
                                    (layout->fetches < 1 || layout->fetches > 2 ? PLAN_IS_ODD : 0),
                                .progress = ONE_BLOCK + layout->instructions,
                                .first_access = layout->first_access,
                                .accesses = accesses,
                                .transfers = layout->watch >= WATCH_CALL,
                                .watch = layout->watch,
                                .back = (int16_t)(1 - layout->fetches),
                                .shapes = CODE_AT(code, shapes, uint64_t, layout->first_access)};
}

/* Also mends the others, if the shapes have moved. */
static void add_plan(struct code *code)
{
    uint32_t id = code->plans->len;
    if (id > 0 && CODE_AT(code, plans, struct unpack_plan, 0)->shapes != (void *)code->shapes->data)
        id = 0;
    for (g_array_set_size(code->plans, code->layouts->len); id < code->plans->len; id++)
        *CODE_AT(code, plans, struct unpack_plan, id) = plan_of(code, code_layout(code, id));
}

static struct run_layout layout_of(struct code *code, const struct definition *d)
{
    struct run_layout layout = {.first_access = code->access_sites->len};
    add_fetches(code, d);
    layout.fetches = code->access_sites->len - layout.first_access;
    for (const struct block_op *op = d->ops; op < d->ops + d->head.op_count; op++) {
        if (op->kind < OP_ACCESS_KINDS) {
            add_access(code, access_shape(op->kind, op->bytes), d->sites[op->instruction]);
            layout.addresses++;
        }
    }
    layout.words = layout.addresses + block_trailing_words(d->head.ending);
    layout.instructions = d->head.flags & BLOCK_NOT_RETIRED ? 0 : d->head.instruction_count;
    layout.watch = (int_map_find(&code->entries, d->head.address) ? WATCH_ENTRY : 0) |
                   (d->head.ending == ENDS_RETURN ? WATCH_RETURN
                    : d->head.ending >= ENDS_CALL ? WATCH_CALL
                                                  : 0);
    return layout;
}

static double latency_of(const struct machine_core *core, enum op_kind kind)
{
    const double cycles[OP_KINDS] = {
        [OP_SIMPLE] = 1,
        [OP_BRANCH] = 1,
        [OP_VECTOR_SIMPLE] = core->vector_add,
        [OP_MULTIPLY] = core->multiply,
        [OP_DIVIDE] = core->divide,
        [OP_FP_ADD] = core->fp_add,
        [OP_FP_MULTIPLY] = core->fp_multiply,
        [OP_FP_DIVIDE] = core->fp_divide,
    };
    return cycles[kind];
}

static struct uop uop_of(const struct machine_core *core, const struct block_op *op,
                         const uint16_t *slots)
{
    struct uop uop = {.kind = op->kind,
                      .latency = MIN(ticks_of(latency_of(core, op->kind)), UINT16_MAX)};
    for (int i = 0; i < OP_SOURCES; i++)
        uop.sources[i] = slots[op->sources[i]];
    return uop;
}

/* Fills `slots` with where each of the definition's slots ends up. */
static unsigned add_uops(struct code *code, const struct definition *d, uint16_t *slots)
{
    const struct machine_core *core = &code->machine->core;
    struct uop uops[MAX_UOPS];
    unsigned count = 0, op = 0;
    for (unsigned i = 0; i < d->head.instruction_count; i++) {
        unsigned first = count;
        for (; op < d->head.op_count && d->ops[op].instruction == i; op++) {
            uops[count] = uop_of(core, &d->ops[op], slots);
            slots[SLOT_FIRST_OP + op] = SLOT_FIRST_OP + count++;
        }
        if (count == first)
            uops[count++] = (struct uop){.kind = OP_JOIN};
        for (unsigned uop = first; uop < count; uop++)
            uops[uop].site = d->sites[i];
        /* Out-of-order cores fuse a conditional branch with the compare before it. */
        bool fused = !core->in_order && i > 0 && i + 1 == d->head.instruction_count &&
                     d->head.ending == ENDS_CONDITIONAL;
        uops[first].is_first = 1;
        uops[first].dispatch = fused ? 0 : TICKS_PER_CYCLE / core->width;
    }
    g_array_append_vals(code->uops, uops, count);
    return count;
}

static bool is_floating(enum op_kind kind)
{
    return kind >= OP_FP_ADD && kind <= OP_FP_DIVIDE;
}

/* Those that are wider than a word, or that floating-point arithmetic uses. */
static unsigned count_vector_loads(const struct definition *d)
{
    bool feeds_floating[BLOCK_SLOTS];
    memset(feeds_floating, 0, SLOT_FIRST_OP + d->head.op_count);
    unsigned count = 0;
    for (unsigned i = d->head.op_count; i-- > 0;) {
        const struct block_op *op = &d->ops[i];
        for (int source = 0; source < OP_SOURCES && is_floating(op->kind); source++)
            feeds_floating[op->sources[source]] = true;
        count += op->kind == OP_LOAD &&
                 (op->bytes > sizeof(uint64_t) || feeds_floating[SLOT_FIRST_OP + i]);
    }
    return count;
}

/* What the busiest kind of execution port takes over the block. */
static uint32_t shortest_time(const struct machine_core *core, const struct definition *d)
{
    double count[OP_KINDS] = {0};
    for (unsigned i = 0; i < d->head.op_count; i++)
        count[d->ops[i].kind]++;
    const struct {
        double busy; /* cycles */
        uint32_t ports;
    } uses[] = {
        {count[OP_LOAD] + count[OP_PREFETCH], core->loads_per_cycle},
        {count[OP_STORE] + count[OP_STREAMING_STORE], core->stores_per_cycle},
        {count[OP_SIMPLE] + count[OP_VECTOR_SIMPLE] + count[OP_MULTIPLY] + count[OP_BRANCH],
         core->alu_ports},
        {count[OP_MULTIPLY], core->multiply_ports},
        {count[OP_FP_ADD], core->fp_add_ports},
        {count[OP_FP_MULTIPLY], core->fp_multiply_ports},
        {count_vector_loads(d), core->vector_load_ports},
    };
    double cycles = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        cycles = uses[i].ports ? MAX(cycles, uses[i].busy / uses[i].ports) : cycles;
    return MIN(ticks_of(cycles), UINT32_MAX);
}

/* A quotient and its remainder may come as two ops, though one divide gives both. */
static unsigned instructions_with(const struct definition *d, enum op_kind kind)
{
    unsigned count = 0, next = 0;
    for (const struct block_op *op = d->ops; op < d->ops + d->head.op_count; op++) {
        if (op->kind == kind && op->instruction >= next) {
            next = op->instruction + 1;
            count++;
        }
    }
    return count;
}

static uint32_t dividing_time(const struct machine_core *core, const struct definition *d)
{
    double whole = core->divide_interval > 0 ? core->divide_interval : DIVIDER_BUSY * core->divide;
    double floating =
        core->fp_divide_interval > 0 ? core->fp_divide_interval : DIVIDER_BUSY * core->fp_divide;
    double cycles =
        MAX(whole * instructions_with(d, OP_DIVIDE), floating * instructions_with(d, OP_FP_DIVIDE));
    return MIN(ticks_of(cycles), UINT32_MAX);
}

static void add_writes(struct code *code, const struct definition *d, const uint16_t *slots)
{
    struct block_write writes[SLOT_FIRST_OP];
    for (unsigned i = 0; i < d->head.write_count; i++)
        writes[i] = (struct block_write){d->writes[i].reg, slots[d->writes[i].slot]};
    g_array_append_vals(code->writes, writes, d->head.write_count);
}

bool code_add_block(struct code *code, uint32_t id, const uint64_t *payload, unsigned words)
{
    struct definition d;
    if (id != code->blocks->len || !parse_block(&d, payload, words))
        return false;
    struct site site = {d.head.address, mapping_at(code, d.head.address)};
    for (unsigned i = 0; i < d.head.instruction_count; site.address += d.lengths[i++])
        d.sites[i] = site_of(code, site);

    uint16_t slots[BLOCK_SLOTS];
    for (unsigned reg = 0; reg < SLOT_FIRST_OP; reg++)
        slots[reg] = reg;
    struct block block = {.address = d.head.address,
                          .atomics = instructions_with(&d, OP_ATOMIC),
                          .bytes = site.address - d.head.address,
                          .shortest = shortest_time(&code->machine->core, &d),
                          .dividing = dividing_time(&code->machine->core, &d),
                          .first_uop = code->uops->len,
                          .first_write = code->writes->len,
                          .write_count = d.head.write_count,
                          .ending = d.head.ending};
    block.uop_count = add_uops(code, &d, slots);
    add_writes(code, &d, slots);
    struct run_layout layout = layout_of(code, &d);
    g_array_append_val(code->blocks, block);
    g_array_append_val(code->layouts, layout);
    add_plan(code);
    return true;
}
