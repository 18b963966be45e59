/* pack: tick every timer. a: in tasks of 200 bytes; b: in an array of their own. */
#include "../driver.h"

enum { TASKS = 300000, TICKS = 60 };
static struct task {
    u64 left, period;
    char state[184];
} * tasks;
static struct timer {
    u64 left, period;
} * timers;

static void prepare(int b)
{
    tasks = alloc(TASKS * sizeof *tasks);
    timers = alloc(TASKS * sizeof *timers);
    for (u64 i = 0; i < TASKS; i++)
        tasks[i].period = timers[i].period = 100 + i % 7;
}
KERNEL kernel_a(void)
{
    for (int tick = 0; tick < TICKS; tick++)
        for (struct task *one = tasks; one < tasks + TASKS; one++)
            one->left = one->left ? one->left - 1 : one->period;
    return tasks[5].left;
}
KERNEL kernel_b(void)
{
    for (int tick = 0; tick < TICKS; tick++)
        for (struct timer *one = timers; one < timers + TASKS; one++)
            one->left = one->left ? one->left - 1 : one->period;
    return timers[5].left;
}
