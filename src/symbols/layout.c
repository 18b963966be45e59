#include "symbols/layout.h"

#include <dwarf.h>

enum { DEEPEST = 16, MOST_MEMBERS = 1024 }; /* bound the work on a damaged file */

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL;
}

int die_peel(Dwarf_Die *type, Dwarf_Die *bare)
{
    return dwarf_peel_type(type, bare) == 0 ? dwarf_tag(bare) : DW_TAG_unspecified_type;
}

bool tag_is_struct(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word bytes;
    return dwarf_aggregate_size(type, &bytes) == 0 ? bytes : 0;
}

static char *name_of(Dwarf_Die *type)
{
    GString *text = g_string_new(NULL);
    Dwarf_Die at = *type;
    for (unsigned depth = 0; !dwarf_diename(&at); depth++) {
        int tag = dwarf_tag(&at);
        g_string_prepend(text, tag == DW_TAG_pointer_type     ? " *"
                               : tag == DW_TAG_reference_type ? " &"
                               : tag == DW_TAG_array_type     ? "[]"
                                                              : "");
        if (tag == DW_TAG_subroutine_type || depth == DEEPEST || !die_type(&at, &at))
            return g_string_free(g_string_prepend(text, tag_is_struct(tag)              ? "struct"
                                                        : tag == DW_TAG_union_type      ? "union"
                                                        : tag == DW_TAG_subroutine_type ? "function"
                                                                                        : "void"),
                                 FALSE);
    }
    return g_string_free(g_string_prepend(text, dwarf_diename(&at)), FALSE);
}

/* A container keeps its element in raw bytes of that size: libstdc++'s __aligned_membuf<T>. If this
 * is such a buffer, finds the T. */
static bool find_stored_type(Dwarf_Die *buffer, Dwarf_Die *stored)
{
    const char *name = dwarf_diename(buffer);
    Dwarf_Die child;
    if (!name || !g_str_has_prefix(name, "__aligned_") || dwarf_child(buffer, &child) != 0)
        return false;
    do {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
            return die_type(&child, stored);
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static void add_leaf(GArray *members, struct member member)
{
    struct member *last =
        members->len ? &g_array_index(members, struct member, members->len - 1) : NULL;
    if (!last || member.offset >= last->offset + last->bytes || member.offset < last->offset) {
        g_array_append_val(members, member);
        return;
    }
    g_autofree char *before = last->name;
    last->name = g_strconcat(before, ", ", member.name, NULL);
    last->bytes = MAX(last->bytes, member.offset + member.bytes - last->offset);
    last->is_scalar = false;
    g_free(member.name);
    g_free(member.type);
}

static void add_members(GArray *members, Dwarf_Die *parent, const char *prefix, uint64_t base,
                        unsigned depth);

static void add_member(GArray *members, Dwarf_Die *die, const char *prefix, uint64_t base,
                       unsigned depth)
{
    Dwarf_Die type, bare;
    if (!die_type(die, &type))
        return;
    uint64_t first_bit = number_of(die, DW_AT_data_bit_offset);
    uint64_t offset = base + number_of(die, DW_AT_data_member_location) + first_bit / CHAR_BIT;
    const char *own = dwarf_diename(die);
    bool is_buffer = tag_is_struct(die_peel(&type, &bare)) && find_stored_type(&bare, &type);
    int tag = die_peel(&type, &bare);
    if (tag_is_struct(tag)) {
        g_autofree char *inner = g_strconcat(prefix, is_buffer ? NULL : own, ".", NULL);
        add_members(members, &bare, inner, offset, depth + 1);
        return;
    }
    uint64_t bits = dwarf_hasattr(die, DW_AT_data_bit_offset) ? number_of(die, DW_AT_bit_size) : 0;
    uint64_t bytes =
        bits ? (first_bit % CHAR_BIT + bits + CHAR_BIT - 1) / CHAR_BIT : size_of(&type);
    if (bytes > 0)
        add_leaf(members,
                 (struct member){g_strconcat(prefix, own ? own : "(union)", NULL), name_of(&type),
                                 offset, bytes,
                                 !bits && tag != DW_TAG_array_type && tag != DW_TAG_union_type});
}

static void add_members(GArray *members, Dwarf_Die *parent, const char *prefix, uint64_t base,
                        unsigned depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
            !dwarf_hasattr(&die, DW_AT_declaration))
            add_member(members, &die, prefix, base, depth);
    } while (members->len < MOST_MEMBERS && dwarf_siblingof(&die, &die) == 0);
}

static void clear_member(void *thing)
{
    struct member *member = thing;
    g_free(member->name);
    g_free(member->type);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

struct layout *layout_new(Dwarf_Die *type)
{
    Dwarf_Die element = *type, bare;
    for (unsigned depth = 0; die_peel(&element, &bare) == DW_TAG_array_type; depth++)
        if (depth == DEEPEST || !die_type(&bare, &element))
            return NULL;
    if (!size_of(&element))
        return NULL;
    struct layout *layout = g_new(struct layout, 1);
    int tag = die_peel(&element, &bare);
    /* A template's own typedef, such as value_type, says less than the name of the struct. */
    *layout =
        (struct layout){name_of(tag_is_struct(tag) && dwarf_diename(&bare) ? &bare : &element),
                        size_of(&element), g_array_new(FALSE, FALSE, sizeof(struct member))};
    g_array_set_clear_func(layout->members, clear_member);
    if (tag_is_struct(tag))
        add_members(layout->members, &bare, "", 0, 0);
    g_array_sort(layout->members, compare_members);
    return layout;
}

void layout_free(void *thing)
{
    struct layout *layout = thing;
    if (!layout)
        return;
    g_free(layout->name);
    g_array_unref(layout->members);
    g_free(layout);
}

const struct member *layout_member_at(const struct layout *layout, uint64_t offset)
{
    for (guint i = 0; i < layout->members->len; i++) {
        const struct member *member = &g_array_index(layout->members, struct member, i);
        if (offset - member->offset < member->bytes)
            return member;
    }
    return NULL;
}
