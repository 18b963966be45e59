/* Spends its time in one AVX-512 instruction, which waits for memory. */
#include <stdlib.h>
#include <string.h>

enum { BYTES = 256 << 20, LINE = 64, LOADS = 20000000 };

int main(void)
{
    char *data = memset(malloc(BYTES + LINE), 1, BYTES + LINE);
    unsigned at = 1;
    for (int i = 0; i < LOADS; i++) {
        at = at * 1664525 + 1013904223;
        __asm__ volatile("vpdpbusd (%0), %%zmm1, %%zmm0" ::"r"(data + at % BYTES)
                         : "xmm0", "memory");
    }
    return 0;
}
