#include "export/json_tasks.h"

#include <inttypes.h>

#include "export/jsonout.h"
#include "model/data/pseudo.h"
#include "model/query/calls.h"
#include "model/query/outside.h"
#include "model/query/waterfall.h"

/* What a task and a group have alike. */
static void set_figures(json_t *object, const struct row *row)
{
    for (const struct column *column = columns; column < columns + column_count; column++) {
        const bool is_known = column->field && column_has_value(column, row);
        if (is_known || (column->field && !column->is_rare))
            json_object_set_new(object, column->field,
                                jsonout_amount_if(is_known, is_known ? column->amount(row) : 0));
    }
    if (row->metadata)
        json_object_set_new(object, "slowest",
                            json_pack("{so ss}", "duration_ns", jsonout_amount(row->metadata_ns),
                                      "metadata", row->metadata));
}

static json_t *parts_of(const struct waterfall *waterfall, const struct slow_instance *slow)
{
    json_t *const spans = json_array();
    VEC_EACH (part, &waterfall->parts) {
        const struct slow_span *const span = part->span;
        json_array_append_new(
            spans,
            json_pack("{so so ss ss ss sI sI so}", "id", jsonout_amount(part->id), "parent",
                      jsonout_amount_if(part->parent_id, part->parent_id), "domain",
                      span->path->key.domain, "name", span->path->key.name, "thread",
                      span->thread_name, "offset_ns", (json_int_t)(span->begin_ns - slow->begin_ns),
                      "duration_ns", (json_int_t)(span->end_ns - span->begin_ns), "usual_ns",
                      jsonout_amount_if(part->usual_ns, part->usual_ns)));
    }
    return spans;
}

static const char *const cause_names[] = {[CAUSE_NONE] = "none",
                                          [CAUSE_UNKNOWN] = "unknown",
                                          [CAUSE_CPU_WAIT] = "cpu_wait",
                                          [CAUSE_OWN_TIME] = "own_time",
                                          [CAUSE_PART] = "part"};

static json_t *slow_object(const struct kept_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    const struct totals totals = slow_totals(slow);
    const struct split split = totals_split(&totals);
    struct waterfall waterfall;
    waterfall_build(&waterfall, instance);
    json_t *const object = json_pack(
        "{ss so so ss ss? so so so so? so so}", "time", format_utc(slow->begin_ns).text,
        "duration_ns", jsonout_amount(totals.sum_ns), "usual_ns",
        jsonout_amount(waterfall.usual_ns), "thread", slow->thread_name, "metadata",
        metadata_text(slow->metadata), "cpu_ns", jsonout_amount_if(split.is_known, split.cpu_ns),
        "ready_ns", jsonout_amount_if(split.is_known, split.ready_ns), "blocked_ns",
        jsonout_amount_if(split.is_known, split.blocked_ns), "culprit",
        waterfall.culprit
            ? json_pack("{so sf sb}", "path", jsonout_path(waterfall.culprit), "share",
                        waterfall.culprit_share, "at_least", waterfall.is_lower_bound)
            : NULL,
        "spans_missing", jsonout_amount(slow->spans_missing), "spans", parts_of(&waterfall, slow));
    json_object_set_new(object, "cause", json_string(cause_names[waterfall.cause]));
    json_object_set_new(object, "cause_share",
                        waterfall.cause > CAUSE_UNKNOWN ? json_real(waterfall.culprit_share)
                                                        : json_null());
    if (slow->spans_uncounted)
        json_object_set_new(object, "spans_uncounted", json_true());
    waterfall_free(&waterfall);
    return object;
}

static void set_slow(json_t *object, const struct report *report, const struct slow_index *index,
                     const struct row *row)
{
    if (!report->slow)
        return;
    json_t *const list = json_array();
    kept_instances instances = slow_index_list(index, row);
    for (size_t i = 0; i < MIN(instances.count, report->slow); i++)
        json_array_append_new(list, slow_object(&instances.items[i]));
    json_object_set_new(object, "slow", list);
    vec_free(&instances);
}

static json_t *groups_of(const struct report *report, const struct slow_index *index,
                         const struct row *row)
{
    json_t *const groups = json_array();
    for (const struct row *group = row->first_child; group && row_is_group(group);
         group = group->next_sibling) {
        json_t *const object = json_pack(
            "{ss? sb sb}", "value", path_is_ungrouped(group->path) ? NULL : group->path->key.name,
            "overflow", path_is_overflow_group(group->path), "complete", !row_is_short(group));
        set_figures(object, group);
        set_slow(object, report, index, group);
        json_array_append_new(groups, object);
    }
    if (!row->split_by) {
        json_t *const all = json_pack("{sn sb sb}", "value", "overflow", false, "complete", true);
        set_figures(all, row);
        json_array_append_new(groups, all);
    }
    return groups;
}

