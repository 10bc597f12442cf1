/* A first pass over a recording that is to be compacted, which finds what is most worth keeping. */
#pragma once

#include "model/data/trigger.h"

struct surveyed_moment {
    int64_t time_ns;
    int64_t span_bytes[TIERS]; /* estimates */
};

/* The indexes of the first and the last moment in which something appears. */
struct appearances {
    size_t first, last;
};

/* All zeros is empty. */
struct survey {
    VEC(struct surveyed_moment) moments;
    struct surveyed_moment next_moment;
    struct map names;     /* struct name_use, by flat path */
    struct map processes; /* struct appearances, by identity id */
    int64_t span_bytes;
};

struct sink survey_sink(struct survey *survey);
/* Call this once the sink has had everything. */
void survey_rank_names(struct survey *survey);
void survey_free(struct survey *survey);

/*
 * Whether a path keeps its name if each class of names may take so many bytes. A class is a kind of
 * path, or the values of one metadata key. Names that took the most time come first, and those that
 * are still in use always stay.
 */
bool survey_keeps_name(const struct survey *survey, const struct path *path, int64_t class_bytes);

/*
 * Shares bytes among the moments' spans, and returns each moment's allowance, allocated. Spans from
 * the time of a trigger come first, the longest first. Then come the newest.
 */
int64_t *survey_share_span_bytes(const struct survey *survey, const trigger_list *triggers,
                                 int64_t total_bytes);
