#include "model/rules/why.h"

#include "model/data/pseudo.h"
#include "model/query/activity.h"
#include "model/query/breakdown.h"
#include "model/query/calls.h"
#include "model/query/idle.h"
#include "model/query/locks.h"

/*
 * Shares of the whole time. Functions below `min_listed_share` are gathered in one line, or left
 * out if they add up to less than half of it. Lines below `min_unfolded_share` start folded.
 */
static const double min_listed_share = 0.01, min_unfolded_share = 0.05;

/* A line's key is made from its row's path and one of these, or the id of a call. */
enum { KEY_TASK, KEY_OWN, KEY_UNSAMPLED, KEY_NOW, KEY_REST };

static uint64_t key_of(const struct row *row, uint64_t part)
{
    return (row ? row->path->id : 0) * UINT64_C(0xff51afd7ed558ccd) + part;
}

static double share_of(const struct why *why, uint64_t ns)
{
    return (double)ns / (double)MAX(why->whole_ns, 1);
}

/* Appends a line. Returns whether it is unfolded, so that the lines beneath it should follow. */
static bool add_line(struct why *why, struct why_line line)
{
    const bool *const chosen = MAP_FIND(bool, &why->folds, line.key);
    line.is_folded = chosen ? *chosen : line.is_folded;
    vec_push(&why->lines, line);
    return line.can_fold && !line.is_folded;
}

static void sort_lines(why_lines *list)
{
    vec_sort_by(line, list, line->is_idle, DESCENDING(line->ns), line->key);
}

static bool is_idle(const struct call *call)
{
    return strcmp(call->name, CALLS_IDLE) == 0;
}

static struct why_line line_of_call(const struct why *why, const struct row *row,
                                    const struct estimate *estimate, const struct call *call)
{
    enum { LONG_CHAIN = 3 };
    const bool is_bottom_up = why->order == CALLS_BOTTOM_UP;
    const double min_ns = (double)call->total.sum_ns * (is_bottom_up ? 0.9 : 0.98);
    const struct call *end = call;
    int length = 1;
    for (; end->first_child && (double)end->first_child->total.sum_ns >= min_ns; length++)
        end = end->first_child;

    const struct split split = estimate_split(estimate, &call->total);
    const uint64_t ns = split_sum_ns(split);
    const bool is_small = share_of(why, ns) < min_unfolded_share * (is_bottom_up ? 4 : 1);
    const bool is_idle_pool = is_idle(call);
    return (struct why_line){is_idle_pool ? WHY_REMAINDER : WHY_FUNCTIONS,
                             .key = key_of(row, call->id),
                             .can_fold = is_idle_pool || end->first_child,
                             .is_folded = is_idle_pool
                                              ? !why->unfolds_idle
                                              : is_small || (is_bottom_up && length >= LONG_CHAIN),
                             .is_idle = is_idle_pool,
                             .call = call,
                             .chain_end = is_idle_pool ? call : end,
                             .time = WHY_SAMPLED,
                             .ns = ns,
                             .split = split};
}

/* One line for several functions, still without its text. */
static struct why_line line_of_rest(const struct why_line *lines, size_t count, uint64_t key)
{
    struct why_line rest = {WHY_REMAINDER,     .key = key,          .can_fold = true,
                            .is_folded = true, .time = WHY_SAMPLED, .split.is_known = true};
    for (size_t i = 0; i < count; i++) {
        rest.split.cpu_ns += lines[i].split.cpu_ns;
        rest.split.ready_ns += lines[i].split.ready_ns;
        rest.split.blocked_ns += lines[i].split.blocked_ns;
    }
    rest.ns = split_sum_ns(rest.split);
    return rest;
}

