#include "probe/loops.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

/* Makes the compiler produce the value in a register here, and forget what it is. */
#define KEEP(value) __asm__ volatile("" : "+r"(value))

#define FOUR(code) code code code code
#define SIXTEEN(code) FOUR(FOUR(code))
#define REPEAT(steps, code)                                                                        \
    for (size_t left = (steps) / LOOP_UNROLL; left; left--) {                                      \
        FOUR(SIXTEEN(code))                                                                        \
    }

#if defined(__x86_64__) || defined(__i386__)
#define USE "lea (%1,%1), %0"
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define USE "add %0, %1, %1"
#define WIDEST_VECTORS
#endif

#define FILL(count, instruction, from)                                                             \
    __asm__ volatile(".rept " #count "\n" instruction "\n.endr" : "=&r"(unused) : "r"(from))

#define FILLED_CHASE(name, count, instruction)                                                     \
    static void name##_##count(void **heads, size_t steps)                                         \
    {                                                                                              \
        void *first = heads[0], *second = heads[1], *unused;                                       \
        do {                                                                                       \
            first = *(void *volatile *)first;                                                      \
            FILL(count, instruction, first);                                                       \
            second = *(void *volatile *)second;                                                    \
            FILL(count, instruction, second);                                                      \
        } while (--steps);                                                                         \
    }

#define DEFINE(count) FILLED_CHASE(window, count, "nop") FILLED_CHASE(scheduler, count, USE)
EACH_FILLER(DEFINE)

#define ROW(count) {count, window_##count, scheduler_##count},
static const struct {
    uint32_t filler;
    void (*window)(void **heads, size_t steps);
    void (*scheduler)(void **heads, size_t steps);
} filled_chases[] = {EACH_FILLER(ROW)};

static void chase_one(void *node, size_t steps)
{
    REPEAT(steps, node = *(void *volatile *)node;)
}

static void chase_many(void **heads, size_t chains, size_t steps)
{
    for (; steps; steps--)
#pragma GCC unroll 4
        for (size_t i = 0; i < chains; i++)
            heads[i] = *(void *volatile *)heads[i];
}

static void volley(void **heads, size_t steps)
{
    uintptr_t nodes[VOLLEY_CHAINS], zero = 0, delay = 0;
    memcpy(nodes, heads, sizeof nodes);
    KEEP(zero);
    for (; steps; steps--) {
        uintptr_t all = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < VOLLEY_CHAINS; i++)
            all |= nodes[i] = *(volatile uintptr_t *)(nodes[i] + delay);
        delay = all & zero;
    }
}

void loop_chase(const struct pattern *pattern, void **heads, size_t steps)
{
    if (pattern->loop == LOOP_CHASE && pattern->chains == 1)
        chase_one(heads[0], steps);
    else if (pattern->loop == LOOP_CHASE)
        chase_many(heads, pattern->chains, steps);
    else if (pattern->loop == LOOP_VOLLEY)
        volley(heads, steps);
    else
        for (size_t i = 0; i < G_N_ELEMENTS(filled_chases); i++)
            if (filled_chases[i].filler == pattern->filler)
                (pattern->loop == LOOP_WINDOW ? filled_chases[i].window
                                              : filled_chases[i].scheduler)(heads, steps);
}

typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

WIDEST_VECTORS static uint32_t read_vectors(const vector *at, const vector *end)
{
    vector a = {0}, b = {0}, c = {0}, d = {0};
    for (; at < end; at += 8) {
        a |= at[0] | at[1];
        b |= at[2] | at[3];
        c |= at[4] | at[5];
        d |= at[6] | at[7];
    }
    a |= b | c | d;
    return a[0] | a[1] | a[2] | a[3] | a[4] | a[5] | a[6] | a[7];
}

void loop_stream(const char *start, size_t lines)
{
    uint32_t seen =
        read_vectors((const vector *)start, (const vector *)(start + lines * PROBE_LINE));
    KEEP(seen);
}

