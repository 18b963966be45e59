/* pack: count the fevers. a: in records of 72 bytes; b: in an array of their own. */
#include "../driver.h"

enum { PATIENTS = 1800001, REPS = 12 };
static struct patient {
    char name[48];
    u64 born, ward;
    u32 tenths, pulse;
} * patients;
static u32 *tenths;

static void prepare(int b)
{
    patients = alloc(PATIENTS * sizeof *patients);
    tenths = alloc(PATIENTS * sizeof *tenths);
}
INLINE u64 fevers(int is_packed)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (u32 i = 0; i < PATIENTS; i++)
            sum = sum * 3 + ((is_packed ? tenths[i] : patients[i].tenths) > 370 + r);
    return sum;
}
KERNEL kernel_a(void)
{
    return fevers(0);
}
KERNEL kernel_b(void)
{
    return fevers(1);
}
