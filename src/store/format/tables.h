/*
 * The tables and columns of a recording. All SQL that creates, writes or reads them is generated
 * from these lists. itt-top-recording(5) promises their order, so a new column goes last.
 *
 * In the schema an update is called a `sample`, and a batch of spans a `run`. Other terms:
 *   baseline       whether reports count from this moment on, and leave out what came before it
 *   label          the process's ITT_TOP_LABEL, or its MPI or Slurm rank
 *   folded_count   if not zero, the row is an aggregate of this many dead processes
 *   link           the path of the task that an ITT parent id named
 *   dropped        how many tasks the collector could not count
 *   stopped        the open task's thread has ended
 *   origin         the thread that began the span, if another ended it
 *   unnested       the span may overlap its neighbours in any way
 *   after_count    how many task spans of its run precede this facet span
 *   list_part      a range of rows in a state table; a sample's *_list is made of such ranges
 *   latency        an index of each moment's main tasks (read/overview_index.h)
 *   checkpoint     the totals up to a moment, for seeking (write/checkpoint.h)
 *
 *   X(name, SQL type, the format version that added it, its SQL value in older files)
 *   X##_MEASURES              a column for each measure
 *   X##_ALL_OF(name, LIST)    all columns of another list
 */
#pragma once

#include "model/data/stats.h"
#include "store/format/sql_value.h"

/* clang-format off */
#define MOMENT_COLUMNS(X) \
    X(time_ns, "INTEGER NOT NULL", 1, "") \
    X(baseline, "INTEGER NOT NULL", 1, "") \
    X(last_sample, "INTEGER", 2, "NULL") \
    X(wall_offset_ns, "INTEGER", 3, "0")

#define PROCESS_COLUMNS(X) \
    X(uid, "TEXT NOT NULL", 1, "") \
    X(pid, "INTEGER", 1, "") \
    X(ppid, "INTEGER", 1, "") \
    X(host, "TEXT", 1, "") \
    X(name, "TEXT", 1, "") \
    X(label, "TEXT", 1, "") \
    X(argv, "TEXT", 1, "") \
    X(begin_ns, "INTEGER", 1, "") \
    X(start_wall_ns, "INTEGER", 1, "") \
    X(domains, "TEXT", 1, "") \
    X(bad_settings, "TEXT", 1, "") \
    X(folded_count, "INTEGER", 1, "") \
    X(first_moment, "INTEGER", 2, "NULL") \
    X(instrumented, "INTEGER", 3, "1")

#define PATH_COLUMNS(X) \
    X(parent, "INTEGER REFERENCES path", 1, "") \
    X(link, "INTEGER REFERENCES path", 1, "") \
    X(kind, "TEXT NOT NULL", 1, "") \
    X(domain, "TEXT NOT NULL", 1, "") \
    X(name, "TEXT NOT NULL", 1, "") \
    X(clock, "INTEGER", 1, "")

/* Format 2 has the holder of a mutex only as a name: "[held by janitor, in compact]". */
#define OLD_HOLDER "kind = 'function' AND domain = '' AND name GLOB '[[]held by *, in *]'"

#define FACET_COLUMNS(X) \
    X(task, "INTEGER REFERENCES path", 2, "") \
    X(parent, "INTEGER REFERENCES facet", 2, "") \
    X(kind, "TEXT NOT NULL", 2, "") \
    X(domain, "TEXT NOT NULL", 2, "") \
    X(name, "TEXT NOT NULL", 2, "") \
    X(clock, "INTEGER", 2, "") \
    X(is_overflow, "INTEGER", 3, "kind = 'group' AND name = '(other)'") \
    X(wait, "TEXT", 3, "CASE WHEN " OLD_HOLDER " THEN 'mutex' END") \
    X(wait_object, "TEXT", 3, \
      "CASE WHEN " OLD_HOLDER " THEN substr(name, 10, instr(name, ', in ') - 10) END") \
    X(wait_detail, "TEXT", 3, \
      "CASE WHEN " OLD_HOLDER " AND name NOT GLOB '*, in no task]' THEN " \
      "substr(name, instr(name, ', in ') + 5, length(name) - instr(name, ', in ') - 5) END") \
    X(wait_id, "INTEGER", 3, "NULL") \
    X(wait_outcome, "TEXT", 3, "NULL") \
    X(wait_is_output, "INTEGER", 3, "NULL") \
    X(source, "TEXT", 3, "NULL")

