#include "diagnosis/places.h"

#include "diagnosis/common/levels.h"
#include "diagnosis/common/user_code.h"

enum { MOST_PLACES = 5, FEWEST_PLACES = 3 }; /* with no finding; they fit on one screen */

static const double WORTH_SHOWING = 0.01; /* of the time; half of it for the first few places */
static const double WELL_BEYOND = 1.25;   /* times a place's time; less is within the rounding */
static const double NOTABLE_WAIT = 0.1;   /* of a place's time */

struct candidate {
    const struct instruction *instruction;
    double weight;
};

static void add_candidate(GArray *candidates, GHashTable *numbers,
                          const struct instruction *instruction, double weight)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, instruction));
    if (!number) {
        number = g_array_append_vals(candidates, &(struct candidate){instruction, 0}, 1)->len;
        g_hash_table_insert(numbers, (void *)instruction, GUINT_TO_POINTER(number));
    }
    g_array_index(candidates, struct candidate, number - 1).weight += weight;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* Those that have some of `order`, or a finding. */
static GArray *ranked_candidates(const struct examination *examination, const GPtrArray *findings,
                                 enum metric order)
{
    const struct profile *profile = examination->profile;
    const GArray *in_kernel = examination->kernel->parts;
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GHashTable) numbers = g_hash_table_new(place_hash, place_equal);
    for (guint i = 0; i < profile->instructions->len; i++) {
        const struct instruction *instruction = profile->instructions->pdata[i];
        uint64_t weight = cost_value(instruction->cost, order);
        if (weight > 0)
            add_candidate(candidates, numbers, instruction, weight);
    }
    for (guint i = 0; i < in_kernel->len; i++) {
        const struct kernel_cost *part = kernel_cost_at(in_kernel, i);
        add_candidate(candidates, numbers, part->entry, -part->cycles);
        add_candidate(candidates, numbers, part->user, part->cycles);
    }
    for (guint i = 0; i < findings->len; i++)
        add_candidate(candidates, numbers, ((struct finding *)findings->pdata[i])->instruction, 0);
    g_array_sort(candidates, heaviest_first);
    return candidates;
}

static void free_place(void *place)
{
    g_ptr_array_unref(((struct ranked_place *)place)->findings);
    g_free(place);
}

static struct ranked_place *find_place(const GPtrArray *places,
                                       const struct instruction *instruction)
{
    for (guint i = 0; i < places->len; i++)
        if (place_equal(((struct ranked_place *)places->pdata[i])->instruction, instruction))
            return places->pdata[i];
    return NULL;
}

static void choose(GPtrArray *places, const struct instruction *instruction)
{
    if (find_place(places, instruction))
        return;
    struct ranked_place place = {.instruction = instruction, .findings = g_ptr_array_new()};
    g_ptr_array_add(places, g_memdup2(&place, sizeof place));
}

/* NULL if there is none. */
static const struct finding *best_finding_at(const GPtrArray *findings,
                                             const struct instruction *instruction)
{
    for (guint i = 0; i < findings->len; i++)
        if (place_equal(((struct finding *)findings->pdata[i])->instruction, instruction))
            return findings->pdata[i];
    return NULL;
}

static double share_of(const struct time_base *time, enum metric order, double weight)
{
    return order == time->metric ? ratio(weight, time->whole) : time_share(time, weight);
}

static bool is_worth_showing(guint rank, double share)
{
    return rank == 0 || (rank < MOST_PLACES &&
                         share >= (rank < FEWEST_PLACES ? WORTH_SHOWING / 2 : WORTH_SHOWING));
}

/* Whether its time is shown already, at the line of a finding about a service. */
static bool is_shown_at_caller(const GPtrArray *findings, const struct instruction *instruction,
                               const struct profile *profile)
{
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        const struct instruction *call =
            finding->callee_cycles > 0 ? user_call_of(profile, instruction) : NULL;
        if (call && place_equal(call, finding->instruction))
            return true;
    }
    return false;
}

static GPtrArray *choose_places(const struct examination *examination, const GPtrArray *findings,
                                enum metric order)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(free_place);
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->offers->len > 0 || finding->kind->is_off_cpu)
            choose(places, finding->instruction);
    }
    g_autoptr(GArray) ranked = ranked_candidates(examination, findings, order);
    for (guint i = 0; i < ranked->len; i++) {
        const struct candidate *candidate = &g_array_index(ranked, struct candidate, i);
        const struct finding *finding = best_finding_at(findings, candidate->instruction);
        if (finding ||
            (is_worth_showing(i, share_of(examination->time, order, candidate->weight)) &&
             !is_shown_at_caller(findings, candidate->instruction, examination->profile)))
            choose(places, finding ? finding->instruction : candidate->instruction);
    }
    return places;
}

