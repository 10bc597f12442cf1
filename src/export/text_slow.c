#include "export/text_slow.h"

#include "export/textout.h"
#include "model/query/waterfall.h"

enum { MAX_PARTS = 20 };

static int longest_first(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

/* The duration that a part needs in order to be among those shown. */
static int64_t least_shown_ns(const struct waterfall *waterfall)
{
    VEC(int64_t) durations = {0};
    VEC_EACH (part, &waterfall->parts)
        vec_push(&durations, part->span->end_ns - part->span->begin_ns);
    vec_sort(&durations, longest_first);
    const int64_t least_ns = durations.count > MAX_PARTS ? durations.items[MAX_PARTS] + 1 : 0;
    vec_free(&durations);
    return least_ns;
}

static void put_parts(FILE *out, const struct waterfall *waterfall,
                      const struct slow_instance *slow)
{
    const int64_t least_ns = least_shown_ns(waterfall);
    uint64_t left_out = slow->spans_missing;
    if (waterfall->parts.count)
        fprintf(out, "%9s%9s%9s  PART\n", "AFTER", "TOOK", "USUALLY");
    VEC_EACH (part, &waterfall->parts) {
        const struct slow_span *const span = part->span;
        if (span->end_ns - span->begin_ns < least_ns) {
            left_out = amount_add(left_out, 1);
            continue;
        }
        textout_figure(out, TEXTOUT_FIGURE_WIDTH,
                       format_duration((uint64_t)MAX(span->begin_ns - slow->begin_ns, 0)).text);
        textout_figure(out, TEXTOUT_FIGURE_WIDTH,
                       format_duration((uint64_t)(span->end_ns - span->begin_ns)).text);
        textout_figure(out, TEXTOUT_FIGURE_WIDTH,
                       part->usual_ns ? format_duration(part->usual_ns).text : "-");
        textout_print(out, "%*s%s  on %s", 2 * (int)MIN(part->depth, MAX_PARTS), "",
                      span->path->key.name, span->thread_name);
        fputc('\n', out);
    }
    if (left_out)
        fprintf(out, "  and %s%s more part%s\n", slow->spans_uncounted ? "at least " : "",
                format_count(left_out).text, plural(left_out));
}

static void put_instance(FILE *out, const struct kept_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    const struct totals totals = slow_totals(slow);
    const struct split split = totals_split(&totals);
    struct waterfall waterfall;
    waterfall_build(&waterfall, instance);

    fputs("\nSlow: ", out);
    textout_owned(out, path_describe(slow->path->merged));
    textout_print(out, " took %s, usually %s, at %s on %s", format_duration(totals.sum_ns).text,
                  format_duration(waterfall.usual_ns).text, format_utc(slow->begin_ns).text,
                  slow->thread_name);
    if (split.is_known)
        fprintf(out, ", mostly %s", split_main_state(split));
    if (slow->metadata)
        textout_print(out, "  %s", metadata_text(slow->metadata));
    fputs("\n  ", out);
    textout_owned(out, waterfall_explain(&waterfall, instance));
    fputc('\n', out);
    put_parts(out, &waterfall, slow);
    waterfall_free(&waterfall);
}

void text_put_slow(const struct report *report, const struct scope *scope,
                   const struct table *table)
{
    struct slow_index index;
    slow_index_build(&index, report->window, scope, table, report->window->period);
    if (!map_count(&index.by_row))
        fputs("\nNo slow instances were kept.\n", report->out);
    VEC_EACH (row, &table->rows) {
        if (!(*row)->matches || row_is_group(*row))
            continue;
        kept_instances instances = slow_index_list(&index, *row);
        for (size_t i = 0; i < MIN(instances.count, report->slow); i++)
            put_instance(report->out, &instances.items[i]);
        vec_free(&instances);
    }
    slow_index_free(&index);
}
