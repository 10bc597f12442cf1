#include "model/query/columns.h"

#include "model/query/activity.h"

#define AMOUNT(name, expression)                \
    static uint64_t name(const struct row *row) \
    {                                           \
        return expression;                      \
    }

AMOUNT(total_ns, row->total_ns)
AMOUNT(self_ns, row->self_ns)
AMOUNT(ended_count, row->ended.totals.count)
AMOUNT(open_count, row->open_count)
AMOUNT(mean_ns, stats_mean_ns(&row->ended))
AMOUNT(min_ns, stats_min_ns(&row->ended))
AMOUNT(max_ns, row->ended.max_ns)
AMOUNT(p50_ns, stats_percentile_ns(&row->ended, 0.5))
AMOUNT(p90_ns, stats_percentile_ns(&row->ended, 0.9))
AMOUNT(p99_ns, stats_percentile_ns(&row->ended, 0.99))
AMOUNT(p999_ns, stats_percentile_ns(&row->ended, 0.999))

AMOUNT(cpu_ns, totals_split(&row->total).cpu_ns)
AMOUNT(ready_ns, totals_split(&row->total).ready_ns)
AMOUNT(blocked_ns, totals_split(&row->total).blocked_ns)
AMOUNT(page_faults, row->total.measures.page_faults)
AMOUNT(imbalance_ns, row->total.measures.imbalance_ns)

static bool has_split(const struct row *row)
{
    return totals_split(&row->total).is_known;
}

static bool has_imbalance(const struct row *row)
{
    return imbalance_ns(row) > 0;
}

/* The tasks nested in a row are not split by its key. */
static bool has_self(const struct row *row)
{
    return !row_is_group(row);
}

/* clang-format off */
const struct column columns[] = {
    {.key = "name", .title = "TASK", .unit = UNIT_NAME, .help = "The task's name"},
    {.key = "total%", .title = "TOTAL%", .unit = UNIT_PERCENT, .amount = total_ns,
     .rank_in_window = 1, .rank_in_life = 1,
     .help = "Total as a share of one thread's time; for overlapped tasks, how many are in flight"},
    {.key = "self%", .title = "SELF%", .unit = UNIT_PERCENT, .amount = self_ns,
     .is_known = has_self,
     .rank_in_window = 4, .rank_in_life = 11, .help = "Self as a share of one thread's time"},
    {.key = "total", .field = "total_ns", .title = "TOTAL", .unit = UNIT_NS, .amount = total_ns,
     .rank_in_window = 12, .rank_in_life = 9,
     .help = "Wall time in the task, with that of open instances so far"},
    {.key = "self", .field = "self_ns", .title = "SELF", .unit = UNIT_NS, .amount = self_ns,
     .is_known = has_self,
     .rank_in_window = 14, .rank_in_life = 4,
     .help = "Total, less the tasks nested in it on the same thread; ~ where tasks interleave"},
    {.key = "count", .field = "count", .title = "COUNT", .unit = UNIT_COUNT, .amount = ended_count,
     .rank_in_window = 11, .rank_in_life = 2, .help = "Instances that ended"},
    {.key = "rate", .title = "CALLS/s", .unit = UNIT_RATE, .amount = ended_count,
     .rank_in_window = 2, .rank_in_life = 12, .help = "Instances that ended, each second"},
    {.key = "mean", .field = "mean_ns", .title = "MEAN", .unit = UNIT_NS, .amount = mean_ns,
     .needs_count = true, .rank_in_window = 3, .rank_in_life = 3,
     .help = "Mean duration of the instances that ended"},
    {.key = "min", .field = "min_ns", .title = "MIN", .unit = UNIT_NS, .amount = min_ns,
     .needs_count = true, .estimated_in_windows = true, .rank_in_window = 16, .rank_in_life = 16,
     .help = "The shortest; ~ marks an estimate from the histogram"},
    {.key = "p50", .field = "p50_ns", .title = "P50", .unit = UNIT_NS, .amount = p50_ns,
     .needs_count = true, .from_histogram = true, .rank_in_window = 13, .rank_in_life = 13,
     .help = "Half of the instances took no longer, within 7%"},
    {.key = "p90", .field = "p90_ns", .title = "P90", .unit = UNIT_NS, .amount = p90_ns,
     .needs_count = true, .from_histogram = true, .rank_in_window = 15, .rank_in_life = 15,
     .help = "90% of the instances took no longer, within 7%"},
    {.key = "p99", .field = "p99_ns", .title = "P99", .unit = UNIT_NS, .amount = p99_ns,
     .needs_count = true, .from_histogram = true, .rank_in_window = 5, .rank_in_life = 5,
     .help = "99% of the instances took no longer, within 7%"},
    {.key = "p999", .field = "p999_ns", .title = "P99.9", .unit = UNIT_NS, .amount = p999_ns,
     .needs_count = true, .from_histogram = true, .rank_in_window = 17, .rank_in_life = 17,
     .help = "99.9% of the instances took no longer, within 7%"},
    {.key = "max", .field = "max_ns", .title = "MAX", .unit = UNIT_NS, .amount = max_ns,
     .needs_count = true, .estimated_in_windows = true, .rank_in_window = 7, .rank_in_life = 7,
     .help = "The longest; ~ marks an estimate from the histogram"},
    {.key = "open", .field = "open_count", .title = "OPEN", .unit = UNIT_COUNT,
     .amount = open_count, .rank_in_window = 8, .rank_in_life = 8,
     .help = "Instances that have begun and not ended"},
    {.key = "cpu%", .title = "RUN%", .unit = UNIT_SPLIT, .amount = cpu_ns, .is_known = has_split,
     .rank_in_window = 6, .rank_in_life = 6, .help = "The share of its total in which it ran"},
    {.key = "ready%", .title = "READY%", .unit = UNIT_SPLIT, .amount = ready_ns,
     .is_known = has_split, .rank_in_window = 10, .rank_in_life = 11,
     .help = "The share of its total in which it could have run, but had no CPU"},
    {.key = "blocked%", .title = "BLOCK%", .unit = UNIT_SPLIT, .amount = blocked_ns,
     .is_known = has_split, .rank_in_window = 9, .rank_in_life = 10,
     .help = "The share of its total in which it slept, as for a lock or for input"},
    {.key = "cpu", .field = "cpu_ns", .title = "CPU", .unit = UNIT_NS, .amount = cpu_ns,
     .is_known = has_split, .rank_in_window = 18, .rank_in_life = 18, .help = "Time running"},
    {.key = "ready", .field = "ready_ns", .title = "READY", .unit = UNIT_NS, .amount = ready_ns,
     .is_known = has_split, .rank_in_window = 19, .rank_in_life = 19,
     .help = "Time waiting for a CPU"},
    {.key = "blocked", .field = "blocked_ns", .title = "BLOCKED", .unit = UNIT_NS,
     .amount = blocked_ns, .is_known = has_split, .rank_in_window = 19, .rank_in_life = 19,
     .help = "Time asleep"},
    {.key = "faults", .field = "page_faults", .title = "FAULTS", .unit = UNIT_COUNT,
     .amount = page_faults, .is_known = has_split, .rank_in_window = 13, .rank_in_life = 13,
     .help = "Page faults, which count as running"},
    {.key = "imbalance", .field = "imbalance_ns", .title = "IMBALANCE", .unit = UNIT_NS,
     .amount = imbalance_ns, .is_known = has_imbalance, .is_rare = true, .rank_in_window = 3,
     .rank_in_life = 3, .help = "How long the threads of an OpenMP region waited for one another"},
};
/* clang-format on */
const size_t column_count = LENGTH(columns);

