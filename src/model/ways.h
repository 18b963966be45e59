/* The two searches through a set's ways, in portable C and in SIMD. */
#ifndef LINEFILL_MODEL_WAYS_H
#define LINEFILL_MODEL_WAYS_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum { NARROW_WAYS = 16, MATCH_WAYS = 64 };

struct way_search {
    /* A bit for each of the first `ways` bytes that equals `print`. It may read, and set bits for,
     * up to MATCH_WAYS, which is also the most that `ways` may be. */
    uint64_t (*match)(const uint8_t *prints, uint32_t ways, uint8_t print);
    /* The first way with the least stamp. Stamps are under 2^56. */
    uint32_t (*oldest)(const uint64_t *stamps, uint32_t ways);
    bool is_narrow; /* one SSE2 comparison covers the set, and is too short to be worth a call */
};

/* The fastest that this CPU has for so many ways. */
struct way_search way_search_for(uint32_t ways, bool portable);

/* For a search that `is_narrow`. */
static inline uint64_t ways_match_narrow(const struct way_search *search, const uint8_t *prints,
                                         uint32_t ways, uint8_t print)
{
#if defined(__SSE2__)
    (void)search, (void)ways;
    return (uint32_t)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)prints), _mm_set1_epi8((char)print)));
#else
    return search->match(prints, ways, print);
#endif
}

static inline uint64_t ways_match(const struct way_search *search, const uint8_t *prints,
                                  uint32_t ways, uint8_t print)
{
    if (__builtin_expect(search->is_narrow, 1))
        return ways_match_narrow(search, prints, ways, print);
    return search->match(prints, ways, print);
}

#endif
