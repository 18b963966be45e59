#include "record/schedule/coverage.h"

#include "record/estimate/code_key.h"

void coverage_add(struct coverage *coverage, const struct window *window, struct coverage *gained)
{
    for (guint i = 0; i < window->trace.blocks->len; i++) {
        const struct trace_block *block =
            &g_array_index(window->trace.blocks, struct trace_block, i);
        if (!window_counts(window, block))
            continue;
        for (uint64_t key = code_key_in_window(window, block->address), end = key + block->bytes;
             key < end;) {
            uint64_t count = MIN(end - key, 64 - key % 64);
            uint64_t *bits = int_map_get(&coverage->bytes, key / 64);
            uint64_t added = UINT64_MAX >> (64 - count) << key % 64 & ~*bits;
            *bits |= added;
            if (added && gained)
                *int_map_get(&gained->bytes, key / 64) |= added;
            key += count;
        }
    }
}

void coverage_clear(struct coverage *coverage)
{
    int_map_clear(&coverage->bytes);
}

bool coverage_has(const struct coverage *coverage, uint64_t key)
{
    const uint64_t *bits = int_map_find(&coverage->bytes, key / 64);
    return bits && *bits >> key % 64 & 1;
}
