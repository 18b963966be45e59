#include "unit.h"

#include <math.h>
#include <string.h>

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text ? text : "(null)");
}

void assert_near(double value, double expected, double share)
{
    if (!(fabs(value - expected) <= fabs(expected) * share))
        fail_msg("%g is not within %g%% of %g", value, share * 100, expected);
}
