/* Compares two sets of runs row by row, and tells a change from noise. */
#pragma once

#include "model/diff/runs.h"
#include "model/query/table.h"

/* The figures of one row in one run. One that has no value is NAN. */
struct observation {
    double value, count; /* `value` is that of the metric being compared */
    double mean_ns, min_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns;
};

struct observation observation_of_row(const struct column *metric, const struct row *row);

enum { COMPARISON_USUAL_MIN_COUNT = 10 };

enum verdict {
    VERDICT_REGRESSED, /* beyond the noise, and beyond the threshold */
    VERDICT_HIGHER,
    VERDICT_LOWER,
    VERDICT_SAME, /* within the noise */
    VERDICT_TOO_FEW,
    VERDICT_NEW,
    VERDICT_VANISHED,
};

struct compared_row {
    const struct path *path;
    VEC(struct observation) runs[SIDES];
    /* Set by comparison_judge. */
    double median[SIDES], count[SIDES];
    double change_percent; /* NAN unless both sides have a value */
    double noise;          /* the change that chance could explain, in the metric's unit */
    enum verdict verdict;
};

/* The outcome for a CI job that checks for regressions, from the best to the worst. */
enum gate {
    GATE_PASSES,
    GATE_CANNOT_TELL, /* a regression could be hidden */
    GATE_REGRESSED,
};

struct diff_warning {
    const char *code;
    enum gate gate;
    char *message;
};

struct comparison {
    const struct column *metric;
    double threshold_percent; /* negative for none */
    double min_count;         /* a row with fewer instances gets VERDICT_TOO_FEW */
    const char *by;           /* the key whose groups are compared too, or null */
    struct scope scope;       /* rows outside it are left out */

    struct runs runs;
    VEC(struct diff_warning) warnings;
    bool is_incomplete;     /* some run lost data */
    struct catalog catalog; /* of the paths that are added */
    struct map by_path;
    VEC(struct compared_row *) rows; /* the worst first */

    /* Set by comparison_judge. */
    double median_elapsed_ns[SIDES];
    enum gate gate;
};

/* Adds all of a run, from a window of a session with its own catalog. `name` is the run's file. */
void comparison_add_window(struct comparison *comparison, enum side side, const char *name,
                           const struct window *window);

/* These add to a run that runs_add has begun, piece by piece. */
void comparison_add_loss(struct comparison *comparison, const struct run *run, const char *code,
                         const char *message);
void comparison_add(struct comparison *comparison, enum side side, const struct path *path,
                    const struct observation *observation);

void comparison_judge(struct comparison *comparison);
/* Judges one row, which need not be the comparison's own, and sets its figures. */
enum verdict comparison_judge_row(const struct comparison *comparison, struct compared_row *row);
/* How many rows have a verdict from `first` to `last`, inclusive. */
size_t comparison_count(const struct comparison *comparison, enum verdict first, enum verdict last);
/* Why the comparison cannot count as a success, or null. The caller frees the message. */
char *comparison_explain_failure(const struct comparison *comparison, char *const names[SIDES]);
void comparison_free(struct comparison *comparison);
const char *verdict_name(enum verdict verdict);
