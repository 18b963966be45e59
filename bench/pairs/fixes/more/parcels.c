/* reorder: price the parcels of a manifest. a: they lie in any order; b: in the manifest's. */
#include "../driver.h"

enum { PARCELS = 2200000, REPS = 5 };
static struct parcel {
    u32 length, width, height, grams;
    u64 sender, receiver, label;
} * *manifest;

static void prepare(int b)
{
    u32 *places = order(PARCELS, !b);
    manifest = alloc(PARCELS * sizeof(struct parcel *));
    for (u32 i = 0; i < PARCELS; i++)
        *(manifest[places[i]] = malloc(sizeof(struct parcel))) = (struct parcel){9, 8, i % 50, i};
}
INLINE u64 price(void)
{
    u64 total = 0;
    for (u32 r = 0; r < REPS; r++) {
        for (u32 i = 0; i < PARCELS; i++) {
            const struct parcel *one = manifest[i];
            u32 bulk = one->length * one->width * one->height / 5;
            total += (bulk > one->grams ? bulk : one->grams) + r;
        }
    }
    return total;
}
KERNEL kernel_a(void)
{
    return price();
}
KERNEL kernel_b(void)
{
    return price();
}