static void add_stack(json_t *stacks, const struct call *call, const char *state, uint64_t ns)
{
    if (!ns)
        return;
    /* The sampler ends a wait for a mutex with a remark that names the holder, which is no
     * function. */
    const char *const holder =
        !call->place[0] && call->parent->name && pseudo_is_holder(call->name) ? call->name : NULL;
    call = holder ? call->parent : call;
    json_t *const frames = json_array();
    for (const struct call *outer = call; outer->name; outer = outer->parent)
        json_array_insert_new(frames, 0, json_string(outer->name));
    json_array_append_new(stacks,
                          json_pack("{ss so so ss ss*}", "state", state, "frames", frames, "ns",
                                    jsonout_amount(ns), "place", call->place, "holder", holder));
}

static json_t *stacks_of(const struct call *root)
{
    json_t *const stacks = json_array();
    for (const struct call *call = root; call; call = call_next(call, root)) {
        const struct split split = totals_split(&call->self);
        add_stack(stacks, call, "running", split.cpu_ns);
        add_stack(stacks, call, "ready", split.ready_ns);
        add_stack(stacks, call, "blocked", split.blocked_ns);
    }
    return stacks;
}

static json_t *row_object(const struct row *row, const size_t *ids)
{
    const struct path_key *const key = &row->path->key;
    json_t *const object =
        json_pack("{so so ss ss ss so sb}", "id", jsonout_amount(ids[row->number]), "parent",
                  jsonout_amount_if(row->parent, row->parent ? ids[row->parent->number] : 0),
                  "kind", kind_name(key->kind), "domain", key->domain, "name", key->name, "clock",
                  jsonout_amount_if(key->clock, key->clock), "linked", key->linked);
    set_figures(object, row);

    json_t *const keys = json_array();
    VEC_EACH (each, &row->keys)
        json_array_append_new(keys, json_string(*each));
    json_object_set_new(object, "keys", keys);

    if (row->process_count > 1)
        json_object_set_new(object, "slowest_process",
                            json_sprintf("%016" PRIx64, row->slowest_process->identity.id));
    if (row->warnings) {
        json_t *const codes = json_array();
        for (enum warning code = 0; code < WARNINGS; code++)
            if (row->warnings >> code & 1)
                json_array_append_new(codes, json_string(warning_code(code)));
        json_object_set_new(object, "warnings", codes);
    }
    return object;
}

static void put_outside(const struct report *report, const struct scope *scope,
                        const struct call_tree *calls)
{
    const struct outside outside = outside_of(report->window, scope);
    json_t *const object =
        json_pack("{so so}", "total_ns", jsonout_amount(outside.total_ns), "cpu_ns",
                  jsonout_amount_if(outside.knows_cpu, outside.cpu_ns));
    if (report_has_stacks(report))
        json_object_set_new(object, "stacks", stacks_of(call_tree_root(calls, NULL)));
    fputs(",\"outside\":", report->out);
    jsonout_value(report->out, object);
}

void json_put_tasks(const struct report *report, const struct scope *scope, bool and_outside)
{
    struct table table;
    struct call_tree calls;
    struct slow_index slow = {0};
    report_table(report, scope, SHAPE_TREE, &table);
    if (report->slow)
        slow_index_build(&slow, report->window, scope, &table, report->window->period);
    call_tree_build(&calls, report->window, scope, &table, CALLS_TOP_DOWN);

    /* Groups are rows of the table but not of the list, so the list numbers its rows itself. */
    size_t *const ids = xzalloc(table.rows.count + 1, sizeof *ids);
    size_t count = 0;
    fputs(",\"tasks\":[", report->out);
    VEC_EACH (each, &table.rows) {
        const struct row *const row = *each;
        if (row_is_group(row))
            continue;
        ids[row->number] = count + 1;
        json_t *const object = row_object(row, ids);
        if (report->by)
            json_object_set_new(object, "groups", groups_of(report, &slow, row));
        set_slow(object, report, &slow, row);
        if (report_has_stacks(report))
            json_object_set_new(object, "stacks", stacks_of(call_tree_root(&calls, row->path)));
        jsonout_element(report->out, &count, report_line_break(report), object);
    }
    fputc(']', report->out);

    if (and_outside)
        put_outside(report, scope, &calls);
    free(ids);
    slow_index_free(&slow);
    call_tree_free(&calls);
    table_free(&table);
}
