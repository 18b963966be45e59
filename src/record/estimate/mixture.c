#include "record/estimate/mixture.h"

#include <math.h>

enum { ITERATIONS = 30 };

/* Of a window's time, since the model may put it in the wrong place. */
static const double SPREAD_BY_INSTRUCTIONS = 0.3;

/* A sample that is known to belong to a window counts as so many that only fit it. */
static const double PRIOR_STRENGTH = 4;

static const double MOSTLY_STEADY = 0.8, LEAST_OWN_SHARE = 0.01;
static const double MODEL_ERROR = 1.2; /* its usual one: see docs/accuracy.md */
static const double LOCAL_ERROR = 4; /* at one stretch, whose neighbours' samples may land on it */
/* Of a stretch's time, in windows whose rate was measured. */
static const double LEAST_RATED = 0.05;
/* A rate over 200 µs differs from the program's mean by some 30%. */
static const double RATE_VARIANCE_SECONDS = 0.3 * 0.3 * 200e-6;
/* Beyond this, the samples were matched with the wrong turn of a loop whose registers repeat. */
static const double MOST_SLOWDOWN = 20;
static const double MOST_UNSTEADY_SLOWDOWN = 3; /* the model is seldom so far out on varied code */
static const double LEAST_CORRECTION = 0.33, MOST_CORRECTION = 1.5;

/* One stretch in one window. */
struct entry {
    guint window, stretch;
    double instructions, cycles;
    double chance; /* that a sample of the window falls in it */
    bool is_steady;
};

struct component {
    const struct window_mix *mix;
    struct window_pace later_pace; /* 0 if there is none to believe */
    double samples;
    double own_share; /* of those: all but the ones at system calls */
    double slowdown;  /* the program's time over the model's */
    double unsteady_instructions, unsteady_cycles;
};

struct sums {
    double density; /* of samples, by the mixture */
    /* In the windows whose rate was measured. */
    double measured_cycles, modelled_cycles, rated_density, rated_seconds;
    double steady_density;
    double instructions, cycles; /* by the mixture; the cycles are the model's */
    double slowdown;
};

struct fit {
    struct stretch *stretches;
    struct sums *sums;
    guint stretch_count, component_count;
    struct component *components;
    GArray *entries;
    double cycles_per_sample, cycles_per_second;
};

#define FOR_EACH_ENTRY(fit, entry)                                                                 \
    for (struct entry * (entry) = (struct entry *)(fit)->entries->data;                            \
         (entry) < (struct entry *)(fit)->entries->data + (fit)->entries->len; (entry)++)

static void add_entries(struct fit *fit, guint window)
{
    const struct window_mix *mix = fit->components[window].mix;
    const struct mix_part *parts = (struct mix_part *)mix->parts->data;
    for (guint i = 0, at = 0; i < fit->stretch_count; i++) {
        struct entry entry = {window, .stretch = i};
        while (at < mix->parts->len && parts[at].key < fit->stretches[i].first->key)
            at++;
        for (; at < mix->parts->len && parts[at].key <= stretch_last_key(&fit->stretches[i]);
             at++) {
            entry.instructions += parts[at].instructions;
            entry.cycles += parts[at].cycles;
            entry.is_steady |= mix->is_steady && parts[at].runs >= STEADY_RUNS;
        }
        entry.chance = SPREAD_BY_INSTRUCTIONS * entry.instructions / mix->instructions +
                       (1 - SPREAD_BY_INSTRUCTIONS) * entry.cycles / mix->cycles;
        if (entry.instructions > 0)
            g_array_append_val(fit->entries, entry);
    }
}

static void find_densities(struct fit *fit)
{
    for (guint i = 0; i < fit->stretch_count; i++)
        fit->sums[i].density = DBL_MIN;
    FOR_EACH_ENTRY (fit, entry)
        fit->sums[entry->stretch].density += fit->components[entry->window].samples * entry->chance;
}

