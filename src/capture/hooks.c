#include "capture/hooks.h"

#include "symbols/functions.h"

#include <string.h>

/* C++'s new and Rust's allocator end in these, unless an allocator library replaces them too. */
static const struct {
    const char *name;
    enum allocator allocator;
} allocators[] = {
    {"malloc", ALLOCATOR_MALLOC},
    {"valloc", ALLOCATOR_MALLOC},
    {"calloc", ALLOCATOR_CALLOC},
    {"realloc", ALLOCATOR_REALLOC},
    {"memalign", ALLOCATOR_MEMALIGN},
    {"aligned_alloc", ALLOCATOR_MEMALIGN},
    {"posix_memalign", ALLOCATOR_POSIX_MEMALIGN},
    {"free", ALLOCATOR_FREE},
};

static bool address_of(const struct request *mapping, const struct function_symbol *symbol,
                       uint64_t *address)
{
    uint64_t offset = symbol->file_offset - mapping->file_offset;
    *address = mapping->range.start + offset;
    return offset < mapping->range.bytes;
}

static void find_allocators(struct hooks *hooks, const struct request *mapping,
                            const struct function_table *table)
{
    size_t count;
    const struct function_symbol *symbols = function_table_all(table, &count);
    for (const struct function_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        for (size_t i = 0; i < G_N_ELEMENTS(allocators) && hooks->count < MAX_HOOKS - 1; i++) {
            struct hook hook = {.allocator = allocators[i].allocator};
            if (symbol->name[0] == allocators[i].name[0] && !symbol->indirect &&
                strcmp(symbol->name, allocators[i].name) == 0 &&
                address_of(mapping, symbol, &hook.address))
                hooks->allocators[hooks->count++] = hook;
        }
    }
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
    hooks->has_function = function && find_function(mapping, table, function, model);
    function_table_free(table);
    binary_close(binary);
}
