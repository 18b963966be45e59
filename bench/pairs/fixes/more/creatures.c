/* pack: heal a game's creatures. a: in objects of 96 bytes; b: in an array of their own. */
#include "../driver.h"

enum { CREATURES = 1500001, TURNS = 12 };
static struct creature {
    double place[3], heading[3];
    u32 health, most;
    char name[40];
} * creatures;
static struct vitals {
    u32 health, most;
} * vitals;

static void prepare(int b)
{
    creatures = alloc(CREATURES * sizeof *creatures);
    vitals = alloc(CREATURES * sizeof *vitals);
}
INLINE u32 healed(u32 health, u32 most)
{
    health += most / 16 + 1;
    return health < most ? health : most;
}
KERNEL kernel_a(void)
{
    for (int turn = 0; turn < TURNS; turn++)
        for (u32 i = 0; i < CREATURES; i++)
            creatures[i].health = healed(creatures[i].health, creatures[i].most);
    return creatures->health;
}
KERNEL kernel_b(void)
{
    for (int turn = 0; turn < TURNS; turn++)
        for (u32 i = 0; i < CREATURES; i++)
            vitals[i].health = healed(vitals[i].health, vitals[i].most);
    return vitals->health;
}
