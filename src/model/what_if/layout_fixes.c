#include "model/what_if/layout_fixes.h"

#include "model/what_if/placement.h"

#include <math.h>

enum {
    MOST_STREAMS = 64,
    MOST_PADDED_LINES = 2, /* a larger element has too few bytes of padding to matter */
};

static const double WORTH_PACKING = 0.75; /* of an element, at most, is used */

/* Among small blocks, a period is only their alignment. With none, a stride goes from one block to
 * the next. */
static uint64_t element_bytes(const struct subject *subject)
{
    const struct space_object *object = subject->object;
    uint64_t stride = subject->access.step, period = subject->access.period;
    bool is_array = object->block_bytes > LARGEST_ELEMENT ||
                    (object->blocks && object->most_held / object->blocks > LARGEST_ELEMENT);
    /* In an unrolled loop, one instruction's period is several elements. */
    if (stride && period % stride == 0)
        return stride;
    return (is_array || stride) && period ? period : stride;
}

/* The bytes that were used between two uses of a line: those of the objects in use, as far as the
 * level that held it allows. */
static double reuse_distance(const struct subject *subject, uint32_t access)
{
    const struct machine *machine = subject->code->machine;
    unsigned level = residency_line(subject->residency, subject_address(subject, access))->level;
    double least = 0;
    for (unsigned above = data_level(machine); above < level; above++)
        least = MAX(least, level_capacity(machine, above));
    return fmin(fmax(subject->footprint + subject->others, least),
                level_capacity(machine, level) - 1);
}

static uint64_t offset_in_element(const struct subject *subject, uint32_t access, uint64_t element)
{
    uint64_t origin = subject->main->origin % element;
    return (subject_address(subject, access) + element - origin) % element;
}

/* Fills `packed` with each byte's new offset, and returns how many are used. */
static uint64_t rank_used_bytes(const struct subject *subject, uint64_t element, uint16_t *packed,
                                uint64_t *mask)
{
    bool is_used[LARGEST_ELEMENT] = {0};
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        uint64_t offset = offset_in_element(subject, access, element);
        unsigned bytes =
            subject->is_in_object[access] ? summary_at(subject->summaries, access)->bytes : 0;
        for (unsigned byte = 0; byte < bytes; byte++)
            is_used[(offset + byte) % element] = true;
    }
    uint64_t used = 0;
    for (uint64_t byte = 0; byte < element; byte++) {
        packed[byte] = used;
        used += is_used[byte];
        *mask |= (uint64_t)is_used[byte] << byte / used_mask_grain(element);
    }
    return used;
}

/* For data that took `own` bytes of the caches, and now takes the share `kept` of that. */
static struct access_change placed_smaller(const struct subject *subject, uint64_t address,
                                           uint32_t access, double own, double kept)
{
    double before = reuse_distance(subject, access);
    double share = subject->footprint / (subject->footprint + subject->others);
    double mine = fmin(before * share, subject->footprint);
    return placed(subject, address, before - mine + fmin(mine, own) * kept);
}

/* The bytes in use lie together, and each element's are `pitch` from the last one's. */
static void move_used_bytes(const struct subject *subject, struct change *change,
                            const struct fix_detail *detail, const uint16_t *packed, uint64_t pitch)
{
    uint64_t element = detail->before, used = detail->after;
    double line = subject_line(subject);
    /* Of a large element, only the lines that were used took room before. */
    double fetched = fmin((double)element, ceil((double)used / line) * line);
    double own = subject->footprint * fetched / (double)element;
    /* Lines at a pitch with a factor of 2^n lines can use only one set in 2^n. */
    double crowding = fmax((double)MIN(pitch & -pitch, MACHINE_PAGE) / fetched, 1);
    double kept = fmin((double)pitch / fetched, 1);
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        if (!subject->is_in_object[access])
            continue;
        uint64_t offset = offset_in_element(subject, access, element);
        uint64_t index = (subject_address(subject, access) - offset) / element;
        change->accesses[access] =
            placed_smaller(subject, index * pitch + packed[offset], access, own * crowding, kept);
        if (pitch == element)
            change->accesses[access].page_place =
                residency_page(subject->residency, subject_address(subject, access));
    }
    change->reuse_time = own / fetched / (double)summary_elements(subject->summary);
}

/* Fills `detail`, and `packed` with each byte's new offset. False if most bytes are used. */
static bool find_used_bytes(const struct subject *subject, struct fix_detail *detail,
                            uint16_t *packed)
{
    uint64_t element = element_bytes(subject), alignment = subject->summary->bytes;
    if (element <= alignment || element > LARGEST_ELEMENT)
        return false;
    uint64_t used = rank_used_bytes(subject, element, packed, &detail->used_mask);
    detail->form = subject->access.step ? FORM_LOOPS : FORM_NODES;
    detail->before = element;
    detail->after = (used + alignment - 1) / alignment * alignment;
    return (double)detail->after <= WORTH_PACKING * (double)element;
}

