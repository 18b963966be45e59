#include "symbols/variables.h"

#include <gelf.h>
#include <string.h>

static int compare_addresses(const void *left, const void *right)
{
    const struct variable_symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* Of aliases, the largest comes first, and environ before __environ. */
static int compare_variables(const void *left, const void *right)
{
    const struct variable_symbol *a = left, *b = right;
    if (a->address != b->address)
        return compare_addresses(a, b);
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
}

static void drop_overlaps(GArray *variables)
{
    struct variable_symbol *all = (struct variable_symbol *)variables->data;
    guint kept = 0;
    for (guint i = 0; i < variables->len; i++)
        if (kept == 0 || all[i].address - all[kept - 1].address >= all[kept - 1].size)
            all[kept++] = all[i];
    g_array_set_size(variables, kept);
}

GArray *variables_read(struct binary *binary)
{
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct variable_symbol));
    Elf *elf;
    Elf_Scn *section = binary_symbols(binary, &elf);
    GElf_Shdr header;
    GElf_Sym entry;
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
            !entry.st_size || !entry.st_value)
            continue;
        struct variable_symbol variable = {elf_strptr(elf, header.sh_link, entry.st_name),
                                           entry.st_value, entry.st_size};
        if (variable.name)
            g_array_append_val(variables, variable);
    }
    g_array_sort(variables, compare_variables);
    drop_overlaps(variables);
    return variables;
}

const struct variable_symbol *variables_at(GArray *variables, uint64_t address)
{
    guint place;
    return g_array_binary_search(variables, &(struct variable_symbol){.address = address},
                                 compare_addresses, &place)
               ? &g_array_index(variables, struct variable_symbol, place)
               : NULL;
}
