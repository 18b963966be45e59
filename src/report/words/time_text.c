#include "report/words/time_text.h"

#include "report/views/figures.h"

#include <string.h>

enum { MOST_CAUSES = 6 }; /* of the kernel's time; they fit on a line or two */

static const double WORTH_NAMING = 0.005; /* of the time; less is written as 0% */
static const double MUCH = 0.1;           /* of the time: enough to need a sentence of its own */

struct use {
    const char *name, *verb;
    bool is_measured;
    double share;
};

static int largest_first(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

/* With no window, no user time could have been explained, and that needs no word. */
static GArray *uses_of(const struct summary *summary)
{
    const struct time_base *time = &summary->time;
    const uint64_t *total = summary->profile->total.values;
    const struct use all[] = {
        {"the kernel", "takes", true, time->kernel},
        {"memory", "takes", false, time->waiting},
        {"computing", "takes", false, time_share(time, (double)total[METRIC_COMPUTE_CYCLES])},
        {"mispredicted branches", "take", false,
         time_share(time, (double)total[METRIC_BRANCH_CYCLES])},
        {"user code", "takes", true, time->is_modelled ? 0 : time->unexplained}};
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(struct use));
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].share >= WORTH_NAMING)
            g_array_append_val(uses, all[i]);
    g_array_sort(uses, largest_first);
    return uses;
}

static void begin_sentence(GString *text)
{
    g_string_append(text, text->len > 0 ? ". " : "");
}

static const char *whole_name(const struct time_base *time)
{
    return time->apart.mostly_waits ? "its CPU time" : "the time";
}

static void append_uses(GString *text, const struct summary *summary)
{
    const struct time_base *time = &summary->time;
    g_autoptr(GArray) uses = uses_of(summary);
    for (guint i = 0; i < uses->len; i++) {
        const struct use *use = &g_array_index(uses, struct use, i);
        struct short_text share = figure_part(time, use->is_measured, use->share);
        if (i > 0) {
            g_string_append_printf(text, "%s %s %s", i + 1 < uses->len ? "," : " and", use->name,
                                   share.text);
            continue;
        }
        begin_sentence(text);
        g_string_append_printf(text, "%c%s %s %s of %s", g_ascii_toupper(*use->name), use->name + 1,
                               use->verb, share.text, whole_name(time));
    }
}

static void append_gap(GString *text, const struct time_base *time, double share, const char *what)
{
    if (share < WORTH_NAMING)
        return;
    bool is_first = !strstr(text->str, whole_name(time));
    begin_sentence(text);
    g_string_append_printf(text, "%s%s%s %s", figure_share(share).text, is_first ? " of " : "",
                           is_first ? whole_name(time) : "", what);
}

/* The part that is the limit comes first. */
static char *measured_headline(const struct summary *summary)
{
    const struct time_base *time = &summary->time;
    enum limit limit = summary->verdict.limit;
    const struct {
        enum limit limit;
        double share;
        const char *what;
    } gaps[] = {{LIMIT_UNEXPLAINED, time->is_modelled ? time->unexplained : 0, "is unexplained"},
                {LIMIT_UNSAMPLED, time->unsampled, "was not sampled"}};
    GString *text = g_string_new(NULL);
    if (limit == LIMIT_BLOCKED)
        g_string_printf(text, "The program mostly waits: it is blocked for %s of the elapsed time",
                        figure_share(time->apart.idle_share).text);
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (gaps[i].limit == limit)
            append_gap(text, time, gaps[i].share, gaps[i].what);
    append_uses(text, summary);
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (gaps[i].limit != limit)
            append_gap(text, time, gaps[i].share, gaps[i].what);
    return g_string_free(text, FALSE);
}

char *headline_text(const struct summary *summary)
{
    if (summary->verdict.limit == LIMIT_UNKNOWN)
        return NULL;
    if (summary->time.is_measured)
        return measured_headline(summary);
    return g_strdup_printf("Waiting for memory %s of the time",
                           figure_share(summary->time.waiting).text);
}

static char *kernel_sentence(const struct summary *summary)
{
    const GArray *causes = summary->kernel.causes;
    GString *text = g_string_new("In the kernel:");
    double rest = summary->time.kernel;
    guint named = 0;
    for (; named < MIN(causes->len, MOST_CAUSES); named++) {
        const struct kernel_cost *cause = kernel_cost_at(causes, named);
        double share = time_share(&summary->time, cause->cycles);
        if (share < WORTH_NAMING)
            break;
        g_string_append_printf(text, "%s %s %s", named ? "," : "", kernel_cost_name(cause),
                               figure_share(share).text);
        rest -= share;
    }
    if (named == 0)
        g_string_append(text, " the profile does not say what it did");
    else if (rest >= WORTH_NAMING)
        g_string_append_printf(text, ", other or unknown work %s", figure_share(rest).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static char *unexplained_sentence(const struct time_base *time)
{
    GString *text = g_string_new("The unexplained time is in code that no window ran, or that is "
                                 "slower than the model says. Its cause is not known.");
    if (time->measured_rate > 0)
        g_string_append_printf(text, " The code that windows ran does %.*f instructions a cycle.",
                               time->measured_rate < 0.1 ? 2 : 1, time->measured_rate);
    return g_string_free(text, FALSE);
}

GPtrArray *measured_time_sentences(const struct summary *summary)
{
    const struct time_base *time = &summary->time;
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    if (time->kernel >= MUCH)
        g_ptr_array_add(sentences, kernel_sentence(summary));
    if (time->unexplained >= MUCH && time->is_modelled)
        g_ptr_array_add(sentences, unexplained_sentence(time));
    if (time->unsampled >= MUCH)
        g_ptr_array_add(sentences,
                        g_strdup("The kernel charged the unsampled time to the program or its "
                                 "children, but no sample says where it went."));
    if (time->apart.idle_share >= MUCH && !time->apart.mostly_waits)
        g_ptr_array_add(sentences, g_strdup_printf("These are shares of the CPU time. The program "
                                                   "is also blocked for %s of the elapsed time.",
                                                   figure_share(time->apart.idle_share).text));
    return sentences;
}