/* The last word of each line, since a ring's pointer may be in the first. */
void loop_update(char *start, size_t lines)
{
    for (char *end = start + lines * PROBE_LINE; start < end; start += PROBE_LINE)
        ((volatile size_t *)(start + PROBE_LINE))[-1]++;
}

void loop_skip(const char *start, size_t lines)
{
    for (size_t line = 0; line < lines; line += SKIP_LINES)
        (void)*(const volatile size_t *)(start + line * PROBE_LINE);
}

void loop_columns(const struct pattern *pattern, char *start, size_t laps)
{
    const struct ring ring = pattern->ring;
    bool stores = pattern->loop == LOOP_COLUMN_STORE;
    for (size_t lap = 0; lap < laps; lap++) {
        for (size_t page = 0; page < ring.pages; page++) {
            volatile size_t *word = (size_t *)(start + column_offset(&ring, lap, page));
            if (stores)
                ++*word;
            else
                (void)*word;
        }
    }
}

/* A register, not a constant: newer Intel cores fold chains that add constants. */
static void add(size_t steps)
{
    size_t value = 1, other = 1;
    KEEP(other);
    REPEAT(steps, value += other; KEEP(value);)
}

static void multiply(size_t steps)
{
    size_t value = 1, other = 3;
    KEEP(other);
    REPEAT(steps, value *= other; KEEP(value);)
}

/* Dividers take longer for longer quotients. This one has 32 bits. */
static void divide(size_t steps)
{
    size_t value = UINT32_MAX, other = 1;
    KEEP(other);
    REPEAT(steps, value /= other; KEEP(value);)
}

/* Near enough to 1 that no chain leaves the normal numbers, and with every bit in use. */
static volatile double operand = 1.0000000123456789;

#define FP_CHAIN(name, operator)                                                                   \
    static void name(size_t steps)                                                                 \
    {                                                                                              \
        double value = operand, other = operand;                                                   \
        REPEAT(steps, value = value operator other;)                                               \
        volatile double result = value;                                                            \
        (void)result;                                                                              \
    }

FP_CHAIN(fp_add, +)
FP_CHAIN(fp_multiply, *)
FP_CHAIN(fp_divide, /)

static _Alignas(PROBE_LINE) volatile size_t cells[4];

static void atomic(size_t steps)
{
    size_t value = 0;
    REPEAT(steps, value = __atomic_fetch_add(cells, value, __ATOMIC_SEQ_CST);)
}

static void forward(size_t steps)
{
    volatile size_t *cell = cells;
    size_t other = 1;
    KEEP(cell);
    KEEP(other);
    REPEAT(steps, *cell = *cell + other;)
}

static void forward_fail(size_t steps)
{
    static volatile union {
        uint16_t halves[2];
        uint32_t whole;
    } word;
    REPEAT(steps, word.halves[0] = 1; word.halves[1] = 1; (void)word.whole;)
}

static void nothing(size_t steps)
{
    REPEAT(steps, __asm__ volatile("nop");)
}

#if defined(__x86_64__)
#define FP_REGISTER "x"
#elif defined(__aarch64__) || defined(__arm__)
#define FP_REGISTER "w"
#else
#define FP_REGISTER "g"
#endif

#if PROBE_HAS_VECTORS
static void vector_add(size_t steps)
{
    uint32_t __attribute__((vector_size(16))) value = {1};
    REPEAT(steps, value += value; __asm__ volatile("" : "+" FP_REGISTER(value));)
}
#endif

/* Enough chains at once that the ports, not the latency, set the pace. */
#define SEPARATE_CHAINS(name, type, chains, constraint, operator)                                  \
    static void name(size_t steps)                                                                 \
    {                                                                                              \
        type values[chains] = {0};                                                                 \
        for (size_t left = steps / LOOP_UNROLL; left; left--) {                                    \
            _Pragma("GCC unroll 64") for (unsigned i = 0; i < LOOP_UNROLL; i++)                    \
            {                                                                                      \
                __asm__ volatile("" : "+" constraint(values[i % (chains)]));                       \
                values[i % (chains)] = values[i % (chains)] operator values[i % (chains)];         \
            }                                                                                      \
        }                                                                                          \
    }

