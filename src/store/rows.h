/*
 * The columns of a recording's tables. These lists alone say how a table is created, written and
 * read. itt-top-recording(5) is their contract, so a new column goes at the end of its list.
 *
 *   X(name, its SQL type, the format that brought it, the SQL value that it has in older files)
 *
 * A list leaves out the table's key, which schema.h adds.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/data/totals.h"

/* clang-format off */
#define MOMENT_COLUMNS(X, MEASURE) \
    X(time_ns, "INTEGER NOT NULL", 1, "") \
    X(baseline, "INTEGER NOT NULL", 1, "") \
    X(last_sample, "INTEGER", 2, "NULL") \
    X(wall_offset_ns, "INTEGER", 3, "0")

#define PROCESS_COLUMNS(X, MEASURE) \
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
    X(first_moment, "INTEGER", 2, "NULL")

#define PATH_COLUMNS(X, MEASURE) \
    X(parent, "INTEGER REFERENCES path", 1, "") \
    X(link, "INTEGER REFERENCES path", 1, "") \
    X(kind, "TEXT NOT NULL", 1, "") \
    X(domain, "TEXT NOT NULL", 1, "") \
    X(name, "TEXT NOT NULL", 1, "") \
    X(clock, "INTEGER", 1, "")

#define FACET_COLUMNS(X, MEASURE) \
    X(task, "INTEGER REFERENCES path", 2, "") \
    X(parent, "INTEGER REFERENCES facet", 2, "") \
    X(kind, "TEXT NOT NULL", 2, "") \
    X(domain, "TEXT NOT NULL", 2, "") \
    X(name, "TEXT NOT NULL", 2, "") \
    X(clock, "INTEGER", 2, "") \
    X(is_overflow, "INTEGER", 3, "kind = 'group' AND name = '(other)'")

#define PROBLEM_COLUMNS(X, MEASURE) \
    X(moment, "INTEGER", 2, "") \
    X(code, "TEXT NOT NULL", 2, "") \
    X(count, "INTEGER NOT NULL", 2, "") \
    X(message, "TEXT NOT NULL", 2, "")

#define TRIGGER_COLUMNS(X, MEASURE) \
    X(time_ns, "INTEGER NOT NULL", 2, "") \
    X(last_ns, "INTEGER NOT NULL", 2, "") \
    X(count, "INTEGER NOT NULL", 2, "") \
    X(condition, "TEXT NOT NULL", 2, "") \
    X(pid, "INTEGER", 2, "") \
    X(task, "TEXT", 2, "") \
    X(duration_ns, "INTEGER", 2, "") \
    X(message, "TEXT NOT NULL", 2, "")

#define LATENCY_COLUMNS(X, MEASURE) \
    X(path, "INTEGER REFERENCES path", 2, "") \
    X(count, "INTEGER", 2, "") \
    X(sum_ns, "INTEGER", 2, "") \
    X(max_ns, "INTEGER", 2, "")

#define SAMPLE_COLUMNS(X, MEASURE) \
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
    X(ignored_calls, "TEXT", 2, "NULL")

#define LIST_PART_COLUMNS(X, MEASURE) \
    X(first_row, "INTEGER NOT NULL", 2, "") \
    X(row_count, "INTEGER NOT NULL", 2, "")

#define THREAD_COLUMNS(X, MEASURE) \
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
    X(stack, "INTEGER REFERENCES facet", 2, "NULL")

/* These three serve tasks and facets alike: `path` is an id of the one table or of the other. */
#define OPEN_COLUMNS(X, MEASURE) \
    X(thread, "INTEGER", 1, "") \
    X(path, "INTEGER", 1, "") \
    X(begin_ns, "INTEGER", 1, "") \
    X(age_ns, "INTEGER", 1, "") \
    X(count, "INTEGER", 1, "") \
    X(stopped, "INTEGER", 1, "") \
    X(metadata, "TEXT", 2, "NULL") \
    X(itt_id, "INTEGER", 2, "NULL") \
    X(itt_parent_id, "INTEGER", 2, "NULL") \
    MEASURES(MEASURE) \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define CHANGE_COLUMNS(X, MEASURE) \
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
    MEASURES(MEASURE) \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define CHECKPOINT_COLUMNS(X, MEASURE) \
    X(process, "INTEGER", 2, "") \
    X(sample, "INTEGER", 2, "") \
    X(is_facet, "INTEGER", 2, "") \
    CHANGE_COLUMNS(X, MEASURE)

#define SPAN_COLUMNS(X, MEASURE) \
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

#define FACET_SPAN_COLUMNS(X, MEASURE) \
    X(run, "INTEGER", 2, "") \
    X(after_count, "INTEGER", 2, "") \
    SPAN_COLUMNS(X, MEASURE)

#define RUN_COLUMNS(X, MEASURE) \
    X(thread, "INTEGER", 1, "") \
    X(tier, "INTEGER", 1, "") \
    X(first_span, "INTEGER", 1, "") \
    X(span_count, "INTEGER", 1, "") \
    X(lost_count, "INTEGER", 1, "") \
    X(lost_begin_ns, "INTEGER", 1, "") \
    X(lost_end_ns, "INTEGER", 1, "")

