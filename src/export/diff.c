#include "export/diff.h"

#include <math.h>

#include "export/jsonout.h"
#include "export/textout.h"

static struct short_text format_figure(enum unit unit, double value)
{
    return unit == UNIT_NS || isnan(value) ? format_duration_if_known(value)
                                           : format_quantity(value);
}

static void put_row(FILE *out, const struct column *metric, const struct compared_row *row)
{
    const struct path *const task = row->path->task;
    for (enum side side = 0; side < SIDES; side++)
        textout_aligned(out, TEXTOUT_FIGURE_WIDTH + 1,
                        format_figure(UNIT_COUNT, row->count[side]).text);
    for (enum side side = 0; side < SIDES; side++)
        textout_figure(out, format_figure(metric->unit, row->median[side]));
    fprintf(out, " %9s",
            isnan(row->change_percent) ? "-" : format_short("%+.1f%%", row->change_percent).text);
    textout_figure(out, format_figure(metric->unit, row->noise));
    fprintf(out, "  %-9s  ", verdict_name(row->verdict));
    textout_print_and_free(out, path_describe(task));
    textout_print(out, "  [%s]", task->key.domain);
    textout_remark(out, path_remark(task).text);
    if (path_is_facet(row->path))
        textout_print(out, "  %s=%s", row->path->key.domain, row->path->title);
    fputc('\n', out);
}

void write_diff_text(FILE *out, const struct comparison *comparison)
{
    const size_t old_runs = comparison->runs.of[SIDE_OLD].count,
                 new_runs = comparison->runs.of[SIDE_NEW].count;
    fprintf(out, "%s, %s%zu old run%s and %zu new run%s; elapsed %s, then %s\n\n",
            comparison->metric->key, old_runs + new_runs > 2 ? "medians of " : "", old_runs,
            plural(old_runs), new_runs, plural(new_runs),
            format_figure(UNIT_NS, comparison->median_elapsed_ns[SIDE_OLD]).text,
            format_figure(UNIT_NS, comparison->median_elapsed_ns[SIDE_NEW]).text);
    fprintf(out, "%10s%10s%9s%9s %9s%9s  %-9s  %s\n", "OLD COUNT", "NEW COUNT", "OLD", "NEW",
            "CHANGE", "NOISE", "VERDICT", "TASK");
    VEC_EACH (row, &comparison->rows)
        put_row(out, comparison->metric, *row);

    VEC_EACH (warning, &comparison->warnings) {
        fputs("\nWarning: ", out);
        textout_line(out, "%s", warning->message);
    }
    if (comparison->threshold_percent >= 0)
        fprintf(out, "\n%zu of %zu comparable rows grew by more than %g%%.\n",
                comparison_count(comparison, VERDICT_REGRESSED, VERDICT_REGRESSED),
                comparison_count(comparison, VERDICT_REGRESSED, VERDICT_SAME),
                comparison->threshold_percent);
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *row_object(const struct compared_row *row)
{
    const struct path_key *const key = &row->path->task->key;
    json_t *const object = json_pack(
        "{ss so ss ss so ss so so so so so so}", "kind", kind_name(key->kind), "clock",
        key->clock ? json_integer(key->clock) : json_null(), "domain", key->domain, "name",
        key->name, "path", jsonout_path(row->path->task), "verdict", verdict_name(row->verdict),
        "old", real_or_null(row->median[SIDE_OLD]), "new", real_or_null(row->median[SIDE_NEW]),
        "change_percent", real_or_null(row->change_percent), "noise", real_or_null(row->noise),
        "old_count", real_or_null(row->count[SIDE_OLD]), "new_count",
        real_or_null(row->count[SIDE_NEW]));
    if (path_is_facet(row->path))
        json_object_set_new(object, "group",
                            json_pack("{ss ss? sb}", "key", row->path->key.domain, "value",
                                      path_is_ungrouped(row->path) ? NULL : row->path->key.name,
                                      "overflow", path_is_overflow_group(row->path)));
    return object;
}

void write_diff_json(FILE *out, const struct comparison *comparison)
{
    json_t *const warnings = json_array();
    VEC_EACH (warning, &comparison->warnings)
        json_array_append_new(warnings, jsonout_warning(warning->code, 1, warning->message));
    jsonout_begin(
        out,
        json_pack(
            "{ss si ss so so so so so so sb so}", "format", "itt-top-diff", "version", 1, "metric",
            comparison->metric->key, "fail_above",
            real_or_null(comparison->threshold_percent < 0 ? NAN : comparison->threshold_percent),
            "old_runs", jsonout_amount(comparison->runs.of[SIDE_OLD].count), "new_runs",
            jsonout_amount(comparison->runs.of[SIDE_NEW].count), "regressed",
            jsonout_amount(comparison_count(comparison, VERDICT_REGRESSED, VERDICT_REGRESSED)),
            "old_elapsed_ns", real_or_null(comparison->median_elapsed_ns[SIDE_OLD]),
            "new_elapsed_ns", real_or_null(comparison->median_elapsed_ns[SIDE_NEW]), "complete",
            !comparison->is_incomplete, "warnings", warnings));
    size_t count = 0;
    fputs(",\"rows\":[", out);
    VEC_EACH (row, &comparison->rows)
        jsonout_element(out, &count, "\n", row_object(*row));
    fputs("]}\n", out);
}
