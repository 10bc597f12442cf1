#include "tui/screens/flame/flame_bars.h"

#include <math.h>

#include "model/query/activity.h"
#include "model/query/calls.h"

struct flame_layout {
    struct flame *flame;
    double *ns; /* of each row's bar, by its number */
};

/* Returns the time of each row's bar, by row number, with the total at index 0. Linked children run
 * on other threads, so they widen their parent. An overlapped task, frame or region gets a bar only
 * if it has a parent or children, and is then at least as wide as those children. */
static double *weigh_rows(const struct table *table)
{
    double *const ns = xzalloc(table->rows.count + 1, sizeof *ns);
    for (size_t i = table->rows.count; i-- > 0;) {
        const struct row *const row = table->rows.items[i];
        const bool has_link = table->shape == SHAPE_TREE && !path_kind(row->path)->nests &&
                              (row->first_child || row->path->key.linked);
        double *const own = &ns[row->number];
        *own = path_is_work(row->path) ? fmax(*own + (double)row->self_ns, (double)row->total_ns)
               : has_link              ? fmax(*own, (double)row->total_ns)
                                       : 0;
        ns[row->parent ? row->parent->number : 0] += *own;
    }
    return ns;
}

static bool add_bar(struct flame *flame, struct flame_bar bar, double x, double width)
{
    bar.x = (int)lround(x);
    bar.width = (int)lround(x + width) - bar.x;
    if (bar.width > 0) {
        vec_push(&flame->bars, bar);
        flame->lines = MAX(flame->lines, bar.line + 1);
    }
    return bar.width > 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct call *const *)a)->name, (*(const struct call *const *)b)->name);
}

static struct flame_bar bar_of_call(const struct row *row, const struct call *call,
                                    const struct estimate *estimate, int line)
{
    const struct split split = estimate_split(estimate, &call->total);
    return (struct flame_bar){row, call, (double)split_sum_ns(split), split, .line = line};
}

static void place_calls(struct flame *flame, const struct row *row, const struct call *parent,
                        const struct estimate *estimate, int line, double x, double cells_per_ns)
{
    VEC(const struct call *) calls = {0};
    for (const struct call *call = parent->first_child; call; call = call->next_sibling)
        vec_push(&calls, call);
    vec_sort(&calls, by_name);
    VEC_EACH (call, &calls) {
        const struct flame_bar bar = bar_of_call(row, *call, estimate, line);
        if (add_bar(flame, bar, x, bar.ns * cells_per_ns))
            place_calls(flame, row, *call, estimate, line + 1, x, cells_per_ns);
        x += bar.ns * cells_per_ns;
    }
    vec_free(&calls);
}

static const struct call *root_of(const struct flame *flame, const struct row *row)
{
    return call_tree_root(&flame->calls, row_is_outside(row) ? NULL : row->path);
}

static void place_row(const struct flame_layout *layout, const struct row *row, double ns, int line,
                      double x, double width)
{
    if (!add_bar(layout->flame, (struct flame_bar){row, .ns = ns, .line = line}, x, width))
        return;
    const double cells_per_ns = width / fmax(ns, 1), end = x + width;
    for (const struct row *child = row->first_child; child; child = child->next_sibling) {
        const double child_ns = layout->ns[child->number];
        place_row(layout, child, child_ns, line + 1, x, child_ns * cells_per_ns);
        x += child_ns * cells_per_ns;
    }
    const struct call *const root = root_of(layout->flame, row);
    if (!root)
        return;
    /* Samples can add up to more than the width that very short child tasks leave. */
    const struct estimate estimate = estimate_for(row, root);
    const double sampled_ns = (double)split_sum_ns(estimate_split(&estimate, &root->total));
    place_calls(layout->flame, row, root, &estimate, line + 1, x,
                fmin(cells_per_ns, (end - x) / fmax(sampled_ns, 1)));
}

static void place_zoomed(const struct flame_layout *layout, const struct row *row, uint64_t call_id,
                         int width)
{
    struct flame *const flame = layout->flame;
    const struct call *const root = root_of(flame, row), *call = call_id ? root : NULL;
    while (call && call->id != call_id)
        call = call_next(call, root);
    if (!call) {
        flame->full_ns = row_is_outside(row) ? (double)row->total_ns : layout->ns[row->number];
        place_row(layout, row, flame->full_ns, 0, 1, width);
        return;
    }
    const struct estimate estimate = estimate_for(row, root);
    const struct flame_bar bar = bar_of_call(row, call, &estimate, 0);
    flame->full_ns = bar.ns;
    add_bar(flame, bar, 1, width);
    place_calls(flame, row, call, &estimate, 1, 1, width / fmax(bar.ns, 1));
}

void flame_lay_out(struct flame *flame, const struct table *table, const struct row *outside,
                   struct flame_zoom zoom, int width)
{
    const struct flame_layout layout = {flame, weigh_rows(table)};
    const struct row *const root =
        zoom.path == &outside_path ? outside : table_find(table, zoom.path);
    flame->is_zoomed = root != NULL;
    if (root) {
        place_zoomed(&layout, root, zoom.call, width);
    } else {
        double x = 1;
        flame->full_ns = layout.ns[0];
        for (const struct row *row = table->rows.count ? table->rows.items[0] : NULL; row;
             row = row->next_sibling) {
            const double cells = layout.ns[row->number] * width / fmax(flame->full_ns, 1);
            place_row(&layout, row, layout.ns[row->number], 0, x, cells);
            x += cells;
        }
        /* Idle threads would dwarf the tasks, so this has a line of its own and is not to scale. */
        if (outside)
            add_bar(flame,
                    (struct flame_bar){outside, .ns = (double)outside->total_ns,
                                       .line = flame->lines + 1},
                    1, width);
    }
    free(layout.ns);
}

void flame_free(struct flame *flame)
{
    vec_free(&flame->bars);
    call_tree_free(&flame->calls);
    *flame = (struct flame){0};
}
