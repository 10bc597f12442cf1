#include "tui/screens/why_lines.h"

#include "model/query/callers.h"
#include "model/query/deadlock.h"
#include "model/query/estimate.h"
#include "tui/screens/functions.h"
#include "tui/screens/outside_row.h"

/*
 * Shares of the whole. Functions under the first are gathered in one line, or left out if they add
 * up to under half of it. Lines under the second start folded.
 */
static const double least_listed = 0.01, least_unfolded = 0.05;

/* What a line's key is made of, beside the path of its row. */
enum { KEY_TASK, KEY_OWN, KEY_UNSAMPLED, KEY_HOLDER, KEY_NOW, KEY_REST };

static uint64_t key_of(const struct row *row, uint64_t part)
{
    return (row ? row->path->id : 0) * UINT64_C(0xff51afd7ed558ccd) + part;
}

static double share_of(const struct why *why, uint64_t ns)
{
    return (double)ns / (double)MAX(why->whole_ns, 1);
}

/* Returns whether the lines beneath it should follow. */
static bool add(struct why *why, struct why_line line)
{
    const bool *const chosen = MAP_FIND(bool, &why->folds, line.key);
    line.is_folded = chosen ? *chosen : line.is_folded;
    vec_push(&why->lines, line);
    return line.can_fold && !line.is_folded;
}

typedef VEC(struct why_line) line_list;

static int largest_first(const void *left, const void *right)
{
    const struct why_line *const a = left, *const b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->key, b->key);
}

static struct why_line line_of_call(const struct why *why, const struct row *row,
                                    const struct estimate *estimate, const struct call *call)
{
    enum { LONG_CHAIN = 3 };
    const bool goes_up = why->order == CALLS_BOTTOM_UP;
    const double least_ns = (double)call->total.sum_ns * (goes_up ? 0.9 : 0.98);
    const struct call *end = call;
    int length = 1;
    for (; end->first_child && (double)end->first_child->total.sum_ns >= least_ns; length++)
        end = end->first_child;

    const struct split split = estimate_split(estimate, &call->total);
    const uint64_t ns = split_sum_ns(split);
    return (struct why_line){.key = key_of(row, call->id),
                             .can_fold = end->first_child != NULL,
                             .is_folded = share_of(why, ns) < least_unfolded * (goes_up ? 4 : 1) ||
                                          (goes_up && length >= LONG_CHAIN),
                             .call = call,
                             .chain_end = end,
                             .has_time = true,
                             .is_estimate = true,
                             .ns = ns,
                             .split = split};
}

/* One line for several functions, still without its text. */
static struct why_line line_of_rest(const struct why_line *lines, size_t count, uint64_t key)
{
    struct why_line rest = {.key = key,
                            .can_fold = true,
                            .is_folded = true,
                            .role = ROLE_DIM,
                            .has_time = true,
                            .is_estimate = true,
                            .split.is_known = true};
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
    line_list list = {0};
    for (const struct call *call = parent->first_child; call; call = call->next_sibling)
        vec_push(&list, line_of_call(why, row, estimate, call));
    vec_sort(&list, largest_first);

    size_t large = 1;
    while (large < list.count && share_of(why, list.items[large].ns) >= least_listed)
        large++;
    for (size_t i = 0; i < list.count; i++) {
        if (i == large) {
            struct why_line rest =
                line_of_rest(list.items + i, list.count - i, key_of(row, parent->id + KEY_REST));
            if (share_of(why, rest.ns) < least_listed / 2 &&
                share_of(why, list.items[0].ns) >= least_listed)
                break;
            if (list.count - i > 1) {
                rest.text = xprintf("%zu smaller", list.count - i);
                rest.guides.depth = depth++;
                if (!add(why, rest))
                    break;
            }
        }
        list.items[i].guides.depth = depth;
        if (add(why, list.items[i]))
            add_calls(why, row, estimate, list.items[i].chain_end, depth + 1);
    }
    vec_free(&list);
}

static const struct call *root_of(const struct why *why, const struct row *row)
{
    return call_tree_root(&why->calls, row_is_outside(row) ? NULL : row->path);
}

/* Null if the stacks name the holders themselves. */
static char *holder_of(const struct page *page, const struct row *row, const struct call *root)
{
    for (const struct call *call = call_next(root, root); call; call = call_next(call, root))
        if (pseudo_is_holder(call->name))
            return NULL;
    const char *function;
    return deadlock_holder_of_row(&page->view->window, &page->view->place.scope, &page->table,
                                  row_is_outside(row) ? NULL : row->path, &function);
}

static void add_functions(struct why *why, const struct page *page, const struct row *row,
                          unsigned depth)
{
    const struct call *const root = root_of(why, row);
    if (!root)
        return;
    const struct estimate estimate = estimate_for(row, root);
    const uint64_t unsampled_ns = split_sum_ns(estimate.unsampled);
    char *const holder = holder_of(page, row, root);
    if (holder)
        add(why, (struct why_line){{depth, 0},
                                   key_of(row, KEY_HOLDER),
                                   .text = xprintf("waited for a mutex %s", holder),
                                   .role = ROLE_WARNING});
    free(holder);
    add_calls(why, row, &estimate, root, depth);
    if (share_of(why, unsampled_ns) >= least_listed)
        add(why, (struct why_line){{depth, 0},
                                   key_of(row, KEY_UNSAMPLED),
                                   .text = xstrcopy("not sampled"),
                                   .role = ROLE_DIM,
                                   .has_time = true,
                                   .ns = unsampled_ns,
                                   .split = estimate.unsampled});
}