const struct column *column_with_key(const char *key)
{
    for (size_t i = 0; i < column_count; i++)
        if (strcmp(columns[i].key, key) == 0)
            return &columns[i];
    return NULL;
}

char *column_keys(bool (*wanted)(const struct column *column))
{
    char *keys = xstrcopy("");
    for (size_t i = 0; i < column_count; i++)
        if (!wanted || wanted(&columns[i]))
            xappendf(&keys, "%s%s", *keys ? ", " : "", columns[i].key);
    return keys;
}

bool column_has_value(const struct column *column, const struct row *row)
{
    return column->amount && (row->ended.totals.count || !column->needs_count) &&
           (!column->is_known || column->is_known(row)) &&
           (!column->from_histogram || row_has_histogram(row)) &&
           !(column->estimated_in_windows && row->lacks_extremes);
}

static double column_value(const struct column *column, const struct table *table,
                           const struct row *row)
{
    const double amount = (double)column->amount(row);
    if (column->unit == UNIT_SPLIT)
        return 100 * amount / (double)MAX(row->total_ns, 1);
    if (column->unit != UNIT_PERCENT && column->unit != UNIT_RATE)
        return amount;
    const double scale = column->unit == UNIT_PERCENT ? 100 : 1e9;
    return table->window_ns > 0 ? amount * scale / (double)table->window_ns : 0;
}

double column_sort_value(const struct column *column, const struct table *table,
                         const struct row *row)
{
    /* Groups have no self time, so among themselves they go by their totals. */
    if (column->amount == self_ns && row_is_group(row))
        return (double)row->total_ns;
    return column_has_value(column, row) ? column_value(column, table, row) : -1;
}

static struct short_text format_value(const struct column *column, const struct table *table,
                                      const struct row *row)
{
    const enum kind kind = row->path->task->key.kind;
    const double value = column_value(column, table, row);
    switch (column->unit) {
    case UNIT_COUNT:
        return format_count(column->amount(row));
    case UNIT_SPLIT:
        return format_short("%.0f", value);
    case UNIT_RATE:
        return format_quantity(value);
    case UNIT_PERCENT:
        if (kind_table[kind].overlaps)
            return column->amount == total_ns
                       ? format_short("%sx", format_quantity(value / 100).text)
                       : format_short("-");
        return value < 99999.5 ? format_short("%.*f", value < 999.95, value)
                               : format_quantity(value);
    default:
        return format_short("%s%s",
                            column->estimated_in_windows &&
                                    (!table->whole_life || path_is_ungrouped(row->path))
                                ? "~"
                                : "",
                            format_duration(column->amount(row)).text);
    }
}

struct short_text column_format(const struct column *column, const struct table *table,
                                const struct row *row)
{
    const bool is_time = column->unit == UNIT_NS || column->unit == UNIT_PERCENT;
    if (!column_has_value(column, row) || (path_kind(row->path->task)->is_instant && is_time))
        return format_short("-");
    const bool is_sum = !column->needs_count && column->unit != UNIT_SPLIT;
    const bool is_self = column->amount == self_ns || (row_is_outside(row) && is_time);
    return format_short("%s%s",
                        is_sum && row_is_incomplete(row)   ? ">"
                        : is_self && row->self_is_estimate ? "~"
                                                           : "",
                        format_value(column, table, row).text);
}

struct short_text path_remark(const struct path *path)
{
    if (path_is_facet(path))
        return format_short("%s", "");
    const struct path_key *const key = &path->key;
    const char *const kind = kind_table[key->kind].nests ? "" : kind_name(key->kind);
    if (key->clock)
        return format_short("%s%sclock %u", kind, *kind ? ", " : "", key->clock);
    return format_short("%s", kind);
}
