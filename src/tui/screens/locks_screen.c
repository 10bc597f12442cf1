/* The Locks screen lists locks by waiting time, with the tasks that waited and that held them. */
#include "model/query/activity.h"
#include "model/query/locks.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/view/label.h"

/* A lock's user is a task that waited for it or held it, or else the time outside any task. */
static const struct path *task_of(const struct lock_user *user)
{
    return user->task ? user->task : &outside_path;
}

static struct field_value value_top_task(const lock_users *users)
{
    if (!users->count)
        return value_text("", 0);
    const struct path *const task = users->items[0].task;
    return task ? value_text(task->title, theme_name_text(task->key.name))
                : value_text("no task", theme(ROLE_DIM));
}

static struct field_value value_longest(const struct page *page, const struct lock *lock)
{
    const bool is_exact = page->view->window.period.from_ns == WHOLE_LIFE || !lock->max_wait_ns;
    return value_number(
        (double)lock->max_wait_ns,
        format_short("%s%s", is_exact ? "" : "~", format_duration(lock->max_wait_ns).text));
}

FIELD_GETTER(get_name, struct lock, lock,
             lock_type_is_barrier(lock->type)
                 ? value_text(scratch_printf("barrier: %s", lock->title), 0)
                 : value_text(lock->title, theme(ROLE_BOLD)))
FIELD_GETTER(get_type, struct lock, lock, value_text(lock->type, theme(ROLE_DIM)))
FIELD_GETTER(get_process, struct lock, lock, value_text(label_of_process(lock->process, true), 0))
FIELD_GETTER(get_waited, struct lock, lock, value_duration(lock->wait_ns))
FIELD_GETTER(get_waits, struct lock, lock, value_count(lock->waits))
FIELD_GETTER(get_longest, struct lock, lock, value_longest(context, lock))
FIELD_GETTER(get_held, struct lock, lock, value_duration(lock->hold_ns))
FIELD_GETTER(get_waiting, struct lock, lock, value_count(lock->waiting_now))
FIELD_GETTER(get_waiter, struct lock, lock, value_top_task(&lock->waiters))
FIELD_GETTER(get_holder, struct lock, lock, value_top_task(&lock->holders))

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const lock_list *const locks = ((const struct page *)context)->state;
    pen_bar(pen, theme(ROLE_BLOCKED),
            (double)((const struct lock *)data)->wait_ns / (double)MAX(locks->items[0].wait_ns, 1),
            pen_remaining(pen));
}

static void build(struct page *page)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"LOCK", "Its name, or else its type; barriers come last", 26, 0, true, true,
         .get = get_name},
        {"WAITED", "How long threads waited for it, in all", 7, 1, .get = get_waited},
        {"", "", CLAMP(COLS / 10, 6, 20), 9, true, .draw = draw_bar},
        {"WAITS", "How often a thread waited for it", 6, 4, .get = get_waits},
        {"LONGEST", "The longest wait; ~ marks an estimate from the histogram", 8, 5,
         .get = get_longest},
        {"HELD", "How long it was held, in all", 6, 6, .get = get_held},
        {"WAITING", "Threads that wait for it now", 8, 10, .get = get_waiting},
        {"WAITER", "The task that waited for it longest", 11, 2, true, .get = get_waiter},
        {"HOLDER", "The task that held it longest", 11, 3, true, .get = get_holder},
        {"TYPE", "What the program calls its kind", 12, 8, true, .get = get_type},
    };
    lock_list *const locks = page->state;
    vec_append(&page->list.fields, fields, LENGTH(fields));
    page_add_process_field(page, 3, get_process);
    *locks = locks_in_scope(&page->view->window, &page->view->location.scope);
    VEC_EACH (lock, locks) {
        const uint64_t subkey = (uintptr_t)lock->type + lock->process->identity.id;
        list_add(&page->list, lock, (uintptr_t)lock->name, subkey)->sorts_last =
            lock_type_is_barrier(lock->type);
    }
    list_filter_and_sort(&page->list, "WAITED");
}

static void release(struct page *page)
{
    locks_free(page->state);
}

static void draw(struct page *page, struct rect rect)
{
    const bool *const has_kind = page->view->session->catalog.has_kind;
    if (has_kind[KIND_LOCK_WAIT] || has_kind[KIND_LOCK_HOLD])
        page_draw_list(page, rect);
    else
        list_draw(&page->list, rect,
                  "No locks have been collected. Start the program with --locks, as in itt-top "
                  "--locks -- ./program, or with ITT_TOP_LOCKS=1. That takes the locks of OpenMP "
                  "and oneTBB, and those marked with __itt_sync_prepare. A plain pthread mutex "
                  "needs neither: Threads and y name its holder.");
}

static struct subject subject(const struct page *page, const void *selected)
{
    const struct lock *const lock = selected;
    const lock_users *const users = lock->waiters.count ? &lock->waiters : &lock->holders;
    (void)page;
    return (struct subject){users->count ? task_of(users->items) : NULL, .shape = SHAPE_TREE};
}

static void find_in_tree(struct page *page, const void *selected)
{
    page->view->to_select.path = subject(page, selected).path;
    if (page->view->to_select.path)
        view_narrow(page->view, page->view->location.scope, SCREEN_TREE);
}

static void draw_users(struct rect rect, const char *title, const lock_users *users,
                       uint64_t all_ns)
{
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, theme(ROLE_DIM), "%s%s", title, users->count ? "" : ": none");
    for (int i = 0; i < (int)MIN(users->count, (size_t)MAX(rect.height, 0)); i++) {
        const struct lock_user *const user = &users->items[i];
        pen = pen_at(rect, i + 1);
        struct pen time = pen_reserve(&pen, 6);
        pen_put_right(&time, 0, format_duration(user->ns).text);
        pen_printf(&pen, 0, " %3.0f%% ", 100 * (double)user->ns / (double)MAX(all_ns, 1));
        label_put_path(&pen, task_of(user), false);
    }
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct lock *const lock = selected;
    (void)page;
    rect = detail_title(rect, lock->title, lock->type);
    rect.width = rect.width / 2 - 1;
    draw_users(rect, "Waiters", &lock->waiters, lock->wait_ns);
    rect.x += rect.width + 2;
    draw_users(rect, "Holders", &lock->holders, lock->hold_ns);
}

const struct screen_type locks_screen = {
    .name = "Locks",
    .hotkey = 'L',
    .empty_text = "No lock was taken in this window. w chooses a longer one.",
    .filters_lines = true,
    .state_size = sizeof(lock_list),
    .build = build,
    .release = release,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .detail_height = page_tall_detail_height,
    .keys = {{REQUEST_ENTER, "Enter", "Find the task that waited longest in the tree",
              .act = find_in_tree}},
};
