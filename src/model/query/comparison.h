/* Compares two sets of runs row by row, and tells a change from noise. */
#pragma once

#include "model/query/columns.h"

/* One row in one run. A figure that has no value is NAN. */
struct observation {
    double value, count;
    double mean_ns, min_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns;
};

struct observation observation_of_row(const struct column *metric, const struct row *row);

enum side { SIDE_OLD, SIDE_NEW, SIDES };

enum verdict {
    VERDICT_REGRESSED, /* beyond the noise, and beyond the threshold */
    VERDICT_HIGHER,
    VERDICT_LOWER,
    VERDICT_SAME, /* within the noise */
    VERDICT_TOO_FEW,
    VERDICT_NEW,
    VERDICT_VANISHED,
};

struct compared {
    const struct path *path;
    VEC(struct observation) runs[SIDES];
    /* Set by comparison_judge. */
    double median[SIDES], count[SIDES];
    double change_percent; /* NAN unless both sides have a value */
    double noise;          /* in the metric's unit */
    enum verdict verdict;
};

struct comparison {
    const struct column *metric;
    double threshold_percent; /* negative for none */
    double min_count;
    size_t run_count[SIDES];
    struct catalog catalog; /* of the paths that are added */
    struct map by_path;
    VEC(struct compared *) rows; /* the worst first */
};

void comparison_add(struct comparison *comparison, enum side side, const struct path *path,
                    const struct observation *observation);
void comparison_judge(struct comparison *comparison);
size_t comparison_count(const struct comparison *comparison, enum verdict first, enum verdict last);
void comparison_free(struct comparison *comparison);
const char *verdict_name(enum verdict verdict);
