/* What a binary's DWARF says about the types of its data. Layouts last as long as `types`.
 *
 * A `depth` picks one function of an address's inline chain: 0 is the innermost. */
#ifndef LINEFILL_SYMBOLS_TYPES_H
#define LINEFILL_SYMBOLS_TYPES_H

#include "symbols/binary.h"
#include "symbols/layout.h"

struct types;

/* It refers to `binary`, and must be closed first. With no DWARF, it knows nothing. */
struct types *types_open(struct binary *binary);
void types_close(struct types *types);

/* Of the variable that starts at `address`, or NULL. */
const struct layout *types_of_variable(struct types *types, uint64_t address);

struct function_facts {
    const char *name;
    unsigned line; /* where it starts; 0 if nothing is known */
    bool returns_pointer;
    const struct layout *result; /* what that points to; NULL for void and bytes */
};

struct function_facts types_function(struct types *types, uint64_t address, unsigned depth);

/* What a pointer that this function declares on `line` points to; NULL for void and bytes. */
const struct layout *types_declared_at(struct types *types, uint64_t address, unsigned depth,
                                       unsigned line);

/* Adds the structs that the variables in scope at `address` point to, or their members do. Each
 * comes once. */
void types_add_in_reach(struct types *types, uint64_t address, GPtrArray *layouts);

#endif
