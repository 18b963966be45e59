/* pack: count the readings over a limit. a: in records of 48 bytes; b: in an array of their own. */
#include "../driver.h"

enum { SENSORS = 1500001, REPS = 20 };
static struct sensor {
    char place[36];
    int reading;
    u64 serial;
} * sensors;
static int *readings;

static void prepare(int b)
{
    sensors = alloc(SENSORS * sizeof *sensors);
    readings = alloc(SENSORS * sizeof *readings);
    for (int i = 0; i < SENSORS; i++)
        sensors[i].reading = readings[i] = i % 41;
}
KERNEL kernel_a(void)
{
    u64 count = 0;
    for (int limit = 0; limit < REPS; limit++)
        for (const struct sensor *one = sensors; one < sensors + SENSORS; one++)
            count += one->reading > limit;
    return count;
}
KERNEL kernel_b(void)
{
    u64 count = 0;
    for (int limit = 0; limit < REPS; limit++)
        for (const int *one = readings; one < readings + SENSORS; one++)
            count += *one > limit;
    return count;
}
