/* Lines that go back and forth between cores.
 *
 * A store that invalidates a line waits as the miss that gets it back does, but only the miss says
 * which kind of sharing it was. So a function's whole wait for other cores is shared out among the
 * contentions that it is a side of. */
#include "diagnosis/common/kind.h"
#include "diagnosis/common/levels.h"

extern const struct finding_kind false_sharing_kind, true_sharing_kind;

struct function_wait {
    double cycles;
    double misses;
};

/* One kind of sharing of one object, and those that lie in the same lines. */
struct sharing_total {
    const struct contention *worst;
    double cycles;
    double misses;
};

static struct function_wait *wait_at(struct function_wait *waits, const struct sharer *sharer)
{
    return &waits[sharer->instruction->function->id - 1];
}

static struct function_wait *waits_of(const struct profile *profile)
{
    struct function_wait *waits = g_new0(struct function_wait, profile->functions->len);
    for (guint i = 0; i < profile->instructions->len; i++) {
        const struct instruction *instruction = profile->instructions->pdata[i];
        waits[instruction->function->id - 1].cycles +=
            (double)cost_value(instruction->cost, METRIC_STALL_COHERENCE);
    }
    for (guint i = 0; i < profile->contentions->len; i++) {
        const struct contention *contention = profile->contentions->pdata[i];
        wait_at(waits, &contention->victim)->misses += (double)contention->misses;
        wait_at(waits, &contention->writer)->misses += (double)contention->misses;
    }
    return waits;
}

static void add_finding(const struct sharing_total *total, const struct object *object,
                        GPtrArray *findings)
{
    const struct contention *worst = total->worst;
    struct finding *finding =
        finding_add(findings, worst->is_true ? &true_sharing_kind : &false_sharing_kind,
                    worst->victim.instruction, object, total->cycles);
    finding_number(finding, "misses", UNIT_COUNT, total->misses);
    finding_subject(finding, "writer", UNIT_SHARER, &worst->writer);
    finding_subject(finding, "victim", UNIT_SHARER, &worst->victim);
    if (worst->victim.field->object->bytes > 0) {
        finding_number(finding, "written_offset", UNIT_NUMBER, (double)worst->writer.offset);
        finding_number(finding, "used_offset", UNIT_NUMBER, (double)worst->victim.offset);
    }
    finding->wording =
        worst->is_true
            ? "About {misses} misses are on a line that another core had taken, to write the same "
              "bytes. One thread writes {writer}, and another uses {victim}."
            : "About {misses} misses are on a line that another core had taken, to write other "
              "bytes of it. One thread writes {writer}, and another uses {victim}.";
}

static void search(const struct profile *profile, bool is_true, GPtrArray *findings)
{
    if (profile->contentions->len == 0)
        return;
    g_autofree struct function_wait *waits = waits_of(profile);
    g_autofree struct sharing_total *totals = g_new0(struct sharing_total, profile->objects->len);
    g_autofree const struct object **mates = g_new0(const struct object *, profile->objects->len);
    for (guint i = 0; i < profile->contentions->len; i++) {
        const struct contention *one = profile->contentions->pdata[i];
        if (one->is_true != is_true)
            continue;
        const struct function_wait *victim = wait_at(waits, &one->victim),
                                   *writer = wait_at(waits, &one->writer);
        const struct object *object = one->victim.field->object;
        mates[object->id - 1] = mates[object->id - 1]
                                    ? mates[object->id - 1]
                                    : object_line_mate(profile->contentions, object);
        struct sharing_total *total = &totals[(is_true ? object : mates[object->id - 1])->id - 1];
        total->misses += (double)one->misses;
        total->cycles += (double)one->misses * (ratio(victim->cycles, victim->misses) +
                                                ratio(writer->cycles, writer->misses));
        total->worst = total->worst && total->worst->misses >= one->misses ? total->worst : one;
    }
    for (guint i = 0; i < profile->objects->len; i++)
        if (totals[i].worst)
            add_finding(&totals[i], profile->objects->pdata[i], findings);
}

static void search_false(const struct examination *examination, GPtrArray *findings)
{
    search(examination->profile, false, findings);
}

static void search_true(const struct examination *examination, GPtrArray *findings)
{
    search(examination->profile, true, findings);
}

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_SEPARATE;
}

static void explain_fix(const struct fix *fix, struct finding *finding)
{
    finding_number(finding, "line_bytes", UNIT_NUMBER, (double)fix->after);
    finding->wording = "Threads write different bytes of the same lines.";
    finding->names_data = true;
}

const struct finding_kind false_sharing_kind = {
    .name = "false-sharing",
    .advice = "Try: give each thread's data a line of its own, with padding or alignas.",
    .least_share = SHARE_SPECIFIC,
    .search = search_false,
    .is_answered_by = is_answered_by,
    .explain_fix = explain_fix,
    .spans_functions = true,
};

const struct finding_kind true_sharing_kind = {
    .name = "true-sharing",
    .advice = "Try: give each thread a copy of its own, and combine them at the end or in batches.",
    .least_share = SHARE_SPECIFIC,
    .search = search_true,
    .spans_functions = true,
};
