/*
 * The JSON report, which itt-top-report(5) specifies. Long arrays are written element by element,
 * so that the document never has to fit in memory.
 */
#include <inttypes.h>

#include "export/format.h"
#include "export/jsonout.h"
#include "model/data/pseudo.h"
#include "model/findings/culprit.h"
#include "model/query/activity.h"
#include "model/query/calls.h"
#include "model/query/instances.h"
#include "model/query/locks.h"
#include "util/text.h"

/* Each array element gets its own line, except in a stream, where each report is one line. */
static const char *line_break(const struct report *report)
{
    return report->is_stream ? "" : "\n";
}

/* Sets the members that tasks and groups have in common. */
static void set_figures(json_t *object, const struct row *row)
{
    for (const struct column *column = columns; column < columns + column_count; column++) {
        const bool is_known = column->field && column_has_value(column, row);
        if (is_known || (column->field && !column->is_rare))
            json_object_set_new(object, column->field,
                                jsonout_amount_if(is_known, is_known ? column->amount(row) : 0));
    }
    if (row->metadata)
        json_object_set_new(object, "slowest",
                            json_pack("{so ss}", "duration_ns", jsonout_amount(row->metadata_ns),
                                      "metadata", row->metadata));
}

/* A waterfall lists the descendants of a slow instance. "usual_ns" is the median of a path. */
static json_t *spans_of(const struct waterfall *waterfall, const struct slow_instance *slow)
{
    json_t *const spans = json_array();
    VEC_EACH (part, &waterfall->parts) {
        const struct slow_span *const span = part->span;
        json_array_append_new(
            spans,
            json_pack("{so so ss ss ss sI sI so}", "id", jsonout_amount(part->id), "parent",
                      jsonout_amount_if(part->parent_id, part->parent_id), "domain",
                      span->path->key.domain, "name", span->path->key.name, "thread",
                      span->thread_name, "offset_ns", (json_int_t)(span->begin_ns - slow->begin_ns),
                      "duration_ns", (json_int_t)(span->end_ns - span->begin_ns), "usual_ns",
                      jsonout_amount_if(part->usual_ns, part->usual_ns)));
    }
    return spans;
}

static void add_stack(json_t *stacks, const struct call *call, const struct call_leaf *leaf,
                      const char *state, uint64_t ns)
{
    if (!ns)
        return;
    /* The stack of a wait for a lock ends in a made-up frame that names the holder. */
    const char *const holder = call_is_holder(call) && call->parent->name ? call->name : NULL;
    call = holder ? call->parent : call;
    json_t *const frames = json_array();
    for (const struct call *outer = call; outer->name; outer = outer->parent)
        json_array_insert_new(frames, 0, json_string(outer->name));
    char *const on = leaf->wait ? wait_describe(leaf->wait) : NULL;
    json_array_append_new(stacks,
                          json_pack("{ss so so ss ss* ss*}", "state", state, "frames", frames, "ns",
                                    jsonout_amount(ns), "place", holder ? call->place : leaf->place,
                                    "holder", holder, "on", on));
    free(on);
}

static json_t *stacks_of(const struct call *root)
{
    json_t *const stacks = json_array();
    for (const struct call *call = root; call; call = call_next(call, root))
        for (const struct call_leaf *leaf = call->first_leaf; leaf; leaf = leaf->next) {
            const struct split split = totals_split(&leaf->totals);
            add_stack(stacks, call, leaf, "running", split.cpu_ns);
            add_stack(stacks, call, leaf, "ready", split.ready_ns);
            add_stack(stacks, call, leaf, "blocked", split.blocked_ns);
        }
    return stacks;
}

/* Each stack has the path of the task that it was in. Null if the instance was not sampled. */
static json_t *stacks_during(const struct retained_instance *retained)
{
    const struct instance instance = instance_of_slow(retained->process, retained->slow);
    struct sample_sums sums = {0};
    struct call_tree calls;
    sample_sums_add(&sums, &instance, 1, THREADS_OF_INSTANCE);
    call_tree_of_samples(&calls, &sums, CALLS_TOP_DOWN);
    json_t *const all = sums.instance_count ? json_array() : json_null();
    MAP_EACH (const struct call, root, &calls.roots) {
        json_t *const stacks = stacks_of(root);
        for (size_t i = 0; i < json_array_size(stacks); i++)
            json_object_set_new(json_array_get(stacks, i), "path",
                                jsonout_path(call_root_task(root)));
        json_array_extend(all, stacks);
        json_decref(stacks);
    }
    call_tree_free(&calls);
    sample_sums_free(&sums);
    return all;
}

