#include "record/schedule/urgency.h"

#include <glib.h>

enum {
    TOLERATED_UNCOVERED = RECENT_SAMPLES / 20,
    MOST_DOUBLINGS = 2, /* of a replay's time */
    USEFUL_PART = 8,    /* one wanted sample in so many */
    MOST_RETAKES = 8,   /* in a row, of windows that missed a thread, and so its sharing */
};

/* Enough to translate a thousand blocks or two. */
static const double SHORTEST_REPLAY_SECONDS = 0.02;

/* Soon, since the first window has no earlier ones to tell it what is cached. */
static const double FIRST_REFRESH_SECONDS = 0.1;

/* After a window that was of no use. Code that has most of the latest samples waits briefly, since
 * it may be new; other code waits so many times as long. */
static const double FIRST_BACKOFF_SECONDS = 0.01, LONGEST_BACKOFF_SECONDS = 1,
                    LONGEST_HOT_BACKOFF_SECONDS = 0.25, PATIENCE = 10;

bool window_needs_retake(const struct window_need *need)
{
    return need->retakes > 0 && need->retakes <= MOST_RETAKES;
}

enum urgency window_urgency(const struct window_need *need, struct uncovered uncovered,
                            double now_seconds)
{
    double waited = now_seconds - need->attempt_seconds;
    if (2 * uncovered.latest > LATEST_SAMPLES &&
        waited >= MIN(need->backoff_seconds, LONGEST_HOT_BACKOFF_SECONDS))
        return URGENCY_HIGH;
    if (window_needs_retake(need) && waited >= FIRST_BACKOFF_SECONDS)
        return URGENCY_HIGH;
    if (waited < PATIENCE * need->backoff_seconds)
        return URGENCY_NONE;
    if (uncovered.latest > 0 && uncovered.recent > RECENT_SAMPLES / 5)
        return URGENCY_HIGH;
    if (uncovered.latest > 0 && uncovered.recent > MAX(TOLERATED_UNCOVERED, LATEST_SAMPLES / 2))
        return URGENCY_MEDIUM;
    return need->refresh_cpu_seconds > 0 && need->cpu_seconds >= need->refresh_cpu_seconds
               ? URGENCY_LOW
               : URGENCY_NONE;
}

double window_replay_seconds(const struct window_need *need)
{
    return SHORTEST_REPLAY_SECONDS * (1 << MIN(need->cut_replays, MOST_DOUBLINGS));
}

bool window_was_useful(struct window_outcome outcome)
{
    return outcome.is_taken && (outcome.wanted <= TOLERATED_UNCOVERED ||
                                outcome.caught * USEFUL_PART >= outcome.wanted);
}

void window_need_update(struct window_need *need, struct window_outcome outcome, double now_seconds)
{
    need->attempt_seconds = now_seconds;
    need->backoff_seconds =
        window_was_useful(outcome)
            ? 0
            : CLAMP(2 * need->backoff_seconds, FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS);
    need->retakes = outcome.has_missed_thread ? need->retakes + 1
                    : outcome.is_taken        ? 0
                                              : need->retakes + (need->retakes > 0);
    need->cut_replays = outcome.was_out_of_time ? need->cut_replays + 1 : 0;
    if (outcome.is_taken)
        need->refresh_cpu_seconds = MAX(2 * need->cpu_seconds, FIRST_REFRESH_SECONDS);
}
