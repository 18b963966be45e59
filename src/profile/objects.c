#include "profile/objects.h"

static const char *const kind_names[OBJECT_KINDS] = {
    [OBJECT_HEAP] = "heap",   [OBJECT_GLOBAL] = "global",       [OBJECT_STACK] = "stack",
    [OBJECT_FILE] = "file",   [OBJECT_ALLOCATOR] = "allocator", [OBJECT_UNTRACKED] = "untracked",
    [OBJECT_OTHER] = "other", [OBJECT_UNSAMPLED] = "unsampled", [OBJECT_NONE] = "none",
};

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