static const char *const cause_names[] = {[CAUSE_NONE] = "none",
                                          [CAUSE_UNKNOWN] = "unknown",
                                          [CAUSE_CPU_WAIT] = "cpu_wait",
                                          [CAUSE_OWN_TIME] = "own_time",
                                          [CAUSE_PART] = "part"};

static json_t *slow_object(const struct retained_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    const struct totals totals = slow_totals(slow);
    const struct split split = totals_split(&totals);
    struct waterfall waterfall;
    waterfall_build(&waterfall, instance);
    const struct culprit culprit = culprit_of(&waterfall, slow);
    json_t *const object = json_pack(
        "{ss so so ss ss? so so so so? so so}", "time", format_utc(slow->begin_ns).text,
        "duration_ns", jsonout_amount(totals.sum_ns), "usual_ns",
        jsonout_amount(waterfall.usual_ns), "thread", slow->thread_name, "metadata",
        metadata_text(slow->metadata), "cpu_ns", jsonout_amount_if(split.is_known, split.cpu_ns),
        "ready_ns", jsonout_amount_if(split.is_known, split.ready_ns), "blocked_ns",
        jsonout_amount_if(split.is_known, split.blocked_ns), "culprit",
        culprit.path ? json_pack("{so sf sb}", "path", jsonout_path(culprit.path), "share",
                                 culprit.share, "at_least", culprit.is_lower_bound)
                     : NULL,
        "spans_missing", jsonout_amount(slow->spans_missing), "spans", spans_of(&waterfall, slow));
    json_object_set_new(object, "cause", json_string(cause_names[culprit.cause]));
    json_object_set_new(object, "cause_share",
                        culprit.cause > CAUSE_UNKNOWN ? json_real(culprit.share) : json_null());
    json_object_set_new(object, "stacks", stacks_during(instance));
    if (slow->spans_uncounted)
        json_object_set_new(object, "spans_uncounted", json_true());
    waterfall_free(&waterfall);
    return object;
}

static void set_slow(json_t *object, const struct report *report, const struct slow_index *index,
                     const struct row *row)
{
    if (!report->slow)
        return;
    json_t *const list = json_array();
    retained_instances instances = slow_index_list(index, row);
    for (size_t i = 0; i < MIN(instances.count, report->slow); i++)
        json_array_append_new(list, slow_object(&instances.items[i]));
    json_object_set_new(object, "slow", list);
    vec_free(&instances);
}

static json_t *groups_of(const struct report *report, const struct slow_index *index,
                         const struct row *row)
{
    json_t *const groups = json_array();
    for (const struct row *group = row->first_child; group && row_is_group(group);
         group = group->next_sibling) {
        json_t *const object = json_pack(
            "{ss? sb sb}", "value", path_is_ungrouped(group->path) ? NULL : group->path->key.name,
            "overflow", path_is_overflow_group(group->path), "complete", !row_is_incomplete(group));
        set_figures(object, group);
        set_slow(object, report, index, group);
        json_array_append_new(groups, object);
    }
    if (!row->split_by) {
        json_t *const whole = json_pack("{sn sb sb}", "value", "overflow", false, "complete", true);
        set_figures(whole, row);
        json_array_append_new(groups, whole);
    }
    return groups;
}

static json_t *row_object(const struct row *row, const size_t *ids)
{
    const struct path_key *const key = &row->path->key;
    json_t *const object =
        json_pack("{so so ss ss ss so sb}", "id", jsonout_amount(ids[row->number]), "parent",
                  jsonout_amount_if(row->parent, row->parent ? ids[row->parent->number] : 0),
                  "kind", kind_name(key->kind), "domain", key->domain, "name", key->name, "clock",
                  jsonout_amount_if(key->clock, key->clock), "linked", key->linked);
    json_object_set_new(object, "idle", json_boolean(row->is_idle));
    set_figures(object, row);
    if (row->self_is_estimate)
        json_object_set_new(object, "self_estimated", json_true());

    json_t *const keys = json_array();
    VEC_EACH (each, &row->keys)
        json_array_append_new(keys, json_string(*each));
    json_object_set_new(object, "keys", keys);

    if (row->process_count > 1)
        json_object_set_new(object, "slowest_process",
                            json_sprintf("%016" PRIx64, row->slowest_process->identity.id));
    if (row_has_any_warning(row)) {
        json_t *const codes = json_array();
        for (enum warning code = 0; code < WARNINGS; code++)
            if (row_has_warning(row, code))
                json_array_append_new(codes, json_string(warning_code(code)));
        json_object_set_new(object, "warnings", codes);
    }
    return object;
}