/* The window's part of the stretch. */
static double responsibility(const struct fit *fit, const struct entry *entry)
{
    return fit->components[entry->window].samples * entry->chance /
           fit->sums[entry->stretch].density;
}

static bool has_later_pace(const struct component *component)
{
    return component->later_pace.instructions > 0;
}

/* Windows that ran the same code keep the proportions of the time for which their rates were
 * measured, or else of their weights. */
static void share_out_samples(struct fit *fit)
{
    g_autofree double *next = g_new(double, fit->component_count);
    for (int round = 0; round < ITERATIONS; round++) {
        for (struct component *one = fit->components; one < fit->components + fit->component_count;
             one++)
            if (has_later_pace(one))
                one->samples += PRIOR_STRENGTH * one->later_pace.seconds * fit->cycles_per_second /
                                fit->cycles_per_sample;
        find_densities(fit);
        memset(next, 0, fit->component_count * sizeof *next);
        FOR_EACH_ENTRY (fit, entry)
            next[entry->window] +=
                (double)fit->stretches[entry->stretch].samples * responsibility(fit, entry);
        for (guint i = 0; i < fit->component_count; i++)
            fit->components[i].samples = next[i];
    }
    find_densities(fit);
}

static void find_own_shares(struct fit *fit)
{
    for (guint i = 0; i < fit->component_count; i++)
        fit->components[i].own_share = 1;
    FOR_EACH_ENTRY (fit, entry) {
        const struct stretch *stretch = &fit->stretches[entry->stretch];
        double *share = &fit->components[entry->window].own_share;
        if (stretch_is_system_call(stretch))
            *share = MAX(*share - (double)stretch->samples * entry->chance /
                                      fit->sums[entry->stretch].density,
                         LEAST_OWN_SHARE);
    }
}

static double slowdown_at(const struct fit *fit, const struct component *component,
                          struct window_pace pace)
{
    return pace.seconds * fit->cycles_per_second * component->own_share /
           (double)pace.instructions * component->mix->instructions / component->mix->cycles;
}

/* A variable that wraps a little more than once between readings seems to rise slowly. If it then
 * goes back once in N readings, the rate is N times too low. An unsteady window may have seen only
 * a burst of its steps. */
static void drop_doubtful_paces(struct fit *fit)
{
    for (struct component *one = fit->components; one < fit->components + fit->component_count;
         one++) {
        double most = MIN(one->later_pace.readings_per_wrap / 2,
                          one->mix->is_steady ? INFINITY : MOST_UNSTEADY_SLOWDOWN);
        if (has_later_pace(one) && slowdown_at(fit, one, one->later_pace) > most)
            one->later_pace = (struct window_pace){0};
    }
}

/* 0 if there is no measurement to go by. */
static double measured_seconds(const struct fit *fit, const struct component *component)
{
    struct window_pace pace = component->mix->pace;
    if (has_later_pace(component))
        return component->later_pace.seconds;
    return pace.instructions > 0 && slowdown_at(fit, component, pace) <= MOST_SLOWDOWN
               ? pace.seconds
               : 0;
}

static double measured_slowdown(const struct fit *fit, const struct component *component)
{
    if (has_later_pace(component))
        return slowdown_at(fit, component, component->later_pace);
    const struct window_mix *mix = component->mix;
    double slowdown = slowdown_at(fit, component, mix->pace);
    /* Its data may have left the caches during the pause, which says nothing of the usual rate. */
    double if_cold = MIN(1 + mix->refill_cycles / mix->cycles, slowdown);
    double of_pause = MAX(pow(slowdown, mix->pause_share), pow(if_cold, 1 - mix->pause_share));
    return slowdown > 1 ? slowdown / of_pause : slowdown;
}

/* A short measurement is noisy, so it moves the model only as far as it exceeds its own noise
 * (Breiman's garrote). */
static double believed_slowdown(const struct sums *sums)
{
    double excess = log(sums->measured_cycles / sums->modelled_cycles);
    double variance = RATE_VARIANCE_SECONDS / sums->rated_seconds;
    return excess * excess > variance ? exp(excess - variance / excess) : 1;
}

