#include "store/flight/condition.h"

/* A task's limit may be finer than the times that other options take. */
static bool parse_limit(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        int64_t in_a_second;
    } fine_units[] = {{"ns", 1000000000}, {"us", 1000000}, {"µs", 1000000}};

    const int digits = (int)strspn(text, "0123456789.");
    for (size_t i = 0; i < LENGTH(fine_units); i++) {
        if (strcmp(text + digits, fine_units[i].name) == 0 &&
            parse_duration(format_word("%.*s", digits, text).text, ns)) {
            *ns /= fine_units[i].in_a_second;
            return true;
        }
    }
    return parse_duration(text, ns);
}

bool conditions_add(condition_list *list, const char *text)
{
    /* The name of a C++ function may have this sign too. */
    const char *const sign = strrchr(text, '>');
    struct condition condition = {text, .warning = warning_with_code(text)};
    if (sign) {
        int length = (int)(sign - text);
        while (length > 0 && text[length - 1] == ' ')
            length--;
        int64_t limit_ns;
        if (!length || !parse_limit(sign + 1 + strspn(sign + 1, " "), &limit_ns))
            return false;
        condition.glob = xprintf("%.*s", length, text);
        condition.limit_ns = (uint64_t)limit_ns;
    } else if (condition.warning == WARNINGS) {
        return false;
    }
    vec_push(list, condition);
    return true;
}

void conditions_free(condition_list *list)
{
    VEC_EACH (condition, list)
        free(condition->glob);
    vec_free(list);
}

bool condition_limits(const struct condition *condition, const struct path *path)
{
    return condition->glob && !path_is_facet(path) && !path_kind(path)->is_instant &&
           (glob_matches(condition->glob, path->key.name) ||
            glob_matches(condition->glob, path->title));
}