/* Describes the time that threads spent outside any task. */
static json_t *outside_object(const struct report *report, const struct scope *scope,
                              const struct call_tree *calls)
{
    const struct outside outside = outside_of(report->window, scope);
    return json_pack("{so so* so so*}", "total_ns", jsonout_amount(outside.total_ns), "estimated",
                     outside.is_estimate ? json_true() : NULL, "cpu_ns",
                     jsonout_amount_if(outside.knows_cpu, outside.cpu_ns), "stacks",
                     report->wants_stacks ? stacks_of(call_tree_root(calls, NULL)) : NULL);
}

/* Writes the member "tasks" after a comma, and with `with_outside` also the member "outside". */
static void put_tasks(const struct report *report, const struct scope *scope, bool with_outside)
{
    struct table table;
    struct call_tree calls;
    struct slow_index slow = {0};
    report_table(report, scope, SHAPE_TREE, &table);
    if (report->slow)
        slow_index_build(&slow, report->window, scope, &table, report->window->period);
    call_tree_build(&calls, report->window, scope, &table, CALLS_TOP_DOWN);

    /* Groups are rows of the table but not elements of "tasks", so the ids are counted here. */
    size_t *const ids = xzalloc(table.rows.count + 1, sizeof *ids);
    size_t count = 0;
    fputs(",\"tasks\":[", report->out);
    VEC_EACH (each, &table.rows) {
        const struct row *const row = *each;
        if (row_is_group(row))
            continue;
        ids[row->number] = count + 1;
        json_t *const object = row_object(row, ids);
        if (report->by)
            json_object_set_new(object, "groups", groups_of(report, &slow, row));
        set_slow(object, report, &slow, row);
        if (report->wants_stacks)
            json_object_set_new(object, "stacks", stacks_of(call_tree_root(&calls, row->path)));
        jsonout_element(report->out, &count, line_break(report), object);
    }
    fputc(']', report->out);

    if (with_outside)
        jsonout_members(report->out,
                        json_pack("{so}", "outside", outside_object(report, scope, &calls)));
    free(ids);
    slow_index_free(&slow);
    call_tree_free(&calls);
    table_free(&table);
}

static json_t *open_object(const struct report *report, const struct open_task *task)
{
    const struct path_key *const key = &task->path->key;
    return json_pack(
        "{ss ss ss so so sb ss* so*}", "kind", kind_name(key->kind), "domain", key->domain, "name",
        key->name, "clock", jsonout_amount_if(key->clock, key->clock), "age_ns",
        jsonout_amount(task->age_ns / task->count), "stuck",
        open_task_is_stuck(&report->waits, task), "metadata", metadata_text(task->metadata),
        "count", task->count > 1 ? jsonout_amount(task->count) : NULL);
}

/* Says what a thread waits for. 'S' and 'D' are the kernel's sleeping states, as in ps. */
static json_t *waiting_of(const struct snapshot *snapshot, const struct thread_state *thread)
{
    if (!thread->waits_in && thread->kernel_state != 'S' && thread->kernel_state != 'D')
        return json_null();
    const struct thread_state *const holder = thread_mutex_holder(snapshot, thread);
    const struct open_task *const task = holder ? thread_current_task(snapshot, holder) : NULL;
    return json_pack("{ss? so so?}", "call", thread->waits_in, "holder_tid",
                     jsonout_amount_if(thread->holder_tid > 0, (uint64_t)thread->holder_tid),
                     "holder_task", task ? jsonout_path(task->path) : NULL);
}

