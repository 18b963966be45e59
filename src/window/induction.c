#include "window/induction.h"

#include <math.h>
#include <string.h>
#include <sys/uio.h>

enum {
    MOST_LINES = 1024, /* that one system call reads */
    LINE_WORDS = FOOTPRINT_LINE_BYTES / sizeof(uint32_t),
    MOST_VARIABLES = 32,
};

/* By this factor, a step between two readings may differ from the mean. */
static const double MOST_UNEVENNESS = 1.5;

static const double LEAST_LAST_GROWTH = 1.5; /* of the instructions, for a reading of its own */

struct candidate {
    struct induction_variable variable;
    double unevenness;
};

static uint64_t address_of(const struct footprint *footprint, size_t word)
{
    return g_array_index(footprint->lines, uint64_t, word / LINE_WORDS) * FOOTPRINT_LINE_BYTES +
           word % LINE_WORDS * sizeof(uint32_t);
}

/* A prefetch may name a line that is not there, which is left as zeros. */
static struct induction_reading read_lines(pid_t copy, const struct footprint *footprint,
                                           uint64_t instructions)
{
    struct iovec lines[MOST_LINES];
    size_t count = MIN(footprint->lines->len, MOST_LINES);
    uint32_t *words = g_new0(uint32_t, count * LINE_WORDS);
    for (size_t i = 0; i < count; i++)
        lines[i] = (struct iovec){GSIZE_TO_POINTER(address_of(footprint, i * LINE_WORDS)),
                                  FOOTPRINT_LINE_BYTES};
    for (size_t done = 0; done < count; done++) {
        struct iovec rest = {words + done * LINE_WORDS, (count - done) * FOOTPRINT_LINE_BYTES};
        ssize_t bytes = process_vm_readv(copy, &rest, 1, lines + done, count - done, 0);
        done += MAX(bytes, 0) / FOOTPRINT_LINE_BYTES;
    }
    return (struct induction_reading){instructions, count * LINE_WORDS, words};
}

void induction_search_note(struct induction_search *search, pid_t copy,
                           const struct footprint *footprint, uint64_t instructions, bool is_last)
{
    struct induction_reading *first = search->readings, *last = first + INDUCTION_READINGS - 1;
    if (!is_last && instructions < 2 * last->instructions)
        return;
    if ((double)instructions < LEAST_LAST_GROWTH * (double)last->instructions) {
        g_free(last->words);
    } else {
        g_free(first->words);
        memmove(first, first + 1, (INDUCTION_READINGS - 1) * sizeof *first);
    }
    *last = read_lines(copy, footprint, instructions);
}

/* The top 32 bits of a double from 1 to 2^53. Either sign is left out. */
static bool is_high_half(uint32_t word)
{
    return (word & INT32_MAX) - 0x3ff00000 < 0x43400000 - 0x3ff00000;
}

/* A float's bits and a double's keep step only until its exponent changes. */
static bool looks_floating(const uint32_t *words, size_t word)
{
    enum { MOST_HIGH_HALF = 0x7fff }; /* of a pointer */
    bool is_low_half = word % 2 == 0;
    if (is_low_half && words[word + 1] <= MOST_HIGH_HALF)
        return false;
    return (words[word] & INT32_MAX) - 0x3f800000 < 0x4b800000 - 0x3f800000 || /* 1 to 2^24 */
           (is_low_half && is_high_half(words[word + 1]));
}

uint32_t induction_value(enum induction_kind kind, const uint32_t *word)
{
    double number;
    if (kind != INDUCTION_DOUBLE)
        return *word;
    memcpy(&number, word - 1, sizeof number);
    return is_high_half(*word) ? (uint32_t)(int64_t)number : 0;
}

static double step_between(const struct induction_reading *from, const struct induction_reading *to,
                           enum induction_kind kind, size_t word)
{
    return (int32_t)(induction_value(kind, to->words + word) -
                     induction_value(kind, from->words + word)) /
           (double)(to->instructions - from->instructions);
}

static double unevenness_of(const struct induction_reading *readings, size_t word,
                            struct induction_variable variable)
{
    double most = 1;
    for (unsigned i = 1; i < INDUCTION_READINGS; i++) {
        double ratio =
            step_between(&readings[i - 1], &readings[i], variable.kind, word) / variable.step;
        most = MAX(most, ratio > 0 ? MAX(ratio, 1 / ratio) : INFINITY);
    }
    return most;
}

static int steadiest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return (a->unevenness > b->unevenness) - (a->unevenness < b->unevenness);
}

static int by_address(const void *left, const void *right)
{
    const struct induction_variable *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

GArray *induction_search_finish(struct induction_search *search, const struct footprint *footprint)
{
    const struct induction_reading *readings = search->readings;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (size_t word = 0; word < readings->count; word++) {
        const struct induction_reading *last = &readings[INDUCTION_READINGS - 1];
        enum induction_kind kind =
            word % 2 && is_high_half(last->words[word]) ? INDUCTION_DOUBLE : INDUCTION_WORD;
        struct induction_variable variable = {address_of(footprint, word),
                                              step_between(readings, last, kind, word), kind};
        if (variable.step == 0 || (kind == INDUCTION_WORD && looks_floating(last->words, word)))
            continue;
        struct candidate candidate = {variable, unevenness_of(readings, word, variable)};
        if (candidate.unevenness <= MOST_UNEVENNESS)
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, steadiest_first);
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct induction_variable));
    for (guint i = 0; i < MIN(candidates->len, MOST_VARIABLES); i++)
        g_array_append_val(variables, g_array_index(candidates, struct candidate, i).variable);
    g_array_sort(variables, by_address);
    for (unsigned i = 0; i < INDUCTION_READINGS; i++)
        g_free(search->readings[i].words);
    *search = (struct induction_search){0};
    return variables;
}
