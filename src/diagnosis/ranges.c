#include "diagnosis/ranges.h"

#include <math.h>

/* The fixed code may take `slower` times the time that the model gives it, or a `faster`th. */
struct doubt {
    double slower, faster;
};

/* About the ninth decile of the model's error in a speed-up; see docs/fixes.md. */
static const double MODEL_ERROR = 1.55;

/* Where the replay leaves out something that works one way, that side has the error twice over. */
#define WIDE (MODEL_ERROR * MODEL_ERROR)

/* A loop that no longer waits runs at the core's rates and the links'. The probe takes the best of
 * each, which a busy sibling thread or neighbour lowers. So such a range is as wide, but lies
 * lower. */
static const double SHIFT = 1.22;

/* A small gain is mostly time that the fix leaves alone, so its error is a power of it instead. */
static const double LOW_POWER = 0.4, HIGH_POWER = 2.5;

static const double LEAST_LEFT = 0.001; /* of the time, so that a speed-up is finite */

static struct doubt doubt_of(const struct fix *fix)
{
    switch (fix->kind) {
    case FIX_PREFETCH: /* real ones are dropped when buffers are busy; a real wrong path may fetch
                          less */
        return (struct doubt){MODEL_ERROR * SHIFT, MODEL_ERROR * SHIFT};
    case FIX_MATCH_STORE: /* the value's other bytes may have to be loaded and masked too */
    case FIX_SHRINK:      /* the gain is a part of that of halving */
        return (struct doubt){WIDE, MODEL_ERROR};
    case FIX_POOL: /* one for many sizes takes more instructions; one that is inlined saves its
                      callers' */
    case FIX_COMPACT_CODE: /* no layout removes every miss; decoders and TLBs gain too */
        return (struct doubt){WIDE, WIDE};
    case FIX_SEPARATE:   /* a core may lose a contended line after one use */
    case FIX_RECIPROCAL: /* a mask takes a fifth of the instructions of a multiply */
        return (struct doubt){MODEL_ERROR, WIDE * MODEL_ERROR};
    case FIX_VECTORISE:  /* the compiler may be allowed wider vectors */
    case FIX_BATCH:      /* the callers' own code gets shorter too */
    case FIX_SHARD:      /* with no sharing left, the lock itself may go */
    case FIX_HUGE_PAGES: /* walks also read the upper tables, and push data out */
    case FIX_INLINE:     /* it then optimises across the call */
        return (struct doubt){MODEL_ERROR, WIDE};
    case FIX_REORDER:
        if (fix->form == FORM_NODES) /* the "before" is a latency, which neighbours lengthen too */
            return (struct doubt){MODEL_ERROR, MODEL_ERROR};
        if (fix->form == FORM_TILES) /* a tile's lines may be pushed out before it is done */
            return (struct doubt){WIDE, MODEL_ERROR};
        G_GNUC_FALLTHROUGH;
    case FIX_PACK:
    case FIX_CLUSTER:
    case FIX_PAD:
        return (struct doubt){MODEL_ERROR * SHIFT, MODEL_ERROR / SHIFT};
    default:
        return (struct doubt){MODEL_ERROR, MODEL_ERROR};
    }
}

static double saved_share(double speedup)
{
    return 1 - 1 / speedup;
}

/* `scale` is of the time saved. */
static struct range scaled(double speedup, struct range scale)
{
    return (struct range){1 / fmax(1 - scale.low * saved_share(speedup), LEAST_LEFT),
                          1 / fmax(1 - scale.high * saved_share(speedup), LEAST_LEFT)};
}

/* However well the gain is known, the run's also hangs on the code's share of the time. */
static struct range widened_for_share(struct range range, double speedup)
{
    static const double SHARE_POWER = 0.2;
    double error = fmin(pow(speedup, SHARE_POWER), MODEL_ERROR);
    return (struct range){fmin(range.low, speedup / error), fmax(range.high, speedup * error)};
}

void offer_set_ranges(struct offer *offer)
{
    struct doubt doubt = doubt_of(offer->fix);
    double most = fmax(offer->function_speedup, offer->run_speedup);
    struct range scale = {1, 1};
    if (most > 1)
        scale =
            (struct range){saved_share(fmax(most / doubt.slower,
                                            pow(most, LOW_POWER * MODEL_ERROR / doubt.slower))) /
                               saved_share(most),
                           saved_share(fmin(most * doubt.faster,
                                            pow(most, HIGH_POWER * doubt.faster / MODEL_ERROR))) /
                               saved_share(most)};
    offer->function_range = scaled(fmax(offer->function_speedup, 1), scale);
    offer->function_range.low = fmin(offer->function_range.low, offer->function_speedup);
    offer->run_range = widened_for_share(scaled(offer->run_speedup, scale), offer->run_speedup);
    double least_left = 1 / offer->run_speedup - offer->possible_share;
    offer->run_range.high = fmax(offer->run_range.high, 1 / fmax(least_left, LEAST_LEFT));
}
