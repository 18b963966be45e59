#include "model/ways.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__ARM_NEON) || (__ARM_ARCH >= 7 && defined(__ARM_FP) && !defined(__clang__))
#define MAY_HAVE_NEON
#include <arm_neon.h>
#include <sys/auxv.h>
#endif

/* The SIMD search for the oldest takes four ways a step, and keeps each way's number in 6 bits. */
enum { LANES = 4, WAY_BITS = 6 };

static uint64_t match_portable(const uint8_t *prints, uint32_t ways, uint8_t print)
{
    uint64_t found = 0;
    for (uint32_t way = 0; way < ways; way++)
        found |= (uint64_t)(prints[way] == print) << way;
    return found;
}

static uint32_t oldest_portable(const uint64_t *stamps, uint32_t ways)
{
    uint32_t oldest = 0;
    uint64_t least = stamps[0];
    for (uint32_t way = 1; way < ways; way++) {
        oldest = stamps[way] < least ? way : oldest;
        least = stamps[way] < least ? stamps[way] : least;
    }
    return oldest;
}

#if defined(__x86_64__)

#define AVX2 __attribute__((target("avx2")))

AVX2 static uint64_t match_avx2(const uint8_t *prints, uint32_t ways, uint8_t print)
{
    uint64_t found = 0;
    for (uint32_t way = 0; way < ways; way += sizeof(__m256i)) {
        __m256i held = _mm256_loadu_si256((const __m256i *)(prints + way));
        uint32_t equal =
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(held, _mm256_set1_epi8((char)print)));
        found |= (uint64_t)equal << way;
    }
    return found;
}

/* AVX2 has no minimum of 64-bit integers, but positive doubles sort as their bits do. Each stamp
 * carries its way in its low bits, and a high bit that keeps it from being denormal. */
AVX2 static uint32_t oldest_avx2(const uint64_t *stamps, uint32_t ways)
{
    const int64_t normal = INT64_C(1) << 62;
    __m256i numbers = _mm256_setr_epi64x(normal, normal + 1, normal + 2, normal + 3);
    __m256d least = _mm256_set1_pd(__builtin_inf());
    for (uint32_t way = 0; way < ways; way += LANES) {
        __m256i held = _mm256_loadu_si256((const __m256i *)(stamps + way));
        held = _mm256_or_si256(_mm256_slli_epi64(held, WAY_BITS), numbers);
        least = _mm256_min_pd(least, _mm256_castsi256_pd(held));
        numbers = _mm256_add_epi64(numbers, _mm256_set1_epi64x(LANES));
    }
    __m128d half = _mm_min_pd(_mm256_castpd256_pd128(least), _mm256_extractf128_pd(least, 1));
    half = _mm_min_sd(half, _mm_unpackhi_pd(half, half));
    return _mm_cvtsi128_si32(_mm_castpd_si128(half)) & (MATCH_WAYS - 1);
}

#elif defined(MAY_HAVE_NEON)

/* NEON is optional in ARMv7, so Debian's compiler leaves it off. */
#if defined(__ARM_NEON)
#define NEON
#define HAS_NEON true
#else
#define NEON __attribute__((target("fpu=neon")))
#define HAS_NEON (getauxval(AT_HWCAP) & HWCAP_ARM_NEON)
#endif

/* NEON cannot gather a bit from each lane, so each lane keeps its own bit and they are added. */
NEON static uint64_t match_neon(const uint8_t *prints, uint32_t ways, uint8_t print)
{
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint64_t found = 0;
    for (uint32_t way = 0; way < ways; way += sizeof bits) {
        uint8x16_t equal = vandq_u8(vceqq_u8(vld1q_u8(prints + way), vdupq_n_u8(print)), bits);
        uint8x8_t sums = vpadd_u8(vget_low_u8(equal), vget_high_u8(equal));
        sums = vpadd_u8(sums, sums);
        sums = vpadd_u8(sums, sums);
        found |= (uint64_t)vget_lane_u16(vreinterpret_u16_u8(sums), 0) << way;
    }
    return found;
}

#endif

struct way_search way_search_for(uint32_t ways, bool portable)
{
    struct way_search search = {match_portable, oldest_portable, !portable && ways <= NARROW_WAYS};
#if defined(__x86_64__)
    if (!portable && __builtin_cpu_supports("avx2")) {
        search.match = match_avx2;
        search.oldest = ways % LANES == 0 && ways <= MATCH_WAYS ? oldest_avx2 : oldest_portable;
    }
#elif defined(MAY_HAVE_NEON)
    if (!portable && HAS_NEON)
        search.match = match_neon;
#endif
    return search;
}