static struct why_line line_of_task(const struct why *why, const struct row *row)
{
    return (struct why_line){.key = key_of(row, KEY_TASK),
                             .can_fold = row->first_child || root_of(why, row),
                             .is_folded = share_of(why, row->total_ns) < least_unfolded,
                             .row = row,
                             .has_time = true,
                             .ns = row->total_ns,
                             .split = totals_split(&row->total)};
}

/* A flat table has no children, and its rows count the calls from everywhere. */
static void list_callees(line_list *list, const struct page *page, const struct row *row)
{
    struct neighbours found =
        neighbours_find(&page->view->window, &page->view->place.scope, row->path);
    VEC_EACH (callee, &found.callees) {
        const struct row *const same = table_find(&page->table, callee->path);
        if (same && callee->total_ns >= 1)
            vec_push(list, (struct why_line){.key = key_of(same, KEY_TASK),
                                             .row = same,
                                             .has_time = true,
                                             .ns = (uint64_t)callee->total_ns});
    }
    neighbours_free(&found);
}

static void list_tasks(line_list *list, const struct why *why, const struct row *first)
{
    for (const struct row *row = first; row; row = row->next_sibling)
        if (row->total_ns && !row_is_group(row) && (row->parent || path_is_work(row->path)))
            vec_push(list, line_of_task(why, row));
}

static void add_parts(struct why *why, const struct page *page, const struct row *row,
                      unsigned depth);

/* Frees the list. A line that is no task is the own code of `row`. */
static void add_list(struct why *why, const struct page *page, const struct row *row,
                     line_list *list, unsigned depth)
{
    vec_sort(list, largest_first);
    VEC_EACH (line, list) {
        line->guides.depth = depth;
        if (!add(why, *line))
            continue;
        if (line->row)
            add_parts(why, page, line->row, depth + 1);
        else if (row)
            add_functions(why, page, row, depth + 1);
    }
    vec_free(list);
}

static void add_parts(struct why *why, const struct page *page, const struct row *row,
                      unsigned depth)
{
    line_list list = {0};
    list_tasks(&list, why, row->first_child);
    if (page->table.shape == SHAPE_FLAT)
        list_callees(&list, page, row);
    if (!list.count && depth) {
        add_functions(why, page, row, depth);
        return;
    }
    if (path_kind(row->path)->nests && row->self_ns)
        vec_push(&list,
                 (struct why_line){
                     .key = key_of(row, KEY_OWN),
                     .can_fold = root_of(why, row) != NULL,
                     .is_folded = list.count && share_of(why, row->self_ns) < least_unfolded,
                     .text = xstrcopy(row_is_outside(row) ? "code in no task" : "its own code"),
                     .has_time = true,
                     .ns = row->self_ns,
                     .split = totals_split(&row->self)});
    add_list(why, page, row, &list, depth);
}

void why_add_row(struct why *why, const struct page *page, const struct row *row)
{
    why->whole_ns = row->total_ns;
    add_parts(why, page, row, 0);
}

void why_add_all(struct why *why, const struct page *page)
{
    line_list list = {0};
    why->whole_ns = page->outside.total_ns;
    VEC_EACH (row, &page->table.rows)
        why->whole_ns += !(*row)->parent && path_is_work((*row)->path) ? (*row)->total_ns : 0;
    list_tasks(&list, why, page->table.rows.count ? page->table.rows.items[0] : NULL);
    vec_push(&list, line_of_task(why, &page->outside));
    add_list(why, page, NULL, &list, 0);
}

void why_add_stack_now(struct why *why, const struct snapshot *snapshot,
                       const struct thread_state *thread)
{
    const struct open_task *const task = deadlock_task_of(snapshot, thread);
    char *const path = task ? path_join(task->path, glyphs->crumb, true) : xstrcopy("no task");
    char *const holder = deadlock_describe_holder(snapshot, thread);
    uint64_t key = KEY_NOW << 16;
    if (add(why, (struct why_line){
                     .key = key,
                     .can_fold = thread->stack || holder,
                     .role = ROLE_BOLD,
                     .text = xprintf(
                         "%s in %s%s%s", snapshot->state == PROCESS_ALIVE ? "now" : "last", path,
                         task ? ", for " : "", task ? format_duration(task->age_ns).text : "")})) {
        if (holder)
            add(why, (struct why_line){{1, 0},
                                       ++key,
                                       .text = xprintf("its mutex is %s", holder),
                                       .role = ROLE_WARNING});
        const struct path *function = thread->stack;
        if (holder && function && pseudo_is_holder(function->title))
            function = function->key.parent;
        for (; function && path_is_facet(function); function = function->key.parent)
            add(why, (struct why_line){{1, 0},
                                       ++key,
                                       .text = xstrcopy(function->title),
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
}
