/* The text report: the findings, then each process's tree, threads, open tasks and so on. */
#include "export/format.h"
#include "export/textout.h"
#include "model/query/activity.h"
#include "model/query/locks.h"

enum { MAX_FINDINGS = 10, MAX_THREADS = 8, MAX_OPEN_LINES = 30, MAX_LOCKS = 10, MAX_TRIGGERS = 20 };

static void put_omitted(FILE *out, size_t count, size_t shown)
{
    if (count > shown)
        fprintf(out, "  and %zu more; -f json lists them all\n", count - shown);
}

static void put_thread(FILE *out, const struct activity *activity)
{
    const struct thread_state *const thread = activity->thread;
    char *const holder = thread_describe_holder(activity->snapshot, thread);
    textout_figure(out, thread->id == EXITED_THREADS ? format_short("-")
                                                     : format_short("%d", thread->tid));
    textout_figure(out, format_duration_if_known(activity->busy_ns));
    textout_figure(out, format_duration_if_known(activity->cpu_ns));
    textout_figure(out, format_duration_if_known(activity->ready_ns));
    textout_print(out, "  %s", thread->name);
    if (thread->waits_in)
        textout_print(out, ", in %s", thread->waits_in);
    char *const object = thread_describe_wait(thread);
    if (object)
        textout_print(out, " on %s", object);
    free(object);
    if (holder)
        textout_print(out, " for a lock %s", holder);
    fputc('\n', out);
    free(holder);
}

static void put_threads(const struct report *report, const struct reported_process *reported)
{
    activities threads = activity_of_threads(report->window, &reported->scope);
    /* Threads that wait for a mutex with a known holder come first, since they explain a hang. */
    vec_sort_by(each, &threads, !each->thread->holder_tid,
                DESCENDING(MAX(each->busy_ns, each->cpu_ns)), each->thread->id);
    if (threads.count)
        fputs("\nThreads:\n      TID     WALL      CPU    READY  THREAD\n", report->out);
    for (size_t i = 0; i < MIN(threads.count, MAX_THREADS); i++)
        put_thread(report->out, &threads.items[i]);
    put_omitted(report->out, threads.count, MAX_THREADS);
    vec_free(&threads);
}

static void put_open_task(FILE *out, const struct reported_process *reported,
                          const struct open_task *task)
{
    const bool is_lower_bound = reported->snapshot->end_estimated && !task->stopped;
    textout_figure(out, format_short("%s%s", is_lower_bound ? ">=" : "",
                                     format_duration(task->age_ns / task->count).text));
    textout_print(out, "  %s: ", process_thread(reported->process, task->thread)->state.name);
    textout_print_and_free(out, path_describe(task->path));
    textout_remark(out, path_remark(task->path).text);
    if (task->count > 1)
        fprintf(out, "  (mean of %s)", format_count(task->count).text);
    if (task->metadata)
        textout_print(out, "  %s", metadata_text(task->metadata));
    fputc('\n', out);
}

static void put_open(const struct report *report, const struct reported_process *reported)
{
    FILE *const out = report->out;
    open_task_list tasks = scope_list_open(report->window, &reported->scope, reported->process);
    vec_sort_by(task, &tasks, DESCENDING((double)(*task)->age_ns / (double)(*task)->count));

    if (tasks.count)
        fputs("\nOpen tasks, oldest first:\n", out);
    for (size_t i = 0; i < MIN(tasks.count, MAX_OPEN_LINES); i++)
        put_open_task(out, reported, tasks.items[i]);
    put_omitted(out, tasks.count, MAX_OPEN_LINES);
    vec_free(&tasks);
}

static void put_top_lock_user(FILE *out, const char *verb, const lock_users *users)
{
    if (users->count)
        textout_print(out, "; %s %s", verb,
                      users->items[0].task ? users->items[0].task->title : "no task");
}

static void put_locks(const struct report *report, const struct reported_process *reported)
{
    FILE *const out = report->out;
    lock_list locks = locks_in_scope(report->window, &reported->scope);
    if (locks.count)
        fputs("\nLocks:\n   WAITED    WAITS  LONGEST     HELD  LOCK\n", out);
    for (size_t i = 0; i < MIN(locks.count, MAX_LOCKS); i++) {
        const struct lock *const lock = &locks.items[i];
        textout_figure(out, format_duration(lock->wait_ns));
        textout_figure(out, format_count(lock->waits));
        textout_figure(out,
                       format_short("%s%s", report->window->period.from_ns == WHOLE_LIFE ? "" : "~",
                                    format_duration(lock->max_wait_ns).text));
        textout_figure(out, format_duration(lock->hold_ns));
        textout_print(out, "  %s  [%s]", lock->title, lock->type);
        put_top_lock_user(out, "most waited for in", &lock->waiters);
        put_top_lock_user(out, "most held in", &lock->holders);
        fputc('\n', out);
    }
    put_omitted(out, locks.count, MAX_LOCKS);
    locks_free(&locks);
}

static void put_counters(FILE *out, const struct reported_process *reported)
{
    const char *heading = "\nCounters:\n";
    strings names = report_counter_names(reported->snapshot);
    for (size_t i = 0; i < names.count; i++) {
        const struct counter *const counter = &reported->snapshot->counters.items[i];
        if (!scope_has_name(&reported->scope, counter->domain, counter->name))
            continue;
        fputs(heading, out);
        heading = "";
        textout_figure(out, counter_format(counter));
        textout_line(out, "  %s  [%s]", names.items[i], counter->domain);
    }
    strings_free(&names);
}

