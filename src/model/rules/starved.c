/* The rule `starved`: during the window, a task spent much of its time waiting for a CPU. */
#include "model/query/activity.h"
#include "model/rules/warnings.h"

enum { MIN_READY_NS = 100 * NS_PER_MS };

bool totals_are_starved(const struct totals *totals)
{
    const struct split split = totals_split(totals);
    return split.ready_ns >= MIN_READY_NS && split.ready_ns >= split.cpu_ns / 3 &&
           split.ready_ns >= totals->sum_ns / 10;
}

/* Names the starved task that waited longest, or the innermost that has nearly all of that wait. */
static void check_process(process_warnings *list, const struct rule_input *input)
{
    struct map by_path = {0};
    const struct path *worst = NULL;
    struct totals of_worst = {0};
    const struct scope scope = {.process = input->process->identity.id};
    contributions tasks = contributions_of(input->window, &scope, (struct contribution_options){0});
    VEC_EACH (each, &tasks)
        if (contribution_totals(each).measures.measured_ns)
            net_totals_add(MAP_GET(struct net_totals, &by_path, each->path->own), each);
    vec_free(&tasks);
    MAP_EACH (const struct net_totals, net_totals, &by_path) {
        const struct totals gain = net_totals_gain(net_totals);
        if (totals_are_starved(&gain) && gain.measures.ready_ns > of_worst.measures.ready_ns) {
            worst = *(const struct path *const *)map_key(net_totals);
            of_worst = gain;
        }
    }
    const struct path *const outermost = worst;
    const uint64_t nearly_all_ns = of_worst.measures.ready_ns / 4 * 3;
    MAP_EACH (const struct net_totals, net_totals, &by_path) {
        const struct path *const path = *(const struct path *const *)map_key(net_totals);
        const struct totals gain = net_totals_gain(net_totals);
        if (outermost && path->depth > worst->depth && totals_are_starved(&gain) &&
            gain.measures.ready_ns >= nearly_all_ns && path_is_within(path, outermost)) {
            worst = path;
            of_worst = gain;
        }
    }
    map_free(&by_path);
    const uint64_t ready_ns = totals_split(&of_worst).ready_ns;
    if (worst)
        vec_push(list,
                 (struct process_warning){WARNING_STARVED, 1, worst,
                                          xprintf("%s waited %s for a CPU, %.0f%% of its time. %s",
                                                  worst->key.name, format_duration(ready_ns).text,
                                                  100 * (double)ready_ns / (double)of_worst.sum_ns,
                                                  warning_meaning(WARNING_STARVED))});
}

static bool marks_row(const struct row *row)
{
    return !row_is_group(row) && !row_is_outside(row) && totals_are_starved(&row->total);
}

const struct rule starved_rule = {check_process, marks_row};