#define PROBLEM_COLUMNS(X) \
    X(moment, "INTEGER", 2, "") \
    X(code, "TEXT NOT NULL", 2, "") \
    X(count, "INTEGER NOT NULL", 2, "") \
    X(message, "TEXT NOT NULL", 2, "")

#define TRIGGER_COLUMNS(X) \
    X(time_ns, "INTEGER NOT NULL", 2, "") \
    X(last_ns, "INTEGER NOT NULL", 2, "") \
    X(count, "INTEGER NOT NULL", 2, "") \
    X(condition, "TEXT NOT NULL", 2, "") \
    X(pid, "INTEGER", 2, "") \
    X(task, "TEXT", 2, "") \
    X(duration_ns, "INTEGER", 2, "") \
    X(message, "TEXT NOT NULL", 2, "") \
    X(worst_ns, "INTEGER", 3, "time_ns") \
    X(finding, "TEXT", 3, "NULL") \
    X(finding_code, "TEXT", 3, "NULL") \
    X(finding_ns, "INTEGER", 3, "NULL")

#define LATENCY_COLUMNS(X) \
    X(path, "INTEGER REFERENCES path", 2, "") \
    X(count, "INTEGER", 2, "") \
    X(sum_ns, "INTEGER", 2, "") \
    X(max_ns, "INTEGER", 2, "")

#define SAMPLE_COLUMNS(X) \
    X(moment, "INTEGER NOT NULL REFERENCES moment", 1, "") \
    X(process, "INTEGER NOT NULL REFERENCES process", 1, "") \
    X(until_ns, "INTEGER", 1, "") \
    X(state, "TEXT", 1, "") \
    X(collection, "TEXT", 1, "") \
    X(end_estimated, "INTEGER", 1, "") \
    X(dropped, "INTEGER", 1, "") \
    X(process_cpu_ns, "INTEGER", 2, "NULL") \
    X(thread_list, "INTEGER", 2, "NULL") \
    X(open_task_list, "INTEGER", 2, "NULL") \
    X(open_facet_list, "INTEGER", 2, "NULL") \
    X(counter_list, "INTEGER", 2, "NULL") \
    X(warning_list, "INTEGER", 2, "NULL") \
    X(standby_ns, "INTEGER", 2, "0") \
    X(ignored_calls, "TEXT", 2, "NULL") \
    X(rss_bytes, "INTEGER", 3, "NULL") \
    X(anonymous_bytes, "INTEGER", 3, "NULL")

#define LIST_PART_COLUMNS(X) \
    X(first_row, "INTEGER NOT NULL", 2, "") \
    X(row_count, "INTEGER NOT NULL", 2, "")

#define THREAD_COLUMNS(X) \
    X(thread, "INTEGER", 1, "") \
    X(tid, "INTEGER", 1, "") \
    X(name, "TEXT", 1, "") \
    X(begin_ns, "INTEGER", 1, "") \
    X(end_ns, "INTEGER", 1, "") \
    X(cpu_ns, "INTEGER", 1, "") \
    X(kernel_state, "TEXT", 1, "") \
    X(run_queue_ns, "INTEGER", 2, "NULL") \
    X(waits_in, "TEXT", 2, "NULL") \
    X(holder_tid, "INTEGER", 2, "NULL") \
    X(stack, "INTEGER REFERENCES facet", 2, "NULL") \
    X(wait, "TEXT", 3, "NULL")

