#include "window/window.h"

struct window *window_new(size_t capacity_words)
{
    struct window *window = g_new0(struct window, 1);
    window->trace = (struct trace){.words = g_new(uint64_t, capacity_words),
                                   .capacity = capacity_words,
                                   .blocks = g_array_new(FALSE, FALSE, sizeof(struct trace_block)),
                                   .definitions = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    window->warm_lines = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return window;
}

void window_trim(struct window *window)
{
    struct trace *trace = &window->trace;
    trace->words = g_renew(uint64_t, trace->words, trace->capacity = trace->count);
}

void window_free(struct window *window)
{
    g_free(window->trace.words);
    g_array_unref(window->trace.blocks);
    g_array_unref(window->trace.definitions);
    g_clear_pointer(&window->mappings, g_array_unref);
    g_clear_pointer(&window->regions, g_array_unref);
    g_clear_pointer(&window->stacks, g_array_unref);
    g_clear_pointer(&window->induction_variables, g_array_unref);
    g_array_unref(window->warm_lines);
    g_free(window->obstacle);
    g_free(window);
}
