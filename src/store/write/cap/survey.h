/*
 * The first pass of compact.h: a sink that measures which names, processes and spans a recording
 * holds, to decide what is most worth keeping.
 */
#pragma once

#include "model/data/trigger.h"

struct surveyed_moment {
    int64_t time_ns;
    int64_t span_bytes[TIERS]; /* estimates */
    int64_t sample_bytes;      /* the same for timed samples */
    uint64_t slowest_ns;       /* of the slow instances that were running, the longest */
    bool overlaps_trigger;     /* an instance that fired a trigger was running */
    int64_t span_budget;       /* the bytes that its spans may take */
};

/* The indexes of the first and the last moment in which something appears. */
struct moment_range {
    size_t first, last;
};

/* All zeros is empty. */
struct survey {
    VEC(struct surveyed_moment) moments;
    struct surveyed_moment next_moment; /* being summed */
    struct map names;                   /* by flat path (a name without ancestors) */
    struct map processes;               /* struct moment_range, by identity id */
    int64_t span_bytes;                 /* with timed samples */
};

struct sink survey_sink(struct survey *survey);
/* Call this after the sink has had its last moment. */
void survey_rank_names(struct survey *survey);
void survey_free(struct survey *survey);

/*
 * Whether a path keeps its name, if each category of names may take `category_bytes`. A category is
 * a kind of path, or the values of one metadata key. Names that took the most time come first, and
 * names that are still in use always stay.
 */
bool survey_keeps_name(const struct survey *survey, const struct path *path,
                       int64_t category_bytes);

/*
 * Divides `total_bytes` among the moments' spans. Timed samples from the time of a trigger or
 * a slow instance come first, and may take half. Spans from the time of a trigger come next,
 * longest first, and then the newest spans and samples.
 */
void survey_set_span_budgets(struct survey *survey, const trigger_list *triggers,
                             int64_t total_bytes);
