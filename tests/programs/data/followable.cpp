// Programs whose advice must be such that a reader can follow it. The argument picks one, and the
// function of that name holds the loop. They are sized for small.ini.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#define CASE extern "C" __attribute__((noinline)) long

template <class T> static T opaque(T value)
{
    asm volatile("" : "+r"(value) : : "memory");
    return value;
}

static inline __attribute__((always_inline)) long transpose(long side, long tile)
{
    std::vector<int> from(side * side, 1), to(from.size());
    for (int round = 0; round < 6; round++)
        for (long top = 0; top < side; top += tile)
            for (long left = 0; left < side; left += tile)
                for (long y = top; y < top + tile; y++)
                    for (long x = left; x < left + tile; x++)
                        to[y * side + x] = from[x * side + y];
    return to[1];
}

CASE whole_rows()
{
    return transpose(opaque(1008), opaque(1008));
}

CASE tiles()
{
    return transpose(opaque(1008), opaque(16));
}

static inline __attribute__((always_inline)) long join(int ahead)
{
    enum { SLOTS = 1 << 19, KEYS = 1 << 18 };
    static volatile long found;
    std::minstd_rand random;
    std::vector<uint32_t> slots(SLOTS), keys(KEYS + ahead);
    for (int i = 0; i < KEYS; i++)
        slots[keys[i] = random() % SLOTS] = random() & 64;
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < KEYS; i++) {
            if (ahead)
                __builtin_prefetch(&slots[keys[i + ahead]]);
            if (slots[keys[i]])
                found = i;
        }
    }
    return found;
}

CASE plain_join()
{
    return join(0);
}

CASE prefetching_join()
{
    return join(32);
}

