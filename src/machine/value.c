#include "machine/value.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024.0
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* Slower links than these would overflow the model's clock. */
#define MIN_BYTES_PER_SECOND 1e6
#define MIN_BYTES_PER_CYCLE 1e-3
#define MAX_BYTES_PER_SECOND 1e15

struct unit {
    const char *spellings; /* folded, between bars; "||" takes a bare number */
    double scale;
    bool follows_clock;
};

static const struct unit plain_units[] = {{"||", 1, false}, {0}};
static const struct unit way_units[] = {{"||way|ways|", 1, false}, {0}};
static const struct unit share_units[] = {{"||", 1, false}, {"|%|", 0.01, false}, {0}};
static const struct unit cycle_units[] = {{"||c|cycle|cycles|", 1, true}, {0}};
static const struct unit time_units[] = {{"||c|cycle|cycles|", 1, true},
                                         {"|ns|", 1, false},
                                         {"|us|μs|", 1e3, false},
                                         {"|ms|", 1e6, false},
                                         {0}};
static const struct unit clock_units[] = {{"||hz|", 1, false},
                                          {"|khz|", 1e3, false},
                                          {"|m|mhz|", 1e6, false},
                                          {"|g|ghz|", 1e9, false},
                                          {0}};
static const struct unit size_units[] = {{"||b|byte|bytes|", 1, false},
                                         {"|k|kb|kib|", KIB, false},
                                         {"|m|mb|mib|", MIB, false},
                                         {"|g|gb|gib|", GIB, false},
                                         {0}};
static const struct unit rate_units[] = {{"|b/c|b/cycle|bytes/cycle|", 1, true},
                                         {"|b/s|", 1, false},
                                         {"|mb/s|", 1e6, false},
                                         {"|gb/s|", 1e9, false},
                                         {"|tb/s|", 1e12, false},
                                         {"|mib/s|", MIB, false},
                                         {"|gib/s|", GIB, false},
                                         {0}};

static const struct {
    const struct unit *units;
    const char *expected;
    bool whole;
    const char *zero_words; /* that stand for 0, whatever the key's least value */
} numbers[] = {
    [VALUE_COUNT] = {plain_units, "a whole number", true, ""},
    [VALUE_WAYS] = {way_units, "a whole number, or full", true, "|full|fullyassociative|"},
    [VALUE_LINE] = {size_units, "a number of bytes, such as 64", true, ""},
    [VALUE_SIZE] = {size_units, "a size, such as 32K or 2M", true, "|none|"},
    [VALUE_CYCLES] = {cycle_units, "a number of cycles", false, ""},
    [VALUE_CLOCK] = {clock_units, "a frequency, such as 3GHz", false, ""},
    [VALUE_SHARE] = {share_units, "a share, such as 4%", false, ""},
    [VALUE_DURATION] = {time_units, "cycles or a time, such as 12 or 80ns", false, ""},
    [VALUE_BANDWIDTH] = {rate_units, "a rate, such as 6GB/s or 32B/cycle, or none", false,
                         "|none|unlimited|0|"},
};

/* "Next line" and "next-line" both become "|nextline|", to be looked for between bars. */
static char *folded(const char *text)
{
    GString *out = g_string_new("|");
    for (; *text; text++)
        if (!strchr(" \t-_", *text))
            g_string_append_c(out, *text == '|' ? '?' : g_ascii_tolower(*text));
    return g_string_free(g_string_append_c(out, '|'), FALSE);
}

static bool is_among(const char *text, const char *spellings)
{
    g_autofree char *word = folded(text);
    return strstr(spellings, word) != NULL;
}

/* ---- Writing ---- */

static char *with_unit(double amount, const char *unit)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.15g", amount), unit, NULL);
}

static char *format_amount(enum value_kind kind, double amount)
{
    if (kind == VALUE_CLOCK)
        return amount >= 1e9 ? with_unit(amount / 1e9, "GHz") : with_unit(amount / 1e6, "MHz");
    if (kind == VALUE_SHARE)
        return with_unit(amount * 100, "%");
    if (kind == VALUE_SIZE && amount > 0 && fmod(amount, KIB) == 0)
        return fmod(amount, MIB) == 0 ? with_unit(amount / MIB, "M") : with_unit(amount / KIB, "K");
    return with_unit(amount, "");
}

static char *format_bandwidth(const struct bandwidth *rate)
{
    if (rate->bytes_per_cycle > 0)
        return with_unit(rate->bytes_per_cycle, "B/cycle");
    return rate->bytes_per_second > 0 ? with_unit(rate->bytes_per_second / 1e9, "GB/s")
                                      : g_strdup("none");
}

static const char *const *choices_of(const struct key *key)
{
    static const char *const no_yes[] = {"no", "yes", NULL};
    return key->choices ? key->choices : no_yes;
}

char *value_format(const struct key *key, const void *field)
{
    const struct duration *duration = field;
    switch (key->kind) {
    case VALUE_TEXT:
        return g_strdup(field);
    case VALUE_NAME:
        return g_strdup(*(const char *)field ? field : "none");
    case VALUE_FLAG:
        return g_strdup(choices_of(key)[*(const bool *)field]);
    case VALUE_CHOICE:
        return g_strdup(key->choices[*(const unsigned *)field]);
    case VALUE_COUNT:
    case VALUE_WAYS:
    case VALUE_LINE:
        return format_amount(key->kind, *(const uint32_t *)field);
    case VALUE_SIZE:
        return format_amount(key->kind, *(const uint64_t *)field);
    case VALUE_DURATION:
        return duration->ns > 0 ? with_unit(duration->ns, "ns") : with_unit(duration->cycles, "");
    case VALUE_BANDWIDTH:
        return format_bandwidth(field);
    default:
        return format_amount(key->kind, *(const double *)field);
    }
}

