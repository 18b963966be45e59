/* pack: find the top salary under a cap. a: in records of 72 bytes; b: in an array of their own. */
#include "../driver.h"

enum { STAFF = 1000001, REPS = 25 };
static struct employee {
    char name[56];
    u64 salary, manager;
} * staff;
static u64 *salaries;

static void prepare(int b)
{
    staff = alloc(STAFF * sizeof *staff);
    salaries = alloc(STAFF * sizeof *salaries);
    for (int i = 0; i < STAFF; i++)
        staff[i].salary = salaries[i] = xorshift(&seed) % 100000;
}
INLINE u64 higher(u64 top, u64 salary, u64 cap)
{
    salary = salary < cap ? salary : cap;
    return salary > top ? salary : top;
}
KERNEL kernel_a(void)
{
    u64 top = 0;
    for (u64 cap = 0; cap < REPS; cap++)
        for (const struct employee *one = staff; one < staff + STAFF; one++)
            top = higher(top, one->salary, cap);
    return top;
}
KERNEL kernel_b(void)
{
    u64 top = 0;
    for (u64 cap = 0; cap < REPS; cap++)
        for (const u64 *one = salaries; one < salaries + STAFF; one++)
            top = higher(top, *one, cap);
    return top;
}
