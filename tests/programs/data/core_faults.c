/* Loops with a fault in the core or the runtime, and their mended twins. The argument names the one
 * to run. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE __attribute__((noinline)) static uint64_t
#define KEEP(value) __asm__ volatile("" : "+r"(value))

enum { STEPS = 2000000, COUNT = 1000, ROUNDS = 10000, LINE = 64 };

static volatile union {
    uint32_t halves[2];
    uint64_t whole;
} key;

CASE halves(void)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < STEPS; i++) {
        key.halves[1] = i; /* the narrow store */
        sum += key.whole;  /* the wide load */
    }
    return sum;
}

CASE whole(void)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < STEPS; i++) {
        key.whole = i;
        sum += key.whole;
    }
    return sum;
}

struct __attribute__((packed)) record {
    uint64_t stamp;
    char rest[2 * LINE - sizeof(uint64_t)];
};

CASE stamp(size_t offset)
{
    static _Alignas(4096) char pool[33 * sizeof(struct record)];
    volatile struct record *records = (void *)(pool + offset);
    for (uint64_t round = 0; round < STEPS / 32; round++)
        for (int i = 0; i < 32; i++)
            records[i].stamp = round; /* the stamp */
    return records->stamp;
}

CASE straddling(void)
{
    return stamp(LINE - 4);
}

CASE aligned(void)
{
    return stamp(LINE - 8);
}

static uint64_t next_random(uint64_t *state)
{
    return (*state += 0x9e3779b97f4a7c15) * (*state ^ *state >> 29) >> 40;
}

CASE tally(uint64_t mask)
{
    static volatile uint64_t heads;
    uint64_t state = 0;
    KEEP(mask);
    for (int i = 0; i < STEPS; i++)
        if (next_random(&state) & mask) /* the toss */
            heads = i;
    return heads;
}

CASE tosses(void)
{
    return tally(1);
}

CASE steady(void)
{
    return tally(0);
}

static uint64_t mix(uint64_t hash, uint64_t factor)
{
    KEEP(hash);
    return hash * factor ^ factor; /* the chain */
}

CASE one_hash(void)
{
    uint64_t hash = 1, factor = 31;
    KEEP(factor);
    for (int i = 0; i < STEPS; i++)
        hash = mix(hash, factor);
    return hash;
}

CASE hashes_in_turn(void)
{
    uint64_t hash = 1, factor = 31;
    KEEP(factor);
    for (int round = 0; round < ROUNDS; round++)
#pragma GCC unroll 4
        for (int copy = 0; copy < 4; copy++)
            for (int i = 0; i < 100; i++)
                hash = mix(hash, factor);
    return hash;
}

CASE four_hashes(void)
{
    uint64_t a = 1, b = 2, c = 3, d = 4, factor = 31;
    KEEP(factor);
    for (int i = 0; i < STEPS; i++)
        a = mix(a, factor), b = mix(b, factor), c = mix(c, factor), d = mix(d, factor);
    return a + b + c + d;
}

static volatile double left[COUNT] = {1}, right[COUNT] = {1};

CASE products(void)
{
    double sum = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT; i++)
            sum += left[i] * right[i];
    return (uint64_t)sum;
}

CASE filter(void)
{
    double level = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT; i++)
            level = level * left[i] + right[i];
    return (uint64_t)level;
}

CASE remainders(void)
{
    uint64_t sum = 0, size = 1024;
    KEEP(size);
    for (uint64_t i = 0; i < STEPS; i++)
        sum += i % size; /* the divide */
    return sum;
}

CASE masks(void)
{
    uint64_t sum = 0, size = 1024;
    KEEP(size);
    for (uint64_t i = 0; i < STEPS; i++)
        sum += i & (size - 1);
    return sum;
}

static _Alignas(LINE) uint32_t numbers[COUNT + 1];

CASE one_by_one(void)
{
    volatile uint32_t *each = numbers;
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT; i++)
            each[i] = (each[i] ^ round) + 3; /* the element */
    return each[0];
}

/* Each fills one vector, and nearly half of it is left over. */
CASE short_rows(void)
{
    volatile uint8_t *each = (uint8_t *)numbers;
    int length = 31;
    KEEP(length);
    for (uint32_t round = 0; round < STEPS / 4; round++)
        for (int i = 0; i < length; i++)
            each[i] = (each[i + LINE] ^ round) + 3;
    return each[0];
}

