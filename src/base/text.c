#include "base/text.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

static struct short_text scaled(double value, double step, const char *const *units)
{
    while (fabs(value) >= step - 0.5 && units[1]) {
        value /= step;
        units++;
    }
    struct short_text out;
    snprintf(out.text, sizeof out.text, fabs(value) >= 99.95 ? "%.0f%s" : "%.3g%s", value, *units);
    return out;
}

struct short_text text_count(double count)
{
    return scaled(count, 1000, (const char *const[]){"", " k", " M", " G", " T", " P", NULL});
}

struct short_text text_bytes(uint64_t bytes)
{
    return scaled(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

struct short_text text_seconds(double seconds)
{
    return scaled(seconds * 1e9, seconds < 1000 ? 1000 : 1e9,
                  seconds < 1000 ? (const char *const[]){" ns", " us", " ms", " s", NULL}
                                 : (const char *const[]){" ns", " s", NULL});
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_iscntrl(character) ? '?' : character);
    }
    return g_string_free(out, FALSE);
}
