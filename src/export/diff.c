#include "export/diff.h"

#include <math.h>

#include "export/jsonout.h"
#include "util/text.h"

static void put_figure(FILE *out, const struct column *metric, double value)
{
    struct word word = format_word("-");
    if (!isnan(value))
        word = metric->unit == UNIT_NS ? format_duration((uint64_t)value) : format_quantity(value);
    fprintf(out, "%*s%s", 9 - text_width(word.text), "", word.text);
}

static void put_row(FILE *out, const struct column *metric, const struct compared *row)
{
    const struct word tag = path_tag(row->path);
    char *const path = path_join(row->path, " > ", false);
    char *const line = xprintf("%s  [%s]%s%s%s", path, row->path->key.domain,
                               tag.text[0] ? "  (" : "", tag.text, tag.text[0] ? ")" : "");
    char *const printable = text_printable(line);

    put_figure(out, metric, row->median[SIDE_OLD]);
    put_figure(out, metric, row->median[SIDE_NEW]);
    fprintf(out, " %9s",
            isnan(row->change_percent) ? "-" : format_word("%+.1f%%", row->change_percent).text);
    put_figure(out, metric, row->verdict <= VERDICT_SAME ? row->noise : NAN);
    fprintf(out, "  %-9s  %s\n", verdict_name(row->verdict), printable);
    free(printable);
    free(line);
    free(path);
}

void write_diff_text(FILE *out, const struct comparison *comparison)
{
    const size_t *const runs = comparison->run_count;
    fprintf(out, "%s, %s%zu old run%s and %zu new run%s\n\n", comparison->metric->key,
            runs[SIDE_OLD] + runs[SIDE_NEW] > 2 ? "medians of " : "", runs[SIDE_OLD],
            plural(runs[SIDE_OLD]), runs[SIDE_NEW], plural(runs[SIDE_NEW]));
    fprintf(out, "%9s%9s %9s%9s  %-9s  %s\n", "OLD", "NEW", "CHANGE", "NOISE", "VERDICT", "TASK");
    VEC_EACH (row, &comparison->rows)
        put_row(out, comparison->metric, *row);

    if (comparison->threshold_percent >= 0)
        fprintf(out, "\n%zu of %zu comparable rows grew by more than %g%%.\n",
                comparison_count(comparison, VERDICT_REGRESSED, VERDICT_REGRESSED),
                comparison_count(comparison, VERDICT_REGRESSED, VERDICT_SAME),
                comparison->threshold_percent);
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *row_object(const struct compared *row)
{
    const struct path_key *const key = &row->path->key;
    json_t *const names = json_array();
    json_array_append_new(names, json_string(key->name));
    for (const struct path *path = key->parent; path; path = path->key.parent)
        json_array_insert_new(names, 0, json_string(path->key.name));
    return json_pack("{ss so ss ss so ss so so so so so so}", "kind", kind_name(key->kind), "clock",
                     key->clock ? json_integer(key->clock) : json_null(), "domain", key->domain,
                     "name", key->name, "path", names, "verdict", verdict_name(row->verdict), "old",
                     number(row->median[SIDE_OLD]), "new", number(row->median[SIDE_NEW]),
                     "change_percent", number(row->change_percent), "noise",
                     number(row->verdict <= VERDICT_SAME ? row->noise : NAN), "old_count",
                     number(row->count[SIDE_OLD]), "new_count", number(row->count[SIDE_NEW]));
}

void write_diff_json(FILE *out, const struct comparison *comparison)
{
    fputc('{', out);
    jsonout_members(
        out,
        json_pack(
            "{ss si ss so so so so}", "format", "itt-top-diff", "version", 1, "metric",
            comparison->metric->key, "fail_above",
            number(comparison->threshold_percent < 0 ? NAN : comparison->threshold_percent),
            "old_runs", jsonout_amount(comparison->run_count[SIDE_OLD]), "new_runs",
            jsonout_amount(comparison->run_count[SIDE_NEW]), "regressed",
            jsonout_amount(comparison_count(comparison, VERDICT_REGRESSED, VERDICT_REGRESSED))));
    size_t count = 0;
    fputs(",\"rows\":[", out);
    VEC_EACH (row, &comparison->rows)
        jsonout_element(out, &count, "\n", row_object(*row));
    fputs("]}\n", out);
}
