/* reorder: mix the tracks of a linked list. a: linked in any order; b: as they were allocated. */
#include "../driver.h"

enum { TRACKS = 500000, REPS = 3 };
static struct track {
    char title[48];
    u64 seconds, rating;
    struct track *next;
} * first;

static void prepare(int b)
{
    struct track **tracks = alloc(TRACKS * sizeof(struct track *));
    u32 *places = order(TRACKS, !b);
    for (u32 i = 0; i < TRACKS; i++)
        tracks[i] = malloc(sizeof(struct track));
    for (u32 i = TRACKS; i-- > 0;) {
        *tracks[places[i]] = (struct track){"", i % 300, i % 5, first};
        first = tracks[places[i]];
    }
}
INLINE u64 play(void)
{
    u64 mix = 0;
    for (int r = 0; r < REPS; r++)
        for (const struct track *track = first; track; track = track->next)
            mix = mix * 33 + track->seconds * track->rating;
    return mix;
}
KERNEL kernel_a(void)
{
    return play();
}
KERNEL kernel_b(void)
{
    return play();
}
