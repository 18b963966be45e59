/* reorder: move the particles that a list points to. a: they lie in any order; b: in the list's. */
#include "../driver.h"

enum { PARTICLES = 1200000, STEPS = 8 };
static struct particle {
    long x, y, speed_x, speed_y;
} * *particles;

static void prepare(int b)
{
    u32 *places = order(PARTICLES, !b);
    particles = alloc(PARTICLES * sizeof(struct particle *));
    for (u32 i = 0; i < PARTICLES; i++)
        *(particles[places[i]] = malloc(sizeof(struct particle))) = (struct particle){0, 0, i, 1};
}
INLINE u64 move(void)
{
    for (int step = 0; step < STEPS; step++) {
        for (u32 i = 0; i < PARTICLES; i++) {
            struct particle *one = particles[i];
            one->x += one->speed_x;
            one->y += one->speed_y * step;
        }
    }
    return 0;
}
KERNEL kernel_a(void)
{
    return move();
}
KERNEL kernel_b(void)
{
    return move();
}