static void add_calls(struct why *why, const struct row *row, const struct estimate *estimate,
                      const struct call *parent, unsigned depth)
{
    why_lines list = {0};
    for (const struct call *call = parent->first_child; call; call = call->next_sibling)
        vec_push(&list, line_of_call(why, row, estimate, call));
    sort_lines(&list);

    /* The lines from `small_start` up to `small_end` are too small to be listed by themselves. */
    const size_t small_end = list.count - (list.count && vec_last(&list)->is_idle);
    size_t small_start = 1;
    while (small_start < small_end && share_of(why, list.items[small_start].ns) >= min_listed_share)
        small_start++;
    unsigned small_depth = depth;
    bool shows_small = true;
    for (size_t i = 0; i < list.count; i++) {
        struct why_line line = list.items[i];
        const bool is_small = i >= small_start && i < small_end;
        if (is_small && i == small_start) {
            struct why_line rest =
                line_of_rest(list.items + i, small_end - i, key_of(row, parent->id + KEY_REST));
            shows_small = share_of(why, rest.ns) >= min_listed_share / 2 ||
                          share_of(why, list.items[0].ns) < min_listed_share;
            if (shows_small && small_end - i > 1) {
                rest.text = xprintf("%zu smaller", small_end - i);
                rest.depth = small_depth++;
                shows_small = add_line(why, rest);
            }
        }
        if (is_small && !shows_small)
            continue;
        line.depth = is_small ? small_depth : depth;
        line.text = line.is_idle ? xstrcopy("threads that wait for work") : NULL;
        if (add_line(why, line))
            add_calls(why, row, estimate, line.chain_end, line.depth + 1);
    }
    vec_free(&list);
}

static const struct call *root_of(const struct why *why, const struct row *row)
{
    return call_tree_root(&why->calls, row_is_outside(row) ? NULL : row->path);
}

static void add_functions(struct why *why, const struct row *row, unsigned depth)
{
    const struct call *const root = root_of(why, row);
    if (!root)
        return;
    const struct estimate estimate = estimate_for(row, root);
    const uint64_t unsampled_ns = split_sum_ns(estimate.unsampled);
    add_calls(why, row, &estimate, root, depth);
    if (share_of(why, unsampled_ns) >= min_listed_share)
        add_line(why, (struct why_line){WHY_REMAINDER, depth, key_of(row, KEY_UNSAMPLED),
                                        .text = xstrcopy("not sampled"), .time = WHY_MEASURED,
                                        .ns = unsampled_ns, .split = estimate.unsampled});
}

static bool is_mostly_idle(const struct call *root)
{
    return root && root->first_child && is_idle(root->first_child) &&
           root->first_child->total.sum_ns > root->total.sum_ns / 2;
}

static struct why_line line_of_task(const struct why *why, const struct row *row)
{
    return (struct why_line){WHY_TASK,
                             .key = key_of(row, KEY_TASK),
                             .can_fold = row->first_child || root_of(why, row),
                             .is_folded = share_of(why, row->total_ns) < min_unfolded_share,
                             .is_idle = row_is_outside(row) && is_mostly_idle(root_of(why, row)),
                             .row = row,
                             .time = WHY_MEASURED,
                             .ns = row->total_ns,
                             .split = totals_split(&row->total)};
}

/* A flat table has no children, and its rows count the calls from everywhere. */
static void list_callees(why_lines *list, const struct why *why, const struct row *row)
{
    struct neighbours found = neighbours_find(why->window, why->scope, row->path);
    VEC_EACH (callee, &found.callees) {
        const struct row *const same = table_find(why->table, callee->path);
        if (same && callee->total_ns >= 1)
            vec_push(list,
                     (struct why_line){WHY_TASK, .key = key_of(same, KEY_TASK), .row = same,
                                       .time = WHY_MEASURED, .ns = (uint64_t)callee->total_ns});
    }
    neighbours_free(&found);
}

static void list_tasks(why_lines *list, const struct why *why, const struct row *first)
{
    for (const struct row *row = first; row; row = row->next_sibling)
        if (row->total_ns && !row_is_group(row) &&
            (row->parent || path_is_ordinary_task(row->path)))
            vec_push(list, line_of_task(why, row));
}

static void add_parts(struct why *why, const struct row *row, unsigned depth);

/* Frees the list. A line that is no task is the own code of `row`. */
static void add_list(struct why *why, const struct row *row, why_lines *list, unsigned depth)
{
    sort_lines(list);
    VEC_EACH (line, list) {
        line->depth = depth;
        if (!add_line(why, *line))
            continue;
        if (line->row)
            add_parts(why, line->row, depth + 1);
        else if (row)
            add_functions(why, row, depth + 1);
    }
    vec_free(list);
}

