/* The figures of one row in one run, and how far chance alone could have moved them. */
#pragma once

#include "model/query/columns.h"

/* A figure that has no value is NAN. */
struct observation {
    double value, count;
    double mean_ns, min_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns;
};

struct observation observation_of_row(const struct column *metric, const struct row *row);

/* The key "p99" is the share 0.99. Zero for a metric that is no percentile. */
double observation_share_of(const struct column *metric);
/* The margin of error in one direction, in the metric's unit: three standard errors. */
double observation_margin(const struct observation *run, const struct column *metric, bool upwards);
