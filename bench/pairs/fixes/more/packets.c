/* pack: hash the packets' ports. a: in buffers of 320 bytes; b: in an array of their own. */
#include "../driver.h"

enum { PACKETS = 250001, REPS = 60 };
static struct packet {
    u32 source, target;
    char payload[312];
} * packets;
static struct ports {
    u32 source, target;
} * ports;

static void prepare(int b)
{
    packets = alloc(PACKETS * sizeof *packets);
    ports = alloc(PACKETS * sizeof *ports);
}
KERNEL kernel_a(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (const struct packet *one = packets; one < packets + PACKETS; one++)
            sum += ((one->source + r) * 2654435761U ^ one->target) >> 7;
    return sum;
}
KERNEL kernel_b(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (const struct ports *one = ports; one < ports + PACKETS; one++)
            sum += ((one->source + r) * 2654435761U ^ one->target) >> 7;
    return sum;
}