/*
 * For a row that has no thread of its own, such as a request in a queue. The tasks beneath it may
 * overlap one another or outlast it, so it may have had more time without any.
 */
static void list_time_between_tasks(why_lines *list, const struct why *why, const struct row *row)
{
    uint64_t ns = row->total_ns;
    VEC_EACH (line, list)
        ns = amount_subtract(ns, line->ns);
    if (share_of(why, ns) >= min_listed_share)
        vec_push(list, (struct why_line){WHY_PLAIN, .key = key_of(row, KEY_OWN),
                                         .text = xstrcopy("in no task beneath it"),
                                         .time = WHY_AT_LEAST, .ns = ns});
}

static void add_parts(struct why *why, const struct row *row, unsigned depth)
{
    why_lines list = {0};
    list_tasks(&list, why, row->first_child);
    if (why->table->shape == SHAPE_FLAT)
        list_callees(&list, why, row);
    if (!list.count && depth) {
        add_functions(why, row, depth);
        return;
    }
    if (!path_kind(row->path)->nests && list.count)
        list_time_between_tasks(&list, why, row);
    if (path_kind(row->path)->nests && row->self_ns)
        vec_push(&list,
                 (struct why_line){
                     WHY_PLAIN, .key = key_of(row, KEY_OWN), .can_fold = root_of(why, row) != NULL,
                     .is_folded = list.count && share_of(why, row->self_ns) < min_unfolded_share,
                     .text = xstrcopy(row_is_outside(row) ? "code in no task" : "its own code"),
                     .time = WHY_MEASURED, .ns = row->self_ns, .split = totals_split(&row->self)});
    add_list(why, row, &list, depth);
}

void why_start(struct why *why)
{
    call_tree_build(&why->calls, why->window, why->scope, why->table,
                    why->order | CALLS_GATHER_IDLE);
}

void why_add_row(struct why *why, const struct row *row)
{
    why->split = totals_split(&row->total);
    why->whole_ns = row->total_ns;
    add_parts(why, row, 0);
}

void why_list_functions(struct why *why, const struct row *outside, const struct wait_survey *waits)
{
    struct map idle_stacks = idle_stacks_of(waits, why->scope);
    call_tree_build_with_idle(&why->calls, why->window, why->scope, why->table,
                              why->order | CALLS_MERGE_RECURSION, &idle_stacks);
    map_free(&idle_stacks);

    /* Lines are small or large beside the work done, since most threads of a server only wait. */
    const struct call *const root = root_of(why, outside);
    const struct estimate estimate = estimate_for(outside, root);
    for (const struct call *call = root ? root->first_child : NULL; call; call = call->next_sibling)
        why->whole_ns += is_idle(call) ? 0 : split_sum_ns(estimate_split(&estimate, &call->total));
    why->unfolds_idle = why->whole_ns < (uint64_t)why->table->window_ns / 10;
    add_functions(why, outside, 0);
}

static const struct row *row_of_task(const struct why *why, const struct path *task)
{
    return task ? table_find(why->table, table_row_path(why->table, task)) : NULL;
}

static struct why_line line_of_root(const struct why *why, const struct call *root,
                                    const struct path *asked)
{
    const struct path *const task = call_root_task(root);
    const struct row *const row = row_of_task(why, task);
    const bool is_own = task && table_row_path(why->table, task) == asked;
    return (struct why_line){row && !is_own ? WHY_TASK : WHY_PLAIN,
                             .key = key_of(row, KEY_TASK),
                             .can_fold = true,
                             .is_folded = share_of(why, root->total.sum_ns) < min_unfolded_share,
                             .row = is_own ? NULL : row,
                             .text = xstrcopy(is_own ? "its own code"
                                              : task ? task->title
                                                     : "code in no task"),
                             .time = WHY_SAMPLED,
                             .ns = root->total.sum_ns,
                             .split = totals_split(&root->total)};
}

