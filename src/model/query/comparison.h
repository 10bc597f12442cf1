/* Compares two sets of runs row by row, and tells a change from noise. */
#pragma once

#include "model/query/observation.h"
#include "model/query/table.h"

typedef VEC(double) values;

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
    const char *by;     /* the key whose groups are compared too, or null */
    struct scope scope; /* rows outside it are left out */

    values elapsed_ns[SIDES]; /* of each run; NAN if unknown */
    strings problems;         /* of runs that are not whole */
    struct catalog catalog;   /* of the paths that are added */
    struct map by_path;
    VEC(struct compared *) rows; /* the worst first */

    /* Set by comparison_judge. */
    double median_elapsed_ns[SIDES];
    char *counts_differ; /* a warning, or null */
};

/* Adds a run, whole, from a window of another catalog's session. `name` is its file's. */
void comparison_add_window(struct comparison *comparison, enum side side, const char *name,
                           const struct window *window);

/* These add a run piece by piece. */
void comparison_add_run(struct comparison *comparison, enum side side, double elapsed_ns);
void comparison_add_problem(struct comparison *comparison, const char *name, const char *message);
void comparison_add(struct comparison *comparison, enum side side, const struct path *path,
                    const struct observation *observation);

void comparison_judge(struct comparison *comparison);
size_t comparison_count(const struct comparison *comparison, enum verdict first, enum verdict last);
/* Whether any row has the metric on both sides. */
bool comparison_has_values(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);
const char *verdict_name(enum verdict verdict);
