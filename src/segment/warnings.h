/* The warnings that a collector raises. Recordings show their numbers, so add new ones last. */
#pragma once

/*
 * X(NAME, its code in reports, its enum loss_kind, what it means and what to do). Only the viewer
 * uses the last three; see model/data/warning.h.
 */
/* clang-format off */
#define COLLECTOR_WARNING_LIST(X) \
    X(UNMATCHED_END, "unmatched_end", LOSS_NONE, \
      "An end had no open task to close, and was ignored. Look for an end without a begin, or " \
      "for a domain that was switched on inside a task. If tasks span co_await, or fibers that " \
      "change threads, use overlapped tasks.") \
    X(OUT_OF_ORDER_END, "out_of_order_end", LOSS_NONE, \
      "A task ended while a newer one of another domain was open, so self times around it are " \
      "approximate. Use overlapped tasks for work that interleaves.") \
    X(DOMAIN_MISMATCH, "domain_mismatch", LOSS_NONE, \
      "An end named a domain with no open task, and closed the newest task instead. Pass the " \
      "same domain to begin and end.") \
    X(DUPLICATE_ID, "duplicate_id", LOSS_NONE, \
      "An overlapped task began with an id that was already open; such tasks end oldest first. " \
      "Give each instance its own id.") \
    X(MISSING_ID, "missing_id", LOSS_INSTANCES, \
      "An overlapped task began with a null id, and was dropped. Make one with __itt_id_make.") \
    X(BAD_CLOCK, "bad_clock", LOSS_INSTANCES, \
      "A task ended before it began, or its clock has no frequency; it counts with a duration " \
      "of zero. Check the timestamps and the clock callback.") \
    X(BAD_SETTING, "bad_setting", LOSS_NONE, \
      "A variable had a value that the collector does not accept, so its default is in use.") \
    X(INTERRUPTED, "interrupted", LOSS_INSTANCES, \
      "A call came from a signal handler or an allocator while its thread was inside the " \
      "collector, and was dropped.") \
    X(MEMORY_LIMIT, "memory_limit", LOSS_TASKS, \
      "The collector ran out of room: new paths count under (other), percentiles may miss " \
      "instances, and new threads may be dropped.") \
    X(NO_SPACE, "no_space", LOSS_TASKS, \
      "The directory of segments is full, or too small for this process. Free space there, or " \
      "choose another with --dir or ITT_TOP_DIR.") \
    X(RESOURCE_LIMIT, "resource_limit", LOSS_TASKS, \
      "A limit of the process holds the collector back: it takes at most a sixteenth of ulimit " \
      "-v and -d, and no more than ulimit -f. Raise that limit.") \
    X(MAPPING_REFUSED, "mapping_refused", LOSS_TASKS, \
      "The kernel refused the collector more memory. Check ulimit -v, vm.max_map_count, and " \
      "whether a seccomp filter allows mmap and mremap.") \
    X(NAME_LIMIT, "name_limit", LOSS_TASKS, \
      "There are more than 65,536 distinct names, or more than 8,192 paths among a program's " \
      "exited processes; the rest count under (other). Put what varies in metadata.") \
    X(DOMAIN_LIMIT, "domain_limit", LOSS_TASKS, \
      "There are more than 4,096 domains; the rest count under (other).") \
    X(NAME_LENGTH, "name_length", LOSS_OTHER, \
      "A name was longer than 4,096 bytes, and was cut.") \
    X(DEPTH_LIMIT, "depth_limit", LOSS_INSTANCES, \
      "Tasks nested more than 1,024 deep are dropped. Events nested more than 64 deep all count, " \
      "but the oldest get no duration. Unless that is recursion, an end is missing. If tasks " \
      "span co_await, or fibers that change threads, use overlapped tasks.") \
    X(THREAD_LIMIT, "thread_limit", LOSS_TASKS, \
      "More than 4,096 threads were alive at once; the tasks of the rest were dropped.") \
    X(OVERLAPPED_LIMIT, "overlapped_limit", LOSS_INSTANCES, \
      "More than 65,536 overlapped tasks were open at once; new ones were dropped. Look for " \
      "ids that never end.") \
    X(COUNTER_LIMIT, "counter_limit", LOSS_OTHER, \
      "There are more than 4,096 counters; the rest are not shown.") \
    X(IGNORED_CALLS, "ignored_calls", LOSS_NONE, \
      "The program makes ITT calls that the collector does not take. For sync calls, start it " \
      "with --locks or ITT_TOP_LOCKS=1; the rest are for other tools.") \
    X(LOCK_LIMIT, "lock_limit", LOSS_OTHER, \
      "There are more locks or flow-graph nodes than the collector can follow: some count under " \
      "(unnamed) or (other), or some holds are missing. Give those of one kind one name, and " \
      "call __itt_sync_destroy for locks.") \
    X(GROUPS_INCOMPLETE, "groups_incomplete", LOSS_GROUPS, \
      "Some instances do not count in the group of their value, so the figures of this row's " \
      "groups, marked >, are too low. An instance has more than 30 keys, or memory ran out: " \
      "raise ITT_TOP_MEMORY, or name the keys that matter in ITT_TOP_BY.") \
    X(INTERLEAVED_TASKS, "interleaved_tasks", LOSS_TASKS, \
      "Fibers or coroutines on one thread ended each other's tasks, so the durations and nesting " \
      "of those tasks are wrong. Use overlapped tasks for work that is suspended.")
/* clang-format on */

#define WARNING_ENUMERATOR(name, code, loss, meaning) WARNING_##name,

/* The viewer's own warnings follow the collector's. See model/data/warning.h. */
enum warning {
    COLLECTOR_WARNING_LIST(WARNING_ENUMERATOR) COLLECTOR_WARNINGS,
    WARNING_DAMAGED = COLLECTOR_WARNINGS,
    FIRST_RULE_WARNING
};
