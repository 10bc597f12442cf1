/* The JSON report. itt-top-report(5) is its contract. */
#include <inttypes.h>

#include "export/json_tasks.h"
#include "export/jsonout.h"
#include "model/query/activity.h"
#include "model/query/deadlock.h"
#include "model/query/locks.h"
#include "model/query/visit.h"
#include "model/query/warnings.h"
#include "util/text.h"

static json_t *open_object(const struct open_task *task)
{
    const struct path_key *const key = &task->path->key;
    json_t *const object =
        json_pack("{ss ss ss so so sb ss*}", "kind", kind_name(key->kind), "domain", key->domain,
                  "name", key->name, "clock", jsonout_amount_if(key->clock, key->clock), "age_ns",
                  jsonout_amount(task->age_ns / task->count), "stuck", task->usual_ns != 0,
                  "metadata", metadata_text(task->metadata));
    if (task->count > 1)
        json_object_set_new(object, "count", jsonout_amount(task->count));
    return object;
}

static void put_open(const struct report *report, const struct reported *reported,
                     const struct scope *scope)
{
    size_t count = 0;
    fputs(",\"open\":[", report->out);
    open_task_list tasks = visit_list_open(report->window, scope, reported->process);
    VEC_EACH (task, &tasks)
        jsonout_element(report->out, &count, report_line_break(report), open_object(*task));
    vec_free(&tasks);
    fputc(']', report->out);
}

static json_t *waiting_of(const struct snapshot *snapshot, const struct thread_state *thread)
{
    if (!thread->waits_in && thread->kernel_state != 'S' && thread->kernel_state != 'D')
        return json_null();
    const struct thread_state *const holder = deadlock_holder(snapshot, thread);
    const struct open_task *const task = holder ? deadlock_task_of(snapshot, holder) : NULL;
    return json_pack("{ss? so so?}", "call", thread->waits_in, "holder_tid",
                     jsonout_amount_if(thread->holder_tid > 0, (uint64_t)thread->holder_tid),
                     "holder_task", task ? jsonout_path(task->path) : NULL);
}

static json_t *functions_of(const struct path *stack)
{
    json_t *const names = json_array();
    for (; stack && path_is_facet(stack); stack = stack->key.parent)
        json_array_insert_new(names, 0, json_string(stack->key.name));
    return names;
}

static void put_thread(const struct report *report, const struct reported *reported,
                       const struct activity *activity)
{
    const struct thread_state *const state = activity->thread;
    const bool is_many = state->id == EXITED_THREADS;
    struct scope scope = reported->scope;
    scope.one_thread = true;
    scope.thread = state->id;

    fputc('{', report->out);
    jsonout_members(report->out,
                    json_pack("{so ss ss so so so so*}", "tid",
                              is_many ? json_null() : json_integer(state->tid), "name", state->name,
                              "state", is_many || state->end_ns ? "exited" : "alive", "cpu_ns",
                              jsonout_time(activity->cpu_ns), "ready_ns",
                              jsonout_time(activity->ready_ns), "waiting",
                              waiting_of(reported->snapshot, state), "stack",
                              state->stack ? functions_of(state->stack) : NULL));
    json_put_tasks(report, &scope, false);
    put_open(report, reported, &scope);
    fputc('}', report->out);
}

static void put_threads(const struct report *report, const struct reported *reported)
{
    activities threads = activity_of_threads(report->window, &reported->scope);
    fputs(",\"threads\":[", report->out);
    VEC_EACH (thread, &threads) {
        fprintf(report->out, "%s%s", thread > threads.items ? "," : "", report_line_break(report));
        put_thread(report, reported, thread);
    }
    fputs("],", report->out);
    vec_free(&threads);
}

static json_t *counters_of(const struct reported *reported)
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

static json_t *locks_of(const struct report *report, const struct reported *reported)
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

