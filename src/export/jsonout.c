#include "export/jsonout.h"

#include <math.h>

#include "util/text.h"

/* ASCII only, so that a report on a terminal cannot hold a control character of any kind. */
enum { DUMP_FLAGS = JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII };

/* jansson writes each token by itself, and json_dumpf would lock the stream for every one. */
static int write_unlocked(const char *text, size_t length, void *out)
{
    return fwrite_unlocked(text, 1, length, out) == length ? 0 : -1;
}

static void dump(FILE *out, const char *prefix, json_t *value, size_t flags)
{
    fputs(prefix, out);
    json_dump_callback(value, write_unlocked, out, flags);
    json_decref(value);
}

void jsonout_begin(FILE *out, json_t *object)
{
    dump(out, "{", object, DUMP_FLAGS | JSON_EMBED);
}

void jsonout_members(FILE *out, json_t *object)
{
    dump(out, ",", object, DUMP_FLAGS | JSON_EMBED);
}

void jsonout_element(FILE *out, size_t *count, const char *spacing, json_t *value)
{
    fputs((*count)++ ? "," : "", out);
    dump(out, spacing, value, DUMP_FLAGS);
}

json_t *jsonout_counter(const struct counter *counter)
{
    if (counter->type == NUMBER_SIGNED ||
        (counter->type == NUMBER_UNSIGNED && counter->bits <= AMOUNT_MAX))
        return json_integer((json_int_t)counter->bits);
    return isfinite(counter_value(counter)) ? json_real(counter_value(counter)) : json_null();
}

json_t *jsonout_path(const struct path *path)
{
    json_t *const names = json_array();
    for (; path; path = path->key.parent)
        json_array_insert_new(names, 0, json_string(path->key.name));
    return names;
}

json_t *jsonout_finding(const struct finding *finding)
{
    return json_pack(
        "{ss ss si so ss? so so ss}", "code", finding_code_name(finding->code), "message",
        finding->message, "pid", finding->process->identity.pid, "path",
        jsonout_path(finding->path), "thread", finding->thread ? finding->thread->state.name : NULL,
        "ns", jsonout_amount_if(finding->ns, finding->ns), "share",
        finding->ns ? json_real(finding->share) : json_null(), "advice", finding->advice);
}

json_t *jsonout_warning(const char *code, uint64_t count, const char *message)
{
    char *const repaired = text_repair(message, SIZE_MAX);
    json_t *const warning =
        json_pack("{ss so ss}", "code", code, "count", jsonout_amount(count), "message", repaired);
    free(repaired);
    return warning;
}

json_t *jsonout_problems(const problem_list *problems)
{
    json_t *const warnings = json_array();
    VEC_EACH (problem, problems)
        json_array_append_new(warnings, jsonout_warning(problem_code(problem->kind), problem->count,
                                                        problem->message));
    return warnings;
}

json_t *jsonout_losses(const loss_reasons *losses)
{
    json_t *const list = json_array();
    VEC_EACH (loss, losses)
        json_array_append_new(list, jsonout_warning(loss->code, loss->count, loss->message));
    return list;
}
