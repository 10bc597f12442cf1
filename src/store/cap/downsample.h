/*
 * A sink that writes a coarser version of what it is given, and loses no count. Old moments merge,
 * with fewer slow instances. Many brief processes become one, and rare names become "(other)". All
 * spans are counted as missing.
 */
#pragma once

#include "store/appender.h"
#include "store/cap/survey.h"

struct resolution {
    size_t moment_count; /* at most; but the first, the baseline and the last always stay */
    int64_t class_bytes; /* see survey_keeps_name */
    bool is_harsh;       /* even moments that do not merge keep few processes and slow instances */
};

/* Set the first six, and then open it. Updates must be those of the survey, and of the catalog. */
struct downsampler {
    struct resolution resolution;
    const struct survey *survey;
    const trigger_list *triggers;
    int64_t baseline_ns;
    struct catalog *catalog;
    struct appender *output;

    bool *is_kept;                /* for each moment; the others merge into the next */
    size_t first_moment, moment;  /* the indexes of those that are merging */
    struct merger merger;         /* their updates */
    struct map paths;             /* what each path counts as */
    size_t written_count;         /* of the moments that the output had room for */
    int64_t largest_moment_bytes; /* an estimate */
};

void downsampler_open(struct downsampler *downsampler);
struct sink downsampler_sink(struct downsampler *downsampler);
void downsampler_close(struct downsampler *downsampler);
