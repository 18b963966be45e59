/* The figures that the HTML page draws, as JSON. Only the scripts in data/html read it, so it is no
 * interface. Each part caps what it holds, and says how much it left out. */
#ifndef LINEFILL_REPORT_HTML_DATA_H
#define LINEFILL_REPORT_HTML_DATA_H

#include "report/formats.h"
#include "report/sources.h"

struct html_data {
    const struct profile *profile;
    enum metric order; /* what is capped keeps the most of this */
    GArray *metrics;   /* those that a cost holds */
    struct sources *sources;
};

/* The caller takes each result. */

json_t *html_describe(const struct report *report);

json_t *html_tables(const struct html_data *data);
json_t *html_listings(const struct html_data *data);
json_t *html_flame(const struct html_data *data);
json_t *html_layouts(const struct html_data *data);

/* An object from metrics' names to their values, without the zeros; and its cycles' margin,
 * its demand misses, and the level that served most of them. */
json_t *html_cost(const struct html_data *data, const struct cost *cost);

/* Where an instruction is: the ids of its function and file, its line, and words for those. */
json_t *html_place(const struct html_data *data, const struct instruction *instruction);

/* The same, with its address. */
json_t *html_exact_place(const struct html_data *data, const struct instruction *instruction);

/* As json_text, but cut short if it is too long to read. */
json_t *html_text(const char *text);

static inline json_t *html_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

#endif