static const struct object *data_waited_for(const struct profile *profile,
                                            const struct ranked_place *place)
{
    g_autofree double *stalls = g_new0(double, profile->objects->len);
    for (guint i = 0; i < profile->patterns->len; i++) {
        const struct pattern *pattern = profile->patterns->pdata[i];
        const struct object *object = pattern->field->object;
        if (!place_equal(pattern->instruction, place->instruction))
            continue;
        stalls[object->id - 1] +=
            pattern->share * (double)cost_value(pattern->instruction->cost, METRIC_STALL_CYCLES);
        if (2 * stalls[object->id - 1] > (double)place->cost.values[METRIC_STALL_CYCLES] &&
            (object->bytes > 0 || object->kind == OBJECT_HEAP))
            return object;
    }
    return NULL;
}

static void add_kernel_cycles(struct ranked_place *place, double cycles)
{
    static const enum metric sums[] = {METRIC_CYCLES, METRIC_KERNEL_CYCLES};
    for (size_t i = 0; place && i < G_N_ELEMENTS(sums); i++) {
        uint64_t *value = &place->cost.values[sums[i]];
        *value = (uint64_t)CLAMP((double)*value + cycles, 0, (double)INT64_MAX);
    }
}

static void move_kernel_time_to_users(const struct kernel_costs *kernel, const GPtrArray *places)
{
    for (guint i = 0; i < kernel->parts->len; i++) {
        const struct kernel_cost *part = kernel_cost_at(kernel->parts, i);
        add_kernel_cycles(find_place(places, part->user), part->cycles);
        add_kernel_cycles(find_place(places, part->entry), -part->cycles);
    }
}

/* NULL if none has most of the place's time in the kernel. */
static const struct kernel_cost *main_kernel_site(const struct kernel_costs *kernel,
                                                  const struct ranked_place *place)
{
    for (guint i = 0; i < kernel->sites->len; i++) {
        const struct kernel_cost *site = kernel_cost_at(kernel->sites, i);
        if (place_equal(site->user, place->instruction))
            return 2 * site->cycles > (double)place->cost.values[METRIC_KERNEL_CYCLES] ? site
                                                                                       : NULL;
    }
    return NULL;
}

static enum excess excess_of(const struct finding *finding, const struct ranked_place *place,
                             enum metric order)
{
    if ((double)finding->cycles <=
        WELL_BEYOND *
            (double)place->cost.values[order == METRIC_STALL_CYCLES ? order : METRIC_CYCLES])
        return EXCESS_NONE;
    return order == METRIC_STALL_CYCLES && !finding->object ? EXCESS_NOT_WAITING
                                                            : EXCESS_OTHER_LINES;
}

static void describe(const struct examination *examination, enum metric order,
                     struct ranked_place *place)
{
    const struct profile *profile = examination->profile;
    const uint64_t *values = place->cost.values;
    place->share = share_of(examination->time, order, values[order]);
    place->sampled_share = ratio(values[METRIC_SAMPLES], profile->total.values[METRIC_SAMPLES]);
    place->waiting = ratio(values[METRIC_STALL_CYCLES], values[METRIC_CYCLES]);
    place->is_explained = profile_knows(profile, &place->cost, METRIC_STALL_CYCLES);
    place->in_kernel = ratio(values[METRIC_KERNEL_CYCLES], values[METRIC_CYCLES]);
    place->unexplained = ratio(values[METRIC_UNEXPLAINED_CYCLES], values[METRIC_CYCLES]);
    place->kernel_site = main_kernel_site(examination->kernel, place);
    /* Measured time ranks a place whatever it went on. */
    place->is_about_waiting = order == METRIC_STALL_CYCLES ||
                              (examination->time->is_measured && place->waiting >= NOTABLE_WAIT);
    for (guint i = 0; i < place->findings->len; i++) {
        struct finding *finding = place->findings->pdata[i];
        finding->excess = excess_of(finding, place, order);
    }
    if (place->findings->len > 0)
        return;
    place->data = place->is_about_waiting ? data_waited_for(profile, place) : NULL;
    place->user_call = user_call_of(profile, place->instruction);
}

GPtrArray *places_of(const struct examination *examination, const GPtrArray *findings,
                     enum metric order)
{
    const GPtrArray *instructions = examination->profile->instructions;
    GPtrArray *places = choose_places(examination, findings, order);
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *instruction = instructions->pdata[i];
        struct ranked_place *place = find_place(places, instruction);
        if (place)
            cost_add_packed(&place->cost, instruction->cost);
    }
    move_kernel_time_to_users(examination->kernel, places);
    for (guint i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        struct ranked_place *place = find_place(places, finding->instruction);
        g_ptr_array_add(place->findings, finding);
        place->cost.values[METRIC_CYCLES] += (uint64_t)finding->callee_cycles;
    }
    for (guint i = 0; i < places->len; i++)
        describe(examination, order, places->pdata[i]);
    return places;
}
