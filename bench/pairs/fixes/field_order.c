/* cluster: look up sessions at random. a: the fields in use lie apart; b: they come first. */
#include "driver.h"

enum { SESSIONS = 1 << 18, LOOKUPS = 6000000 };
static struct session {
    u64 id;
    char user[88];
    u64 expiry;
    char token[88];
    u64 hits;
    char agent[56];
} * sessions;
static struct ordered_session {
    u64 id, expiry, hits;
    char user[88], token[88], agent[56];
} * ordered;

static void prepare(int b)
{
    ordered = (void *)(sessions = alloc(SESSIONS * sizeof *sessions));
}
KERNEL kernel_a(void)
{
    u64 sum = 0, state = seed;
    for (int i = 0; i < LOOKUPS; i++) {
        const struct session *one = &sessions[xorshift(&state) % SESSIONS];
        sum += one->id + one->expiry * one->hits;
    }
    return sum;
}
KERNEL kernel_b(void)
{
    u64 sum = 0, state = seed;
    for (int i = 0; i < LOOKUPS; i++) {
        const struct ordered_session *one = &ordered[xorshift(&state) % SESSIONS];
        sum += one->id + one->expiry * one->hits;
    }
    return sum;
}
