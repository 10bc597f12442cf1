/*
 * Makes up a process for a rule to judge. A test describes what happened, and asks for the verdict:
 *
 *     on_thread("worker-1");
 *     ran("request/compress", "main;find_matches@compress.c:13", 700);
 *     assert_has(verdict(), "hot_code: compress runs 100% of its time in find_matches");
 *
 * A task is its names between slashes, or null for outside any task. A stack is its functions from
 * the outermost, each with an optional location after "@". Times are in milliseconds, and there is
 * a sample for each 10 ms. The helpers also count that time in the task and the tasks around it.
 */
#pragma once

#include "model/findings/judge.h"
#include "unit/model/fixture.h"

#define SCENE_SUITE(name) \
    TestSuite(name, .init = scene_setup, .fini = fixture_teardown, .timeout = 240)

void scene_setup(void);

enum scene_state { SCENE_RUNNING, SCENE_READY, SCENE_BLOCKED };

/* The update that is being filled, for whatever the helpers do not cover. */
struct update *scene_update(void);
/* Selects the thread for the calls that follow, and adds it if it is new. The first is "main". */
struct thread_state *on_thread(const char *name);
/* Goes on with another process of the same program, at the same moment. The first has the id 1. */
void in_process(uint64_t id);

const struct path *task_path(const char *task);
const struct path *stack_path(const char *task, const char *stack);

/* Samples of a stack, with their time in its task. Returns the samples. */
struct change *sampled(const struct path *stack, enum scene_state state, uint64_t ms);
/* So many ended instances of a task with this self time in all, and no samples. */
struct change *measured(const char *task, uint64_t count, enum scene_state state, uint64_t ms);

static inline struct change *ran(const char *task, const char *stack, uint64_t ms)
{
    return sampled(stack_path(task, stack), SCENE_RUNNING, ms);
}

static inline struct change *blocked(const char *task, const char *stack, uint64_t ms)
{
    return sampled(stack_path(task, stack), SCENE_BLOCKED, ms);
}

/* Ends the moment at this time, and starts another with the same threads. */
void scene_moment(int64_t second);

/* Ends the moment a second after the last, if anything is pending, and judges the whole life. */
const finding_list *scene_findings(void);
/* The same as text: "code: message\n" for each finding. */
const char *verdict(void);
