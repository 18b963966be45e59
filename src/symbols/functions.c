#include "symbols/functions.h"

#include "symbols/elf/eh_frame.h"
#include "symbols/elf/go_table.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "symbols/x86.h"

#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct function_table {
    struct binary *binary;
    GArray *symbols;     /* struct function_symbol, by address, the best-known alias first */
    GStringChunk *names; /* those that are not the file's own strings */
};

static struct function_symbol *symbol_at_index(const struct function_table *table, guint index)
{
    return &g_array_index(table->symbols, struct function_symbol, index);
}

static void add(struct function_table *table, struct function_symbol symbol)
{
    if (binary_file_offset(table->binary, symbol.address, &symbol.file_offset))
        g_array_append_val(table->symbols, symbol);
}

static uint64_t entry_point(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) ? header.e_entry : 0;
}

/* Hand-written assembly often gives an exported function, or the entry point, no type. */
static bool is_function(Elf *elf, const GElf_Sym *symbol, const char *name,
                        const GElf_Shdr *section)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    bool is_mapping_symbol = *name == '$'; /* Arm's */
    bool label =
        type == STT_NOTYPE && !is_mapping_symbol &&
        (GELF_ST_BIND(symbol->st_info) != STB_LOCAL || symbol->st_value == entry_point(elf));
    return (type == STT_FUNC || type == STT_GNU_IFUNC || label) &&
           (section->sh_flags & SHF_EXECINSTR) &&
           symbol->st_value - section->sh_addr < section->sh_size;
}

/* A symbol with no size is given the rest of its section, and its name is put in `unsized`. */
static void read_section(struct function_table *table, Elf *elf, Elf_Scn *section,
                         GHashTable *unsized)
{
    GElf_Shdr header, home;
    GElf_Sym entry;
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    bool arm = binary_isa(table->binary) == ISA_ARM;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (!name || !*name || !gelf_getshdr(elf_getscn(elf, entry.st_shndx), &home) ||
            !is_function(elf, &entry, name, &home))
            continue;
        const char *version = strchr(name + 1, '@');
        bool thumb = arm && (entry.st_value & 1);
        struct function_symbol symbol = {
            .name = version ? g_string_chunk_insert_len(table->names, name, version - name) : name,
            .address = entry.st_value - thumb,
            .size = entry.st_size,
            .thumb = thumb,
            .indirect = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
            .local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
        if (symbol.size == 0 && header.sh_type == SHT_SYMTAB) {
            symbol.size = home.sh_addr + home.sh_size - symbol.address;
            g_hash_table_add(unsized, (void *)symbol.name);
        }
        add(table, symbol);
    }
}

static void read_go_table(struct function_table *table)
{
    struct go_table go = go_table_find(binary_elf(table->binary));
    for (uint64_t i = 0; i < go.function_count; i++) {
        struct go_function function = go_table_function(&go, i);
        if (function.name && *function.name)
            add(table, (struct function_symbol){.name = function.name,
                                                .address = function.address,
                                                .size = function.size});
    }
}

static void read_symbols(struct function_table *table, GHashTable *unsized)
{
    Elf *elf;
    Elf_Scn *section = binary_symbols(table->binary, &elf);
    read_section(table, elf, section, unsized);
    if (!elf_section_named(elf, ".symtab"))
        read_go_table(table);
}

/* Of aliases, malloc comes before __libc_malloc. */
static int compare_symbols(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    int order = a->local - b->local;
    if (order == 0)
        order = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
    if (order == 0)
        order = (int)strlen(a->name) - (int)strlen(b->name);
    return order ? order : strcmp(a->name, b->name);
}

/* Only a full table shows that no other function lies between a symbol and the next. */
static void end_unsized_at_next(struct function_table *table, GHashTable *unsized)
{
    uint64_t next = UINT64_MAX;
    for (guint i = table->symbols->len; i-- > 0;) {
        struct function_symbol *symbol = symbol_at_index(table, i);
        if (g_hash_table_contains(unsized, symbol->name))
            symbol->size = MIN(symbol->size, next - symbol->address);
        if (i > 0 && symbol[-1].address != symbol->address)
            next = symbol->address;
    }
}

/* Sorts the symbols from `sorted` on in among those before them. */
static void merge_tail(struct function_table *table, guint sorted)
{
    guint left = table->symbols->len - sorted;
    if (left == 0)
        return;
    struct function_symbol *all = symbol_at_index(table, 0);
    g_autofree struct function_symbol *tail = g_memdup2(all + sorted, left * sizeof *tail);
    qsort(tail, left, sizeof *tail, compare_symbols);
    for (guint to = table->symbols->len; left > 0;)
        all[--to] = sorted > 0 && compare_symbols(&all[sorted - 1], &tail[left - 1]) > 0
                        ? all[--sorted]
                        : tail[--left];
}

static void add_stubs(struct function_table *table)
{
    guint named = table->symbols->len;
    g_autoptr(GArray) stubs = plt_stubs(table->binary);
    for (guint i = 0; i < stubs->len; i++) {
        struct plt_stub *stub = &g_array_index(stubs, struct plt_stub, i);
        const struct function_symbol *resolver = function_table_at(table, stub->resolver);
        if (!stub->target && resolver)
            stub->target = resolver->name;
    }
    for (guint i = 0; i < stubs->len; i++) {
        const struct plt_stub *stub = &g_array_index(stubs, struct plt_stub, i);
        if (!stub->target)
            continue;
        g_autofree char *name = g_strconcat(stub->target, "@plt", NULL);
        add(table, (struct function_symbol){.name = g_string_chunk_insert(table->names, name),
                                            .address = stub->address,
                                            .size = stub->size,
                                            .stub = true});
    }
    merge_tail(table, named);
}