static void put_thread(const struct report *report, const struct reported_process *reported,
                       const struct activity *activity)
{
    const struct thread_state *const state = activity->thread;
    const bool is_exited_sum = state->id == EXITED_THREADS;
    struct scope scope = reported->scope;
    scope.one_thread = true;
    scope.thread = state->id;
    json_t *const stack = state->stack ? json_array() : NULL;
    for (const struct path *call = state->stack; call && path_is_facet(call);
         call = call->key.parent)
        json_array_insert_new(stack, 0, json_string(call->key.name));

    jsonout_begin(report->out, json_pack("{so ss ss so so so so*}", "tid",
                                         is_exited_sum ? json_null() : json_integer(state->tid),
                                         "name", state->name, "state",
                                         is_exited_sum || state->end_ns ? "exited" : "alive",
                                         "cpu_ns", jsonout_time(activity->cpu_ns), "ready_ns",
                                         jsonout_time(activity->ready_ns), "waiting",
                                         waiting_of(reported->snapshot, state), "stack", stack));
    const struct thread *const thread = process_thread(reported->process, state->id);
    jsonout_members(report->out, json_pack("{sb}", "idle", thread_is_idle(&report->waits, thread)));
    put_tasks(report, &scope, report->wants_stacks);

    size_t count = 0;
    fputs(",\"open\":[", report->out);
    open_task_list tasks = scope_list_open(report->window, &scope, reported->process);
    VEC_EACH (task, &tasks)
        jsonout_element(report->out, &count, line_break(report), open_object(report, *task));
    vec_free(&tasks);
    fputs("]}", report->out);
}

static json_t *counters_of(const struct reported_process *reported)
{
    json_t *const counters = json_array();
    VEC_EACH (counter, &reported->snapshot->counters)
        if (scope_has_name(&reported->scope, counter->domain, counter->name))
            json_array_append_new(counters,
                                  json_pack("{ss ss so ss}", "domain", counter->domain, "name",
                                            counter->name, "value", jsonout_counter(counter),
                                            "type", counter_type_name(counter->type)));
    return counters;
}

static json_t *users_of(const lock_users *users)
{
    json_t *const list = json_array();
    VEC_EACH (user, users)
        json_array_append_new(list, json_pack("{so so}", "path", jsonout_path(user->task), "ns",
                                              jsonout_amount(user->ns)));
    return list;
}

static json_t *locks_of(const struct report *report, const struct reported_process *reported)
{
    json_t *const list = json_array();
    lock_list locks = locks_in_scope(report->window, &reported->scope);
    VEC_EACH (lock, &locks)
        json_array_append_new(
            list,
            json_pack("{ss ss so so so so so so}", "name", lock->name, "type", lock->type, "waits",
                      jsonout_amount(lock->waits), "wait_ns", jsonout_amount(lock->wait_ns),
                      "max_wait_ns", jsonout_amount(lock->max_wait_ns), "hold_ns",
                      jsonout_amount(lock->hold_ns), "waiters", users_of(&lock->waiters), "holders",
                      users_of(&lock->holders)));
    locks_free(&locks);
    return list;
}

static json_t *warnings_of(const struct report *report, const struct reported_process *reported)
{
    json_t *const warnings = json_array();
    process_warnings list = {0};
    warnings_of_process(&list, report->window, reported->process, &report->judged_warnings);
    if (report->by) {
        struct table table;
        report_table(report, &reported->scope, SHAPE_TREE, &table);
        warnings_of_table(&list, &table);
        table_free(&table);
    }
    VEC_EACH (warning, &list)
        json_array_append_new(warnings, jsonout_warning(warning_code(warning->code), warning->count,
                                                        warning->message));
    process_warnings_free(&list);
    return warnings;
}

