/* linefill.h: markers for programs profiled with `linefill run`. Copy it freely.
 * SPDX-License-Identifier: MIT-0
 *
 *     LINEFILL_BEGIN();    Count from here, in all threads. The caches stay warm. Once a program
 *     LINEFILL_END();      has begun a region, nothing outside one is counted. Regions may nest.
 *
 *     LINEFILL_UNCACHED(start, bytes);    Model this memory as never cached,
 *     LINEFILL_L1_ONLY(start, bytes);     as cached in the first level only,
 *     LINEFILL_CACHED(start, bytes);      or as usual again.
 *
 * Run natively, a marker is a few instructions that change nothing. It needs no library. With
 * LINEFILL_DISABLE defined, or on other compilers and CPUs, it is nothing at all. */
#ifndef LINEFILL_H
#define LINEFILL_H

#include <stddef.h>

#define LINEFILL_BEGIN() linefill_marker(0, NULL, 0, 0)
#define LINEFILL_END() linefill_marker(1, NULL, 0, 0)
#define LINEFILL_CACHED(start, bytes) linefill_marker(2, start, bytes, 0)
#define LINEFILL_L1_ONLY(start, bytes) linefill_marker(2, start, bytes, 1)
#define LINEFILL_UNCACHED(start, bytes) linefill_marker(2, start, bytes, 2)

#if defined(__GNUC__) && !defined(LINEFILL_DISABLE)

/* A Valgrind client request: rotations that add up to none, then an instruction that does nothing,
 * with a register that points at six words. On Arm a load shows QEMU where they are. */
static __inline__ __attribute__((always_inline, unused)) void
linefill_marker(size_t marker, const volatile void *start, size_t bytes, size_t caching)
{
    volatile size_t words[6] = {0};
    words[0] = 0x4c460000 + marker; /* 'L', 'F' */
    words[1] = (size_t)start;
    words[2] = bytes;
    words[3] = caching;
#if defined(__x86_64__)
    __asm__ __volatile__("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n\t"
                         "xchgq %%rbx, %%rbx"
                         :
                         : "a"(words)
                         : "rdx", "cc", "memory");
#elif defined(__i386__)
    __asm__ __volatile__("roll $3, %%edi; roll $13, %%edi; roll $29, %%edi; roll $19, %%edi\n\t"
                         "xchgl %%ebx, %%ebx"
                         :
                         : "a"(words)
                         : "edx", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ __volatile__(
        "mov x4, %0; ldr x3, [x4]\n\t"
        "ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n\t"
        "orr x10, x10, x10"
        :
        : "r"(words)
        : "x3", "x4", "memory");
#elif defined(__arm__) && (defined(__thumb2__) || !defined(__thumb__))
    __asm__ __volatile__("mov r4, %0; ldr r3, [r4]\n\t"
                         "mov r12, r12, ror #3; mov r12, r12, ror #13\n\t"
                         "mov r12, r12, ror #29; mov r12, r12, ror #19\n\t"
                         "orr r10, r10, r10"
                         :
                         : "r"(words)
                         : "r3", "r4", "memory");
#else
    (void)words;
#endif
}

#else
#define linefill_marker(marker, start, bytes, caching) ((void)sizeof(start), (void)sizeof(bytes))
#endif

#endif