#define SLOW_COLUMNS(X, MEASURE) \
    X(instance, "INTEGER", 2, "") \
    X(path, "INTEGER REFERENCES path", 2, "") \
    X(thread, "INTEGER", 2, "") \
    X(thread_name, "TEXT", 2, "") \
    X(begin_ns, "INTEGER", 2, "") \
    X(duration_ns, "INTEGER", 2, "") \
    X(metadata, "TEXT", 2, "") \
    X(spans_missing, "INTEGER", 2, "") \
    X(spans_uncounted, "INTEGER", 2, "") \
    MEASURES(MEASURE) \
    X(metadata_pairs, "TEXT", 3, "NULL")

#define SLOW_SPAN_COLUMNS(X, MEASURE) \
    X(slow, "INTEGER", 2, "") \
    X(parent, "INTEGER", 2, "") \
    X(path, "INTEGER REFERENCES path", 2, "") \
    X(facet, "INTEGER REFERENCES facet", 2, "") \
    X(thread, "INTEGER", 2, "") \
    X(thread_name, "TEXT", 2, "") \
    X(offset_ns, "INTEGER", 2, "") \
    X(duration_ns, "INTEGER", 2, "")

#define COUNTER_COLUMNS(X, MEASURE) \
    X(domain, "TEXT", 1, "") \
    X(name, "TEXT", 1, "") \
    X(type, "TEXT", 1, "") \
    X(value, "", 1, "")

#define WARNING_COLUMNS(X, MEASURE) \
    X(code, "TEXT", 1, "") \
    X(count, "INTEGER", 1, "") \
    X(number, "INTEGER", 2, "seq")
/* clang-format on */

/* One column of one row. All zeros is null. */
struct value {
    enum { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } type;
    union {
        int64_t integer;
        double real;
        const char *text; /* borrowed; once read, it lasts until the table's next row */
        char *owned_text; /* the same, for whoever allocated it */
    };
};

#define ROW_MEMBER(name, ...) struct value name;

/* A row has a member for each column. `all` is the same as an array, in the order of the list. */
#define ROW_TYPE(tag, COLUMNS)                                                 \
    struct tag##_members {                                                     \
        COLUMNS(ROW_MEMBER, ROW_MEMBER)                                        \
    };                                                                         \
    union tag {                                                                \
        struct {                                                               \
            COLUMNS(ROW_MEMBER, ROW_MEMBER)                                    \
        };                                                                     \
        struct value all[sizeof(struct tag##_members) / sizeof(struct value)]; \
    }

ROW_TYPE(moment_row, MOMENT_COLUMNS);
ROW_TYPE(process_row, PROCESS_COLUMNS);
ROW_TYPE(path_row, PATH_COLUMNS);
ROW_TYPE(facet_row, FACET_COLUMNS);
ROW_TYPE(problem_row, PROBLEM_COLUMNS);
ROW_TYPE(trigger_row, TRIGGER_COLUMNS);
ROW_TYPE(latency_row, LATENCY_COLUMNS);
ROW_TYPE(checkpoint_row, CHECKPOINT_COLUMNS);
ROW_TYPE(sample_row, SAMPLE_COLUMNS);
ROW_TYPE(list_part_row, LIST_PART_COLUMNS);
ROW_TYPE(thread_row, THREAD_COLUMNS);
ROW_TYPE(open_row, OPEN_COLUMNS);
ROW_TYPE(change_row, CHANGE_COLUMNS);
ROW_TYPE(span_row, SPAN_COLUMNS);
ROW_TYPE(facet_span_row, FACET_SPAN_COLUMNS);
ROW_TYPE(run_row, RUN_COLUMNS);
ROW_TYPE(slow_row, SLOW_COLUMNS);
ROW_TYPE(slow_span_row, SLOW_SPAN_COLUMNS);
ROW_TYPE(counter_row, COUNTER_COLUMNS);
ROW_TYPE(warning_row, WARNING_COLUMNS);

/* A row of facet_span has these columns, and then those of a span. */
enum { FACET_SPAN_OWN_COLUMNS = 2 };
/* A row of checkpoint has these, and then those of a change. */
enum { CHECKPOINT_OWN_COLUMNS = 3 };

/* The most columns that a table may have. */
enum { MAX_COLUMNS = 64 };

static inline struct value value_integer(int64_t integer)
{
    return (struct value){VALUE_INTEGER, .integer = integer};
}

static inline struct value value_amount(uint64_t amount)
{
    return value_integer((int64_t)amount);
}

static inline struct value value_text(const char *text)
{
    return (struct value){text ? VALUE_TEXT : VALUE_NULL, .text = text};
}

/* The value if the condition holds, and otherwise null. */
static inline struct value value_if(bool condition, struct value value)
{
    return condition ? value : (struct value){0};
}

static inline struct value value_nonzero(int64_t integer)
{
    return value_if(integer != 0, value_integer(integer));
}
