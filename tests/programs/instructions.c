/* Each function makes a number of accesses that can be worked out on paper. x86-64 only. */
#include <immintrin.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 4096, LINE = 64, BYTES = LINES * LINE };

#define MEASURED __attribute__((noipa)) void

MEASURED prefetches(char *memory)
{
    for (size_t at = 0; at < BYTES; at += LINE)
        __builtin_prefetch(memory + at);
}

MEASURED dead_loads(char *memory)
{
    for (size_t at = 0; at < BYTES; at += LINE)
        __asm__ volatile("movzbl %0, %%eax; xorl %%eax, %%eax" : : "m"(memory[at]) : "eax", "cc");
}

MEASURED repeated_move(char *memory)
{
    char *from = memory, *to = memory + BYTES / 2;
    size_t count = BYTES / 2;
    __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
}

MEASURED streaming_stores(char *memory)
{
    for (size_t at = 0; at < BYTES; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(memory + at), _mm_setzero_si128());
}

MEASURED flushed_loads(char *memory)
{
    for (int round = 0; round < LINES; round++) {
        _mm_clflush(memory + LINE);
        (void)*(volatile char *)(memory + LINE);
    }
}

MEASURED straddling_loads(char *memory)
{
    for (size_t at = LINE - 4; at < BYTES - LINE; at += 2 * LINE)
        __asm__ volatile("movq %0, %%rax" : : "m"(memory[at]) : "rax");
}

MEASURED locked_adds(char *memory)
{
    for (int round = 0; round < LINES; round++)
        __atomic_fetch_add((int *)memory, 1, __ATOMIC_RELAXED);
}

int main(void)
{
    void (*const functions[])(char *) = {prefetches,       dead_loads,    repeated_move,
                                         streaming_stores, flushed_loads, straddling_loads,
                                         locked_adds};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        functions[i](aligned_alloc(4096, BYTES));
}
