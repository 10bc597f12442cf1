#include "model/rules/completeness.h"

#include "model/query/table.h"
#include "model/rules/warnings.h"

bool completeness_is_loss(const char *code, struct result_parts parts)
{
    const enum loss_kind loss = loss_of_code(code);
    return loss == LOSS_STACKS   ? parts.stacks
           : loss == LOSS_GROUPS ? parts.groups_by != NULL
                                 : loss != LOSS_NONE;
}

struct loss_counts {
    uint64_t dropped, warnings[WARNINGS];
};

/* Only a table that is split by the key knows which of its rows have too many values. */
static uint64_t count_overflowing_rows(const struct window *window, const struct scope *scope,
                                       const char *key)
{
    struct table table;
    uint64_t count = 0;
    table_build(&table, window, scope,
                &(struct table_options){SHAPE_TREE, .split = split_all_by(key)});
    VEC_EACH (row, &table.rows)
        count += row_has_warning(*row, WARNING_GROUP_LIMIT);
    table_free(&table);
    return count;
}

static struct loss_counts count_losses(const struct window *window, const struct scope *scope)
{
    struct loss_counts counts = {0};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const start = process_at(*process, window->period.from_ns);
        const struct snapshot *const end = scope_snapshot(window, scope, *process);
        if (!end || !process_is_in(*process, window->period))
            continue;
        counts.dropped =
            amount_add(counts.dropped, amount_subtract(end->dropped, start ? start->dropped : 0));
        for (enum warning code = 0; code < WARNINGS; code++) {
            const bool is_lasting = loss_of_code(warning_code(code)) != LOSS_INSTANCES;
            const uint64_t before = start && !is_lasting ? start->warnings[code] : 0;
            counts.warnings[code] =
                amount_add(counts.warnings[code], amount_subtract(end->warnings[code], before));
        }
    }
    return counts;
}

loss_reasons completeness_losses(const struct window *window, const struct scope *scope,
                                 struct result_parts parts)
{
    loss_reasons list = {0};
    VEC_EACH (problem, &window->session->problems)
        if (completeness_is_loss(problem_code(problem->kind), parts))
            vec_push(&list, (struct loss_reason){problem_code(problem->kind), problem->count,
                                                 xstrcopy(problem->message)});

    struct loss_counts counts = count_losses(window, scope);
    if (parts.groups_by)
        counts.warnings[WARNING_GROUP_LIMIT] =
            count_overflowing_rows(window, scope, parts.groups_by);
    if (counts.dropped)
        vec_push(&list,
                 (struct loss_reason){"dropped", counts.dropped,
                                      xprintf("%ju task%s dropped.", (uintmax_t)counts.dropped,
                                              counts.dropped == 1 ? " was" : "s were")});
    for (enum warning code = 0; code < WARNINGS; code++)
        if (counts.warnings[code] && completeness_is_loss(warning_code(code), parts))
            vec_push(&list, (struct loss_reason){warning_code(code), counts.warnings[code],
                                                 xstrcopy(warning_meaning(code))});
    return list;
}

void loss_reasons_free(loss_reasons *list)
{
    VEC_EACH (reason, list)
        free(reason->message);
    vec_free(list);
}
