#include "report/text/summary.h"

#include "report/text/grid.h"
#include "report/text/heading.h"
#include "report/text/hotspots.h"
#include "report/views/figures.h"
#include "report/views/label.h"
#include "report/words/time_text.h"
#include "report/words/verdict_text.h"
#include "symbols/elf/held_files.h"

#include <string.h>

static void print_parts(const struct time_base *time, bool waits, const char *lead,
                        enum style style, const struct page *page)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct time_part *part = time->parts; part < time->parts + time->part_count; part++)
        if (part->is_wait == waits)
            g_string_append_printf(text, "%s%s %s", text->len ? "   " : ":  ", part->name,
                                   figure_part(time, part->is_measured, part->share).text);
    page_paragraph(page, style, 0, "%s%s", lead, text->str);
}

static void print_split(const struct time_base *time, const char *headline, const struct page *page)
{
    static const double WORTH_SPLITTING = 0.01; /* of the time */
    if (!time->is_measured) {
        print_parts(time, true, headline, STYLE_STRONG, page);
        print_parts(time, false, "The rest", STYLE_PLAIN, page);
        return;
    }
    page_paragraph(page, STYLE_STRONG, 0, "%s.", headline);
    if (time->waiting >= WORTH_SPLITTING)
        print_parts(time, true, "Waiting for memory", STYLE_PLAIN, page);
}

static void print_verdict(const struct summary *summary, const struct page *page)
{
    g_autofree char *headline = headline_text(summary), *limit = core_limit_text(&summary->verdict);
    g_autoptr(GPtrArray) sentences = measured_time_sentences(summary);
    g_ptr_array_extend_and_steal(sentences, time_apart_sentences(summary));
    if (headline)
        print_split(&summary->time, headline, page);
    for (guint i = 0; i < sentences->len; i++)
        page_paragraph(page, STYLE_PLAIN, 0, "%s", (char *)sentences->pdata[i]);
    if (headline || sentences->len > 0)
        page_gap(page);
    if (limit)
        page_paragraph(page, STYLE_PLAIN, 0, "%s The time goes to:", limit);
}

static const struct {
    unsigned tally;
    enum column_kind kind;
    const char *title;
} LEVEL_COLUMNS[] = {{TALLY_ACCESSES, COLUMN_NUMBER, "accesses"},
                     {TALLY_HITS, COLUMN_NUMBER, "=    hits"},
                     {TALLY_MERGED, COLUMN_NUMBER, "+  merged"},
                     {TALLY_MISSES, COLUMN_NUMBER, "+  misses"},
                     {TALLY_FILLS, COLUMN_DETAIL, "    fills"},
                     {TALLY_FILLS_BY + CAUSE_PREFETCH, COLUMN_DETAIL, "by prefetch"},
                     {TALLY_WRITEBACKS, COLUMN_DETAIL, "writebacks"}};

static void add_level(struct grid *grid, const struct profile *profile, const struct cost *cost,
                      enum level level, const char *suffix)
{
    grid_row(grid, STYLE_PLAIN);
    grid_cellf(grid, "  %s%s", level_name(level), suffix);
    for (size_t i = 0; i < G_N_ELEMENTS(LEVEL_COLUMNS); i++) {
        enum metric metric = level_metric(level, LEVEL_COLUMNS[i].tally);
        grid_cell(grid,
                  profile_has(profile, metric) ? figure_count(profile, cost, metric).text : NULL);
    }
}

/* Its misses would be taken for trips to memory, so the lines that it takes in get their own row.
 */
static void add_exclusive_level(struct grid *grid, const struct profile *profile, enum level level)
{
    struct cost requests = profile->total, victims = {0};
    victims.values[METRIC_INSTRUCTIONS] = requests.values[METRIC_INSTRUCTIONS]; /* so it is known */
    uint64_t *asked = &requests.values[level_metric(level, 0)];
    uint64_t *taken = &victims.values[level_metric(level, 0)];
    taken[TALLY_ACCESSES] = evicted_into(&requests, level, TALLY_ACCESSES_BY);
    taken[TALLY_MISSES] = evicted_into(&requests, level, TALLY_MISSES_BY);
    taken[TALLY_FILLS] = evicted_into(&requests, level, TALLY_FILLS_BY);
    taken[TALLY_HITS] = MIN(taken[TALLY_ACCESSES] - taken[TALLY_MISSES], asked[TALLY_HITS]);
    taken[TALLY_MERGED] = taken[TALLY_ACCESSES] - taken[TALLY_MISSES] - taken[TALLY_HITS];
    taken[TALLY_WRITEBACKS] = asked[TALLY_WRITEBACKS];
    for (unsigned tally = 0; tally < TALLY_COUNT; tally++)
        asked[tally] -= MIN(taken[tally], asked[tally]);
    add_level(grid, profile, &requests, level, " requests");
    add_level(grid, profile, &victims, level, " victims");
}