static void put_process(const struct report *report, const struct reported_process *reported)
{
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;
    json_t *const argv = json_array();
    VEC_EACH (argument, &identity->argv)
        json_array_append_new(argv, json_string(*argument));

    json_t *const head = json_pack(
        "{ss si si ss ss so ss? ss ss sI sb so ss}", "id",
        format_short("%016" PRIx64, identity->id).text, "pid", identity->pid, "ppid",
        identity->ppid, "host", identity->host, "name", identity->name, "argv", argv, "label",
        identity->label[0] ? identity->label : NULL, "state", process_state_name(snapshot->state),
        "start_time", format_wall_utc(identity->start_wall_ns).text, "elapsed_ns",
        (json_int_t)MAX(snapshot->until_ns - identity->begin_ns, 0), "end_estimated",
        snapshot->end_estimated, "dropped", jsonout_amount(snapshot->dropped), "collection",
        collection_name(snapshot->collection));
    json_object_set_new(head, "cpu_ns",
                        jsonout_time(activity_process_cpu_ns(report->window, reported->process)));
    json_object_set_new(head, "rss_bytes",
                        jsonout_amount_if(snapshot->rss_bytes, snapshot->rss_bytes));
    json_object_set_new(head, "instrumented", json_boolean(identity->is_instrumented));
    json_object_set_new(head, "standby_ns", jsonout_amount(snapshot->standby_ns));
    if (identity->folded_count)
        json_object_set_new(head, "folded_count", jsonout_amount(identity->folded_count));

    jsonout_begin(report->out, head);
    put_tasks(report, &reported->scope, true);

    activities threads = activity_of_threads(report->window, &reported->scope);
    fputs(",\"threads\":[", report->out);
    VEC_EACH (thread, &threads) {
        fprintf(report->out, "%s%s", thread > threads.items ? "," : "", line_break(report));
        put_thread(report, reported, thread);
    }
    fputc(']', report->out);
    vec_free(&threads);
    jsonout_members(report->out, json_pack("{so so so}", "counters", counters_of(reported), "locks",
                                           locks_of(report, reported), "warnings",
                                           warnings_of(report, reported)));
    fputc('}', report->out);
}

static void put_findings(const struct report *report)
{
    size_t count = 0;
    fputs(",\"findings\":[", report->out);
    VEC_EACH (finding, &report->findings)
        jsonout_element(report->out, &count, line_break(report), jsonout_finding(finding));
    fputc(']', report->out);
}

static json_t *finding_of_trigger(const struct report *report, const struct trigger *trigger)
{
    if (!trigger->finding[0])
        return json_null();
    struct instance instance;
    const bool is_held = instance_of_trigger(report->window->session, trigger, &instance);
    const double share = (double)trigger->finding_ns / (double)MAX(trigger->duration_ns, 1);
    return json_pack("{ss ss si so? so so}", "code", trigger->finding_code, "message",
                     trigger->finding, "pid", trigger->pid, "path",
                     is_held ? jsonout_path(instance.span.path->merged) : NULL, "ns",
                     jsonout_amount(trigger->finding_ns), "share",
                     trigger->duration_ns ? json_real(MIN(share, 1)) : json_null());
}

static void put_triggers(const struct report *report)
{
    trigger_list triggers = report_triggers(report);
    size_t count = 0;
    fputs(",\"triggers\":[", report->out);
    VEC_EACH (trigger, &triggers)
        jsonout_element(
            report->out, &count, line_break(report),
            json_pack("{ss ss so ss si ss? so ss so}", "time", format_utc(trigger->time_ns).text,
                      "last_time", format_utc(trigger->last_ns).text, "count",
                      jsonout_amount(trigger->count), "condition", trigger->condition, "pid",
                      trigger->pid, "task", trigger->task[0] ? trigger->task : NULL, "duration_ns",
                      jsonout_amount_if(trigger->duration_ns, trigger->duration_ns), "message",
                      trigger->message, "finding", finding_of_trigger(report, trigger)));
    fputc(']', report->out);
    vec_free(&triggers);
}

void write_json(struct report *report)
{
    const struct period period = report->window->period;
    jsonout_begin(report->out, json_pack("{ss si ss so sb so so}", "format", "itt-top", "version",
                                         1, "time", format_utc(period.to_ns).text, "window_ns",
                                         period.from_ns == WHOLE_LIFE
                                             ? json_null()
                                             : json_integer(period.to_ns - period.from_ns),
                                         "complete", !report->losses.count, "losses",
                                         jsonout_losses(&report->losses), "warnings",
                                         jsonout_problems(&report->window->session->problems)));
    if (report->by) {
        char *const key = text_repair(report->by, SIZE_MAX);
        jsonout_members(report->out, json_pack("{ss}", "by", key));
        free(key);
    }
    put_findings(report);
    put_triggers(report);
    put_tasks(report, &report->scope, false);

    fputs(",\"processes\":[", report->out);
    VEC_EACH (reported, &report->processes) {
        fprintf(report->out, "%s%s", reported > report->processes.items ? "," : "",
                line_break(report));
        put_process(report, reported);
    }
    fputs("]}\n", report->out);
}