static void add_unnamed(struct function_table *table)
{
    guint named = table->symbols->len;
    g_autoptr(GArray) ranges = eh_frame_ranges(binary_elf(table->binary));
    g_autoptr(GArray) unnamed = g_array_new(FALSE, FALSE, sizeof(struct function_symbol));
    for (guint i = 0; i < ranges->len; i++) {
        struct code_range range = g_array_index(ranges, struct code_range, i);
        struct function_symbol symbol = {
            .address = range.address, .size = range.size, .local = true, .unnamed = true};
        if (function_table_at(table, range.address) ||
            !binary_file_offset(table->binary, range.address, &symbol.file_offset))
            continue;
        g_autofree char *name = g_strdup_printf(UNKNOWN_FUNCTION "+0x%" PRIx64, symbol.file_offset);
        symbol.name = g_string_chunk_insert(table->names, name);
        g_array_append_val(unnamed, symbol);
    }
    g_array_append_vals(table->symbols, unnamed->data, unnamed->len);
    merge_tail(table, named);
}

/* 0 unless the function does nothing but jump. */
static uint64_t jump_target(const struct binary *binary, const struct function_symbol *function)
{
    struct x86_code code;
    uint64_t address = function->address;
    for (;; address += code.decoded.length) {
        size_t size;
        const uint8_t *bytes = binary_bytes(binary, address, &size);
        if (!bytes || !x86_code_read(&code, true, bytes, size))
            return 0;
        if (code.decoded.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
            break;
    }
    ZyanU64 target = 0;
    if (code.decoded.mnemonic == ZYDIS_MNEMONIC_JMP &&
        code.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        ZydisCalcAbsoluteAddress(&code.decoded, code.operands, address, &target);
    return target;
}

/* In some kernels' vdso, an exported function only jumps to its body, whose symbol is stripped. */
static void name_vdso_bodies(struct function_table *table)
{
    for (guint i = 0; i < table->symbols->len; i++) {
        const struct function_symbol *entry = symbol_at_index(table, i);
        uint64_t target = entry->local ? 0 : jump_target(table->binary, entry);
        struct function_symbol *body = (struct function_symbol *)function_table_at(table, target);
        if (body && body->unnamed && body->address == target) {
            body->name = entry->name;
            body->unnamed = false;
        }
    }
}

struct function_table *function_table_read(struct binary *binary)
{
    struct function_table *table = g_new(struct function_table, 1);
    *table =
        (struct function_table){binary, g_array_new(FALSE, FALSE, sizeof(struct function_symbol)),
                                g_string_chunk_new(BUFSIZ)};
    g_autoptr(GHashTable) unsized = g_hash_table_new(NULL, NULL);
    read_symbols(table, unsized);
    g_array_sort(table->symbols, compare_symbols);
    end_unsized_at_next(table, unsized);
    add_stubs(table);
    add_unnamed(table);
    if (binary_isa(binary) == ISA_X86_64 && g_str_equal(binary_path(binary), VDSO_PATH))
        name_vdso_bodies(table);
    return table;
}

void function_table_free(struct function_table *table)
{
    if (!table)
        return;
    g_array_unref(table->symbols);
    g_string_chunk_free(table->names);
    g_free(table);
}

const struct function_symbol *function_table_all(const struct function_table *table, size_t *count)
{
    *count = table->symbols->len;
    return (const struct function_symbol *)table->symbols->data;
}

/* `passed` symbols start at or below `address`. */
static const struct function_symbol *holder_of(const struct function_table *table, uint64_t address,
                                               guint passed)
{
    const struct function_symbol *best = NULL;
    for (guint i = passed; i-- > 0;) {
        const struct function_symbol *alias = symbol_at_index(table, i);
        if (alias->address != symbol_at_index(table, passed - 1)->address)
            break;
        if (address - alias->address < alias->size)
            best = alias;
    }
    return best;
}

const struct function_symbol *function_table_at(const struct function_table *table,
                                                uint64_t address)
{
    guint low = 0, high = table->symbols->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (symbol_at_index(table, middle)->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return holder_of(table, address, low);
}

const struct function_symbol *function_table_next(const struct function_table *table,
                                                  uint64_t address, size_t *passed)
{
    while (*passed < table->symbols->len && symbol_at_index(table, *passed)->address <= address)
        ++*passed;
    return holder_of(table, address, *passed);
}

GPtrArray *function_table_find(const struct function_table *table, const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    const struct function_symbol *last = NULL;
    for (guint i = 0; i < table->symbols->len; i++) {
        struct function_symbol *symbol = symbol_at_index(table, i);
        if (symbol->stub || symbol->indirect || (last && last->address == symbol->address) ||
            !name_matches(symbol->name, name))
            continue;
        g_ptr_array_add(found, symbol);
        last = symbol;
    }
    return found;
}

enum isa function_table_isa(const struct function_table *table, uint64_t address)
{
    enum isa isa = binary_isa(table->binary);
    if (isa != ISA_ARM)
        return isa;
    const struct function_symbol *symbol = function_table_at(table, address);
    if (!symbol || symbol->unnamed)
        return ISA_UNKNOWN;
    return symbol->thumb ? ISA_THUMB : ISA_ARM;
}
