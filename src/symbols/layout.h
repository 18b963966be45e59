/* How a type is laid out, from its DWARF. */
#ifndef LINEFILL_SYMBOLS_LAYOUT_H
#define LINEFILL_SYMBOLS_LAYOUT_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Members of members, and of base classes, are flattened: "pos.x". An array or a union is one
 * member, and so are bit fields that share bytes: "a, b". */
struct member {
    char *name;
    char *type;
    uint64_t offset;
    uint64_t bytes;
    bool is_scalar;
};

struct layout {
    char *name;
    uint64_t bytes;
    GArray *members; /* by offset; none unless it is a struct or a class */
};

/* Of the type or, for an array, its elements. NULL if it has no size. */
struct layout *layout_new(Dwarf_Die *type);
void layout_free(void *layout);

/* NULL in padding. */
const struct member *layout_member_at(const struct layout *layout, uint64_t offset);

/* The type of a variable, a member or a function's result, or what a pointer points to. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);

/* The tag of a type under its typedefs and qualifiers; `bare` takes that type. */
int die_peel(Dwarf_Die *type, Dwarf_Die *bare);

bool tag_is_struct(int tag);

#endif
