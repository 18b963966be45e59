#include "profile/objects.h"

static const char *const kind_names[OBJECT_KINDS] = {
    [OBJECT_HEAP] = "heap",   [OBJECT_GLOBAL] = "global",       [OBJECT_STACK] = "stack",
    [OBJECT_FILE] = "file",   [OBJECT_ALLOCATOR] = "allocator", [OBJECT_UNTRACKED] = "untracked",
    [OBJECT_OTHER] = "other", [OBJECT_UNSAMPLED] = "unsampled", [OBJECT_NONE] = "none",
};

struct padding object_padding(const struct object *object)
{
    enum { WIDEST_ALIGNMENT = 8, NOTABLE_PART = 8 };
    uint64_t size = object->element_bytes, used = 0, end = 0, alignment = 1;
    for (guint i = 0; object->type && i < object->fields->len; i++) {
        const struct object_field *field = object->fields->pdata[i];
        if (!field->name || field->offset + field->bytes <= end)
            continue;
        /* Bit-fields share their bytes. */
        used += field->offset + field->bytes - MAX(field->offset, end);
        end = field->offset + field->bytes;
        alignment = MAX(alignment, MIN(field->bytes & -field->bytes, WIDEST_ALIGNMENT));
    }
    uint64_t ordered = (used + alignment - 1) / alignment * alignment;
    /* A longer tail is there because the type asks for more alignment. */
    if (used == 0 || size - end >= alignment || ordered >= size ||
        size - ordered < size / NOTABLE_PART)
        return (struct padding){0};
    return (struct padding){size - used, ordered};
}

const struct object *object_line_mate(const GPtrArray *contentions, const struct object *object)
{
    const struct object *first = object;
    for (guint i = 0; i < contentions->len; i++) {
        const struct contention *one = contentions->pdata[i];
        const struct object *victim = one->victim.field->object,
                            *writer = one->writer.field->object;
        const struct object *other = victim == object ? writer : writer == object ? victim : object;
        first = other->id < first->id ? other : first;
    }
    return first;
}

const char *object_kind_name(enum object_kind kind)
{
    return kind_names[kind];
}

enum object_kind object_kind_named(const char *name)
{
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        if (g_strcmp0(name, kind_names[kind]) == 0)
            return kind;
    return OBJECT_OTHER;
}