CASE reversed(void)
{
    volatile uint8_t *each = (uint8_t *)numbers;
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT; i++)
            each[i] = (each[2 * COUNT - i] ^ round) + 3;
    return each[0];
}

CASE clamped(void)
{
    volatile uint32_t *each = numbers;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        each[COUNT / 2] = UINT32_MAX;
        for (int i = 0; i < COUNT; i++) {
            uint32_t value = each[i];
            if (__builtin_expect(value > 255, 0)) /* the clamp */
                each[i] = 255;
        }
    }
    return each[0];
}

CASE search(void)
{
    volatile uint32_t *each = numbers;
    uint64_t sum = 0;
    each[COUNT - 1] = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        int i = 0;
        while (i < COUNT && !each[i])
            i++;
        sum += i;
    }
    return sum;
}

CASE four_by_four(void)
{
    typedef uint32_t four __attribute__((vector_size(16), may_alias));
    volatile four *each = (four *)numbers;
    for (uint32_t round = 0; round < 4 * ROUNDS; round++)
        for (int i = 0; i < COUNT / 4; i++)
            each[i] = (each[i] ^ round) + 3;
    return numbers[0];
}

CASE recurrence(void)
{
    volatile uint32_t *each = numbers;
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT; i++)
            each[i + 1] = each[i] + round;
    return each[0];
}

__attribute__((noinline)) static void nothing(void)
{
    __asm__ volatile("");
}

CASE calls(void)
{
    for (int i = 0; i < STEPS; i++)
        nothing(); /* the call */
    return 0;
}

CASE no_calls(void)
{
    for (int i = 0; i < 4 * STEPS; i++)
        __asm__ volatile("nop\nnop\nnop\nnop\nnop\nnop\nnop");
    return 0;
}

CASE long_code(void)
{
    for (int i = 0; i < 2000; i++)
        __asm__ volatile(".rept 100000\nnop\n.endr");
    return 0;
}

CASE probes(void)
{
    enum { SLOTS = 1 << 18, KEYS = 1 << 18 };
    static uint32_t slots[SLOTS], keys[KEYS];
    static volatile uint64_t found;
    uint64_t state = 0;
    for (int i = 0; i < KEYS; i++) {
        keys[i] = next_random(&state) % SLOTS;
        slots[i] = next_random(&state) & 1;
    }
    for (int i = 0; i < 2 * KEYS; i++)
        if (slots[keys[i % KEYS]])
            found = i;
    return found;
}

CASE new_blocks(void)
{
    for (int i = 0; i < STEPS / 4; i++)
        free(*(void *volatile *)&(void *){malloc(24)}); /* the block */
    return 0;
}

/* Long enough to record. */
CASE many_blocks(void)
{
    for (int i = 0; i < 100; i++)
        new_blocks();
    return 0;
}

static struct {
    _Alignas(2 * LINE) pthread_mutex_t mutex;
} locks[2];

static void *take_often(void *mutex)
{
    for (int i = 0; i < STEPS / 8; i++)
        pthread_mutex_lock(mutex), pthread_mutex_unlock(mutex); /* the lock */
    return NULL;
}

static uint64_t take_beside(pthread_mutex_t *others)
{
    pthread_t thread;
    pthread_create(&thread, NULL, take_often, others);
    take_often(&locks[0].mutex);
    return pthread_join(thread, NULL);
}

CASE one_lock(void)
{
    return take_beside(&locks[0].mutex);
}

CASE two_locks(void)
{
    return take_beside(&locks[1].mutex);
}

#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    uint64_t (*run)(void);
} cases[] = {ROW(halves),         ROW(whole),       ROW(straddling), ROW(aligned),
             ROW(tosses),         ROW(steady),      ROW(one_hash),   ROW(four_hashes),
             ROW(remainders),     ROW(masks),       ROW(one_by_one), ROW(four_by_four),
             ROW(recurrence),     ROW(calls),       ROW(no_calls),   ROW(long_code),
             ROW(hashes_in_turn), ROW(products),    ROW(filter),     ROW(probes),
             ROW(new_blocks),     ROW(one_lock),    ROW(two_locks),  ROW(clamped),
             ROW(search),         ROW(many_blocks), ROW(short_rows), ROW(reversed)};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            return printf("%llu\n", (unsigned long long)cases[i].run()) < 0;
    return 2;
}
