/* The columns of a table of tasks. One entry serves screens, sorting, reports, `diff` and help. */
#pragma once

#include "model/query/row.h"
#include "util/units.h"

enum unit {
    UNIT_NAME,
    UNIT_COUNT,
    UNIT_NS,
    UNIT_PERCENT, /* of the length of the window */
    UNIT_SPLIT,   /* a percentage of the row's own total */
    UNIT_RATE
};

struct column {
    const char *key;   /* for --sort and --metric */
    const char *field; /* in JSON and CSV; null if it is only derived for display */
    const char *title, *help;
    enum unit unit;
    /* The raw figure. For a percentage or a rate, it is then divided as `unit` says. */
    uint64_t (*amount)(const struct row *row);
    /* If set, says whether the figure is known for a row. */
    bool (*is_known)(const struct row *row);
    bool is_rare;              /* JSON leaves it out where it is not known */
    bool needs_count;          /* it has no value until an instance has ended */
    bool from_histogram;       /* within PERCENTILE_ERROR */
    bool estimated_in_windows; /* exact only over a whole life */
    /* Priority on a narrow screen, in a window or over a whole life. Low is first; zero is off. */
    int rank_in_window, rank_in_life;
};

extern const struct column columns[];
extern const size_t column_count;

/* Null if there is none. */
const struct column *column_with_key(const char *key);
/* "total, self, ...", for messages. Allocated. */
char *column_keys(bool (*wanted)(const struct column *column));

bool column_has_value(const struct column *column, const struct row *row);
double column_sort_value(const struct column *column, const struct table *table,
                         const struct row *row);
struct short_text column_format(const struct column *column, const struct table *table,
                                const struct row *row);

/* What sets a row apart from an ordinary task: "overlapped", "clock 1"; or empty. */
struct short_text path_remark(const struct path *path);
