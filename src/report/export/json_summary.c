#include "report/export/json_summary.h"

#include "report/words/finding_text.h"
#include "report/words/fix_text.h"
#include "report/words/time_text.h"
#include "report/words/verdict_text.h"

#include <inttypes.h>
#include <math.h>

static json_t *describe_speedup(double speedup)
{
    return json_real(round(speedup * 100) / 100);
}

static json_t *describe_range(struct range range)
{
    return json_pack("[o, o]", describe_speedup(range.low), describe_speedup(range.high));
}

static json_t *describe_fixes(const struct finding *finding)
{
    json_t *list = json_array();
    for (guint i = 0; i < finding->offers->len; i++) {
        const struct offer *offer = &g_array_index(finding->offers, struct offer, i);
        g_autofree char *action = fix_text(offer->fix), *text = g_strconcat(action, ".", NULL);
        json_array_append_new(
            list, json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "name",
                            fix_kind_name(offer->fix->kind), "text", json_text(text),
                            "function_speedup", describe_speedup(offer->function_speedup),
                            "run_speedup", describe_speedup(offer->run_speedup),
                            "function_speedup_range", describe_range(offer->function_range),
                            "run_speedup_range", describe_range(offer->run_range)));
    }
    return list;
}

/* NULL for evidence that is not a number. */
static json_t *describe_number(const struct evidence *evidence)
{
    static const int DEPTHS[LEVEL_COUNT] = {
        [LEVEL_L1I] = 1, [LEVEL_L1D] = 1, [LEVEL_L1] = 1, [LEVEL_L2] = 2, [LEVEL_L3] = 3};
    if (evidence->subject)
        return NULL;
    if (evidence->unit == UNIT_LEVEL)
        return json_integer(DEPTHS[(enum level)evidence->value]);
    bool is_whole = evidence->unit == UNIT_COUNT || evidence->unit == UNIT_BYTES ||
                    (evidence->unit == UNIT_NUMBER && evidence->value == floor(evidence->value));
    return is_whole ? json_integer(llround(evidence->value)) : json_real(evidence->value);
}

static json_t *describe_evidence(const struct finding *finding)
{
    json_t *numbers = json_object();
    for (guint i = 0; i < finding->evidence->len; i++) {
        const struct evidence *evidence = &g_array_index(finding->evidence, struct evidence, i);
        json_t *number = describe_number(evidence);
        if (number)
            json_object_set_new(numbers, evidence->name, number);
    }
    return numbers;
}

/* The file and the line are those of `user_call`, if there is one. */
static json_t *describe_location(const struct instruction *instruction,
                                 const struct instruction *user_call)
{
    const struct frame *own = frame_own((user_call ? user_call : instruction)->frame);
    return json_pack("{s:o, s:o, s:o?, s:o, s:o}", "function",
                     json_text(instruction->function->name), "file",
                     json_text(own ? own->file->name : NULL), "line",
                     own && own->line ? json_integer(own->line) : NULL, "module",
                     json_text(instruction->function->module->path), "address",
                     json_sprintf("0x%" PRIx64, instruction->address));
}

static json_t *describe_finding(const struct finding *finding)
{
    g_autofree char *evidence = finding_evidence_text(finding),
                    *advice = finding_advice_text(finding),
                    *text = g_strconcat(evidence, " ", advice, NULL);
    json_t *keys = json_pack("{s:s}", "kind", finding->kind->name);
    json_object_update_new(keys, describe_location(finding->instruction, finding->user_call));
    json_object_update_new(
        keys, json_pack("{s:o, s:o, s:I, s:f, s:o, s:o}", "text", json_text(text), "object",
                        json_text(finding->object ? finding->object->name : NULL), "cycles",
                        (json_int_t)finding->cycles, "share", finding->share, "evidence",
                        describe_evidence(finding), "fixes", describe_fixes(finding)));
    const struct evidence *call = finding_evidence(finding, "call");
    if (call && call->unit == UNIT_NAME)
        json_object_set_new(keys, "call", json_text(call->subject));
    return keys;
}