/* Facets use the next lists too, in tables where `path` is the id of a facet. */
#define OPEN_COLUMNS(X) \
    X(thread, "INTEGER", 1, "") \
    X(path, "INTEGER", 1, "") \
    X(begin_ns, "INTEGER", 1, "") \
    X(age_ns, "INTEGER", 1, "") \
    X(count, "INTEGER", 1, "") \
    X(stopped, "INTEGER", 1, "") \
    X(metadata, "TEXT", 2, "NULL") \
    X(itt_id, "INTEGER", 2, "NULL") \
    X(itt_parent_id, "INTEGER", 2, "NULL") \
    X##_MEASURES \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define CHANGE_COLUMNS(X) \
    X(thread, "INTEGER", 1, "") \
    X(path, "INTEGER", 1, "") \
    X(count, "INTEGER", 1, "") \
    X(sum_ns, "INTEGER", 1, "") \
    X(min_ns, "INTEGER", 1, "") \
    X(max_ns, "INTEGER", 1, "") \
    X(histogram, "TEXT", 1, "") \
    X(warnings, "TEXT", 1, "") \
    X(metadata, "TEXT", 1, "") \
    X(metadata_ns, "INTEGER", 1, "") \
    X##_MEASURES \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define CHECKPOINT_COLUMNS(X) \
    X(process, "INTEGER", 2, "") \
    X(sample, "INTEGER", 2, "") \
    X(is_facet, "INTEGER", 2, "") \
    X##_ALL_OF(change, CHANGE_COLUMNS)

#define SPAN_COLUMNS(X) \
    X(path, "INTEGER", 1, "") \
    X(offset_ns, "INTEGER", 1, "") \
    X(duration_ns, "INTEGER", 1, "") \
    X(origin, "INTEGER", 1, "") \
    X(unnested, "INTEGER", 1, "") \
    X(metadata, "TEXT", 1, "") \
    X(metadata_lost, "INTEGER", 2, "0") \
    X(itt_id, "INTEGER", 2, "NULL") \
    X(itt_parent_id, "INTEGER", 2, "NULL") \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define FACET_SPAN_COLUMNS(X) \
    X(run, "INTEGER", 2, "") \
    X(after_count, "INTEGER", 2, "") \
    X##_ALL_OF(span, SPAN_COLUMNS)

#define RUN_COLUMNS(X) \
    X(thread, "INTEGER", 1, "") \
    X(tier, "INTEGER", 1, "") \
    X(first_span, "INTEGER", 1, "") \
    X(span_count, "INTEGER", 1, "") \
    X(lost_count, "INTEGER", 1, "") \
    X(lost_begin_ns, "INTEGER", 1, "") \
    X(lost_end_ns, "INTEGER", 1, "")

#define SLOW_COLUMNS(X) \
    X(instance, "INTEGER", 2, "") \
    X(path, "INTEGER REFERENCES path", 2, "") \
    X(thread, "INTEGER", 2, "") \
    X(thread_name, "TEXT", 2, "") \
    X(begin_ns, "INTEGER", 2, "") \
    X(duration_ns, "INTEGER", 2, "") \
    X(metadata, "TEXT", 2, "") \
    X(spans_missing, "INTEGER", 2, "") \
    X(spans_uncounted, "INTEGER", 2, "") \
    X##_MEASURES \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define SLOW_SPAN_COLUMNS(X) \
    X(slow, "INTEGER", 2, "") \
    X(parent, "INTEGER", 2, "") \
    X(path, "INTEGER REFERENCES path", 2, "") \
    X(facet, "INTEGER REFERENCES facet", 2, "") \
    X(thread, "INTEGER", 2, "") \
    X(thread_name, "TEXT", 2, "") \
    X(offset_ns, "INTEGER", 2, "") \
    X(duration_ns, "INTEGER", 2, "")

#define STACK_SAMPLE_COLUMNS(X) \
    X(thread, "INTEGER", 3, "") \
    X(stack, "INTEGER REFERENCES facet", 3, "") \
    X(state, "TEXT", 3, "") \
    X(offset_ns, "INTEGER", 3, "") \
    X(period_ns, "INTEGER", 3, "") \
    X(count, "INTEGER", 3, "")

#define COUNTER_COLUMNS(X) \
    X(domain, "TEXT", 1, "") \
    X(name, "TEXT", 1, "") \
    X(type, "TEXT", 1, "") \
    X(value, "", 1, "")

