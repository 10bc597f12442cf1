/*
 * A sink that writes a coarser version of a recording, and loses no count. Old moments are merged,
 * and keep only their slowest instances. Short-lived processes are summed into aggregates, which
 * stand for several, and rare names into "(other)". All spans are counted as missing.
 */
#pragma once

#include "store/write/appender.h"
#include "store/write/cap/survey.h"

struct resolution {
    size_t moment_count;    /* the maximum, but the first, last and baseline moments stay */
    int64_t category_bytes; /* see survey_keeps_name */
    bool is_aggressive;     /* merge processes and drop slow instances in every moment */
};

/* Set the first six fields, and open it. The sink must get the same updates as the survey did. */
struct downsampler {
    struct resolution resolution;
    const struct survey *survey;
    const trigger_list *triggers;
    int64_t baseline_ns; /* the moment that reports count from, or zero */
    struct catalog *catalog;
    struct appender *output;

    bool *is_written_moment;      /* for each moment; the others merge into the next */
    size_t first_moment, moment;  /* the indexes of the moments being merged */
    struct merger merger;         /* their updates */
    struct map paths;             /* from each path to the path that it is written as */
    size_t written_count;         /* the moments that fitted in the output */
    int64_t largest_moment_bytes; /* an estimate */
};

void downsampler_open(struct downsampler *downsampler);
struct sink downsampler_sink(struct downsampler *downsampler);
void downsampler_close(struct downsampler *downsampler);
