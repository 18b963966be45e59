/* reorder: measure a linked line. a: its points lie in any order; b: in the order of the line. */
#include "../driver.h"

enum { POINTS = 900000, REPS = 3 };
static struct point {
    int x, y;
    u32 colour, next;
    u64 layer, style;
} * points;
static u32 first;

static void prepare(int b)
{
    u32 *places = order(POINTS, !b);
    points = alloc(POINTS * sizeof *points);
    first = places[0];
    for (u32 i = 0; i < POINTS; i++)
        points[places[i]] = (struct point){(int)i % 97, (int)i % 89, 0, places[(i + 1) % POINTS]};
}
INLINE u64 length(void)
{
    u64 sum = 0;
    struct point last = points[first];
    for (u32 i = 0; i < REPS * POINTS; i++) {
        struct point point = points[last.next];
        sum += abs(point.x - last.x) + abs(point.y - last.y);
        last = point;
    }
    return sum;
}
KERNEL kernel_a(void)
{
    return length();
}
KERNEL kernel_b(void)
{
    return length();
}
