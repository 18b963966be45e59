#include "model/ways.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__ARM_NEON) || (__ARM_ARCH >= 7 && defined(__ARM_FP) && !defined(__clang__))
#define MAY_HAVE_NEON
#include <arm_neon.h>
#include <sys/auxv.h>
#endif

/* The SIMD searches take four ways a step, and keep a bit or a byte for each way. */
enum { LANES = 4, MAX_SIMD_WAYS = 64, WAY_BITS = 6 };

static int match_portable(const uint64_t *tags, uint32_t ways, uint64_t tag)
{
    for (uint32_t way = 0; way < ways; way++)
        if ((tags[way] & ~(uint64_t)TAG_FLAGS) == tag)
            return (int)way;
    return -1;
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

AVX2 static int match_avx2(const uint64_t *tags, uint32_t ways, uint64_t tag)
{
    __m256i wanted = _mm256_set1_epi64x((int64_t)(tag | TAG_FLAGS));
    __m256i flags = _mm256_set1_epi64x(TAG_FLAGS);
    uint64_t found = 0;
    for (uint32_t way = 0; way < ways; way += LANES) {
        __m256i held = _mm256_or_si256(_mm256_loadu_si256((const __m256i *)(tags + way)), flags);
        __m256d equal = _mm256_castsi256_pd(_mm256_cmpeq_epi64(held, wanted));
        found |= (uint64_t)_mm256_movemask_pd(equal) << way;
    }
    return __builtin_ffsll((long long)found) - 1;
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
    return _mm_cvtsi128_si32(_mm_castpd_si128(half)) & (MAX_SIMD_WAYS - 1);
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

/* ARMv7 compares 32 bits at most, so tags are taken apart into their halves. */
NEON static int match_neon(const uint64_t *tags, uint32_t ways, uint64_t tag)
{
    uint32x4_t low = vdupq_n_u32((uint32_t)tag | TAG_FLAGS), high = vdupq_n_u32(tag >> 32);
    uint32x4_t numbers = {1, 2, 3, 4}, found = vdupq_n_u32(0);
    for (uint32_t way = 0; way < ways; way += LANES) {
        uint32x4x2_t held = vld2q_u32((const uint32_t *)(tags + way));
        uint32x4_t equal = vandq_u32(vceqq_u32(vorrq_u32(held.val[0], vdupq_n_u32(TAG_FLAGS)), low),
                                     vceqq_u32(held.val[1], high));
        found = vorrq_u32(found, vandq_u32(equal, numbers));
        numbers = vaddq_u32(numbers, vdupq_n_u32(LANES));
    }
    uint32x2_t half = vorr_u32(vget_low_u32(found), vget_high_u32(found));
    return (int)(vget_lane_u32(half, 0) | vget_lane_u32(half, 1)) - 1;
}

#endif

struct way_search way_search_for(uint32_t ways, bool portable)
{
    if (!portable && ways % LANES == 0 && ways <= MAX_SIMD_WAYS) {
#if defined(__x86_64__)
        if (__builtin_cpu_supports("avx2"))
            return (struct way_search){match_avx2, oldest_avx2};
#elif defined(MAY_HAVE_NEON)
        if (HAS_NEON)
            return (struct way_search){match_neon, oldest_portable};
#endif
    }
    return (struct way_search){match_portable, oldest_portable};
}