CASE bisection()
{
    enum { COUNT = 1 << 20 };
    static volatile long turns;
    std::vector<uint32_t> sorted(COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        sorted[i] = i;
    uint32_t low = 0;
    for (uint32_t i = 0; i < 30000; i++) {
        uint32_t key = i * 2654435761U >> 12, high = COUNT;
        for (low = 0; low < high;) {
            uint32_t middle = (low + high) / 2;
            if (sorted[middle] < key)
                turns = low = middle + 1;
            else
                high = middle;
        }
    }
    return low;
}

struct Record {
    long amount, owner;
};

static inline __attribute__((always_inline)) long sum_records(bool is_shuffled)
{
    std::vector<Record *> records(1 << 16);
    for (Record *&record : records)
        record = new Record{1, 2};
    if (is_shuffled)
        std::shuffle(records.begin(), records.end(), std::minstd_rand());
    long sum = 0;
    for (int round = 0; round < 60; round++)
        for (const Record *record : *opaque(&records))
            sum += record->amount;
    return sum;
}

CASE scattered_records()
{
    return sum_records(true);
}

CASE ordered_records()
{
    return sum_records(false);
}

CASE peaks()
{
    const long rows = opaque(700), columns = opaque(701);
    std::vector<int> cells(rows * columns, 1), peaks(columns), shifted(4);
    for (long row = 0; row < rows; row += 3)
        std::fill_n(&cells[row * columns], columns, row);
    for (int round = 0; round < 4; round++) {
        for (long x = 0; x < columns; x++) { // over the columns
            peaks[x] = 0;
            for (long y = 0; y < rows; y++) { // down one
                if (__builtin_expect(cells[y * columns + x] > peaks[x], 0))
                    peaks[x] = opaque(cells[y * columns + x]);
            }
            for (long i = 0; i < opaque(4); i++)
                shifted[i] += peaks[x] >> i;
        }
    }
    return shifted[1];
}

CASE take()
{
    enum { COUNT = 1 << 18 };
    std::vector<long> values(COUNT, 1), indices(COUNT), taken(COUNT);
    for (long i = 0; i < COUNT; i++)
        indices[i] = i * 7919 % COUNT;
    for (int round = 0; round < 8; round++)
        for (long i = 0; i < opaque(COUNT); i++)
            taken[i] = values[indices[i]];
    return taken[1];
}

template <int COPIES> static inline __attribute__((always_inline)) long hash_entries()
{
    enum { COUNT = 1 << 18 };
    std::vector<uint64_t> values(COUNT, 1);
    std::vector<uint32_t> indices(COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        indices[i] = (i * i * 2654435761U) >> 14;
    uint64_t sum = 0;
    for (int round = 0; round < 2; round++)
        for (long i = 0; i < COUNT; i = opaque(i + COPIES))
#pragma GCC unroll 4
            for (long copy = 0; copy < COPIES; copy++) {
                uint64_t value = values[indices[i + copy]];
#pragma GCC unroll 12
                for (int step = 0; step < 12; step++)
                    value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U;
                sum += value;
            }
    return (long)sum;
}

CASE rolled_gather()
{
    return hash_entries<1>();
}

CASE unrolled_gather()
{
    return hash_entries<4>();
}

CASE unrolled()
{
    struct Body {
        long mass, rest[14];
    };
    std::vector<Body> bodies(1 << 14, Body{1, {}});
    long sum = 0;
    for (int round = 0; round < 60; round++)
#pragma GCC unroll 4
        for (const Body &body : bodies)
            sum += opaque(body.mass);
    return sum;
}

CASE add_to(float *total, const float *values, long count)
{
    for (long i = 0; i < count; i++)
        *total += values[i];
    return 0;
}

CASE aliased_sum()
{
    std::vector<float> values(2048, 1);
    float total = 0;
    for (int round = 0; round < 2000; round++)
        add_to(opaque(&total), opaque(values.data()), opaque(values.size()));
    return (long)total;
}

template <class Trade> static inline __attribute__((always_inline)) long total_trades()
{
    std::vector<Trade> trades(1 << 16);
    long sum = 0;
    for (int round = 0; round < 40; round++)
        for (const Trade &trade : *opaque(&trades))
            sum += trade.side + trade.price * trade.amount + trade.venue + trade.fee;
    return sum;
}

struct LooseTrade {
    char side;
    long price;
    short venue;
    long amount;
    int fee;
};

struct TightTrade {
    long price, amount;
    int fee;
    short venue;
    char side;
};

CASE loose_fields()
{
    return total_trades<LooseTrade>();
}

CASE tight_fields()
{
    return total_trades<TightTrade>();
}

CASE distant_fields()
{
    struct Session {
        long id;
        char user[88];
        long expiry;
        char token[152];
    };
    std::vector<Session> sessions(1 << 14);
    long sum = 0;
    for (uint32_t i = 0; i < 1000000; i++) {
        const Session &session = sessions[(i * i * 2654435761U) >> 18];
        sum += session.id + session.expiry;
    }
    return sum;
}

CASE three_tables()
{
    enum { COUNT = 1 << 20 };
    std::vector<uint32_t> first(COUNT, 1), second(COUNT, 2), third(COUNT, 3);
    uint32_t at = 0;
    for (uint32_t i = 0; i < 100000; i++) {
        at = (first[at] + at + i) * 2654435761U >> 12;
        at = (second[at] + at) * 2654435761U >> 12;
        at = (third[at] + at) * 2654435761U >> 12;
    }
    return at;
}

// Two variables in one line.
asm(".pushsection .bss\n.balign 64\n"
    "produced: .zero 8\n.type produced, %object\n.size produced, 8\n"
    "consumed: .zero 8\n.type consumed, %object\n.size consumed, 8\n.popsection");
extern std::atomic<long> produced, consumed;

CASE produce()
{
    for (int i = 0; i < 500000; i++)
        produced++;
    return 0;
}

CASE consume()
{
    for (int i = 0; i < 500000; i++)
        consumed++;
    return 0;
}

CASE two_counters()
{
    std::thread producer(produce);
    consume();
    producer.join();
    return produced + consumed;
}

CASE histogram()
{
    std::vector<uint32_t> bins(1 << 20);
    for (uint32_t i = 0; i < 3000000; i++)
        bins[(i * i * 2654435761U) >> 12]++;
    return bins[1];
}

CASE short_lived()
{
    for (int i = 0; i < 500000; i++)
        delete opaque(new Record{1, 2}); // the block
    return 0;
}

CASE scattered_frees()
{
    std::vector<void *> blocks(1 << 15);
    std::minstd_rand random;
    for (int round = 0; round < 8; round++) {
        for (void *&block : blocks)
            block = malloc(64);
        std::shuffle(blocks.begin(), blocks.end(), random);
        for (void *block : blocks)
            free(block);
    }
    return 0;
}

CASE library_sort()
{
    std::vector<int> keys(4096);
    std::minstd_rand random;
    for (int round = 0; round < 60; round++) {
        std::generate(keys.begin(), keys.end(), std::ref(random));
        std::sort(keys.begin(), keys.end()); // the sort
    }
    return keys[1];
}

#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        long (*run)();
    } cases[] = {ROW(whole_rows),       ROW(tiles),           ROW(plain_join),
                 ROW(prefetching_join), ROW(bisection),       ROW(scattered_records),
                 ROW(ordered_records),  ROW(peaks),           ROW(take),
                 ROW(unrolled),         ROW(aliased_sum),     ROW(loose_fields),
                 ROW(tight_fields),     ROW(distant_fields),  ROW(three_tables),
                 ROW(two_counters),     ROW(histogram),       ROW(short_lived),
                 ROW(library_sort),     ROW(scattered_frees), ROW(rolled_gather),
                 ROW(unrolled_gather)};
    for (const auto &one : cases)
        if (argc == 2 && strcmp(argv[1], one.name) == 0)
            return printf("%ld\n", one.run()) < 0;
    return 2;
}
