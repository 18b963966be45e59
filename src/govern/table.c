#include "govern/table.h"

#include "base/error.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum column { WORKLOAD, MHZ, CYCLES, INSTRUCTIONS, MISSES, WATTS, COLUMNS };

/* The ranges are wider than any CPU, and within what the policy accepts as a measurement. */
static const struct {
    const char *name;
    double least, most;
} columns[COLUMNS] = {
    [WORKLOAD] = {"workload", 0, 0},  [MHZ] = {"mhz", 10, 1e5},
    [CYCLES] = {"cycles", 1e3, 1e12}, [INSTRUCTIONS] = {"instructions", 1e3, 1e12},
    [MISSES] = {"misses", 0, 1e12},   [WATTS] = {"watts", 1e-6, 1e5},
};

/* A title or notes may stand above the header, but not this many lines of them. */
enum { MAX_LINES_ABOVE_HEADER = 100 };

struct header {
    unsigned line;
    char separator;
    unsigned width, found;
    int position[COLUMNS]; /* -1 if missing */
    const char *repeated;
};

static char *read_text(const char *path, GError **error)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        error_set(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    const size_t limit = (size_t)TABLE_MAX_MIB << 20;
    char block[BUFSIZ];
    while (text->len <= limit && !feof(file) && !ferror(file))
        g_string_append_len(text, block, fread(block, 1, sizeof block, file));
    int cause = ferror(file) ? errno : 0;
    fclose(file);

    if (cause)
        error_set(error, "cannot read %s: %s", path, g_strerror(cause));
    else if (text->len > limit)
        error_set(error, "%s is over the limit of %d MiB for a table", path, TABLE_MAX_MIB);
    else if (!g_utf8_validate_len(text->str, text->len, NULL))
        error_set(error, "%s is not UTF-8 text; save it as CSV in UTF-8", path);
    else /* Compatibility form: no-break spaces become plain ones. */
        return g_utf8_normalize(text->str, text->len, G_NORMALIZE_NFKC);
    return NULL;
}

/* Cuts the next line off `*rest`, whichever way it ends. NULL after the last. */
static char *next_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    char *end = line;
    while (*end && *end != '\r' && *end != '\n')
        end++;
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    return line;
}

/* A line's cells, unquoted and trimmed, without the empty ones at its end. */
static GPtrArray *split_cells(const char *line, char separator)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) cell = g_string_new(NULL);
    bool quoted = false, begun = false;
    unsigned filled = 0;
    for (const char *c = line;; c++) {
        if (!*c || (*c == separator && !quoted)) {
            char *text = g_strstrip(g_strdup(cell->str));
            g_ptr_array_add(cells, text);
            filled = *text ? cells->len : filled;
            g_string_truncate(cell, 0);
            begun = false;
            if (!*c)
                break;
        } else if (*c == '"' && quoted && c[1] == '"') {
            g_string_append_c(cell, *c++);
        } else if (*c == '"' && (quoted || !begun)) {
            quoted = !quoted;
        } else {
            g_string_append_c(cell, *c);
            begun |= *c != ' ';
        }
    }
    g_ptr_array_set_size(cells, filled);
    return cells;
}

static struct header as_header(const char *line, unsigned number, char separator)
{
    g_autoptr(GPtrArray) cells = split_cells(line, separator);
    struct header header = {.line = number, .separator = separator, .width = cells->len};
    for (int column = 0; column < COLUMNS; column++) {
        header.position[column] = -1;
        for (unsigned i = 0; i < cells->len; i++) {
            if (g_ascii_strcasecmp(cells->pdata[i], columns[column].name) != 0)
                continue;
            if (header.position[column] >= 0)
                header.repeated = columns[column].name;
            else
                header.found++;
            header.position[column] = i;
        }
    }
    return header;
}

static bool refuse_header(const char *path, const struct header *header, GError **error)
{
    const char *needed = "workload, mhz, cycles, instructions, misses and watts";
    if (!header->found)
        return failure(error,
                       "%s has no header; a table needs the columns %s, separated by "
                       "commas, semicolons or tabs",
                       path, needed);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (int column = 0; column < COLUMNS; column++)
        if (header->position[column] < 0)
            g_string_append_printf(missing, "%s'%s'", missing->len ? " or " : "",
                                   columns[column].name);
    return failure(error, "%s:%u: the header has no column %s", path, header->line, missing->str);
}

/* Reads up to the first line that names every column. Failing that, blames the nearest miss. */
static bool find_header(const char *path, char **rest, struct header *best, GError **error)
{
    *best = (struct header){0};
    const char *line;
    for (unsigned number = 1; best->found < COLUMNS; number++) {
        if (number > MAX_LINES_ABOVE_HEADER || !(line = next_line(rest)))
            return refuse_header(path, best, error);
        for (const char *separator = ",;\t|"; *separator; separator++) {
            struct header header = as_header(line, number, *separator);
            if (header.found > best->found)
                *best = header;
        }
    }
    if (best->repeated)
        return failure(error, "%s:%u: two columns are named '%s'", path, best->line,
                       best->repeated);
    return true;
}