static void find_slowdowns(struct fit *fit)
{
    FOR_EACH_ENTRY (fit, entry) {
        const struct component *component = &fit->components[entry->window];
        struct sums *sums = &fit->sums[entry->stretch];
        sums->steady_density += entry->is_steady ? responsibility(fit, entry) : 0;
        if (measured_seconds(fit, component) == 0)
            continue;
        double weight = component->mix->weight * measured_seconds(fit, component) * entry->chance;
        sums->measured_cycles += weight;
        sums->modelled_cycles += weight / measured_slowdown(fit, component);
        sums->rated_density += responsibility(fit, entry);
        sums->rated_seconds += measured_seconds(fit, component);
    }
    for (guint i = 0; i < fit->stretch_count; i++) {
        struct sums *sums = &fit->sums[i];
        fit->stretches[i].is_rated = sums->rated_density >= LEAST_RATED;
        sums->slowdown = fit->stretches[i].is_rated ? believed_slowdown(sums) : 1;
    }
    g_autofree double *chances = g_new0(double, fit->component_count);
    FOR_EACH_ENTRY (fit, entry) {
        chances[entry->window] += entry->chance;
        fit->components[entry->window].slowdown +=
            entry->chance * fit->sums[entry->stretch].slowdown;
    }
    for (guint i = 0; i < fit->component_count; i++)
        fit->components[i].slowdown = has_later_pace(&fit->components[i])
                                          ? measured_slowdown(fit, &fit->components[i])
                                      : chances[i] > 0 ? fit->components[i].slowdown / chances[i]
                                                       : 1;
}

static bool is_steady(const struct fit *fit, guint stretch)
{
    return fit->sums[stretch].steady_density >= MOSTLY_STEADY ||
           stretch_is_system_call(&fit->stretches[stretch]);
}

static void count_by_mixture(struct fit *fit)
{
    for (guint i = 0; i < fit->component_count; i++) {
        fit->components[i].unsteady_instructions = fit->components[i].mix->instructions;
        fit->components[i].unsteady_cycles = fit->components[i].mix->cycles;
    }
    FOR_EACH_ENTRY (fit, entry) {
        struct component *component = &fit->components[entry->window];
        double repeats = component->samples * component->own_share * fit->cycles_per_sample /
                         (component->mix->cycles * component->slowdown);
        fit->sums[entry->stretch].instructions += repeats * entry->instructions;
        fit->sums[entry->stretch].cycles += repeats * entry->cycles;
        component->unsteady_instructions -=
            is_steady(fit, entry->stretch) ? entry->instructions : 0;
        component->unsteady_cycles -= is_steady(fit, entry->stretch) ? entry->cycles : 0;
    }
}

static double measured_cycles(const struct fit *fit, guint stretch)
{
    const struct stretch *own = &fit->stretches[stretch];
    return stretch_is_system_call(own) ? 0 : (double)own->samples * fit->cycles_per_sample;
}

static double factor_by_samples(const struct fit *fit, guint stretch)
{
    return measured_cycles(fit, stretch) /
           (fit->stretches[stretch].cycles * fit->sums[stretch].slowdown);
}

/* A sample that lands on a quick stretch, late from a slow one, would count too many instructions.
 * So their sum is held to that of the windows. */
static double unsteady_correction(const struct fit *fit)
{
    double by_windows = 0, by_samples = 0;
    FOR_EACH_ENTRY (fit, entry) {
        const struct component *component = &fit->components[entry->window];
        if (is_steady(fit, entry->stretch) || component->unsteady_cycles < 1)
            continue;
        double part = responsibility(fit, entry);
        by_windows += part * measured_cycles(fit, entry->stretch) *
                      component->unsteady_instructions /
                      (component->unsteady_cycles * component->slowdown);
        by_samples += part * factor_by_samples(fit, entry->stretch) *
                      fit->stretches[entry->stretch].instructions;
    }
    return by_samples > 0 ? CLAMP(by_windows / by_samples, LEAST_CORRECTION, MOST_CORRECTION) : 1;
}

