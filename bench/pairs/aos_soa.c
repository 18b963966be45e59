/* Sum one field. a: array of 64-byte structs; b: struct of arrays. */
#include "pair.h"

enum { N = 1 << 20, REPS = 80 }; /* 64 MiB, of which 8 MiB is read */
typedef struct {
    u64 mass, other[7];
} particle;
typedef struct {
    u64 mass[N], other[7][N];
} particles;
KERNEL kernel_a(const particle *p)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            s += p[i].mass;
    return s;
}
KERNEL kernel_b(const particles *p)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            s += p->mass[i];
    return s;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    void *p = alloc(sizeof(particles));
    for (int i = 0; i < N; i++)
        *(b ? &((particles *)p)->mass[i] : &((particle *)p)[i].mass) = (u32)xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(p) : kernel_a(p);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
