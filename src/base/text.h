/* Numbers and users' text, as a terminal should show them. */
#ifndef LINEFILL_BASE_TEXT_H
#define LINEFILL_BASE_TEXT_H

#include <stdint.h>

/* Returned by value, so that a call can stand in a printf argument: text_count(n).text */
struct short_text {
    char text[24];
};

/* Three significant digits: "512", "88.6 M". */
struct short_text text_count(double count);

/* "64 B", "48 MiB". */
struct short_text text_bytes(uint64_t bytes);

/* "1.39 ns", "450 ms". */
struct short_text text_seconds(double seconds);

/* Valid UTF-8 with '?' for each control character, so it cannot drive a terminal. Caller frees. */
char *text_printable(const char *text);

#endif
