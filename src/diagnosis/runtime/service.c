#include "diagnosis/runtime/service.h"

#include "diagnosis/common/levels.h"
#include "diagnosis/common/user_code.h"

#include <string.h>

/* Of one function. */
struct part {
    double inside, all; /* cycles on the service's paths, and on any */
};

bool function_is_named(const struct function *function, const char *const *names)
{
    const char *name = function->name + strspn(function->name, "_");
    size_t length = strcspn(name, "(@");
    for (; *names; names++) {
        size_t stem = strcspn(*names, "*");
        if (strncmp(name, *names, stem) == 0 && ((*names)[stem] == '*' || stem == length))
            return true;
    }
    return false;
}

/* One line may be inlined into several functions. */
static guint hash_line(const void *call)
{
    const struct frame *own = frame_own(((const struct instruction *)call)->frame);
    return own ? own->line : place_hash(call);
}

gboolean source_lines_equal(const void *left, const void *right)
{
    const struct frame *a = frame_own(((const struct instruction *)left)->frame);
    const struct frame *b = frame_own(((const struct instruction *)right)->frame);
    return a && b ? a->file == b->file && a->line == b->line : place_equal(left, right);
}

static void add_to_line(GHashTable *lines, const struct instruction *line, double cycles)
{
    if (!line)
        return;
    double *sum = g_hash_table_lookup(lines, line);
    if (!sum)
        g_hash_table_insert(lines, (void *)line, sum = g_new0(double, 1));
    *sum += cycles;
}

static void follow_paths(const struct profile *profile, const char *const *names,
                         struct part *parts, GHashTable *lines, GHashTable *calls)
{
    /* By path: the one on which the service was entered. */
    g_autofree const struct call_path **entries =
        g_new0(const struct call_path *, profile->call_paths->len + 1);
    for (guint i = 0; i < profile->call_paths->len; i++) {
        const struct call_path *path = profile->call_paths->pdata[i];
        const struct call_path *entry = path->caller ? entries[path->caller->id] : NULL;
        if (!entry && function_is_named(path->function, names))
            entry = path;
        entries[path->id] = entry;
        struct part *part = &parts[path->function->id - 1];
        part->all += (double)path->cycles;
        if (!entry)
            continue;
        part->inside += (double)path->cycles;
        if (entry->call)
            g_hash_table_add(calls, (void *)entry->call);
        add_to_line(lines, user_call_on(entry), (double)path->cycles);
    }
}

static void add_costs(const struct profile *profile, const struct part *parts,
                      struct service *service)
{
    for (guint i = 0; i < profile->instructions->len; i++) {
        const struct instruction *instruction = profile->instructions->pdata[i];
        const struct part *part = &parts[instruction->function->id - 1];
        if (part->inside == 0)
            continue;
        struct cost cost = {0};
        cost_add_packed(&cost, instruction->cost);
        double share = part->inside / part->all;
        for (enum metric metric = 0; metric < METRIC_LEVELS; metric++)
            service->cost.values[metric] += (uint64_t)(share * (double)cost.values[metric]);
    }
}

/* Takes the costliest out of `lines`. Ties go by address, since a table has no order. */
static const struct instruction *take_costliest(GHashTable *lines, double *most)
{
    const struct instruction *best = NULL, *line;
    double *cycles;
    GHashTableIter each;
    g_hash_table_iter_init(&each, lines);
    while (g_hash_table_iter_next(&each, (void **)&line, (void **)&cycles)) {
        if (!best || *cycles > *most || (*cycles == *most && line->address < best->address)) {
            best = line;
            *most = *cycles;
        }
    }
    if (best)
        g_hash_table_remove(lines, best);
    return best;
}

static double count_calls(GHashTable *calls)
{
    g_autoptr(GList) all = g_hash_table_get_keys(calls);
    uint64_t count = 0;
    for (const GList *one = all; one; one = one->next)
        count += cost_value(((const struct instruction *)one->data)->cost, METRIC_INSTRUCTIONS);
    return (double)count;
}

/* Those of the lines in the same function as `line`. */
static double cycles_beside(GHashTable *lines, const struct instruction *line)
{
    g_autoptr(GList) all = g_hash_table_get_keys(lines);
    double cycles = 0;
    for (const GList *one = all; one; one = one->next)
        if (((const struct instruction *)one->data)->function == line->function)
            cycles += *(double *)g_hash_table_lookup(lines, one->data);
    return cycles;
}

struct fix service_fix(const struct service *service, enum fix_kind kind, double saving)
{
    return (struct fix){kind, .function_saving = saving * service->function_share,
                        .run_saving = saving};
}

struct service service_of(const struct profile *profile, const char *const *names)
{
    g_autofree struct part *parts = g_new0(struct part, profile->functions->len + 1);
    g_autoptr(GHashTable) lines =
        g_hash_table_new_full(hash_line, source_lines_equal, NULL, g_free);
    struct service service = {0};
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    follow_paths(profile, names, parts, lines, calls);
    service.calls = count_calls(calls);
    add_costs(profile, parts, &service);
    service.line_count = g_hash_table_size(lines);
    for (struct service_line *line = service.lines; line < service.lines + SERVICE_LINES; line++) {
        double cycles = 0, whole = (double)service.cost.values[METRIC_CYCLES];
        line->call = take_costliest(lines, &cycles);
        line->share = MIN(ratio(cycles, whole), 1);
        if (line == service.lines)
            service.function_share =
                MIN(ratio(cycles + cycles_beside(lines, line->call), whole), 1);
    }
    return service;
}

#define FIRST "This line has {line_share} of that time"
#define SECOND "{second_line} has {second_line_share}"

struct finding *service_finding(const struct service *service, const struct finding_kind *kind,
                                double cycles, GPtrArray *findings)
{
    static const double WORTH_NAMING = 0.02; /* of the service's time */
    static const struct {
        const char *line, *share, *wording;
    } KEYS[SERVICE_LINES] = {{"line", "line_share", FIRST "."},
                             {"second_line", "second_line_share", FIRST ", and " SECOND "."},
                             {"third_line", "third_line_share",
                              FIRST ", " SECOND ", and {third_line} has {third_line_share}."}};
    const struct service_line *lines = service->lines;
    struct finding *finding = finding_add(findings, kind, lines->call, NULL, cycles);
    finding->callee_cycles = lines->share * (double)cost_user_cycles(&service->cost);
    finding_number(finding, "lines", UNIT_NUMBER, service->line_count);
    unsigned count = 0;
    do {
        finding_subject(finding, KEYS[count].line, UNIT_LINE, lines[count].call);
        finding_number(finding, KEYS[count].share, UNIT_SHARE, lines[count].share);
    } while (++count < SERVICE_LINES && lines[count].share >= WORTH_NAMING);
    finding_say(finding, KEYS[count - 1].wording);
    return finding;
}