void why_add_samples(struct why *why, const struct sample_sums *sums, const struct path *task)
{
    VEC(const struct call *) roots = {0};
    call_tree_of_samples(&why->calls, sums, why->order);
    why->whole_ns = sums->all.sum_ns;
    MAP_EACH (const struct call, root, &why->calls.roots)
        vec_push(&roots, root);
    vec_sort_by(root, &roots, DESCENDING((*root)->total.sum_ns));
    VEC_EACH (root, &roots)
        if (add_line(why, line_of_root(why, *root, task)))
            add_calls(why, row_of_task(why, call_root_task(*root)),
                      &(struct estimate){1, .blocked = 1}, *root, 1);
    vec_free(&roots);

    /* This leads on to the whole row, which matters most where there is no sample. */
    if (table_find(why->table, task))
        add_line(why,
                 (struct why_line){
                     WHY_REMAINDER, .key = KEY_REST, .row = table_find(why->table, task),
                     .text = xprintf("Enter here asks about all instances of %s", task->title)});
}

static struct split split_of_thread(const struct why *why)
{
    activities threads = activity_of_threads(why->window, why->scope);
    struct split split = {0};
    VEC_EACH (thread, &threads) {
        const double ready_ns = MAX(thread->ready_ns, 0);
        split = (struct split){thread->cpu_ns >= 0 && !thread->had_standby,
                               (uint64_t)MAX(thread->cpu_ns, 0), (uint64_t)ready_ns,
                               (uint64_t)MAX(thread->life_ns - thread->cpu_ns - ready_ns, 0)};
    }
    vec_free(&threads);
    return split;
}

void why_add_thread(struct why *why, const struct row *outside)
{
    why_lines list = {0};
    why->split = split_of_thread(why);
    why->whole_ns = outside->total_ns;
    VEC_EACH (row, &why->table->rows)
        why->whole_ns +=
            !(*row)->parent && path_is_ordinary_task((*row)->path) ? (*row)->total_ns : 0;
    list_tasks(&list, why, why->table->rows.count ? why->table->rows.items[0] : NULL);
    vec_push(&list, line_of_task(why, outside));
    add_list(why, NULL, &list, 0);
}

void why_add_stack_now(struct why *why, const struct snapshot *snapshot,
                       const struct thread_state *thread, const char *separator)
{
    const struct open_task *const task = thread_current_task(snapshot, thread);
    char *const path = task ? path_join(task->path, separator, true) : xstrcopy("no task");
    char *const holder = thread_describe_holder(snapshot, thread);
    uint64_t key = KEY_NOW << 16;
    /* With no open task the detail pane shows this stack, so the shares get the room. */
    if (add_line(
            why,
            (struct why_line){
                WHY_HEADING, .key = key, .can_fold = thread->stack || holder, .is_folded = !task,
                .text = xprintf("%s in %s%s%s", snapshot->state == PROCESS_ALIVE ? "now" : "last",
                                path, task ? ", for " : "",
                                task ? format_duration(task->age_ns).text : "")})) {
        if (holder)
            add_line(why, (struct why_line){WHY_HOLDER, 1, ++key,
                                            .text = xprintf("its lock is %s", holder)});
        const struct path *function = thread->stack;
        if (holder && function)
            function = stack_without_holder(function);
        char *const object = thread_describe_wait(thread);
        if (object)
            add_line(why, (struct why_line){WHY_HOLDER, 1, ++key,
                                            .text = xprintf("it waits on %s", object)});
        free(object);
        for (; function && path_is_facet(function); function = function->key.parent)
            add_line(why, (struct why_line){WHY_PLAIN, 1, ++key, .text = xstrcopy(function->title),
                                            .place = function->key.domain});
    }
    free(holder);
    free(path);
}

void why_clear(struct why *why)
{
    VEC_EACH (line, &why->lines)
        free(line->text);
    vec_free(&why->lines);
    call_tree_free(&why->calls);
    why->whole_ns = 0;
    why->split = (struct split){0};
}

struct short_text why_describe_state(struct split split)
{
    if (!split.is_known)
        return (struct short_text){0};
    const double share = (double)MAX(split.cpu_ns, MAX(split.ready_ns, split.blocked_ns)) /
                         (double)MAX(split_sum_ns(split), 1);
    return share > 0 && share < 0.85
               ? format_short("%.0f%% %s", 100 * share, split_main_state(split))
               : format_short("%s", split_main_state(split));
}