static json_t *warnings_of(const struct report *report, const struct reported *reported)
{
    json_t *const warnings = json_array();
    notices list = {0};
    notices_of_process(&list, report->window, reported->process);
    if (report->by) {
        struct table table;
        report_table(report, &reported->scope, SHAPE_TREE, &table);
        notices_of_table(&list, &table);
        table_free(&table);
    }
    VEC_EACH (notice, &list)
        json_array_append_new(
            warnings, jsonout_warning(warning_code(notice->code), notice->count, notice->message));
    notices_free(&list);
    return warnings;
}

static void put_process(const struct report *report, const struct reported *reported)
{
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;
    json_t *const argv = json_array();
    VEC_EACH (argument, &identity->argv)
        json_array_append_new(argv, json_string(*argument));

    json_t *const head = json_pack(
        "{ss si si ss ss so ss? ss ss sI sb so ss}", "id",
        format_word("%016" PRIx64, identity->id).text, "pid", identity->pid, "ppid", identity->ppid,
        "host", identity->host, "name", identity->name, "argv", argv, "label",
        identity->label[0] ? identity->label : NULL, "state", process_state_name(snapshot->state),
        "start_time", format_wall_utc(identity->start_wall_ns).text, "elapsed_ns",
        (json_int_t)MAX(snapshot->until_ns - identity->begin_ns, 0), "end_estimated",
        snapshot->end_estimated, "dropped", jsonout_amount(snapshot->dropped), "collection",
        collection_name(snapshot->collection));
    json_object_set_new(head, "cpu_ns",
                        jsonout_time(activity_process_cpu_ns(report->window, reported->process)));
    json_object_set_new(head, "standby_ns", jsonout_amount(snapshot->standby_ns));
    if (identity->folded_count)
        json_object_set_new(head, "folded_count", jsonout_amount(identity->folded_count));

    fputc('{', report->out);
    jsonout_members(report->out, head);
    json_put_tasks(report, &reported->scope, true);
    put_threads(report, reported);
    jsonout_members(report->out, json_pack("{so so so}", "counters", counters_of(reported), "locks",
                                           locks_of(report, reported), "warnings",
                                           warnings_of(report, reported)));
    fputc('}', report->out);
}

static void put_triggers(const struct report *report)
{
    trigger_list triggers = report_triggers(report);
    size_t count = 0;
    fputs(",\"triggers\":[", report->out);
    VEC_EACH (trigger, &triggers)
        jsonout_element(
            report->out, &count, report_line_break(report),
            json_pack("{ss ss so ss si ss? so ss}", "time", format_utc(trigger->time_ns).text,
                      "last_time", format_utc(trigger->last_ns).text, "count",
                      jsonout_amount(trigger->count), "condition", trigger->condition, "pid",
                      trigger->pid, "task", trigger->task[0] ? trigger->task : NULL, "duration_ns",
                      jsonout_amount_if(trigger->duration_ns, trigger->duration_ns), "message",
                      trigger->message));
    fputc(']', report->out);
    vec_free(&triggers);
}

void write_json(struct report *report)
{
    const struct period period = report->window->period;
    fputc('{', report->out);
    jsonout_members(report->out, json_pack("{ss si ss so sb so so}", "format", "itt-top", "version",
                                           1, "time", format_utc(period.to_ns).text, "window_ns",
                                           period.from_ns == WHOLE_LIFE
                                               ? json_null()
                                               : json_integer(period.to_ns - period.from_ns),
                                           "complete", !report->losses.count, "losses",
                                           jsonout_losses(&report->losses), "warnings",
                                           jsonout_problems(&report->window->session->problems)));
    if (report->by) {
        fputs(",\"by\":", report->out);
        char *const key = text_repair(report->by, SIZE_MAX);
        jsonout_value(report->out, json_string(key));
        free(key);
    }
    put_triggers(report);
    json_put_tasks(report, &report->scope, false);

    fputs(",\"processes\":[", report->out);
    struct reported reported;
    for (size_t index = 0, count = 0; report_next_process(report, &index, &reported); count++) {
        fprintf(report->out, "%s%s", count ? "," : "", report_line_break(report));
        put_process(report, &reported);
    }
    fputs("]}\n", report->out);
}
