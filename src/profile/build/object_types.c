#include "profile/build/object_types.h"

#include "profile/build/mixed_heaps.h"

#include <inttypes.h>

enum {
    TELLING_TOUCHES = 8,    /* the costliest instructions */
    ENOUGH_SAMPLES = 4,     /* for an instruction's period to mean something */
    MOST_UNROLLED = 8,      /* copies of a loop's body */
    LARGEST_ELEMENT = 1024, /* bytes, of an element with no type */
};

static const double AGREEMENT = 0.8;

/* Whether the instruction always comes to the same place in an element of this size. */
static bool keeps_its_place(const struct access_samples *seen, uint64_t element_bytes)
{
    return seen->period % element_bytes == 0;
}

/* 1 for a whole member, and nearly so for a part of an array or several members at once. */
static double fit_of(const struct layout *layout, const struct access_samples *seen)
{
    static const double LOOSE = 0.9;
    uint64_t offset = seen->offsets[0] % layout->bytes;
    const struct member *member = layout_member_at(layout, offset);
    if (!member || (member->is_scalar && member->offset != offset))
        return 0;
    if (!member->is_scalar)
        return LOOSE;
    if (!keeps_its_place(seen, layout->bytes))
        return seen->bytes > member->bytes ? LOOSE : 0;
    return seen->bytes == member->bytes ? 1 : LOOSE;
}

/* Only the module that allocates it has a say: memset knows nothing of types. */
static double agreement_with(const struct object_group *group, const struct layout *layout)
{
    const struct instruction *site = group->draft.site;
    double fit = 0, count = 0;
    for (guint i = 0; i < MIN(group->touches->len, TELLING_TOUCHES); i++) {
        const struct touch_sample *touch = group->touches->pdata[i];
        if (touch->seen.is_prefetch || touch->seen.bytes > layout->bytes ||
            (site && touch->instruction->function->module != site->function->module))
            continue;
        fit += (double)touch->seen.count * fit_of(layout, &touch->seen);
        count += (double)touch->seen.count;
    }
    return count > 0 ? fit / count : 1;
}

/* The size of a block if there are many, or else what the costliest instruction steps by. */
static uint64_t apparent_size(const struct object_group *group)
{
    const struct access_samples *top = &((struct touch_sample *)group->touches->pdata[0])->seen;
    if (top->count >= ENOUGH_SAMPLES && top->period > 0)
        return top->period > top->bytes ? top->period : 0;
    return group->block_bytes;
}

/* Of the structs of that size, or of a block's, the one that fits best. NULL for a tie. */
static const struct layout *best_fit(const struct object_group *group, const GPtrArray *layouts,
                                     uint64_t bytes)
{
    const struct layout *best = NULL;
    double most = AGREEMENT;
    for (guint i = 0; i < layouts->len; i++) {
        const struct layout *layout = layouts->pdata[i];
        bool has_size = layout->bytes == bytes || layout->bytes == group->block_bytes;
        double agreement = has_size ? agreement_with(group, layout) : 0;
        if (agreement >= most)
            best = agreement > most ? layout : NULL;
        most = MAX(most, agreement);
    }
    return best;
}

/* One of the structs that the code has pointers to. In an unrolled loop, each instruction steps
 * over several of them. */
static const struct layout *type_in_reach(const struct object_group *group, struct namer *namer)
{
    g_autoptr(GPtrArray) layouts = g_ptr_array_new();
    if (group->draft.site)
        namer_add_types_in_reach(namer, group->draft.site, layouts);
    for (guint i = 0; i < MIN(group->touches->len, TELLING_TOUCHES); i++)
        namer_add_types_in_reach(
            namer, ((struct touch_sample *)group->touches->pdata[i])->instruction, layouts);
    const struct layout *best = NULL;
    uint64_t step = apparent_size(group);
    for (unsigned copies = 1; !best && copies <= MOST_UNROLLED && step % copies == 0; copies *= 2)
        best = best_fit(group, layouts, step / copies);
    return best;
}

static bool is_credible(const struct object_group *group, const struct layout *layout)
{
    if (group->block_bytes && group->block_bytes < layout->bytes)
        return false;
    return layout->members->len == 0 || agreement_with(group, layout) >= AGREEMENT;
}

void object_group_find_type(struct object_group *group, struct namer *namer)
{
    bool is_mixed = source_is_mixed_heap(group->source);
    const struct layout *layout =
        is_mixed ? group->source->layout : namer_stated_type(namer, group->source);
    if (group->draft.kind == OBJECT_HEAP && !is_mixed && !(layout && is_credible(group, layout)))
        layout = type_in_reach(group, namer);
    uint64_t apparent = is_mixed ? 0 : apparent_size(group);
    group->layout = layout;
    group->draft.type = layout ? layout->name : NULL;
    group->draft.element_bytes = layout                        ? layout->bytes
                                 : apparent <= LARGEST_ELEMENT ? apparent
                                                               : 0;
}

struct object_field *object_group_field(const struct object_group *group, struct profile *profile,
                                        const struct access_samples *seen, uint64_t offset)
{
    const struct object *object = group->object;
    struct object_field field = {.object = object};
    g_autofree char *name = NULL;
    offset = object->element_bytes ? offset % object->element_bytes : 0;
    const struct member *member = group->layout ? layout_member_at(group->layout, offset) : NULL;
    if (member) {
        field = (struct object_field){
            0, object, member->name, member->type, member->offset, member->bytes, NULL};
    } else if (!group->layout && object->element_bytes &&
               keeps_its_place(seen, object->element_bytes)) {
        name = g_strdup_printf("+%" PRIu64, offset);
        field = (struct object_field){
            0, object, name, NULL, offset, MIN(seen->bytes, object->element_bytes - offset), NULL};
    }
    return profile_field(profile, field);
}