static void print_levels(const struct profile *profile, const struct page *page)
{
    struct grid *grid = grid_new();
    bool has_victims = false;
    grid_column(grid, COLUMN_TEXT, "");
    for (size_t i = 0; i < G_N_ELEMENTS(LEVEL_COLUMNS); i++)
        grid_column(grid, LEVEL_COLUMNS[i].kind, LEVEL_COLUMNS[i].title);
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        has_victims |= receives_victims(profile, level);
        if (receives_victims(profile, level))
            add_exclusive_level(grid, profile, level);
        else if (profile_has_level(profile, level))
            add_level(grid, profile, &profile->total, level, "");
    }
    grid_print(grid, page);
    if (has_victims)
        page_paragraph(
            page, STYLE_PLAIN, 2,
            "Victims are lines evicted from the level above: their misses fetch nothing.");
    page_gap(page);
}

static void print_missing_lines_hint(const struct profile *profile, const struct instruction *top,
                                     const struct page *page)
{
    const struct module *module = top->function->module;
    if (top->frame || !module->path || g_str_equal(module->path, VDSO_PATH) ||
        module->debug_unreadable)
        return;
    if (module->lines_skipped)
        page_paragraph(page, STYLE_PLAIN, 0, "%s took too little time for its lines to be read%s.",
                       label_module(module), profile->facts.recorded ? "" : "; --exact reads them");
    else
        page_paragraph(page, STYLE_PLAIN, 0,
                       "For source lines in %s, build it with -g or install its debug symbols.",
                       label_module(module));
}

/* The first place that is code; or NULL. */
static const struct instruction *top_of(const struct summary *summary)
{
    for (guint i = 0; i < summary->places->len; i++) {
        const struct ranked_place *place = summary->places->pdata[i];
        if (!function_is_placeless(place->instruction->function))
            return place->instruction;
    }
    return NULL;
}

/* Counts leave out the code that no window ran. If that is nearly all, they would read as zeros. */
static bool has_telling_counts(const struct summary *summary)
{
    static const double LEAST_EXPLAINED = 0.1;
    return !summary->profile->facts.recorded || summary->time.in_windows >= LEAST_EXPLAINED;
}

void summary_print(const struct summary *summary, const struct page *page)
{
    const struct instruction *top = top_of(summary);
    heading_print(summary, page);
    page_gap(page);
    print_verdict(summary, page);
    if (summary->places->len > 0)
        hotspots_print(summary, page);
    else
        page_paragraph(page, STYLE_PLAIN, 0, "No %s were counted.", metric_name(summary->order));
    page_gap(page);
    if (first_data_level(summary->profile) != LEVEL_MEMORY && has_telling_counts(summary))
        print_levels(summary->profile, page);
    if (top)
        print_missing_lines_hint(summary->profile, top, page);
    caveats_print(summary, page);
}

static char *shell_word(const char *word)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,:/@";
    return word[strspn(word, PLAIN)] ? g_shell_quote(word) : g_strdup(word);
}

/* Commands find the newest profile in this folder by themselves. */
static void print_next_steps(const char *path, const struct instruction *top,
                             const struct page *page)
{
    g_autofree char *word = shell_word(path);
    g_autofree char *where = strchr(path, '/') ? g_strconcat(" ", word, NULL) : g_strdup("");
    if (!top || function_is_unknown(top->function)) {
        page_paragraph(page, STYLE_PLAIN, 0, "Saved %s.  Next: linefill report%s --by instruction",
                       path, where);
        return;
    }
    g_autofree char *name = label_function(top->function), *function = shell_word(name);
    page_paragraph(page, STYLE_PLAIN, 0,
                   "Saved %s.  Next: linefill annotate%s %s  |  linefill report%s --format html",
                   path, where, function, where);
}

void summary_print_saved(const struct profile *profile, FILE *out)
{
    struct page page = page_of(out);
    g_autoptr(summary_t) summary = summary_new(profile);
    summary_print(summary, &page);
    const char *path = profile->paths->pdata[0];
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        print_next_steps(path, top_of(summary), &page);
}