/* ---- Reading ---- */

/* Text is a label, so what a file could not hold is replaced or cut, not refused. */
static void parse_text(const struct key *key, const char *text, char *field)
{
    g_autofree char *label = g_strdelimit(text_printable(text), "#;\"", '_');
    size_t length = MIN(strlen(label), (size_t)key->max);
    while ((label[length] & 0xc0) == 0x80)
        length--;
    label[length] = '\0';
    strncpy(field, g_strstrip(label), (size_t)key->max + 1);
}

static bool parse_name(const struct key *key, const char *text, char *field, GError **error)
{
    g_autofree char *name = g_ascii_strdown(text, -1);
    if (name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-")] || strlen(name) > key->max)
        return failure(error, "expected a name such as zen3, or none, not '%s'", text);
    parse_text(key, strcmp(name, "none") == 0 ? "" : name, field);
    return true;
}

/* Other words for the same thing. */
static const char *synonyms(const char *choice)
{
    static const char *const table[][2] = {
        {"yes", "|true|on|1|y|"},    {"no", "|false|off|0|n|"},
        {"back", "|writeback|"},     {"through", "|writethrough|"},
        {"none", "|no|off|"},        {"off", "|no|none|"},
        {"exclusive", "|victim|"},   {"plru", "|treeplru|pseudolru|"},
        {"non-inclusive", "|none|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (strcmp(choice, table[i][0]) == 0)
            return table[i][1];
    return "";
}

static bool parse_choice(const struct key *key, const char *text, void *field, GError **error)
{
    const char *const *choices = choices_of(key);
    for (unsigned i = 0; choices[i]; i++) {
        g_autofree char *spelling = folded(choices[i]);
        if (!is_among(text, spelling) && !is_among(text, synonyms(choices[i])))
            continue;
        if (key->kind == VALUE_FLAG)
            *(bool *)field = i;
        else
            *(unsigned *)field = i;
        return true;
    }
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    return failure(error, "expected one of %s, not '%s'", listed, text);
}

/* Keeps as many digits as are written back, so that a value survives any number of round trips. */
static double as_written(double amount)
{
    g_autofree char *digits = with_unit(amount, "");
    return g_ascii_strtod(digits, NULL);
}

static const struct unit *read_amount(enum value_kind kind, const char *text, double *amount)
{
    char *rest;
    double number = g_ascii_strtod(text, &rest);
    if (rest == text || !isfinite(number))
        return NULL;
    for (const struct unit *unit = numbers[kind].units; unit->spellings; unit++)
        if (is_among(rest, unit->spellings)) {
            *amount = as_written(number * unit->scale) + 0.0; /* never -0 */
            return unit;
        }
    return NULL;
}

static bool check_limits(const struct key *key, const char *text, double amount, bool follows_clock,
                         GError **error)
{
    if (key->kind == VALUE_BANDWIDTH) {
        double least = follows_clock ? MIN_BYTES_PER_CYCLE : MIN_BYTES_PER_SECOND;
        return amount == 0 || (amount >= least && amount <= MAX_BYTES_PER_SECOND) ||
               failure(error, "'%s' is outside 1MB/s to 1000TB/s", text);
    }
    if (amount >= key->min && amount <= key->max)
        return true;
    g_autofree char *least = format_amount(key->kind, key->min);
    g_autofree char *most = format_amount(key->kind, key->max);
    return failure(error, "'%s' is outside %s to %s", text, least, most);
}

static void store_amount(enum value_kind kind, double amount, bool follows_clock, void *field)
{
    if (kind == VALUE_SIZE)
        *(uint64_t *)field = amount;
    else if (numbers[kind].whole)
        *(uint32_t *)field = amount;
    else if (kind == VALUE_DURATION)
        *(struct duration *)field =
            (struct duration){amount * follows_clock, amount * !follows_clock};
    else if (kind == VALUE_BANDWIDTH)
        *(struct bandwidth *)field =
            (struct bandwidth){amount * follows_clock, amount * !follows_clock};
    else
        *(double *)field = amount;
}

static bool parse_number(const struct key *key, const char *text, void *field, GError **error)
{
    if (is_among(text, numbers[key->kind].zero_words)) {
        store_amount(key->kind, 0, false, field);
        return true;
    }
    double amount = 0;
    const struct unit *unit = read_amount(key->kind, text, &amount);
    if (!unit || (numbers[key->kind].whole && amount != floor(amount)))
        return failure(error, "expected %s, not '%s'%s", numbers[key->kind].expected, text,
                       strchr(text, ',') ? "; write numbers without commas" : "");
    if (!check_limits(key, text, amount, unit->follows_clock, error))
        return false;
    store_amount(key->kind, amount, unit->follows_clock, field);
    return true;
}

bool value_parse(const struct key *key, const char *text, void *field, GError **error)
{
    switch (key->kind) {
    case VALUE_TEXT:
        parse_text(key, text, field);
        return true;
    case VALUE_NAME:
        return parse_name(key, text, field, error);
    case VALUE_FLAG:
    case VALUE_CHOICE:
        return parse_choice(key, text, field, error);
    default:
        return parse_number(key, text, field, error);
    }
}
