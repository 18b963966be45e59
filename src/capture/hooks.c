#include "capture/hooks.h"

#include "symbols/functions.h"
#include "symbols/variables.h"

#include <string.h>

/* Allocator libraries export the usual names, and the same with one of these before them. */
static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_"};

/* Only the outermost of these counts, so it does no harm if one calls another. */
static const struct {
    const char *name;
    enum allocator allocator;
} allocators[] = {
    {"malloc", ALLOCATOR_MALLOC},
    {"valloc", ALLOCATOR_MALLOC},
    {"pvalloc", ALLOCATOR_MALLOC},
    {"mallocx", ALLOCATOR_MALLOC},
    {"zalloc", ALLOCATOR_MALLOC},
    {"malloc_aligned", ALLOCATOR_MALLOC},
    {"zalloc_aligned", ALLOCATOR_MALLOC},
    {"calloc", ALLOCATOR_CALLOC},
    {"realloc", ALLOCATOR_REALLOC},
    {"rallocx", ALLOCATOR_REALLOC},
    {"realloc_aligned", ALLOCATOR_REALLOC},
    {"memalign", ALLOCATOR_MEMALIGN},
    {"aligned_alloc", ALLOCATOR_MEMALIGN},
    {"posix_memalign", ALLOCATOR_POSIX_MEMALIGN},
    {"mmap", ALLOCATOR_MMAP},
    {"mmap64", ALLOCATOR_MMAP},
    {"free", ALLOCATOR_FREE},
    {"dallocx", ALLOCATOR_FREE},
    {"sdallocx", ALLOCATOR_FREE},
    {"__rust_alloc", ALLOCATOR_MALLOC},
    {"__rust_alloc_zeroed", ALLOCATOR_MALLOC},
    {"__rust_dealloc", ALLOCATOR_FREE},
};

static bool find_allocator(const char *name, enum allocator *allocator)
{
    size_t skipped = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (name[0] == prefixes[i][0] && g_str_has_prefix(name, prefixes[i]))
            skipped = strlen(prefixes[i]);
    if (!skipped && name[0] == 'z') /* a common name for a wrapper, with any arguments */
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++) {
        *allocator = allocators[i].allocator;
        if (name[skipped] == allocators[i].name[0] &&
            strcmp(name + skipped, allocators[i].name) == 0)
            return true;
    }
    return false;
}

/* The global new and delete of C++, in all their forms but the placement ones. */
static bool find_operator(const char *name, enum allocator *allocator)
{
    if (strncmp(name, "_Z", 2) != 0)
        return false;
    *allocator = name[2] == 'n' ? ALLOCATOR_MALLOC : ALLOCATOR_FREE;
    return (name[2] == 'n' || name[2] == 'd') &&
           g_regex_match_simple("^_Z(n[wa][mj]|d[la]Pv[mj]?)(St11align_val_t)?(RKSt9nothrow_t)?$",
                                name, 0, 0);
}

static bool address_of(const struct request *mapping, const struct function_symbol *symbol,
                       uint64_t *address)
{
    uint64_t offset = symbol->file_offset - mapping->file_offset;
    *address = mapping->range.start + offset;
    return offset < mapping->range.bytes;
}

static void add_hooks(struct hooks *hooks, const struct request *mapping,
                      const struct function_table *table,
                      bool (*find)(const char *name, enum allocator *allocator))
{
    size_t count;
    const struct function_symbol *symbols = function_table_all(table, &count);
    for (const struct function_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        enum allocator allocator;
        uint64_t address;
        if (hooks->count < MAX_HOOKS - 1 && !symbol->indirect && find(symbol->name, &allocator) &&
            address_of(mapping, symbol, &address))
            hooks->allocators[hooks->count++] =
                (struct hook){.address = address, .allocator = allocator};
    }
}

/* A C++ library's new only calls malloc. An allocator library's own may not. */
static void find_allocators(struct hooks *hooks, const struct request *mapping,
                            const struct function_table *table)
{
    add_hooks(hooks, mapping, table, find_allocator);
    if (hooks->count > 0)
        add_hooks(hooks, mapping, table, find_operator);
}

/* A mapping may begin before its segment, in the same page, so the bias is found from its middle.
 */
static void add_program(const struct request *mapping, struct binary *binary, struct model *model)
{
    uint64_t middle = mapping->range.bytes / 2, address, end;
    while (middle > 0 && !binary_address(binary, mapping->file_offset + middle, &address))
        middle /= 2;
    if (middle == 0)
        return;
    g_autoptr(GArray) symbols = variables_read(binary);
    g_autofree struct stream_range *variables = g_new(struct stream_range, symbols->len);
    for (guint i = 0; i < symbols->len; i++) {
        const struct variable_symbol *symbol = &g_array_index(symbols, struct variable_symbol, i);
        variables[i] = (struct stream_range){symbol->address, symbol->size};
    }
    struct model_program program = {mapping->path, mapping->range.start + middle - address,
                                    .variables = variables, .variable_count = symbols->len};
    binary_extent(binary, &program.extent.start, &end);
    program.extent.bytes = end - program.extent.start;
    model_add_program(model, &program);
}

static bool find_function(const struct request *mapping, const struct function_table *table,
                          const char *function, struct model *model)
{
    g_autoptr(GPtrArray) entries = function_table_find(table, function);
    for (unsigned i = 0; i < entries->len; i++) {
        uint64_t address;
        if (address_of(mapping, g_ptr_array_index(entries, i), &address))
            model_add_function(model, address);
    }
    return entries->len > 0;
}

void hooks_find(struct hooks *hooks, const struct request *mapping, const char *function,
                struct model *model)
{
    *hooks = (struct hooks){0};
    struct binary *binary = binary_open(mapping->path, NULL);
    if (!binary)
        return;
    struct function_table *table = function_table_read(binary);
    find_allocators(hooks, mapping, table);
    add_program(mapping, binary, model);
    hooks->has_function = function && find_function(mapping, table, function, model);
    function_table_free(table);
    binary_close(binary);
}
