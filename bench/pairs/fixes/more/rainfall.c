/* reorder: total each station's rainfall. a: a station at a time; b: a day at a time. */
#include "../driver.h"

enum { DAYS = 3653, STATIONS = 2900, REPS = 4 };
static u32 *rain;
static u64 *totals;

static void prepare(int b)
{
    rain = alloc(sizeof *rain * DAYS * STATIONS);
    totals = alloc(STATIONS * sizeof *totals);
}
KERNEL kernel_a(void)
{
    for (u32 r = 0; r < REPS; r++)
        for (long station = 0; station < STATIONS; station++)
            for (long day = 0; day < DAYS; day++)
                totals[station] += (rain[day * STATIONS + station] + r) / 10;
    return totals[1];
}
KERNEL kernel_b(void)
{
    for (u32 r = 0; r < REPS; r++)
        for (long day = 0; day < DAYS; day++)
            for (long station = 0; station < STATIONS; station++)
                totals[station] += (rain[day * STATIONS + station] + r) / 10;
    return totals[1];
}
