#include "model/rules/warnings.h"

#define RULE_ADDRESS(name, code, loss, meaning) &code##_rule,
static const struct rule *const rules[RULE_COUNT] = {RULE_LIST(RULE_ADDRESS)};

/* More memory helps only if no other limit holds the collector back. */
static const char *advice_for(enum warning code, const struct snapshot *snapshot)
{
    const uint64_t *const counts = snapshot->warnings;
    const bool has_other_cause = counts[WARNING_NO_SPACE] || counts[WARNING_RESOURCE_LIMIT] ||
                                 counts[WARNING_MAPPING_REFUSED];
    return code == WARNING_MEMORY_LIMIT && !has_other_cause ? " Raise ITT_TOP_MEMORY." : "";
}

/* A path that the collector marked with the warning, or null. */
static const struct path *find_example(const struct process *process, enum warning code)
{
    const struct path *example = NULL;
    MAP_EACH (const struct path_stats, path_stats, &process->all_threads->tasks)
        if (warning_mask_has(path_stats->warnings, code))
            example = rule_pick_example(example, path_stats->path);
    return example;
}

static void add_counted_warning(process_warnings *list, const struct process *process,
                                const struct snapshot *snapshot, enum warning code)
{
    const struct path *const example = find_example(process, code);
    const char *subject = example ? example->key.name : "";
    if (code == WARNING_BAD_SETTING)
        subject = process->identity.bad_settings;
    else if (code == WARNING_IGNORED_CALLS && snapshot->ignored_calls)
        subject = snapshot->ignored_calls;
    vec_push(list, (struct process_warning){
                       code, snapshot->warnings[code], example,
                       .message = xprintf("%s%s%s%s", subject, *subject ? ": " : "",
                                          warning_meaning(code), advice_for(code, snapshot))});
}

/* The most serious come first. */
void warnings_of_process(process_warnings *list, const struct window *window,
                         const struct process *process, const process_warnings *judged)
{
    const struct snapshot *const snapshot = process_at(process, window->period.to_ns);
    VEC_EACH (warning, judged)
        if (warning->process == process->identity.id)
            vec_push(list, *warning)->message = xstrcopy(warning->message);
    for (enum warning code = 0; code < FIRST_RULE_WARNING; code++)
        if (snapshot->warnings[code])
            add_counted_warning(list, process, snapshot, code);
    for (unsigned i = 0; i < RULE_COUNT; i++)
        if (rules[i]->check_process)
            rules[i]->check_process(list, process);
}

void process_warnings_free(process_warnings *list)
{
    VEC_EACH (warning, list)
        free(warning->message);
    vec_free(list);
}

bool row_has_warning(const struct row *row, enum warning code)
{
    if (code < FIRST_RULE_WARNING)
        return warning_mask_has(row->collector_warnings, code);
    const struct rule *const rule = rules[code - FIRST_RULE_WARNING];
    return rule->marks_row && rule->marks_row(row);
}

bool row_has_any_warning(const struct row *row)
{
    for (enum warning code = 0; code < WARNINGS; code++)
        if (row_has_warning(row, code))
            return true;
    return false;
}
