#include "model/history/trim.h"

#include "model/history/coarsen.h"

enum { MAX_MOMENTS = 4096, OLD_DISCOUNT = 32 };

static bool is_pinned(const pinned_periods *pinned, int64_t time_ns)
{
    VEC_EACH (period, pinned)
        if ((*period)->from_ns == time_ns || (*period)->to_ns == time_ns)
            return true;
    return false;
}

/* The moment whose loss matters least: the one between the closest neighbours, for its age. */
static size_t least_useful_moment(const session_moments *all, const pinned_periods *pinned)
{
    const int64_t *const moments = all->items;
    size_t least = 0;
    double least_worth = 0;

    for (size_t i = 1; i + 1 < all->count; i++) {
        const int64_t age_ns = *vec_last(all) - moments[i];
        const double worth = (double)(moments[i + 1] - moments[i - 1]) / (double)age_ns /
                             (age_ns > RECENT_NS ? OLD_DISCOUNT : 1);
        if ((!least || worth < least_worth) && !is_pinned(pinned, moments[i]))
            least = i, least_worth = worth;
    }
    return least;
}

/* The newest interval of each process is not history: it cannot be merged away. */
static size_t history_bytes(const session_processes *processes)
{
    size_t size = 0;
    VEC_EACH (process, processes)
        for (size_t i = 0; i + 1 < (*process)->history.count; i++)
            size += interval_bytes(&(*process)->history.items[i]);
    return size;
}

void trim_history(const session_processes *processes, session_moments *moments,
                  const pinned_periods *pinned, size_t budget_bytes)
{
    enum { MIN_MOMENTS = 16 };

    while (moments->count > MAX_MOMENTS ||
           (moments->count > MIN_MOMENTS && history_bytes(processes) > budget_bytes)) {
        const size_t index = least_useful_moment(moments, pinned);
        const int64_t *const moment = &moments->items[index];
        VEC_EACH (process, processes)
            coarsen_forget_moment(*process, moment[0], moment[1]);
        vec_remove(moments, index, 1);
    }
}

/* Thins the tracks that are above a level, and lowers the level until all fit. */
void trim_spans(const session_processes *processes, int64_t keep_ns, size_t budget_bytes)
{
    for (size_t level = SIZE_MAX;;) {
        size_t total = 0, largest = 0;
        VEC_EACH (process, processes) {
            MAP_EACH (struct thread, thread, &(*process)->threads) {
                for (struct track *track = thread->tracks; track < thread->tracks + TIERS;
                     track++) {
                    if (track_bytes(track) > level)
                        track_thin(track, keep_ns);
                    total += track_bytes(track);
                    largest = MAX(largest, track_bytes(track));
                }
            }
        }
        if (total <= budget_bytes)
            return;
        level = largest / 8 * 7;
    }
}

/* Those that keep most give way first, so that many small processes do not squeeze a large one. */
void trim_slow(const session_processes *processes, size_t budget_bytes)
{
    for (size_t level = budget_bytes;; level /= 2) {
        size_t total = 0;
        VEC_EACH (process, processes) {
            kept_trim(&(*process)->kept, level);
            total += (*process)->kept.bytes;
        }
        if (total <= budget_bytes)
            return;
    }
}