SEPARATE_CHAINS(adds, size_t, 8, "r", +)
SEPARATE_CHAINS(multiplies, size_t, 8, "r", *)
SEPARATE_CHAINS(fp_adds, double, 16, FP_REGISTER, +)
SEPARATE_CHAINS(fp_multiplies, double, 16, FP_REGISTER, *)

/* The quotient has 32 bits, as in divide(). */
static void divides(size_t steps)
{
    size_t value, other = 1;
    KEEP(other);
    REPEAT(steps, value = UINT32_MAX; KEEP(value); value /= other; KEEP(value);)
}

static void fp_divides(size_t steps)
{
    double value, first = operand, other = operand;
    REPEAT(steps, __asm__ volatile(""
                                   : "+" FP_REGISTER(first));
           value = first / other; __asm__ volatile(""
                                                   : "+" FP_REGISTER(value));)
}

__attribute__((noinline)) static void only_return(void)
{
    __asm__ volatile("");
}

/* In a short loop, as calls are in programs: a long row of them outgrows the fastest predictor. */
static void call(size_t steps)
{
    for (size_t left = steps / 4; left; left--) {
        FOUR(only_return();)
    }
}

/* Inlined for each loop, so that the offsets are constants. */
__attribute__((always_inline, no_sanitize("alignment"))) static inline void placed(size_t steps,
                                                                                   enum loop loop)
{
    enum { ACCESSES = 16 };
    static _Alignas(MACHINE_PAGE) char pages[2 * MACHINE_PAGE];
    char *first = pages + placement_of(loop).offset;
    KEEP(first); /* or the compiler might take a misaligned access apart */
    for (size_t left = steps / ACCESSES; left; left--) {
#pragma GCC unroll 16
        for (size_t i = 0; i < ACCESSES; i++) {
            volatile uint32_t *word = (void *)(first + i * placement_of(loop).stride);
            if (loop == LOOP_SPLIT_LOAD)
                (void)*word;
            else
                *word = left;
        }
    }
}

#define PLACED(name, loop)                                                                         \
    __attribute__((no_sanitize("alignment"))) static void name(size_t steps)                       \
    {                                                                                              \
        placed(steps, loop);                                                                       \
    }

PLACED(line_store, LOOP_LINE_STORE)
PLACED(split_load, LOOP_SPLIT_LOAD)
PLACED(split_store, LOOP_SPLIT_STORE)
PLACED(page_split_store, LOOP_PAGE_SPLIT_STORE)

static void vector_loads(size_t steps)
{
    static _Alignas(PROBE_LINE) volatile double numbers[4];
    volatile double *number = numbers;
    KEEP(number);
    for (size_t left = steps / LOOP_UNROLL; left; left--)
#pragma GCC unroll 64
        for (unsigned i = 0; i < LOOP_UNROLL; i++) {
            double value = number[i % 4];
            __asm__ volatile("" : "+" FP_REGISTER(value));
        }
}

static void load(size_t steps)
{
    volatile size_t *cell = cells;
    KEEP(cell);
    for (size_t left = steps / LOOP_UNROLL; left; left--) {
        SIXTEEN((void)cell[0]; (void)cell[1]; (void)cell[2]; (void)cell[3];)
    }
}

static void store(size_t steps)
{
    volatile size_t *cell = cells;
    KEEP(cell);
    for (size_t left = steps / LOOP_UNROLL; left; left--) {
        SIXTEEN(cell[0] = left; cell[1] = left; cell[2] = left; cell[3] = left;)
    }
}

static void aliased(size_t steps, size_t period)
{
    static volatile size_t zeros[2];
    volatile size_t *cell = zeros;
    size_t other = 3;
    KEEP(cell);
    KEEP(other);
    for (size_t step = 1; step <= steps; step++)
        cell[((step & (period - 1)) != 0) + cell[0] * other] = 0;
}

