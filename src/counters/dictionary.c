#include "counters/dictionary.h"

#include "base/error.h"
#include "base/paths.h"
#include "counters/table_file.h"

#include <string.h>

const char *const ingredient_names[] = {"stores", "prefetches", "speculation"};
const char *const answer_names[] = {"no", "unknown", "yes", NULL};

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(struct event_table *const *)a)->name,
                      (*(struct event_table *const *)b)->name);
}

GPtrArray *dictionary_load(const char *folder, GError **error)
{
    g_autofree char *path = folder ? g_strdup(folder) : paths_data("events");
    g_autoptr(GDir) files = g_dir_open(path, 0, error);
    if (!files)
        return NULL;
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(table_free);
    for (const char *file; (file = g_dir_read_name(files));) {
        if (!g_str_has_suffix(file, ".ini"))
            continue;
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(".ini"));
        struct event_table *table = table_file_read(path, name, error);
        if (!table)
            return NULL;
        g_ptr_array_add(tables, table);
    }
    g_ptr_array_sort(tables, by_name);
    return g_steal_pointer(&tables);
}

static char *letters_and_digits(const char *text)
{
    GString *kept = g_string_new(NULL);
    for (; *text; text++)
        if (g_ascii_isalnum(*text))
            g_string_append_c(kept, g_ascii_tolower(*text));
    return g_string_free(kept, false);
}

static bool answers_to(const struct event_table *table, const char *wanted)
{
    g_autofree char *whole = letters_and_digits(table->name);
    g_autofree char *with_vendor = g_strconcat(table->vendor, whole, NULL);
    const char *last_word = strrchr(table->name, '-');
    return strcmp(wanted, whole) == 0 || g_ascii_strcasecmp(wanted, with_vendor) == 0 ||
           (last_word && strcmp(wanted, last_word + 1) == 0);
}

const struct event_table *dictionary_find(const GPtrArray *tables, const char *name, GError **error)
{
    g_autofree char *wanted = letters_and_digits(name);
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < tables->len; i++) {
        const struct event_table *table = tables->pdata[i];
        if (answers_to(table, wanted))
            return table;
        g_string_append_printf(names, "%s%s", i ? ", " : "", table->name);
    }
    error_set(error, "there is no event table for '%s'. There are: %s", name, names->str);
    return NULL;
}

const struct event_table *dictionary_match(const GPtrArray *tables, const char *identity)
{
    const struct event_table *found = NULL;
    for (unsigned i = 0; i < tables->len; i++) {
        const struct event_table *table = tables->pdata[i];
        if ((!found || found->fallback) && g_regex_match(table->match, identity, 0, NULL))
            found = table;
    }
    return found;
}

const struct event *table_event(const struct event_table *table, const char *name)
{
    /* libpfm4 and PAPI put a colon where the vendors put a dot. */
    g_autofree char *dotted = g_strdelimit(g_strdup(name), ":", '.');
    for (unsigned i = 0; i < table->events->len; i++) {
        const struct event *event = table->events->pdata[i];
        if (g_ascii_strcasecmp(event->name, dotted) == 0)
            return event;
    }
    return NULL;
}

const struct event *table_event_by_config(const struct event_table *table, uint64_t config)
{
    for (unsigned i = 0; i < table->events->len; i++) {
        const struct event *event = table->events->pdata[i];
        if (!event->unit && event_config(event) == config)
            return event;
    }
    return NULL;
}

const struct alias *table_alias(const struct event_table *table, const char *name)
{
    for (unsigned i = 0; i < table->aliases->len; i++) {
        const struct alias *alias = table->aliases->pdata[i];
        if (g_ascii_strcasecmp(alias->name, name) == 0)
            return alias;
    }
    return NULL;
}

bool alias_uses(const struct alias *alias, const struct event *event)
{
    for (unsigned i = 0; i < alias->events->len; i++)
        if (g_ascii_strcasecmp(sum_term(alias->events, i)->name, event->name) == 0)
            return true;
    return false;
}

bool raw_code_parse(const char *text, uint64_t *code)
{
    const char *digits = text + (g_ascii_tolower(*text) == 'r');
    if (g_ascii_strncasecmp(digits, "0x", 2) == 0)
        digits += 2;
    guint64 value;
    if (digits == text || !g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &value, NULL))
        return false;
    *code = value;
    return true;
}