/* 1,800 or 1.800: a thousand and more to some, under two to others. */
static bool could_be_grouped(const char *text)
{
    size_t whole = strspn(text, "0123456789");
    return whole >= 1 && whole <= 3 && text[0] != '0' && strlen(text) == whole + 4 &&
           strchr(".,", text[whole]) && strspn(text + whole + 1, "0123456789") == 3;
}

static bool parse_number(const char *text, enum column column, double *value, GError **error)
{
    const char *name = columns[column].name;
    if (!*text)
        return failure(error, "%s is empty", name);
    /* No CPU draws a kilowatt, so watts have no thousands to separate. */
    if (column != WATTS && could_be_grouped(text))
        return failure(error, "%s '%s' is ambiguous; write it without a thousands separator", name,
                       text);
    g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
    char *end;
    *value = g_ascii_strtod(plain, &end);
    if (*end || isnan(*value))
        return failure(error,
                       "%s '%s' is not a plain number; leave out units and thousands "
                       "separators",
                       name, text);
    if (*value < columns[column].least || *value > columns[column].most)
        return failure(error, "%s is %s, but must be from %g to %g%s", name, text,
                       columns[column].least, columns[column].most,
                       column == MHZ || column == WATTS ? "" : " a second");
    return true;
}

static const char *cell_of(const GPtrArray *cells, const struct header *header, enum column column)
{
    unsigned position = header->position[column];
    return position < cells->len ? cells->pdata[position] : "";
}

static bool parse_row(const GPtrArray *cells, const struct header *header, struct measurement *row,
                      GError **error)
{
    if (cells->len > header->width)
        return failure(error,
                       "%u cells under a header of %u; quote any cell that holds the "
                       "separator",
                       cells->len, header->width);
    if (!*cell_of(cells, header, WORKLOAD))
        return failure(error, "workload is empty; name it on every row");
    double value[COLUMNS];
    for (enum column column = MHZ; column < COLUMNS; column++)
        if (!parse_number(cell_of(cells, header, column), column, &value[column], error))
            return false;
    *row = (struct measurement){lround(value[MHZ] * 1000), value[CYCLES], value[INSTRUCTIONS],
                                value[MISSES], value[WATTS]};
    return true;
}

static bool add_step(struct workload *workload, const struct measurement *row, GError **error)
{
    unsigned step = 0;
    while (step < workload->steps && workload->at[step].khz < row->khz)
        step++;
    if (step < workload->steps && workload->at[step].khz == row->khz)
        return failure(error, "a second row for %s at %g MHz; keep one, or their mean",
                       workload->name, row->khz / 1e3);
    if (workload->steps == POLICY_MAX_STEPS)
        return failure(error, "%s is over the limit of %d frequencies", workload->name,
                       POLICY_MAX_STEPS);
    memmove(&workload->at[step + 1], &workload->at[step], (workload->steps - step) * sizeof *row);
    workload->at[step] = *row;
    workload->steps++;
    return true;
}

static bool add_row(GPtrArray *workloads, GHashTable *by_name, const struct header *header,
                    const char *line, GError **error)
{
    g_autoptr(GPtrArray) cells = split_cells(line, header->separator);
    /* Tables that were joined end to end repeat their header. */
    if (!cells->len || line[0] == '#' ||
        g_ascii_strcasecmp(cell_of(cells, header, MHZ), columns[MHZ].name) == 0)
        return true;
    struct measurement row;
    if (!parse_row(cells, header, &row, error))
        return false;
    const char *name = cell_of(cells, header, WORKLOAD);
    struct workload *workload = g_hash_table_lookup(by_name, name);
    if (!workload) {
        if (workloads->len == TABLE_MAX_WORKLOADS)
            return failure(error, "over the limit of %d workloads", TABLE_MAX_WORKLOADS);
        workload = g_new0(struct workload, 1);
        workload->name = g_strdup(name);
        g_ptr_array_add(workloads, workload);
        g_hash_table_insert(by_name, workload->name, workload);
    }
    return add_step(workload, &row, error);
}

static void free_workload(void *pointer)
{
    struct workload *workload = pointer;
    g_free(workload->name);
    g_free(workload);
}

/* A workload with one row is most often a misspelt name, and leaves nothing to choose. */
static bool check_workloads(const char *path, const GPtrArray *workloads, GError **error)
{
    if (!workloads->len)
        return failure(error, "%s has no rows under its header", path);
    for (unsigned i = 0; i < workloads->len; i++) {
        const struct workload *workload = workloads->pdata[i];
        if (workload->steps < 2)
            return failure(error,
                           "%s: '%s' has a row at %g MHz only; a workload needs two "
                           "frequencies or more",
                           path, workload->name, workload->at[0].khz / 1e3);
    }
    return true;
}

GPtrArray *table_read(const char *path, GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text)
        return NULL;
    char *rest = g_str_has_prefix(text, "\uFEFF") ? g_utf8_next_char(text) : text;
    struct header header;
    if (!find_header(path, &rest, &header, error))
        return NULL;

    g_autoptr(GPtrArray) workloads = g_ptr_array_new_with_free_func(free_workload);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const char *line;
    for (unsigned number = header.line + 1; (line = next_line(&rest)); number++) {
        if (!add_row(workloads, by_name, &header, line, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return NULL;
        }
    }
    return check_workloads(path, workloads, error) ? g_steal_pointer(&workloads) : NULL;
}