static void put_warning(FILE *out, const char *code, uint64_t count, const char *message)
{
    textout_line(out, "  %s (%s): %s", code, format_count(count).text, message);
}

static void put_title(const struct report *report, const struct reported_process *reported)
{
    FILE *const out = report->out;
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;
    fputc('\n', out);
    textout_print_and_free(out, process_title(identity));
    fprintf(out, ": %s, %s%s, %zu thread%s", process_state_name(snapshot->state),
            snapshot->end_estimated ? "at least " : "",
            format_duration((uint64_t)MAX(snapshot->until_ns - identity->begin_ns, 0)).text,
            snapshot->threads.count, plural(snapshot->threads.count));
    const double cores = activity_process_cores(report->window, reported->process);
    if (cores >= 0)
        fprintf(out, ", CPU %.0f%%", 100 * cores);
    if (snapshot->rss_bytes)
        fprintf(out, ", RSS %s", format_bytes(snapshot->rss_bytes).text);
    if (snapshot->collection != COLLECTION_ON)
        fprintf(out, ", collection %s", collection_name(snapshot->collection));
    if (snapshot->standby_ns)
        fprintf(out, ", not counting %s in standby", format_duration(snapshot->standby_ns).text);
    if (snapshot->dropped)
        fprintf(out, ", %s dropped", format_count(snapshot->dropped).text);
}

static void put_process(const struct report *report, const struct reported_process *reported)
{
    FILE *const out = report->out;
    process_warnings list = {0};
    warnings_of_process(&list, report->window, reported->process, &report->judged_warnings);
    put_title(report, reported);

    if (process_has_tasks(reported->process)) {
        fputc('\n', out);
        write_text_tasks(report, &reported->scope, &list);
        put_threads(report, reported);
    } else {
        fputs(reported->snapshot->standby_ns
                  ? ". No tasks began while it was watched; those begun in standby are not known.\n"
                  : ". No tasks.\n",
              out);
    }
    put_open(report, reported);
    put_locks(report, reported);
    put_counters(out, reported);

    if (list.count)
        fputs("\nWarnings:\n", out);
    VEC_EACH (warning, &list)
        put_warning(out, warning_code(warning->code), warning->count, warning->message);
    process_warnings_free(&list);
}

static void put_findings(const struct report *report)
{
    FILE *const out = report->out;
    const finding_list findings = report->findings;
    if (findings.count)
        fputs("\nFindings:\n", out);
    for (size_t i = 0; i < MIN(findings.count, MAX_FINDINGS); i++) {
        const struct finding *const finding = &findings.items[i];
        textout_figure(out, finding->ns ? format_duration(finding->ns) : format_short("-"));
        fputs("  ", out);
        if (report->processes.count > 1) {
            textout_print_and_free(out, process_title(&finding->process->identity));
            fputs(": ", out);
        }
        textout_line(out, "%s", finding->message);
        fprintf(out, "%*s  %s\n", TEXTOUT_FIGURE_WIDTH, "", finding->advice);
    }
    put_omitted(out, findings.count, MAX_FINDINGS);
}

static void put_triggers(const struct report *report)
{
    trigger_list triggers = report_triggers(report);
    if (triggers.count)
        fputs("\nTriggers, for --at:\n", report->out);
    for (size_t i = 0; i < MIN(triggers.count, MAX_TRIGGERS); i++) {
        fprintf(report->out, "  %s  ", format_utc(triggers.items[i].time_ns).text);
        textout_print_and_free(report->out, trigger_describe(&triggers.items[i], true));
        fputc('\n', report->out);
    }
    put_omitted(report->out, triggers.count, MAX_TRIGGERS);
    vec_free(&triggers);
}

void write_text(struct report *report)
{
    FILE *const out = report->out;
    const struct period period = report->window->period;
    fprintf(out, "%sitt-top report at %s: wall time, ", report->written ? "\n" : "",
            format_utc(period.to_ns).text);
    if (period.from_ns == WHOLE_LIFE)
        fputs("whole life\n", out);
    else
        fprintf(out, "last %s\n", format_duration((uint64_t)(period.to_ns - period.from_ns)).text);

    VEC_EACH (loss, &report->losses)
        fprintf(out, "%s %s (%s)%s", loss == report->losses.items ? "Not whole:" : "", loss->code,
                format_count(loss->count).text, loss == vec_last(&report->losses) ? "\n" : ",");

    put_findings(report);

    const problem_list *const problems = &report->window->session->problems;
    if (problems->count)
        fputs("\nWarnings:\n", out);
    VEC_EACH (problem, problems)
        put_warning(out, problem_code(problem->kind), problem->count, problem->message);

    put_triggers(report);

    const size_t count = report->processes.count;
    size_t with_tasks = 0;
    VEC_EACH (reported, &report->processes)
        with_tasks += process_has_tasks(reported->process);
    if (count == 0)
        fputs("\nNo instrumented processes.\n", out);
    if (with_tasks > 1) {
        fprintf(out, "\nAll %zu processes\n", count);
        write_text_tasks(report, &report->scope, NULL);
    }
    VEC_EACH (reported, &report->processes)
        put_process(report, reported);
}
