/* pack: count the late flights. a: in records of 112 bytes; b: in an array of their own. */
#include "../driver.h"

enum { FLIGHTS = 1300001, REPS = 16 };
static struct flight {
    char number[8], route[40];
    u32 due, landed;
    char crew[56];
} * flights;
static struct times {
    u32 due, landed;
} * times;

static void prepare(int b)
{
    flights = alloc(FLIGHTS * sizeof *flights);
    times = alloc(FLIGHTS * sizeof *times);
}
KERNEL kernel_a(void)
{
    u64 late = 0;
    for (u32 grace = 0; grace < REPS; grace++)
        for (u32 i = 0; i < FLIGHTS; i++)
            late += flights[i].landed > flights[i].due + grace;
    return late;
}
KERNEL kernel_b(void)
{
    u64 late = 0;
    for (u32 grace = 0; grace < REPS; grace++)
        for (u32 i = 0; i < FLIGHTS; i++)
            late += times[i].landed > times[i].due + grace;
    return late;
}