/* Each branch tests a bit that is ready long before, so that only the misprediction costs. */
static void branch(size_t steps, uint32_t mask)
{
    static uint32_t state = 1;
    KEEP(mask);
    for (size_t left = steps / 16; left; left--) {
        uint32_t bits = state & mask;
        state = state * 1664525 + 1013904223; /* Numerical Recipes' generator */
#pragma GCC unroll 16
        for (unsigned bit = 16; bit < 32; bit++)
            if (bits >> bit & 1)
                __asm__ volatile("nop\nnop\nnop\nnop\nnop\nnop"); /* too long to predicate */
    }
}

static void steady_branch(size_t steps)
{
    branch(steps, 0);
}

static void random_branch(size_t steps)
{
    branch(steps, UINT32_MAX);
}

void loop_compute(enum loop loop, size_t steps)
{
    static void (*const loops[LOOP_COUNT])(size_t) = {
        [LOOP_ADD] = add,
        [LOOP_MULTIPLY] = multiply,
        [LOOP_DIVIDE] = divide,
#if PROBE_HAS_VECTORS
        [LOOP_VECTOR_ADD] = vector_add,
#endif
        [LOOP_FP_ADD] = fp_add,
        [LOOP_FP_MULTIPLY] = fp_multiply,
        [LOOP_FP_DIVIDE] = fp_divide,
        [LOOP_ATOMIC] = atomic,
        [LOOP_FORWARD] = forward,
        [LOOP_FORWARD_FAIL] = forward_fail,
        [LOOP_NOTHING] = nothing,
        [LOOP_DIVIDES] = divides,
        [LOOP_FP_DIVIDES] = fp_divides,
        [LOOP_CALL] = call,
        [LOOP_LINE_STORE] = line_store,
        [LOOP_SPLIT_LOAD] = split_load,
        [LOOP_SPLIT_STORE] = split_store,
        [LOOP_PAGE_SPLIT_STORE] = page_split_store,
        [LOOP_ADDS] = adds,
        [LOOP_MULTIPLIES] = multiplies,
        [LOOP_FP_ADDS] = fp_adds,
        [LOOP_FP_MULTIPLIES] = fp_multiplies,
        [LOOP_VECTOR_LOADS] = vector_loads,
        [LOOP_LOAD] = load,
        [LOOP_STORE] = store,
        [LOOP_STEADY_BRANCH] = steady_branch,
        [LOOP_RANDOM_BRANCH] = random_branch,
    };
    if (loop >= LOOP_NEVER_ALIASED && loop <= LOOP_OFTEN_ALIASED)
        aliased(steps, alias_period(loop));
    else
        loops[loop](steps);
}

#if defined(__x86_64__)

/* Twice the largest first level and half the smallest second of today's cores; and twice their
 * largest second. */
enum { NEAR_BYTES = 128 << 10, FAR_BYTES = 4 << 20 };
enum { LAPS = 6 };

/* Long ones, so that fetching sets the pace, and not decoding. */
static const uint8_t NOP[] = {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};
enum { RETURN_OPCODE = 0xc3 };

static double best_lap(void (*run)(void))
{
    double best = INFINITY;
    for (unsigned lap = 0; lap < LAPS; lap++) {
        double start = now_ns();
        run();
        best = fmin(best, now_ns() - start);
    }
    return best;
}

double loop_straight_code(bool is_far)
{
    size_t bytes = is_far ? FAR_BYTES : NEAR_BYTES;
    uint8_t *code = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return NAN;
    madvise(code, bytes, MADV_NOHUGEPAGE); /* as a program's code is mapped */
    for (size_t at = 0; at < bytes; at += sizeof NOP)
        memcpy(code + at, NOP, sizeof NOP);
    code[bytes - sizeof NOP] = RETURN_OPCODE;
    bool may_run = mprotect(code, bytes, PROT_READ | PROT_EXEC) == 0;
    double time = may_run ? best_lap((void (*)(void))code) : NAN;
    munmap(code, bytes);
    return time * PROBE_LINE / (double)bytes;
}

#else

double loop_straight_code(G_GNUC_UNUSED bool is_far)
{
    return NAN;
}

#endif
