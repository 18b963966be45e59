#include "diagnosis/common/finding.h"

static const double LARGEST = 9e18; /* keeps a conversion to an integer defined */

struct finding *finding_add(GPtrArray *findings, const struct finding_kind *kind,
                            const struct instruction *instruction, const struct object *object,
                            double cycles)
{
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){.kind = kind,
                                .instruction = instruction,
                                .object = object,
                                .cycles = (uint64_t)MIN(cycles, LARGEST),
                                .evidence = g_array_new(FALSE, FALSE, sizeof(struct evidence)),
                                .offers = g_array_new(FALSE, FALSE, sizeof(struct offer))};
    g_ptr_array_add(findings, finding);
    return finding;
}

void finding_free(void *thing)
{
    struct finding *finding = thing;
    g_array_unref(finding->evidence);
    g_array_unref(finding->offers);
    g_free(finding);
}

void finding_number(struct finding *finding, const char *name, enum evidence_unit unit,
                    double value)
{
    g_array_append_vals(finding->evidence,
                        &(struct evidence){name, unit, .value = MIN(value, LARGEST)}, 1);
}

void finding_subject(struct finding *finding, const char *name, enum evidence_unit unit,
                     const void *subject)
{
    g_array_append_vals(finding->evidence, &(struct evidence){name, unit, .subject = subject}, 1);
}

void finding_say(struct finding *finding, const char *sentence)
{
    unsigned place = 0;
    while (place + 1 < MOST_FURTHER && finding->further[place])
        place++;
    finding->further[place] = sentence;
}

const struct evidence *finding_evidence(const struct finding *finding, const char *name)
{
    for (guint i = 0; i < finding->evidence->len; i++)
        if (g_str_equal(g_array_index(finding->evidence, struct evidence, i).name, name))
            return &g_array_index(finding->evidence, struct evidence, i);
    return NULL;
}