bool plan_pack(const struct subject *subject, struct change *change, struct fix_detail *detail)
{
    uint16_t packed[LARGEST_ELEMENT];
    if (!find_used_bytes(subject, detail, packed))
        return false;
    move_used_bytes(subject, change, detail, packed, detail->after);
    return true;
}

/* Only if the bytes in use span at least a line more than they need. */
bool plan_cluster(const struct subject *subject, struct change *change, struct fix_detail *detail)
{
    uint16_t packed[LARGEST_ELEMENT];
    if (!find_used_bytes(subject, detail, packed) || !detail->used_mask)
        return false;
    uint64_t grains = g_bit_storage(detail->used_mask) - __builtin_ctzll(detail->used_mask);
    if (grains * used_mask_grain(detail->before) < detail->after + subject_line(subject))
        return false;
    move_used_bytes(subject, change, detail, packed, detail->before);
    return true;
}

/* The model knows no types, and so no padding. It halves the elements, and every access with them,
 * and the diagnosis takes the part of that gain which the type allows. */
bool plan_shrink(const struct subject *subject, struct change *change, struct fix_detail *detail)
{
    uint64_t element = element_bytes(subject);
    /* It takes three fields for their order to matter. */
    if (element <= subject->summary->bytes || element < 3 * sizeof(uint16_t) ||
        element > MOST_PADDED_LINES * subject_line(subject))
        return false;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        if (!subject->is_in_object[access])
            continue;
        change->accesses[access] = placed_smaller(subject, subject_address(subject, access) / 2,
                                                  access, subject->footprint, 0.5);
        change->accesses[access].is_halved = true;
    }
    change->reuse_time =
        subject->footprint / (double)(summary_elements(subject->summary) * element);
    detail->before = element;
    detail->after = element / 2;
    return true;
}

/* Without conflicts, a line is kept by the first level that holds all those used since. */
static struct access_change placed_by_age(const struct subject *subject, uint64_t address,
                                          uint32_t access)
{
    struct access_change change = placed_as_before(subject, address, access);
    const struct resident_line *line =
        residency_line(subject->residency, subject_address(subject, access));
    double touched = (double)subject->residency->lines->len * subject_line(subject);
    double excerpts = fmax(line->idle / (double)subject->excerpt->uses, 1);
    if (change.level != SOURCE_MEMORY)
        change.level = MIN(change.level, level_holding(subject->code->machine, touched * excerpts));
    return change;
}

static bool is_near_multiple(uint64_t bytes, uint64_t of, uint64_t line)
{
    return (bytes + line - 1) % of < 2 * line - 1;
}

static void pad_rows(const struct subject *subject, struct change *change, uint64_t pitch,
                     bool keeps_to_few_sets)
{
    uint64_t origin = subject->main->origin % pitch;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        uint64_t address = subject_address(subject, access);
        uint64_t padded = address + (address - origin) / pitch * subject_line(subject);
        if (subject->is_in_object[access])
            change->accesses[access] = keeps_to_few_sets
                                           ? placed_by_age(subject, padded, access)
                                           : placed_as_before(subject, padded, access);
    }
}

/* Arrays that are swept together, and lie a multiple of a way apart, are each moved by one more
 * line than the last. */
static bool pad_arrays(const struct subject *subject, struct change *change, uint64_t way)
{
    const struct machine *machine = subject->code->machine;
    uint64_t line = subject_line(subject), streams[MOST_STREAMS];
    unsigned count = 0;
    for (uint32_t access = 0; access < subject->excerpt->access_count; access++) {
        const struct access_summary *summary = summary_at(subject->summaries, access);
        uint64_t apart = summary->first + MOVED_DATA - subject->summary->first;
        if (summary_stride(summary) != subject->access.step ||
            !is_near_multiple(apart, way, line) ||
            !access_is_data(subject->excerpt->accesses[access]))
            continue;
        unsigned stream = 0;
        while (stream < count && streams[stream] != (apart + line) / way)
            stream++;
        if (stream == count && count < MOST_STREAMS)
            streams[count++] = (apart + line) / way;
        change->accesses[access] =
            placed_by_age(subject, subject_address(subject, access) + stream * line, access);
    }
    return count > machine->levels[data_level(machine)].ways;
}

bool plan_pad(const struct subject *subject, struct change *change, struct fix_detail *detail)
{
    const struct machine *machine = subject->code->machine;
    const struct machine_level *first = &machine->levels[data_level(machine)];
    uint64_t stride = subject->access.step, line = subject_line(subject);
    detail->after = line;
    if (subject->access.shape == SHAPE_SEQUENTIAL) {
        detail->form = FORM_ARRAYS;
        return pad_arrays(subject, change, first->size / first->ways);
    }
    /* A stride of nearly a way puts neighbouring rows in one set, but reaches all sets in time. */
    bool keeps_to_few_sets = subject->access.keeps_to_few_sets;
    if (stride <= line ||
        !(keeps_to_few_sets || is_near_multiple(stride, first->size / first->ways, line)))
        return false;
    detail->before = stride;
    detail->after += stride;
    pad_rows(subject, change, stride, keeps_to_few_sets);
    return true;
}