static json_t *describe_place(const struct ranked_place *place)
{
    json_t *keys = describe_location(place->instruction, NULL);
    json_object_set_new(keys, "share", json_real(place->share));
    return keys;
}

static const char *limit_name(const struct verdict *verdict)
{
    static const char *const NAMES[] = {[LIMIT_BLOCKED] = "blocked",
                                        [LIMIT_KERNEL] = "kernel",
                                        [LIMIT_UNSAMPLED] = "unsampled",
                                        [LIMIT_UNEXPLAINED] = "unexplained",
                                        [LIMIT_MEMORY] = "memory",
                                        [LIMIT_BRANCHES] = "branches",
                                        [LIMIT_INSTRUCTIONS] = "instructions",
                                        [LIMIT_DEPENDENCIES] = "dependencies",
                                        [LIMIT_CORE] = "core"};
    return verdict->limit == LIMIT_FINDING ? verdict->kind->name : NAMES[verdict->limit];
}

static json_t *describe_verdict(const struct summary *summary)
{
    const struct time_base *time = &summary->time;
    if (summary->verdict.limit == LIMIT_UNKNOWN)
        return json_null();
    json_t *split = json_object();
    for (unsigned i = 0; i < time->part_count; i++)
        json_object_set_new(split, time->parts[i].key, json_real(time->parts[i].share));
    g_autofree char *headline = headline_text(summary), *limit = core_limit_text(&summary->verdict),
                    *text = g_strconcat(headline, limit ? ". " : ".", limit, NULL);
    return json_pack("{s:s, s:s, s:f, s:o}", "limit", limit_name(&summary->verdict), "text", text,
                     "waiting", time->waiting, "split", split);
}

static json_t *count_or_null(double count)
{
    return count > 0 ? json_integer(llround(fmin(count, (double)(INT64_MAX / 2)))) : json_null();
}

static json_t *describe_kernel_cost(const struct summary *summary, const struct kernel_cost *cost)
{
    return json_pack("{s:f, s:f, s:f, s:o, s:o}", "share", time_share(&summary->time, cost->cycles),
                     "seconds", cost->cycles / summary->profile->facts.clock_hz, "blocked_seconds",
                     cost->blocked_seconds, "count", count_or_null(cost->count), "bytes",
                     count_or_null(cost->bytes));
}

static json_t *describe_callers(const struct summary *summary, const char *call)
{
    json_t *callers = json_array();
    for (guint i = 0; i < summary->kernel.sites->len; i++) {
        const struct kernel_cost *site = kernel_cost_at(summary->kernel.sites, i);
        if (site->call != call)
            continue;
        json_t *keys = describe_location(site->user, NULL);
        json_object_update_new(keys, describe_kernel_cost(summary, site));
        json_array_append_new(callers, keys);
    }
    return callers;
}

json_t *json_system_calls(const struct summary *summary)
{
    json_t *calls = json_array();
    for (guint i = 0; i < summary->kernel.causes->len; i++) {
        const struct kernel_cost *cause = kernel_cost_at(summary->kernel.causes, i);
        if (!cause->call)
            continue;
        json_t *keys = json_pack("{s:o}", "name", json_text(*cause->call ? cause->call : NULL));
        json_object_update_new(keys, describe_kernel_cost(summary, cause));
        json_object_set_new(keys, "callers", describe_callers(summary, cause->call));
        json_array_append_new(calls, keys);
    }
    return calls;
}

json_t *json_summary(const struct summary *summary)
{
    json_t *places = json_array(), *findings = json_array();
    for (guint i = 0; i < summary->places->len; i++)
        json_array_append_new(places, describe_place(summary->places->pdata[i]));
    for (guint i = 0; i < summary->findings->len; i++)
        json_array_append_new(findings, describe_finding(summary->findings->pdata[i]));
    return json_pack("{s:o, s:s, s:o, s:o}", "verdict", describe_verdict(summary), "places_by",
                     metric_name(summary->order), "places", places, "findings", findings);
}
