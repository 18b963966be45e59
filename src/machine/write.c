#include "machine/file.h"

#include "base/text.h"
#include "machine/value.h"

#include <string.h>

enum { NOTE_COLUMN = 30 };

static char *shown_value(const struct machine *machine, enum section section, const struct key *key)
{
    const void *field = (const char *)machine + key_offset(section, key);
    /* Unlike a number, `full` stays right when someone changes the size. */
    if (key->kind == VALUE_WAYS && *(const uint32_t *)field == section_slots(machine, section))
        return g_strdup("full");
    return value_format(key, field);
}

static void append_key(GString *out, const char *name, const char *value, const char *note)
{
    g_autofree char *line = g_strdup_printf("%s = %s", name, value);
    g_autofree char *printable = text_printable(note ? note : "");
    if (*printable)
        g_string_append_printf(out, "%-*s # %s\n", NOTE_COLUMN - 1, line, printable);
    else
        g_string_append_printf(out, "%s\n", line);
}

static void append_section(GString *out, const struct machine *machine, enum section section,
                           const struct machine_draft *draft)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (const struct key *key = section_keys(section); key->name; key++) {
        const struct statement *given = draft ? draft_get(draft, section, key->name) : NULL;
        /* A copy that someone edits should go by its own file's name. */
        bool is_unstated_label = given && !given->text && key->kind == VALUE_TEXT;
        if (!key_applies(machine, section, key) || is_unstated_label)
            continue;
        g_autofree char *value = shown_value(machine, section, key);
        append_key(body, key->name, value, !given ? NULL : given->text ? given->note : "default");
    }
    if (body->len)
        g_string_append_printf(out, "%s[%s]\n%s", out->len ? "\n" : "", section_name(section),
                               body->str);
}

static char *format(const struct machine *machine, const struct machine_draft *draft)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) heading = g_strsplit(draft && draft->heading ? draft->heading : "", "\n", -1);
    for (char **line = heading; *line && **line; line++) {
        g_autofree char *printable = text_printable(*line);
        g_string_append_printf(out, "%s\n", printable);
    }
    for (enum section section = 0; section < SECTION_COUNT; section++)
        if (section_exists(machine, section))
            append_section(out, machine, section, draft);
    return g_string_free(out, FALSE);
}

char *machine_format(const struct machine *machine)
{
    return format(machine, NULL);
}

char *draft_format(const struct machine_draft *draft, GError **error)
{
    struct machine machine;
    return draft_finish(draft, &machine, error) ? format(&machine, draft) : NULL;
}
