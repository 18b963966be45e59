/* An address's hex digits. A loop over them mispredicts its end whenever code and data alternate,
 * which in a trace is every few lines, so with SSE2 they are read all at once. */
#ifndef LINEFILL_CAPTURE_TRACE_HEX_H
#define LINEFILL_CAPTURE_TRACE_HEX_H

#include <glib.h>
#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { HEX_LOOK_AHEAD = 16 }; /* bytes that may be read, however few of them are digits */

/* Returns how many digits there are, up to 16. With none, `number` means nothing. */
static inline unsigned hex_read(const char *text, uint64_t *number)
{
#ifdef __SSE2__
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint16_t pairs __attribute__((vector_size(16)));
    bytes all = (bytes)_mm_loadu_si128((const __m128i *)text);
    bytes is_figure = (bytes)(all - '0' < 10), is_letter = (bytes)((all | ('a' - 'A')) - 'a' < 6);
    unsigned count = __builtin_ctz(~_mm_movemask_epi8((__m128i)(is_figure | is_letter)));
    /* A letter's low bits are 9 short of its value. */
    pairs digits = (pairs)((all + (is_letter & 9)) & 0xf);
    __m128i joined = (__m128i)((digits << 4 | digits >> 8) & 0xff);
    *number = GUINT64_FROM_BE(_mm_packus_epi16(joined, joined)[0]) >> (-4 * count % 64);
#else
    unsigned count = 0;
    for (*number = 0; count < HEX_LOOK_AHEAD && g_ascii_isxdigit(text[count]); count++)
        *number = *number << 4 | ((text[count] + (text[count] > '9' ? 9 : 0)) & 0xf);
#endif
    return count;
}

#endif
