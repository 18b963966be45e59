/* Works out how often each stretch ran in the whole run, and how much of its time the model
 * explains.
 *
 * The run is taken to be a mixture of its windows. Their proportions are those under which the
 * samples are likeliest, found by expectation-maximisation. A window's part of the time, over its
 * time for each instruction, gives its instructions. That time is the measured one where there is
 * one for the same code, and else the model's.
 *
 * A stretch that ran many times in steady windows gets its count from that mixture, so its count
 * agrees with those of its callers and callees. A window is too short to give the proportions of
 * other code. That shares out its instructions by its samples.
 *
 * The time by which the measured rate falls short of the model's is unexplained. It goes to the
 * stretches whose samples exceed what the model gives them. */
#ifndef LINEFILL_RECORD_ESTIMATE_MIXTURE_H
#define LINEFILL_RECORD_ESTIMATE_MIXTURE_H

#include "record/estimate/stretches.h"

struct mixture_scale {
    double cycles_per_sample;
    double
        cycles_per_second; /* of time as it was sampled, which the kernel's accounts may correct */
    double instruction_factor; /* with a PMU, what it counted over what a factor of 1 gives */
};

/* Sets each stretch's `factor`, `unexplained` and `is_rated`. */
void mixture_fit(GArray *stretches, const struct modelled_costs *modelled,
                 struct mixture_scale scale);

#endif