#define WARNING_COLUMNS(X) \
    X(code, "TEXT", 1, "") \
    X(count, "INTEGER", 1, "") \
    X(number, "INTEGER", 2, "seq")

/*
 * X(constant, name, columns, the format version that added it, owner, has_view)
 * schema.h explains the last two. From TABLE_THREAD on come the state tables, which hold snapshots.
 */
#define RECORDING_TABLES(X) \
    X(TABLE_MOMENT, moment, MOMENT_COLUMNS, 1, NULL, false) \
    X(TABLE_PROCESS, process, PROCESS_COLUMNS, 1, NULL, false) \
    X(TABLE_PATH, path, PATH_COLUMNS, 1, NULL, false) \
    X(TABLE_FACET, facet, FACET_COLUMNS, 2, NULL, false) \
    X(TABLE_PROBLEM, problem, PROBLEM_COLUMNS, 2, NULL, false) \
    X(TABLE_TRIGGER, trigger, TRIGGER_COLUMNS, 2, NULL, false) \
    X(TABLE_LATENCY, latency, LATENCY_COLUMNS, 2, "moment", false) \
    X(TABLE_SAMPLE, sample, SAMPLE_COLUMNS, 1, NULL, false) \
    X(TABLE_CHANGE, change, CHANGE_COLUMNS, 1, "sample", true) \
    X(TABLE_FACET_CHANGE, facet_change, CHANGE_COLUMNS, 2, "sample", true) \
    X(TABLE_CHECKPOINT, checkpoint, CHECKPOINT_COLUMNS, 2, "moment", false) \
    X(TABLE_RUN, run, RUN_COLUMNS, 1, "sample", false) \
    X(TABLE_SPAN, span, SPAN_COLUMNS, 1, NULL, false) \
    X(TABLE_FACET_SPAN, facet_span, FACET_SPAN_COLUMNS, 2, "sample", false) \
    X(TABLE_SLOW, slow, SLOW_COLUMNS, 2, "sample", false) \
    X(TABLE_SLOW_SPAN, slow_span, SLOW_SPAN_COLUMNS, 2, "sample", false) \
    X(TABLE_STACK_SAMPLE, stack_sample, STACK_SAMPLE_COLUMNS, 3, "sample", false) \
    X(TABLE_LIST_PART, list_part, LIST_PART_COLUMNS, 2, "list", false) \
    X(TABLE_THREAD, thread, THREAD_COLUMNS, 1, NULL, true) \
    X(TABLE_OPEN_TASK, open_task, OPEN_COLUMNS, 1, NULL, true) \
    X(TABLE_OPEN_FACET, open_facet, OPEN_COLUMNS, 2, NULL, true) \
    X(TABLE_COUNTER, counter, COUNTER_COLUMNS, 1, NULL, true) \
    X(TABLE_WARNING, warning, WARNING_COLUMNS, 1, NULL, true)
/* clang-format on */

#define TABLE_CONSTANT(constant, ...) constant,
enum recording_table {
    RECORDING_TABLES(TABLE_CONSTANT) TABLES,
    FIRST_STATE_TABLE = TABLE_THREAD,
    STATE_TABLES = TABLES - FIRST_STATE_TABLE
};

#define ROW_MEMBER(name, ...) struct sql_value name;
#define ROW_MEMBER_MEASURES struct sql_value measures[MEASURE_COUNT];
#define ROW_MEMBER_ALL_OF(name, COLUMNS) union name##_row name;

/*
 * Each table has a row type, such as `union moment_row`, with a member for each column. Its member
 * `all` gives the same values as an array.
 */
#define ROW_TYPE(constant, name, COLUMNS, ...)                                                 \
    union name##_row {                                                                         \
        struct {                                                                               \
            COLUMNS(ROW_MEMBER)                                                                \
        };                                                                                     \
        struct sql_value all[sizeof(struct {COLUMNS(ROW_MEMBER)}) / sizeof(struct sql_value)]; \
    };
RECORDING_TABLES(ROW_TYPE)

static inline enum recording_table change_table(bool is_facet)
{
    return is_facet ? TABLE_FACET_CHANGE : TABLE_CHANGE;
}