static double excess_of(const struct fit *fit, guint stretch)
{
    return MAX(measured_cycles(fit, stretch) - MODEL_ERROR * fit->sums[stretch].cycles, 0);
}

static double unexplained_share(double slowdown)
{
    return MAX(1 - MODEL_ERROR / slowdown, 0);
}

/* Each steady window's unexplained time goes to its stretches by their excess. */
static void place_unexplained(struct fit *fit, double instruction_factor)
{
    g_autofree double *excess = g_new0(double, fit->component_count),
                      *due = g_new0(double, fit->component_count);
    FOR_EACH_ENTRY (fit, entry) {
        double part = is_steady(fit, entry->stretch) ? responsibility(fit, entry) : 0;
        excess[entry->window] += part * excess_of(fit, entry->stretch);
        due[entry->window] +=
            part * measured_cycles(fit, entry->stretch) *
            unexplained_share(fit->components[entry->window].slowdown / instruction_factor);
    }
    FOR_EACH_ENTRY (fit, entry) {
        if (is_steady(fit, entry->stretch) && excess[entry->window] > 0 &&
            measured_cycles(fit, entry->stretch) > 0)
            fit->stretches[entry->stretch].unexplained +=
                responsibility(fit, entry) * excess_of(fit, entry->stretch) /
                measured_cycles(fit, entry->stretch) *
                MIN(due[entry->window] / excess[entry->window], 1);
    }
}

/* With room for the chance of a few samples. */
static double beyond_any_error(const struct fit *fit, guint stretch)
{
    double samples = (double)fit->stretches[stretch].samples;
    double most =
        LOCAL_ERROR * fit->sums[stretch].cycles / fit->cycles_per_sample + 2 * sqrt(samples);
    return samples > most ? 1 - most / samples : 0;
}

static void conclude(struct fit *fit, double instruction_factor)
{
    double correction = unsteady_correction(fit);
    for (guint i = 0; i < fit->stretch_count; i++)
        fit->sums[i].cycles *= instruction_factor;
    place_unexplained(fit, instruction_factor);
    for (guint i = 0; i < fit->stretch_count; i++) {
        struct stretch *stretch = &fit->stretches[i];
        stretch->factor = instruction_factor *
                          (is_steady(fit, i) ? fit->sums[i].instructions / stretch->instructions
                                             : correction * factor_by_samples(fit, i));
        stretch->unexplained = stretch_is_system_call(stretch) ? 1
                               : is_steady(fit, i)
                                   ? MAX(stretch->unexplained, beyond_any_error(fit, i))
                                   : unexplained_share(fit->sums[i].slowdown / instruction_factor);
    }
}

void mixture_fit(GArray *stretches, const struct modelled_costs *modelled,
                 struct mixture_scale scale)
{
    if (stretches->len == 0)
        return;
    struct fit fit = {(struct stretch *)stretches->data,
                      g_new0(struct sums, stretches->len),
                      stretches->len,
                      modelled->mixes->len,
                      g_new(struct component, modelled->mixes->len + 1),
                      g_array_new(FALSE, FALSE, sizeof(struct entry)),
                      scale.cycles_per_sample,
                      scale.cycles_per_second};
    for (guint i = 0; i < fit.component_count; i++) {
        const struct window_mix *mix = modelled->mixes->pdata[i];
        fit.components[i] = (struct component){mix, .samples = mix->weight};
        if (mix->later_pace)
            fit.components[i].later_pace = *mix->later_pace;
        add_entries(&fit, i);
    }
    share_out_samples(&fit);
    find_own_shares(&fit);
    drop_doubtful_paces(&fit);
    find_slowdowns(&fit);
    count_by_mixture(&fit);
    conclude(&fit, scale.instruction_factor);
    g_free(fit.sums);
    g_free(fit.components);
    g_array_unref(fit.entries);
}
