/* How a model runs. */
#ifndef LINEFILL_MODEL_COMMON_OPTIONS_H
#define LINEFILL_MODEL_COMMON_OPTIONS_H

#include <stdbool.h>

struct model_options {
    bool exact;         /* time every instruction, and classify every miss */
    bool only_function; /* count only inside the functions given to model_add_function */
    bool least_timed;   /* time only the first batch, and then the least share: for tests */
    bool portable;      /* use neither SIMD nor the fast path */
};

#endif
